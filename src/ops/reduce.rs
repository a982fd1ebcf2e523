//! The Reduce family, ArgMax and ArgMin, and running totals.

use std::rc::Rc;

use super::arithmetic::divide;
use super::generate::iota;
use super::logic::{EQUAL, compare, select};
use super::shape::{distinct_axes, drop_axes};
use super::unary::LOG;
use super::{Call, Operator, op};
use crate::base::error::{Result, ensure};
use crate::base::template::glsl;
use crate::base::tensor::DType;
use crate::ir::Reduction::{self, Max, Min, Product, Sum};
use crate::ir::maths::{ABS, SHIFTED_EXP, SQRT, SQUARE};
use crate::ir::{ADD, Elementwise, Fold, Function, Ir, ResultBounds, Role, Value, elementwise, strides};

pub(super) const OPERATORS: &[Operator] = &[
    op("ReduceMax", |ir, call| reduce(ir, call, |ir, x, axes| ir.reduce(Max, x, axes))),
    op("ReduceMin", |ir, call| reduce(ir, call, |ir, x, axes| ir.reduce(Min, x, axes))),
    op("ReduceSum", |ir, call| reduce(ir, call, |ir, x, axes| ir.reduce(Sum, x, axes))),
    op("ReduceProd", |ir, call| reduce(ir, call, |ir, x, axes| ir.reduce(Product, x, axes))),
    op("ReduceMean", |ir, call| reduce(ir, call, mean)),
    op("ReduceL1", |ir, call| reduce(ir, call, l1_norm)),
    op("ReduceL2", |ir, call| reduce(ir, call, l2_norm)),
    op("ReduceSumSquare", |ir, call| reduce(ir, call, |ir, x, axes| sum_of(ir, SQUARE, &[x], axes))),
    op("ReduceLogSum", |ir, call| reduce(ir, call, log_sum)),
    op("ReduceLogSumExp", |ir, call| reduce(ir, call, log_sum_exp)),
    op("ArgMax", |ir, call| arg_extreme(ir, call, Max)),
    op("ArgMin", |ir, call| arg_extreme(ir, call, Min)),
    op("CumSum", |ir, call| running(ir, call, Sum)),
    op("CumProd", |ir, call| running(ir, call, Product)),
];

const FINITE_OR_ZERO: Elementwise = elementwise("op_finite_or_zero", |x| if x[0].is_finite() { x[0] } else { 0.0 });

/// How many elements one level of a running total merges.
const RADIX: usize = 16;

/// `body` reduces the axes to extent 1.
fn reduce(ir: &mut Ir, call: &Call, body: fn(&mut Ir, Value, &[usize]) -> Result<Value>) -> Result<Value> {
    let x = call.input(0)?;
    let mut axes = distinct_axes(&call.known_ints(ir, 1)?.unwrap_or_default(), x.rank())?;
    if axes.is_empty() && !call.flag("noop_with_empty_axes", false)? {
        axes.extend(0..x.rank());
    }
    let mut y = body(ir, x, &axes)?;
    if !x.dtype.is_float() {
        y = ir.cast(y, x.dtype)?;
    }
    if call.flag("keepdims", true)? { Ok(y) } else { drop_axes(ir, y, &axes) }
}

/// The terms are never stored: the reduction computes them as it reads.
fn sum_of(ir: &mut Ir, term: Elementwise, operands: &[Value], axes: &[usize]) -> Result<Value> {
    let terms = ir.map(term, operands)?;
    ir.reduce(Sum, terms, axes)
}

fn mean(ir: &mut Ir, x: Value, axes: &[usize]) -> Result<Value> {
    // A sum may not fit a narrow type, though the mean does.
    let wide =
        if x.dtype.size() < 4 { ir.cast(x, if x.dtype.is_float() { DType::F32 } else { DType::I32 })? } else { x };
    let sum = ir.reduce(Sum, wide, axes)?;
    let mut mean = divide(ir, sum, axes.iter().map(|&axis| x.shape()[axis]).product())?;
    mean.dtype = x.dtype;
    Ok(mean)
}

pub(super) fn l1_norm(ir: &mut Ir, x: Value, axes: &[usize]) -> Result<Value> {
    sum_of(ir, ABS, &[x], axes)
}

