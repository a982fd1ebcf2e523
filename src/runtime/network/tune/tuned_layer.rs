//! A layer that is tuned: its kernel variants, and how many of them have been tried.

use std::cmp::Reverse;

use crate::compile::{Choices, TunableNode, TuningState};
use crate::kernels::Kernel;
use crate::target::Target;

/// An index into [`TunedLayer::variants`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct VariantId(usize);

impl VariantId {
    pub const DEFAULT: Self = Self(0);
}

/// A layer and its variants.
pub(super) struct TunedLayer {
    /// The layer's first use, on which the variants are tried.
    pub first_use: TunableNode,
    /// How many times the plan has this layer.
    uses: u64,
    pub variants: Vec<Kernel>,
    pub tuning_state: TuningState,
}

impl TunedLayer {
    /// One for each distinct layer of the plan that made these choices, the most expensive first.
    pub fn list(choices: &Choices, target: &Target) -> Vec<Self> {
        let mut layers: Vec<Self> = Vec::new();
        for &layer_use in &choices.tunable_nodes {
            if let Some(layer) = layers.iter_mut().find(|layer| layer.first_use.problem == layer_use.problem) {
                layer.uses += 1;
                continue;
            }
            let variants = layer_use.problem.variants(target);
            let tuning_state = choices.tuning_state(&layer_use.problem, &variants, target);
            layers.push(Self { first_use: layer_use, uses: 1, variants, tuning_state });
        }
        layers.sort_by_key(|layer| Reverse(layer.first_use.problem.cost() * layer.uses));
        layers
    }

    pub fn kernel(&self, variant: VariantId) -> Kernel {
        self.variants[variant.0]
    }

    pub fn best(&self) -> VariantId {
        VariantId(self.tuning_state.best)
    }

    pub fn set_best(&mut self, variant: VariantId) {
        self.tuning_state.best = variant.0;
    }

    pub fn first_untried(&self) -> VariantId {
        VariantId(self.tuning_state.next)
    }

    /// How many variants there are besides the default.
    pub fn candidates(&self) -> usize {
        self.variants.len() - 1
    }

    pub fn candidates_tried(&self) -> usize {
        self.tuning_state.next - 1
    }

    pub fn mark_one_tried(&mut self) {
        self.tuning_state.next += 1;
    }

    pub fn mark_all_tried(&mut self) {
        self.tuning_state.next = self.variants.len();
    }

    pub fn is_tuned(&self) -> bool {
        self.candidates_tried() == self.candidates()
    }
}
