//! Dense and depthwise 2-D convolution with constant weights.

use crate::base::tensor::Tensor;

/// It has no padding and no bias: those are a view before it and a map after it, which fuse like any other.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Conv {
    /// `[outputs, inputs, rows, columns]`
    pub weights: Tensor,
    pub stride: [usize; 2],
    pub dilation: [usize; 2],
    /// Each output has one input: the channel with its own index.
    pub depthwise: bool,
    /// It must sum each window's own products, and so cannot use Winograd's transform.
    pub is_direct: bool,
}

impl Conv {
    /// Dense, with no stride and no dilation.
    pub fn plain(weights: Tensor) -> Self {
        Self { weights, stride: [1, 1], dilation: [1, 1], depthwise: false, is_direct: false }
    }

    /// Whether each output pixel depends on the input pixel at its own place alone.
    pub fn is_pointwise(&self) -> bool {
        self.weights.shape()[2..] == [1, 1] && self.stride == [1, 1] && !self.depthwise
    }
}
