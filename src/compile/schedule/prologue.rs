//! Finds a kernel's prologue: the layers before it that the kernel can compute itself, with the elementwise operations
//! between them.

use super::{Dataflow, role};
use crate::codegen::FusedNodes;
use crate::ir::{FunctionKind, Kind, NodeId, Role};
use crate::kernels::Producer;

/// The most maps after each layer.
const MAX_MAPS: usize = 4;
/// The limit on the values that a prologue reads, so that the pass has samplers for them and for an epilogue's.
const MAX_INPUTS: usize = 6;

#[derive(Debug, Clone)]
pub(in crate::compile) struct Prologue {
    pub producer: Producer,
    /// Each layer's node and then its maps, in order.
    pub nodes: Vec<NodeId>,
    /// The one node that later passes read too, such as a block's residual. No other needs a texture.
    pub side: Option<FusedNodes>,
}

impl Prologue {
    /// The prologue that a node could have.
    pub fn of(dataflow: &Dataflow, kernel: NodeId) -> Option<Self> {
        let mut prologue = Self::one_layer(dataflow, kernel)?;
        if let Producer::Pointwise { .. } = prologue.producer
            && let Some(Self { producer: Producer::Window { .. }, nodes, .. }) =
                Self::one_layer(dataflow, prologue.nodes[0])
        {
            prologue.nodes.splice(..0, nodes);
        }
        let inputs = prologue.nodes.iter().flat_map(|&id| &dataflow.nodes[id].inputs);
        (inputs.filter(|input| !prologue.nodes.contains(&input.id)).count() <= MAX_INPUTS).then_some(prologue)
    }

    /// Whether every other reader of the side result comes after the pass, whose own result is this node.
    pub(super) fn is_in_time_for_readers(&self, dataflow: &Dataflow, kernel: NodeId, result: NodeId) -> bool {
        let mut readers = self.side.iter().flat_map(|side| &dataflow.readers[side.result]);
        readers.all(|reader| *reader > result || *reader == kernel || self.nodes.contains(reader))
    }

    fn one_layer(dataflow: &Dataflow, kernel: NodeId) -> Option<Self> {
        Self::ending_in(dataflow, kernel, [dataflow.nodes[kernel].inputs.first()?.id, kernel], MAX_MAPS)
    }

    /// `next` is the node that reads `last` on the way to the kernel.
    fn ending_in(dataflow: &Dataflow, kernel: NodeId, [last, next]: [NodeId; 2], maps: usize) -> Option<Self> {
        let node = &dataflow.nodes[last];
        let mut others = dataflow.readers[last].iter().filter(|&&reader| reader != next);
        let is_read_elsewhere = others.clone().next().is_some();
        // The parts of a concatenation and the roots have textures that the planner places itself.
        let can_wait =
            others.all(|&other| other > kernel && !matches!(dataflow.nodes[other].kind, Kind::Concat { .. }));
        if node.constant || !can_wait || dataflow.roots.iter().any(|root| root.id == last) {
            return None;
        }
        let mut prologue = match Producer::of(node, &dataflow.nodes[kernel]) {
            Some(producer) => Self { producer, nodes: Vec::new(), side: None },
            None if maps > 0 && is_elementwise(dataflow, last) => {
                node.inputs.iter().find_map(|input| Self::ending_in(dataflow, kernel, [input.id, last], maps - 1))?
            }
            None => return None,
        };
        prologue.nodes.push(last);
        if is_read_elsewhere {
            let has_room = prologue.side.is_none() && matches!(prologue.producer, Producer::Pointwise { .. });
            prologue.side = Some(has_room.then_some(FusedNodes { result: last, kernel: prologue.nodes[0] })?);
        }
        Some(prologue)
    }
}

fn is_elementwise(dataflow: &Dataflow, id: NodeId) -> bool {
    let node = &dataflow.nodes[id];
    role(node) == Some(Role::Map)
        || matches!(&node.kind, Kind::Function(function) if function.meaning == Some(FunctionKind::ZeroLanes))
}
