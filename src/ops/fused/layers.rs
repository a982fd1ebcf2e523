//! Convolutions and products with an activation or a scale, and the GELUs.

use super::plus;
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::DType;
use crate::graph::Attribute;
use crate::ir::maths::{SILU, TANH};
use crate::ir::{Elementwise, Ir, MUL, Value};
use crate::ops::Call;
use crate::ops::compose::{delegate, map_with, result_of};

/// FusedConv's input Z, which is added before the activation.
const RESIDUAL: usize = 3;

/// What an activation calls its parameters, in the order of FusedConv's list.
fn parameter_names(activation: &str) -> Result<&'static [&'static str]> {
    Ok(match activation {
        "" | "HardSwish" | "Relu" | "Sigmoid" | "Softplus" | "Softsign" | "Tanh" => &[],
        "Elu" | "LeakyRelu" | "ThresholdedRelu" => &["alpha"],
        "HardSigmoid" | "ParametricSoftplus" | "ScaledTanh" => &["alpha", "beta"],
        "Selu" => &["alpha", "gamma"],
        "Clip" => &["min", "max"],
        _ => bail!(Unsupported, "activation {activation:?} is not supported"),
    })
}

fn activate(ir: &mut Ir, call: &Call, x: Value, activation: &str, parameters: &[f32]) -> Result<Value> {
    let names = parameter_names(activation)?;
    let (needed, given) = (names.len(), parameters.len());
    ensure!(given >= needed, "activation {activation:?} takes {needed} parameters, but has {given}");
    match activation {
        "" => Ok(x),
        "Clip" => {
            let [low, high] =
                [ir.scalar(DType::F32, parameters[0].into())?, ir.scalar(DType::F32, parameters[1].into())?];
            result_of(ir, call, "Clip", &[x, low, high], &[])
        }
        "ParametricSoftplus" | "ScaledTanh" => {
            let inner = map_with(ir, MUL, x, parameters[1].into())?;
            let y = match activation {
                "ScaledTanh" => ir.map(TANH, &[inner])?,
                _ => result_of(ir, call, "Softplus", &[inner], &[])?,
            };
            map_with(ir, MUL, y, parameters[0].into())
        }
        _ => {
            let attributes: Vec<_> =
                names.iter().copied().zip(parameters.iter().copied().map(Attribute::Float)).collect();
            result_of(ir, call, activation, &[x], &attributes)
        }
    }
}

pub(super) fn conv(ir: &mut Ir, call: &Call) -> Result<Value> {
    let y = delegate(ir, call, "Conv", &call.inputs)?;
    let sum = plus(ir, y, call.optional(RESIDUAL))?;
    let parameters = call.floats("activation_params")?.unwrap_or_default();
    activate(ir, call, sum, call.text("activation")?.unwrap_or_default(), parameters)
}

pub(super) fn gemm(ir: &mut Ir, call: &Call) -> Result<Value> {
    call.float_input(0)?;
    let activation = call.text("activation")?.unwrap_or_default();
    let mut parameters = Vec::new();
    for name in parameter_names(activation)? {
        parameters.extend(call.float(&format!("activation_{name}"))?);
    }
    let y = delegate(ir, call, "Gemm", &call.inputs)?;
    activate(ir, call, y, activation, &parameters)
}

pub(super) fn matmul(ir: &mut Ir, call: &Call) -> Result<Value> {
    let a = matrices(ir, call.float_input(0)?, call.flag("transBatchA", false)?, call.flag("transA", false)?)?;
    let b = matrices(ir, call.float_input(1)?, call.flag("transBatchB", false)?, call.flag("transB", false)?)?;
    let product = result_of(ir, call, "MatMul", &[a, b], &[])?;
    map_with(ir, MUL, product, call.float("alpha")?.unwrap_or(1.0).into())
}

/// Transposes an operand to the form that MatMul takes. With `has_rows_first`, its row axis comes before its batch
/// axes.
fn matrices(ir: &mut Ir, x: Value, has_rows_first: bool, is_transposed: bool) -> Result<Value> {
    let rank = x.rank();
    if rank < 2 {
        return Ok(x);
    }
    let mut order: Vec<usize> = (0..rank).collect();
    if has_rows_first {
        order[..rank - 1].rotate_left(1);
    }
    if is_transposed {
        order.swap(rank - 2, rank - 1);
    }
    ir.transpose(x, &order)
}

/// One of the GELUs, after the bias if there is one.
pub(super) fn gelu(ir: &mut Ir, call: &Call, function: Elementwise) -> Result<Value> {
    let biased = plus(ir, call.float_input(0)?, call.optional(1))?;
    ir.map(function, &[biased])
}

pub(super) fn quick_gelu(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, alpha) = (call.float_input(0)?, call.float("alpha")?.unwrap_or(1.702));
    if alpha == 1.0 { ir.map(SILU, &[x]) } else { result_of(ir, call, "Swish", &[x], &[("alpha", alpha.into())]) }
}
