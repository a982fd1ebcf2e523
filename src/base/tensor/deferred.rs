//! Elements that are computed from other tensors whenever they are read.
//!
//! Weights are dequantised, transposed, scaled and cut up on their way to the GPU. Deferred, none of those steps takes
//! memory, and a new plan recognises the result without computing it.

use std::any::Any;
use std::panic::RefUnwindSafe;

use half::f16;

use super::{ByOrigin, DType, Elements, Tensor, element_count};
use crate::base::error::Result;

/// A smaller result is computed at once.
const MIN_DEFERRED_ELEMENTS: usize = 1 << 12;
/// So is one whose elements would each take more steps, which bounds both the recursion and the repeated work.
const MAX_STEPS: usize = 16;

/// How each element follows from some sources. It is plain data, so that two can be compared.
pub(crate) trait Formula: Any + Send + Sync + RefUnwindSafe {
    fn element(&self, dtype: DType, sources: &[Tensor], index: usize) -> f64;

    fn is_same_as(&self, other: &dyn Any) -> bool;

    /// How many steps one element takes in the sources, given what each of them takes for one.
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
    /// The formula's results. They are the same whether or not they are deferred. Each passes through an `f64`, so the
    /// type must not be an integer of 64 bits.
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
