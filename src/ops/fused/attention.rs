//! onnxruntime's Attention and MultiHeadAttention, as ONNX's Attention on `[batch, heads, tokens, depth]`.

use super::{plus, refuse_flag, refuse_input};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::DType;
use crate::graph::Attribute;
use crate::ir::{ADD, Ir, Value};
use crate::ops::Call;
use crate::ops::attention::split_heads;
use crate::ops::compose::{result_of, results_of};
use crate::ops::generate::iota;
use crate::ops::logic::{LESS, compare, integer, select};

/// The token axis of an operand.
pub(super) const TOKENS: usize = 2;

/// Exchanges the heads and the tokens.
const TOKENS_FIRST: [usize; 4] = [0, 2, 1, 3];

/// What both operators take besides their queries, keys and values.
struct Context {
    mask: Option<Value>,
    bias: Option<Value>,
    past_keys: Option<Value>,
    past_values: Option<Value>,
}

/// From `[batch, tokens, heads * depth]` to `[batch, heads, tokens, depth]`. An attribute gives the number of heads.
pub(super) fn by_head(ir: &mut Ir, call: &Call, x: Value, attribute: &str) -> Result<Value> {
    let split = split_heads(ir, call, x, attribute)?;
    ir.transpose(split, &TOKENS_FIRST)
}

/// The inverse of [`by_head`].
pub(super) fn join_heads(ir: &mut Ir, x: Value) -> Result<Value> {
    let [batch, heads, tokens, depth] = [0, 1, 2, 3].map(|axis| x.shape()[axis]);
    let by_token = ir.transpose(x, &TOKENS_FIRST)?;
    ir.reshape(by_token, &[batch, tokens, heads * depth])
}

/// The queries', the keys' and the values' parts of the last axis.
pub(super) fn split_in_three(ir: &mut Ir, x: Value, widths: [usize; 3]) -> Result<[Value; 3]> {
    let (axis, total) = (x.axis(-1)?, widths.into_iter().fold(0, usize::saturating_add));
    ensure!(x.shape()[axis] == total, "{:?} does not hold queries, keys and values of {widths:?}", x.shape());
    Ok([
        ir.slice(x, axis, 0, widths[0])?,
        ir.slice(x, axis, widths[0], widths[1])?,
        ir.slice(x, axis, widths[0] + widths[1], widths[2])?,
    ])
}

/// The `scale` attribute to pass to ONNX's Attention, if any. In onnxruntime, a scale of 0 means the default.
pub(super) fn stated_scale(call: &Call) -> Result<Option<(&'static str, Attribute)>> {
    Ok(call.float("scale")?.filter(|&scale| scale != 0.0).map(|scale| ("scale", scale.into())))
}

/// The operator Attention, which includes the projection that makes its queries, keys and values.
pub(super) fn with_projection(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    refuse_flag(call, "do_rotary")?;
    refuse_flag(call, "past_present_share_buffer")?;
    let (x, weights) = (call.float_input(0)?, call.float_input(1)?);
    ensure!(x.rank() == 3 && weights.rank() == 2, "weight {:?} does not fit input {:?}", weights.shape(), x.shape());
    let widths = match call.ints("qkv_hidden_sizes")?.unwrap_or_default() {
        [] => [weights.shape()[1] / 3; 3],
        &[queries, keys, values] => [queries, keys, values].map(|width| width.try_into().unwrap_or(usize::MAX)),
        sizes => bail!(InvalidModel, "qkv_hidden_sizes {sizes:?} must have 3 entries"),
    };
    let projected = result_of(ir, call, "MatMul", &[x, weights], &[])?;
    let projected = plus(ir, projected, call.optional(2))?;
    let mut operands = split_in_three(ir, projected, widths)?;
    for operand in &mut operands {
        *operand = by_head(ir, call, *operand, "num_heads")?;
    }

    let mut context = Context { mask: call.optional(3), bias: call.optional(5), past_keys: None, past_values: None };
    if let Some(past) = call.optional(4) {
        ensure!(matches!(past.shape(), [2, _, _, _, _]), "the past {:?} must hold keys and values", past.shape());
        let mut half = |index| ir.slice(past, 0, index, 1).and_then(|half| ir.reshape(half, &past.shape()[1..]));
        (context.past_keys, context.past_values) = (Some(half(0)?), Some(half(1)?));
    }
    let results = attend(ir, call, operands, context)?;
    if call.outputs.get(1).is_none_or(Option::is_none) {
        return Ok(vec![results[0]]);
    }
    let (keys, values) = (results[1], results[2]);
    ensure!(keys.shape() == values.shape(), "keys {:?} and values {:?} make no present", keys.shape(), values.shape());
    let both = result_of(ir, call, "Concat", &[keys, values], &[("axis", 0.into())])?;
    Ok(vec![results[0], ir.reshape(both, &[&[2], keys.shape()].concat())?])
}

