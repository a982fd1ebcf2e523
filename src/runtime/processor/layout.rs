//! Whether a frame is run whole or in tiles, and in which.

use super::estimator::Estimator;
use super::tile_axis::TileAxis;
use super::tiling::Tiling;
use super::{FramePlan, Recipe};
use crate::base::error::{Error, Result, bail};
use crate::compile::Statistic;
use crate::gl::FrameSpec;
use crate::picture::{Backdrop, Paint, PixelFormat};
use crate::plan::Sweep;
use crate::runtime::network::{Network, PictureSizes};

const DEFAULT_BUDGET: u64 = 768 << 20;
/// For a software driver, whose memory is the host's, and for models whose tiles would change the result.
const LARGE_BUDGET: u64 = 4 << 30;
/// Larger tiles would save little.
const LARGEST_TILE: usize = 2048;
const SMALLEST_TILE: usize = 16;
/// Exact tiles give way to blended ones if their margins leave less than this share of a window's side.
const MIN_EFFICIENCY: f64 = 0.25;

/// How frames of one format and size are run.
pub(super) struct Layout {
    /// The index of the output that is drawn.
    pub output: usize,
    pub frame: [u32; 2],
    /// The textures for one tile, or for the whole frame if there are no tiles.
    pub frame_spec: FrameSpec,
    pub tiles: Option<Tiles>,
    pub plan: FramePlan,
}

pub(super) struct Tiles {
    /// Across and down.
    pub tile_axes: [TileAxis; 2],
    /// The result's size divided by the frame's, across and down.
    pub scale: [f64; 2],
    pub statistics: Vec<Statistic>,
    pub first_sweep: Sweep,
    pub is_blended: bool,
}

impl Layout {
    pub fn new(network: &mut Network, recipe: &Recipe, format: PixelFormat, frame: [u32; 2]) -> Result<Self> {
        let sides = Some(network.sides(recipe.input.axes)?).filter(|_| !network.has_state());
        let mut estimator = Estimator::new(network, recipe, format, frame)?;
        let layout = match sides {
            Some(PictureSizes::Free) if recipe.preparation.is_none() => estimator.for_any_size(),
            Some(PictureSizes::Fixed(window)) => estimator.for_fixed_size(window),
            _ if recipe.tile.is_some() => {
                bail!(InvalidInput, "a model that carries state, or has one fixed side, cannot be run in tiles")
            }
            _ => estimator.whole(),
        }?;
        log::debug!("frames of {frame:?} have {:?}, in windows of {:?}", layout.plan, layout.frame_spec.source);
        if let Some(memory) = recipe.memory.filter(|&memory| layout.plan.peak_bytes > memory) {
            let [needed, memory] = [layout.plan.peak_bytes.div_ceil(1 << 20), memory >> 20];
            bail!(TooLarge, "this takes at least {needed} MiB of GPU memory, and the budget is {memory} MiB");
        }
        Ok(layout)
    }
}

/// Turns the error `TooLarge` into `None`.
fn if_it_fits<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::TooLarge(_)) => Ok(None),
        result => result.map(Some),
    }
}

fn is_wasteful(tile_axes: &[TileAxis; 2]) -> bool {
    tile_axes.iter().any(|tile_axes| tile_axes.efficiency() < MIN_EFFICIENCY)
}

