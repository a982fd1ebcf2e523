//! The plans that a network has used lately, so that going back to an earlier input size neither plans nor allocates.

use crate::gl::Executable;
use crate::plan::{InputSpec, Plan, Request};

/// The limit on the feature maps of the current plan and the kept ones together. Weights are shared between plans.
const MAX_BYTES: u64 = 64 << 20;
const MAX_PLANS: usize = 16;

#[derive(Default)]
pub(super) struct RecentPlans {
    /// The least recently used comes first.
    executables: Vec<Executable>,
}

impl RecentPlans {
    /// Keeps an executable that the driver has accepted, unless something of its last run could outlast that run.
    pub fn keep(&mut self, executable: Executable) {
        let Plan { request, boundary, range_check, .. } = &executable.plan;
        if request.sweep.is_none() && request.bindings.is_empty() && boundary.is_none() && range_check.is_none() {
            self.executables.push(executable);
        }
    }

    pub fn take(&mut self, input_specs: &[InputSpec], request: &Request) -> Option<Executable> {
        let index =
            self.executables.iter().position(|kept| kept.plan.fits(input_specs) && kept.plan.request == *request)?;
        Some(self.executables.remove(index))
    }

    /// Frees plans until this one fits beside the rest.
    pub fn make_room_for(&mut self, plan: &Plan) {
        let mut bytes = plan.own_bytes() + self.executables.iter().map(|kept| kept.plan.own_bytes()).sum::<u64>();
        while !self.executables.is_empty() && (bytes > MAX_BYTES || self.executables.len() >= MAX_PLANS) {
            bytes -= self.executables.remove(0).plan.own_bytes();
        }
    }

    pub fn clear(&mut self) {
        self.executables.clear();
    }
}
