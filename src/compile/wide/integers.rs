//! Finds whether a 64-bit integer survives in the GPU's 32 bits.

use super::facts::{Bits, Facts};
use crate::base::tensor::DType;
use crate::ir::{Fold, Interval, Kind, Node, Normalise, Reduction, ResultBounds, Statistic, Value};

/// A float's interval is widened by this much before it is cast, for the GPU's rounding errors.
const ROUNDING: f64 = 1e-5;

/// The interval of a node's results, given those of the inputs that bound it.
pub(super) fn interval_of(node: &Node, operands: &[Interval]) -> Interval {
    let dtype = node.value.dtype;
    let any = || operands.iter().copied().reduce(Interval::union).unwrap_or(Interval::ALL);
    let interval = match &node.kind {
        _ if dtype == DType::Bool => Interval::ALL,
        Kind::View(_) | Kind::Concat { .. } => any(),
        Kind::Pad(pad) => pad.fill().map_or(any(), |fill| any().union(Interval::new(fill, fill))),
        Kind::Map(function) if !dtype.is_float() && node.inputs[0].dtype.is_float() => {
            let mut operands = operands.to_vec();
            operands[0] = operands[0].times(Interval::new(1.0 - ROUNDING, 1.0 + ROUNDING));
            function.interval(&operands, true)
        }
        Kind::Map(function) => function.interval(operands, !dtype.is_float()),
        Kind::Reduce(reduce) => any().merged(reduce.reduction, node.inputs[0].count() / node.value.count()),
        Kind::Product(_) if !dtype.is_float() => {
            operands[0].times(operands[1]).merged(Reduction::Sum, node.inputs[0].size().channels)
        }
        Kind::Normalise(Normalise { statistic: Statistic::Softmax, .. }) => Interval::new(0.0, 1.0),
        Kind::Function(function) => match function.result_bounds {
            ResultBounds::Indices(count) => Interval::new(0.0, count.saturating_sub(1) as f64),
            ResultBounds::Elements { reduction, terms, .. } => any().merged(reduction, terms),
            ResultBounds::Anything => Interval::on_gpu(dtype),
        },
        _ => Interval::ALL,
    };
    // What does not fit its own type wraps around.
    if Interval::of_type(dtype).contains(interval) { interval } else { Interval::of_type(dtype) }
}

/// Whether a node only selects among its inputs' elements, by position or by value.
pub(super) fn only_selects(node: &Node) -> bool {
    match &node.kind {
        Kind::View(_) | Kind::Concat { .. } | Kind::Pad(_) => true,
        Kind::Map(function) => matches!(function.glsl, "max" | "min" | "op_clip" | "op_relu" | "op_where"),
        Kind::Reduce(reduce) => matches!(reduce.reduction, Reduction::Max | Reduction::Min),
        Kind::Function(function) => {
            matches!(function.result_bounds, ResultBounds::Elements { reduction: Reduction::Max | Reduction::Min, .. })
        }
        _ => false,
    }
}

/// How the GPU holds a node's result, or `None` if that depends on bits that its inputs have lost. `bounding` are the
/// inputs that its elements come from.
pub(super) fn bits_of(node: &Node, bounding: &[Value], facts: &Facts, is_too_wide: bool) -> Option<Bits> {
    for input in &node.inputs {
        match facts.bits[input.id] {
            Bits::Exact => {}
            Bits::Saturated if takes_saturated(node, *input, bounding, facts) => {}
            Bits::Saturated | Bits::Lost => return None,
        }
    }
    let is_cast = matches!(node.kind, Kind::Map(function) if function.glsl == "op_to_int");
    Some(match is_too_wide {
        false => Bits::Exact,
        true if only_selects(node) || (is_cast && node.inputs[0].dtype.is_float()) => Bits::Saturated,
        true => Bits::Lost,
    })
}

/// Whether a node's result is still right if this input has been clamped to 32 bits.
fn takes_saturated(node: &Node, input: Value, bounding: &[Value], facts: &Facts) -> bool {
    match &node.kind {
        Kind::Map(function) if matches!(function.glsl, "op_to_bool" | "op_sign") => true,
        // The other side must never be the number that this one saturates to.
        Kind::Map(function) if matches!(function.glsl, "op_equal" | "op_less" | "op_less_or_equal") => {
            let other = node.inputs[usize::from(node.inputs[0] == input)];
            let (ends, own) = (Interval::on_gpu(input.dtype), facts.intervals[input.id]);
            let other = facts.intervals[other.id];
            (own.min >= ends.min || other.min > ends.min) && (own.max <= ends.max || other.max < ends.max)
        }
        // An index that large is out of range either way.
        Kind::Function(function) if !bounding.contains(&input) => matches!(function.fold, Some(Fold::Copied(_))),
        _ => only_selects(node),
    }
}
