//! Dense and depthwise 2-D convolution with constant weights.

use crate::base::tensor::Tensor;

/// A convolution has no padding and no bias. Those are separate nodes before and after it, which the planner fuses.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Conv {
    /// `[outputs, inputs, rows, columns]`
    pub weights: Tensor,
    pub stride: [usize; 2],
    pub dilation: [usize; 2],
    /// Each output channel reads only the input channel with the same index.
    pub depthwise: bool,
    /// Its sums must be exact for whole numbers, so it cannot use Winograd's transform.
    pub is_direct: bool,
}

impl Conv {
    /// Dense, with no stride and no dilation.
    pub fn plain(weights: Tensor) -> Self {
        Self { weights, stride: [1, 1], dilation: [1, 1], depthwise: false, is_direct: false }
    }

    /// Whether it is a dense 1x1 convolution with a stride of 1.
    pub fn is_pointwise(&self) -> bool {
        self.weights.shape()[2..] == [1, 1] && self.stride == [1, 1] && !self.depthwise
    }
}
