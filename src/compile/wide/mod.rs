//! Keeps 64-bit numbers right on a GPU that computes in 32 bits.
//!
//! Interval arithmetic shows that most 64-bit integers fit: indices, counts, and sums of known length. Where that depends
//! on an input, the plan holds for inputs up to a bound, and a larger one gets a new plan. Where it depends on a number
//! that only the GPU sees, the GPU checks such a bound as it runs. The host computes the operators that remain, and
//! those whose doubles would lose digits.

mod analysis;
mod doubles;
mod facts;
mod host;
mod integers;

use analysis::{Analysis, Assumptions};
use facts::Facts;

use super::boundary::{Ends, drop_unneeded};
use crate::base::error::Result;
use crate::base::tensor::DType;
use crate::graph::{Graph, ValueId};
use crate::ir::{Interval, NodeId, Value};
use crate::ops::Lowering;
use crate::plan::{OutputMode, Request};

/// The bits of the widest bound. With one more, the bound itself would not fit a 32-bit integer.
const MOST_BITS: i32 = 30;
/// The same for a model with several stages, where one stage's results must leave room for the next one's arithmetic.
const STAGE_BITS: i32 = 20;
/// The GPU checks no narrower bound than this, since ordinary data would exceed it.
const LEAST_CHECKED_BITS: i32 = 16;

/// What must be true of a run's numbers for the plan to be right.
#[derive(Debug, Clone, Default)]
pub(crate) struct Bounds {
    /// An interval for some of the inputs, by their indices.
    pub inputs: Vec<(usize, Interval)>,
    /// The values whose magnitude the GPU checks, and how large it may be.
    pub checked: Vec<Value>,
    pub limit: f64,
}

/// What [`place`] has found.
#[derive(Default)]
pub(super) struct Placement {
    pub bounds: Bounds,
    /// An output is one of the inputs, and must not pass through the GPU.
    pub hands_on_input: bool,
    facts: Facts,
}

impl Placement {
    /// The interval of an integer that the GPU computes, if it is known.
    pub fn interval_of(&self, value: Value) -> Option<Interval> {
        self.facts.intervals.get(value.id).copied().filter(|_| value.dtype.is_wide_integer())
    }
}

/// A tensor that leaves the stage.
#[derive(Clone, Copy)]
struct Root {
    /// The graph's value that it is, or is a part of.
    value: ValueId,
    tensor: Value,
    is_drawn: bool,
}

/// Moves to the host those of the nodes with the indices `places` that the GPU would get wrong.
pub(super) fn place(
    graph: &Graph,
    places: &[usize],
    lowering: &mut Lowering,
    request: &Request,
    ends: &mut Ends,
) -> Result<Placement> {
    if !ends.ir.nodes.iter().any(analysis::involves_wide_numbers) && !has_wide_output(graph, lowering) {
        return Ok(Placement::default());
    }
    loop {
        let roots = roots(graph, lowering, request);
        let is_staged = request.stage.is_some() || !lowering.for_host.is_empty() || !lowering.left.is_empty();
        let analysis = Analysis::new(ends, request, roots)?;
        let assumptions = assumptions(&analysis, is_staged, !request.avoids_checks);
        let facts = analysis.facts(&assumptions);
        if !host::take_over(graph, places, lowering, &analysis, &facts) {
            let hands_on_input = analysis.hands_on_wide_input(&facts);
            return Ok(Placement { bounds: analysis.bounds(&assumptions, &facts), hands_on_input, facts });
        }
    }
}

/// Outputs are tested apart from nodes, since a cast that only widens has no node of its own.
fn has_wide_output(graph: &Graph, lowering: &Lowering) -> bool {
    let items = graph.outputs.iter().filter_map(|(value, _)| lowering.values[*value].as_ref());
    items.flat_map(|item| item.tensors()).any(|tensor| tensor.dtype.is_wide())
}

fn roots(graph: &Graph, lowering: &mut Lowering, request: &Request) -> Vec<Root> {
    let mut is_drawn = vec![false; graph.value_count];
    for (index, (value, _)) in graph.outputs.iter().enumerate() {
        is_drawn[*value] = matches!(request.output_mode(index), OutputMode::Drawn(_));
    }
    let mut roots = Vec::new();
    for value in drop_unneeded(graph, lowering, request) {
        let tensors = lowering.values[value].iter().flat_map(|item| item.tensors());
        roots.extend(tensors.map(|&tensor| Root { value, tensor, is_drawn: is_drawn[value] }));
    }
    roots
}

/// The widest bounds under which the fewest nodes need the host. Bounds on inputs cost nothing, so they come first.
fn assumptions(analysis: &Analysis, is_staged: bool, may_check: bool) -> Assumptions {
    let mut sources = analysis.sources_behind(&analysis.facts(&Assumptions::default()).faults);
    if is_staged {
        sources.extend(analysis.inputs().filter(|&id| analysis.dtype(id) == DType::I64));
    }
    if sources.is_empty() {
        return Assumptions::default();
    }
    let faults = |assumptions: &Assumptions| analysis.facts(assumptions).faults.len();
    let widest = |sources: &[NodeId], are_checked: bool, mut good: i32, mut bad: i32| {
        let fewest = faults(&analysis.assume(sources, good, are_checked));
        while bad - good > 1 {
            let bits = (good + bad + 1) / 2;
            *if faults(&analysis.assume(sources, bits, are_checked)) <= fewest { &mut good } else { &mut bad } = bits;
        }
        analysis.assume(sources, good, are_checked)
    };
    let needs_more = faults(&analysis.assume(&sources, 0, false)) > 0;
    if needs_more && may_check && !is_staged && faults(&analysis.assume(&sources, LEAST_CHECKED_BITS, true)) == 0 {
        return widest(&sources, true, LEAST_CHECKED_BITS, MOST_BITS + 1);
    }
    widest(&sources, false, 0, if is_staged || needs_more { STAGE_BITS } else { MOST_BITS } + 1)
}
