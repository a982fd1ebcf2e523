//! Follows a model's named tensors through the rewrites, without counting as their reader.
//!
//! A rewrite may leave a tensor with no node of its own: it is then stored in another order, or as floats where the
//! model has quantised integers. So a probe can also sit on the node before, with the steps that lead from there.

use std::collections::HashSet;

use super::{Elementwise, Kind, Node, NodeId, StridedView, Value, WeightTransform};
use crate::base::error::Result;
use crate::base::tensor::{DType, Tensor};

/// A probe is not moved further back than this many steps.
const MAX_STEPS: usize = 6;

/// A way to get one of the model's tensors from a node's result.
#[derive(Clone)]
pub(crate) struct Probe {
    /// An index into the graph's named tensors.
    pub tensor: usize,
    pub node: NodeId,
    /// It has the tensor's type and shape.
    pub like: Value,
    /// From the tensor back to the node.
    steps: Vec<ProbeStep>,
}

#[derive(Clone)]
enum ProbeStep {
    View(StridedView, Value),
    /// All operands but one are constants.
    Map(Elementwise, Vec<Option<Tensor>>, Value),
}

impl Probe {
    pub fn new(tensor: usize, value: Value) -> Self {
        Self { tensor, node: value.id, like: value, steps: Vec::new() }
    }

    pub fn distance(&self) -> usize {
        self.steps.len()
    }

    /// The model's tensor, from the result of the probe's node.
    pub fn evaluate(&self, mut tensor: Tensor) -> Result<Tensor> {
        for step in self.steps.iter().rev() {
            let (transform, sources, like) = match step.clone() {
                ProbeStep::View(view, like) => (WeightTransform::View(view), vec![tensor], like),
                ProbeStep::Map(function, operands, like) => {
                    let sources = operands.into_iter().map(|constant| constant.unwrap_or_else(|| tensor.clone()));
                    (WeightTransform::Map(function), sources.collect(), like)
                }
            };
            tensor = transform.apply(sources, like.dtype, like.shape())?;
        }
        tensor.widened().cast(self.like.dtype).reshaped(self.like.shape())
    }
}

/// Gives each probe a copy on each node that it can be moved back to, and drops those whose node is not needed.
pub(crate) fn spread_probes(all: &mut Vec<Probe>, nodes: &[Node], is_needed: &dyn Fn(NodeId) -> bool) {
    let (mut probes, mut seen) = (std::mem::take(all), HashSet::new());
    while !probes.is_empty() {
        probes.retain(|probe| seen.insert((probe.tensor, probe.node)));
        let moved = probes.iter().filter_map(|probe| moved_back(probe, nodes)).collect();
        all.extend(probes.into_iter().filter(|probe| is_needed(probe.node)));
        probes = moved;
    }
}

fn moved_back(probe: &Probe, nodes: &[Node]) -> Option<Probe> {
    let Node { kind, inputs, value, .. } = &nodes[probe.node];
    let mut varying = inputs.iter().filter(|input| !nodes[input.id].constant);
    let (Some(source), None, ..MAX_STEPS) = (varying.next(), varying.next(), probe.distance()) else { return None };
    let step = match kind {
        Kind::View(view) => ProbeStep::View(view.clone(), *value),
        // The last step of a quantisation. Any other map is left to the GPU, whose result is what is being checked.
        Kind::Map(function) if is_quantised(value.dtype) && source.dtype.is_float() => {
            let operand =
                |input: &Value| if input == source { Some(None) } else { viewed_constant(*input, nodes).map(Some) };
            ProbeStep::Map(*function, inputs.iter().map(operand).collect::<Option<_>>()?, *value)
        }
        _ => return None,
    };
    let steps = probe.steps.iter().cloned().chain([step]).collect();
    Some(Probe { node: source.id, steps, ..*probe })
}

/// The elements of a constant or of a view of one. Unlike folding, this spends none of the plan's budget.
fn viewed_constant(value: Value, nodes: &[Node]) -> Option<Tensor> {
    match &nodes[value.id] {
        Node { kind: Kind::Constant(tensor), .. } => Some(tensor.clone()),
        Node { kind: Kind::View(view), inputs, .. } => {
            let source = viewed_constant(inputs[0], nodes)?;
            WeightTransform::View(view.clone()).apply(vec![source], value.dtype, value.shape()).ok()
        }
        _ => None,
    }
}

fn is_quantised(dtype: DType) -> bool {
    matches!(dtype, DType::I8 | DType::U8 | DType::I16 | DType::U16)
}