pub(super) fn l2_norm(ir: &mut Ir, x: Value, axes: &[usize]) -> Result<Value> {
    let real = if x.dtype == DType::F64 { x } else { ir.cast(x, DType::F32)? };
    let sum = sum_of(ir, SQUARE, &[real], axes)?;
    ir.map_to(if x.dtype.is_float() { x.dtype } else { DType::F32 }, SQRT, &[sum])
}

fn log_sum(ir: &mut Ir, x: Value, axes: &[usize]) -> Result<Value> {
    let x = ir.cast_to_float(x)?;
    let sum = ir.reduce(Sum, x, axes)?;
    ir.map(LOG, &[sum])
}

fn log_sum_exp(ir: &mut Ir, x: Value, axes: &[usize]) -> Result<Value> {
    let x = ir.cast_to_float(x)?;
    let peak = ir.reduce(Max, x, axes)?;
    let shift = ir.map(FINITE_OR_ZERO, &[peak])?;
    let sum = sum_of(ir, SHIFTED_EXP, &[x, shift], axes)?;
    let log = ir.map(LOG, &[sum])?;
    ir.map(ADD, &[log, shift])
}

/// The first or last index along an axis that holds its extreme. It is in range even where there are NaNs.
pub(super) fn index_of_extreme(ir: &mut Ir, x: Value, axis: usize, extreme: Reduction, last: bool) -> Result<Value> {
    ensure!(x.shape()[axis] > 0, "axis {axis} of {:?} is empty", x.shape());
    let best = ir.reduce(extreme, x, &[axis])?;
    let (is_best, indices) = (compare(ir, EQUAL, x, best)?, iota(ir, x.shape(), axis)?);
    let otherwise = ir.scalar(DType::I64, if last { 0.0 } else { (x.shape()[axis] - 1) as f64 })?;
    let candidates = select(ir, is_best, indices, otherwise)?;
    ir.reduce(if last { Max } else { Min }, candidates, &[axis])
}

fn arg_extreme(ir: &mut Ir, call: &Call, extreme: Reduction) -> Result<Value> {
    let x = call.input(0)?;
    let axis = x.axis(call.int("axis")?.unwrap_or(0))?;
    let index = index_of_extreme(ir, x, axis, extreme, call.flag("select_last_index", false)?)?;
    if call.flag("keepdims", true)? { Ok(index) } else { drop_axes(ir, index, &[axis]) }
}

/// CumSum and CumProd, as a parallel scan. After each level, an element covers `RADIX` times as many inputs as before.
fn running(ir: &mut Ir, call: &Call, merge: Reduction) -> Result<Value> {
    let (mut x, axis) = (call.input(0)?, call.scalar(ir, 1)?);
    let axis = x.axis(ir.known_ints(axis)?[0])?;
    let (extent, stride) = (x.shape()[axis] as i64, strides(x.shape())[axis] as i64);
    let direction = if call.flag("reverse", false)? { 1 } else { -1 };
    let (mut first, mut covered) = (i64::from(call.flag("exclusive", false)?) * direction, 1);
    while covered < extent || first != 0 {
        let (gap, taps) = (covered * direction, ((extent + covered - 1) / covered).min(RADIX as i64));
        let identity = merge.identity(x.dtype);
        let level = Function::element(Role::Heavy, glsl!("ops/scan.glsl"))
            .indexed_input("x", x)
            .constant("MERGE", if merge == Sum { "+" } else { "*" })
            .constant("IDENTITY", identity as i32)
            .uniform("extent", extent as i32)
            .uniform("stride", stride as i32)
            .uniform("first", first as i32)
            .uniform("gap", gap as i32)
            .uniform("taps", taps as i32)
            .iterations(taps as usize)
            .result_bounds(ResultBounds::Elements { inputs: &["x"], reduction: merge, terms: taps as usize })
            .fold_as(Fold::Merged(
                merge,
                Rc::new(move |index| {
                    let position = index as i64 / stride % extent;
                    let offsets =
                        (0..taps).map(|tap| first + tap * gap).filter(|by| (0..extent).contains(&(position + by)));
                    offsets.map(|by| (index as i64 + by * stride) as usize).collect()
                }),
            ));
        x = ir.apply_precisely(level, x.dtype, x.shape())?;
        (first, covered) = (0, covered * RADIX as i64);
    }
    Ok(x)
}
