//! Arithmetic and activations.

use super::{Call, Operator, op};
use crate::error::Result;
use crate::ir::{ADD, DIV, Elementwise, Ir, MUL, SUB, Value};

pub(super) const OPERATORS: &[Operator] = &[
    op("Add", |ir, call| binary(ir, call, ADD)),
    op("Sub", |ir, call| binary(ir, call, SUB)),
    op("Mul", |ir, call| binary(ir, call, MUL)),
    op("Div", |ir, call| binary(ir, call, DIV)),
    op("Relu", |ir, call| ir.map(RELU, &[call.input(0)?])),
    op("Sigmoid", |ir, call| ir.map(SIGMOID, &[call.float_input(0)?])),
];

const RELU: Elementwise = Elementwise { glsl: "op_relu", cpu: |x| x[0].max(0.0) };
const SIGMOID: Elementwise = Elementwise { glsl: "op_sigmoid", cpu: |x| 1.0 / (1.0 + (-x[0]).exp()) };

fn binary(ir: &mut Ir, call: &Call, function: Elementwise) -> Result<Value> {
    ir.map(function, &[call.input(0)?, call.input(1)?])
}
