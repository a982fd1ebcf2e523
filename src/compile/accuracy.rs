//! Turns off optimisations where they would change a result by more than its last digits.

use crate::ir::maths::{MULTIPLY_ADD, NEG};
use crate::ir::{ADD, Conv, Elementwise, Ir, Kind, Node, SUB};

const ADD_IN_ORDER: Elementwise = Elementwise { glsl: "op_add_in_order", ..ADD };
const SUB_IN_ORDER: Elementwise = Elementwise { glsl: "op_sub_in_order", ..SUB };

/// The functions whose results stay small whatever they are given.
const SQUASHING: [&str; 6] = ["op_sigmoid", "op_hard_sigmoid", "op_tanh", "op_softsign", "op_sin", "op_cos"];

/// Keeps the driver from reordering nested sums. Models use `(x + c) - c` to round, and for compensated summation.
pub(super) fn keep_order_of_sums(ir: &mut Ir) {
    let mut is_sum = vec![false; ir.nodes.len()];
    for (id, node) in ir.nodes.iter_mut().enumerate() {
        let reads_sum = node.inputs.iter().any(|input| is_sum[input.id]);
        is_sum[id] = match &mut node.kind {
            _ if node.foldable || !node.value.dtype.is_float() => false,
            Kind::Map(function) if *function == ADD || *function == SUB => {
                if reads_sum {
                    *function = if *function == ADD { ADD_IN_ORDER } else { SUB_IN_ORDER };
                }
                true
            }
            Kind::Map(function) => *function == MULTIPLY_ADD || (*function == NEG && reads_sum),
            Kind::View(_) => reads_sum,
            _ => false,
        };
    }
}

/// Keeps the first convolutions that an input reaches from using Winograd's transform, unless something bounds the
/// input first. The transform's rounding error grows with the largest of several neighbouring pixels, so one outlier
/// would spoil those around it.
///
/// `is_given` says whether the input with an index comes from outside the model.
pub(super) fn avoid_winograd_on_outliers(ir: &mut Ir, is_given: &dyn Fn(usize) -> bool) {
    let mut is_unbounded = vec![false; ir.nodes.len()];
    for id in 0..ir.nodes.len() {
        let reads_unbounded = ir.nodes[id].inputs.iter().any(|input| is_unbounded[input.id]);
        let node = &ir.nodes[id];
        is_unbounded[id] = match &node.kind {
            // An integer of 8 or 16 bits has no outliers.
            _ if !node.value.dtype.is_float() && node.value.dtype.size() < 4 => false,
            Kind::Upload(input) => is_given(*input),
            Kind::Function(function) if function.sampled.is_some() => true,
            Kind::Conv(conv) => reads_unbounded && conv.is_pointwise(),
            Kind::Map(function) => reads_unbounded && !SQUASHING.contains(&function.glsl) && !is_clip(ir, node),
            Kind::Normalise(_) | Kind::Reduce(_) => false,
            _ => reads_unbounded,
        };
        if let Kind::Conv(Conv { is_direct, .. }) = &mut ir.nodes[id].kind {
            *is_direct |= reads_unbounded;
        }
    }
}

fn is_clip(ir: &Ir, node: &Node) -> bool {
    let is_clip = matches!(&node.kind, Kind::Map(function) if function.glsl == "op_clip");
    is_clip && node.inputs[1..].iter().all(|&bound| ir.node(bound).constant)
}
