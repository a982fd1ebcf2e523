//! Softmax and its kin.

use super::generate::places;
use super::logic::{EQUAL, compare};
use super::reduce::{SHIFTED_EXP, place_of_extreme, sum_of};
use super::unary::LOG;
use super::{Call, Operator, op};
use crate::error::Result;
use crate::ir::{DIV, Ir, Reduction, SUB, Value};
use crate::onnx::TRAILING_AXES;

pub(super) const OPERATORS: &[Operator] =
    &[op("Softmax", softmax), op("LogSoftmax", log_softmax), op("Hardmax", hardmax)];

fn input_and_axes(call: &Call) -> Result<(Value, Vec<usize>)> {
    let x = call.float_input(0)?;
    let axis = x.axis(call.int("axis")?.unwrap_or(-1))?;
    Ok((x, (axis..if call.flag(TRAILING_AXES, false)? { x.rank() } else { axis + 1 }).collect()))
}

/// The input, its maximum, and the sum of the exponentials of their differences, none of which can overflow.
fn peak_and_sum(ir: &mut Ir, call: &Call) -> Result<[Value; 3]> {
    let (x, axes) = input_and_axes(call)?;
    let peak = ir.reduce(Reduction::Max, x, &axes)?;
    Ok([x, peak, sum_of(ir, SHIFTED_EXP, &[x, peak], &axes)?])
}

fn softmax(ir: &mut Ir, call: &Call) -> Result<Value> {
    let [x, peak, sum] = peak_and_sum(ir, call)?;
    // Computing these a second time is cheaper than a pass that stores them.
    let exponentials = ir.map(SHIFTED_EXP, &[x, peak])?;
    ir.map(DIV, &[exponentials, sum])
}

fn log_softmax(ir: &mut Ir, call: &Call) -> Result<Value> {
    let [x, peak, sum] = peak_and_sum(ir, call)?;
    let (shifted, log) = (ir.map(SUB, &[x, peak])?, ir.map(LOG, &[sum])?);
    ir.map(SUB, &[shifted, log])
}

fn hardmax(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, axes) = input_and_axes(call)?;
    if x.count() == 0 {
        return Ok(x);
    }
    let (axis, mut shape) = (axes[0], x.shape().to_vec());
    shape[axis] = shape.drain(axis + 1..axis + axes.len()).product::<usize>() * x.shape()[axis];
    let rows = ir.reshape(x, &shape)?;
    let (best, places) = (place_of_extreme(ir, rows, axis, Reduction::Max, false)?, places(ir, &shape, axis)?);
    let is_best = compare(ir, EQUAL, places, best)?;
    let y = ir.cast(is_best, x.dtype)?;
    ir.reshape(y, x.shape())
}
