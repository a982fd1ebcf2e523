//! What a model remembers from run to run: resource variables, and the tensors in which a recurrent layer has its
//! state.
//!
//! While a file is read, a variable is the value that was last assigned to it. One that a run changes ends up among
//! [`Graph::variables`](crate::graph::Graph::variables), and any other is a constant.

use std::collections::{BTreeMap, HashMap};

use super::schema;
use crate::graph::ValueId;

pub(super) type VariableId = usize;
/// The value of each variable that has one, in its stored type.
pub(super) type Contents = BTreeMap<VariableId, ValueId>;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum VariableKey {
    Resource { container: String, name: String },
    Tensor { subgraph: usize, tensor: usize },
}

#[derive(Default)]
pub(super) struct Variables<'f> {
    pub ids: HashMap<VariableKey, VariableId>,
    /// The variable that each result of VAR_HANDLE stands for.
    pub handles: HashMap<ValueId, VariableId>,
    pub contents: Contents,
    /// The tensor that was last assigned to each resource variable.
    pub declared: BTreeMap<VariableId, &'f schema::Tensor<'f>>,
    pub persistent: Vec<PersistentVariable<'f>>,
}

/// A variable that has a value when a run begins.
pub(super) struct PersistentVariable<'f> {
    pub id: VariableId,
    pub declared: &'f schema::Tensor<'f>,
    /// What it holds before the first run.
    pub initial: ValueId,
    /// What it holds before this run. Nothing defines this value until the whole file has been read.
    pub before: ValueId,
}

impl Variables<'_> {
    pub fn id(&mut self, key: VariableKey) -> VariableId {
        let next = self.ids.len();
        *self.ids.entry(key).or_insert(next)
    }
}
