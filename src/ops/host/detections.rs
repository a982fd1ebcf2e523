//! LiteRT's operators that select boxes. Their results have a fixed size, and are padded with zeros.

use super::neighbours::Bounds;
use super::soft_suppression::SoftSuppression;
use super::suppression::{bounds_of, greedy_suppression};
use super::{HostOperator, TensorSpec, op_on_host};
use crate::base::error::{Error, Result, bail, ensure};
use crate::base::tensor::{DType, Tensor};
use crate::graph::{Node, OWN_DOMAIN};
use crate::ir::Ir;
use crate::ops::{Call, Operator};

pub(in crate::ops) const OPERATORS: &[Operator] = &[
    own("SelectDetections", HostOperator { largest: detections_specs, run: select_detections }),
    own("SuppressBoxes", HostOperator { largest: suppressed_specs, run: suppress_boxes }),
];

/// The most rows in a result.
const MAX_ROWS: usize = 1 << 20;

const fn own(name: &'static str, operator: HostOperator) -> Operator {
    Operator { domain: OWN_DOMAIN, ..op_on_host(name, operator) }
}

fn rows_within_limit(rows: usize) -> Result<usize> {
    if rows > MAX_ROWS {
        bail!(TooLarge, "it keeps up to {rows} boxes, and the limit is {MAX_ROWS}");
    }
    Ok(rows)
}

fn boxes_and_scores(inputs: &[Option<Tensor>]) -> Result<(&[f32], &[f32])> {
    let floats = |index: usize| inputs.get(index)?.as_ref()?.as_f32();
    floats(0).zip(floats(1)).ok_or_else(|| Error::InvalidModel("it needs boxes and scores".into()))
}

/// The options of TFLite_Detection_PostProcess.
struct Selection {
    classes: usize,
    max_detections: usize,
    /// If set, suppression runs for each class separately, and keeps up to this many boxes. Otherwise it runs once, on
    /// each box's best score.
    max_per_class: Option<usize>,
    classes_per_box: usize,
    min_score: f32,
    overlap: f32,
}

struct Detection {
    anchor: usize,
    class: usize,
    score: f32,
}

impl Selection {
    fn of(node: &Node) -> Result<Self> {
        let count = |name: &str, default: Option<i64>| match node.int(name)?.or(default) {
            Some(count @ 1..) => Ok(usize::try_from(count).unwrap_or(usize::MAX)),
            _ => bail!(InvalidModel, "option {name} is missing, or is not positive"),
        };
        let overlap = node.float("nms_iou_threshold")?.unwrap_or(0.0);
        ensure!(overlap > 0.0 && overlap <= 1.0, "nms_iou_threshold must lie between 0 and 1");
        let is_by_class = node.flag("use_regular_nms", false)?;
        Ok(Self {
            classes: count("num_classes", None)?,
            max_detections: count("max_detections", None)?,
            max_per_class: is_by_class.then(|| count("detections_per_class", Some(100))).transpose()?,
            classes_per_box: count("max_classes_per_detection", None)?,
            min_score: node.float("nms_score_threshold")?.unwrap_or(0.0),
            overlap,
        })
    }

    fn rows(&self) -> Result<usize> {
        rows_within_limit(self.max_detections.saturating_mul(self.classes_per_box))
    }

    fn choose(&self, boxes: &[f32], scores: impl Iterator<Item = f32>, max_detections: usize) -> Vec<usize> {
        let candidates = scores.enumerate().filter(|&(_, score)| score >= self.min_score);
        let bounds =
            |anchor: usize| Bounds([0, 1].map(|axis| [boxes[4 * anchor + axis], boxes[4 * anchor + 2 + axis]]));
        greedy_suppression(candidates, bounds, self.overlap, max_detections)
    }

    /// `scores` has each box's class scores. The result has a list of detections for each selected box.
    fn detect(&self, boxes: &[f32], scores: &[&[f32]]) -> Vec<Vec<Detection>> {
        let detection = |anchor: usize, class: usize| Detection { anchor, class, score: scores[anchor][class] };
        let best_first = |mut all: Vec<Detection>, max_detections: usize| {
            all.sort_by(|a, b| b.score.total_cmp(&a.score));
            all.truncate(max_detections);
            all
        };
        if let Some(max_detections) = self.max_per_class {
            let of_class = |class: usize| {
                let anchors = self.choose(boxes, scores.iter().map(|own| own[class]), max_detections);
                anchors.into_iter().map(move |anchor| detection(anchor, class))
            };
            let all = best_first((0..self.classes).flat_map(of_class).collect(), self.max_detections);
            return all.into_iter().map(|detection| vec![detection]).collect();
        }
        let best = scores.iter().map(|own| own.iter().copied().fold(f32::NEG_INFINITY, f32::max));
        let classes = |anchor: usize| (0..self.classes).map(|class| detection(anchor, class)).collect();
        let anchors = self.choose(boxes, best, self.max_detections);
        anchors.into_iter().map(|anchor| best_first(classes(anchor), self.classes_per_box)).collect()
    }
}

