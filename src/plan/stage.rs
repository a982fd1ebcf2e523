//! The stages of a graph that needs the host part way through. Each stage has its own plan, which says where the next
//! one takes over.

use std::collections::{BTreeSet, HashMap};

use crate::base::error::{Error, Result, bail};
use crate::graph::{Graph, Item, ValueId};
use crate::ops::HostStep;

/// The most stages in one graph. Each may make the host wait for the GPU.
const MAX_STAGES: usize = 256;

/// What a graph's outputs are for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    /// They are the model's outputs, and the request has an output mode for each.
    Model(Option<Padded>),
    /// The graph is the body of an If or a Loop. They stay on the GPU, except for a condition that the host reads.
    Body { reads_condition: bool },
}

/// The width and height of the model's first picture input, as given and after padding.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Padded {
    pub given: [usize; 2],
    pub padded: [usize; 2],
}

/// Any stage but the model's first.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Stage {
    /// The indices of the graph's nodes that have yet to run.
    pub node_indices: Vec<usize>,
    /// The values from earlier stages, each as an index into this stage's inputs.
    pub given: Vec<(ValueId, Item<usize>)>,
    pub goal: Goal,
}

/// The graph's values that are live between two stages.
pub(crate) type LiveValues<T> = HashMap<ValueId, Item<T>>;

pub(crate) fn live_value<T: Clone>(live: &LiveValues<T>, value: ValueId) -> Result<Item<T>> {
    let Some(item) = live.get(&value) else { bail!(InvalidModel, "a value is read that nothing computes") };
    Ok(item.clone())
}

impl Stage {
    /// Makes the stage with this number from the live values, and returns it with its inputs.
    pub fn new<T: Clone>(
        number: usize,
        node_indices: Vec<usize>,
        live: LiveValues<T>,
        goal: Goal,
    ) -> Result<(Self, Vec<T>)> {
        if number >= MAX_STAGES {
            bail!(TooLarge, "the model goes to the host and back past the limit of {MAX_STAGES} times");
        }
        let (mut given, mut inputs) = (Vec::new(), Vec::new());
        // In a fixed order, so that the next run finds its plan again.
        let mut values = BTreeSet::new();
        values.extend(live.keys().copied());
        for value in values {
            let index = |tensor: &T| {
                inputs.push(tensor.clone());
                inputs.len() - 1
            };
            given.push((value, live[&value].map(index)));
        }
        Ok((Self { node_indices, given, goal }, inputs))
    }
}

/// Where a tensor that a stage passes on comes from: the stage's input or its plan's output with this index.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Slot {
    Input(usize),
    Output(usize),
}

/// What one of a plan's outputs is for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum OutputUse {
    /// It is the model's output with this index.
    Model(usize),
    /// The host reads it.
    Read,
    /// It stays on the GPU.
    Kept,
}

/// How a stage ends: what the host does next, which nodes remain, and which values they get.
#[derive(Debug, Clone)]
pub(crate) struct StageBoundary {
    /// See [`Lowering`](crate::ops::Lowering) for these three.
    pub for_host: Vec<HostStep>,
    pub waiting: Vec<usize>,
    pub left: Vec<usize>,
    /// The values that the rest of the graph reads. After the last stage, the graph's outputs in order, without those
    /// that are drawn or unread.
    pub passed_on: Vec<(ValueId, Item<Slot>)>,
    /// One for each of the plan's outputs.
    pub output_uses: Vec<OutputUse>,
    pub goal: Goal,
}

impl StageBoundary {
    pub fn is_last(&self) -> bool {
        self.for_host.is_empty() && self.left.is_empty()
    }

    /// Adds the name of the first node that needs the host to an error.
    pub fn name_host_node(&self, graph: &Graph, error: Error) -> Error {
        let node_indices = self.for_host.iter().map(|step| &step.place).chain(&self.waiting);
        match node_indices.min() {
            Some(&first) => error.within(&graph.nodes[first]),
            None => error,
        }
    }

    /// [`Self::passed_on`], with each slot replaced by the tensor that `tensor` returns for it.
    pub fn pass_on<T>(&self, tensor: &dyn Fn(Slot) -> T) -> Vec<(ValueId, Item<T>)> {
        self.passed_on.iter().map(|(value, item)| (*value, item.map(|&slot| tensor(slot)))).collect()
    }
}
