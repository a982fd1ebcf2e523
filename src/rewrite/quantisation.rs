//! Rules for quantised models.

use super::Replacement;
use super::viewed_value::operands;
use crate::ir::maths::{DEQUANTISE, FROM_STEPS};
use crate::ir::{Ir, MUL, Node};

/// A value that is quantised and then dequantised with the same zero point is rounded as a float, and never converted
/// to an integer.
pub(super) fn cancel_round_trip(ir: &mut Ir, node: &Node) -> Replacement {
    let Some([quantised, scale, zero]) = operands(ir, node, DEQUANTISE) else { return Ok(None) };
    let Some([steps, _]) = quantised.operands(ir, FROM_STEPS).filter(|[_, added]| *added == zero) else {
        return Ok(None);
    };
    let steps = steps.shaped(ir, node.value.shape())?;
    if scale.number(ir) == Some(1.0) {
        return Ok(Some(steps));
    }
    ir.map_to(node.value.dtype, MUL, &[steps, node.inputs[1]]).map(Some)
}
