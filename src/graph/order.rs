//! Puts a graph's nodes in an order in which they can run, and drops what no output needs.

use super::{Graph, Node, ValueId};
use crate::base::error::{Result, bail, ensure};

/// The most nodes in one model. The same limit holds for its constants, its inputs and its outputs.
const MAX_NODES: usize = 200_000;

pub(crate) fn check_node_count(count: usize, what: &str) -> Result<()> {
    if count > MAX_NODES {
        bail!(TooLarge, "the model has {count} {what}, and the limit is {MAX_NODES}");
    }
    Ok(())
}

/// The limit on the depth of subgraphs and function calls together. The protobuf decoder allows 100 nested messages,
/// and a subgraph takes three.
const MAX_NESTING: usize = 24;

pub(crate) fn check_nesting(depth: usize) -> Result<()> {
    if depth > MAX_NESTING {
        bail!(TooLarge, "subgraphs and functions nest past the limit of {MAX_NESTING} levels");
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    NotYet,
    Open,
    Done,
}

impl Graph {
    /// Sorts the nodes, moving as few as it can: an exporter's order usually keeps lifetimes short.
    pub fn sort(&mut self) -> Result<()> {
        let mut producers = vec![None; self.value_count];
        for (index, node) in self.nodes.iter().enumerate() {
            node.outputs.iter().flatten().for_each(|&value| producers[value] = Some(index));
        }
        let mut visits = vec![Visit::NotYet; self.nodes.len()];
        let mut order = Vec::with_capacity(self.nodes.len());
        // An explicit stack, since recursion would overflow on a deep graph. Each entry is a node, and whether its
        // inputs are done.
        let mut stack: Vec<_> = (0..self.nodes.len()).rev().map(|index| (index, false)).collect();
        while let Some((index, ready)) = stack.pop() {
            let node = &self.nodes[index];
            if ready {
                visits[index] = Visit::Done;
                order.push(index);
            } else if visits[index] != Visit::Done {
                ensure!(visits[index] == Visit::NotYet, "{node}: it depends on its own output, through a cycle");
                visits[index] = Visit::Open;
                stack.push((index, true));
                stack.extend(node.reads().filter_map(|value| Some((producers[value]?, false))));
            }
        }
        self.nodes = order.into_iter().map(|index| std::mem::take(&mut self.nodes[index])).collect();
        Ok(())
    }

    /// Drops the nodes and constants of a sorted graph that no output needs, and marks unread outputs as omitted.
    pub fn prune(&mut self) {
        let mut needed = vec![false; self.value_count];
        self.outputs.iter().for_each(|&(value, _)| needed[value] = true);
        for node in self.nodes.iter_mut().rev() {
            node.outputs.iter_mut().for_each(|output| *output = output.filter(|&value| needed[value]));
            if node.outputs.iter().any(Option::is_some) {
                node.reads().for_each(|value| needed[value] = true);
            }
            while node.inputs.last() == Some(&None) {
                node.inputs.pop();
            }
        }
        self.nodes.retain(|node| node.outputs.iter().any(Option::is_some));
        self.constants.retain(|&(value, _)| needed[value]);
    }

    pub fn new_value(&mut self) -> ValueId {
        self.value_count += 1;
        self.value_count - 1
    }

    /// Adds a node with one output that does part of the work of the node `of`, and takes its name for error messages.
    pub fn add_helper(&mut self, of: &Node, operator: &str, inputs: Vec<Option<ValueId>>) -> &mut Node {
        let (name, operator, outputs) = (of.name.clone(), operator.into(), vec![Some(self.new_value())]);
        self.nodes.push(Node { name, operator, inputs, outputs, ..Node::default() });
        let last = self.nodes.len() - 1;
        &mut self.nodes[last]
    }

    /// Calls `visit` for each node, and for those of its bodies.
    pub fn visit_nodes<'a>(&'a self, visit: &mut dyn FnMut(&'a Node)) {
        for node in &self.nodes {
            visit(node);
            node.bodies.iter().for_each(|body| body.graph.visit_nodes(visit));
        }
    }

    pub fn add_constant(&mut self, tensor: crate::Tensor) -> ValueId {
        let value = self.new_value();
        self.constants.push((value, tensor));
        value
    }
}
