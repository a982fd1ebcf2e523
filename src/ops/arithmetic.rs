//! Arithmetic on two or more tensors, with broadcasting.

use super::{Call, Operator, op};
use crate::base::error::Result;
use crate::base::tensor::DType;
use crate::graph::ALIGN_AXIS;
use crate::ir::maths::{MAX, MIN, POW, SQRT, SQUARE};
use crate::ir::{ADD, DIV, Elementwise, Ir, MUL, Number, SUB, Value, elementwise};

pub(super) const OPERATORS: &[Operator] = &[
    op("Add", |ir, call| binary(ir, call, ADD)),
    op("Sub", |ir, call| binary(ir, call, SUB)),
    op("Mul", |ir, call| binary(ir, call, MUL)),
    op("Div", |ir, call| binary(ir, call, DIV)),
    op("Mod", |ir, call| binary(ir, call, if call.flag("fmod", false)? { FMOD } else { MOD })),
    op("Pow", pow),
    op("Max", |ir, call| variadic(ir, call, MAX)),
    op("Min", |ir, call| variadic(ir, call, MIN)),
    op("Sum", |ir, call| variadic(ir, call, ADD)),
    op("Mean", |ir, call| variadic(ir, call, ADD).and_then(|sum| divide(ir, sum, call.inputs.len()))),
];

const FMOD: Elementwise = elementwise("op_fmod", |x| x[0] % x[1]);
const MOD: Elementwise = elementwise("op_mod", |x| {
    let rest = x[0] % x[1];
    if rest * x[1] < 0.0 { rest + x[1] } else { rest }
});

/// The two inputs, with the second reshaped if the node uses the broadcasting `axis` of an old opset.
pub(super) fn pair(ir: &mut Ir, call: &Call) -> Result<[Value; 2]> {
    let (a, b) = (call.input(0)?, call.input(1)?);
    match call.int(ALIGN_AXIS)? {
        Some(axis) if b.rank() < a.rank() && b.count() > 1 => {
            let mut shape = b.shape().to_vec();
            shape.resize(b.rank().max(a.rank() - a.axis(axis)?), 1);
            Ok([a, ir.reshape(b, &shape)?])
        }
        _ => Ok([a, b]),
    }
}

pub(super) fn binary(ir: &mut Ir, call: &Call, function: Elementwise) -> Result<Value> {
    let operands = pair(ir, call)?;
    ir.map(function, &operands)
}

fn variadic(ir: &mut Ir, call: &Call, function: Elementwise) -> Result<Value> {
    let inputs = call.all()?;
    inputs[1..].iter().try_fold(inputs[0], |total, &next| ir.map(function, &[total, next]))
}

/// Divides a sum by the number of its terms.
pub(super) fn divide(ir: &mut Ir, sum: Value, terms: usize) -> Result<Value> {
    let wide = match sum.number() {
        Number::Float => DType::F32,
        Number::Int => DType::I64,
        Number::Uint => DType::U64,
    };
    let terms = ir.scalar(wide, terms as f64)?;
    ir.map(DIV, &[sum, terms])
}

fn pow(ir: &mut Ir, call: &Call) -> Result<Value> {
    let [base, exponent] = pair(ir, call)?;
    // The usual exponents have forms that are exact, and cheaper.
    if exponent.count() == 1 && exponent.rank() <= base.rank() && ir.is_foldable(exponent) {
        match ir.known(exponent)?.get(0) {
            1.0 => return Ok(base),
            2.0 => return ir.map(SQUARE, &[base]),
            3.0 => return ir.map(SQUARE, &[base]).and_then(|square| ir.map(MUL, &[square, base])),
            0.5 if base.dtype.is_float() => return ir.map(SQRT, &[base]),
            _ => {}
        }
    }
    let is_real = base.dtype.is_float() || exponent.dtype.is_float();
    let exponent = if is_real { ir.cast_to_float(exponent)? } else { ir.cast(exponent, DType::I64)? };
    ir.map_to(base.dtype, POW, &[base, exponent])
}
