//! The convolution kernels. A variant is plain data: `defaults` picks one for each layer, `variants` lists the others
//! for the tuner, and `block`, `compute`, `staged` and `fragment` turn one into passes.

mod block;
mod compute;
mod defaults;
mod fragment;
mod input;
mod staged;
#[cfg(all(test, feature = "headless"))]
mod tests;
mod variants;

pub(crate) use staged::Staged;

use super::layer::Layer;
use super::matrix::Matrix;
use crate::base::error::{Result, bail};
use crate::base::template::{Fill, glsl};
use crate::base::tensor::Tensor;
use crate::codegen::{Destination, PassBuilder, PendingPass, Shader, Stored, Sums};
use crate::ir::{Conv, Kind, Node, Number, Size};
use crate::plan::{Layout, Run, Weights, Work};
use crate::target::{Block, HAS_COMPUTE_KERNELS, Tiled};

/// Loops over more taps than this are not unrolled, so that large kernels compile quickly and fit the code cache.
const UNROLLED_TAPS: usize = 16;
/// The accumulating kernel reads its input once for each tile. For this many, computing it again is cheaper than a pass.
const FEW_TILES: usize = 4;
/// The size of a 4x4 matrix of weights.
const MATRIX_BYTES: usize = 64;

// The axes of a convolution's weights, for the `(count, axis, step)` loops that pack them.
const OUTPUTS: usize = 0;
const INPUTS: usize = 1;
const TAP_ROWS: usize = 2;
const TAP_COLUMNS: usize = 3;

/// One convolution of a plan, with all that its passes are made from.
#[derive(Clone, Copy)]
struct ConvNode<'a> {
    node: &'a Node,
    layer: Layer,
    weights: &'a Tensor,
    destination: Destination,
}

impl ConvNode<'_> {
    /// The weights as the target stores them. If that is in 16 bits, it also sets the destination's gains.
    fn at_precision(&mut self, builder: &mut PassBuilder, weights: Weights, run: Run) -> Result<Weights> {
        if !builder.target.is_fast() {
            return Ok(weights);
        }
        let layout = Layout::layered(Size::row(self.layer.output.slices()), &builder.target)?;
        self.destination.gains = Some(builder.constant(layout, Number::Float, weights.gains(run, layout))?);
        Ok(weights.in_halves(run))
    }

    /// Adds the sums, and the type of a dense layer's weights.
    fn begin_sums(&self, shader: &mut Shader, sums: Sums) -> Result<()> {
        shader.begin_sums(self.destination, sums)?;
        if self.layer.depthwise || !shader.target.is_compute() {
            return Ok(());
        }
        shader.add(&glsl!("conv/packed.comp"), &Fill::default().flag("PACKS", self.destination.gains.is_some()))
    }

    /// Adds what a kernel with a window needs before its own text.
    fn begin(&self, shader: &mut Shader, sums: Sums) -> Result<()> {
        let layer = &self.layer;
        self.begin_sums(shader, sums)?;
        if layer.depthwise {
            return Ok(());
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
        shader.add(&glsl!("conv/weight_buffer.comp"), &Fill::default().flag("PACKS", self.destination.gains.is_some()))
    }

    fn pending_pass(&self, shader: Shader, work: Work) -> Result<PendingPass> {
        PendingPass::new(shader, self.destination, work, self.layer.cost())
    }
}

/// Weights in a texture that has a texel for each position of `size`.
fn weight_texture(builder: &mut PassBuilder, weights: Weights, size: Size) -> Result<Stored> {
    let layout = Layout::layered(size, &builder.target)?;
    builder.constant(layout, Number::Float, weights.in_texture(layout))
}

/// See `glsl/conv/weight_texture.glsl`.
fn weight_row(builder: &mut PassBuilder, weights: Weights) -> Result<Stored> {
    let texels = usize::try_from(weights.texels()).unwrap_or(usize::MAX);
    let row = Layout::folded(Size::row(texels), &builder.target)?;
    builder.constant(row, Number::Float, weights.in_texture(row))
}

fn add_weight_row(shader: &mut Shader, row: Stored) -> Result<()> {
    let fill = Fill::default().with("weights", shader.fetch(row, Some("weightTexture"))?);
    shader.add(&glsl!("conv/weight_texture.glsl"), &fill)
}

