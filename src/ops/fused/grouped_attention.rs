//! onnxruntime's GroupQueryAttention. Each sequence has a length of its own within the cache of keys and values, and
//! only the GPU knows it. Operands are `[batch, heads, tokens, depth]`.

use super::attention::{TOKENS, by_head, join_heads, split_in_three, stated_scale};
use super::rotary::{counted_from, rotary_depth};
use super::{refuse_flag, refuse_input};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::{DType, element_count};
use crate::ir::maths::MIN;
use crate::ir::{ADD, Ir, SUB, Value};
use crate::ops::Call;
use crate::ops::attention::append;
use crate::ops::compose::{map_with, result_of, with_extent, zeros};
use crate::ops::generate::iota;
use crate::ops::logic::{LESS, LESS_OR_EQUAL, compare, integer, select};
use crate::ops::shape::extents;

// The inputs after Q, K and V.
const PAST_KEYS: usize = 3;
const PAST_VALUES: usize = 4;
const LAST_POSITIONS: usize = 5;
const TOTAL_LENGTH: usize = 6;
const COSINES: usize = 7;
const SINES: usize = 8;
const POSITIONS: usize = 9;
const BIAS: usize = 10;
const SINKS: usize = 11;
const UNSUPPORTED_INPUTS: [&str; 5] = ["k_scale", "v_scale", "q_norm_weight", "k_norm_weight", "query_seqlens"];

/// The last axis of the scores.
const KEYS: usize = 3;

/// Where the new tokens go in the key-value cache. Positions have the shape `[batch, 1, 1, 1]`.
struct Cache {
    /// How many tokens it has room for.
    capacity: usize,
    /// There are no past tokens, and each sequence may be followed by padding.
    is_prompt: bool,
    first_new: Value,
    last: Value,
}

pub(super) fn group_query(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    for (index, name) in (SINKS + 1..).zip(UNSUPPORTED_INPUTS) {
        refuse_input(call, index, name)?;
    }
    refuse_flag(call, "sliding_window_cache")?;
    refuse_flag(call, "qk_output")?;
    let [mut queries, mut keys, values] = operands(ir, call)?;
    let cache = Cache::of(ir, call, queries)?;
    let steps = iota(ir, queries.shape(), TOKENS)?;
    let new_positions = ir.map(ADD, &[cache.first_new, steps])?;
    if call.flag("do_rotary", false)? {
        let positions = positions(ir, call, &cache, new_positions)?;
        (queries, keys) = (rotate(ir, call, queries, positions)?, rotate(ir, call, keys, positions)?);
    }
    let all_keys = cache.continued(ir, call, PAST_KEYS, keys)?;
    let all_values = cache.continued(ir, call, PAST_VALUES, values)?;

    let mut inputs = [queries, all_keys, all_values, cache.term(ir, call, new_positions)?];
    if call.optional(SINKS).is_some() || call.int("smooth_softmax")? == Some(1) {
        inputs = with_sink(ir, call, inputs)?;
    }
    let mut attributes = vec![("softcap", call.float("softcap")?.unwrap_or(0.0).into())];
    attributes.extend(stated_scale(call)?);
    let result = result_of(ir, call, "Attention", &inputs, &attributes)?;
    Ok(vec![join_heads(ir, result)?, all_keys, all_values])
}

/// The queries, keys and values, which may all be in the first input.
fn operands(ir: &mut Ir, call: &Call) -> Result<[Value; 3]> {
    let first = call.float_input(0)?;
    ensure!(first.rank() == 3, "query {:?} must have 3 axes", first.shape());
    let [queries, keys, values] = if call.optional(1).is_some() {
        [first, call.float_input(1)?, call.float_input(2)?]
    } else {
        let (heads, key_heads) = (call.required_int("num_heads")?, call.required_int("kv_num_heads")?);
        let width = first.shape()[2] as i64;
        let fits = [heads, key_heads].iter().all(|count| (1..=width).contains(count));
        ensure!(fits, "a width of {width} does not hold {heads} heads of queries and {key_heads} of keys");
        let depth = width / (heads + 2 * key_heads);
        split_in_three(ir, first, [heads, key_heads, key_heads].map(|count| (count * depth) as usize))?
    };
    let queries = by_head(ir, call, queries, "num_heads")?;
    let (keys, values) = (by_head(ir, call, keys, "kv_num_heads")?, by_head(ir, call, values, "kv_num_heads")?);
    ensure!(keys.shape() == values.shape(), "keys {:?} and values {:?} differ", keys.shape(), values.shape());
    if keys.shape()[TOKENS] != queries.shape()[TOKENS] {
        bail!(
            Unsupported,
            "keys {:?} for other tokens than queries {:?} are not supported",
            keys.shape(),
            queries.shape()
        );
    }
    Ok([queries, keys, values])
}

/// The rows of the rotary tables for the new tokens, as `[batch, tokens]`.
fn positions(ir: &mut Ir, call: &Call, cache: &Cache, new_positions: Value) -> Result<Value> {
    let (batch, tokens) = (new_positions.shape()[0], new_positions.shape()[TOKENS]);
    match call.optional(POSITIONS) {
        Some(stated) if cache.is_prompt => {
            let first = ir.strided(stated, 0, &[], &[])?;
            counted_from(ir, first, tokens)
        }
        Some(stated) => Ok(stated),
        None => ir.reshape(new_positions, &[batch, tokens]),
    }
}

