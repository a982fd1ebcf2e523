//! One step of an LSTM, in LiteRT's two forms.

use super::layers::{bias, linear, weights};
use super::{Operator, many};
use crate::error::{Result, bail};
use crate::graph::ValueId;
use crate::tflite::operation::Operation;
use crate::tflite::reader::Held;

pub(super) const OPERATORS: &[Operator] =
    &[many("LSTM", |op| if op.options().get::<u8>(3)? == 0 { full(op) } else { basic(op) })];

// The inputs of the full form that are not a gate's own.
const PROJECTION: usize = 16;
const PROJECTION_BIAS: usize = 17;
const LAST_OUTPUT: usize = 18;
const LAST_CELL: usize = 19;

/// The gates of the full form, in the order of their inputs.
#[derive(Clone, Copy)]
enum Gate {
    Input,
    Forget,
    Cell,
    Output,
}

impl Gate {
    /// What goes into the gate's activation.
    fn sum(self, op: &mut Operation, cell: ValueId) -> Result<ValueId> {
        let [from_input, from_output, bias, gain] = [1, 5, 12, 20].map(|first| first + self as usize);
        let peephole = [Some(9), Some(10), None, Some(11)][self as usize];
        let (x, last) = (op.input(0)?, op.input(LAST_OUTPUT)?);
        let mut terms = vec![linear(op, x, from_input)?, linear(op, last, from_output)?];
        if let Some(peephole) = peephole.filter(|&input| op.has(input)) {
            let peephole = weights(op, 0, peephole)?;
            terms.push(op.node("Mul", &[cell, peephole], &[])?);
        }
        let (sum, bias) = (op.node("Sum", &terms, &[])?, op.input(bias)?);
        match op.optional(gain)? {
            Some(gain) => op.node("LayerNormalization", &[sum, gain, bias], &[("epsilon", 1e-8.into())]),
            None => op.node("Add", &[sum, bias], &[]),
        }
    }

    fn opening(self, op: &mut Operation, cell: ValueId) -> Result<ValueId> {
        let sum = self.sum(op, cell)?;
        op.node("Sigmoid", &[sum], &[])
    }
}

/// Bounds `x` by an option, unless that is 0.
fn bounded(op: &mut Operation, x: ValueId, field: usize) -> Result<ValueId> {
    let bound = f64::from(op.options().get::<f32>(field)?);
    if bound > 0.0 { op.clip(x, -bound, bound) } else { Ok(x) }
}

/// `[forget, last cell, input, candidate]` make the new cell.
fn new_cell(op: &mut Operation, [forget, last, input, candidate]: [ValueId; 4]) -> Result<ValueId> {
    let terms = [op.node("Mul", &[forget, last], &[])?, op.node("Mul", &[input, candidate], &[])?];
    op.node("Add", &terms, &[])
}

/// Its state is in two variables, which it overwrites.
fn full(op: &mut Operation) -> Result<Vec<ValueId>> {
    if op.declared(0)?.is_quantised() {
        bail!(Unsupported, "an LSTM that has variables must take floats; only its weights can be quantised");
    }
    let last = op.input(LAST_CELL)?;
    let forget = Gate::Forget.opening(op, last)?;
    let input = match op.has(1) {
        true => Gate::Input.opening(op, last)?,
        false => op.float(1.0).and_then(|one| op.node("Sub", &[one, forget], &[]))?,
    };
    let candidate = Gate::Cell.sum(op, last).and_then(|sum| op.fused(sum, 0))?;
    let cell = new_cell(op, [forget, last, input, candidate]).and_then(|cell| bounded(op, cell, 1))?;
    let factors = [Gate::Output.opening(op, cell)?, op.fused(cell, 0)?];
    let mut output = op.node("Mul", &factors, &[])?;
    if op.has(PROJECTION) {
        output = linear(op, output, PROJECTION)?;
        if let Some(bias) = op.optional(PROJECTION_BIAS)? {
            output = op.node("Add", &[output, bias], &[])?;
        }
        output = bounded(op, output, 2)?;
    }
    for (variable, value) in [(op.index(LAST_OUTPUT)?, output), (op.index(LAST_CELL)?, cell)] {
        op.set(variable, Held::Real(value));
    }
    Ok(vec![output])
}

/// It takes `x`, the last output, the weights, the bias and the last cell. Its last two results are scratch space.
fn basic(op: &mut Operation) -> Result<Vec<ValueId>> {
    let (inputs, last) = (op.inputs::<2>()?, op.input(4)?);
    let joined = op.node("Concat", &inputs, &[("axis", (-1).into())])?;
    let mut sums = linear(op, joined, 2)?;
    if let Some(bias) = bias(op, [0, 2, 3])? {
        sums = op.node("Add", &[sums, bias], &[])?;
    }
    let mut gates = op.nodes("Split", &[Some(sums)], &[("axis", (-1).into())], 4)?;
    for (gate, activation) in gates.iter_mut().zip(["Sigmoid", "Tanh", "Sigmoid", "Sigmoid"]) {
        *gate = op.node(activation, &[*gate], &[])?;
    }
    let cell = new_cell(op, [gates[2], last, gates[0], gates[1]])?;
    let squashed = op.node("Tanh", &[cell], &[])?;
    Ok(vec![op.node("Mul", &[gates[3], squashed], &[])?, cell, joined, sums])
}