/// A variant of `glsl/conv/dense.glsl`, which computes a block in registers on either back end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Dense {
    pub block: Block,
    /// The weights are in a texture. If they are too large for a storage buffer, they go there anyway.
    pub weight_texture: bool,
    /// It multiplies in 16 bits.
    pub half: bool,
    /// The 32-bit totals are in shared memory. It needs `half`, and the compute back end.
    pub shares_totals: bool,
}

/// A variant of `glsl/conv/depthwise.glsl`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Depthwise {
    /// The output pixels in a row that one thread or fragment computes.
    pub columns: usize,
    pub half: bool,
}

/// A variant of `glsl/conv/direct.comp`, which suits layers that are too small to keep the GPU busy otherwise.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Direct {
    /// What one thread computes.
    pub pixels: usize,
    pub slices: usize,
    /// A workgroup's threads along the pixels.
    pub lanes: usize,
    /// The threads that divide the input slices among them, and add their sums through shared memory.
    pub split: usize,
    /// A workgroup's threads along the output slices.
    pub blocks: usize,
    /// The weights are in a texture. If they are too large for a storage buffer, they go there anyway.
    pub weight_texture: bool,
}

/// A variant of `glsl/conv/accumulate.frag`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Accumulate {
    pub weight_texture: bool,
    /// What one fragment computes.
    pub block: Block,
    /// The loops over the taps are unrolled: faster on a GPU, but far slower to compile for a CPU.
    pub unroll: bool,
    /// NVIDIA is told to unroll all that it can. That makes a layer a tenth faster, and four times as slow to compile.
    pub forces_unrolling: bool,
    /// It needs a 3x3 layer with no stride or dilation, a block of two columns, and weights in uniforms.
    pub winograd: bool,
    /// The input slices of one pass.
    pub slices: usize,
    /// The kernel rows of one pass. It is fewer than all only if a pass has one input slice.
    pub rows: usize,
    /// One pass sums all the groups of input slices side by side, and a second adds them up. That gives a small feature
    /// map enough fragments. It needs a weight texture.
    pub has_parts: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kernel {
    Dense(Dense),
    Depthwise(Depthwise),
    Direct(Direct),
    Tiled(Tiled),
    Winograd(Tiled),
    Matrix(Matrix),
    Staged(Staged),
    Accumulate(Accumulate),
}

impl Kernel {
    /// The blocks that it writes its result in.
    pub(super) fn block(&self) -> Block {
        match self {
            Self::Accumulate(Accumulate { has_parts: true, .. }) => Block::ONE_TEXEL,
            Self::Dense(Dense { block, .. }) | Self::Accumulate(Accumulate { block, .. }) => *block,
            Self::Depthwise(depthwise) => depthwise.block(),
            Self::Direct(_) | Self::Tiled(_) | Self::Winograd(_) | Self::Matrix(_) | Self::Staged(_) => Block::PLAIN,
        }
    }

    /// Whether it reads each input texel so often that the input should be stored, and not computed in its shader.
    pub(super) fn rereads(&self, node: &Node) -> bool {
        match (self, &node.kind) {
            (Self::Direct(_) | Self::Matrix(_), Kind::Conv(conv)) => Layer::of(node, conv).taps() > 1,
            (Self::Tiled(_) | Self::Winograd(_) | Self::Staged(_), _) => false,
            (Self::Accumulate(Accumulate { block, .. }), Kind::Conv(conv)) => {
                !conv.is_pointwise() || node.value.size().slices() > FEW_TILES * block.slices
            }
            _ => true,
        }
    }
}

pub(super) fn passes(
    builder: &mut PassBuilder,
    node: &Node,
    conv: &Conv,
    kernel: Kernel,
    destination: Destination,
) -> Result<()> {
    let conv = ConvNode { node, layer: Layer::of(node, conv), weights: &conv.weights, destination };
    match kernel {
        Kernel::Dense(dense) => dense.pass(builder, conv),
        Kernel::Depthwise(depthwise) => depthwise.pass(builder, conv),
        Kernel::Accumulate(accumulate) => accumulate.passes(builder, conv),
        _ if !HAS_COMPUTE_KERNELS => bail!(Unsupported, "this build has no kernels for compute shaders"),
        Kernel::Direct(direct) => direct.pass(builder, conv),
        Kernel::Matrix(matrix) => conv.matrix_pass(builder, matrix),
        Kernel::Staged(staged) => staged.pass(builder, conv),
        Kernel::Tiled(tiled) => tiled.pass(builder, conv),
        Kernel::Winograd(tiled) => tiled.winograd_pass(builder, conv),
    }
}
