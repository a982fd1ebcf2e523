//! NonMaxSuppression. The size of its result depends on the data, so it runs on the host, between two stages.

use super::{Call, Operator, op_many};
use crate::error::{Error, Result, ensure};
use crate::graph::Node;
use crate::ir::{Ir, Value};
use crate::tensor::Tensor;

const NAME: &str = "NonMaxSuppression";

pub(super) const OPERATORS: &[Operator] = &[op_many(NAME, prepare)];

pub(crate) fn runs_on_host(node: &Node) -> bool {
    node.domain.is_empty() && node.operator == NAME
}

/// Its part in the stage before it, where it has no output: the inputs are checked, and kept out of half floats.
fn prepare(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    let (boxes, scores) = (call.float_input(0)?, call.float_input(1)?);
    extents(boxes.shape(), scores.shape())?;
    ir.keep_precise(boxes);
    ir.keep_precise(scores);
    Ok(Vec::new())
}

/// How many batches, classes and boxes there are.
fn extents(boxes: &[usize], scores: &[usize]) -> Result<[usize; 3]> {
    match *scores {
        [batches, classes, count] if boxes == [batches, count, 4] => Ok([batches, classes, count]),
        _ => Err(Error::InvalidModel(format!("boxes {boxes:?} do not fit scores {scores:?}"))),
    }
}

/// The shape of the largest result, given the limit for each class if that is known.
pub(crate) fn largest_selection(scores: &[usize], limit: Option<f64>) -> Vec<usize> {
    let &[batches, classes, count] = scores else { return vec![0, 3] };
    vec![batches * classes * limit.map_or(count, |limit| count.min(limit as usize)), 3]
}

/// The least and the greatest coordinate along each axis.
struct Bounds([[f32; 2]; 2]);

impl Bounds {
    fn of(numbers: &[f32], is_centred: bool) -> Self {
        Self([0, 1].map(|axis| match (numbers[axis], numbers[axis + 2]) {
            (centre, size) if is_centred => [centre - size / 2.0, centre + size / 2.0],
            (one, other) => [one.min(other), one.max(other)],
        }))
    }

    fn area(&self) -> f32 {
        self.0.iter().map(|[low, high]| (high - low).max(0.0)).product()
    }

    /// The intersection over the union.
    fn overlap(&self, other: &Self) -> f32 {
        let common = |([low, high], [from, to]): ([f32; 2], [f32; 2])| [low.max(from), high.min(to)];
        let shared = Self([0, 1].map(|axis| common((self.0[axis], other.0[axis])))).area();
        if shared > 0.0 { shared / (self.area() + other.area() - shared) } else { 0.0 }
    }
}

/// A row of (batch, class, box) for each box that is kept, the best of a class first.
pub(crate) fn suppress(node: &Node, inputs: &[Option<&Tensor>]) -> Result<Tensor> {
    let [Some(boxes), Some(scores), ref limits @ ..] = *inputs else {
        return Err(Error::InvalidModel("it needs boxes and scores".into()));
    };
    let [batches, classes, count] = extents(boxes.shape(), scores.shape())?;
    let number = |index: usize| limits.get(index).copied().flatten()?.values().next();
    let (most, overlap) = (number(0).unwrap_or(0.0) as usize, number(1).unwrap_or(0.0) as f32);
    let least_score = number(2).map(|score| score as f32);
    ensure!((0.0..=1.0).contains(&overlap), "iou_threshold is {overlap}, but must lie between 0 and 1");
    let is_centred = node.flag("center_point_box", false)?;
    let (boxes, scores) = (boxes.as_f32().unwrap_or_default(), scores.as_f32().unwrap_or_default());

    let mut rows = Vec::new();
    for (list, scores) in scores.chunks(count.max(1)).enumerate().take(batches * classes) {
        let (batch, class) = (list / classes, list % classes);
        let is_candidate = |score: f32| least_score.map_or(!score.is_nan(), |least| score > least);
        let mut order: Vec<usize> = (0..count).filter(|&index| is_candidate(scores[index])).collect();
        // Adding zero makes both zeros the same score.
        order.sort_by(|&a, &b| (scores[b] + 0.0).total_cmp(&(scores[a] + 0.0)));
        let mut kept: Vec<Bounds> = Vec::new();
        for index in order {
            if kept.len() >= most {
                break;
            }
            let bounds = Bounds::of(&boxes[(batch * count + index) * 4..], is_centred);
            if !kept.iter().any(|better| better.overlap(&bounds) > overlap) {
                kept.push(bounds);
                rows.extend([batch, class, index].map(|number| number as i64));
            }
        }
    }
    Tensor::from_i64(&[rows.len() / 3, 3], rows)
}
