//! Operators that move elements, and those that read or make shapes.

use super::{Operator, many, one, same};
use crate::base::error::Result;
use crate::base::tensor::DType;
use crate::graph::{Attribute, ValueId};
use crate::import::tflite::operation::Operation;

pub(super) const OPERATORS: &[Operator] = &[
    one("RESHAPE", reshape).moving(),
    one("SQUEEZE", squeeze).moving(),
    same("EXPAND_DIMS", "Unsqueeze").moving(),
    one("TRANSPOSE", transpose).moving(),
    one("CONCATENATION", concatenate).moving(),
    one("PACK", pack).moving(),
    many("UNPACK", unpack).moving(),
    many("SPLIT", split).moving(),
    many("SPLIT_V", split_by_sizes).moving(),
    one("SLICE", slice).moving(),
    one("STRIDED_SLICE", strided_slice).moving(),
    one("REVERSE_V2", reverse).moving(),
    one("PAD", |op| pad(op, "constant")).moving(),
    one("PADV2", |op| pad(op, "constant")).moving(),
    one("MIRROR_PAD", mirror_pad).moving(),
    same("TILE", "Tile").moving(),
    same("BROADCAST_TO", "Expand").moving(),
    one("DEPTH_TO_SPACE", |op| blocks(op, "DepthToSpace")).moving(),
    one("SPACE_TO_DEPTH", |op| blocks(op, "SpaceToDepth")).moving(),
    one("SPACE_TO_BATCH_ND", space_to_batch).moving(),
    one("BATCH_TO_SPACE_ND", batch_to_space).moving(),
    one("GATHER", gather).moving(),
    same("GATHER_ND", "GatherND").moving(),
    one("EMBEDDING_LOOKUP", |op| op.inputs().and_then(|[indices, table]| op.node("Gather", &[table, indices], &[]))),
    one("SCATTER_ND", scatter),
    one("ONE_HOT", one_hot),
    one("WHERE", true_indices),
    same("SHAPE", "Shape"),
    one("RANK", |op| shape_of(op, 0).and_then(|shape| op.node("Size", &[shape], &[]))),
    one("BROADCAST_ARGS", broadcast_shapes),
    one("FILL", |op| op.inputs().and_then(|[shape, value]| op.node("Expand", &[value, shape], &[]))).moving(),
    one("ZEROS_LIKE", |op| shape_of(op, 0).and_then(|shape| zeros(op, shape))),
    same("RANGE", "Range"),
];

pub(super) fn has(name: &str) -> bool {
    OPERATORS.iter().any(|operator| operator.name == name)
}

fn shape_of(op: &mut Operation, input: usize) -> Result<ValueId> {
    let x = op.input(input)?;
    op.node("Shape", &[x], &[])
}

fn zeros(op: &mut Operation, shape: ValueId) -> Result<ValueId> {
    let dtype = op.result_type()?;
    let zero = op.number(dtype, 0.0)?;
    op.node("Expand", &[zero, shape], &[])
}

/// Old files have the shape among the options, where `[0]` stands for a scalar.
fn reshape(op: &mut Operation) -> Result<ValueId> {
    let shape = match op.declared(1) {
        Ok(declared) if declared.shape.len() == 1 => op.input(1)?,
        _ => op.options().ints(0).and_then(|shape| op.list(if shape == [0] { &[] } else { &shape }))?,
    };
    let x = op.input(0)?;
    op.node("Reshape", &[x, shape], &[("allowzero", 1.into())])
}

fn squeeze(op: &mut Operation) -> Result<ValueId> {
    let (x, axes) = (op.input(0)?, op.options().ints(0)?);
    let axes = op.distinct_axes(axes)?;
    op.node("Squeeze", &[x, axes], &[])
}

fn transpose(op: &mut Operation) -> Result<ValueId> {
    let (x, order) = (op.input(0)?, op.constant_ints(1)?);
    op.transpose(x, &order)
}

fn concatenate(op: &mut Operation) -> Result<ValueId> {
    let (parts, axis) = (op.all()?, op.int(0)?);
    let whole = op.node("Concat", &parts, &[("axis", axis.into())])?;
    op.fused(whole, 1)
}

