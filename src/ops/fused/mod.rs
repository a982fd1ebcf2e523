//! The fused operators that onnxruntime's optimiser writes. Each is split up again, since glownet does its own fusion.

mod attention;
mod grouped_attention;
mod layers;
mod normalisation;
mod rotary;

use super::{Call, Operator, op, op_many};
use crate::base::error::{Result, bail};
use crate::ir::maths::{GELU, GELU_TANH};
use crate::ir::{ADD, Ir, Value};

pub(super) const OPERATORS: &[Operator] = &[
    microsoft(op_many("Attention", attention::with_projection)),
    microsoft(op("BiasGelu", |ir, call| layers::gelu(ir, call, GELU))),
    microsoft(op_many("EmbedLayerNormalization", normalisation::embedding)),
    microsoft(op("FastGelu", |ir, call| layers::gelu(ir, call, GELU_TANH))),
    microsoft(op("FusedConv", layers::conv)),
    microsoft(op("FusedGemm", layers::gemm)),
    microsoft(op("FusedMatMul", layers::matmul)),
    microsoft(op("Gelu", |ir, call| layers::gelu(ir, call, GELU))),
    microsoft(op_many("GroupQueryAttention", grouped_attention::group_query)),
    microsoft(op_many("MultiHeadAttention", attention::multi_head)),
    microsoft(op("QuickGelu", layers::quick_gelu)),
    microsoft(op("RotaryEmbedding", rotary::rotary_embedding)),
    microsoft(op_many("SkipLayerNormalization", normalisation::skip)),
    microsoft(op_many("SkipSimplifiedLayerNormalization", normalisation::skip_simplified)),
    // onnxruntime saves this one in ONNX's own domain.
    op_many("SimplifiedLayerNormalization", normalisation::simplified),
];

const fn microsoft(operator: Operator) -> Operator {
    Operator { domain: "com.microsoft", ..operator }
}

/// Adds a term if there is one. It must broadcast to `x`.
fn plus(ir: &mut Ir, x: Value, term: Option<Value>) -> Result<Value> {
    let Some(term) = term else { return Ok(x) };
    let term = ir.broadcast(term, x.shape())?;
    ir.map(ADD, &[x, term])
}

fn refuse_input(call: &Call, index: usize, name: &str) -> Result<()> {
    if call.optional(index).is_some() {
        bail!(Unsupported, "input {name} is not supported");
    }
    Ok(())
}

fn refuse_flag(call: &Call, name: &str) -> Result<()> {
    if call.flag(name, false)? {
        bail!(Unsupported, "{name} is not supported");
    }
    Ok(())
}
