//! Operators that read a shape or give the same elements a new one.

use super::scope::{Outcome, Scope, Values};
use super::{Call, Operator, op, op_many, op_on_items};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::{DType, Tensor, element_count};
use crate::graph::Node;
use crate::ir::{Ir, Value};

pub(super) const OPERATORS: &[Operator] = &[
    op("Shape", shape),
    op("Size", |ir, call| ir.scalar(DType::I64, call.input(0)?.count() as f64)),
    op("Reshape", reshape),
    op("Flatten", flatten),
    op("Squeeze", squeeze),
    op("Unsqueeze", unsqueeze),
    op_on_items("Identity", identity),
    op_many("Dropout", dropout),
];

/// A shape or a list of lengths, from the elements of a tensor.
pub(super) fn extents(ir: &mut Ir, list: Value) -> Result<Vec<usize>> {
    let list = ir.known_ints(list)?;
    ensure!(list.iter().all(|&extent| extent >= 0), "{list:?} has a negative extent");
    Ok(list.into_iter().map(|extent| extent.try_into().unwrap_or(usize::MAX)).collect())
}

/// Axes as ONNX gives them, where negative ones count from the end. None may be given twice.
pub(super) fn distinct_axes(axes: &[i64], rank: usize) -> Result<Vec<usize>> {
    let (rank, mut distinct) = (rank as i64, Vec::new());
    for &axis in axes {
        ensure!((-rank..rank).contains(&axis), "axis {axis} is outside a tensor of {rank} axes");
        ensure!(!distinct.contains(&(axis.rem_euclid(rank) as usize)), "axes {axes:?} name an axis twice");
        distinct.push(axis.rem_euclid(rank) as usize);
    }
    Ok(distinct)
}

/// Drops axes of extent 1.
pub(super) fn drop_axes(ir: &mut Ir, x: Value, axes: &[usize]) -> Result<Value> {
    ensure!(axes.iter().all(|&axis| x.shape()[axis] == 1), "axes {axes:?} of {:?} are not all 1", x.shape());
    let kept = (0..x.rank()).filter(|axis| !axes.contains(axis));
    ir.reshape(x, &kept.map(|axis| x.shape()[axis]).collect::<Vec<_>>())
}

/// Identity, which takes a sequence too.
fn identity(_: &mut Scope, node: &Node, values: &Values) -> Result<Outcome> {
    Ok(Outcome::Done(vec![values.get(node.required_input(0)?)?.clone()]))
}

fn shape(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = call.input(0)?;
    let rank = x.rank() as i64;
    let index = |at: i64| (if at < 0 { at + rank } else { at }).clamp(0, rank) as usize;
    let range = index(call.int("start")?.unwrap_or(0))..index(call.int("end")?.unwrap_or(rank));
    let extents = x.shape().get(range).unwrap_or_default();
    ir.constant(Tensor::from_i64(&[extents.len()], extents.iter().map(|&extent| extent as i64).collect())?)
}

fn reshape(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, wanted) = (call.input(0)?, ir.known_ints(call.input(1)?)?);
    let copies_zero = !call.flag("allowzero", false)?;
    let (mut shape, mut free) = (Vec::new(), None);
    for (axis, &extent) in wanted.iter().enumerate() {
        shape.push(match extent {
            -1 if free.replace(axis).is_none() => 1,
            0 if copies_zero && axis < x.rank() => x.shape()[axis],
            0 if !copies_zero => 0,
            1.. => extent.try_into().unwrap_or(usize::MAX),
            _ => bail!(InvalidModel, "cannot reshape {:?} to {wanted:?}", x.shape()),
        });
    }
    if let Some(free) = free {
        let rest = element_count(&shape)?.max(1);
        ensure!(x.count().is_multiple_of(rest), "cannot reshape {:?} to {wanted:?}", x.shape());
        shape[free] = x.count() / rest;
    }
    ir.reshape(x, &shape)
}

fn flatten(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, axis) = (call.input(0)?, call.int("axis")?.unwrap_or(1));
    let (outer, inner) = x.shape().split_at(if axis == x.rank() as i64 { x.rank() } else { x.axis(axis)? });
    ir.reshape(x, &[outer.iter().product(), inner.iter().product()])
}

fn squeeze(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = call.input(0)?;
    let axes = match call.known_ints(ir, 1)?.filter(|axes| !axes.is_empty()) {
        Some(axes) => distinct_axes(&axes, x.rank())?,
        None => (0..x.rank()).filter(|&axis| x.shape()[axis] == 1).collect(),
    };
    drop_axes(ir, x, &axes)
}

fn unsqueeze(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, axes) = (call.input(0)?, ir.known_ints(call.input(1)?)?);
    let mut shape = vec![1; x.rank() + axes.len()];
    element_count(&shape)?;
    let added = distinct_axes(&axes, shape.len())?;
    let kept = shape.iter_mut().enumerate().filter(|(axis, _)| !added.contains(axis));
    kept.zip(x.shape()).for_each(|((_, to), from)| *to = *from);
    ir.reshape(x, &shape)
}

fn dropout(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    let mut is_zero = |input: Option<Value>, default| match input {
        Some(input) => ir.known_list(input).map(|tensor| tensor.values().all(|value| value == 0.0)),
        None => Ok(default),
    };
    if !is_zero(call.optional(2), true)? && !is_zero(call.optional(1), false)? {
        bail!(Unsupported, "training mode is not supported");
    }
    let (x, kept) = (call.input(0)?, ir.scalar(DType::Bool, 1.0)?);
    Ok(vec![x, ir.broadcast(kept, x.shape())?])
}
