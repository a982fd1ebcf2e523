//! The tuned convolution kernels. A variant is data: [`defaults`] picks one for each layer, and the back ends' files
//! turn it into passes.

mod block;
mod compute;
mod defaults;
mod fragment;
mod input;
#[cfg(all(test, feature = "headless"))]
mod tests;
mod variants;

pub(super) use defaults::tile;

use super::halves::Run;
use super::layout::{Block, Layout};
use super::matrix::Matrix;
use super::planner::{Job, Planner};
use super::registers::Sums;
use super::shader::{Shader, Sink, Stored};
use super::work::STEP_COST;
use super::{HAS_COMPUTE_KERNELS, Weights, Work};
use crate::base::error::{Result, bail};
use crate::base::template::{Fill, glsl};
use crate::base::tensor::Tensor;
use crate::ir::{Conv, Kind, Node, Number, Size};

/// Loops over more taps than this are not unrolled, so that large kernels compile quickly and fit the code cache.
const UNROLLED_TAPS: usize = 16;
/// The size of a 4x4 matrix of weights.
const MATRIX_BYTES: usize = 64;

/// A convolution, as far as the choice of a kernel goes. Pairs are `[rows, columns]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Layer {
    /// The input channels that one output reads.
    pub inputs: usize,
    pub output: Size,
    pub kernel: [usize; 2],
    pub stride: [usize; 2],
    pub dilation: [usize; 2],
    pub depthwise: bool,
    /// See [`Conv::is_direct`].
    pub is_direct: bool,
}

impl Layer {
    pub(super) fn of(node: &Node, conv: &Conv) -> Self {
        let weights = Size::of(conv.weights.shape());
        let Conv { stride, dilation, depthwise, is_direct, .. } = *conv;
        Self {
            inputs: weights.channels,
            output: node.value.size(),
            kernel: [weights.height, weights.width],
            stride,
            dilation,
            depthwise,
            // Any other layer is direct anyway, and so shares its tuning with those that need not be.
            is_direct: is_direct && [weights.height, weights.width] == [3, 3],
        }
    }

    pub(crate) fn pointwise(inputs: usize, output: Size) -> Self {
        Self { inputs, output, kernel: [1, 1], stride: [1, 1], dilation: [1, 1], depthwise: false, is_direct: false }
    }

    /// The texels that one output texel reads.
    pub(super) fn steps(&self) -> usize {
        self.taps() * self.input_slices()
    }

    fn input_slices(&self) -> usize {
        self.inputs.div_ceil(4)
    }

    fn taps(&self) -> usize {
        self.kernel[0] * self.kernel[1]
    }

    fn allows_winograd(&self) -> bool {
        !self.is_direct && (self.kernel, self.stride, self.dilation) == ([3, 3], [1, 1], [1, 1])
    }

    pub(super) fn pixels(&self) -> usize {
        self.output.batch * self.output.height * self.output.width
    }

    /// As [`super::work`] counts it. A depthwise layer is bound by its fetches.
    pub(crate) fn cost(&self) -> u64 {
        let per_tap = if self.depthwise { STEP_COST } else { 16 * self.input_slices() as u64 };
        self.output.texel_count() as u64 * (self.taps() as u64 * per_tap + 4 * STEP_COST)
    }

    /// The input that `outputs` neighbours along an axis read.
    fn span(&self, axis: usize, outputs: usize) -> usize {
        let reach = (self.kernel[axis] - 1).saturating_mul(self.dilation[axis]);
        (outputs - 1).saturating_mul(self.stride[axis]).saturating_add(reach + 1)
    }
}

/// A convolution in a plan: what its passes are made from.
#[derive(Clone, Copy)]
struct Site<'a> {
    node: &'a Node,
    layer: Layer,
    weights: &'a Tensor,
    sink: Sink,
}

impl Site<'_> {
    /// The weights as the target stores them. If that is in 16 bits, the sink gets their gains.
    fn at_precision(&mut self, planner: &mut Planner, weights: Weights, run: Run) -> Result<Weights> {
        if !planner.target.is_fast() {
            return Ok(weights);
        }
        let layout = Layout::layered(Size::row(self.layer.output.slices()), &planner.target)?;
        self.sink.gains = Some(planner.constant(layout, Number::Float, weights.gains(run, layout))?);
        Ok(weights.in_halves(run))
    }

    /// Adds what every kernel needs before its own text.
    fn begin(&self, shader: &mut Shader, sums: Sums) -> Result<()> {
        let (layer, target) = (&self.layer, shader.target);
        shader.begin_sums(self.sink, sums)?;
        if layer.depthwise {
            return Ok(());
        }
        if target.is_compute() {
            shader.add(&glsl!("conv/packed.comp"), &Fill::default().flag("PACKS", self.sink.gains.is_some()))?;
        }
        let fill = Fill::default()
            .with("KERNEL_Y", layer.kernel[0])
            .with("KERNEL_X", layer.kernel[1])
            .with("STRIDE_Y", layer.stride[0])
            .with("STRIDE_X", layer.stride[1])
            .with("DILATION_Y", layer.dilation[0])
            .with("DILATION_X", layer.dilation[1])
            .with("INPUT_LANES", layer.inputs.min(4))
            .with("OUTPUT_LANES", &"xyzw"[..layer.output.channels.min(4)]);
        shader.add(&glsl!("conv/window.glsl"), &fill)
    }

    /// The placeholder for the padded input, for a kernel that reads it through its accessor.
    fn input(&self, shader: &mut Shader) -> Result<Fill> {
        Ok(Fill::default().with("x", shader.read(self.node.inputs[0].id)?))
    }

    fn add_weight_buffer(&self, shader: &mut Shader) -> Result<()> {
        shader.add(&glsl!("conv/weight_buffer.comp"), &Fill::default().flag("PACKS", self.sink.gains.is_some()))
    }

    fn job(&self, shader: Shader, work: Work) -> Result<Job> {
        Job::new(shader, self.sink, work, self.layer.cost())
    }
}

