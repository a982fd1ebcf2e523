//! Recognises GELU and SiLU, however an exporter has written them out in elementwise operators.
//!
//! The rule evaluates a candidate formula of smooth functions at sample points, and compares the results with each
//! activation. So it needs no list of the orders in which the products can be written.

use super::Replacement;
use super::viewed_value::ViewedValue;
use crate::ir::maths::{ERF, GELU, GELU_TANH, NEG, SIGMOID, SILU, SQUARE, TANH};
use crate::ir::{ADD, DIV, Elementwise, Ir, Kind, MUL, Node, SUB};

const ACTIVATIONS: [Elementwise; 3] = [GELU, GELU_TANH, SILU];
const SMOOTH: [Elementwise; 9] = [ADD, SUB, MUL, DIV, NEG, SQUARE, ERF, TANH, SIGMOID];
const POINTS: [f64; 14] = [-1e6, -300.0, -7.1, -3.3, -1.7, -0.6, -0.01, 0.02, 0.4, 1.1, 2.2, 4.9, 300.0, 1e6];
/// Exporters round their constants to 32 bits.
const TOLERANCE: f64 = 3e-7;
/// The depth of the deepest formula that is recognised.
const DEPTH: usize = 9;

type Samples = [f64; POINTS.len()];

pub(super) fn recognise_activation(ir: &mut Ir, node: &Node) -> Replacement {
    if node.kind != Kind::Map(MUL) || !node.value.dtype.is_float() {
        return Ok(None);
    }
    let factors = ViewedValue::inputs_of(ir, node);
    for x in candidates(ir, &factors) {
        let samples: Option<Vec<Samples>> = factors.iter().map(|factor| sample(ir, factor, &x, DEPTH)).collect();
        let Some(samples) = samples.map(|factors| apply(MUL, &factors)) else { continue };
        if let Some(activation) =
            ACTIVATIONS.into_iter().find(|&activation| agree(&samples, &apply(activation, &[POINTS])))
        {
            let x = x.shaped(ir, node.value.shape())?;
            return ir.map(activation, &[x]).map(Some);
        }
    }
    Ok(None)
}

/// The possible arguments. Each activation is its argument times another factor, and perhaps times a half.
fn candidates(ir: &Ir, factors: &[ViewedValue]) -> Vec<ViewedValue> {
    let inner = factors.iter().filter_map(|factor| factor.operands::<2>(ir, MUL)).flatten();
    factors.iter().cloned().chain(inner).filter(|factor| factor.number(ir).is_none()).collect()
}

/// Evaluates `y` with `x` set to each sample point, if `y` is a smooth function of `x` alone.
fn sample(ir: &Ir, y: &ViewedValue, x: &ViewedValue, depth: usize) -> Option<Samples> {
    if y == x {
        return Some(POINTS);
    }
    if let Some(number) = y.number(ir) {
        return Some([number; POINTS.len()]);
    }
    let node = ir.node(y.value);
    let Kind::Map(function) = node.kind else { return None };
    // A node that comes before `x` cannot depend on it.
    if depth == 0 || y.value.id < x.value.id || !SMOOTH.contains(&function) || !y.value.dtype.is_float() {
        return None;
    }
    let operands = (0..node.inputs.len()).map(|index| sample(ir, &y.input(ir, index)?, x, depth - 1));
    Some(apply(function, &operands.collect::<Option<Vec<_>>>()?))
}

fn apply(function: Elementwise, operands: &[Samples]) -> Samples {
    std::array::from_fn(|point| (function.cpu)(&operands.iter().map(|operand| operand[point]).collect::<Vec<_>>()))
}

fn agree(a: &Samples, b: &Samples) -> bool {
    a.iter().zip(b).all(|(a, b)| (a - b).abs() <= TOLERANCE * (1.0 + b.abs()))
}
