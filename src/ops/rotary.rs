//! RotaryEmbedding, which rotates pairs of each head's elements by angles that depend on the token's position.

use super::attention::{append, split_heads};
use super::gather::take;
use super::{Call, Operator, op};
use crate::base::error::{Result, ensure};
use crate::ir::{ADD, Ir, MUL, SUB, Value};

pub(super) const OPERATORS: &[Operator] = &[op("RotaryEmbedding", rotary_embedding)];

const COSINES: usize = 1;
const SINES: usize = 2;
const POSITIONS: usize = 3;

/// The last axis of an input that is split into heads.
const DEPTH: usize = 3;

fn rotary_embedding(ir: &mut Ir, call: &Call) -> Result<Value> {
    let input = call.float_input(0)?;
    // A rank-4 input has the heads before the tokens. A rank-3 input has them after the tokens once it is split.
    let (x, token_axis) = if input.rank() == 4 { (input, 2) } else { (split_heads(ir, call, input, "num_heads")?, 1) };
    let depth = x.shape()[DEPTH];
    let stated = call.int("rotary_embedding_dim")?.filter(|&stated| stated != 0).unwrap_or(depth as i64);
    ensure!((0..=depth as i64).contains(&stated) && stated % 2 == 0, "cannot pair {stated} of a depth of {depth}");
    let (rotary_depth, pair_count) = (stated as usize, stated as usize / 2);

    // The two members of each pair get an axis of their own.
    let member_axis = if call.flag("interleaved", false)? { DEPTH + 1 } else { DEPTH };
    let mut paired_shape = [&x.shape()[..DEPTH], &[pair_count]].concat();
    paired_shape.insert(member_axis, 2);
    let front = ir.slice(x, DEPTH, 0, rotary_depth)?;
    let pairs = ir.reshape(front, &paired_shape)?;

    let needed = [x.shape()[0], x.shape()[token_axis], pair_count];
    let mut table_shape = vec![needed[0], 1, 1, pair_count];
    table_shape[token_axis] = needed[1];
    table_shape.insert(member_axis, 1);
    let (cosines, sines) = (table(ir, call, COSINES, needed)?, table(ir, call, SINES, needed)?);
    let (cosines, sines) = (ir.reshape(cosines, &table_shape)?, ir.reshape(sines, &table_shape)?);

    let rotated = rotate(ir, pairs, member_axis, cosines, sines)?;
    let rotated = ir.reshape(rotated, front.shape())?;
    let rest = ir.slice(x, DEPTH, rotary_depth, depth - rotary_depth)?;
    let result = append(ir, rotated, rest, DEPTH)?;
    ir.reshape(result, input.shape())
}

/// The cosines or the sines, as `[batch, tokens, pairs]`. One row of them may serve the whole batch.
fn table(ir: &mut Ir, call: &Call, index: usize, needed: [usize; 3]) -> Result<Value> {
    let mut table = call.float_input(index)?;
    if let Some(positions) = call.optional(POSITIONS) {
        ensure!(table.rank() == 2, "input {index} is {:?}, but must have 2 axes to be read by position", table.shape());
        table = take(ir, table, positions, 0)?;
    }
    let fits = table.shape().last() == needed.last();
    ensure!(fits, "input {index} gives angles {:?}, but {needed:?} are needed", table.shape());
    ir.broadcast(table, &needed)
}

fn rotate(ir: &mut Ir, pairs: Value, member_axis: usize, cosines: Value, sines: Value) -> Result<Value> {
    let (x, y) = (ir.slice(pairs, member_axis, 0, 1)?, ir.slice(pairs, member_axis, 1, 1)?);
    let terms = [ir.map(MUL, &[x, cosines])?, ir.map(MUL, &[y, sines])?];
    let rotated_x = ir.map(SUB, &terms)?;
    let terms = [ir.map(MUL, &[x, sines])?, ir.map(MUL, &[y, cosines])?];
    let rotated_y = ir.map(ADD, &terms)?;
    ir.concat(&[rotated_x, rotated_y], member_axis)
}
