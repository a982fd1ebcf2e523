//! Moves the operators that the GPU would get wrong to the host, with those whose exact results they need.

use std::collections::BTreeSet;

use super::analysis::Analysis;
use super::facts::Facts;
use crate::graph::{Graph, Item, Node, ValueId};
use crate::ir::{Kind, Value};
use crate::ops::{HostStep, Lowering};

/// Where a value of the graph is computed.
#[derive(Clone, Copy, PartialEq)]
enum Location {
    ThisStage,
    Host,
    LaterStage,
}

/// Moves the operators that are at fault to the host, and leaves their readers to the next stage. Returns whether there
/// were any.
pub(super) fn move_to_host(
    graph: &Graph,
    places: &[usize],
    lowering: &mut Lowering,
    analysis: &Analysis,
    facts: &Facts,
) -> bool {
    let chosen = at_fault(graph, places, lowering, analysis, facts);
    if chosen.is_empty() {
        return false;
    }
    let gpu_only = gpu_only(analysis);
    let mut steps = std::mem::take(&mut lowering.for_host).into_iter().peekable();
    let left = BTreeSet::from_iter(std::mem::take(&mut lowering.left));
    let mut locations = vec![Location::ThisStage; graph.value_count];
    let is_constant = |tensor: Value| analysis.nodes[tensor.id].foldable;

    for &place in places {
        let (node, step) = (&graph.nodes[place], steps.next_if(|step| step.place == place));
        let reads = |location: Location| node.reads().any(|value| locations[value] == location);
        let results = results(node, lowering);
        let location = match step {
            _ if left.contains(&place) => Location::LaterStage,
            // A shape is known wherever its tensor is computed.
            None if results.iter().flat_map(Item::tensors).all(|&tensor| is_constant(tensor)) => continue,
            _ if reads(Location::LaterStage) => Location::LaterStage,
            Some(step) => {
                lowering.for_host.push(step);
                Location::Host
            }
            None if !chosen.contains(&place) => {
                if reads(Location::Host) {
                    Location::LaterStage
                } else {
                    continue;
                }
            }
            None => {
                let is_at_hand = |tensor: Value| is_constant(tensor) || analysis.is_on_host(tensor);
                let has_inputs = !reads(Location::Host) && tensors(lowering, node.reads()).all(is_at_hand);
                // An If or a Loop runs its bodies as stages, and needs only its condition and its count.
                let needed = if node.is("If") {
                    1
                } else if node.is("Loop") {
                    2
                } else {
                    usize::MAX
                };
                lowering.wanted.extend(node.inputs.iter().take(needed).flatten());
                if gpu_only.contains(&place) && node.bodies.is_empty() && !has_inputs {
                    // The host cannot compute it. Wait for its inputs, whose values may show that the GPU can.
                    lowering.waiting.push(place);
                    Location::LaterStage
                } else {
                    let outline = |item: &Item<Value>| item.map(|tensor| (tensor.dtype, tensor.shape().to_vec()));
                    lowering.for_host.push(HostStep { place, largest: results.iter().map(outline).collect() });
                    Location::Host
                }
            }
        };
        if location == Location::LaterStage {
            lowering.left.push(place);
        }
        for &output in node.outputs.iter().flatten() {
            (locations[output], lowering.values[output]) = (location, None);
        }
    }
    true
}

/// The indices of the operators that the GPU gets wrong, and of those whose exact results they or the roots need.
fn at_fault(
    graph: &Graph,
    places: &[usize],
    lowering: &Lowering,
    analysis: &Analysis,
    facts: &Facts,
) -> BTreeSet<usize> {
    let failing: BTreeSet<usize> = facts.failures.iter().map(|&id| analysis.nodes[id].origin.index).collect();
    let mut is_needed = vec![false; graph.value_count];
    analysis.roots.iter().for_each(|root| is_needed[root.value] |= analysis.is_wrong(root, facts));
    let is_inexact = |tensor: Value| {
        !analysis.nodes[tensor.id].foldable && !facts.is_exact(tensor.id) && !analysis.is_on_host(tensor)
    };

    let mut chosen = BTreeSet::new();
    for &place in places.iter().rev() {
        let node = &graph.nodes[place];
        let outputs = || node.outputs.iter().flatten().copied();
        let is_lowered = outputs().any(|output| lowering.values[output].is_some());
        let needed = outputs().filter(|&output| is_needed[output]);
        if is_lowered && (failing.contains(&place) || tensors(lowering, needed).any(is_inexact)) {
            chosen.insert(place);
            node.reads().for_each(|value| is_needed[value] = true);
        }
    }
    chosen
}

/// The indices of the operators that have a primitive which only the GPU can compute.
fn gpu_only(analysis: &Analysis) -> BTreeSet<usize> {
    let nodes = analysis.live.iter().map(|&id| &analysis.nodes[id]);
    let others = nodes
        .filter(|node| !node.kind.has_cpu_implementation(node.value.dtype) && !matches!(node.kind, Kind::Normalise(_)));
    others.map(|node| node.origin.index).collect()
}

/// One for each of a node's outputs. An omitted one is an empty sequence.
fn results(node: &Node, lowering: &Lowering) -> Vec<Item<Value>> {
    let result = |output: &Option<ValueId>| output.and_then(|output| lowering.values[output].clone());
    node.outputs.iter().map(|output| result(output).unwrap_or(Item::Sequence(Vec::new()))).collect()
}

fn tensors(lowering: &Lowering, values: impl Iterator<Item = ValueId>) -> impl Iterator<Item = Value> {
    values.filter_map(|value| lowering.values[value].as_ref()).flat_map(|item| item.tensors()).copied()
}
