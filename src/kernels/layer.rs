//! The shape of a convolution, which is all that the choice of its kernel depends on.

use crate::ir::{Conv, Kind, Node, Reading, Role, Size};
use crate::plan::STEP_COST;

/// The shape of a convolution. Pairs are `[rows, columns]`.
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
    /// The layer before this one, if one pass could compute both.
    pub producer: Option<Producer>,
}

/// A layer that only a 1x1 convolution reads, and that a kernel of that convolution can compute in its own pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Producer {
    /// Each of its texels is made from this many of its input's: a depthwise convolution, a pooling or a resize.
    Window { taps: usize },
    /// A 1x1 convolution of this many input channels, such as the one that ends an inverted residual block or begins a
    /// squeeze-and-excite block. A window that it reads comes with it.
    Pointwise { inputs: usize },
}

impl Producer {
    /// Its loops are unrolled, so a larger window would take long to compile.
    const MAX_TAPS: usize = 25;

    /// What `node` is to `reader`, if it is a producer.
    pub fn of(node: &Node, reader: &Node) -> Option<Self> {
        if !matches!(&reader.kind, Kind::Conv(conv) if conv.is_pointwise()) {
            return None;
        }
        let taps = match &node.kind {
            Kind::Conv(conv) if conv.depthwise => Layer::of(node, conv).taps(),
            Kind::Conv(conv) => {
                return conv.is_pointwise().then_some(Self::Pointwise { inputs: Layer::of(node, conv).inputs });
            }
            Kind::Function(function) if function.role == Role::Gather && !function.per_element => {
                let reads_texels = function.operands.iter().all(|operand| operand.reading == Reading::Texels);
                reads_texels.then_some(function.calls)?
            }
            _ => return None,
        };
        (taps <= Self::MAX_TAPS).then_some(Self::Window { taps })
    }
}

impl Layer {
    pub fn of(node: &Node, conv: &Conv) -> Self {
        let weights = Size::of(conv.weights.shape());
        let Conv { stride, dilation, depthwise, is_direct, .. } = *conv;
        Self {
            inputs: weights.channels,
            output: node.value.size(),
            kernel: [weights.height, weights.width],
            stride,
            dilation,
            depthwise,
            // Only a 3x3 layer can use Winograd. Clearing the flag for others lets equal layers share their tuning.
            is_direct: is_direct && [weights.height, weights.width] == [3, 3],
            producer: None,
        }
    }

    pub(crate) fn pointwise(inputs: usize, output: Size) -> Self {
        Self {
            inputs,
            output,
            kernel: [1, 1],
            stride: [1, 1],
            dilation: [1, 1],
            depthwise: false,
            is_direct: false,
            producer: None,
        }
    }

    /// The 1x1 layer of this many inputs whose result this layer reads.
    pub fn first_layer(&self, inputs: usize) -> Self {
        Self::pointwise(inputs, Size { channels: self.inputs, ..self.output })
    }

    /// The 4x4 matrices that its weights make.
    pub fn matrices(&self) -> usize {
        self.steps().saturating_mul(self.output.slices())
    }

    /// The products of a texel and a 4x4 matrix that it computes.
    pub fn products(&self) -> usize {
        self.output.texel_count().saturating_mul(self.steps())
    }

    /// The texels that one output texel reads.
    pub fn steps(&self) -> usize {
        self.taps() * self.input_slices()
    }

    pub fn input_slices(&self) -> usize {
        self.inputs.div_ceil(4)
    }

    pub fn taps(&self) -> usize {
        self.kernel[0] * self.kernel[1]
    }

    pub fn allows_winograd(&self) -> bool {
        !self.is_direct && (self.kernel, self.stride, self.dilation) == ([3, 3], [1, 1], [1, 1])
    }

    pub fn pixels(&self) -> usize {
        self.output.batch * self.output.height * self.output.width
    }

    /// In multiply-adds. A depthwise layer's time goes into its fetches, so those are counted instead.
    pub(crate) fn cost(&self) -> u64 {
        let per_tap = if self.depthwise { STEP_COST } else { 16 * self.input_slices() as u64 };
        self.output.texel_count() as u64 * (self.taps() as u64 * per_tap + 4 * STEP_COST)
    }

    /// How many input pixels along an axis are read by `outputs` neighbouring outputs.
    pub fn span(&self, axis: usize, outputs: usize) -> usize {
        let reach = (self.kernel[axis] - 1).saturating_mul(self.dilation[axis]);
        (outputs - 1).saturating_mul(self.stride[axis]).saturating_add(reach + 1)
    }
}
