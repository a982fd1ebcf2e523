//! The tuned convolution kernels. A variant is data: [`choice`] picks one for each layer, and the back ends' files
//! turn it into passes.

mod choice;
mod compute;
mod fragment;
#[cfg(all(test, feature = "headless"))]
mod tests;
mod variants;

pub(crate) use choice::Choices;

use super::Weights;
use super::layout::{Block, Layout};
use super::planner::Planner;
use super::shader::{Shader, Sink, Stored};
use crate::error::Result;
use crate::ir::{Conv, Kind, Node, Number, Size};
use crate::template::{Fill, glsl};
use crate::tensor::Tensor;

/// Loops over more taps than this are not unrolled, so that large kernels compile quickly and fit the code cache.
const UNROLLED_TAPS: usize = 16;
/// The size of a 4x4 matrix of weights.
const MATRIX_BYTES: usize = 64;

/// A convolution, as far as the choice of a kernel goes. Pairs are `[rows, columns]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Layer {
    pub inputs: usize,
    pub output: Size,
    pub kernel: [usize; 2],
    pub stride: [usize; 2],
    pub dilation: [usize; 2],
}

impl Layer {
    fn of(node: &Node, conv: &Conv) -> Self {
        let weights = Size::of(conv.weights.shape());
        let (stride, dilation) = (conv.stride, conv.dilation);
        Self {
            inputs: weights.channels,
            output: node.value.size(),
            kernel: [weights.height, weights.width],
            stride,
            dilation,
        }
    }

    fn input_slices(&self) -> usize {
        self.inputs.div_ceil(4)
    }

    fn taps(&self) -> usize {
        self.kernel[0] * self.kernel[1]
    }

    /// Whether Winograd's transforms apply.
    fn is_plain_3x3(&self) -> bool {
        (self.kernel, self.stride, self.dilation) == ([3, 3], [1, 1], [1, 1])
    }

    fn pixels(&self) -> usize {
        self.output.batch * self.output.height * self.output.width
    }

    /// The input that `outputs` neighbours along an axis read.
    fn span(&self, axis: usize, outputs: usize) -> usize {
        let reach = (self.kernel[axis] - 1).saturating_mul(self.dilation[axis]);
        (outputs - 1).saturating_mul(self.stride[axis]).saturating_add(reach + 1)
    }
}

/// A convolution in a plan: what its passes are made from.
struct Site<'a> {
    node: &'a Node,
    layer: Layer,
    weights: &'a Tensor,
    sink: Sink,
}

impl Site<'_> {
    /// Adds what every kernel needs before its own text, and gives the placeholders for its input and its weights.
    fn begin(&self, shader: &mut Shader, targets: usize, weight_texture: Option<Stored>) -> Result<Fill> {
        let layer = &self.layer;
        let x = shader.read(self.node.inputs[0].id)?;
        shader.store(self.sink, targets)?;
        let window = Fill::default()
            .with("KERNEL_Y", layer.kernel[0])
            .with("KERNEL_X", layer.kernel[1])
            .with("STRIDE_Y", layer.stride[0])
            .with("STRIDE_X", layer.stride[1])
            .with("DILATION_Y", layer.dilation[0])
            .with("DILATION_X", layer.dilation[1])
            .with("INPUT_LANES", layer.inputs.min(4))
            .with("OUTPUT_LANES", &"xyzw"[..layer.output.channels.min(4)]);
        shader.add(&glsl!("conv/window.glsl"), &window)?;
        if let Some(texture) = weight_texture {
            let fill = Fill::default().with("weights", shader.fetch(texture, Some("weightTexture"))?);
            shader.add(&glsl!("conv/weight_texture.glsl"), &fill)?;
        }
        Ok(Fill::default().with("x", x).flag("WEIGHT_TEXTURE", weight_texture.is_some()))
    }
}

/// See `glsl/conv/weight_texture.glsl`.
fn weight_texture(planner: &mut Planner, weights: Weights) -> Result<Stored> {
    let row = Layout::folded(Size::row((weights.bytes() / 16) as usize), &planner.target)?;
    planner.constant(row, Number::Float, weights.in_texture(row))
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

/// See `glsl/conv/tiled.comp` and `winograd.comp`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tiled {
    pub group: [usize; 3],
    pub rows: usize,
    pub slices: usize,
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
    Direct(Direct),
    Tiled(Tiled),
    Winograd(Tiled),
    Accumulate(Accumulate),
}

impl Kernel {
    /// The blocks that it writes its result in.
    pub(super) fn block(&self) -> Block {
        if let Self::Accumulate(accumulate) = self { accumulate.block } else { Block::PLAIN }
    }

    /// Whether it reads each input texel so often that the input had better be computed beforehand.
    pub(super) fn rereads(&self, node: &Node) -> bool {
        match (self, &node.kind) {
            (Self::Direct(_), Kind::Conv(conv)) => Layer::of(node, conv).taps() > 1,
            (Self::Tiled(_) | Self::Winograd(_), _) => false,
            _ => true,
        }
    }
}

/// A loop bound that a compiler can unroll by, or else a uniform, which it cannot.
fn bound(shader: &mut Shader, count: usize, unroll: bool) -> String {
    if unroll || count == 1 { count.to_string() } else { shader.uniform(count) }
}

pub(super) fn passes(planner: &mut Planner, node: &Node, conv: &Conv, kernel: Kernel, sink: Sink) -> Result<()> {
    let site = Site { node, layer: Layer::of(node, conv), weights: &conv.weights, sink };
    match kernel {
        Kernel::Direct(direct) => direct.pass(planner, &site),
        Kernel::Tiled(tiled) => tiled.pass(planner, &site),
        Kernel::Winograd(tiled) => tiled.winograd_pass(planner, &site),
        Kernel::Accumulate(accumulate) => accumulate.passes(planner, &site),
    }
}
