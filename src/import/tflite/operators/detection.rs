//! A detector's post-processing: box decoding and non-maximum suppression.

use super::outputs::with_custom_options;
use super::{Operator, many};
use crate::base::error::Result;
use crate::base::tensor::Tensor;
use crate::graph::ValueId;
use crate::import::tflite::operation::Operation;

pub(super) const OPERATORS: &[Operator] = &[
    many("TFLite_Detection_PostProcess", post_process).custom(),
    many("NON_MAX_SUPPRESSION_V4", |op| suppress(op).map(|results| vec![results[0], results[2]])),
    many("NON_MAX_SUPPRESSION_V5", suppress),
];

/// Gives the indices of the boxes that are kept, their scores and their number.
fn suppress(op: &mut Operation) -> Result<Vec<ValueId>> {
    let inputs: Vec<_> = op.all()?.into_iter().map(Some).collect();
    op.nodes("glownet.SuppressBoxes", &inputs, &[], 3)
}

/// Two neighbouring coordinates of each box, from `first` on.
fn pair(op: &mut Operation, boxes: ValueId, first: i64) -> Result<ValueId> {
    let inputs = [boxes, op.list(&[first])?, op.list(&[first + 2])?, op.list(&[-1])?];
    op.node("Slice", &inputs, &[])
}

/// Divides a pair of coordinates by the two custom options of these names.
fn unscaled(op: &mut Operation, pair: ValueId, names: [&str; 2]) -> Result<ValueId> {
    let scales = vec![op.custom_number(names[0])?, op.custom_number(names[1])?];
    let scales = op.shared.graph.add_constant(Tensor::from_f32(&[2], scales)?);
    op.node("Div", &[pair, scales], &[])
}

/// The GPU decodes each box, whose centre and size are relative to an anchor, into corners. The host then selects
/// boxes.
fn post_process(op: &mut Operation) -> Result<Vec<ValueId>> {
    let ([codes, scores, anchors], half) = (op.inputs()?, op.float(0.5)?);
    let (anchor_centres, anchor_sizes) = (pair(op, anchors, 0)?, pair(op, anchors, 2)?);

    let shifts = pair(op, codes, 0).and_then(|pair| unscaled(op, pair, ["y_scale", "x_scale"]))?;
    let shifts = op.node("Mul", &[shifts, anchor_sizes], &[])?;
    let centres = op.node("Add", &[shifts, anchor_centres], &[])?;

    let growths = pair(op, codes, 2).and_then(|pair| unscaled(op, pair, ["h_scale", "w_scale"]))?;
    let factors = [op.node("Exp", &[growths], &[])?, op.node("Mul", &[anchor_sizes, half], &[])?];
    let reaches = op.node("Mul", &factors, &[])?;

    let corners = [op.node("Sub", &[centres, reaches], &[])?, op.node("Add", &[centres, reaches], &[])?];
    let boxes = op.node("Concat", &corners, &[("axis", (-1).into())])?;
    with_custom_options(op, "glownet.SelectDetections", &[boxes, scores])
}
