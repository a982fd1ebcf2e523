//! onnxruntime's RotaryEmbedding. It is ONNX's, with its inputs in another order, and with shorthands for the positions
//! and the number of heads.

use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::DType;
use crate::ir::{ADD, Ir, Value};
use crate::ops::Call;
use crate::ops::compose::result_of;
use crate::ops::generate::iota;
use crate::ops::logic::integer;

pub(super) fn rotary_embedding(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, cosines, sines) = (call.float_input(0)?, call.float_input(2)?, call.float_input(3)?);
    if call.float("scale")?.is_some_and(|scale| scale != 1.0) {
        bail!(Unsupported, "a scale other than 1 is not supported");
    }
    if call.flag("is_packed_batching", false)? {
        bail!(Unsupported, "is_packed_batching is not supported");
    }
    let ([_, tokens, width] | [_, _, tokens, width]) = *x.shape() else {
        bail!(InvalidModel, "input {:?} must have 3 or 4 axes", x.shape());
    };
    let mut positions = call.input(1)?;
    if positions.rank() < 2 {
        positions = counted_from(ir, positions, tokens)?;
    }
    let heads = match call.int("num_heads")?.unwrap_or(0) {
        0 => (width / rotary_depth(cosines)?) as i64,
        stated => stated,
    };
    let attributes = [
        ("num_heads", heads.into()),
        ("interleaved", call.int("interleaved")?.unwrap_or(0).into()),
        ("rotary_embedding_dim", call.int("rotary_embedding_dim")?.unwrap_or(0).into()),
    ];
    result_of(ir, call, "RotaryEmbedding", &[x, cosines, sines, positions], &attributes)
}

/// How many elements of each head a table of cosines rotates.
pub(super) fn rotary_depth(cosines: Value) -> Result<usize> {
    ensure!(cosines.rank() == 2 && cosines.count() > 0, "cos_cache {:?} must be a matrix", cosines.shape());
    Ok(2 * cosines.shape()[1])
}

/// `[1, tokens]` positions, from the first one.
pub(super) fn counted_from(ir: &mut Ir, first: Value, tokens: usize) -> Result<Value> {
    ensure!(first.count() == 1, "position_ids {:?} must be one number, or have 2 axes", first.shape());
    let operands = [iota(ir, &[1, tokens], 1)?, ir.cast(integer(first)?, DType::I64)?];
    ir.map(ADD, &operands)
}