pub(super) fn multi_head(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    refuse_input(call, 8, "past_sequence_length")?;
    refuse_input(call, 9, "cache_indirection")?;
    let first = call.float_input(0)?;
    let mut operands = match (first.rank(), call.optional(1)) {
        (5, None) => [unpack(ir, first, 0, 3)?, unpack(ir, first, 1, 3)?, unpack(ir, first, 2, 3)?],
        (3, Some(packed)) if packed.rank() == 5 => [first, unpack(ir, packed, 0, 2)?, unpack(ir, packed, 1, 2)?],
        (3, _) => [first, call.float_input(1)?, call.float_input(2)?],
        _ => bail!(InvalidModel, "query {:?} must have 3 axes, or 5 and no key", first.shape()),
    };
    // Keys and values of rank 4 come from a cache, and already have their bias added.
    let width = |x: Value| match *x.shape() {
        [_, heads, _, depth] => heads * depth,
        _ => x.shape().last().copied().unwrap_or(0),
    };
    let biases = call.optional(3).map(|bias| split_in_three(ir, bias, operands.map(width))).transpose()?;
    for (index, operand) in operands.iter_mut().enumerate().filter(|(_, operand)| operand.rank() != 4) {
        let biased = plus(ir, *operand, biases.map(|biases| biases[index]))?;
        *operand = by_head(ir, call, biased, "num_heads")?;
    }
    let [mask, bias, past_keys, past_values] = [4, 5, 6, 7].map(|index| call.optional(index));
    attend(ir, call, operands, Context { mask, bias, past_keys, past_values })
}

/// From `[batch, tokens, heads, members, depth]` to one member's `[batch, tokens, heads * depth]`.
fn unpack(ir: &mut Ir, packed: Value, member: usize, members: usize) -> Result<Value> {
    let shape = packed.shape();
    ensure!(shape[3] == members, "packed input {shape:?} must have {members} on its fourth axis");
    let own = ir.slice(packed, 3, member, 1)?;
    ir.reshape(own, &[shape[0], shape[1], shape[2] * shape[4]])
}

/// The result, all the keys, all the values, and the scores before their softmax.
fn attend(ir: &mut Ir, call: &Call, [queries, keys, values]: [Value; 3], context: Context) -> Result<Vec<Value>> {
    let past = context.past_keys.and_then(|past| past.shape().get(TOKENS).copied()).unwrap_or(0);
    let scores = [&queries.shape()[..=TOKENS], &[past + keys.shape()[TOKENS]]].concat();
    let mut term = context.mask.map(|mask| mask_as_term(ir, call, mask, &scores)).transpose()?;
    if let Some(bias) = context.bias {
        let fits = bias.rank() == 4 && bias.shape()[3] == scores[3];
        ensure!(fits, "attention_bias {:?} does not fit scores {scores:?}", bias.shape());
        term = Some(term.map_or(Ok(bias), |term| ir.map(ADD, &[term, bias]))?);
    }
    // A lone query sees every key, even if there is no past.
    let is_causal = call.flag("unidirectional", false)? && scores[TOKENS] > 1;
    if is_causal && keys.shape()[TOKENS] != scores[TOKENS] {
        bail!(Unsupported, "unidirectional is not supported for queries and keys that differ in number");
    }
    let mut attributes = vec![("is_causal", i64::from(is_causal).into()), ("qk_matmul_output_mode", 2.into())];
    attributes.extend(stated_scale(call)?);
    let inputs = [Some(queries), Some(keys), Some(values), term, context.past_keys, context.past_values];
    let mut results = results_of(ir, call, "Attention", &inputs, &attributes)?;
    results[0] = join_heads(ir, results[0])?;
    Ok(results)
}

/// What a mask adds to scores of this shape: `mask_filter_value` where it hides a key.
fn mask_as_term(ir: &mut Ir, call: &Call, mask: Value, scores: &[usize]) -> Result<Value> {
    let (batch, keys, mask) = (scores[0], scores[3], ir.cast(integer(mask)?, DType::I64)?);
    let fill = ir.scalar(DType::F32, call.float("mask_filter_value")?.unwrap_or(-10_000.0).into())?;
    let zero = ir.scalar(DType::F32, 0.0)?;
    let is_positive = |ir: &mut Ir, shape: &[usize]| {
        let (flags, zero) = (ir.reshape(mask, shape)?, ir.scalar(DType::I64, 0.0)?);
        compare(ir, LESS, zero, flags)
    };
    let is_before = |ir: &mut Ir, first_bound: usize| {
        let bounds = ir.slice(mask, 0, first_bound, batch)?;
        let (indices, bounds) = (iota(ir, scores, 3)?, ir.reshape(bounds, &[batch, 1, 1, 1])?);
        compare(ir, LESS, indices, bounds)
    };
    let is_visible = match *mask.shape() {
        [items, flags] if flags == keys || flags == 1 => is_positive(ir, &[items, 1, 1, flags])?,
        [items, queries, flags] if flags == keys => is_positive(ir, &[items, 1, queries, flags])?,
        [ends] if ends == batch => is_before(ir, 0)?,
        [ends_and_starts] if ends_and_starts == 2 * batch => {
            let (before_end, before_start) = (is_before(ir, 0)?, is_before(ir, batch)?);
            compare(ir, LESS, before_start, before_end)?
        }
        _ => bail!(Unsupported, "a mask of shape {:?} is not supported for scores {scores:?}", mask.shape()),
    };
    let term = select(ir, is_visible, zero, fill)?;
    ir.broadcast(term, &[&term.shape()[..3], &[keys]].concat())
}