fn rotate(ir: &mut Ir, call: &Call, x: Value, positions: Value) -> Result<Value> {
    let (cosines, sines) = (call.float_input(COSINES)?, call.float_input(SINES)?);
    let attributes = [
        ("interleaved", call.int("rotary_interleaved")?.unwrap_or(0).into()),
        ("rotary_embedding_dim", (rotary_depth(cosines)? as i64).into()),
    ];
    result_of(ir, call, "RotaryEmbedding", &[x, cosines, sines, positions], &attributes)
}

/// An attention sink takes a share of each softmax and adds nothing to the result. It becomes an extra zero key with a
/// zero value.
fn with_sink(ir: &mut Ir, call: &Call, [queries, keys, values, term]: [Value; 4]) -> Result<[Value; 4]> {
    let (by_query, count) = (&queries.shape()[..KEYS], keys.shape()[TOKENS]);
    let sinks = match call.optional(SINKS) {
        Some(_) => ir.along_axis(call.float_input(SINKS)?, queries, 1)?,
        None => ir.scalar(DType::F32, 0.0)?,
    };
    let (term, sinks) =
        (ir.broadcast(term, &[by_query, &[count]].concat())?, ir.broadcast(sinks, &[by_query, &[1]].concat())?);
    let term = append(ir, term, sinks, KEYS)?;
    Ok([queries, with_extent(ir, keys, TOKENS, count + 1)?, with_extent(ir, values, TOKENS, count + 1)?, term])
}

impl Cache {
    fn of(ir: &mut Ir, call: &Call, queries: Value) -> Result<Self> {
        let (batch, tokens) = (queries.shape()[0], queries.shape()[TOKENS]);
        let total = call.scalar(ir, TOTAL_LENGTH)?;
        let total = element_count(&extents(ir, total)?)?;
        let past = call.optional(PAST_KEYS).and_then(|past| past.shape().get(TOKENS).copied()).unwrap_or(0);
        let fits = (tokens..=past + tokens).contains(&total);
        ensure!(fits, "total_sequence_length is {total}, but there are {tokens} new tokens and {past} past ones");
        let last = ir.cast(integer(call.input(LAST_POSITIONS)?)?, DType::I64)?;
        ensure!(last.count() == batch, "seqlens_k is {:?}, but the batch is {batch}", last.shape());
        let (last, is_prompt) = (ir.reshape(last, &[batch, 1, 1, 1])?, total == tokens);
        let first_new = if is_prompt {
            zeros(ir, DType::I64, last.shape())?
        } else {
            map_with(ir, SUB, last, tokens as f64 - 1.0)?
        };
        Ok(Self { capacity: total.max(past), is_prompt, first_new, last })
    }

    /// Each sequence's own past, its new tokens, and then zeros.
    fn continued(&self, ir: &mut Ir, call: &Call, past_index: usize, new: Value) -> Result<Value> {
        if self.is_prompt {
            return with_extent(ir, new, TOKENS, self.capacity);
        }
        let past = call.float_input(past_index)?;
        ensure!(past.rank() == 4, "the past {:?} cannot be continued by {:?}", past.shape(), new.shape());
        let both = result_of(ir, call, "Concat", &[past, new], &[("axis", (TOKENS as i64).into())])?;
        let zero_place = both.shape()[TOKENS];
        let pool = with_extent(ir, both, TOKENS, zero_place + 1)?;

        let mut shape = new.shape().to_vec();
        shape[TOKENS] = self.capacity;
        let indices = iota(ir, &shape, TOKENS)?;
        let among_new = ir.map(SUB, &[indices, self.first_new])?;
        let after_past = map_with(ir, ADD, among_new, past.shape()[TOKENS] as f64)?;
        let after_past = map_with(ir, MIN, after_past, zero_place as f64)?;
        let is_past = compare(ir, LESS, indices, self.first_new)?;
        let sources = select(ir, is_past, indices, after_past)?;
        let sources = ir.broadcast(sources, &shape)?;
        result_of(ir, call, "GatherElements", &[pool, sources], &[("axis", (TOKENS as i64).into())])
    }

    /// What is added to the scores: the bias where a query sees a key, and minus infinity elsewhere.
    fn term(&self, ir: &mut Ir, call: &Call, new_positions: Value) -> Result<Value> {
        let keys = iota(ir, &[1, 1, 1, self.capacity], KEYS)?;
        let newest = if call.flag("causal", true)? { ir.map(MIN, &[new_positions, self.last])? } else { self.last };
        let (zero, hidden) = (ir.scalar(DType::F32, 0.0)?, ir.scalar(DType::F32, f64::NEG_INFINITY)?);
        let has_come = compare(ir, LESS_OR_EQUAL, keys, newest)?;
        let mut term = select(ir, has_come, zero, hidden)?;
        if let Some(window @ 1..) = call.int("local_window_size")? {
            let too_old = map_with(ir, SUB, newest, window.min(self.capacity as i64) as f64)?;
            let is_recent = compare(ir, LESS, too_old, keys)?;
            term = select(ir, is_recent, term, hidden)?;
        }
        let Some(bias) = call.optional(BIAS) else { return Ok(term) };
        ensure!(bias.rank() == 4, "attention_bias {:?} must have 4 axes", bias.shape());
        let bias = with_extent(ir, bias, KEYS, self.capacity)?;
        ir.map(ADD, &[term, bias])
    }
}
