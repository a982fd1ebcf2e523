//! Layer, instance, group and RMS normalisation that are spelt out in sums and maps. They differ only in their axes.

use super::Outcome;
use super::seen::{Scaled, Seen, both_orders, operands};
use crate::ir::maths::{INVERSE_DEVIATION, MAX, MULTIPLY_ADD, POW, RECIPROCAL, RELU, SQRT, SQUARE};
use crate::ir::{ADD, DIV, Ir, Kind, MUL, Node, Reduce, Reduction, SUB, Statistic, Value, Walk, kept_shape};

/// A statistic of each row of something, repeated along that row.
#[derive(Clone)]
struct OfRows {
    of: Seen,
    /// The shape in which the rows run along `axes`.
    shape: Vec<usize>,
    axes: Vec<usize>,
    /// From each element to its row. Equal walks mean equal rows, in any shape.
    rows: Walk,
}

/// `gain / sqrt(mean(y * y) + epsilon)`, where `squares.of` is `y`.
struct Factor {
    squares: OfRows,
    epsilon: f64,
    gain: Option<Seen>,
}

/// `y * factor` or `y / deviation`. It is the standard kind if `y` is centred, and otherwise RMS normalisation.
pub(super) fn recognise_centred(ir: &mut Ir, node: &Node) -> Outcome {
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

/// `x * factor + (bias - mean * factor)`, as TensorFlow writes it.
pub(super) fn recognise_shifted(ir: &mut Ir, node: &Node) -> Outcome {
    let mut candidates: Vec<[Seen; 3]> = operands(ir, node, MULTIPLY_ADD).into_iter().collect();
    for [product, term] in operands(ir, node, ADD).into_iter().flat_map(both_orders) {
        candidates.extend(product.either_order(ir, MUL).map(|[x, scale]| [x, scale, term.clone()]));
    }
    for [x, scale, term] in candidates {
        let (Some(factor), Some([bias, shift])) = (factor(ir, &scale), term.operands(ir, SUB)) else { continue };
        let rows = &factor.squares.rows;
        let is_mean = |centre: &Seen| mean(ir, centre).is_some_and(|mean| mean.of == x && mean.rows == *rows);
        let is_shift = shift.either_order(ir, MUL).any(|[centre, other]| other == scale && is_mean(&centre));
        if is_shift && uncentred(ir, &factor.squares.of, rows).as_ref() == Some(&x) {
            let statistic = Statistic::Standard { epsilon: factor.epsilon as f32 };
            return replace(ir, node, statistic, &x, &factor, Some(bias));
        }
    }
    Ok(None)
}

fn replace(ir: &mut Ir, node: &Node, statistic: Statistic, x: &Seen, factor: &Factor, bias: Option<Seen>) -> Outcome {
    let (OfRows { shape, axes, .. }, own_shape) = (&factor.squares, node.value.shape());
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

fn mean(ir: &Ir, seen: &Seen) -> Option<OfRows> {
    let Scaled { rest: sum, factor } = seen.scaled(ir);
    let node = ir.node(sum.value);
    let Kind::Reduce(Reduce { reduction: Reduction::Sum, axes }) = &node.kind else { return None };
    let x = node.inputs[0];
    let (rows, terms) = (Walk::spreading(&kept_shape(x, axes), x.shape()), x.count() / node.value.count());
    let is_mean = sum.walk == rows && (factor * terms as f64 - 1.0).abs() < 1e-7 && x.dtype.is_float();
    is_mean.then(|| OfRows { of: Seen::of(ir, x), shape: x.shape().to_vec(), axes: axes.clone(), rows })
}

/// `x`, if this is `x` less the mean of its rows.
fn uncentred(ir: &Ir, seen: &Seen, rows: &Walk) -> Option<Seen> {
    let [x, centre] = seen.operands(ir, SUB)?;
    mean(ir, &centre).is_some_and(|mean| mean.of == x && mean.rows == *rows).then_some(x)
}

fn unsquared(ir: &Ir, seen: &Seen) -> Option<Seen> {
    let product = || seen.operands(ir, MUL).and_then(|[a, b]| (a == b).then_some(a));
    seen.operands(ir, SQUARE).map(|[x]| x).or_else(product)
}

fn mean_square(ir: &Ir, seen: &Seen) -> Option<OfRows> {
    let mut seen = seen.clone();
    // Keras takes off the square of a centred value's mean, which is 0, and then guards against rounding.
    if let Some([inner, _]) = seen.operands(ir, MAX).filter(|[_, floor]| floor.number(ir) == Some(0.0)) {
        seen = inner;
    } else if let Some([inner]) = seen.operands(ir, RELU) {
        seen = inner;
    }
    let correction = seen.operands(ir, SUB);
    let mean_of_squares = mean(ir, correction.as_ref().map_or(&seen, |[first, _]| first))?;
    let squares = OfRows { of: unsquared(ir, &mean_of_squares.of)?, ..mean_of_squares };
    if let Some([_, square]) = correction {
        let centre = mean(ir, &unsquared(ir, &square)?)?;
        uncentred(ir, &centre.of, &centre.rows).filter(|_| centre.of == squares.of && centre.rows == squares.rows)?;
    }
    Some(squares)
}

/// `mean(y * y) + epsilon`, as the factor that its root divides by.
fn variance(ir: &Ir, seen: &Seen) -> Option<Factor> {
    seen.either_order(ir, ADD).find_map(|terms| variance_of(ir, terms))
}

fn variance_of(ir: &Ir, [squares, epsilon]: [Seen; 2]) -> Option<Factor> {
    Some(Factor { epsilon: epsilon.number(ir)?, squares: mean_square(ir, &squares)?, gain: None })
}

fn deviation(ir: &Ir, seen: &Seen) -> Option<Factor> {
    let [square] = seen.operands(ir, SQRT)?;
    variance(ir, &square)
}

fn inverse_deviation(ir: &Ir, seen: &Seen) -> Option<Factor> {
    if let Some([divisor]) = seen.operands(ir, RECIPROCAL) {
        deviation(ir, &divisor)
    } else if let Some([one, divisor]) = seen.operands(ir, DIV) {
        deviation(ir, &divisor).filter(|_| one.number(ir) == Some(1.0))
    } else if let Some([base, exponent]) = seen.operands(ir, POW) {
        variance(ir, &base).filter(|_| exponent.number(ir) == Some(-0.5))
    } else {
        variance_of(ir, seen.operands(ir, INVERSE_DEVIATION)?)
    }
}

fn factor(ir: &Ir, seen: &Seen) -> Option<Factor> {
    let with_gain = |[inverse, gain]: [Seen; 2]| Some(Factor { gain: Some(gain), ..inverse_deviation(ir, &inverse)? });
    inverse_deviation(ir, seen).or_else(|| seen.either_order(ir, MUL).find_map(with_gain))
}
