//! Finds a kernel's prologue: a layer before it that the kernel can compute itself, with the elementwise operations
//! between the two.

use super::{Dataflow, role};
use crate::ir::{FunctionKind, Kind, Node, NodeId, Role};
use crate::kernels::Producer;

const MAX_MAPS: usize = 4;
/// The limit on the inputs of a prologue's nodes, so that the pass has samplers for them and for an epilogue's.
const MAX_INPUTS: usize = 8;

#[derive(Debug, Clone)]
pub(in crate::compile) struct Prologue {
    pub producer: Producer,
    /// The producer's node, and then the maps in order.
    pub nodes: Vec<NodeId>,
}

impl Prologue {
    /// The prologue that a node could have. Nothing else reads any of its nodes, so none of them needs a texture.
    pub fn of(dataflow: &Dataflow, kernel: NodeId) -> Option<Self> {
        let reader = &dataflow.nodes[kernel];
        let prologue = Self::ending_in(dataflow, reader, reader.inputs.first()?.id, MAX_MAPS)?;
        let inputs: usize = prologue.nodes.iter().map(|&id| dataflow.nodes[id].inputs.len()).sum();
        (inputs <= MAX_INPUTS).then_some(prologue)
    }

    fn ending_in(dataflow: &Dataflow, reader: &Node, last: NodeId, maps: usize) -> Option<Self> {
        let node = &dataflow.nodes[last];
        if node.constant || dataflow.readers[last].len() > 1 || dataflow.roots.iter().any(|root| root.id == last) {
            return None;
        }
        if let Some(producer) = Producer::of(node, reader) {
            return Some(Self { producer, nodes: vec![last] });
        }
        let zeroes_lanes =
            matches!(&node.kind, Kind::Function(function) if function.meaning == Some(FunctionKind::ZeroLanes));
        if maps == 0 || !(zeroes_lanes || role(node) == Some(Role::Map)) {
            return None;
        }
        let mut prologue =
            node.inputs.iter().find_map(|input| Self::ending_in(dataflow, reader, input.id, maps - 1))?;
        prologue.nodes.push(last);
        Some(prologue)
    }
}
