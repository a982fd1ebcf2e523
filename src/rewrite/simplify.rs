//! Basic simplifications, which leave fewer patterns for the other rules to match.

use super::Replacement;
use super::viewed_value::ViewedValue;
use crate::base::tensor::Tensor;
use crate::ir::maths::{MULTIPLY_ADD, WHERE};
use crate::ir::{ADD, DIV, Ir, Kind, MUL, Node, SUB};

/// How many views are looked through. With no limit, many readers of a long chain would take quadratic time.
const MAX_VIEW_DEPTH: usize = 8;

/// Merges a view of a view into one view, or into none if they cancel.
pub(super) fn compose_views(ir: &mut Ir, node: &Node) -> Replacement {
    let Kind::View(view) = &node.kind else { return Ok(None) };
    let Some(mut viewed) = ViewedValue::of(ir, node.inputs[0]).through(view) else { return Ok(None) };
    // Views that did not compose with each other may do so with this one on top.
    for _ in 0..MAX_VIEW_DEPTH {
        let is_view = matches!(ir.node(viewed.value).kind, Kind::View(_));
        let Some(further) = ViewedValue::of(ir, viewed.value).through(&viewed.view).filter(|_| is_view) else { break };
        viewed = further;
    }
    viewed.shaped(ir, node.value.shape()).map(Some)
}

/// Replaces a constant whose elements are all equal by a broadcast scalar, which needs no texture, and which other
/// rules can match.
pub(super) fn splat_uniform_constants(ir: &mut Ir, node: &Node) -> Replacement {
    let Kind::Constant(tensor) = &node.kind else { return Ok(None) };
    if tensor.len() < 2 || (1..tensor.len()).any(|index| tensor.word(index) != tensor.word(0)) {
        return Ok(None);
    }
    let number = ir.constant(Tensor::from_fn(tensor.dtype(), &[], |_| tensor.get(0))?)?;
    ir.broadcast(number, node.value.shape()).map(Some)
}

/// Removes additions of 0, multiplications by 1, and selections by a constant condition.
pub(super) fn drop_neutral_operands(ir: &mut Ir, node: &Node) -> Replacement {
    let Kind::Map(function) = node.kind else { return Ok(None) };
    if !node.value.dtype.is_float() {
        return Ok(None);
    }
    let numbers: Vec<Option<f64>> = ViewedValue::inputs_of(ir, node).iter().map(|operand| operand.number(ir)).collect();
    let kept = match numbers[..] {
        [_, Some(0.0)] if function == ADD || function == SUB => 0,
        [Some(0.0), _] if function == ADD => 1,
        [_, Some(1.0)] if function == MUL || function == DIV => 0,
        [Some(1.0), _] if function == MUL => 1,
        [_, Some(1.0), Some(0.0)] if function == MULTIPLY_ADD => 0,
        [Some(condition), _, _] if function == WHERE => 1 + usize::from(condition == 0.0),
        _ => return Ok(None),
    };
    Ok(Some(node.inputs[kept]))
}
