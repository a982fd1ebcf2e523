//! What a model takes, gives and uses.

use std::collections::BTreeMap;

use super::{Graph, Port, ValueId};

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
    /// How often each operator is used. One from outside ONNX's own domain is named `domain.Name`.
    pub operators: BTreeMap<String, usize>,
    /// The operators that glownet does not have, sorted.
    pub unsupported: Vec<String>,
}

impl ModelInfo {
    pub(crate) fn of(graph: &Graph, is_supported: IsSupported) -> Self {
        let ports = |ports: &[(ValueId, Port)]| ports.iter().map(|(_, port)| port.clone()).collect();
        let mut info = Self { inputs: ports(&graph.inputs), outputs: ports(&graph.outputs), ..Self::default() };
        for node in &graph.nodes {
            info.count(&node.domain, &node.operator, is_supported);
        }
        info
    }

    /// Notes one use of an operator.
    pub(crate) fn count(&mut self, domain: &str, operator: &str, is_supported: IsSupported) {
        let name = if domain.is_empty() { operator.to_owned() } else { format!("{domain}.{operator}") };
        // The name is printed, so it must not carry a terminal's control codes.
        let name = name.escape_debug().to_string();
        if !is_supported(domain, operator)
            && let Err(place) = self.unsupported.binary_search(&name)
        {
            self.unsupported.insert(place, name.clone());
        }
        *self.operators.entry(name).or_default() += 1;
    }
}
