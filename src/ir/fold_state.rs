//! The results that constant folding has cached, and how much of its work budget it has used.

use std::collections::{BTreeSet, HashMap};

use crate::base::tensor::Tensor;

#[derive(Default)]
pub(super) struct FoldState {
    /// The contents of the model's inputs by index, for those that are in host memory.
    pub inputs: HashMap<usize, Tensor>,
    pub results: HashMap<usize, Tensor>,
    /// Large intermediate results that were freed after use. If one is needed again, it is recomputed free of charge,
    /// and then stays cached.
    pub freed: BTreeSet<usize>,
    pub earned: u64,
    pub spent: u64,
}

impl FoldState {
    /// The state for a rebuilt graph, which keeps the budget but no cached results.
    pub fn carried_over(&self) -> Self {
        Self { earned: self.earned, spent: self.spent, ..Self::default() }
    }
}
