//! NonMaxSuppression.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::neighbours::{Bounds, Neighbours};
use super::{HostOperator, TensorSpec, op_on_host};
use crate::base::error::{Error, Result, ensure};
use crate::base::tensor::{DType, Tensor};
use crate::graph::Node;
use crate::ir::Ir;
use crate::ops::{Call, Operator};

pub(in crate::ops) const OPERATORS: &[Operator] =
    &[op_on_host("NonMaxSuppression", HostOperator { largest, run: suppress })];

fn largest(ir: &mut Ir, call: &Call) -> Result<Vec<TensorSpec>> {
    let [batches, classes, count] = extents(call.float_input(0)?.shape(), call.float_input(1)?.shape())?;
    let max_boxes = match call.optional(2) {
        Some(max_boxes) if !ir.is_foldable(max_boxes) => count,
        Some(max_boxes) => {
            ir.known_list(max_boxes)?.values().next().map_or(0, |max_boxes| count.min(max_boxes as usize))
        }
        None => 0,
    };
    Ok(vec![(DType::I64, vec![batches * classes * max_boxes, 3])])
}

/// How many batches, classes and boxes there are.
fn extents(boxes: &[usize], scores: &[usize]) -> Result<[usize; 3]> {
    match *scores {
        [batches, classes, count] if boxes == [batches, count, 4] => Ok([batches, classes, count]),
        _ => Err(Error::InvalidModel(format!("boxes {boxes:?} do not fit scores {scores:?}"))),
    }
}

pub(super) fn bounds_of(numbers: &[f32], is_centred: bool) -> Bounds {
    Bounds([0, 1].map(|axis| match (numbers[axis], numbers[axis + 2]) {
        (centre, size) if is_centred => [centre - size / 2.0, centre + size / 2.0],
        (one, other) => [one.min(other), one.max(other)],
    }))
}

/// A row of (batch, class, box) for each box that is kept, the best of a class first.
fn suppress(node: &Node, inputs: &[Option<Tensor>]) -> Result<Vec<Tensor>> {
    let [Some(boxes), Some(scores), limits @ ..] = inputs else {
        return Err(Error::InvalidModel("it needs boxes and scores".into()));
    };
    let [batches, classes, count] = extents(boxes.shape(), scores.shape())?;
    let number = |index: usize| limits.get(index)?.as_ref()?.values().next();
    let (max_boxes, overlap) = (number(0).unwrap_or(0.0) as usize, number(1).unwrap_or(0.0) as f32);
    let min_score = number(2).map(|score| score as f32);
    ensure!((0.0..=1.0).contains(&overlap), "iou_threshold must lie between 0 and 1");
    let is_centred = node.flag("center_point_box", false)?;
    let (boxes, scores) = (boxes.as_f32().unwrap_or_default(), scores.as_f32().unwrap_or_default());

    let mut rows = Vec::new();
    for (list, scores) in scores.chunks(count.max(1)).enumerate().take(batches * classes) {
        let (batch, class) = (list / classes, list % classes);
        let is_candidate = |score: f32| min_score.map_or(!score.is_nan(), |least| score > least);
        let candidates = scores.iter().copied().enumerate().filter(|&(_, score)| is_candidate(score));
        let bounds = |index: usize| bounds_of(&boxes[(batch * count + index) * 4..], is_centred);
        for index in greedy_suppression(candidates, bounds, overlap, max_boxes) {
            rows.extend([batch, class, index].map(|number| number as i64));
        }
    }
    Ok(vec![Tensor::from_i64(&[rows.len() / 3, 3], rows)?])
}

/// Selects up to `max_boxes` of the (index, score) pairs, the best first. It skips a box whose IoU with a selected one
/// is above `limit`.
pub(super) fn greedy_suppression(
    candidates: impl Iterator<Item = (usize, f32)>,
    bounds: impl Fn(usize) -> Bounds,
    limit: f32,
    max_boxes: usize,
) -> Vec<usize> {
    let mut waiting: BinaryHeap<_> = candidates.map(|(index, score)| (rank(score), Reverse(index))).collect();
    let (mut taken, mut neighbours) = (Vec::new(), Neighbours::default());
    while taken.len() < max_boxes
        && let Some((_, Reverse(index))) = waiting.pop()
    {
        let bounds = bounds(index);
        if !neighbours.any_overlaps(&bounds, limit) {
            neighbours.insert(bounds);
            taken.push(index);
        }
    }
    taken
}

/// An integer sort key for a score. Both zeros get the same key.
pub(super) fn rank(score: f32) -> i32 {
    let magnitude = score.abs().to_bits() as i32;
    if score < 0.0 { -magnitude } else { magnitude }
}