fn pack(op: &mut Operation) -> Result<ValueId> {
    let axis = op.int(1)?;
    let (axes, mut parts) = (op.list(&[axis])?, op.all()?);
    for part in &mut parts {
        *part = op.node("Unsqueeze", &[*part, axes], &[])?;
    }
    op.node("Concat", &parts, &[("axis", axis.into())])
}

fn equal_parts(op: &mut Operation, input: usize, axis: i64) -> Result<Vec<ValueId>> {
    let (x, count) = (op.input(input)?, op.source.outputs.len());
    op.nodes("Split", &[Some(x)], &[("axis", axis.into())], count)
}

fn unpack(op: &mut Operation) -> Result<Vec<ValueId>> {
    let axis = op.int(1)?;
    let (axes, parts) = (op.list(&[axis])?, equal_parts(op, 0, axis)?);
    parts.into_iter().map(|part| op.node("Squeeze", &[part, axes], &[])).collect()
}

fn split(op: &mut Operation) -> Result<Vec<ValueId>> {
    let axis = op.constant_axis(0)?;
    equal_parts(op, 1, axis)
}

/// `other` wherever `list` is negative, and `own` elsewhere.
fn unless_negative(op: &mut Operation, list: ValueId, own: ValueId, other: ValueId) -> Result<ValueId> {
    let zero = op.number(DType::I64, 0.0)?;
    let is_negative = op.node("Less", &[list, zero], &[])?;
    op.node("Where", &[is_negative, other, own], &[])
}

/// A size of -1 takes what the others leave.
fn split_by_sizes(op: &mut Operation) -> Result<Vec<ValueId>> {
    let ([x, sizes], axis, count) = (op.inputs()?, op.constant_axis(2)?, op.source.outputs.len());
    let (sizes, shape, axes) = (op.cast(sizes, DType::I64)?, shape_of(op, 0)?, op.list(&[axis])?);
    let extent = op.node("Gather", &[shape, axes], &[])?;
    let stated = op.node("Relu", &[sizes], &[])?;
    let taken = op.node("ReduceSum", &[stated], &[])?;
    let rest = op.node("Sub", &[extent, taken], &[])?;
    let sizes = unless_negative(op, sizes, sizes, rest)?;
    op.nodes("Split", &[Some(x), Some(sizes)], &[("axis", axis.into())], count)
}

/// A size of -1 goes on to the end.
fn slice(op: &mut Operation) -> Result<ValueId> {
    let [x, starts, sizes] = op.inputs()?;
    let (starts, sizes, shape) = (op.cast(starts, DType::I64)?, op.cast(sizes, DType::I64)?, shape_of(op, 0)?);
    let ends = op.node("Add", &[starts, sizes], &[])?;
    let ends = unless_negative(op, sizes, ends, shape)?;
    op.node("Slice", &[x, starts, ends], &[])
}

fn strided_slice(op: &mut Operation) -> Result<ValueId> {
    let mut attributes: Vec<(&str, Attribute)> = vec![("offset", op.flag(5)?.into())];
    for (field, mask) in ["begin", "end", "ellipsis", "new_axis", "shrink"].into_iter().enumerate() {
        attributes.push((mask, op.int(field)?.into()));
    }
    let inputs = op.inputs::<4>()?;
    op.node("glownet.StridedSlice", &inputs, &attributes)
}

fn reverse(op: &mut Operation) -> Result<ValueId> {
    let (x, axes) = (op.input(0)?, op.constant_ints(1)?);
    reversed(op, x, &axes)
}

pub(super) fn reversed(op: &mut Operation, x: ValueId, axes: &[i64]) -> Result<ValueId> {
    let (back, ends) = (op.list(&vec![-1; axes.len()])?, op.list(&vec![i32::MIN.into(); axes.len()])?);
    let axes = op.list(axes)?;
    op.node("Slice", &[x, back, ends, axes, back], &[])
}