/// See `glsl/conv/weight_texture.glsl`.
fn weight_row(planner: &mut Planner, weights: Weights) -> Result<Stored> {
    let texels = usize::try_from(weights.texels()).unwrap_or(usize::MAX);
    let row = Layout::folded(Size::row(texels), &planner.target)?;
    planner.constant(row, Number::Float, weights.in_texture(row))
}

fn add_weight_row(shader: &mut Shader, row: Stored) -> Result<()> {
    let fill = Fill::default().with("weights", shader.fetch(row, Some("weightTexture"))?);
    shader.add(&glsl!("conv/weight_texture.glsl"), &fill)
}

/// See `glsl/conv/dense.glsl`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Dense {
    pub block: Block,
    /// Weights that are too many for a storage buffer go in a texture anyway.
    pub weight_texture: bool,
    /// It multiplies in 16 bits.
    pub half: bool,
    /// Needs `half`, and the compute back end.
    pub shares_totals: bool,
}

/// See `glsl/conv/depthwise.glsl`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Depthwise {
    pub columns: usize,
    pub half: bool,
}

/// See `glsl/conv/direct.comp`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Direct {
    pub pixels: usize,
    pub slices: usize,
    pub lanes: usize,
    pub split: usize,
    pub blocks: usize,
    /// Weights that are too many for a storage buffer go in a texture anyway.
    pub weight_texture: bool,
}

/// See `glsl/conv/tiled.comp` and `winograd.comp`. They multiply in 16 bits whenever their weights have 16.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tiled {
    pub group: [usize; 3],
    pub rows: usize,
    pub slices: usize,
    /// The input slices of one lap.
    pub depth: usize,
    pub prefetch: bool,
}

/// See `glsl/conv/accumulate.frag`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Accumulate {
    pub weight_texture: bool,
    /// What one fragment computes.
    pub block: Block,
    /// The loops over the taps are unrolled: faster on a GPU, but far slower to compile for a CPU.
    pub unroll: bool,
    /// Needs a plain 3x3 layer, a block of two columns, and weights in uniforms.
    pub winograd: bool,
    /// The input slices of one pass.
    pub slices: usize,
    /// The kernel rows of one pass: all of them, unless it has one slice.
    pub rows: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kernel {
    Dense(Dense),
    Depthwise(Depthwise),
    Direct(Direct),
    Tiled(Tiled),
    Winograd(Tiled),
    Matrix(Matrix),
    Accumulate(Accumulate),
}

impl Kernel {
    /// The blocks that it writes its result in.
    pub(super) fn block(&self) -> Block {
        match self {
            Self::Dense(Dense { block, .. }) | Self::Accumulate(Accumulate { block, .. }) => *block,
            Self::Depthwise(depthwise) => depthwise.block(),
            Self::Direct(_) | Self::Tiled(_) | Self::Winograd(_) | Self::Matrix(_) => Block::PLAIN,
        }
    }

    /// Whether it reads each input texel so often that the input had better be computed beforehand.
    pub(super) fn rereads(&self, node: &Node) -> bool {
        match (self, &node.kind) {
            (Self::Direct(_) | Self::Matrix(_), Kind::Conv(conv)) => Layer::of(node, conv).taps() > 1,
            (Self::Tiled(_) | Self::Winograd(_), _) => false,
            _ => true,
        }
    }
}

pub(super) fn passes(planner: &mut Planner, node: &Node, conv: &Conv, kernel: Kernel, sink: Sink) -> Result<()> {
    let site = Site { node, layer: Layer::of(node, conv), weights: &conv.weights, sink };
    match kernel {
        Kernel::Dense(dense) => dense.pass(planner, site),
        Kernel::Depthwise(depthwise) => depthwise.pass(planner, site),
        Kernel::Accumulate(accumulate) => accumulate.passes(planner, site),
        _ if !HAS_COMPUTE_KERNELS => bail!(Unsupported, "this build has no kernels for compute shaders"),
        Kernel::Direct(direct) => direct.pass(planner, site),
        Kernel::Matrix(matrix) => site.matrix_pass(planner, matrix),
        Kernel::Tiled(tiled) => tiled.pass(planner, site),
        Kernel::Winograd(tiled) => tiled.winograd_pass(planner, site),
    }
}
