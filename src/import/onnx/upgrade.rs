//! Rewrites the nodes of older opsets as the newest one would have them.
//!
//! Two old behaviours depend on a tensor's rank, which is not known yet, so they become the attributes `ALIGN_AXIS` and
//! `TRAILING_AXES`. Two more need no rewriting, since a weight's shape identifies them: GroupNormalization-18's scale
//! for each group, and BatchNormalization's `spatial = 0`.

use super::helpers::{as_tensor, constant, helper};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::{MAX_RANK, Tensor};
use crate::graph::{ALIGN_AXIS, Attribute, Graph, Node, TRAILING_AXES};

const OLDEST_OPSET: i64 = 6;
const ALWAYS: i64 = i64::MAX;

enum Change {
    /// These attributes became the inputs after the first.
    Inputs(&'static [&'static str]),
    /// Changes the node. It may add nodes to the graph, which then run before it.
    Rewrite(fn(&mut Node, &mut Graph) -> Result<()>),
}
use Change::{Inputs, Rewrite};

/// Operators, the opset that changed them, and how. Every row that fits is applied, in order.
const CHANGES: &[(&str, i64, Change)] = &[
    ("Clip", 11, Inputs(&["min", "max"])),
    ("Pad", 11, Inputs(&["pads", "value"])),
    ("Slice", 10, Inputs(&["starts", "ends", "axes"])),
    ("Split", 13, Inputs(&["split"])),
    ("Squeeze Unsqueeze ReduceSum", 13, Inputs(&["axes"])),
    ("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceSumSquare", 18, Inputs(&["axes"])),
    ("ReduceMax ReduceMean ReduceMin ReduceProd", 18, Inputs(&["axes"])),
    ("Dropout", 12, Inputs(&["ratio"])),
    ("TopK", 10, Rewrite(top_k)),
    ("Add Sub Mul Div Pow And Or Xor Equal Greater Less", 7, Rewrite(explicit_broadcast)),
    ("PRelu", 7, Rewrite(|node, _| set(node, ALIGN_AXIS, 1))),
    ("Softmax LogSoftmax Hardmax", 13, Rewrite(flattening)),
    ("MeanVarianceNormalization", 9, Rewrite(mean_and_variance)),
    ("RoiAlign", 16, Rewrite(|node, _| default(node, "coordinate_transformation_mode", "output_half_pixel"))),
    ("GridSample", 20, Rewrite(mode_names)),
    ("DFT", 20, Rewrite(|node, _| default(node, "axis", 1))),
    ("DFT", 20, Inputs(&["dft_length", "axis"])),
    ("Upsample", 7, Rewrite(upsample_scales)),
    ("Upsample", 9, Inputs(&["scales"])),
    ("Resize", 11, Rewrite(resize)),
    ("Upsample", ALWAYS, Rewrite(|node, graph| mode_names(node, graph).and_then(|()| asymmetric(node, "floor")))),
    ("Affine", ALWAYS, Rewrite(|node, graph| scale_and_shift(node, graph, "alpha", "beta"))),
    ("ImageScaler Scale", ALWAYS, Rewrite(|node, graph| scale_and_shift(node, graph, "scale", "bias"))),
    ("Crop", ALWAYS, Rewrite(crop)),
    ("DynamicSlice", ALWAYS, Rewrite(|node, _| rename(node, "Slice"))),
];

pub(super) fn upgrade(graph: &mut Graph, opset: Option<i64>) -> Result<()> {
    for mut node in std::mem::take(&mut graph.nodes) {
        let version = match opset {
            _ if !node.domain.is_empty() => {
                graph.nodes.push(node);
                continue;
            }
            None => bail!(InvalidModel, "the model declares no opset; the file may be truncated"),
            Some(old @ ..OLDEST_OPSET) => bail!(Unsupported, "opset {old} is too old; convert it to 6 or newer"),
            Some(version) => version,
        };
        upgrade_node(&mut node, graph, version).map_err(|error| error.within(&node))?;
        if node.is("Loop") || node.is("Scan") {
            let place = node.to_string();
            super::loops::add(node, graph, version).map_err(|error| error.within(place))?;
        } else {
            graph.nodes.push(node);
        }
    }
    Ok(())
}

fn upgrade_node(node: &mut Node, graph: &mut Graph, opset: i64) -> Result<()> {
    for (operators, since, change) in CHANGES {
        if opset >= *since || !operators.split(' ').any(|operator| operator == node.operator) {
            continue;
        }
        match change {
            Rewrite(rewrite) => rewrite(node, graph)?,
            Inputs(names) => {
                for (index, name) in (1..).zip(*names) {
                    if let Some(attribute) = node.attributes.get(*name).cloned() {
                        node.inputs.resize(node.inputs.len().max(index + 1), None);
                        node.inputs[index] = Some(graph.add_constant(as_tensor(attribute)?));
                    }
                }
            }
        }
    }
    Ok(())
}

fn set(node: &mut Node, name: &str, value: impl Into<Attribute>) -> Result<()> {
    node.attributes.insert(name.into(), value.into());
    Ok(())
}

