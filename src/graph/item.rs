//! What passes from one node to another.

use crate::base::error::{Result, bail};

/// A tensor or a sequence of tensors. `T` is however the current stage represents a tensor.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Item<T> {
    Tensor(T),
    Sequence(Vec<T>),
}

impl<T> Item<T> {
    pub fn tensors(&self) -> &[T] {
        match self {
            Self::Tensor(tensor) => std::slice::from_ref(tensor),
            Self::Sequence(tensors) => tensors,
        }
    }

    pub fn tensor(&self) -> Result<&T> {
        let Self::Tensor(tensor) = self else { bail!(InvalidModel, "it has a sequence in the place of a tensor") };
        Ok(tensor)
    }

    pub fn try_map<U>(&self, mut change: impl FnMut(&T) -> Result<U>) -> Result<Item<U>> {
        Ok(match self {
            Self::Tensor(tensor) => Item::Tensor(change(tensor)?),
            Self::Sequence(tensors) => Item::Sequence(tensors.iter().map(change).collect::<Result<_>>()?),
        })
    }

    pub fn map<U>(&self, mut change: impl FnMut(&T) -> U) -> Item<U> {
        match self {
            Self::Tensor(tensor) => Item::Tensor(change(tensor)),
            Self::Sequence(tensors) => Item::Sequence(tensors.iter().map(change).collect()),
        }
    }
}