fn detections_specs(_: &mut Ir, call: &Call) -> Result<Vec<TensorSpec>> {
    let (boxes, scores, selection) = (call.float_input(0)?, call.float_input(1)?, Selection::of(call)?);
    // The first column may be the background's.
    let fits = matches!((boxes.shape(), scores.shape()), (&[1, count @ 1..=usize::MAX, 4], &[1, scored, columns])
        if count == scored && matches!(columns.checked_sub(selection.classes), Some(0 | 1)));
    ensure!(fits, "boxes {:?} and scores {:?} do not fit {} classes", boxes.shape(), scores.shape(), selection.classes);
    let rows = selection.rows()?;
    Ok([vec![1, rows, 4], vec![1, rows], vec![1, rows], vec![1]].map(|shape| (DType::F32, shape)).into())
}

/// Gives the boxes, their classes, their scores and their number.
fn select_detections(node: &Node, inputs: &[Option<Tensor>]) -> Result<Vec<Tensor>> {
    let ((boxes, scores), selection) = (boxes_and_scores(inputs)?, Selection::of(node)?);
    let columns = scores.len().checked_div(boxes.len() / 4).unwrap_or(selection.classes);
    let scores: Vec<&[f32]> = scores.chunks(columns).map(|own| &own[columns - selection.classes..]).collect();
    let (found, rows) = (selection.detect(boxes, &scores), selection.rows()?);
    let rows_per_box = if selection.max_per_class.is_some() { 1 } else { selection.classes_per_box };
    let (mut corners, mut classes, mut scores) = (vec![0.0; 4 * rows], vec![0.0; rows], vec![0.0; rows]);
    for (index, detections) in found.iter().enumerate() {
        for (row, &Detection { anchor, class, score }) in (index * rows_per_box..).zip(detections) {
            corners[4 * row..][..4].copy_from_slice(&boxes[4 * anchor..][..4]);
            (classes[row], scores[row]) = (class as f32, score);
        }
    }
    Ok(vec![
        Tensor::from_f32(&[1, rows, 4], corners)?,
        Tensor::from_f32(&[1, rows], classes)?,
        Tensor::from_f32(&[1, rows], scores)?,
        Tensor::from_f32(&[1], vec![found.len() as f32])?,
    ])
}

/// The inputs are the boxes, their scores, the most boxes to keep, the IoU threshold, the score threshold, and
/// Soft-NMS's sigma.
fn suppressed_specs(ir: &mut Ir, call: &Call) -> Result<Vec<TensorSpec>> {
    let (boxes, scores) = (call.float_input(0)?, call.float_input(1)?);
    let fits = matches!((boxes.shape(), scores.shape()), (&[count, 4], &[scored]) if count == scored);
    ensure!(fits, "boxes {:?} do not fit scores {:?}", boxes.shape(), scores.shape());
    for index in 2..call.inputs.len().max(5) {
        call.scalar(ir, index)?;
    }
    let rows = rows_within_limit(ir.known(call.input(2)?)?.get(0) as usize)?;
    Ok(vec![(DType::I64, vec![rows]), (DType::F32, vec![rows]), (DType::I64, vec![])])
}

/// Gives the indices of the boxes that are kept, their scores and their number.
fn suppress_boxes(_: &Node, inputs: &[Option<Tensor>]) -> Result<Vec<Tensor>> {
    let (boxes, scores) = boxes_and_scores(inputs)?;
    let number = |index: usize| inputs.get(index).and_then(Option::as_ref).map_or(0.0, |number| number.get(0));
    let [rows, overlap, min_score, softness] = [2, 3, 4, 5].map(number);
    ensure!(softness >= 0.0, "soft_nms_sigma must not be negative");
    ensure!((0.0..=1.0).contains(&overlap), "iou_threshold must lie between 0 and 1");
    let rows = rows_within_limit(rows as usize)?;
    let candidates = scores.iter().copied().enumerate().filter(|&(_, score)| score > min_score as f32);
    let bounds = |index: usize| bounds_of(&boxes[4 * index..], false);
    let kept = if softness > 0.0 {
        let soft = SoftSuppression { limit: overlap as f32, min_score: min_score as f32, sigma: softness as f32 };
        soft.choose(candidates, bounds, rows)?
    } else {
        // An overlap that equals the threshold suppresses, so at 0 the best box suppresses all others.
        let (limit, max_detections) =
            if overlap > 0.0 { ((overlap as f32).next_down(), rows) } else { (0.0, rows.min(1)) };
        greedy_suppression(candidates, bounds, limit, max_detections)
            .into_iter()
            .map(|index| (index, scores[index]))
            .collect()
    };
    Ok(vec![
        Tensor::from_fn(DType::I64, &[rows], |row| kept.get(row).map_or(0.0, |&(index, _)| index as f64))?,
        Tensor::from_fn(DType::F32, &[rows], |row| kept.get(row).map_or(0.0, |&(_, score)| score.into()))?,
        Tensor::from_i64(&[], vec![kept.len() as i64])?,
    ])
}
