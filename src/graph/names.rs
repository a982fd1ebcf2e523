//! The names that a model's file gives its tensors, by which any of them can be made an output.

use std::sync::Arc;

use super::{Graph, Port, ValueId};
use crate::base::error::{Result, bail};
use crate::picture::Quantisation;

#[derive(Debug)]
pub(crate) struct NamedTensor {
    pub name: String,
    pub value: ValueId,
    pub quantisation: Option<Quantisation>,
    /// The real numbers of a quantised tensor, which are what a pass stores.
    #[cfg_attr(target_arch = "wasm32", allow(dead_code))]
    pub real: Option<ValueId>,
}

#[derive(Debug)]
pub(crate) struct NamedTensors {
    pub tensors: Vec<NamedTensor>,
    /// The graph with the nodes that no output needs. Those include a `.tflite` file's transposes between two layers.
    pub unpruned: Graph,
}

impl Graph {
    /// Records the names, and then [prunes](Self::prune) the graph.
    pub fn prune_with_names(&mut self, tensors: Vec<NamedTensor>) {
        self.names = Some(Arc::new(NamedTensors { tensors, unpruned: self.clone() }));
        self.prune();
    }

    pub fn named_tensors(&self) -> &[NamedTensor] {
        self.names.as_ref().map_or(&[], |names| &names.tensors)
    }

    /// The graph as it was imported, with this one's ports and an output for each name that has none yet.
    pub fn keeping(&self, names: &[&str]) -> Result<Self> {
        let mut graph = self.names.as_ref().map_or(self, |names| &names.unpruned).clone();
        (graph.inputs, graph.outputs, graph.names) = (self.inputs.clone(), self.outputs.clone(), self.names.clone());
        for &name in names {
            if graph.outputs.iter().any(|(_, port)| port.name == name) {
                continue;
            }
            let mut found = self.named_tensors().iter().filter(|tensor| tensor.name == name);
            let (tensor, other) = (found.next(), found.next());
            let Some(tensor) = tensor.filter(|_| other.is_none()) else {
                let count = if other.is_some() { "more than one" } else { "no" };
                bail!(InvalidInput, "the model has {count} tensor that is called {name:?}");
            };
            let port = Port { quantisation: tensor.quantisation, ..Port::new(name.into(), None, None) };
            graph.outputs.insert(graph.visible_outputs(), (tensor.value, port));
        }
        graph.prune();
        Ok(graph)
    }
}
