//! LSTMs: LiteRT's two single-step forms, and whole sequences. The first three options of each are the activation, the
//! cell clip and the projection clip.

use super::layers::{bias, columns, linear, weights};
use super::recurrent::{Sequence, apart_or_merged, overwrite};
use super::{Operator, many, one};
use crate::base::error::{Result, bail};
use crate::graph::ValueId;
use crate::import::tflite::operation::Operation;

pub(super) const OPERATORS: &[Operator] = &[
    many("LSTM", |op| match op.options().get::<u8>(3)? {
        0 => Ok(vec![full(op, Inputs::ALONE, Sequence::one_step())?]),
        _ => basic(op),
    }),
    one("UNIDIRECTIONAL_SEQUENCE_LSTM", |op| full(op, Inputs::ALONE, Sequence::forward(op, op.flag(3)? != 0)?)),
    many("BIDIRECTIONAL_SEQUENCE_LSTM", bidirectional),
];

const TANH: u8 = 4;

// The gates, in the order of their inputs.
const INPUT: usize = 0;
const FORGET: usize = 1;
const CELL: usize = 2;
const OUTPUT: usize = 3;

/// The input indices for one direction. Inputs of one kind are consecutive, with one for each gate.
#[derive(Clone, Copy)]
struct Inputs {
    weights: usize,
    /// The last output and the last cell.
    states: [usize; 2],
    /// The first of the gains of layer normalisation.
    gains: Option<usize>,
}

impl Inputs {
    const ALONE: Self = Self { weights: 1, states: [18, 19], gains: Some(20) };
    const FORWARD: Self = Self { weights: 1, states: [35, 36], gains: None };
    const BACKWARD: Self = Self { weights: 18, states: [37, 38], gains: None };

    fn recurrent(self, gate: usize) -> usize {
        self.weights + 4 + gate
    }

    fn peephole(self, op: &Operation, gate: usize) -> Option<usize> {
        let offset = [Some(8), Some(9), None, Some(10)][gate]?;
        Some(self.weights + offset).filter(|&input| op.has(input))
    }

    fn bias(self, gate: usize) -> usize {
        self.weights + 11 + gate
    }

    /// The index of the projection weights, if there are any. The projection bias is the next input.
    fn projection(self, op: &Operation) -> Option<usize> {
        Some(self.weights + 15).filter(|&input| op.has(input))
    }

    fn gain(self, op: &Operation, gate: usize) -> Option<usize> {
        self.gains.map(|first| first + gate).filter(|&input| op.has(input))
    }

    /// Without input weights for it, the input gate is 1 minus the forget gate.
    fn has_input_gate(self, op: &Operation) -> bool {
        op.has(self.weights + INPUT)
    }
}

/// The parameters of one gate, except the weights that apply to the layer's input.
struct Gate {
    /// The operator that applies `recurrent` to the last output. A file may hold only the diagonal of those weights.
    recurrent_operator: &'static str,
    recurrent: ValueId,
    peephole: Option<ValueId>,
    gain: Option<ValueId>,
    bias: ValueId,
}

impl Gate {
    fn read(op: &mut Operation, inputs: Inputs, gate: usize) -> Result<Self> {
        let (recurrent_operator, recurrent) = match op.declared(inputs.recurrent(gate))?.shape.len() {
            1 => ("Mul", weights(op, 0, inputs.recurrent(gate))?),
            _ => ("MatMul", columns(op, inputs.recurrent(gate))?),
        };
        let peephole = inputs.peephole(op, gate).map(|input| weights(op, 0, input)).transpose()?;
        let gain = inputs.gain(op, gate).map(|input| op.input(input)).transpose()?;
        let Some(bias) = bias(op, [0, inputs.weights + gate, inputs.bias(gate)])? else {
            bail!(InvalidModel, "input {} is missing", inputs.bias(gate));
        };
        Ok(Self { recurrent_operator, recurrent, peephole, gain, bias })
    }

