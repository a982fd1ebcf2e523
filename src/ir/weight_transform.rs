//! Transformations from a model's constants to a layer's weights. A large result is computed on demand, and takes no
//! memory.

use std::any::Any;

use super::{Elementwise, StridedView};
use crate::base::error::Result;
use crate::base::tensor::{DType, Formula, Tensor};

#[derive(PartialEq)]
pub(crate) enum WeightTransform {
    View(StridedView),
    /// An elementwise function of sources that have the result's size.
    Map(Elementwise),
    /// The first source, with each index along its first axis scaled by one element of the second.
    ScaleRows,
    /// The sources, one after another.
    Join,
}

impl WeightTransform {
    pub fn apply(self, sources: Vec<Tensor>, dtype: DType, shape: &[usize]) -> Result<Tensor> {
        Tensor::derive(Box::new(self), sources, dtype, shape)
    }
}

impl Formula for WeightTransform {
    fn element(&self, dtype: DType, sources: &[Tensor], mut index: usize) -> f64 {
        match self {
            Self::View(view) => sources[0].get(view.source(index)),
            Self::Map(function) => function.element(dtype, sources, index),
            Self::ScaleRows => sources[0].get(index) * sources[1].get(index / (sources[0].len() / sources[1].len())),
            Self::Join => {
                let mut part = 0;
                while index >= sources[part].len() {
                    index -= sources[part].len();
                    part += 1;
                }
                sources[part].get(index)
            }
        }
    }

    fn is_same_as(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn steps(&self, sources: &[usize]) -> usize {
        if *self == Self::Join { sources.iter().copied().max().unwrap_or(0) } else { sources.iter().sum() }
    }
}
