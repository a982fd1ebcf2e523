//! Simplifies concatenations, so that they copy less.

use std::collections::HashMap;

use super::viewed_value::ViewedValue;
use super::{Replacement, simplify};
use crate::base::error::Result;
use crate::ir::{Ir, Kind, Node, Pad, PadMode, StridedView, Value};

/// The range `start..end` along one axis of `whole`, with all of every other axis.
struct Slice {
    whole: Value,
    start: usize,
    end: usize,
}

fn slice_of(ir: &Ir, part: Value, axis: usize) -> Option<Slice> {
    let (viewed, mut shape, length) = (ViewedValue::of(ir, part), part.shape().to_vec(), part.shape()[axis]);
    let across = part.count() / length;
    shape[axis] = viewed.value.count() / across;
    let start = viewed.view.offset / shape[axis + 1..].iter().product::<usize>();
    let is_slice = viewed.value.count().is_multiple_of(across)
        && start + length <= shape[axis]
        && viewed.view == StridedView::slicing(&shape, axis, start, length);
    is_slice.then_some(Slice { whole: viewed.value, start, end: start + length })
}

/// Builds the slice as a view. `like` gives the extents of the other axes.
fn take_slice(ir: &mut Ir, slice: &Slice, like: Value, axis: usize) -> Result<Value> {
    let mut shape = like.shape().to_vec();
    shape[axis] = slice.whole.count() / (like.count() / like.shape()[axis]);
    let view = StridedView::slicing(&shape, axis, slice.start, slice.end - slice.start);
    shape[axis] = slice.end - slice.start;
    ir.view(slice.whole, view, &shape)
}

/// Merges adjacent slices of one value that are concatenated in their original order.
pub(super) fn rejoin_slices(ir: &mut Ir, node: &Node) -> Replacement {
    let Kind::Concat { axis } = node.kind else { return Ok(None) };
    let mut parts: Vec<Value> = Vec::new();
    for &part in &node.inputs {
        let runs = parts.last().and_then(|&last| slice_of(ir, last, axis)).zip(slice_of(ir, part, axis));
        match runs.filter(|(last, next)| last.whole.id == next.whole.id && last.end == next.start) {
            Some((last, next)) => {
                parts.pop();
                parts.push(take_slice(ir, &Slice { end: next.end, ..last }, part, axis)?);
            }
            None => parts.push(part),
        }
    }
    if parts.len() == node.inputs.len() { Ok(None) } else { ir.concat(&parts, axis).map(Some) }
}

/// Recognises a roll, which swaps the two ends of an axis, as a wrap-around padding. That reads its input once and has
/// no branch.
pub(super) fn recognise_roll(ir: &mut Ir, node: &Node) -> Replacement {
    let (Kind::Concat { axis }, &[back, front]) = (&node.kind, &node.inputs[..]) else { return Ok(None) };
    let (Some(back), Some(front)) = (slice_of(ir, back, *axis), slice_of(ir, front, *axis)) else { return Ok(None) };
    let is_whole = back.whole.id == front.whole.id && back.whole.count() == node.value.count();
    if !is_whole || (front.start, front.end) != (0, back.start) {
        return Ok(None);
    }
    let (mut widths, shift) = (vec![[0; 2]; node.value.rank()], back.start as i64);
    widths[*axis] = [-shift, shift];
    let whole = ir.reshape(back.whole, node.value.shape())?;
    ir.pad(whole, Pad { mode: PadMode::Wrap, widths }).map(Some)
}

/// Reuses an earlier concatenation whose parts are a prefix of this one's. Each layer of a DenseNet block then adds one
/// part, and does not copy all the earlier ones again.
pub(super) fn extend_earlier_concats(ir: &mut Ir, roots: &mut [Value]) -> Result<()> {
    struct Earlier {
        axis: usize,
        parts: Vec<Value>,
        whole: Value,
    }
    // The latest concatenation that begins with each node.
    let mut latest: HashMap<usize, Earlier> = HashMap::new();
    ir.rebuild(roots, &mut |ir, node| {
        let Kind::Concat { axis } = node.kind else { return simplify::compose_views(ir, node) };
        let earlier = latest.get(&node.inputs[0].id);
        let parts = match earlier.filter(|earlier| earlier.axis == axis && node.inputs.starts_with(&earlier.parts)) {
            Some(earlier) => [&[earlier.whole], &node.inputs[earlier.parts.len()..]].concat(),
            None => node.inputs.clone(),
        };
        let whole = ir.concat(&parts, axis)?;
        latest.insert(node.inputs[0].id, Earlier { axis, parts: node.inputs.clone(), whole });
        Ok(Some(whole))
    })
}
