//! Operators whose results depend on an element's coordinates.

use super::convert::stated_type;
use super::logic::{EQUAL, LESS_OR_EQUAL, compare, select};
use super::shape::{distinct_axes, extents};
use super::{Call, Operator, op};
use crate::base::error::{Result, ensure};
use crate::base::template::glsl;
use crate::base::tensor::DType;
use crate::ir::{ADD, Function, Ir, MUL, ResultBounds, Role, SUB, Value};

pub(super) const OPERATORS: &[Operator] = &[
    op("ConstantOfShape", constant_of_shape),
    op("Range", range),
    op("Trilu", trilu),
    op("EyeLike", eye_like),
    op("OneHot", one_hot),
];

/// The int64 numbers 0, 1, 2 ... along one axis of `shape`. The other axes have extent 1.
pub(super) fn iota(ir: &mut Ir, shape: &[usize], axis: usize) -> Result<Value> {
    let shape: Vec<_> = (0..shape.len()).map(|i| if i == axis { shape[i] } else { 1 }).collect();
    let count = Function::element(Role::View, glsl!("ops/count.glsl")).rereading();
    ir.apply(count.result_bounds(ResultBounds::Indices(shape[axis])).fold(|_, index| index as f64), DType::I64, &shape)
}

fn constant_of_shape(ir: &mut Ir, call: &Call) -> Result<Value> {
    let shape = extents(ir, call.input(0)?)?;
    let value = match call.tensor("value")? {
        Some(value) => {
            ensure!(value.len() == 1, "value has shape {:?}, but must be one number", value.shape());
            ir.constant(value.reshaped(&[])?)?
        }
        None => ir.scalar(DType::F32, 0.0)?,
    };
    ir.broadcast(value, &shape)
}

fn range(ir: &mut Ir, call: &Call) -> Result<Value> {
    let [start, limit, delta] = [call.scalar(ir, 0)?, call.scalar(ir, 1)?, call.scalar(ir, 2)?];
    let (first, end) = (ir.known(start)?, ir.known(limit)?);
    let is_whole = !start.dtype.is_float() && !limit.dtype.is_float();
    let span = if is_whole { (end.integer(0) - first.integer(0)) as f64 } else { end.get(0) - first.get(0) };
    let steps = span / ir.known(delta)?.get(0);
    ensure!(steps.is_finite(), "the range has no end");
    let indices = iota(ir, &[steps.ceil() as usize], 0)?;
    // float16 holds every whole number only up to 2,048.
    let indices = ir.cast(indices, if start.dtype == DType::F16 { DType::F32 } else { start.dtype })?;
    let offsets = ir.map(MUL, &[indices, delta])?;
    let values = ir.map(ADD, &[offsets, start])?;
    ir.cast(values, start.dtype)
}

/// The diagonal that each element of the last two axes is on: 0 for the main one, and more above it.
fn diagonals(ir: &mut Ir, x: Value) -> Result<Value> {
    let (rows, columns) = (iota(ir, x.shape(), x.axis(-2)?)?, iota(ir, x.shape(), x.axis(-1)?)?);
    ir.map(SUB, &[columns, rows])
}

fn trilu(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = call.input(0)?;
    let k = if call.optional(1).is_some() { call.scalar(ir, 1)? } else { ir.scalar(DType::I64, 0.0)? };
    let diagonals = diagonals(ir, x)?;
    let (low, high) = if call.flag("upper", true)? { (k, diagonals) } else { (diagonals, k) };
    let (kept, zero) = (compare(ir, LESS_OR_EQUAL, low, high)?, ir.scalar(x.dtype, 0.0)?);
    select(ir, kept, x, zero)
}

fn eye_like(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = call.input(0)?;
    ensure!(x.rank() == 2, "input {:?} must have 2 axes", x.shape());
    let (diagonals, k) = (diagonals(ir, x)?, ir.scalar(DType::I64, call.int("k")?.unwrap_or(0) as f64)?);
    let eye = compare(ir, EQUAL, diagonals, k)?;
    ir.cast(eye, stated_type(call, "dtype")?.unwrap_or(x.dtype))
}

fn one_hot(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (indices, depth, values) = (ir.cast(call.input(0)?, DType::I64)?, call.scalar(ir, 1)?, call.input(2)?);
    ensure!(values.shape() == [2], "values has shape {:?}, but must be two numbers", values.shape());
    let axis = distinct_axes(&[call.int("axis")?.unwrap_or(-1)], indices.rank() + 1)?[0];
    let (mut shape, depth) = (indices.shape().to_vec(), extents(ir, depth)?[0]);
    shape.insert(axis, 1);
    let indices = ir.reshape(indices, &shape)?;
    shape[axis] = depth;
    let (positions, depth) = (iota(ir, &shape, axis)?, ir.scalar(DType::I64, depth as f64)?);
    let (mut result, on) = (ir.slice(values, 0, 0, 1)?, ir.slice(values, 0, 1, 1)?);
    // A negative index counts from the end.
    for positions in [positions, ir.map(SUB, &[positions, depth])?] {
        let hit = compare(ir, EQUAL, indices, positions)?;
        result = select(ir, hit, on, result)?;
    }
    Ok(result)
}
