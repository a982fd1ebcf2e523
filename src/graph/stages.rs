//! Cuts a graph at the nodes that run on the host, into stages that are each planned by themselves.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Graph, Node, Port, ValueId};
use crate::error::{Result, bail};

/// Each stage makes the host wait for the GPU, and has a copy of the graph's constant part.
const MAX_STAGES: usize = 64;

/// Work for the GPU, and the nodes that the host runs after it. Values keep their numbers from the whole graph.
pub(crate) struct Stage {
    /// The first stage has the model's inputs, and the others have what the host holds by then.
    /// The host's nodes are in it too, with no outputs, so that their inputs are checked while planning.
    pub graph: Arc<Graph>,
    pub host: Vec<Node>,
}

pub(crate) struct Stages {
    /// There is at least one.
    pub list: Vec<Stage>,
    /// The model's outputs.
    pub outputs: Vec<ValueId>,
}

fn inputs_of<'a>(nodes: impl IntoIterator<Item = &'a Node>) -> impl Iterator<Item = ValueId> {
    nodes.into_iter().flat_map(|node| node.inputs.iter().flatten().copied())
}

fn ports(values: BTreeSet<ValueId>) -> Vec<(ValueId, Port)> {
    let port = |value| Port { name: format!("value {value}"), dtype: None, shape: None };
    values.into_iter().map(|value| (value, port(value))).collect()
}

impl Stages {
    pub fn of(graph: Graph, runs_on_host: fn(&Node) -> bool) -> Result<Self> {
        let outputs: Vec<ValueId> = graph.outputs.iter().map(|(value, _)| *value).collect();
        if !graph.nodes.iter().any(runs_on_host) {
            return Ok(Self { list: vec![Stage { graph: Arc::new(graph), host: Vec::new() }], outputs });
        }
        // The first stage that can have each value. A constant has none: each stage that reads it folds it.
        let mut ready: Vec<Option<usize>> = vec![None; graph.value_count];
        graph.inputs.iter().for_each(|(value, _)| ready[*value] = Some(0));
        let mut placed = Vec::new();
        for node in &graph.nodes {
            let stage = inputs_of([node]).filter_map(|value| ready[value]).max().or(runs_on_host(node).then_some(0));
            let after = stage.map(|stage| stage + usize::from(runs_on_host(node)));
            node.outputs.iter().flatten().for_each(|&value| ready[value] = after);
            placed.push((node, stage));
        }
        let count = placed.iter().filter_map(|(_, stage)| *stage).max().unwrap_or(0) + 1;
        if count > MAX_STAGES {
            bail!(TooLarge, "the model goes to the host and back {count} times, and the limit is {MAX_STAGES}");
        }

        let bare = Graph { nodes: Vec::new(), outputs: Vec::new(), ..graph.clone() };
        let (mut list, mut held) = (Vec::new(), BTreeSet::new());
        for index in 0..count {
            let own = placed.iter().filter(|(_, stage)| stage.is_none_or(|stage| stage == index));
            let (host, nodes): (Vec<Node>, _) = own.map(|(node, _)| (*node).clone()).partition(runs_on_host);
            let later = placed.iter().filter(|(_, stage)| *stage > Some(index)).map(|(node, _)| *node);
            let wanted = inputs_of(later)
                .filter(|&value| ready[value] == Some(index))
                .chain(outputs.iter().copied().filter(|&value| ready[value].unwrap_or(0) == index))
                .chain(inputs_of(&host));
            let is_held = |value: &ValueId| ready[*value].is_some() && held.contains(value);
            let mut part =
                Graph { nodes, outputs: ports(wanted.filter(|value| !is_held(value)).collect()), ..bare.clone() };
            part.prune();
            part.nodes.extend(host.iter().map(|node| Node { outputs: Vec::new(), ..node.clone() }));
            if index > 0 {
                part.inputs = ports(inputs_of(&part.nodes).filter(is_held).collect());
            }
            held.extend(part.outputs.iter().map(|(value, _)| *value));
            held.extend(host.iter().flat_map(|node| node.outputs.iter().flatten()));
            list.push(Stage { graph: Arc::new(part), host });
        }
        Ok(Self { list, outputs })
    }

    /// Whether any node runs on the host.
    pub fn has_host_steps(&self) -> bool {
        !self.list[0].host.is_empty()
    }
}
