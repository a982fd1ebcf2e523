//! Convolution passes for the compute back end.

use super::{Direct, Layer, MATRIX_BYTES, Site, Tiled, UNROLLED_TAPS, bound, weight_texture};
use crate::error::Result;
use crate::ir::Node;
use crate::limits::Limits;
use crate::plan::Weights;
use crate::plan::planner::{Job, Planner, dispatch};
use crate::plan::shader::Shader;
use crate::template::{Fill, glsl};

/// The most input texels that a thread of the tiled kernel keeps in registers.
const COLUMN_TEXELS: usize = 24;
/// The points of Winograd's F(4,3).
const POINTS: usize = 6;

fn push(planner: &mut Planner, node: &Node, kernel: &str, job: Job, weights: Weights) -> Result<()> {
    let buffer = planner.buffer(weights)?;
    planner.push(node, kernel, job, Some(buffer))
}

impl Direct {
    pub(super) fn fits(&self, limits: &Limits) -> bool {
        let threads = self.lanes * self.split * self.blocks;
        let shared = if self.split > 1 { threads * self.pixels * self.slices * 16 } else { 0 };
        threads <= limits.invocations && self.blocks <= 64 && shared <= limits.shared_bytes
    }

    pub(super) fn pass(self, planner: &mut Planner, site: &Site) -> Result<()> {
        let Site { node, ref layer, weights, sink } = *site;
        let block_groups = layer.output.slices().div_ceil(self.slices * self.blocks);
        let order = [
            (block_groups * self.blocks, 0, 4 * self.slices),
            (layer.input_slices(), 1, 4),
            (layer.kernel[0], 2, 1),
            (layer.kernel[1], 3, 1),
            (self.slices, 0, 4),
            (4, 1, 1),
            (4, 0, 1),
        ];
        let weights = Weights::new(weights, &order);
        let fits_a_buffer = weights.bytes() <= planner.target.limits.storage_buffer_bytes as u64;
        let (texture, buffer) = if self.weight_texture || !fits_a_buffer {
            (Some(weight_texture(planner, weights)?), None)
        } else {
            (None, Some(planner.buffer(weights)?))
        };
        let mut shader = planner.shader();
        let fill = site
            .begin(&mut shader, 1, texture)?
            .with("PIXELS", self.pixels)
            .with("SLICES", self.slices)
            .with("LANES", self.lanes)
            .with("SPLIT", self.split)
            .with("BLOCKS", self.blocks)
            .with("ROWS", bound(&mut shader, layer.kernel[0], layer.taps() <= UNROLLED_TAPS))
            .with("COLUMNS", bound(&mut shader, layer.kernel[1], layer.kernel[1] <= UNROLLED_TAPS))
            .with("block_groups", shader.uniform(block_groups));
        shader.add(&glsl!("conv/direct.comp"), &fill)?;
        let job = Job::new(shader, sink, dispatch(layer.pixels().div_ceil(self.pixels * self.lanes) * block_groups))?;
        planner.push(node, "direct", job, buffer)
    }
}

impl Tiled {
    pub(super) fn fits(&self, layer: &Layer, limits: &Limits) -> bool {
        let [x, y, z] = self.group;
        let tile = layer.span(1, x).saturating_mul(layer.span(0, y * self.rows));
        let texels = tile.saturating_add(layer.taps().saturating_mul(z * self.slices * 4));
        x * y * z <= limits.invocations
            && texels <= limits.shared_bytes / 16
            && layer.span(0, self.rows) <= COLUMN_TEXELS
            && self.weights_fit(layer, layer.taps(), limits)
    }

    /// Whether a storage buffer holds `matrices` for each pair of an input and an output slice.
    fn weights_fit(&self, layer: &Layer, matrices: usize, limits: &Limits) -> bool {
        let pairs = layer.input_slices() * layer.output.slices().next_multiple_of(self.group[2] * self.slices);
        pairs.saturating_mul(matrices) <= limits.storage_buffer_bytes / MATRIX_BYTES
    }

    /// What both tiled kernels are told, and their groups, for threads that stand for `pixels` columns each.
    fn begin(&self, shader: &mut Shader, site: &Site, pixels: usize) -> Result<(Fill, [usize; 4])> {
        let ([x, y, z], output) = (self.group, site.layer.output);
        let blocks = output.slices().div_ceil(z * self.slices);
        let groups = [blocks, output.width.div_ceil(x * pixels), output.height.div_ceil(y * self.rows), output.batch];
        let fill = site
            .begin(shader, 1, None)?
            .with("GROUP_X", x)
            .with("GROUP_Y", y)
            .with("GROUP_Z", z)
            .with("ROWS", self.rows)
            .with("SLICES", self.slices)
            .flag("PREFETCH", self.prefetch)
            .with("groups", shader.uniform(groups));
        Ok((fill, groups))
    }

    pub(super) fn pass(self, planner: &mut Planner, site: &Site) -> Result<()> {
        let Site { node, ref layer, weights, sink } = *site;
        let mut shader = planner.shader();
        let (fill, groups) = self.begin(&mut shader, site, 1)?;
        let fill = fill.with("COLUMNS", bound(&mut shader, layer.kernel[1], layer.taps() <= UNROLLED_TAPS));
        shader.add(&glsl!("conv/tiled.comp"), &fill)?;
        let job = Job::new(shader, sink, dispatch(groups.iter().product()))?;
        let block = self.group[2] * self.slices;
        let order = [
            (groups[0], 0, 4 * block),
            (layer.input_slices(), 1, 4),
            (layer.kernel[1], 3, 1),
            (layer.kernel[0], 2, 1),
            (block, 0, 4),
            (4, 1, 1),
            (4, 0, 1),
        ];
        push(planner, node, "tiled", job, Weights::new(weights, &order))
    }

    /// The threads, the runs of input and the shared texels of a Winograd group.
    fn winograd_needs(&self) -> [usize; 3] {
        let [x, y, z] = self.group;
        let (threads, runs) = (POINTS * x * y * z, x * (y * self.rows + 2));
        [threads, runs, (POINTS * (runs + 3 * self.slices * 4 * z)).max(3 * threads)]
    }

    pub(super) fn fits_winograd(&self, layer: &Layer, limits: &Limits) -> bool {
        let [threads, runs, room] = self.winograd_needs();
        layer.is_plain_3x3()
            && (runs..=limits.invocations).contains(&threads)
            && room <= limits.shared_bytes / 16
            && self.weights_fit(layer, 3 * POINTS, limits)
    }

    pub(super) fn winograd_pass(self, planner: &mut Planner, site: &Site) -> Result<()> {
        let Site { node, ref layer, weights, sink } = *site;
        let [_, y, z] = self.group;
        let mut shader = planner.shader();
        let (fill, groups) = self.begin(&mut shader, site, 4)?;
        let fill = fill.with("GROUP_DEPTH", POINTS * y).with("ROOM", self.winograd_needs()[2]);
        shader.add(&glsl!("conv/winograd.comp"), &fill)?;
        let job = Job::new(shader, sink, dispatch(groups.iter().product()))?;
        let order = [
            (groups[0], 0, 4 * z * self.slices),
            (layer.input_slices(), 1, 4),
            (POINTS, 3, 1),
            (3, 2, 1),
            (self.slices, 0, 4),
            (4, 1, 1),
            (z, 0, 4 * self.slices),
            (4, 0, 1),
        ];
        push(planner, node, "Winograd", job, Weights::new(weights, &order).at_winograd_points(Some(POINTS)))
    }
}
