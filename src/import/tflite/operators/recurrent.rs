//! What recurrent layers share, and the plain RNN.

use super::layers::{columns, linear};
use super::movement::reversed;
use super::{Operator, many, one};
use crate::base::error::{Result, ensure};
use crate::graph::ValueId;
use crate::import::tflite::operation::Operation;
use crate::import::tflite::reader::TensorValue;

pub(super) const OPERATORS: &[Operator] = &[
    one("RNN", |op| rnn(op, 1, 0, Sequence::one_step())),
    one("UNIDIRECTIONAL_SEQUENCE_RNN", |op| rnn(op, 1, 1, Sequence::forward(op, op.flag(0)? != 0)?)),
    many("BIDIRECTIONAL_SEQUENCE_RNN", bidirectional_rnn),
];

/// How one direction of a layer goes through its input.
#[derive(Clone, Copy)]
pub(super) struct Sequence {
    /// The index of that input among the operator's inputs.
    pub input: usize,
    /// It is `None` for a layer that does a single step.
    pub time_axis: Option<i64>,
    pub is_backward: bool,
    pub auxiliary: Option<Auxiliary>,
}

/// The input indices of a second input, and of the first of the weights that apply to it.
#[derive(Clone, Copy)]
pub(super) struct Auxiliary {
    pub input: usize,
    pub weights: usize,
}

/// Computes the next states from the input's contribution to each gate and the previous states. The first state is the
/// output.
pub(super) type Step<'a> = &'a dyn Fn(&mut Operation, &[ValueId], &[ValueId]) -> Result<Vec<ValueId>>;

impl Sequence {
    pub fn one_step() -> Self {
        Self { input: 0, time_axis: None, is_backward: false, auxiliary: None }
    }

    pub fn forward(op: &Operation, is_time_first: bool) -> Result<Self> {
        let shape = &op.declared(0)?.shape;
        ensure!(shape.len() == 3, "its input has shape {shape:?}, but must have 3 axes");
        Ok(Self { time_axis: Some(if is_time_first { 0 } else { 1 }), ..Self::one_step() })
    }

    /// The two directions of a layer that has `gates` auxiliary weights for each, right after its auxiliary input.
    pub fn both(op: &Operation, is_time_first: bool, auxiliary: usize, gates: usize) -> Result<[Self; 2]> {
        let mut forward = Self::forward(op, is_time_first)?;
        let mut backward = Self { is_backward: true, ..forward };
        if op.has(auxiliary + gates) {
            forward.auxiliary = Some(Auxiliary { input: auxiliary, weights: auxiliary + 1 });
            backward.auxiliary = Some(Auxiliary { input: auxiliary, weights: auxiliary + 1 + gates });
        } else if op.has(auxiliary) {
            // An auxiliary input without weights is the previous layer's backward output, which the backward direction
            // reads.
            backward.input = auxiliary;
        }
        Ok([forward, backward])
    }

    /// The inputs' contribution to one gate, for all steps. `weights` is the input index of the first gate's weights.
    pub fn input_sum(self, op: &mut Operation, weights: usize, gate: usize) -> Result<ValueId> {
        let x = op.input(self.input)?;
        let input_sum = linear(op, x, weights + gate)?;
        let Some(auxiliary) = self.auxiliary else { return Ok(input_sum) };
        let second = op.input(auxiliary.input)?;
        let second = linear(op, second, auxiliary.weights + gate)?;
        op.node("Add", &[input_sum, second], &[])
    }

    /// Runs all steps, and returns their outputs. `states` has the indices of the state inputs, which are updated.
    pub fn run(self, op: &mut Operation, input_sums: &[ValueId], states: &[usize], step: Step) -> Result<ValueId> {
        let first = states.iter().map(|&state| op.input(state)).collect::<Result<Vec<_>>>()?;
        let Some(axis) = self.time_axis else {
            let last = step(op, input_sums, &first)?;
            return overwrite(op, states, &last).map(|()| last[0]);
        };
        let input_sums =
            input_sums.iter().map(|&input_sum| self.in_order(op, input_sum, axis)).collect::<Result<Vec<_>>>()?;
        let count = op.node("Shape", &input_sums[..1], &[("start", axis.into()), ("end", (axis + 1).into())])?;

        let (start, parameters) = (op.begin_body(), op.new_values(2 + states.len())?);
        let (time, condition) = (parameters[0], parameters[1]);
        let mut now = Vec::new();
        for input_sum in input_sums {
            now.push(op.node("Gather", &[input_sum, time], &[("axis", axis.into())])?);
        }
        let mut results = vec![condition];
        for (&state, value) in states.iter().zip(step(op, &now, &parameters[2..])?) {
            let tensor = op.index(state)?;
            results.push(op.rounded_as(value, tensor)?);
        }
        results.push(results[1]);
        let body = op.end_body(start).finish("body", &parameters, &results);

        let mut inputs = vec![Some(count), None];
        inputs.extend(first.into_iter().map(Some));
        let results = op.node_with_bodies("Loop", &inputs, vec![body], states.len() + 1)?;
        overwrite(op, states, &results)?;
        let stacking = [("axis", axis.into()), ("new_axis", 1.into())];
        let outputs = op.node("ConcatFromSequence", &results[states.len()..], &stacking)?;
        self.in_order(op, outputs, axis)
    }

    /// Reverses the time axis for a backward layer, to convert between time order and step order.
    pub fn in_order(self, op: &mut Operation, x: ValueId, axis: i64) -> Result<ValueId> {
        if self.is_backward { reversed(op, x, &[axis]) } else { Ok(x) }
    }
}

pub(super) fn overwrite(op: &mut Operation, states: &[usize], values: &[ValueId]) -> Result<()> {
    for (&state, &value) in states.iter().zip(values) {
        let tensor = op.index(state)?;
        ensure!(op.subgraph.tensors[tensor].is_variable, "input {state} must be a variable");
        op.set(tensor, TensorValue::Real(value));
    }
    Ok(())
}

/// The results of a bidirectional layer.
pub(super) fn apart_or_merged(op: &mut Operation, outputs: [ValueId; 2], merges: bool) -> Result<Vec<ValueId>> {
    if merges { Ok(vec![op.node("Concat", &outputs, &[("axis", (-1).into())])?]) } else { Ok(outputs.to_vec()) }
}

/// One direction of an RNN. The inputs from `first` on are the weights, the recurrent weights, the bias and the state.
/// `activation` is the field of that option.
fn rnn(op: &mut Operation, first: usize, activation: usize, sequence: Sequence) -> Result<ValueId> {
    ensure!(!op.declared(0)?.is_quantised(), "it must take floats; only its weights can be quantised");
    let (input_sum, bias) = (sequence.input_sum(op, first, 0)?, op.input(first + 2)?);
    let (input_sum, columns) = (op.node("Add", &[input_sum, bias], &[])?, columns(op, first + 1)?);
    sequence.run(op, &[input_sum], &[first + 3], &|op, input_sums, states| {
        let recurrent_sum = op.node("MatMul", &[states[0], columns], &[])?;
        let sum = op.node("Add", &[input_sums[0], recurrent_sum], &[])?;
        Ok(vec![op.fused(sum, activation)?])
    })
}

fn bidirectional_rnn(op: &mut Operation) -> Result<Vec<ValueId>> {
    let ([forward, backward], merges) = (Sequence::both(op, op.flag(0)? != 0, 9, 1)?, op.flag(2)? != 0);
    let outputs = [rnn(op, 1, 1, forward)?, rnn(op, 5, 1, backward)?];
    apart_or_merged(op, outputs, merges)
}
