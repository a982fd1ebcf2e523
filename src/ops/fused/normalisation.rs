//! Layer and RMS normalisation, of one tensor or of a sum.

use super::plus;
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::DType;
use crate::ir::maths::{INVERSE_DEVIATION, SQUARE};
use crate::ir::{Ir, Reduction, Value};
use crate::ops::Call;
use crate::ops::compose::{map_with, result_of, results_of, zeros};
use crate::ops::gather::take;
use crate::ops::logic::integer;

/// The default epsilon of the operators in onnxruntime's own domain.
const SMALL_EPSILON: f32 = 1e-12;

// The inputs of EmbedLayerNormalization.
const WORDS: usize = 0;
const SEGMENTS: usize = 1;
const WORD_TABLE: usize = 2;
const POSITION_TABLE: usize = 3;
const SEGMENT_TABLE: usize = 4;
const GAIN: usize = 5;
const SHIFT: usize = 6;
const MASK: usize = 7;
const POSITIONS: usize = 8;

/// The result, the mean and the inverse deviation over the last axis.
fn standardise(ir: &mut Ir, call: &Call, x: Value, gain: Value, shift: Option<Value>) -> Result<Vec<Value>> {
    let epsilon = call.float("epsilon")?.unwrap_or(SMALL_EPSILON);
    results_of(ir, call, "LayerNormalization", &[Some(x), Some(gain), shift], &[("epsilon", epsilon.into())])
}

/// The result, and the inverse of the root of the mean square.
fn over_rms(ir: &mut Ir, call: &Call, x: Value, gain: Value, axis: i64, epsilon: f32) -> Result<[Value; 2]> {
    let y = result_of(ir, call, "RMSNormalization", &[x, gain], &[("axis", axis.into()), ("epsilon", epsilon.into())])?;
    let squares = ir.map_to(DType::F32, SQUARE, &[x])?;
    let mean = ir.mean(squares, &(x.axis(axis)?..x.rank()).collect::<Vec<_>>())?;
    Ok([y, map_with(ir, INVERSE_DEVIATION, mean, epsilon.into())?])
}

pub(super) fn simplified(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    let (axis, epsilon) = (call.int("axis")?.unwrap_or(-1), call.float("epsilon")?.unwrap_or(1e-5));
    over_rms(ir, call, call.float_input(0)?, call.float_input(1)?, axis, epsilon).map(Vec::from)
}

/// The sum of the input, its bias and the skip connection. The bias is added first, so that it folds into the layer
/// before it.
fn skip_sum(ir: &mut Ir, call: &Call, bias: Option<Value>) -> Result<Value> {
    let biased = plus(ir, call.float_input(0)?, bias)?;
    plus(ir, biased, Some(call.float_input(1)?))
}

pub(super) fn skip(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    let sum = skip_sum(ir, call, call.optional(4))?;
    let mut results = standardise(ir, call, sum, call.float_input(2)?, call.optional(3))?;
    results.push(sum);
    Ok(results)
}

pub(super) fn skip_simplified(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    let (sum, epsilon) = (skip_sum(ir, call, call.optional(3))?, call.float("epsilon")?.unwrap_or(SMALL_EPSILON));
    let [y, inverse] = over_rms(ir, call, sum, call.float_input(2)?, -1, epsilon)?;
    Ok(vec![y, zeros(ir, DType::F32, inverse.shape())?, inverse, sum])
}

/// The normalised embeddings, how many tokens of each sequence the mask keeps, and the embeddings as they were.
pub(super) fn embedding(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    let words = call.input(WORDS)?;
    let &[batch, tokens] = words.shape() else { bail!(InvalidModel, "input_ids {:?} must have 2 axes", words.shape()) };
    let table = |index: usize| {
        let table = call.float_input(index)?;
        ensure!(table.rank() == 2, "input {index} is {:?}, but must have 2 axes", table.shape());
        Ok(table)
    };
    let of_words = take(ir, table(WORD_TABLE)?, words, 0)?;
    let of_positions = match call.optional(POSITIONS) {
        Some(positions) => take(ir, table(POSITION_TABLE)?, positions, 0)?,
        None => ir.slice(table(POSITION_TABLE)?, 0, 0, tokens)?,
    };
    let of_segments =
        call.optional(SEGMENTS).map(|segments| take(ir, table(SEGMENT_TABLE)?, segments, 0)).transpose()?;
    let sum = plus(ir, of_words, Some(of_positions))?;
    let sum = plus(ir, sum, of_segments)?;
    let y = standardise(ir, call, sum, call.float_input(GAIN)?, call.optional(SHIFT))?[0];

    let Some(mask) = call.optional(MASK) else { return Ok(vec![y, zeros(ir, DType::I32, &[batch])?, sum]) };
    ensure!(mask.shape() == words.shape(), "mask {:?} does not fit input_ids {:?}", mask.shape(), words.shape());
    let mask = ir.cast(integer(mask)?, DType::I32)?;
    let kept = ir.reduce(Reduction::Sum, mask, &[1])?;
    Ok(vec![y, ir.reshape(kept, &[batch])?, sum])
}
