//! Mathematical functions of one number.

use super::{Call, Operator, op};
use crate::base::error::Result;
use crate::ir::maths::{ABS, ERF, NEG, RECIPROCAL, SQRT};
use crate::ir::{Elementwise, Ir, Value, elementwise};

pub(super) const OPERATORS: &[Operator] = &[
    op("Abs", |ir, call| ir.map(ABS, &[call.input(0)?])),
    op("Neg", |ir, call| ir.map(NEG, &[call.input(0)?])),
    op("Sign", |ir, call| ir.map(SIGN, &[call.input(0)?])),
    op("Ceil", |ir, call| float_unary(ir, call, elementwise("ceil", |x| x[0].ceil()))),
    op("Floor", |ir, call| float_unary(ir, call, FLOOR)),
    op("Round", |ir, call| float_unary(ir, call, elementwise("roundEven", |x| x[0].round_ties_even()))),
    op("Reciprocal", |ir, call| float_unary(ir, call, RECIPROCAL)),
    op("Sqrt", |ir, call| float_unary(ir, call, SQRT)),
    op("Exp", |ir, call| float_unary(ir, call, elementwise("op_exp", |x| x[0].exp()))),
    op("Log", |ir, call| float_unary(ir, call, LOG)),
    op("Erf", |ir, call| float_unary(ir, call, ERF)),
    op("Sin", |ir, call| float_unary(ir, call, elementwise("op_sin", |x| x[0].sin()))),
    op("Cos", |ir, call| float_unary(ir, call, elementwise("op_cos", |x| x[0].cos()))),
    op("Tan", |ir, call| float_unary(ir, call, elementwise("op_tan", |x| x[0].tan()))),
    op("Asin", |ir, call| float_unary(ir, call, elementwise("op_asin", |x| x[0].asin()))),
    op("Acos", |ir, call| float_unary(ir, call, elementwise("op_acos", |x| x[0].acos()))),
    op("Atan", |ir, call| float_unary(ir, call, elementwise("atan", |x| x[0].atan()))),
    op("Sinh", |ir, call| float_unary(ir, call, elementwise("op_sinh", |x| x[0].sinh()))),
    op("Cosh", |ir, call| float_unary(ir, call, elementwise("op_cosh", |x| x[0].cosh()))),
    op("Asinh", |ir, call| float_unary(ir, call, elementwise("op_asinh", |x| x[0].asinh()))),
    op("Acosh", |ir, call| float_unary(ir, call, elementwise("op_acosh", |x| x[0].acosh()))),
    op("Atanh", |ir, call| float_unary(ir, call, elementwise("op_atanh", |x| x[0].atanh()))),
];

pub(super) const FLOOR: Elementwise = elementwise("floor", |x| x[0].floor());
pub(super) const LOG: Elementwise = elementwise("op_log", |x| x[0].ln());
const SIGN: Elementwise = elementwise("op_sign", |x| if x[0] == 0.0 { 0.0 } else { x[0].signum() });

/// A function that only the floating-point types have.
pub(super) fn float_unary(ir: &mut Ir, call: &Call, function: Elementwise) -> Result<Value> {
    ir.map(function, &[call.float_input(0)?])
}
