//! Activations.

use super::arithmetic::binary;
use super::unary::float_unary;
use super::{Call, Operator, op};
use crate::base::error::{Result, bail};
use crate::base::tensor::DType;
use crate::ir::maths::{GELU, GELU_TANH, MAX, MIN, RELU, SIGMOID, TANH, sigmoid};
use crate::ir::{Elementwise, Ir, Value, elementwise};

pub(super) const OPERATORS: &[Operator] = &[
    op("Relu", |ir, call| ir.map(RELU, &[call.input(0)?])),
    op("PRelu", |ir, call| binary(ir, call, PRELU)),
    op("LeakyRelu", |ir, call| with_parameters(ir, call, PRELU, &[("alpha", 0.01)])),
    op("ThresholdedRelu", |ir, call| with_parameters(ir, call, THRESHOLDED_RELU, &[("alpha", 1.0)])),
    op("Clip", clip),
    op("Sigmoid", |ir, call| float_unary(ir, call, SIGMOID)),
    op("Swish", |ir, call| with_parameters(ir, call, SWISH, &[("alpha", 1.0)])),
    op("HardSigmoid", |ir, call| with_parameters(ir, call, HARD_SIGMOID, &[("alpha", 0.2), ("beta", 0.5)])),
    op("HardSwish", |ir, call| float_unary(ir, call, HARD_SWISH)),
    op("Tanh", |ir, call| float_unary(ir, call, TANH)),
    op("Elu", |ir, call| with_parameters(ir, call, elementwise("op_elu", |x| elu(x[0], x[1])), &[("alpha", 1.0)])),
    op("Selu", |ir, call| with_parameters(ir, call, SELU, &[("alpha", 1.673_263_2), ("gamma", 1.050_701)])),
    op("Celu", |ir, call| with_parameters(ir, call, CELU, &[("alpha", 1.0)])),
    op("Softplus", |ir, call| float_unary(ir, call, elementwise("op_softplus", |x| softplus(x[0])))),
    op("Softsign", |ir, call| float_unary(ir, call, elementwise("op_softsign", |x| x[0] / (1.0 + x[0].abs())))),
    op("Mish", |ir, call| float_unary(ir, call, elementwise("op_mish", |x| x[0] * softplus(x[0]).tanh()))),
    op("Gelu", gelu),
    op("Shrink", |ir, call| with_parameters(ir, call, SHRINK, &[("lambd", 0.5), ("bias", 0.0)])),
];

const PRELU: Elementwise = elementwise("op_prelu", |x| if x[0] < 0.0 { x[0] * x[1] } else { x[0] });
const THRESHOLDED_RELU: Elementwise = elementwise("op_thresholded_relu", |x| if x[0] > x[1] { x[0] } else { 0.0 });
const CLIP: Elementwise = elementwise("op_clip", |x| x[0].max(x[1]).min(x[2]));
const SWISH: Elementwise = elementwise("op_swish", |x| x[0] * sigmoid(x[0] * x[1]));
const HARD_SIGMOID: Elementwise = elementwise("op_hard_sigmoid", |x| (x[0] * x[1] + x[2]).clamp(0.0, 1.0));
const HARD_SWISH: Elementwise = elementwise("op_hard_swish", |x| x[0] * (x[0] / 6.0 + 0.5).clamp(0.0, 1.0));
const SELU: Elementwise = elementwise("op_selu", |x| x[2] * elu(x[0], x[1]));
const CELU: Elementwise = elementwise("op_celu", |x| x[0].max(0.0) + (x[1] * ((x[0] / x[1]).exp() - 1.0)).min(0.0));
const SHRINK: Elementwise = elementwise("op_shrink", |x| match x[0] {
    low if low < -x[1] => low + x[2],
    high if high > x[1] => high - x[2],
    _ => 0.0,
});

fn elu(x: f64, alpha: f64) -> f64 {
    if x < 0.0 { alpha * (x.exp() - 1.0) } else { x }
}

fn softplus(x: f64) -> f64 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

/// A function of the input and of some attributes, given with their defaults.
fn with_parameters(ir: &mut Ir, call: &Call, function: Elementwise, attributes: &[(&str, f32)]) -> Result<Value> {
    let x = call.input(0)?;
    let mut operands = vec![ir.cast_to_float(x)?];
    for &(name, default) in attributes {
        operands.push(ir.scalar(DType::F32, call.float(name)?.unwrap_or(default).into())?);
    }
    let y = ir.map(function, &operands)?;
    ir.cast(y, x.dtype)
}

fn clip(ir: &mut Ir, call: &Call) -> Result<Value> {
    let mut bound = |index| call.optional(index).map(|_| call.scalar(ir, index)).transpose();
    let (x, bounds) = (call.input(0)?, [bound(1)?, bound(2)?]);
    match bounds {
        [Some(low), Some(high)] => ir.map(CLIP, &[x, low, high]),
        [Some(low), None] => ir.map(MAX, &[x, low]),
        [None, Some(high)] => ir.map(MIN, &[x, high]),
        [None, None] => Ok(x),
    }
}

fn gelu(ir: &mut Ir, call: &Call) -> Result<Value> {
    match call.text("approximate")?.unwrap_or("none") {
        "none" => float_unary(ir, call, GELU),
        "tanh" => float_unary(ir, call, GELU_TANH),
        other => bail!(InvalidModel, "approximate {other:?} is unknown"),
    }
}
