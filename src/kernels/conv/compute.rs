//! The convolution kernels that only the compute back end has.

use super::input::Unpadded;
use super::{
    ConvNode, Direct, INPUTS, Kernel, MATRIX_BYTES, OUTPUTS, TAP_COLUMNS, TAP_ROWS, UNROLLED_TAPS, add_weight_row,
    weight_row,
};
use crate::base::error::Result;
use crate::base::template::{Fill, glsl};
use crate::codegen::{PassBuilder, Shader, Sums};
use crate::kernels::layer::Layer;
use crate::kernels::matrix::{Matrix, RowGrouping};
use crate::plan::{Run, Weights, Work, halves_third_output};
use crate::target::{Limits, Target, Tiled};

/// The most input texels that a thread of the tiled kernel keeps in registers.
const COLUMN_TEXELS: usize = 24;
/// The most steps of a loop that is not worth unrolling.
const SHORT_LOOP: usize = 4;
/// The points of Winograd's F(4,3).
const POINTS: usize = 6;
/// The most products in one 16-bit run of the tiled kernel.
pub(super) const RUN_PRODUCTS: usize = 80;

/// The input slices in one 16-bit run of the Winograd kernel. Every tile's depth divides it.
const WINOGRAD_RUN_SLICES: usize = 8;

/// The size of `Packed`, in `glsl/conv/packed.comp`.
fn packed_bytes(target: &Target) -> usize {
    if target.is_fast() { 8 } else { 16 }
}

impl Direct {
    pub(super) fn fits(&self, limits: &Limits) -> bool {
        let threads = self.lanes * self.split * self.blocks;
        let shared = if self.split > 1 { threads * self.pixels * self.slices * 16 } else { 0 };
        threads <= limits.invocations && self.blocks <= 64 && shared <= limits.shared_bytes
    }

    pub(super) fn pass(self, builder: &mut PassBuilder, mut conv: ConvNode) -> Result<()> {
        let layer = conv.layer;
        let block_groups = layer.output.slices().div_ceil(self.slices * self.blocks);
        let loops = [
            (block_groups * self.blocks, OUTPUTS, 4 * self.slices),
            (layer.input_slices(), INPUTS, 4),
            (layer.kernel[0], TAP_ROWS, 1),
            (layer.kernel[1], TAP_COLUMNS, 1),
            (self.slices, OUTPUTS, 4),
            (4, INPUTS, 1),
            (4, OUTPUTS, 1),
        ];
        let weights = conv.at_precision(builder, Weights::new(conv.weights, &loops), Run::SINGLE)?;
        let (texture, buffer) = if self.weight_texture || !weights.fit_a_buffer(&builder.target.limits) {
            (Some(weight_row(builder, weights)?), None)
        } else {
            (None, Some(builder.buffer(weights)?))
        };
        let mut shader = builder.shader();
        conv.begin(&mut shader, Sums::in_32_bits(self.pixels * self.slices))?;
        match texture {
            Some(row) => add_weight_row(&mut shader, row)?,
            None => conv.add_weight_buffer(&mut shader)?,
        }
        // With a literal stride, a compiler unrolls the loop over the slices. That doubles the time to compile, and
        // gains nothing for a short loop.
        let is_short = layer.input_slices() <= SHORT_LOOP * self.split && !builder.target.profile().is_cpu;
        let stride = if is_short { shader.uniform(self.split) } else { self.split.to_string() };
        // Unrolled loops fetch all their taps or partial sums at once, which do not fit where registers are few.
        let unrolled = if builder.target.profile().has_few_registers { 1 } else { UNROLLED_TAPS };
        let fill = conv
            .input(&mut shader)?
            .with("PIXELS", self.pixels)
            .with("SLICES", self.slices)
            .with("stride", stride)
            .with("split_threads", shader.loop_bound(self.split, unrolled > 1))
            .with("LANES", self.lanes)
            .with("SPLIT", self.split)
            .with("BLOCKS", self.blocks)
            .with("ROWS", shader.loop_bound(layer.kernel[0], layer.taps() <= unrolled))
            .with("COLUMNS", shader.loop_bound(layer.kernel[1], layer.kernel[1] <= unrolled))
            .with("block_groups", shader.uniform(block_groups));
        shader.add(&glsl!("conv/direct.comp"), &fill)?;
        let pending = conv.pending_pass(
            shader,
            Work::linear_dispatch(layer.pixels().div_ceil(self.pixels * self.lanes) * block_groups),
        )?;
        builder.push(conv.node, "direct", pending, buffer)
    }
}

impl Layer {
    /// The matrix kernel with this tile, in 16 bits if the layer suits that. A 16-bit run must lie within one tap.
    pub(super) fn matrix(&self, tile: Matrix, target: &Target) -> Kernel {
        let half = tile.in_halves();
        let has_whole_runs = self.taps() == 1 || self.input_slices().is_multiple_of(half.depth);
        let is_wide = self.input_slices() >= half.depth * half.split && self.output.channels >= 4;
        Kernel::Matrix(if self.is_half(target) && has_whole_runs && is_wide { half } else { tile })
    }

