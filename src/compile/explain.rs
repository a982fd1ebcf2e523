//! Which of a graph's nodes went into each pass.

use std::collections::BTreeSet;

use crate::graph::Graph;
use crate::plan::Plan;

/// The names of each pass's nodes, in the graph's order. Nodes that depend on no input are left out.
pub(crate) fn nodes_of_passes(graph: &Graph, plan: &Plan) -> Vec<Vec<String>> {
    let count = graph.nodes.len();
    let mut lists: Vec<BTreeSet<usize>> = plan.passes.iter().map(|_| BTreeSet::new()).collect();
    // The first pass that each node is in.
    let mut first_pass: Vec<Option<usize>> = vec![None; count];
    for (index, pass) in plan.passes.iter().enumerate() {
        for &operator in pass.operators.iter().filter(|&operator| plan.lineage.varying.contains(operator)) {
            lists[index].insert(operator);
            first_pass[operator].get_or_insert(index);
        }
    }

    // A node with no shader code of its own is listed with the node that absorbed it, or else with its reader, or else
    // with its input.
    let (mut producers, mut readers) = (vec![None; graph.value_count], vec![Vec::new(); count]);
    for (index, node) in graph.nodes.iter().enumerate() {
        node.reads().filter_map(|input| producers[input]).for_each(|input: usize| readers[input].push(index));
        node.outputs.iter().flatten().for_each(|&output| producers[output] = Some(index));
    }
    let mut join = |operator: usize, others: &[usize]| {
        if first_pass[operator].is_none() && plan.lineage.varying.contains(&operator) {
            first_pass[operator] = others.iter().filter_map(|&other| *first_pass.get(other)?).min();
            first_pass[operator].inspect(|&pass| _ = lists[pass].insert(operator));
        }
    };
    let mut absorbers = vec![None; count];
    for &(operator, absorber) in plan.lineage.absorbed.iter().filter(|(operator, _)| *operator < count) {
        absorbers[operator] = Some(absorber);
    }
    (0..count).for_each(|operator| join(operator, absorbers[operator].as_slice()));
    (0..count).rev().for_each(|operator| join(operator, &readers[operator]));
    for (operator, node) in graph.nodes.iter().enumerate() {
        join(operator, &node.reads().filter_map(|input| producers[input]).collect::<Vec<_>>());
    }

    lists.iter().map(|list| list.iter().map(|&operator| graph.nodes[operator].to_string()).collect()).collect()
}
