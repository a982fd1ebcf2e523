//! Softmax, LogSoftmax and Hardmax.

use super::generate::iota;
use super::logic::{EQUAL, compare};
use super::reduce::index_of_extreme;
use super::unary::LOG;
use super::{Call, Operator, op};
use crate::base::error::Result;
use crate::graph::TRAILING_AXES;
use crate::ir::{Ir, Reduction, SUB, Statistic, Value};

pub(super) const OPERATORS: &[Operator] =
    &[op("Softmax", softmax), op("LogSoftmax", log_softmax), op("Hardmax", hardmax)];

fn input_and_axes(call: &Call) -> Result<(Value, Vec<usize>)> {
    let x = call.float_input(0)?;
    let axis = x.axis(call.int("axis")?.unwrap_or(-1))?;
    Ok((x, (axis..if call.flag(TRAILING_AXES, false)? { x.rank() } else { axis + 1 }).collect()))
}

fn softmax(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, axes) = input_and_axes(call)?;
    ir.normalise(Statistic::Softmax, x, &axes)
}

fn log_softmax(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, axes) = input_and_axes(call)?;
    let [peak, sum] = ir.max_and_exp_sum(x, &axes)?;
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
    let (best, indices) = (index_of_extreme(ir, rows, axis, Reduction::Max, false)?, iota(ir, &shape, axis)?);
    let is_best = compare(ir, EQUAL, indices, best)?;
    let y = ir.cast(is_best, x.dtype)?;
    ir.reshape(y, x.shape())
}
