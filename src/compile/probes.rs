//! Plans that run a model's usual passes, and then also read back what those have stored.

use std::collections::{HashMap, VecDeque};

use super::choice::Choices;
use super::lowered::Lowered;
use crate::base::error::Result;
use crate::graph::Graph;
use crate::ir::{NodeId, Probe, Value, spread_probes};
use crate::plan::{InputSpec, Plan, Request};
use crate::target::Target;

/// A probed result keeps its texture to the end of the run, so one plan reads back about this many elements at most.
const ELEMENTS_PER_PLAN: usize = 1 << 25;

/// The result of a pass, with the model's tensors that follow from it.
pub(crate) struct ProbedResult {
    pub pass: usize,
    pub probes: Vec<Probe>,
    value: Value,
}

/// The plans that between them read back every result that holds a named tensor.
pub(crate) struct ProbedPlans {
    lowered: Lowered,
    target: Target,
    interleaves: bool,
    waiting: VecDeque<ProbedResult>,
}

impl ProbedPlans {
    /// `usual` is the plan whose passes are to run. It was made with these choices, for these inputs.
    pub fn new(graph: &Graph, input_specs: &[InputSpec], usual: &Plan, choices: &mut Choices) -> Result<Self> {
        let mut lowered = Lowered::new(graph, input_specs, &Request { has_probes: true, ..usual.request.clone() })?;
        lowered.prepare(&usual.target, choices)?;
        spread_probes(&mut lowered.ir.probes, &lowered.ir.nodes, &|_| true);
        let (plan, interleaves) = Plan::in_best_layout(&lowered, usual.target, choices)?;

        let mut probes = HashMap::<NodeId, Vec<Probe>>::new();
        for probe in std::mem::take(&mut lowered.ir.probes) {
            probes.entry(probe.node).or_default().push(probe);
        }
        let mut waiting = VecDeque::new();
        for &(node, pass) in &plan.results {
            let value = lowered.ir.nodes[node].value;
            let probes = nearest(graph, probes.remove(&node).unwrap_or_default(), value.count());
            waiting.extend((!probes.is_empty()).then_some(ProbedResult { pass, probes, value }));
        }
        Ok(Self { lowered, target: usual.target, interleaves, waiting })
    }

    /// The next plan. Its last outputs are the results that come with it.
    pub fn next(&mut self, choices: &mut Choices) -> Result<Option<(Plan, Vec<ProbedResult>)>> {
        let (mut results, mut elements) = (Vec::new(), 0);
        self.lowered.probed.clear();
        while elements < ELEMENTS_PER_PLAN
            && let Some(result) = self.waiting.pop_front()
        {
            elements += result.value.count();
            self.lowered.probed.push((self.lowered.ir.pack(result.value)?, result.value));
            results.push(result);
        }
        if results.is_empty() {
            return Ok(None);
        }
        let plan = Plan::optimised(&self.lowered, self.target, choices, self.interleaves)?.checked()?;
        Ok(Some((plan, results)))
    }
}

/// The probes that are nearest to a result, and as many as cover its elements. Layers that were joined need one each.
fn nearest(graph: &Graph, mut probes: Vec<Probe>, count: usize) -> Vec<Probe> {
    probes.sort_by_key(|probe| (probe.distance(), graph.named_tensors()[probe.tensor].value));
    let mut uncovered = count;
    probes.retain(|probe| uncovered.checked_sub(probe.like.count()).map(|rest| uncovered = rest).is_some());
    probes
}
