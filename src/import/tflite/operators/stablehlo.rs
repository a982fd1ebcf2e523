//! The StableHLO operators that the JAX and PyTorch converters emit, under StableHLO's names or LiteRT's.

use super::{Operator, one, same};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::MAX_RANK;
use crate::graph::{Attribute, ValueId};
use crate::import::tflite::operation::Operation;

pub(super) const OPERATORS: &[Operator] = &[
    one("ATAN2", |op| op.inputs::<2>().and_then(|inputs| op.node("glownet.Atan2", &inputs, &[]))),
    one("DILATE", dilate),
    one("DYNAMIC_UPDATE_SLICE", update_slice).moving(),
    one("RIGHT_SHIFT", shift_right),
    same("STABLEHLO_ADD", "Add"),
    same("STABLEHLO_AND", "And"),
    one("STABLEHLO_BROADCAST_IN_DIM", broadcast_to_axes).moving(),
    one("STABLEHLO_CBRT", cube_root),
    one("STABLEHLO_CLAMP", clamp).moving(),
    one("STABLEHLO_GATHER", gather).moving(),
    same("STABLEHLO_MAXIMUM", "Max"),
    same("STABLEHLO_MINIMUM", "Min"),
    same("STABLEHLO_MULTIPLY", "Mul"),
    one("STABLEHLO_PAD", pad).moving(),
    one("STABLEHLO_REDUCE_WINDOW", reduce_window),
    one("STABLEHLO_REMAINDER", remainder),
    one("STABLEHLO_SCATTER", scatter),
    one("STABLEHLO_SHIFT_LEFT", shift_left),
];

fn update_slice(op: &mut Operation) -> Result<ValueId> {
    let inputs = op.inputs::<3>()?;
    op.node("glownet.UpdateSlice", &inputs, &[])
}

fn shift_left(op: &mut Operation) -> Result<ValueId> {
    let inputs = op.inputs::<2>()?;
    op.node("BitShift", &inputs, &[("direction", "LEFT".into())])
}

/// LiteRT clamps the shift to one less than the type's width.
fn shift_right(op: &mut Operation) -> Result<ValueId> {
    let ([x, distance], bits) = (op.inputs()?, 8 * op.result_type()?.size());
    let distance = op.clip(distance, 0.0, (bits - 1) as f64)?;
    op.node("BitShift", &[x, distance], &[("direction", "RIGHT".into())])
}

fn remainder(op: &mut Operation) -> Result<ValueId> {
    let inputs = op.inputs::<2>()?;
    op.node("Mod", &inputs, &[("fmod", 1.into())])
}

fn cube_root(op: &mut Operation) -> Result<ValueId> {
    let (x, third) = (op.input(0)?, op.float(1.0 / 3.0)?);
    let (size, sign) = (op.node("Abs", &[x], &[])?, op.node("Sign", &[x], &[])?);
    let root = op.node("Pow", &[size, third], &[])?;
    op.node("Mul", &[root, sign], &[])
}

/// Unlike those of ONNX's Clip, its bounds may differ from one element to the next.
fn clamp(op: &mut Operation) -> Result<ValueId> {
    let [low, x, high] = op.inputs()?;
    let raised = op.node("Max", &[x, low], &[])?;
    op.node("Min", &[raised, high], &[])
}

/// Its option says which axis of the result each axis of the input becomes. Only the file has the result's shape.
fn broadcast_to_axes(op: &mut Operation) -> Result<ValueId> {
    let (x, indices) = (op.input(0)?, op.options().list::<i64, i64>(0)?);
    let result = op.declared_result()?;
    ensure!(result.signature.iter().all(|&extent| extent >= 0), "its result must have a fixed shape");
    let rank = result.shape.len();
    ensure!(indices.len() <= rank && rank <= MAX_RANK, "it cannot spread {} axes over {rank}", indices.len());
    let new_axes: Vec<i64> = (0..rank as i64).filter(|axis| !indices.contains(axis)).collect();
    ensure!(indices.len() + new_axes.len() == rank, "{indices:?} are not distinct axes of its result");

    let source_of = |axis: i64| indices.iter().position(|&index| index == axis).map(|source| source as i64);
    let order: Vec<i64> = (0..rank as i64).filter_map(source_of).collect();
    let (ordered, new_axes, shape) = (op.transpose(x, &order)?, op.list(&new_axes)?, op.list(&result.shape)?);
    let spaced = op.node("Unsqueeze", &[ordered, new_axes], &[])?;
    op.node("Expand", &[spaced, shape], &[])
}