    pub(super) fn fits_matrix(&self, matrix: &Matrix, target: &Target) -> bool {
        let matrices = self.steps().saturating_mul(self.output.slices().next_multiple_of(matrix.block()));
        matrix.fits(target) && matrices <= target.limits.storage_buffer_bytes / MATRIX_BYTES
    }
}

impl ConvNode<'_> {
    pub(super) fn matrix_pass(mut self, builder: &mut PassBuilder, matrix: Matrix) -> Result<()> {
        let Layer { kernel: [rows, columns], stride, dilation, .. } = self.layer;
        let loops = [
            (self.layer.output.slices().div_ceil(matrix.block()), OUTPUTS, 4 * matrix.block()),
            (rows, TAP_ROWS, 1),
            (columns, TAP_COLUMNS, 1),
            (self.layer.input_slices(), INPUTS, 4),
            (matrix.slices, OUTPUTS, 4 * matrix.columns),
            (4, INPUTS, 1),
            (matrix.columns, OUTPUTS, 4),
            (4, OUTPUTS, 1),
        ];
        let weights = Weights::new(self.weights, &loops);
        let weights = match matrix.half {
            true => {
                self.at_precision(builder, weights, Run { inputs: 4 * matrix.depth, ..Run::SINGLE })?.by_diagonals()
            }
            false => self.at_precision(builder, weights, Run::SINGLE)?,
        };
        let buffer = builder.buffer(weights)?;

        let mut shader = builder.shader();
        self.begin(&mut shader, matrix.sums())?;
        shader.add(&glsl!("conv/diagonals.comp"), &Fill::default().flag("HALVES_THIRD_OUTPUT", false))?;
        let fill = self
            .input(&mut shader)?
            .flag("HAS_TAPS", self.layer.taps() > 1)
            .with("taps", shader.uniform([self.layer.input_slices(), columns, rows, 1]))
            .with("spacing", shader.uniform([stride[1], stride[0], dilation[1], dilation[0]]));
        shader.add(&glsl!("product/layer.comp"), &fill)?;
        let work = matrix.add_to(&mut shader, &self.layer, RowGrouping::OfLayer)?;
        let pending = self.pending_pass(shader, work)?;
        builder.push(self.node, "matrix", pending, Some(buffer))
    }
}

impl Tiled {
    pub(super) fn fits(&self, layer: &Layer, target: &Target) -> bool {
        let [x, y, z] = self.group;
        let tile = layer.span(1, x).saturating_mul(layer.span(0, y * self.rows));
        let texels = tile.saturating_add(layer.taps().saturating_mul(z * self.slices * 4)).saturating_mul(self.depth);
        x * y * z <= target.limits.invocations
            && texels <= target.limits.shared_bytes / packed_bytes(target)
            && layer.span(0, self.rows) <= COLUMN_TEXELS
            && (!target.is_fast() || 4 * self.depth * layer.kernel[0] <= RUN_PRODUCTS)
            && self.weights_fit(layer, layer.taps(), &target.limits)
    }

    fn iterations(&self, layer: &Layer) -> usize {
        layer.input_slices().div_ceil(self.depth)
    }

    /// Whether a storage buffer can hold this many 4x4 matrices for each pair of an input and an output slice.
    fn weights_fit(&self, layer: &Layer, matrices: usize, limits: &Limits) -> bool {
        let pairs =
            self.iterations(layer) * self.depth * layer.output.slices().next_multiple_of(self.group[2] * self.slices);
        pairs.saturating_mul(matrices) <= limits.storage_buffer_bytes / MATRIX_BYTES
    }

    /// The workgroups, as (blocks of slices, columns, rows, batch), where a thread covers `pixels` columns.
    fn groups(&self, layer: &Layer, pixels: usize) -> [usize; 4] {
        let ([x, y, z], output) = (self.group, layer.output);
        let blocks = output.slices().div_ceil(z * self.slices);
        [blocks, output.width.div_ceil(x * pixels), output.height.div_ceil(y * self.rows), output.batch]
    }

    /// Adds the code that the tiled and Winograd kernels share, and returns their common placeholders.
    fn begin(&self, builder: &PassBuilder, shader: &mut Shader, conv: &ConvNode, groups: [usize; 4]) -> Result<Fill> {
        let [x, y, z] = self.group;
        conv.begin(shader, Sums { texels: self.rows * self.slices, half: shader.target.is_fast(), are_shared: false })?;
        conv.add_input(shader, Unpadded::of(builder, conv.node).as_ref())?;
        let halves_third = shader.half && halves_third_output(conv.layer.output.channels, conv.layer.inputs);
        shader.add(&glsl!("conv/diagonals.comp"), &Fill::default().flag("HALVES_THIRD_OUTPUT", halves_third))?;
        Ok(Fill::default()
            .with("input_slices", shader.uniform(conv.layer.input_slices()))
            .with("GROUP_X", x)
            .with("GROUP_Y", y)
            .with("GROUP_Z", z)
            .with("ROWS", self.rows)
            .with("SLICES", self.slices)
            .with("DEPTH", self.depth)
            .flag("PREFETCH", self.prefetch)
            .with("groups", shader.uniform(groups)))
    }

