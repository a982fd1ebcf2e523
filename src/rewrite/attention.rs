//! Recognises attention that is written out as a product, a softmax and a product.
//!
//! All values are matched in the element order of the second product's left input, `[heads, keys, 1, queries]`, which
//! is also that of the first product's result.

use super::Replacement;
use super::viewed_value::{Scaled, ViewedValue};
use crate::base::error::Result;
use crate::base::tensor::DType;
use crate::ir::maths::{IS_NAN, WHERE};
use crate::ir::{ADD, Attention, Ir, Kind, Node, Normalise, Product, Size, Statistic, StridedView, Value, kept_shape};

const PLAIN_PRODUCT: Kind = Kind::Product(Product { transposed: false });

enum Bias {
    Term(ViewedValue),
    /// Where a condition is `hides_where`, the score is replaced by a negative number.
    Mask {
        condition: ViewedValue,
        hides_where: bool,
        fill: f64,
    },
}

struct Scores {
    /// The product of the queries and the keys.
    product: Value,
    /// The keys are its left side, as Keras has it.
    has_keys_first: bool,
    scale: f64,
    biases: Vec<Bias>,
}

pub(super) fn recognise(ir: &mut Ir, node: &Node) -> Replacement {
    if node.kind != PLAIN_PRODUCT || !node.value.dtype.is_float() {
        return Ok(None);
    }
    let (size, given) = (node.inputs[0].size(), ViewedValue::of(ir, node.inputs[0]));
    let guarded = without_guard(ir, &given);
    let weights = guarded.clone().unwrap_or(given);
    let Some(heads) = heads_of_softmax(ir, &weights, size) else { return Ok(None) };
    let scores = weights.input(ir, 0).and_then(|input| scores(ir, &input, size, Attention::MAX_BIASES));
    let Some(Scores { product, has_keys_first, scale, biases }) = scores else { return Ok(None) };

    let [left, right] = [0, 1].map(|index| ViewedValue::of(ir, ir.node(product).inputs[index]).scaled(ir));
    let (depth, value_depth) = (ir.node(product).inputs[0].size().channels, node.value.size().channels);
    let scale = (scale * left.factor * right.factor) as f32;
    if !depth.is_multiple_of(4) || !value_depth.is_multiple_of(4) || !scale.is_normal() {
        return Ok(None);
    }
    let by_token = |depth: usize, tokens: usize| [size.batch / heads, heads * depth, 1, tokens];
    let [batch, columns, _, rows] = ir.node(product).value.size().shape();
    let left = left.rest.shaped(ir, &by_token(depth, rows))?;
    let right = right.rest.shaped(ir, &[batch, columns, 1, depth])?;
    let right = ir.swap_rows_and_channels(right)?;
    let right = ir.reshape(right, &by_token(depth, columns))?;
    let mut inputs = if has_keys_first { vec![right, left] } else { vec![left, right] };
    inputs.push(ir.reshape(node.inputs[1], &by_token(value_depth, size.channels))?);
    let mut masks = [false; Attention::MAX_BIASES];
    for (bias, is_mask) in biases.into_iter().zip(&mut masks) {
        *is_mask = matches!(bias, Bias::Mask { .. });
        inputs.push(bias.shaped(ir, &size.shape())?);
    }
    let result = ir.attention(Attention { heads, scale, masks, zeroes_nans: guarded.is_some() }, inputs)?;
    ir.reshape(result, node.value.shape()).map(Some)
}

/// `weights`, if this is `where(isnan(weights), 0, weights)`.
fn without_guard(ir: &Ir, viewed: &ViewedValue) -> Option<ViewedValue> {
    let [condition, fill, weights] = viewed.operands(ir, WHERE)?;
    let [tested] = condition.operands(ir, IS_NAN)?;
    (tested == weights && fill.number(ir) == Some(0.0)).then_some(weights)
}

/// How many items of the batch are heads of one sequence, if this is a softmax over the keys.
fn heads_of_softmax(ir: &Ir, weights: &ViewedValue, size: Size) -> Option<usize> {
    let node = ir.node(weights.value);
    let Kind::Normalise(Normalise { statistic: Statistic::Softmax, axes, .. }) = &node.kind else { return None };
    let shape = node.inputs[0].shape();
    let rows = weights.view.after(&StridedView::broadcasting(&kept_shape(node.inputs[0], axes), shape))?;
    let is_over_keys = rows == StridedView::broadcasting(&Size { channels: 1, ..size }.shape(), &size.shape());
    // Any divisor of the batch gives the same result. This one avoids a transpose after the heads' projection.
    let heads = shape.iter().rev().nth(2).copied().filter(|&heads| size.batch.is_multiple_of(heads));
    (is_over_keys && node.value.count() == weights.view.count()).then_some(heads.unwrap_or(1))
}

fn scores(ir: &Ir, viewed: &ViewedValue, size: Size, max_biases: usize) -> Option<Scores> {
    let Scaled { rest, factor } = viewed.scaled(ir);
    if ir.node(rest.value).kind == PLAIN_PRODUCT {
        let swapped = Size { channels: size.width, width: size.channels, ..size };
        let has_queries_first = rest.value.size() == size && rest.is_plain();
        let has_keys_first =
            rest.value.size() == swapped && rest.view == StridedView::transposing(&swapped.shape(), &[0, 3, 2, 1]);
        let scores =
            Scores { product: rest.value, has_keys_first: !has_queries_first, scale: factor, biases: Vec::new() };
        return (has_queries_first || has_keys_first).then_some(scores);
    }
    let mut splits: Vec<(ViewedValue, Bias)> = viewed.either_order(ir, ADD).map(|[a, b]| (a, Bias::Term(b))).collect();
    if let Some([condition, if_true, if_false]) = viewed.operands(ir, WHERE) {
        for (hides_where, fill, inner) in [(true, &if_true, &if_false), (false, &if_false, &if_true)] {
            if let Some(fill) = fill.number(ir).filter(|&fill| (fill as f32) < 0.0) {
                splits.push((inner.clone(), Bias::Mask { condition: condition.clone(), hides_where, fill }));
            }
        }
    }
    splits.into_iter().find_map(|(inner, bias)| {
        let mut scores = scores(ir, &inner, size, max_biases.checked_sub(1)?)?;
        scores.biases.push(bias);
        Some(scores)
    })
}

impl Bias {
    fn shaped(self, ir: &mut Ir, shape: &[usize]) -> Result<Value> {
        match self {
            Self::Term(term) => term.shaped(ir, shape),
            // The Where is applied before the mask is broadcast, so that its result stays as small as the mask.
            Self::Mask { condition, hides_where, fill } => {
                let (fill, zero) = (ir.scalar(DType::F32, fill)?, ir.scalar(DType::F32, 0.0)?);
                let [if_true, if_false] = if hides_where { [fill, zero] } else { [zero, fill] };
                let term = ir.map_to(DType::F32, WHERE, &[condition.value, if_true, if_false])?;
                ir.view(term, condition.view, shape)
            }
        }
    }
}
