//! The tuned convolution kernels. A variant is data: [`choice`] picks one for each layer, and the back ends' files
//! turn it into passes.

mod choice;
mod compute;
mod fragment;
#[cfg(all(test, feature = "headless"))]
mod tests;
mod variants;

pub(crate) use choice::Choices;

use super::layout::Block;
use super::planner::Planner;
use super::shader::{Shader, Sink};
use crate::error::Result;
use crate::ir::{Conv, Kind, Node, Size};
use crate::template::{Fill, glsl};

/// Loops over more taps than this are not unrolled, so that large kernels compile quickly and fit the code cache.
const UNROLLED_TAPS: usize = 16;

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

    /// Adds what every kernel needs before its own text, and gives the placeholder for its input.
    fn begin(&self, shader: &mut Shader, node: &Node, sink: Sink, targets: usize) -> Result<Fill> {
        let x = shader.read(node.inputs[0].id)?;
        shader.store(sink, targets)?;
        let window = Fill::default()
            .with("KERNEL_Y", self.kernel[0])
            .with("KERNEL_X", self.kernel[1])
            .with("STRIDE_Y", self.stride[0])
            .with("STRIDE_X", self.stride[1])
            .with("DILATION_Y", self.dilation[0])
            .with("DILATION_X", self.dilation[1])
            .with("INPUT_LANES", self.inputs.min(4))
            .with("OUTPUT_LANES", &"xyzw"[..self.output.channels.min(4)]);
        shader.add(&glsl!("conv/window.glsl"), &window)?;
        Ok(Fill::default().with("x", x))
    }
}

/// See `glsl/conv/direct.comp`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Direct {
    pub pixels: usize,
    pub slices: usize,
    pub lanes: usize,
    pub split: usize,
    pub blocks: usize,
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
    let (layer, weights) = (Layer::of(node, conv), &conv.weights);
    match kernel {
        Kernel::Direct(direct) => direct.pass(planner, node, &layer, weights, sink),
        Kernel::Tiled(tiled) => tiled.pass(planner, node, &layer, weights, sink),
        Kernel::Winograd(tiled) => tiled.winograd_pass(planner, node, &layer, weights, sink),
        Kernel::Accumulate(accumulate) => accumulate.passes(planner, node, &layer, weights, sink),
    }
}