/// LiteRT lists (before, after) for each axis, while ONNX lists all the befores and then all the afters.
fn pad(op: &mut Operation, mode: &str) -> Result<ValueId> {
    let ([x, pairs], fill) = (op.inputs()?, op.optional(2)?);
    let widths = op.transpose(pairs, &[1, 0])?;
    Ok(op.nodes("Pad", &[Some(x), Some(widths), fill], &[("mode", mode.into())], 1)?[0])
}

fn mirror_pad(op: &mut Operation) -> Result<ValueId> {
    match op.options().get::<u8>(0)? {
        0 => pad(op, "reflect"),
        _ => op.inputs::<2>().and_then(|inputs| op.node("glownet.SymmetricPad", &inputs, &[])),
    }
}

fn blocks(op: &mut Operation, operator: &str) -> Result<ValueId> {
    let (x, side) = (op.planar(0)?, op.int(0)?);
    let y = op.node(operator, &[x], &[("blocksize", side.into())])?;
    op.interleaved(y)
}

/// Adds rows and columns of zeros, by a pair of widths for each.
fn pad_sides(op: &mut Operation, x: ValueId, pairs: ValueId) -> Result<ValueId> {
    let inputs = [Some(x), Some(op.transpose(pairs, &[1, 0])?), None, Some(op.list(&[1, 2])?)];
    Ok(op.nodes("Pad", &inputs, &[], 1)?[0])
}

fn space_to_batch(op: &mut Operation) -> Result<ValueId> {
    let inputs @ [x, _, pairs] = op.inputs()?;
    match op.source.outputs.first().is_some_and(|output| op.dilations.contains_key(output)) {
        true => pad_sides(op, x, pairs),
        false => op.node("glownet.SpaceToBatch", &inputs, &[]),
    }
}

fn batch_to_space(op: &mut Operation) -> Result<ValueId> {
    let inputs @ [x, _, crops] = op.inputs()?;
    match op.dilations.contains_key(&op.index(0)?) {
        true => op.node("Neg", &[crops], &[]).and_then(|pairs| pad_sides(op, x, pairs)),
        false => op.node("glownet.BatchToSpace", &inputs, &[]),
    }
}

fn gather(op: &mut Operation) -> Result<ValueId> {
    let (inputs, axis, batch) = (op.inputs::<2>()?, op.int(0)?, op.int(1)?);
    match batch {
        0 => op.node("Gather", &inputs, &[("axis", axis.into())]),
        _ => op.node("glownet.BatchGather", &inputs, &[("axis", axis.into()), ("batch_dims", batch.into())]),
    }
}

fn scatter(op: &mut Operation) -> Result<ValueId> {
    let [indices, updates, shape] = op.inputs()?;
    let zeros = zeros(op, shape)?;
    op.node("ScatterND", &[zeros, indices, updates], &[("reduction", "add".into())])
}

/// In LiteRT a negative index gives only off values, while in ONNX it would count from the end.
fn one_hot(op: &mut Operation) -> Result<ValueId> {
    let ([indices, depth, on, off], axis, single) = (op.inputs()?, op.int(0)?, op.list(&[1])?);
    let (indices, depth) = (op.cast(indices, DType::I64)?, op.cast(depth, DType::I64)?);
    let scalar = op.list(&[])?;
    let depth = op.node("Reshape", &[depth, scalar], &[])?;
    let indices = unless_negative(op, indices, indices, depth)?;
    let values = [op.node("Reshape", &[off, single], &[])?, op.node("Reshape", &[on, single], &[])?];
    let values = op.node("Concat", &values, &[("axis", 0.into())])?;
    op.node("OneHot", &[indices, depth, values], &[("axis", axis.into())])
}

fn true_indices(op: &mut Operation) -> Result<ValueId> {
    let x = op.input(0)?;
    let by_axis = op.node("NonZero", &[x], &[])?;
    op.transpose(by_axis, &[1, 0])
}

fn broadcast_shapes(op: &mut Operation) -> Result<ValueId> {
    let [first, second] = op.inputs()?;
    let like_first = zeros(op, first)?;
    let like_both = op.node("Expand", &[like_first, second], &[])?;
    op.node("Shape", &[like_both], &[])
}