fn default(node: &mut Node, name: &str, value: impl Into<Attribute>) -> Result<()> {
    if node.attributes.contains_key(name) { Ok(()) } else { set(node, name, value) }
}

fn rename(node: &mut Node, operator: &str) -> Result<()> {
    node.operator = operator.into();
    Ok(())
}

fn top_k(node: &mut Node, graph: &mut Graph) -> Result<()> {
    if let Some(k) = node.int("k")? {
        node.inputs.push(constant(graph, [k])?);
    }
    Ok(())
}

fn explicit_broadcast(node: &mut Node, _: &mut Graph) -> Result<()> {
    match node.int("axis")? {
        Some(axis) if node.flag("broadcast", false)? => set(node, ALIGN_AXIS, axis),
        _ => Ok(()),
    }
}

fn flattening(node: &mut Node, _: &mut Graph) -> Result<()> {
    default(node, "axis", 1)?;
    set(node, TRAILING_AXES, 1)
}

fn mean_and_variance(node: &mut Node, graph: &mut Graph) -> Result<()> {
    let axes: &[i64] = if node.flag("across_channels", false)? { &[0, 1, 2, 3] } else { &[0, 2, 3] };
    if node.flag("normalize_variance", true)? {
        return set(node, "axes", axes);
    }
    let (x, axes) = (node.inputs.first().copied().flatten(), constant(graph, axes)?);
    node.inputs = vec![x, helper(graph, node, "ReduceMean", vec![x, axes])];
    rename(node, "Sub")
}

fn mode_names(node: &mut Node, _: &mut Graph) -> Result<()> {
    match node.text("mode")? {
        Some("bilinear") => set(node, "mode", "linear"),
        Some("bicubic") => set(node, "mode", "cubic"),
        _ => Ok(()),
    }
}

fn upsample_scales(node: &mut Node, _: &mut Graph) -> Result<()> {
    match (node.float("height_scale")?, node.float("width_scale")?) {
        (Some(height), Some(width)) => set(node, "scales", [1.0, 1.0, height, width]),
        _ => Ok(()),
    }
}

/// Makes a Resize of a node whose inputs are a tensor and its scales.
fn asymmetric(node: &mut Node, rounding: &str) -> Result<()> {
    ensure!(matches!(node.inputs[..], [Some(_), Some(_)]), "it needs an input and scales");
    node.inputs.insert(1, None);
    set(node, "coordinate_transformation_mode", "asymmetric")?;
    set(node, "nearest_mode", rounding)?;
    rename(node, "Resize")
}

/// The nearest mode of Resize-10 rounds down on axes that grow, and up on those that shrink.
fn resize(node: &mut Node, graph: &mut Graph) -> Result<()> {
    asymmetric(node, "floor")?;
    let scales = node.inputs[2];
    // The reader numbers constants in the order in which it adds them.
    let place = graph.constants.binary_search_by_key(&scales, |(value, _)| Some(*value));
    let only_grows = place.is_ok_and(|place| graph.constants[place].1.values().take(MAX_RANK).all(|v| v >= 1.0));
    if node.text("mode")?.unwrap_or("nearest") != "nearest" || only_grows {
        return Ok(());
    }
    let one = constant(graph, 1.0)?;
    let [down, up] = ["Min", "Max"].map(|operator| helper(graph, node, operator, vec![scales, one]));
    let outputs = vec![Some(graph.new_value())];
    let mut shrink = Node { inputs: vec![node.inputs[0], None, down], outputs, ..node.clone() };
    set(&mut shrink, "nearest_mode", "ceil")?;
    node.inputs = vec![shrink.outputs[0], None, up];
    graph.nodes.push(shrink);
    Ok(())
}

fn scale_and_shift(node: &mut Node, graph: &mut Graph, scale: &str, shift: &str) -> Result<()> {
    ensure!(node.inputs.len() == 1, "it needs one input");
    let scale = constant(graph, node.float(scale)?.unwrap_or(1.0))?;
    let shift = match node.floats(shift)?.unwrap_or_default() {
        [] => constant(graph, 0.0)?,
        &[shift] => constant(graph, shift)?,
        shifts => Some(graph.add_constant(Tensor::from_f32(&[shifts.len(), 1, 1], shifts.to_vec())?)),
    };
    node.inputs = vec![helper(graph, node, "Mul", vec![node.inputs[0], scale]), shift];
    rename(node, "Add")
}

fn crop(node: &mut Node, graph: &mut Graph) -> Result<()> {
    let Some(&[left @ 0..=i64::MAX, top @ 0..=i64::MAX, right @ 0..=i64::MAX, bottom @ 0..=i64::MAX]) =
        node.ints("border")?
    else {
        bail!(InvalidModel, "border must be four numbers, none of them negative");
    };
    let ends = match node.ints("scale")?.unwrap_or_default() {
        [] => [bottom, right].map(|border| if border == 0 { i64::MAX } else { -border }),
        &[height, width] if height.min(width) >= 0 => [top.saturating_add(height), left.saturating_add(width)],
        _ => bail!(InvalidModel, "scale must be a height and a width"),
    };
    for list in [[top, left], ends, [2, 3]] {
        node.inputs.push(constant(graph, list)?);
    }
    rename(node, "Slice")
}
