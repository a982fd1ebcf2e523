//! Lists of tensors. A list is known while planning, so these take no pass.

use super::concat::join;
use super::scope::{Outcome, Scope, Values};
use super::shape::extents;
use super::{Operator, op_on_items};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::DType;
use crate::graph::{Item, Node, WHEN_EMPTY, check_node_count};
use crate::ir::{Ir, Value};

pub(super) const OPERATORS: &[Operator] = &[
    op_on_items("SequenceEmpty", |_, _, _| sequence(Vec::new())),
    op_on_items("SequenceConstruct", |_, node, values| {
        sequence((0..node.inputs.len()).map(|index| tensor_input(node, values, index)).collect::<Result<_>>()?)
    }),
    op_on_items("SequenceLength", |scope, node, values| {
        tensor(scope.ir.scalar(DType::I64, first_input(node, values)?.len() as f64)?)
    }),
    op_on_items("SequenceAt", |scope, node, values| {
        let list = first_input(node, values)?;
        tensor(list[position(scope.ir, Some(tensor_input(node, values, 1)?), list.len(), 0)?])
    }),
    op_on_items("SequenceInsert", |scope, node, values| {
        let mut list = copy(scope.ir, first_input(node, values)?)?;
        let position = position(scope.ir, values.tensor(node.input(2))?, list.len(), 1)?;
        list.insert(position, tensor_input(node, values, 1)?);
        sequence(list)
    }),
    op_on_items("SequenceErase", |scope, node, values| {
        let mut list = copy(scope.ir, first_input(node, values)?)?;
        list.remove(position(scope.ir, values.tensor(node.input(1))?, list.len(), 0)?);
        sequence(list)
    }),
    op_on_items("SplitToSequence", split),
    op_on_items("ConcatFromSequence", concat),
];

fn sequence(list: Vec<Value>) -> Result<Outcome> {
    Ok(Outcome::Done(vec![Item::Sequence(list)]))
}

fn tensor(value: Value) -> Result<Outcome> {
    Ok(Outcome::Done(vec![Item::Tensor(value)]))
}

fn tensor_input(node: &Node, values: &Values, index: usize) -> Result<Value> {
    values.get(node.required_input(index)?)?.tensor().copied()
}

fn first_input<'a>(node: &Node, values: &'a Values) -> Result<&'a [Value]> {
    let Item::Sequence(list) = values.get(node.required_input(0)?)? else {
        bail!(InvalidModel, "its first input must be a sequence")
    };
    Ok(list)
}

/// Copies a sequence, and charges the work budget: a handle takes as much memory as twenty elements.
fn copy(ir: &mut Ir, list: &[Value]) -> Result<Vec<Value>> {
    ir.charge_budget(20 * list.len())?;
    Ok(list.to_vec())
}

/// An index into a sequence, which may be up to `beyond` past its last item. With no input, it is the last valid index.
fn position(ir: &mut Ir, input: Option<Value>, length: usize, beyond: usize) -> Result<usize> {
    let (length, end) = (length as i64, (length + beyond) as i64);
    match input.map_or(Ok(vec![end - 1]), |input| ir.known_ints(input))?[..] {
        [index] if (-length..end).contains(&index) => Ok(if index < 0 { index + length } else { index } as usize),
        ref index => bail!(InvalidModel, "position {index:?} is outside a sequence of {length}"),
    }
}

fn split(scope: &mut Scope, node: &Node, values: &Values) -> Result<Outcome> {
    let (ir, x, split) = (&mut *scope.ir, tensor_input(node, values, 0)?, values.tensor(node.input(1))?);
    let axis = x.axis(node.int("axis")?.unwrap_or(0))?;
    let extent = x.shape()[axis];
    let lengths = match split {
        Some(lengths) if lengths.rank() > 0 => extents(ir, lengths)?,
        each => {
            let each = each.map_or(Ok(vec![1]), |each| extents(ir, each))?[0];
            ensure!(each > 0, "the length of a part must not be 0");
            check_node_count(extent.div_ceil(each), "tensors in a sequence")?;
            (0..extent).step_by(each).map(|start| each.min(extent - start)).collect()
        }
    };
    // PyTorch writes `unbind` with a length of 1, and onnxruntime then drops the axis too.
    let are_single = split.is_none_or(|each| each.rank() == 0) && lengths.iter().all(|&length| length == 1);
    let keeps_axis = !are_single || node.flag("keepdims", true)?;
    let (mut parts, mut start) = (Vec::new(), 0);
    for &length in &lengths {
        let part = ir.slice(x, axis, start, length)?;
        let without_axis = [&x.shape()[..axis], &x.shape()[axis + 1..]].concat();
        parts.push(if keeps_axis { part } else { ir.reshape(part, &without_axis)? });
        start += length;
    }
    ensure!(start == extent, "{lengths:?} does not cut an axis of {extent}");
    sequence(parts)
}

fn concat(scope: &mut Scope, node: &Node, values: &Values) -> Result<Outcome> {
    let (ir, Some(axis)) = (&mut *scope.ir, node.int("axis")?) else {
        bail!(InvalidModel, "attribute axis is missing")
    };
    let mut parts = copy(ir, first_input(node, values)?)?;
    if parts.is_empty() {
        let Some(empty) = node.tensor(WHEN_EMPTY)? else { bail!(InvalidModel, "the sequence is empty") };
        return tensor(ir.constant(empty.clone())?);
    }
    if node.flag("new_axis", false)? {
        for part in &mut parts {
            let (mut shape, rank) = (part.shape().to_vec(), part.rank() as i64 + 1);
            ensure!((-rank..rank).contains(&axis), "axis {axis} cannot be added to shape {shape:?}");
            shape.insert(axis.rem_euclid(rank) as usize, 1);
            *part = ir.reshape(*part, &shape)?;
        }
    }
    tensor(join(ir, parts, axis)?)
}
