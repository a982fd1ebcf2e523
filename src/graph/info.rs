//! What a model takes, gives and uses.

use std::collections::BTreeMap;

use super::{Dim, Graph, Port, ValueId};
use crate::base::error::{Error, Result};

/// Says, from a domain and a name, whether an operator can run.
pub(crate) type IsSupported<'a> = &'a dyn Fn(&str, &str) -> bool;

/// A summary of a model, which can be had even for one that glownet cannot run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelInfo {
    /// The inputs that a run needs, in order.
    pub inputs: Vec<Port>,
    /// The outputs, in order.
    pub outputs: Vec<Port>,
    /// How often each operator is used. One from outside ONNX's own domain is named `domain.Name`. A `.tflite` file's
    /// have LiteRT's names, such as `CONV_2D` or `custom.Name`.
    pub operators: BTreeMap<String, usize>,
    /// The operators that glownet does not have, sorted.
    pub unsupported: Vec<String>,
}

impl ModelInfo {
    pub(crate) fn of(graph: &Graph, is_supported: IsSupported) -> Self {
        let ports = |ports: &[(ValueId, Port)]| ports.iter().map(|(_, port)| port.clone()).collect();
        let mut info = Self { inputs: ports(&graph.inputs), outputs: ports(&graph.outputs), ..Self::default() };
        let mut operators = Vec::new();
        graph.visit_nodes(&mut |node| operators.push([&node.domain[..], &node.operator]));
        info.count(&operators, is_supported);
        info
    }

    /// Notes the domain and the operator of each node.
    pub(crate) fn count(&mut self, nodes: &[[&str; 2]], is_supported: IsSupported) {
        let mut unsupported = BTreeMap::new();
        for &[domain, operator] in nodes {
            let name = if domain.is_empty() { operator.to_owned() } else { format!("{domain}.{operator}") };
            // The name is printed, so it must not carry a terminal's control codes.
            let name = name.escape_debug().to_string();
            let count = self.operators.get(&name).map_or(1, |count| count + 1);
            if count == 1 && !is_supported(domain, operator) {
                unsupported.insert(name.clone(), count);
            }
            self.operators.insert(name, count);
        }
        self.unsupported.extend(unsupported.keys().cloned());
    }

    /// A shape for each input, from those that are `given`. A free axis takes the extent that a given shape has on an
    /// axis of the same name, and is otherwise as in [`Port::default_shape`]. An input that this leaves open has `None`.
    pub fn complete_shapes(&self, given: &[Option<Vec<usize>>]) -> Vec<Option<Vec<usize>>> {
        let mut extents = BTreeMap::new();
        for (port, shape) in self.inputs.iter().zip(given) {
            for (dim, &extent) in port.shape.iter().flatten().zip(shape.iter().flatten()) {
                // Paddle calls every free axis "?", and so means no two to be equal.
                if let Dim::Free(name) = dim
                    && !matches!(&name[..], "" | "?")
                {
                    extents.entry(name).or_insert(extent);
                }
            }
        }
        let complete = |port: &Port| {
            let mut port = port.clone();
            for dim in port.shape.iter_mut().flatten() {
                if let Dim::Free(name) = dim
                    && let Some(&extent) = extents.get(name)
                {
                    *dim = Dim::Fixed(extent);
                }
            }
            port.default_shape()
        };
        let shape = |(index, port): (usize, &Port)| given.get(index).cloned().flatten().or_else(|| complete(port));
        self.inputs.iter().enumerate().map(shape).collect()
    }

    /// The position of the input with this name. The error lists the names that there are.
    pub fn input_index(&self, name: &str) -> Result<usize> {
        index_of(&self.inputs, name, "input")
    }

    /// The position of the output with this name. The error lists the names that there are.
    pub fn output_index(&self, name: &str) -> Result<usize> {
        index_of(&self.outputs, name, "output")
    }
}

fn index_of(ports: &[Port], name: &str, kind: &str) -> Result<usize> {
    ports.iter().position(|port| port.name == name).ok_or_else(|| {
        let names: Vec<&str> = ports.iter().map(|port| &port.name[..]).collect();
        Error::InvalidInput(format!("the model's {kind}s are {names:?}"))
            .within(format_args!("no {kind} is called {name:?}"))
    })
}
