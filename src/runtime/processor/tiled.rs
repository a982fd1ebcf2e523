//! Running a frame in tiles.

use std::borrow::Cow;
use std::collections::VecDeque;

use super::Recipe;
use super::backdrop::BackdropTexture;
use super::clipping::RangeSamples;
use super::layout::{Layout, Tiles};
use super::patch::{Placement, cut, paste};
use super::tile_axis::TileSpan;
use crate::base::error::{Result, bail};
use crate::base::tensor::Tensor;
use crate::compile::StatisticAccumulator;
use crate::gl::FrameStaging;
use crate::picture::Frame;
use crate::plan::Sweep;
use crate::runtime::network::{Network, Progress};
use crate::runtime::polling::{until_compiled, yield_now};

/// Blended tiles that differ by more than this, on average, would show as patches.
const MAX_DISAGREEMENT: f32 = 3.0 / 255.0;

impl Tiles {
    /// Row by row.
    fn all(&self) -> impl Iterator<Item = [TileSpan; 2]> {
        let [across, down] = self.tile_axes;
        (0..down.count()).flat_map(move |y| (0..across.count()).map(move |x| [across.get(x), down.get(y)]))
    }

    fn placement(&self, side: usize, TileSpan { origin, from, to }: TileSpan) -> Placement {
        // The outer half of a margin has the largest errors, so only the inner half is blended.
        let reach = if self.is_blended { self.tile_axes[side].margin / 2 } else { 0 };
        let scaled = |pixels: usize| (pixels as f64 * self.scale[side]).round() as usize;
        Placement {
            origin: scaled(origin),
            part: [from.map_or(0, |from| scaled(from - reach)), to.map_or(usize::MAX, |to| scaled(to + reach))],
            fade: from.map_or(0, |from| scaled(from + reach) - scaled(from - reach)),
        }
    }
}

pub(super) struct TiledRun<'a> {
    pub network: &'a mut Network,
    pub recipe: &'a Recipe,
    pub layout: &'a Layout,
    pub staging: &'a mut FrameStaging,
    pub backdrop: Option<&'a BackdropTexture>,
    pub frame: &'a Frame,
}

impl TiledRun<'_> {
    /// A statistic of the whole picture, such as a normalisation's mean, takes one sweep over all tiles. A last sweep
    /// then draws the result.
    pub async fn finish(mut self, tiles: &Tiles, report: &mut dyn FnMut(Progress)) -> Result<(Frame, RangeSamples)> {
        let (frame, size) = (self.frame, self.layout.frame_spec.source);
        let mut result = Frame::blank(frame.format(), self.layout.plan.size)?;
        // Each sweep goes further into the model than the one before, and so counts for more.
        let sweeps = tiles.statistics.len() + 1;
        let mut progress = Progress { done: 0, total: self.layout.plan.tiles * sweeps * (sweeps + 1) / 2 };
        let mut advance = |sweep: &Sweep| {
            progress.done += sweep.statistics.len() + 1;
            report(progress);
        };

        // With several sweeps the windows are cut only once, unless their margins would multiply the memory.
        let cut_window = |tile: [TileSpan; 2]| cut(frame, tile.map(|span| span.origin), size);
        let all_bytes = self.layout.plan.tiles.saturating_mul(frame.format().bytes(size[0], size[1]));
        let keeps_windows = sweeps > 1 && all_bytes / 2 <= frame.bytes().len();
        let kept: Vec<Frame> = tiles.all().filter(|_| keeps_windows).map(cut_window).collect::<Result<_>>()?;
        let window = |index: usize, tile| match kept.get(index) {
            Some(window) => Ok(Cow::Borrowed(window)),
            None => cut_window(tile).map(Cow::Owned),
        };

        let mut sweep = tiles.first_sweep.clone();
        for statistic in &tiles.statistics {
            let mut accumulator = StatisticAccumulator::new(statistic);
            for (index, tile) in tiles.all().enumerate() {
                let tile_inputs = statistic.tile_inputs(tile.map(|TileSpan { origin, from, to }| {
                    let edge = |edge: Option<usize>, outer: f64| edge.map_or(outer, |edge| (edge - origin) as f64);
                    edge(from, 0.0)..edge(to, f64::INFINITY)
                }))?;
                self.issue(tile, &*window(index, tile)?, &sweep, &tile_inputs).await?;
                accumulator.add(&tile_inputs, &self.outputs().await?);
                advance(&sweep);
            }
            sweep.statistics.push(accumulator.finish());
        }

        let (mut waiting, mut sent) = (tiles.all().enumerate().peekable(), VecDeque::new());
        let mut samples = RangeSamples::default();
        loop {
            if let Some((index, tile)) = waiting.next_if(|_| !self.staging.is_full()) {
                self.issue(tile, &*window(index, tile)?, &sweep, &[]).await?;
                self.staging.start_readback()?;
                sent.push_back(tile);
                continue;
            }
            yield_now().await;
            let Some((tile, drawn)) = sent.pop_front().zip(self.staging.take()?) else { return Ok((result, samples)) };
            let disagreement = paste(&mut result, &drawn.picture, [0, 1].map(|side| tiles.placement(side, tile[side])));
            if disagreement > MAX_DISAGREEMENT {
                let levels = 255.0 * disagreement;
                bail!(
                    TooLarge,
                    "this model's tiles differ by {levels:.0} levels where they overlap, so it needs the whole picture: \
                     allow more memory, ask for no tiles, or scale the picture down"
                );
            }
            samples.add(&drawn.probe);
            advance(&sweep);
        }
    }

    async fn outputs(&mut self) -> Result<Vec<Tensor>> {
        if let Some(outputs) = self.network.poll()? {
            return Ok(outputs);
        }
        yield_now().await;
        self.network.wait()
    }

    async fn issue(
        &mut self,
        tile: [TileSpan; 2],
        window: &Frame,
        sweep: &Sweep,
        tile_inputs: &[Tensor],
    ) -> Result<()> {
        let origin = tile.map(|strip| strip.origin);
        let (source, mut target) = self.staging.load(window)?;
        if let Some(backdrop) = self.backdrop {
            target = target.backdrop(backdrop.behind(self.frame.size(), origin, window.size()));
        }
        let outputs = self.recipe.outputs(self.network, self.layout.output, target);
        let source = self.recipe.source(source);
        until_compiled(|| self.network.prepare_sweep(source, &outputs, sweep, tile_inputs)).await?;
        self.network.begin_sweep(source, &outputs, sweep, tile_inputs)?;
        self.network.step(usize::MAX).map(drop)
    }
}