impl Estimator<'_> {
    fn budget(&self, is_exact: bool) -> u64 {
        let is_scarce = is_exact && !self.network.gl().capabilities.info.software;
        self.recipe.memory.unwrap_or(if is_scarce { DEFAULT_BUDGET } else { LARGE_BUDGET })
    }

    fn whole(&mut self) -> Result<Layout> {
        let (frame_spec, run) = self.run(self.frame)?;
        let plan = FramePlan { size: frame_spec.result, tiles: 1, peak_bytes: run.bytes, is_exact: true };
        Ok(Layout { output: self.output, frame: self.frame, frame_spec, tiles: None, plan })
    }

    fn for_any_size(&mut self) -> Result<Layout> {
        let whole = if_it_fits(self.whole())?;
        let allowed = whole.as_ref().filter(|_| self.recipe.tile.is_none());
        let bytes = allowed.map_or(u64::MAX, |whole| whole.plan.peak_bytes);
        if bytes > self.budget(true)
            && let Some(tiling) = self.exact_tiling()
            && let Some(layout) = self.largest_tiles(&tiling)?
        {
            return Ok(layout);
        }
        // A model whose result has a fixed size, whatever its input's, cannot be run in tiles.
        if bytes > self.budget(false)
            && let Some(tiling) = self.blended_tiling().ok().filter(|tiling| !tiling.scale.contains(&0.0))
            && let Some(layout) = self.largest_tiles(&tiling)?
        {
            return Ok(layout);
        }
        whole.map_or_else(|| self.whole(), Ok)
    }

    fn for_fixed_size(&mut self, window: [u32; 2]) -> Result<Layout> {
        let is_upscaler = self.run(window)?.0.result[0] > window[0];
        if window == self.frame || !(self.recipe.tile.is_some() || (is_upscaler && self.recipe.fit.is_none())) {
            return self.whole();
        }
        for tiling in [self.exact_fixed_tiling(window), Some(self.blended_fixed_tiling(window)?)].iter().flatten() {
            let tile_axes = |side: usize| {
                TileAxis::fixed(self.frame[side] as usize, window[side] as usize, tiling.constraints[side])
            };
            if let Some(tile_axes) = tile_axes(0).zip(tile_axes(1)).map(Into::into)
                && (tiling.analysis.is_none() || !is_wasteful(&tile_axes))
                && let Some(layout) = self.tiled(tile_axes, tiling)?
            {
                return Ok(layout);
            }
        }
        self.whole()
    }

    /// The tiles that were asked for, or else the largest within the budget.
    fn largest_tiles(&mut self, tiling: &Tiling) -> Result<Option<Layout>> {
        let (is_exact, asked) = (tiling.analysis.is_some(), self.recipe.tile.map(|tile| tile as usize));
        let (budget, mut tile) = (self.budget(is_exact), asked.unwrap_or(LARGEST_TILE));
        loop {
            let tile_axes =
                [0, 1].map(|side| TileAxis::even(self.frame[side] as usize, tile, tiling.constraints[side]));
            if is_exact && is_wasteful(&tile_axes) && asked != Some(tile) {
                return Ok(None);
            }
            let share = match if_it_fits(self.tiled(tile_axes, tiling))? {
                Some(Some(layout)) if layout.plan.peak_bytes > budget && tile > SMALLEST_TILE => {
                    budget as f64 / layout.plan.peak_bytes as f64
                }
                Some(layout) => return Ok(layout),
                None if tile > SMALLEST_TILE => 0.5,
                None => return Ok(None),
            };
            let longest = tile_axes[0].window.max(tile_axes[1].window);
            tile = ((tile.min(longest) as f64 * share.sqrt().min(0.9)) as usize).max(SMALLEST_TILE);
        }
    }

    /// Gives `None` if the tiling is meant to be exact, but the model turns out not to be at this size of window.
    fn tiled(&mut self, tile_axes: [TileAxis; 2], tiling: &Tiling) -> Result<Option<Layout>> {
        let (window, scale) = (tile_axes.map(|tile_axes| tile_axes.window as u32), tiling.scale);
        if window == self.frame {
            return self.whole().map(Some);
        }
        let (frame_spec, mut run) = self.run(window)?;
        let mut tiles =
            Tiles { tile_axes, scale, statistics: Vec::new(), first_sweep: Sweep::default(), is_blended: true };
        if let Some(analysis) = &tiling.analysis {
            // Exact tiles need an output with a whole number of pixels. Otherwise it is stretched to fit, and by more
            // in a small window than in the whole frame.
            let is_unstretched = |side: usize| {
                let is = |pixels: f64| (run.drawn[side] - pixels).abs() < 1e-3;
                is(f64::from(window[side]) / analysis.sides[side].pitch)
                    || (!self.is_cutout() && is(run.drawn[side].round()))
            };
            let fits = is_unstretched(0) && is_unstretched(1);
            let Some(own) = self.analysis(window).filter(|own| fits && own.agrees_with(analysis)) else {
                return Ok(None);
            };
            tiles = Tiles {
                first_sweep: own.first_sweep(analysis),
                statistics: own.statistics,
                is_blended: false,
                ..tiles
            };
        }
        // Each statistic costs a pass over all tiles. Planning those is slow, and is skipped if the budget is already
        // exceeded.
        if !tiles.statistics.is_empty() && run.bytes <= self.budget(true) {
            let sweeps = self.query(window, |network, source, outputs| {
                network.estimate_sweeps(source, outputs, tiles.first_sweep.clone(), &tiles.statistics)
            })?;
            run.bytes = sweeps + self.staging_bytes(frame_spec);
        }
        let beyond = |side: usize| (f64::from(self.frame[side]) - f64::from(window[side])) * scale[side];
        let (count, is_blurred) = (
            tile_axes[0].count() * tile_axes[1].count(),
            matches!(self.recipe.paint, Paint::Cutout(Backdrop::Blur(_))),
        );
        let plan = FramePlan {
            size: [0, 1].map(|side| (f64::from(frame_spec.result[side]) + beyond(side)).round().max(1.0) as u32),
            tiles: count,
            peak_bytes: run.bytes,
            is_exact: count == 1 || !(tiles.is_blended || is_blurred),
        };
        Ok(Some(Layout { output: self.output, frame: self.frame, frame_spec, tiles: Some(tiles), plan }))
    }
}