/// An option that is a list of 64-bit integers.
fn longs(op: &Operation, field: usize) -> Result<Vec<i64>> {
    op.options().list::<i64, i64>(field)
}

fn dilate(op: &mut Operation) -> Result<ValueId> {
    let (inputs, spacing) = ([op.input(0)?, op.input(2)?], op.constant_ints(1)?);
    op.node("glownet.SpreadAndPad", &inputs, &[("spacing", spacing.into())])
}

fn pad(op: &mut Operation) -> Result<ValueId> {
    let (inputs, pads) = (op.inputs::<2>()?, [longs(op, 0)?, longs(op, 1)?].concat());
    let spacing: Vec<i64> = longs(op, 2)?.into_iter().map(|gap| gap.saturating_add(1)).collect();
    op.node("glownet.SpreadAndPad", &inputs, &[("pads", pads.into()), ("spacing", spacing.into())])
}

/// The ONNX operator that a reduction subgraph, named by an option, applies to its two inputs. It is `None` if the
/// subgraph just returns its second input.
fn merging(op: &Operation, field: usize) -> Result<Option<&'static str>> {
    let body = &op.file.subgraphs[op.source.subgraph(op.file, field)?];
    if let (&[first, second], &[result]) = (&body.inputs[..], &body.outputs[..]) {
        if body.operators.is_empty() && result == second {
            return Ok(None);
        }
        if let [only] = &body.operators[..]
            && (only.inputs == [Some(first), Some(second)] || only.inputs == [Some(second), Some(first)])
            && only.outputs == [result]
            // The first option of ADD and MUL is an activation, and the others have none.
            && only.options.get::<u8>(0)? == 0
        {
            let code = &op.file.codes[only.code];
            match (code.domain, code.name.trim_start_matches("STABLEHLO_")) {
                ("", "ADD") => return Ok(Some("Add")),
                ("", "MUL" | "MULTIPLY") => return Ok(Some("Mul")),
                ("", "MAXIMUM" | "LOGICAL_OR") => return Ok(Some("Max")),
                ("", "MINIMUM" | "LOGICAL_AND") => return Ok(Some("Min")),
                _ => {}
            }
        }
    }
    bail!(Unsupported, "its subgraph must be one sum, product, maximum or minimum of its two inputs")
}

fn reduce_window(op: &mut Operation) -> Result<ValueId> {
    let Some(merge) = merging(op, 5)? else { bail!(Unsupported, "its subgraph must merge its two inputs") };
    // The file has a pair of widths for each axis.
    let pairs = longs(op, 4)?;
    let pads: Vec<i64> = pairs.iter().step_by(2).chain(pairs.iter().skip(1).step_by(2)).copied().collect();
    let mut attributes = vec![("merge", merge.into()), ("pads", pads.into())];
    for (field, name) in ["sizes", "strides", "spacing", "dilations"].into_iter().enumerate() {
        attributes.push((name, longs(op, field)?.into()));
    }
    let inputs = op.inputs::<2>()?;
    op.node("glownet.ReduceWindow", &inputs, &attributes)
}

/// The four options, from `first` on, that say how indices place windows.
fn window_layout(op: &Operation, first: usize) -> Result<Vec<(&'static str, Attribute)>> {
    let mut attributes = vec![("vector_axis", op.options().get::<i64>(first + 3)?.into())];
    for (field, name) in (first..).zip(["window_axes", "dropped_axes", "indexed_axes"]) {
        attributes.push((name, longs(op, field)?.into()));
    }
    Ok(attributes)
}

fn gather(op: &mut Operation) -> Result<ValueId> {
    let (inputs, mut attributes) = (op.inputs::<2>()?, window_layout(op, 0)?);
    attributes.push(("sizes", longs(op, 4)?.into()));
    op.node("glownet.GatherWindows", &inputs, &attributes)
}

fn scatter(op: &mut Operation) -> Result<ValueId> {
    let (inputs, mut attributes) = (op.inputs::<3>()?, window_layout(op, 1)?);
    attributes.extend(merging(op, 6)?.map(|merge| ("merge", merge.into())));
    op.node("glownet.ScatterWindows", &inputs, &attributes)
}