    pub(super) fn pass(self, builder: &mut PassBuilder, mut conv: ConvNode) -> Result<()> {
        let layer = conv.layer;
        let (groups, block, [rows, columns]) = (self.groups(&layer, 1), self.group[2] * self.slices, layer.kernel);
        let loops = [
            (groups[0], OUTPUTS, 4 * block),
            (self.iterations(&layer), INPUTS, 4 * self.depth),
            (columns, TAP_COLUMNS, 1),
            (self.depth, INPUTS, 4),
            (rows, TAP_ROWS, 1),
            (block, OUTPUTS, 4),
            (4, INPUTS, 1),
            (4, OUTPUTS, 1),
        ];
        let run_is_column = 4 * self.depth * layer.taps() > RUN_PRODUCTS;
        let run = Run { inputs: 4 * self.depth, rows, columns: if run_is_column { 1 } else { columns } };
        let weights = conv.at_precision(builder, Weights::new(conv.weights, &loops), run)?.by_diagonals();
        let buffer = builder.buffer(weights)?;

        let mut shader = builder.shader();
        let fill = self
            .begin(builder, &mut shader, &conv, groups)?
            .flag("RUN_IS_COLUMN", run_is_column)
            .with("COLUMNS", shader.loop_bound(columns, layer.taps() <= UNROLLED_TAPS));
        shader.add(&glsl!("conv/tiled.comp"), &fill)?;
        let pending = conv.pending_pass(shader, Work::linear_dispatch(groups.iter().product()))?;
        builder.push(conv.node, "tiled", pending, Some(buffer))
    }

    fn winograd_threads(&self) -> usize {
        POINTS * self.group.iter().product::<usize>()
    }

    /// The strips of input that a Winograd workgroup loads in one iteration.
    fn winograd_strips(&self) -> usize {
        self.depth * self.group[0] * (self.group[1] * self.rows + 2)
    }

    /// The length of the Winograd kernel's array in shared memory.
    fn winograd_shared_length(&self, target: &Target) -> usize {
        let per_iteration = POINTS * (self.winograd_strips() + self.depth * 3 * self.slices * 4 * self.group[2]);
        per_iteration.max(3 * self.winograd_threads() * 16 / packed_bytes(target))
    }

    pub(super) fn fits_winograd(&self, layer: &Layer, target: &Target) -> bool {
        layer.allows_winograd()
            && (self.winograd_strips()..=target.limits.invocations).contains(&self.winograd_threads())
            && self.winograd_shared_length(target) <= target.limits.shared_bytes / packed_bytes(target)
            && self.weights_fit(layer, 3 * POINTS, &target.limits)
    }

    pub(super) fn winograd_pass(self, builder: &mut PassBuilder, mut conv: ConvNode) -> Result<()> {
        let (groups, [_, y, z]) = (self.groups(&conv.layer, 4), self.group);
        let together = if builder.target.is_fast() { 4 } else { 1 };
        let loops = [
            (groups[0], OUTPUTS, 4 * z * self.slices),
            (self.iterations(&conv.layer), INPUTS, 4 * self.depth),
            (POINTS, TAP_COLUMNS, 1),
            (self.depth, INPUTS, 4),
            (3, TAP_ROWS, 1),
            (self.slices, OUTPUTS, 4),
            (4 / together, INPUTS, together),
            (z, OUTPUTS, 4 * self.slices),
            (together, INPUTS, 1),
            (4, OUTPUTS, 1),
        ];
        let weights = Weights::new(conv.weights, &loops).at_winograd_points(Some(POINTS));
        let weights = conv
            .at_precision(builder, weights, Run { inputs: 4 * WINOGRAD_RUN_SLICES, rows: 3, columns: 1 })?
            .by_diagonals();
        let buffer = builder.buffer(weights)?;

        let mut shader = builder.shader();
        let fill = self.begin(builder, &mut shader, &conv, groups)?;
        let fill = fill
            .with("RUN_ITERATIONS", WINOGRAD_RUN_SLICES / self.depth)
            .with("GROUP_DEPTH", POINTS * y)
            .with("SHARED_LENGTH", self.winograd_shared_length(&builder.target));
        shader.add(&glsl!("conv/winograd.comp"), &fill)?;
        let pending = conv.pending_pass(shader, Work::linear_dispatch(groups.iter().product()))?;
        builder.push(conv.node, "Winograd", pending, Some(buffer))
    }
}
