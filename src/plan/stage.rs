//! A graph that needs the host on its way runs in stages. Each has a plan, which says where the next one takes over.

use std::collections::{BTreeSet, HashMap};

use crate::base::error::{Error, Result, bail};
use crate::graph::{Graph, Item, ValueId};
use crate::ops::HostStep;

/// The most in one graph. Each may make the host wait for the GPU.
const MAX_STAGES: usize = 256;
/// What a graph's outputs are for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    /// They are the model's, and the request has a wish for each.
    Model(Option<Padded>),
    /// They stay on the GPU, for the graph around it.
    Body { reads_condition: bool },
}

/// The width and height of the model's first picture.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Padded {
    pub given: [usize; 2],
    pub padded: [usize; 2],
}

/// Any stage but the model's first.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Stage {
    /// The nodes that are still to do.
    pub places: Vec<usize>,
    /// The values from before, as indices of feeds.
    pub given: Vec<(ValueId, Item<usize>)>,
    pub goal: Goal,
}

/// The values that a graph has at hand between two stages.
pub(crate) type Held<T> = HashMap<ValueId, Item<T>>;

pub(crate) fn find<T: Clone>(held: &Held<T>, value: ValueId) -> Result<Item<T>> {
    let Some(item) = held.get(&value) else { bail!(InvalidModel, "a value is read that nothing computes") };
    Ok(item.clone())
}

impl Stage {
    /// The stage with this number, and what feeds it.
    pub fn new<T: Clone>(number: usize, places: Vec<usize>, held: Held<T>, goal: Goal) -> Result<(Self, Vec<T>)> {
        if number >= MAX_STAGES {
            bail!(TooLarge, "the model goes to the host and back past the limit of {MAX_STAGES} times");
        }
        let (mut given, mut input_specs) = (Vec::new(), Vec::new());
        // In a fixed order, so that the next run finds its plan again.
        let mut values = BTreeSet::new();
        values.extend(held.keys().copied());
        for value in values {
            let index = |tensor: &T| {
                input_specs.push(tensor.clone());
                input_specs.len() - 1
            };
            given.push((value, held[&value].map(index)));
        }
        Ok((Self { places, given, goal }, input_specs))
    }
}

/// Where a stage has a tensor that it hands on, as an index.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Slot {
    InputSpec(usize),
    Output(usize),
}

/// What one of a plan's outputs is for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// It is the model's output with this index.
    Model(usize),
    /// The host reads it.
    Read,
    /// It stays on the GPU.
    Kept,
}

/// How a stage ends.
#[derive(Debug, Clone)]
pub(crate) struct StageBoundary {
    /// See [`Lowering`] for these three.
    pub for_host: Vec<HostStep>,
    pub waiting: Vec<usize>,
    pub left: Vec<usize>,
    /// All that the rest of the graph reads. After its last stage, its outputs in order, less any that are drawn or unread.
    pub handed: Vec<(ValueId, Item<Slot>)>,
    pub purposes: Vec<Purpose>,
    pub goal: Goal,
}

impl StageBoundary {
    pub fn is_last(&self) -> bool {
        self.for_host.is_empty() && self.left.is_empty()
    }

    /// Names the first node that needs the host.
    pub fn blame(&self, graph: &Graph, error: Error) -> Error {
        let places = self.for_host.iter().map(|step| &step.place).chain(&self.waiting);
        places.min().into_iter().fold(error, |error, &place| error.within(&graph.nodes[place]))
    }

    /// [`Self::handed`], given the stage's feeds and outputs.
    pub fn hand_on<T>(&self, tensor: &dyn Fn(Slot) -> T) -> Vec<(ValueId, Item<T>)> {
        self.handed.iter().map(|(value, item)| (*value, item.map(|&source| tensor(source)))).collect()
    }
}
