//! The results that constant folding has cached, and how much of its work budget it has used.

use std::collections::{BTreeSet, HashMap};

use crate::base::tensor::Tensor;

#[derive(Default)]
pub(super) struct FoldState {
    /// The model's inputs by index, where their elements are at hand.
    pub inputs: HashMap<usize, Tensor>,
    pub results: HashMap<usize, Tensor>,
    /// Large steps that were freed after use. One that is needed again is paid for already, and then stays.
    pub freed: BTreeSet<usize>,
    pub earned: u64,
    pub spent: u64,
}

impl FoldState {
    /// What a rebuilt graph keeps: the budget, and no result.
    pub fn carried_over(&self) -> Self {
        Self { earned: self.earned, spent: self.spent, ..Self::default() }
    }
}
