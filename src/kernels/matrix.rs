//! The matrix product through shared memory, which serves both convolutions and products of computed matrices.

use super::layer::Layer;
use crate::base::error::Result;
use crate::base::template::{Fill, glsl};
use crate::codegen::{Shader, Sums};
use crate::plan::Work;
use crate::target::Target;

/// A variant of `glsl/product/matrix.comp`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Matrix {
    /// What one thread computes.
    pub pixels: usize,
    pub slices: usize,
    /// The threads along the result's rows, and along its columns.
    pub lanes: usize,
    pub columns: usize,
    /// How many such sets of threads a workgroup has. Each sums a part of the inner axis.
    pub split: usize,
    /// The steps along the inner axis that each set takes in one iteration of the main loop.
    pub depth: usize,
    /// It multiplies in 16 bits, and adds to its 32-bit totals after each iteration.
    pub half: bool,
}

/// A tile, with a linear model of its time in nanoseconds, fitted over 300 layers on an H200.
struct TimedTile {
    tile: Matrix,
    start: u64,
    /// The wait for one iteration's fetches. The workgroups on a multiprocessor overlap their waits.
    wait: u64,
    /// The time that each workgroup on a multiprocessor adds: for each iteration, and to store its results.
    per_iteration: u64,
    store: u64,
}

const LARGE: Matrix = Matrix { pixels: 4, slices: 2, lanes: 16, columns: 8, split: 1, depth: 4, half: false };
const SMALL: Matrix = Matrix { pixels: 4, slices: 1, lanes: 8, columns: 8, split: 4, depth: 4, half: false };
const TILES: [TimedTile; 4] = [
    TimedTile { tile: LARGE, start: 8400, wait: 340, per_iteration: 460, store: 530 },
    TimedTile { tile: Matrix { split: 2, ..LARGE }, start: 7000, wait: 0, per_iteration: 1120, store: 2060 },
    TimedTile { tile: SMALL, start: 5600, wait: 280, per_iteration: 630, store: 460 },
    TimedTile {
        tile: Matrix { pixels: 2, columns: 4, split: 8, ..SMALL },
        start: 5600,
        wait: 370,
        per_iteration: 460,
        store: 280,
    },
];
/// These are never the default, but they win on some layers, so the tuner tries them.
const EXTRA_TILES: [Matrix; 3] = [
    Matrix { lanes: 8, split: 2, ..LARGE },
    Matrix { columns: 4, split: 2, ..LARGE },
    Matrix { slices: 2, columns: 4, ..SMALL },
];
/// The multiprocessors of the GPU that the tiles were timed on.
const PROCESSORS: usize = 132;

/// Which rows of the result one workgroup can compute together.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RowGrouping {
    /// Any rows of a convolution, since the whole batch has the same weights.
    OfLayer,
    /// Only rows of one batch item, since each item has its own right-hand matrix.
    OfProduct,
}

impl Matrix {
    fn threads(&self) -> usize {
        self.lanes * self.columns * self.split
    }

    fn rows(&self) -> usize {
        self.lanes * self.pixels
    }

    /// The slices of the result that a group computes.
    pub fn block(&self) -> usize {
        self.columns * self.slices
    }

    /// The same tile in 16 bits. A greater depth then fits shared memory, and saves barriers and additions to the totals.
    pub fn in_halves(self) -> Self {
        Self { depth: self.depth * if self.split == 1 { 4 } else { 2 }, half: true, ..self }
    }

    pub fn sums(&self) -> Sums {
        Sums { texels: self.pixels * self.slices, half: self.half, are_shared: false }
    }

    fn operand_bytes(&self) -> usize {
        if self.half { 8 } else { 16 }
    }

    fn shared_bytes(&self) -> usize {
        let per_iteration = self.split * self.depth * (self.rows() + 4 * self.block()) * self.operand_bytes();
        per_iteration.max(if self.split > 1 { self.threads() * self.pixels * self.slices * 16 } else { 0 })
    }

    pub fn fits(&self, target: &Target) -> bool {
        self.threads() <= target.limits.invocations
            && self.threads().is_multiple_of(self.rows())
            && self.shared_bytes() <= target.limits.shared_bytes
    }

    /// The workgroups, as (blocks of slices, blocks of rows, batch items, 1).
    fn groups(&self, layer: &Layer, rows: RowGrouping) -> [usize; 4] {
        let items = if rows == RowGrouping::OfLayer { 1 } else { layer.output.batch };
        [layer.output.slices().div_ceil(self.block()), (layer.pixels() / items).div_ceil(self.rows()), items, 1]
    }

    /// The tiles that fit the target's limits.
    pub fn variants(target: &Target) -> impl Iterator<Item = Self> {
        let all = TILES.iter().map(|timed| timed.tile).chain(EXTRA_TILES);
        all.filter(|tile| target.profile().prefers_shared_memory && tile.fits(target))
    }

    /// The tile that is predicted to be fastest, or `None` for a family whose default is the dense kernel.
    pub fn default_for(layer: &Layer, rows: RowGrouping, target: &Target) -> Option<Self> {
        let time = |TimedTile { tile, start, wait, per_iteration, store }: &&TimedTile| {
            let groups_per_processor = tile.groups(layer, rows).iter().product::<usize>().div_ceil(PROCESSORS) as u64;
            let iterations = layer.steps().div_ceil(tile.split * tile.depth) as u64;
            start + iterations * wait + groups_per_processor * (iterations * per_iteration + store)
        };
        let is_default = target.profile().prefers_shared_memory && target.block().is_none();
        TILES.iter().filter(|timed| is_default && timed.tile.fits(target)).min_by_key(time).map(|timed| timed.tile)
    }

    /// Adds the kernel to a shader that has its operands already, and returns its work.
    pub fn add_to(&self, shader: &mut Shader, layer: &Layer, rows: RowGrouping) -> Result<Work> {
        let groups = self.groups(layer, rows);
        let fill = Fill::default()
            .with("PIXELS", self.pixels)
            .with("SLICES", self.slices)
            .with("LANES", self.lanes)
            .with("COLUMNS", self.columns)
            .with("SPLIT", self.split)
            .with("DEPTH", self.depth)
            .with("SHARED_LENGTH", self.shared_bytes() / self.operand_bytes())
            .flag("IS_LAYER", rows == RowGrouping::OfLayer)
            .with("rows", shader.uniform([layer.output.width, layer.output.height, 1, 1]))
            .with("steps", shader.uniform(layer.steps()))
            .with("groups", shader.uniform(groups));
        shader.add(&glsl!("product/operand.comp"), &fill)?;
        shader.add(&glsl!("product/matrix.comp"), &fill)?;
        Ok(Work::linear_dispatch(groups.iter().product()))
    }
}