    /// What goes into the gate's activation.
    fn sum(&self, op: &mut Operation, input_sum: ValueId, last_output: ValueId, cell: ValueId) -> Result<ValueId> {
        let mut terms = vec![input_sum, op.node(self.recurrent_operator, &[last_output, self.recurrent], &[])?];
        if let Some(peephole) = self.peephole {
            terms.push(op.node("Mul", &[cell, peephole], &[])?);
        }
        let sum = op.node("Sum", &terms, &[])?;
        match self.gain {
            Some(gain) => op.node("LayerNormalization", &[sum, gain, self.bias], &[("epsilon", 1e-8.into())]),
            None => op.node("Add", &[sum, self.bias], &[]),
        }
    }
}

/// The parameters of one step. They are read beforehand, since a step inside a loop's body must not read the operator's
/// inputs.
struct Cell {
    /// In the order forget, cell, output, and then input if there is an input gate.
    gates: Vec<Gate>,
    projection: Option<ValueId>,
    projection_bias: Option<ValueId>,
}

impl Cell {
    /// `input_sums` has what the input adds to each of the gates.
    fn step(
        &self,
        op: &mut Operation,
        input_sums: &[ValueId],
        [last_output, last]: [ValueId; 2],
    ) -> Result<Vec<ValueId>> {
        let sum = |op: &mut Operation, gate: usize, cell: ValueId| {
            let index = (gate + 4 - FORGET) % 4;
            self.gates[index].sum(op, input_sums[index], last_output, cell)
        };
        let opening = |op: &mut Operation, gate: usize, cell: ValueId| {
            sum(op, gate, cell).and_then(|sum| op.node("Sigmoid", &[sum], &[]))
        };
        let forget = opening(op, FORGET, last)?;
        let input = match self.gates.len() {
            4 => opening(op, INPUT, last)?,
            _ => op.float(1.0).and_then(|one| op.node("Sub", &[one, forget], &[]))?,
        };
        let candidate = sum(op, CELL, last).and_then(|sum| op.fused(sum, 0))?;
        let cell = new_cell(op, [forget, last, input, candidate]).and_then(|cell| bounded(op, cell, 1))?;
        let factors = [opening(op, OUTPUT, cell)?, op.fused(cell, 0)?];
        let mut output = op.node("Mul", &factors, &[])?;
        if let Some(projection) = self.projection {
            output = op.node("MatMul", &[output, projection], &[])?;
            if let Some(bias) = self.projection_bias {
                output = op.node("Add", &[output, bias], &[])?;
            }
            output = bounded(op, output, 2)?;
        }
        Ok(vec![output, cell])
    }
}

/// Clips `x` to plus or minus the value of an option, unless that is 0.
fn bounded(op: &mut Operation, x: ValueId, field: usize) -> Result<ValueId> {
    let bound = f64::from(op.options().get::<f32>(field)?);
    if bound > 0.0 { op.clip(x, -bound, bound) } else { Ok(x) }
}

/// The new cell state: `forget * last + input * candidate`.
fn new_cell(op: &mut Operation, [forget, last, input, candidate]: [ValueId; 4]) -> Result<ValueId> {
    let terms = [op.node("Mul", &[forget, last], &[])?, op.node("Mul", &[input, candidate], &[])?];
    op.node("Add", &terms, &[])
}

/// One direction of any LSTM that has its state in two variables.
fn full(op: &mut Operation, inputs: Inputs, sequence: Sequence) -> Result<ValueId> {
    let is_plain = inputs.projection(op).is_none() && inputs.gain(op, FORGET).is_none();
    if op.declared(0)?.is_quantised() && !(is_plain && sequence.time_axis.is_some()) {
        bail!(Unsupported, "with one step, a projection or layer normalisation, only its weights can be quantised");
    }
    if let Some(axis) = sequence.time_axis
        && is_plain
        && fits_onnx_lstm(op, inputs, sequence)?
    {
        return as_onnx_lstm(op, inputs, sequence, axis);
    }
    let (mut gates, mut input_sums) = (Vec::new(), Vec::new());
    for gate in [FORGET, CELL, OUTPUT, INPUT] {
        if gate != INPUT || inputs.has_input_gate(op) {
            gates.push(Gate::read(op, inputs, gate)?);
            input_sums.push(sequence.input_sum(op, inputs.weights, gate)?);
        }
    }
    let mut cell = Cell { gates, projection: None, projection_bias: None };
    if let Some(projection) = inputs.projection(op) {
        (cell.projection, cell.projection_bias) = (Some(columns(op, projection)?), op.optional(projection + 1)?);
    }
    sequence.run(op, &input_sums, &inputs.states, &|op, input_sums, states| {
        cell.step(op, input_sums, [states[0], states[1]])
    })
}

