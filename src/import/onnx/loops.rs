//! Converts Loop and Scan to one form: a Loop that gives each scan output as a sequence, which a later node stacks.

use std::sync::Arc;

use super::helpers::{constant, helper};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::{DType, Tensor};
use crate::graph::{Dim, Graph, Node, Port, WHEN_EMPTY};

/// The axis and the direction along which Scan goes through one of its inputs or outputs.
#[derive(Clone, Copy, Default)]
struct ScanAxis {
    axis: i64,
    is_reversed: bool,
}

/// Adds a Loop or a Scan to the graph, with the nodes that it needs before and after it.
pub(super) fn add(mut node: Node, graph: &mut Graph, opset: i64) -> Result<()> {
    if node.is("Scan") {
        if opset < 9 {
            bail!(Unsupported, "the Scan of opset {opset} is too old; convert the model to 9 or newer");
        }
        scan_as_loop(&mut node, graph)?;
    }
    let (body, carried) = (node.body("body")?.graph.clone(), node.inputs.len().saturating_sub(2));
    let scan_axes = scan_axes(&node, "output", node.outputs.len().saturating_sub(carried))?;
    let mut stacks = Vec::new();
    let ports = body.outputs.iter().skip(1 + carried);
    for ((output, scan_axis), (_, port)) in node.outputs.iter_mut().skip(carried).zip(scan_axes).zip(ports) {
        let list = Some(graph.new_value());
        stacks.push((list, std::mem::replace(output, list), scan_axis, port));
    }
    let named = Node { name: node.name.clone(), ..Node::default() };
    graph.nodes.push(node);
    for (list, output, ScanAxis { axis, is_reversed }, port) in stacks {
        let stack = graph.add_helper(&named, "ConcatFromSequence", vec![list]);
        stack.attributes.insert("axis".into(), axis.into());
        stack.attributes.insert("new_axis".into(), 1.into());
        stack.attributes.insert(WHEN_EMPTY.into(), no_iterations(port, axis)?.into());
        if is_reversed {
            let mut inputs = stack.outputs.clone();
            for list in [[-1], [-i64::MAX], [axis], [-1]] {
                inputs.push(constant(graph, list)?);
            }
            graph.add_helper(&named, "Slice", inputs).outputs = vec![output];
        } else {
            stack.outputs = vec![output];
        }
    }
    Ok(())
}

fn scan_axes(node: &Node, side: &str, count: usize) -> Result<Vec<ScanAxis>> {
    let list = |kind: &str| -> Result<&[i64]> {
        let name = format!("scan_{side}_{kind}");
        let list = node.ints(&name)?.unwrap_or_default();
        ensure!(list.is_empty() || list.len() == count, "{name} has {} entries, but needs {count}", list.len());
        Ok(list)
    };
    let (axes, directions) = (list("axes")?, list("directions")?);
    let scan_axis = |index: usize| ScanAxis {
        axis: axes.get(index).copied().unwrap_or(0),
        is_reversed: directions.get(index).is_some_and(|&direction| direction != 0),
    };
    Ok((0..count).map(scan_axis).collect())
}

/// The empty scan output of a loop that never runs, with as much of the shape and type as the body declares.
fn no_iterations(port: &Port, axis: i64) -> Result<Tensor> {
    let extent = |dim: &Dim| if let Dim::Fixed(extent) = dim { *extent } else { 0 };
    let mut shape: Vec<usize> = port.shape.iter().flatten().map(extent).collect();
    shape.insert(axis.rem_euclid(shape.len() as i64 + 1) as usize, 0);
    Tensor::from_fn(port.dtype.unwrap_or(DType::F32), &shape, |_| 0.0)
}

/// Rewrites a Scan as a Loop whose body captures the scanned tensors, and gathers each iteration's slice from them.
fn scan_as_loop(node: &mut Node, graph: &mut Graph) -> Result<()> {
    let count = node.int("num_scan_inputs")?.and_then(|count| usize::try_from(count).ok()).unwrap_or(0);
    ensure!((1..=node.inputs.len()).contains(&count), "num_scan_inputs does not fit its inputs");
    let mut body = node.body("body")?.clone();
    ensure!(body.parameters() == node.inputs.len(), "its body must have as many inputs as it has");
    let (scan_axes, states) = (scan_axes(node, "input", count)?, node.inputs.len() - count);
    let scanned = node.inputs.split_off(states);

    let inner = Arc::make_mut(&mut body.graph);
    let unnamed = |graph: &mut Graph| (graph.new_value(), Port::new(String::new(), None, None));
    let (number, condition) = (unnamed(inner), unnamed(inner));
    let own_nodes = std::mem::take(&mut inner.nodes);
    let parts: Vec<_> = inner.inputs.drain(states..states + count).collect();
    for ((&whole, scan_axis), (part, _)) in scanned.iter().zip(&scan_axes).zip(parts) {
        let Some(whole) = whole else { bail!(InvalidModel, "an input is missing") };
        let captured = unnamed(inner);
        let mut index = Some(number.0);
        if scan_axis.is_reversed {
            let last = constant(inner, -1)?;
            index = helper(inner, node, "Sub", vec![last, index]);
        }
        let gather = inner.add_helper(node, "Gather", vec![Some(captured.0), index]);
        gather.attributes.insert("axis".into(), scan_axis.axis.into());
        gather.outputs = vec![Some(part)];
        body.captures.push(whole);
        inner.inputs.push(captured);
    }
    inner.nodes.extend(own_nodes);
    inner.outputs.insert(0, condition.clone());
    inner.inputs.splice(..0, [number, condition]);

    let mut extents = Vec::new();
    for (&whole, scan_axis) in scanned.iter().zip(&scan_axes) {
        let (shape, axis) = (helper(graph, node, "Shape", vec![whole]), constant(graph, [scan_axis.axis])?);
        extents.push(helper(graph, node, "Gather", vec![shape, axis]));
    }
    // The trip count is the Unique of the scanned extents. If they differ, it is more than one number, and is refused.
    let all = graph.add_helper(node, "Concat", extents);
    all.attributes.insert("axis".into(), 0.into());
    let all = all.outputs.clone();
    let extent = helper(graph, node, "Unique", all);
    node.inputs.splice(..0, [extent, None]);
    (node.operator, node.bodies) = ("Loop".into(), vec![body]);
    Ok(())
}
