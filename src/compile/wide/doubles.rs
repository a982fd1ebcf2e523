//! Finds how much of a double's precision survives in the GPU's float32.
//!
//! A double stays on the GPU where that costs its readers nothing: where it is a float32 anyway, or is soon rounded to
//! one. A difference or a sum can cancel all the digits that a float32 has, so those go to the host.

use super::facts::{Digits, Facts};
use super::integers::only_selects;
use crate::base::tensor::{DType, Tensor};
use crate::ir::{ADD, DIV, Interval, Kind, MUL, Node, SUB, Value};

/// An input within this may be rounded to float32 for a layer. A larger one, such as a timestamp, may differ only in
/// the digits that rounding drops.
pub(super) const ROUNDED_INPUTS: Interval = Interval::symmetric(65_536.0);
/// The constants that may be added on the GPU, such as a picture's mean.
const SMALL_SHIFTS: Interval = Interval::symmetric(256.0);
/// A float32 holds each whole number in this.
const WHOLE_FLOATS: Interval = Interval::symmetric(16_777_216.0);

pub(super) fn of_constant(tensor: &Tensor) -> Digits {
    let digits = |number: f64| match number as f32 {
        rounded if f64::from(rounded) == number || number.is_nan() => Digits::Exact,
        rounded if rounded.is_normal() => Digits::Near,
        _ => Digits::Lost,
    };
    if tensor.dtype() == DType::F64 {
        tensor.values().map(digits).max().unwrap_or(Digits::Exact)
    } else {
        Digits::Exact
    }
}

pub(super) fn of_input(dtype: DType, is_on_gpu: bool, interval: Interval) -> Digits {
    match dtype {
        DType::F64 if !is_on_gpu && ROUNDED_INPUTS.contains(interval) => Digits::Input,
        DType::F64 if !is_on_gpu => Digits::Lost,
        _ => Digits::Exact,
    }
}

/// How much of a node's precision the GPU keeps, or `None` if the result depends on digits that its inputs have lost.
pub(super) fn digits_of(nodes: &[Node], node: &Node, facts: &Facts) -> Option<Digits> {
    let dtype = node.value.dtype;
    let (constants, variables): (Vec<Value>, Vec<Value>) =
        node.inputs.iter().partition(|input| nodes[input.id].foldable);
    let worst = |inputs: &[Value]| inputs.iter().map(|input| facts.digits[input.id]).max().unwrap_or(Digits::Exact);
    let (all, varying) = (worst(&node.inputs), worst(&variables));
    let function = if let Kind::Map(function) = node.kind { Some(function) } else { None };
    let name = function.map_or("", |function| function.glsl);

    // The host can compute a normalisation too, by expanding it.
    let has_cpu_implementation = node.kind.has_cpu_implementation(dtype) || matches!(node.kind, Kind::Normalise(_));
    let rounds = matches!(name, "vec4" | "op_to_half") && dtype != DType::F64;
    let follows_layer = varying == Digits::FromLayer && all < Digits::Lost;
    if dtype != DType::F64 {
        return (all == Digits::Exact || follows_layer || (rounds && all < Digits::Lost)).then_some(Digits::Exact);
    }
    if !has_cpu_implementation && all == Digits::Exact && only_selects(node) {
        return Some(Digits::Exact);
    }
    if !has_cpu_implementation || follows_layer {
        return (all < Digits::Lost).then_some(Digits::FromLayer);
    }
    if only_selects(node) || matches!(name, "op_neg" | "op_abs") {
        let fill = if let Kind::Pad(pad) = &node.kind { pad.fill() } else { None };
        let is_fill_exact = fill.is_none_or(|fill| f64::from(fill as f32) == fill);
        return Some(all.max(if is_fill_exact { Digits::Exact } else { Digits::Lost }));
    }
    let has_one_variable = variables.len() == 1 && all <= Digits::Shifted;
    let is_small = |constant: &Value| SMALL_SHIFTS.contains(facts.intervals[constant.id]);
    match function {
        Some(_) if all == Digits::Exact => Some(match name {
            "floor" | "ceil" | "roundEven" | "op_sign" => Digits::Exact,
            "vec4" if WHOLE_FLOATS.contains(facts.intervals[node.inputs[0].id]) => Digits::Exact,
            _ => Digits::Near,
        }),
        Some(function) if has_one_variable && [MUL, DIV].contains(&function) => Some(all.max(Digits::Near)),
        Some(function) if has_one_variable && [ADD, SUB].contains(&function) => {
            (all <= Digits::Near && constants.iter().all(is_small)).then_some(Digits::Shifted)
        }
        None if all == Digits::Exact && matches!(node.kind, Kind::Normalise(_)) => Some(Digits::Near),
        _ => None,
    }
}