/// Whether it is a standard LSTM as Keras exports it, which can use the faster kernel of ONNX's LSTM, at two passes a
/// step.
fn fits_onnx_lstm(op: &Operation, inputs: Inputs, sequence: Sequence) -> Result<bool> {
    let has_extras = sequence.auxiliary.is_some() || (0..4).any(|gate| inputs.peephole(op, gate).is_some());
    let is_diagonal = op.declared(inputs.recurrent(FORGET))?.shape.len() == 1;
    let is_usual = inputs.has_input_gate(op) && op.options().get::<u8>(0)? == TANH;
    Ok(is_usual && !has_extras && !is_diagonal && !op.declared(0)?.is_quantised())
}

fn as_onnx_lstm(op: &mut Operation, inputs: Inputs, sequence: Sequence, axis: i64) -> Result<ValueId> {
    let (first_axis, second_axis) = (op.list(&[0])?, op.list(&[1])?);
    // ONNX has an axis for the direction, and the gates in another order.
    let joined = |op: &mut Operation, first: usize| {
        let parts = [INPUT, OUTPUT, FORGET, CELL].into_iter().map(|gate| weights(op, 0, first + gate));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        let whole = op.node("Concat", &parts, &[("axis", 0.into())])?;
        op.node("Unsqueeze", &[whole, first_axis], &[])
    };
    let (from_input, from_output) = (joined(op, inputs.weights)?, joined(op, inputs.recurrent(0))?);
    let (bias, zero) = (joined(op, inputs.bias(0))?, op.float(0.0)?);
    let shape = op.node("Shape", &[bias], &[])?;
    let no_bias = op.node("Expand", &[zero, shape], &[])?;
    let biases = op.node("Concat", &[bias, no_bias], &[("axis", 1.into())])?;

    let (x, time_first) = (op.input(sequence.input)?, [axis, 1 - axis, 2]);
    let x = op.transpose(x, &time_first)?;
    let mut operands = vec![Some(x), Some(from_input), Some(from_output), Some(biases), None];
    for state in inputs.states {
        let state = op.input(state)?;
        operands.push(Some(op.node("Unsqueeze", &[state, first_axis], &[])?));
    }
    let direction = if sequence.is_backward { "reverse" } else { "forward" };
    let attributes = [("direction", direction.into()), ("cell_clip", op.options().get::<f32>(1)?.into())];
    let results = op.nodes("glownet.LSTM", &operands, &attributes, 3)?;

    let last =
        [op.node("Squeeze", &[results[1], first_axis], &[])?, op.node("Squeeze", &[results[2], first_axis], &[])?];
    overwrite(op, &inputs.states, &last)?;
    let outputs = op.node("Squeeze", &[results[0], second_axis], &[])?;
    op.transpose(outputs, &time_first)
}

fn bidirectional(op: &mut Operation) -> Result<Vec<ValueId>> {
    let (is_time_first, merges) = (op.options().optional::<bool>(4)?.unwrap_or(true), op.flag(3)? != 0);
    let [forward, backward] = Sequence::both(op, is_time_first, 39, 4)?;
    let outputs = [full(op, Inputs::FORWARD, forward)?, full(op, Inputs::BACKWARD, backward)?];
    apart_or_merged(op, outputs, merges)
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
