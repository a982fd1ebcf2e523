//! Keeps 64-bit numbers right on a GPU that computes in 32 bits.
//!
//! Interval arithmetic shows that most 64-bit integers fit: indices, counts, and sums of known length. Where that
//! depends on an input, the plan is valid for inputs up to a bound, and a larger one gets a new plan. Where it depends
//! on a number that only the GPU sees, the GPU checks such a bound as it runs. The host computes the operators that
//! remain, and those whose doubles would lose digits.

mod analysis;
mod doubles;
mod facts;
mod host;
mod integers;

use analysis::{Analysis, Assumptions};
use facts::Facts;

use super::boundary::{StageIo, drop_unneeded};
use crate::base::error::Result;
use crate::base::tensor::DType;
use crate::graph::{Graph, ValueId};
use crate::ir::{Interval, NodeId, Value};
use crate::ops::Lowering;
use crate::plan::{OutputMode, Request};

/// The bits of the widest bound. With one more, the bound itself would not fit a 32-bit integer.
const MAX_BITS: i32 = 30;
/// The same for a model with several stages, where one stage's results must leave room for the next one's arithmetic.
const STAGE_BITS: i32 = 20;
/// The GPU checks no narrower bound than this, since ordinary data would exceed it.
const MIN_CHECKED_BITS: i32 = 16;

/// What must be true of a run's numbers for the plan to be right.
#[derive(Debug, Clone, Default)]
pub(crate) struct Bounds {
    /// An interval for some of the inputs, by their indices.
    pub inputs: Vec<(usize, Interval)>,
    /// The values whose magnitude the GPU checks, and how large it may be.
    pub checked: Vec<Value>,
    pub limit: f64,
}

/// What [`place_operators`] has found.
#[derive(Default)]
pub(super) struct Placement {
    pub bounds: Bounds,
    /// An output is one of the inputs, and must not pass through the GPU.
    pub passes_input_through: bool,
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
pub(super) fn place_operators(
    graph: &Graph,
    places: &[usize],
    lowering: &mut Lowering,
    request: &Request,
    io: &mut StageIo,
) -> Result<Placement> {
    if !io.ir.nodes.iter().any(analysis::involves_wide_numbers) && !has_wide_output(graph, lowering) {
        return Ok(Placement::default());
    }
    loop {
        let roots = roots(graph, lowering, request);
        let is_staged = request.stage.is_some() || !lowering.for_host.is_empty() || !lowering.left.is_empty();
        let analysis = Analysis::new(io, request, roots)?;
        let assumptions = assumptions(&analysis, is_staged, !request.avoids_range_checks);
        let facts = analysis.facts(&assumptions);
        if !host::move_to_host(graph, places, lowering, &analysis, &facts) {
            let passes_input_through = analysis.passes_wide_input_through(&facts);
            return Ok(Placement { bounds: analysis.bounds(&assumptions, &facts), passes_input_through, facts });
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
    // A binary search for the most bits that give no more faults than `good` does.
    let widest = |sources: &[NodeId], are_checked: bool, mut good: i32, mut bad: i32| {
        let fewest = faults(&analysis.assume(sources, good, are_checked));
        while bad - good > 1 {
            let bits = (good + bad + 1) / 2;
            if faults(&analysis.assume(sources, bits, are_checked)) <= fewest {
                good = bits;
            } else {
                bad = bits;
            }
        }
        analysis.assume(sources, good, are_checked)
    };
    let needs_more = faults(&analysis.assume(&sources, 0, false)) > 0;
    if needs_more && may_check && !is_staged && faults(&analysis.assume(&sources, MIN_CHECKED_BITS, true)) == 0 {
        return widest(&sources, true, MIN_CHECKED_BITS, MAX_BITS + 1);
    }
    let max_bits = if is_staged || needs_more { STAGE_BITS } else { MAX_BITS };
    widest(&sources, false, 0, max_bits + 1)
}
