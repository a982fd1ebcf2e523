//! Comparison, logic and bits.

use super::arithmetic::pair;
use super::{Call, Operator, op};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::DType;
use crate::ir::maths::{IS_NAN, WHERE};
use crate::ir::{Elementwise, Ir, Value, elementwise};

pub(super) const OPERATORS: &[Operator] = &[
    op("Equal", |ir, call| pair(ir, call).and_then(|[a, b]| compare(ir, EQUAL, a, b))),
    op("Less", |ir, call| pair(ir, call).and_then(|[a, b]| compare(ir, LESS, a, b))),
    op("Greater", |ir, call| pair(ir, call).and_then(|[a, b]| compare(ir, LESS, b, a))),
    op("LessOrEqual", |ir, call| pair(ir, call).and_then(|[a, b]| compare(ir, LESS_OR_EQUAL, a, b))),
    op("GreaterOrEqual", |ir, call| pair(ir, call).and_then(|[a, b]| compare(ir, LESS_OR_EQUAL, b, a))),
    op("IsNaN", |ir, call| ir.map_to(DType::Bool, IS_NAN, &[call.float_input(0)?])),
    op("IsInf", is_inf),
    op("Where", |ir, call| select(ir, call.input(0)?, call.input(1)?, call.input(2)?)),
    op("Not", |ir, call| ir.map(NOT, &[truth(call.input(0)?)?])),
    op("And", |ir, call| bitwise(ir, call, AND)),
    op("Or", |ir, call| bitwise(ir, call, OR)),
    op("Xor", |ir, call| bitwise(ir, call, XOR)),
    op("BitwiseNot", |ir, call| ir.map(INVERT, &[integer(call.input(0)?)?])),
    op("BitwiseAnd", |ir, call| bitwise(ir, call, AND)),
    op("BitwiseOr", |ir, call| bitwise(ir, call, OR)),
    op("BitwiseXor", |ir, call| bitwise(ir, call, XOR)),
    op("BitShift", bit_shift),
];

pub(super) const EQUAL: Elementwise = elementwise("op_equal", |x| (x[0] == x[1]).into());
pub(super) const LESS: Elementwise = elementwise("op_less", |x| (x[0] < x[1]).into());
pub(super) const LESS_OR_EQUAL: Elementwise = elementwise("op_less_or_equal", |x| (x[0] <= x[1]).into());
const IS_INF: Elementwise =
    elementwise("op_is_inf", |x| if x[0].is_infinite() { x[if x[0] < 0.0 { 1 } else { 2 }] } else { 0.0 });
const NOT: Elementwise = elementwise("op_not", |x| 1.0 - x[0]);
const INVERT: Elementwise = elementwise("op_invert", |x| -1.0 - x[0]);
const AND: Elementwise = elementwise("op_and", |x| (x[0] as i64 & x[1] as i64) as f64);
pub(super) const OR: Elementwise = elementwise("op_or", |x| (x[0] as i64 | x[1] as i64) as f64);
const XOR: Elementwise = elementwise("op_xor", |x| (x[0] as i64 ^ x[1] as i64) as f64);
pub(super) const SHIFT_LEFT: Elementwise =
    elementwise("op_shift_left", |x| (x[0] as i64).unbounded_shl(x[1] as u32) as f64);
pub(super) const SHIFT_RIGHT: Elementwise =
    elementwise("op_shift_right", |x| (x[0] as i64).unbounded_shr(x[1] as u32) as f64);

fn truth(x: Value) -> Result<Value> {
    ensure!(x.dtype == DType::Bool, "an input is {}, but must be bool", x.dtype);
    Ok(x)
}

pub(super) fn integer(x: Value) -> Result<Value> {
    ensure!(!x.dtype.is_float(), "an input is {}, but must hold integers", x.dtype);
    Ok(x)
}

pub(super) fn check_same_type(a: Value, b: Value) -> Result<()> {
    ensure!(a.number() == b.number(), "inputs are {} and {}, but must have one type", a.dtype, b.dtype);
    Ok(())
}

pub(super) fn compare(ir: &mut Ir, test: Elementwise, a: Value, b: Value) -> Result<Value> {
    check_same_type(a, b)?;
    ir.map_to(DType::Bool, test, &[a, b])
}

/// `a` where the condition holds, and `b` elsewhere.
pub(super) fn select(ir: &mut Ir, condition: Value, a: Value, b: Value) -> Result<Value> {
    check_same_type(a, b)?;
    ir.map_to(a.dtype, WHERE, &[truth(condition)?, a, b])
}

fn bitwise(ir: &mut Ir, call: &Call, function: Elementwise) -> Result<Value> {
    let [a, b] = pair(ir, call)?;
    ir.map(function, &[integer(a)?, b])
}

fn bit_shift(ir: &mut Ir, call: &Call) -> Result<Value> {
    match call.text("direction")?.unwrap_or_default() {
        "LEFT" => bitwise(ir, call, SHIFT_LEFT),
        "RIGHT" => bitwise(ir, call, SHIFT_RIGHT),
        other => bail!(InvalidModel, "direction {other:?} is unknown"),
    }
}

fn is_inf(ir: &mut Ir, call: &Call) -> Result<Value> {
    let negative = ir.scalar(DType::Bool, call.flag("detect_negative", true)?.into())?;
    let positive = ir.scalar(DType::Bool, call.flag("detect_positive", true)?.into())?;
    ir.map_to(DType::Bool, IS_INF, &[call.float_input(0)?, negative, positive])
}
