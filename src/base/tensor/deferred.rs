//! Elements that are computed from other tensors whenever they are read.
//!
//! Weights are dequantised, transposed, scaled and sliced on their way to the GPU. Deferring those steps means that
//! none of them takes memory, and that a new plan can recognise the same weights without computing them.

use std::any::Any;
use std::panic::RefUnwindSafe;

use half::f16;

use super::{ByOrigin, DType, Elements, Tensor, element_count};
use crate::base::error::Result;

/// A result with fewer elements is computed at once.
const MIN_DEFERRED_ELEMENTS: usize = 1 << 12;
/// A result whose elements would each take more steps is computed at once, which bounds the recursion and the repeated
/// work.
const MAX_STEPS: usize = 16;

/// Computes each element of a tensor from some source tensors. It is plain data, so that two can be compared.
pub(crate) trait Formula: Any + Send + Sync + RefUnwindSafe {
    fn element(&self, dtype: DType, sources: &[Tensor], index: usize) -> f64;

    fn is_same_as(&self, other: &dyn Any) -> bool;

    /// The cost of reading one element's sources, given the cost of reading one element of each.
    fn steps(&self, sources: &[usize]) -> usize {
        sources.iter().sum()
    }
}

pub(super) struct Deferred {
    /// What each result is rounded to. The tensor may since have been cast to a wider type.
    dtype: DType,
    formula: Box<dyn Formula>,
    pub sources: Vec<Tensor>,
    steps: usize,
}

impl Deferred {
    pub fn get(&self, index: usize) -> f64 {
        let value = self.formula.element(self.dtype, &self.sources, index);
        match self.dtype {
            DType::F16 => f16::from_f64(value).to_f64(),
            DType::F32 => (value as f32).into(),
            DType::F64 => value,
            DType::Bool => (value != 0.0).into(),
            dtype => dtype.wrap(value as i64) as f64,
        }
    }
}

impl PartialEq for Deferred {
    fn eq(&self, other: &Self) -> bool {
        (self.dtype, self.sources.len()) == (other.dtype, other.sources.len())
            && self.formula.is_same_as(&*other.formula)
            && self.sources.iter().zip(&other.sources).all(|(own, other)| ByOrigin::are_same(own, other))
    }
}

impl Tensor {
    /// A tensor of the formula's results, which are deferred if there are many. Each passes through an `f64`, so the
    /// type must not be a 64-bit integer.
    pub(crate) fn derive(formula: Box<dyn Formula>, sources: Vec<Self>, dtype: DType, shape: &[usize]) -> Result<Self> {
        let steps = 1 + formula.steps(&sources.iter().map(Self::steps).collect::<Vec<_>>());
        if element_count(shape)? < MIN_DEFERRED_ELEMENTS || steps > MAX_STEPS {
            return Self::from_fn(dtype, shape, |index| formula.element(dtype, &sources, index));
        }
        Ok(Self::new(dtype, shape, Elements::Deferred(Deferred { dtype, formula, sources, steps })))
    }

    pub(super) fn steps(&self) -> usize {
        if let Elements::Deferred(deferred) = &self.data.elements { deferred.steps } else { 0 }
    }
}
