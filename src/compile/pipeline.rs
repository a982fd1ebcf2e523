//! The steps from a graph to a finished plan, in order.

use std::rc::Rc;

use super::choice::Choices;
use super::lowered::Lowered;
use super::{barriers, memory, planner};
use crate::base::error::Result;
use crate::graph::Graph;
use crate::plan::{InputSpec, Plan, Request, audit, budget};
use crate::target::{HAS_COMPUTE_KERNELS, Target};

const LARGE_PLAN_BYTES: u64 = 256 << 20;

impl Plan {
    pub fn new(
        graph: &Graph,
        input_specs: &[InputSpec],
        request: &Request,
        target: Target,
        choices: &mut Choices,
    ) -> Result<Self> {
        let mut lowered = Lowered::new(graph, input_specs, request)?;
        if let Some(sweep) = &request.sweep {
            sweep.apply(&mut lowered, input_specs, graph.inputs.len())?;
        }
        let is_resizable = request.stage.is_some() || graph.inputs.iter().any(|(_, port)| port.is_resizable());
        choices.begin_plan(is_resizable, input_specs);
        lowered.prepare(&target, choices)?;
        let mut plan = Self::from_lowered(&lowered, target, choices)?;
        plan.input_specs = input_specs.to_vec();
        (plan.request, plan.padded) = (request.clone(), lowered.padded);
        for (index, input_spec) in plan.input_specs.iter_mut().enumerate() {
            input_spec.elements.take_if(|_| !lowered.ir.shape_inputs.contains(&index));
        }
        (plan.input_intervals, plan.output_intervals) = (lowered.bounds.inputs, lowered.intervals);
        plan.input_intervals.retain(|(input, _)| plan.uploads.iter().any(|(uploaded, _)| uploaded == input));
        (plan.boundary, plan.lineage) = (lowered.boundary.map(Rc::new), lowered.ir.lineage);
        Ok(plan)
    }

    pub(super) fn from_lowered(lowered: &Lowered, target: Target, choices: &mut Choices) -> Result<Self> {
        Self::in_best_layout(lowered, target, choices)?.0.checked()
    }

    /// Also says whether that is the interleaved layout.
    pub(super) fn in_best_layout(lowered: &Lowered, target: Target, choices: &mut Choices) -> Result<(Self, bool)> {
        let plan = Self::optimised(lowered, target, choices, false)?;
        // The interleaved layout takes more arithmetic for each fetch, so it must save a fifth of a large plan.
        if HAS_COMPUTE_KERNELS && target.is_compute() && plan.own_bytes() > LARGE_PLAN_BYTES {
            let interleaved = Self::optimised(lowered, target, choices, true)?;
            if 5 * interleaved.own_bytes() < 4 * plan.own_bytes() {
                return Ok((interleaved, true));
            }
        }
        Ok((plan, false))
    }

    pub(super) fn checked(self) -> Result<Self> {
        budget::check_memory(&self)?;
        if self.target.switches.checks() {
            audit::check_plan(&self)?;
        }
        Ok(self)
    }

    pub(super) fn optimised(
        lowered: &Lowered,
        target: Target,
        choices: &mut Choices,
        interleaves: bool,
    ) -> Result<Self> {
        let mut plan = planner::plan(lowered, target, choices, interleaves)?;
        if target.switches.fuses() {
            memory::reuse_textures(&mut plan);
        }
        if target.switches.fuses() && target.is_compute() {
            barriers::weaken(&mut plan.passes);
        }
        Ok(plan)
    }
}
