//! Recognises layer, instance, group and RMS normalisation that are written out as sums and elementwise functions.

use super::Replacement;
use super::viewed_value::{Scaled, ViewedValue, both_orders, operands};
use crate::ir::maths::{INVERSE_DEVIATION, MAX, MULTIPLY_ADD, NEG, POW, RECIPROCAL, RELU, SQRT, SQUARE};
use crate::ir::{ADD, DIV, Ir, Kind, MUL, Node, Reduce, Reduction, SUB, Statistic, StridedView, Value, kept_shape};

/// A statistic of each row of the value `of`, broadcast along that row.
#[derive(Clone)]
struct RowStatistic {
    of: ViewedValue,
    /// The shape in which the rows run along `axes`.
    shape: Vec<usize>,
    axes: Vec<usize>,
    /// Maps each element to its row. Equal views mean equal rows, whatever the shape.
    rows: StridedView,
}

/// `gain / sqrt(mean(y * y) + epsilon)`, where `squares.of` is `y`.
struct Factor {
    squares: RowStatistic,
    epsilon: f64,
    gain: Option<ViewedValue>,
}

/// `y * factor` or `y / deviation`. It is the standard kind if `y` is centred, and otherwise RMS normalisation.
pub(super) fn recognise_centred(ir: &mut Ir, node: &Node) -> Replacement {
    let quotient = operands(ir, node, DIV).and_then(|[y, divisor]| Some((y, deviation(ir, &divisor)?)));
    let products = operands(ir, node, MUL).into_iter().flat_map(both_orders);
    let mut candidates = quotient.into_iter().chain(products.filter_map(|[y, other]| Some((y, factor(ir, &other)?))));
    let Some((y, factor)) = candidates.find(|(y, factor)| *y == factor.squares.of) else { return Ok(None) };
    let epsilon = factor.epsilon as f32;
    match uncentred(ir, &y, &factor.squares.rows) {
        Some(x) => replace(ir, node, Statistic::Standard { epsilon }, &x, &factor, None),
        None => replace(ir, node, Statistic::Rms { epsilon }, &y, &factor, None),
    }
}

/// `x * factor + (bias - mean * factor)`, as TensorFlow writes it. With no bias, it negates the mean.
pub(super) fn recognise_shifted(ir: &mut Ir, node: &Node) -> Replacement {
    let mut candidates: Vec<[ViewedValue; 3]> = operands(ir, node, MULTIPLY_ADD).into_iter().collect();
    for [product, term] in operands(ir, node, ADD).into_iter().flat_map(both_orders) {
        candidates.extend(product.either_order(ir, MUL).map(|[x, scale]| [x, scale, term.clone()]));
    }
    for [x, scale, term] in candidates {
        let Some(factor) = factor(ir, &scale) else { continue };
        let (bias, shift) = match term.operands(ir, SUB) {
            Some([bias, shift]) => (Some(bias), shift),
            None => (None, term),
        };
        let rows = &factor.squares.rows;
        let is_mean = |centre: &ViewedValue| mean(ir, centre).is_some_and(|mean| mean.of == x && mean.rows == *rows);
        let is_centre = |centre: ViewedValue| match bias {
            Some(_) => is_mean(&centre),
            None => centre.operands(ir, NEG).is_some_and(|[negated]| is_mean(&negated)),
        };
        let is_shift = shift.either_order(ir, MUL).any(|[centre, other]| other == scale && is_centre(centre));
        if is_shift && uncentred(ir, &factor.squares.of, rows).as_ref() == Some(&x) {
            let statistic = Statistic::Standard { epsilon: factor.epsilon as f32 };
            return replace(ir, node, statistic, &x, &factor, bias);
        }
    }
    Ok(None)
}

fn replace(
    ir: &mut Ir,
    node: &Node,
    statistic: Statistic,
    x: &ViewedValue,
    factor: &Factor,
    bias: Option<ViewedValue>,
) -> Replacement {
    let (RowStatistic { shape, axes, .. }, own_shape) = (&factor.squares, node.value.shape());
    let x = x.shaped(ir, shape)?;
    let y = ir.normalise(statistic, x, axes)?;
    let mut y: Value = ir.reshape(y, own_shape)?;
    for (function, operand) in [(MUL, factor.gain.clone()), (ADD, bias.filter(|bias| bias.number(ir) != Some(0.0)))] {
        if let Some(operand) = operand {
            let operand = operand.shaped(ir, own_shape)?;
            y = ir.map(function, &[y, operand])?;
        }
    }
    Ok(Some(y))
}

