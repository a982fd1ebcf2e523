//! Finds which axis of each value its readers prefer to have packed into texels.
//!
//! A preference is the row-major stride between the elements that are to share a texel, which a reshape does not
//! change.

use super::axis_order::axis_with_stride;
use crate::ir::{Ir, Kind, Node, Reading, Value, kept_shape, strides};

/// For each node, the preference of its first reader that has one.
pub(super) fn of_readers(ir: &Ir, roots: &[Value]) -> Vec<Option<usize>> {
    let (readers, mut preferences) = (ir.count_readers(roots), vec![None; ir.nodes.len()]);
    for node in ir.nodes.iter().rev().filter(|node| readers[node.value.id] > 0) {
        for (index, input) in node.inputs.iter().enumerate() {
            preferences[input.id] =
                preference_for_input(node, index, preferences[node.value.id]).or(preferences[input.id]);
        }
    }
    preferences
}

/// A kernel prefers its input's channels to be packed. Any other node passes on the preference of its own readers.
fn preference_for_input(node: &Node, index: usize, preference: Option<usize>) -> Option<usize> {
    let input = node.inputs[index];
    let on_same_axis = |shape: &[usize]| Some(strides(input.shape())[axis_with_stride(shape, preference?)?]);
    match &node.kind {
        Kind::Map(_) | Kind::Normalise(_) => preference,
        Kind::View(view) => {
            view.source(preference.filter(|&preference| preference < view.count())?).checked_sub(view.offset)
        }
        Kind::Concat { .. } | Kind::Pad(_) => on_same_axis(node.value.shape()),
        Kind::Reduce(reduce) => on_same_axis(&kept_shape(input, &reduce.axes)),
        Kind::Function(function) if function.operands[index].reading == Reading::Elements => None,
        _ => Some(input.size().width * input.size().height).filter(|_| input.size().channels > 1),
    }
    .filter(|&stride| stride > 0)
}
