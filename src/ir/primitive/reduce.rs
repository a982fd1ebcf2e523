//! Reductions, such as a sum or a maximum over some axes.

use crate::base::tensor::DType;
use crate::ir::{Size, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reduction {
    Sum,
    Product,
    Max,
    Min,
    /// Four slices for each slice of the result: the count, the mean, the variance, and one unused.
    Moments,
}

impl Reduction {
    /// The result for no elements.
    pub fn identity(self, dtype: DType) -> f64 {
        let bits = dtype.size() as i32 * 8;
        let (lowest, highest) = match dtype {
            _ if dtype.is_float() => (f64::NEG_INFINITY, f64::INFINITY),
            DType::Bool => (0.0, 1.0),
            DType::U8 | DType::U16 | DType::U32 | DType::U64 => (0.0, 2f64.powi(bits) - 1.0),
            _ => (-(2f64.powi(bits - 1)), 2f64.powi(bits - 1) - 1.0),
        };
        match self {
            Self::Sum | Self::Moments => 0.0,
            Self::Product => 1.0,
            Self::Max => lowest,
            Self::Min => highest,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Reduce {
    pub reduction: Reduction,
    /// The input's axes that are reduced to extent 1.
    pub axes: Vec<usize>,
}

/// The shape of `x` with the axes reduced to extent 1.
pub(crate) fn kept_shape(x: Value, axes: &[usize]) -> Vec<usize> {
    (0..x.rank()).map(|axis| if axes.contains(&axis) { 1 } else { x.shape()[axis] }).collect()
}

/// Which of a position's components (x, y, slice, batch) the axes belong to. It is `None` if they cover only part of y.
pub(crate) fn components(x: Value, axes: &[usize]) -> Option<[bool; 4]> {
    let has = |component: usize, is_among: bool| {
        (0..x.rank()).any(|axis| Size::component(x.rank(), axis) == component && axes.contains(&axis) == is_among)
    };
    (!(has(1, true) && has(1, false))).then(|| [0, 1, 2, 3].map(|component| has(component, true)))
}