fn mean(ir: &Ir, viewed: &ViewedValue) -> Option<RowStatistic> {
    let Scaled { rest: sum, factor } = viewed.scaled(ir);
    let node = ir.node(sum.value);
    let Kind::Reduce(Reduce { reduction: Reduction::Sum, axes }) = &node.kind else { return None };
    let x = node.inputs[0];
    let (rows, terms) = (StridedView::broadcasting(&kept_shape(x, axes), x.shape()), x.count() / node.value.count());
    let is_mean = sum.view == rows && (factor * terms as f64 - 1.0).abs() < 1e-7 && x.dtype.is_float();
    is_mean.then(|| RowStatistic { of: ViewedValue::of(ir, x), shape: x.shape().to_vec(), axes: axes.clone(), rows })
}

/// `x`, if this is `x` less the mean of its rows.
fn uncentred(ir: &Ir, viewed: &ViewedValue, rows: &StridedView) -> Option<ViewedValue> {
    let [x, centre] = viewed.operands(ir, SUB)?;
    mean(ir, &centre).is_some_and(|mean| mean.of == x && mean.rows == *rows).then_some(x)
}

fn unsquared(ir: &Ir, viewed: &ViewedValue) -> Option<ViewedValue> {
    let product = || viewed.operands(ir, MUL).and_then(|[a, b]| (a == b).then_some(a));
    viewed.operands(ir, SQUARE).map(|[x]| x).or_else(product)
}

fn mean_square(ir: &Ir, viewed: &ViewedValue) -> Option<RowStatistic> {
    let mut viewed = viewed.clone();
    // Keras subtracts the squared mean of a centred value, which is 0, and then clamps at 0 in case of rounding.
    if let Some([inner, _]) = viewed.operands(ir, MAX).filter(|[_, floor]| floor.number(ir) == Some(0.0)) {
        viewed = inner;
    } else if let Some([inner]) = viewed.operands(ir, RELU) {
        viewed = inner;
    }
    let correction = viewed.operands(ir, SUB);
    let mean_of_squares = mean(ir, correction.as_ref().map_or(&viewed, |[first, _]| first))?;
    let squares = RowStatistic { of: unsquared(ir, &mean_of_squares.of)?, ..mean_of_squares };
    if let Some([_, square]) = correction {
        let centre = mean(ir, &unsquared(ir, &square)?)?;
        uncentred(ir, &centre.of, &centre.rows).filter(|_| centre.of == squares.of && centre.rows == squares.rows)?;
    }
    Some(squares)
}

/// `mean(y * y) + epsilon`, as the factor that its root divides by.
fn variance(ir: &Ir, viewed: &ViewedValue) -> Option<Factor> {
    viewed.either_order(ir, ADD).find_map(|terms| variance_of(ir, terms))
}

fn variance_of(ir: &Ir, [squares, epsilon]: [ViewedValue; 2]) -> Option<Factor> {
    Some(Factor { epsilon: epsilon.number(ir)?, squares: mean_square(ir, &squares)?, gain: None })
}

fn deviation(ir: &Ir, viewed: &ViewedValue) -> Option<Factor> {
    let [square] = viewed.operands(ir, SQRT)?;
    variance(ir, &square)
}

fn inverse_deviation(ir: &Ir, viewed: &ViewedValue) -> Option<Factor> {
    if let Some([divisor]) = viewed.operands(ir, RECIPROCAL) {
        deviation(ir, &divisor)
    } else if let Some([one, divisor]) = viewed.operands(ir, DIV) {
        deviation(ir, &divisor).filter(|_| one.number(ir) == Some(1.0))
    } else if let Some([base, exponent]) = viewed.operands(ir, POW) {
        variance(ir, &base).filter(|_| exponent.number(ir) == Some(-0.5))
    } else {
        variance_of(ir, viewed.operands(ir, INVERSE_DEVIATION)?)
    }
}

fn factor(ir: &Ir, viewed: &ViewedValue) -> Option<Factor> {
    let with_gain =
        |[inverse, gain]: [ViewedValue; 2]| Some(Factor { gain: Some(gain), ..inverse_deviation(ir, &inverse)? });
    inverse_deviation(ir, viewed).or_else(|| viewed.either_order(ir, MUL).find_map(with_gain))
}
