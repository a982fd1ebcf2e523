//! Attention, as two matrix products around a softmax. Its operands are `[batch, heads, tokens, depth]`.

use super::compose::map_with;
use super::generate::iota;
use super::logic::{LESS, LESS_OR_EQUAL, compare, integer, select};
use super::matmul::product;
use super::{Call, Operator, op_many};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::DType;
use crate::ir::maths::TANH;
use crate::ir::{ADD, Ir, MUL, Statistic, Value, broadcast_shape};

pub(super) const OPERATORS: &[Operator] = &[op_many("Attention", attention)];

// The inputs after Q, K and V.
const MASK: usize = 3;
const PAST_KEYS: usize = 4;
const PAST_VALUES: usize = 5;
const KEY_COUNTS: usize = 6;

// The axes of an operand. In the scores, the keys take the place of the depth.
const HEADS: usize = 1;
const TOKENS: usize = 2;
const DEPTH: usize = 3;
const KEYS: usize = 3;

/// Exchanges the heads and the tokens.
const TOKENS_FIRST: [usize; 4] = [0, 2, 1, 3];

fn attention(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    for window in ["left_window_size", "right_window_size"] {
        if call.int(window)?.is_some_and(|size| size >= 0) {
            bail!(Unsupported, "{window} is not supported");
        }
    }
    let queries = operand(ir, call, 0, "q_num_heads")?;
    let (keys, values) = (operand(ir, call, 1, "kv_num_heads")?, operand(ir, call, 2, "kv_num_heads")?);
    let (all_keys, all_values) = (after_past(ir, call, PAST_KEYS, keys)?, after_past(ir, call, PAST_VALUES, values)?);
    let (q, k, v) = (queries.shape(), all_keys.shape(), all_values.shape());
    ensure!(q[0] == k[0] && q[DEPTH] == k[DEPTH], "queries {q:?} and keys {k:?} differ in batch or depth");
    ensure!(k[..DEPTH] == v[..DEPTH], "keys {k:?} and values {v:?} differ in batch, heads or tokens");
    let (heads, key_heads) = (q[HEADS], k[HEADS]);
    ensure!(key_heads > 0 && heads % key_heads == 0, "{heads} heads of queries cannot share {key_heads} of keys");

    let scale = call.float("scale")?.map_or(1.0 / (q[DEPTH].max(1) as f64).sqrt(), f64::from);
    let shared_keys = repeat_heads(ir, all_keys, heads)?;
    let transposed_keys = ir.transpose(shared_keys, &[0, HEADS, DEPTH, TOKENS])?;
    let products = product(ir, queries, transposed_keys, false)?;
    let scores = map_with(ir, MUL, products, scale)?;
    let capped = soft_cap(ir, scores, call.float("softcap")?.unwrap_or(0.0).into())?;
    let biased = match bias(ir, call, scores.shape(), k[TOKENS] - keys.shape()[TOKENS])? {
        Some(bias) => ir.map(ADD, &[capped, bias])?,
        None => capped,
    };
    let weights = ir.normalise(Statistic::Softmax, biased, &[KEYS])?;
    let shared_values = repeat_heads(ir, all_values, heads)?;
    let mut result = product(ir, weights, shared_values, false)?;
    if call.input(0)?.rank() == 3 {
        result = ir.transpose(result, &TOKENS_FIRST)?;
        result = ir.reshape(result, &[q[0], q[TOKENS], heads * v[DEPTH]])?;
    }

    let shown = match call.int("qk_matmul_output_mode")?.unwrap_or(0) {
        0 => scores,
        1 => capped,
        2 => biased,
        3 => weights,
        other => bail!(InvalidModel, "qk_matmul_output_mode {other} is unknown"),
    };
    Ok(vec![result, all_keys, all_values, shown])
}

/// From `[batch, tokens, heads * depth]` to `[batch, tokens, heads, depth]`, with the heads that an attribute counts.
pub(super) fn split_heads(ir: &mut Ir, call: &Call, x: Value, attribute: &str) -> Result<Value> {
    let &[batch, tokens, width] = x.shape() else {
        bail!(InvalidModel, "input {:?} must have 3 or 4 axes", x.shape());
    };
    let stated = call.required_int(attribute)?;
    let heads = usize::try_from(stated).unwrap_or(0);
    ensure!(heads > 0 && width % heads == 0, "{attribute} is {stated}, which does not divide a width of {width}");
    ir.reshape(x, &[batch, tokens, heads, width / heads])
}

