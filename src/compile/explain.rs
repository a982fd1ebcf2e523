//! Which of a graph's nodes went into each pass.

use std::collections::BTreeMap;

use crate::graph::Graph;
use crate::plan::Plan;

/// The names of each pass's nodes, in the graph's order. Nodes that depend on no input are left out.
pub(crate) fn nodes_of_passes(graph: &Graph, plan: &Plan) -> Vec<Vec<String>> {
    let count = graph.nodes.len();
    let mut lists: Vec<Vec<usize>> = vec![Vec::new(); plan.passes.len()];
    // The first pass that each node is in.
    let mut first_pass: Vec<Option<usize>> = vec![None; count];
    for (index, pass) in plan.passes.iter().enumerate() {
        for &operator in pass.operators.iter().filter(|&operator| plan.lineage.varying.contains(operator)) {
            lists[index].push(operator);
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
            first_pass[operator].inspect(|&pass| lists[pass].push(operator));
        }
    };
    let absorbed: BTreeMap<usize, usize> = plan.lineage.absorbed.iter().copied().collect();
    absorbed.range(..count).for_each(|(&operator, &absorber)| join(operator, &[absorber]));
    (0..count).rev().for_each(|operator| join(operator, &readers[operator]));
    for (operator, node) in graph.nodes.iter().enumerate() {
        join(operator, &node.reads().filter_map(|input| producers[input]).collect::<Vec<_>>());
    }

    lists.iter_mut().for_each(|list| list.sort_unstable());
    lists.into_iter().map(|list| list.into_iter().map(|operator| graph.nodes[operator].to_string()).collect()).collect()
}
