//! How a frame is cut into tiles for a model. A tile is run as a window: the tile itself, and margins around it. Exact
//! tiles have margins that cover the model's receptive field. Other tiles are blended where they overlap.

use super::estimator::Estimator;
use super::tile_axis::TileConstraints;
use crate::base::error::Result;
use crate::compile::TilingAnalysis;
use crate::picture::{Backdrop, Paint};
use crate::runtime::network::Network;

/// The receptive field is measured on a small picture with at least this side, since the frame may be too large to
/// plan.
const PROBE_SIDE: u32 = 256;
/// The margin and the alignment of blended tiles. Few models have a larger stride.
const BLENDED_MARGIN: usize = 32;
/// The margin that resampling a frame's alpha needs, in pixels.
const ALPHA_REACH: usize = 2;
/// One pixel to interpolate a frame's chroma, and one to filter that of the result.
const CHROMA_REACH: usize = 2;

pub(super) struct Tiling {
    /// Across and down.
    pub constraints: [TileConstraints; 2],
    /// The result's size divided by the frame's, across and down.
    pub scale: [f64; 2],
    /// For exact tiles, the model's receptive field and statistics on the whole frame. Each window must have the same.
    pub analysis: Option<TilingAnalysis>,
}

impl Estimator<'_> {
    /// For a model of any size. A window's sides must differ from the frame's by a multiple of some period, or the
    /// model would pad and round differently. It is the least period that works, and can be more than the model's
    /// stride.
    pub fn exact_tiling(&mut self) -> Option<Tiling> {
        let (frame, multiples) = (self.frame, self.network.multiples());
        let (period, has_own_numbers, probe) = multiples.into_iter().find_map(|period| {
            let size = |further: [u32; 2]| {
                let period = period as u32;
                [0, 1].map(|side| PROBE_SIDE.next_multiple_of(period) + further[side] * period + frame[side] % period)
            };
            let small = self.analysis(size([0, 0]))?;
            let is_aligned = small.sides.iter().all(|side| period.is_multiple_of(side.alignment));
            let large = is_aligned.then(|| self.analysis(size([1, 3])))?.filter(|large| large.agrees_with(&small))?;
            Some((period, small.size_constants() != large.size_constants(), small))
        })?;
        let analysis = match self.query(frame, Network::analysis) {
            Ok(whole) => whole.filter(|whole| whole.agrees_with(&probe))?,
            // The whole frame has more elements than a tensor may.
            Err(_) => Some(probe).filter(|_| !has_own_numbers)?,
        };
        Some(self.exact_tiling_from(analysis, [period; 2]))
    }

    /// For a model of fixed size. One that sums over its picture has no exact tiles: it divides the sum by a constant
    /// for that size, which cannot be told from a weight.
    pub fn exact_fixed_tiling(&mut self, window: [u32; 2]) -> Option<Tiling> {
        let analysis = self.analysis(window).filter(|analysis| !analysis.has_plain_sums())?;
        let alignments = analysis.sides.map(|side| side.alignment);
        Some(self.exact_tiling_from(analysis, alignments))
    }

    /// Widens the model's own margins by what the pixel format and the paint need.
    fn exact_tiling_from(&self, analysis: TilingAnalysis, alignments: [usize; 2]) -> Tiling {
        let blur = match self.recipe.paint {
            Paint::Cutout(Backdrop::Blur(deviation)) => (4.0 * deviation.clamp(1.5, 1e4)) as usize,
            _ => 0,
        };
        // Chroma comes in pairs of pixels, in the frame and in the result.
        let pairs = if self.format.is_planar() { 2 } else { 1 };
        let constraints = [0, 1].map(|side| {
            let resampling = if self.is_cutout() { analysis.sides[side].pitch.ceil() as usize + 2 } else { 0 };
            let chroma = if self.format.is_planar() { CHROMA_REACH } else { 0 };
            let margins =
                analysis.sides[side].margins.map(|margin| blur.max(ALPHA_REACH).max(margin + resampling + chroma));
            TileConstraints { margins, alignment: alignments[side] * pairs }
        });
        let scale = analysis.sides.map(|side| if self.is_cutout() { 1.0 } else { side.pitch.recip() });
        Tiling { constraints, scale, analysis: Some(analysis) }
    }

    /// For a model of any size. Its scale is found by planning two sizes and comparing their results.
    pub fn blended_tiling(&mut self) -> Result<Tiling> {
        let strides = self.network.multiples().into_iter().filter(|multiple| multiple % 2 == 1).max();
        let alignment = BLENDED_MARGIN * strides.unwrap_or(1);
        let side = (PROBE_SIDE / 2).next_multiple_of(alignment as u32);
        let [small, large] = [self.run([side; 2])?.0.result, self.run([2 * side; 2])?.0.result];
        let growth = [0, 1].map(|axis| f64::from(large[axis].saturating_sub(small[axis])) / f64::from(side));
        Ok(blended([side; 2], small, growth, [BLENDED_MARGIN; 2], alignment))
    }

    pub fn blended_fixed_tiling(&mut self, window: [u32; 2]) -> Result<Tiling> {
        let result = self.run(window)?.0.result;
        let scale = match self.analysis(window).filter(|_| !self.is_cutout()) {
            Some(analysis) => analysis.sides.map(|side| side.pitch.recip()),
            None => [0, 1].map(|side| f64::from(result[side]) / f64::from(window[side])),
        };
        Ok(blended(window, result, scale, window.map(|side| BLENDED_MARGIN.min(side as usize / 8)), 2))
    }
}

/// A model with unpadded convolutions gives a smaller result than its scale implies. The margin at a window's end grows
/// by the pixels that are lost.
fn blended(size: [u32; 2], result: [u32; 2], scale: [f64; 2], margins: [usize; 2], alignment: usize) -> Tiling {
    let constraints = [0, 1].map(|side| {
        let trimmed = (f64::from(size[side]) - f64::from(result[side]) / scale[side]).round() as usize;
        TileConstraints { margins: [margins[side], margins[side] + trimmed], alignment }
    });
    Tiling { constraints, scale, analysis: None }
}