fn operand(ir: &mut Ir, call: &Call, index: usize, heads_attribute: &str) -> Result<Value> {
    let x = call.float_input(index)?;
    if x.rank() == 4 {
        return Ok(x);
    }
    let split = split_heads(ir, call, x, heads_attribute)?;
    ir.transpose(split, &TOKENS_FIRST)
}

/// Concatenates two values, either of which may be empty, as the key-value cache is at first.
pub(super) fn append(ir: &mut Ir, front: Value, back: Value, axis: usize) -> Result<Value> {
    match (front.shape()[axis], back.shape()[axis]) {
        (0, _) => Ok(back),
        (_, 0) => Ok(front),
        _ => ir.concat(&[front, back], axis),
    }
}

fn after_past(ir: &mut Ir, call: &Call, index: usize, new: Value) -> Result<Value> {
    if call.optional(index).is_none() {
        return Ok(new);
    }
    let past = call.float_input(index)?;
    let fits = past.rank() == 4 && [0, HEADS, DEPTH].iter().all(|&axis| past.shape()[axis] == new.shape()[axis]);
    ensure!(fits, "the past {:?} cannot be continued by {:?}", past.shape(), new.shape());
    append(ir, past, new, TOKENS)
}

/// Each head of keys or values serves a group of neighbouring heads of queries.
fn repeat_heads(ir: &mut Ir, x: Value, heads: usize) -> Result<Value> {
    let [batch, own_heads, tokens, depth] = [0, HEADS, TOKENS, DEPTH].map(|axis| x.shape()[axis]);
    if own_heads == heads {
        return Ok(x);
    }
    let single = ir.reshape(x, &[batch, own_heads, 1, tokens, depth])?;
    let repeated = ir.broadcast(single, &[batch, own_heads, heads / own_heads, tokens, depth])?;
    ir.reshape(repeated, &[batch, heads, tokens, depth])
}

fn soft_cap(ir: &mut Ir, scores: Value, cap: f64) -> Result<Value> {
    if cap <= 0.0 {
        return Ok(scores);
    }
    let shares = map_with(ir, MUL, scores, 1.0 / cap)?;
    let squashed = ir.map(TANH, &[shares])?;
    map_with(ir, MUL, squashed, cap)
}

/// The mask and the causal mask as one term to add to scores of this shape. The first `past` keys are visible to every
/// query.
fn bias(ir: &mut Ir, call: &Call, shape: &[usize], past: usize) -> Result<Option<Value>> {
    let mut bias = call.optional(MASK).map(|mask| mask_as_bias(ir, mask, shape)).transpose()?;
    if call.flag("is_causal", false)? {
        let (queries, keys) = (iota(ir, shape, TOKENS)?, iota(ir, shape, KEYS)?);
        let last_visible = map_with(ir, ADD, queries, past as f64)?;
        let is_visible = compare(ir, LESS_OR_EQUAL, keys, last_visible)?;
        bias = Some(hide(ir, bias, is_visible)?);
    }
    if let Some(counts) = call.optional(KEY_COUNTS) {
        let batch = shape[0];
        ensure!(counts.shape() == [batch], "nonpad_kv_seqlen is {:?}, but the batch is {batch}", counts.shape());
        let (keys, counts) = (iota(ir, shape, KEYS)?, ir.reshape(integer(counts)?, &[batch, 1, 1, 1])?);
        let is_visible = compare(ir, LESS, keys, counts)?;
        bias = Some(hide(ir, bias, is_visible)?);
    }
    Ok(bias)
}

/// The bias so far, or zero, where a key is visible, and minus infinity elsewhere.
fn hide(ir: &mut Ir, bias: Option<Value>, is_visible: Value) -> Result<Value> {
    let (zero, hidden) = (ir.scalar(DType::F32, 0.0)?, ir.scalar(DType::F32, f64::NEG_INFINITY)?);
    select(ir, is_visible, bias.unwrap_or(zero), hidden)
}

fn mask_as_bias(ir: &mut Ir, mask: Value, shape: &[usize]) -> Result<Value> {
    let mut bias = if mask.dtype == DType::Bool { hide(ir, None, mask)? } else { ir.cast_to_float(mask)? };
    // The keys past the end of a short mask are hidden.
    if let [outer @ .., covered] = mask.shape()
        && *covered < shape[KEYS]
    {
        let hidden = ir.scalar(DType::F32, f64::NEG_INFINITY)?;
        let rest = ir.broadcast(hidden, &[outer, &[shape[KEYS] - covered]].concat())?;
        bias = append(ir, bias, rest, outer.len())?;
    }
    let fits = broadcast_shape(&[bias.shape(), shape]).is_ok_and(|common| common == shape);
    ensure!(fits, "mask {:?} does not fit scores {shape:?}", mask.shape());
    Ok(bias)
}
