//! LSTM, GRU and RNN. What the input adds to the gates is one matrix product for the whole sequence, and the steps
//! follow as passes of their own. States keep 32 bits at any precision.

mod activation;
mod history;
mod layer;
mod step;

use history::History;
use layer::{Cell, Layer, R, W};
use step::{Step, with_optional};

use super::{Call, Operator, op_many};
use crate::base::error::{Result, ensure};
use crate::base::template::glsl;
use crate::ir::{Function, Ir, MUL, Role, SUB, Value};

pub(super) const OPERATORS: &[Operator] = &[
    op_many("RNN", |ir, call| lower_layer(ir, call, Cell::Rnn)),
    op_many("GRU", |ir, call| {
        lower_layer(ir, call, Cell::Gru { resets_late: call.flag("linear_before_reset", false)? })
    }),
    op_many("LSTM", lstm),
    Operator { domain: "com.microsoft", ..op_many("DynamicQuantizeLSTM", quantised_lstm) },
];

pub(super) fn lstm(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    lower_layer(ir, call, Cell::Lstm { couples_gates: call.flag("input_forget", false)? })
}

/// An LSTM whose weights are integers, and transposed. Its input and its state stay floats.
fn quantised_lstm(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    let mut inputs = call.inputs.clone();
    for (index, scale, zero_point) in [(W, 8, 9), (R, 10, 11)] {
        let weights = call.input(index)?;
        let weights = ir.transpose(weights, &[0, 2, 1])?;
        let mut weights = ir.cast_to_float(weights)?;
        for (function, numbers) in [(SUB, call.input(zero_point)?), (MUL, call.float_input(scale)?)] {
            let fits = numbers.rank() < 3 && weights.shape().starts_with(numbers.shape());
            ensure!(fits, "quantisation by {:?} does not fit weight {:?}", numbers.shape(), call.input(index)?.shape());
            let numbers = ir.reshape(numbers, &[numbers.shape(), &[1; 3][numbers.rank()..]].concat())?;
            let numbers = ir.cast_to_float(numbers)?;
            weights = ir.map(function, &[weights, numbers])?;
        }
        inputs[index] = Some(weights);
    }
    lstm(ir, &Call { inputs, ..*call })
}

/// The outputs of all steps, and then each last state.
fn lower_layer(ir: &mut Ir, call: &Call, cell: Cell) -> Result<Vec<Value>> {
    let layer = Layer::of(call, cell)?;
    let Layer { steps, batch, hidden, directions, .. } = layer;
    let operands = layer.operands(ir, call)?;
    let mut state = layer.initial_state(ir, call)?;

    let outputs = if steps == 0 || batch == 0 {
        let zero = ir.scalar(layer.dtype, 0.0)?;
        state = ir.broadcast(zero, &[directions, cell.states() * layer.segment(), batch])?;
        ir.broadcast(zero, &[directions, hidden, 0])?
    } else {
        let mut history = History::new(hidden);
        for index in 0..steps {
            state = Step { layer: &layer, operands: &operands, index, state }.next_state(ir)?;
            history.push(ir, state)?;
        }
        let by_step = history.finish(ir)?;
        in_order_of_time(ir, &layer, by_step, operands.lengths)?
    };

    let outputs = ir.reshape(outputs, &[directions, hidden, steps, batch])?;
    let mut results = vec![ir.transpose(outputs, if layer.is_batch_first { &[3, 2, 0, 1] } else { &[2, 0, 3, 1] })?];
    for segment in 0..cell.states() {
        let last = ir.slice(state, 1, segment * layer.segment(), hidden)?;
        let last = ir.transpose(last, &[0, 2, 1])?;
        results.push(layer.swap_batch(ir, last)?);
    }
    Ok(results)
}

fn in_order_of_time(ir: &mut Ir, layer: &Layer, by_step: Value, lengths: Option<Value>) -> Result<Value> {
    if layer.reversed.is_none() && lengths.is_none() {
        return Ok(by_step);
    }
    let function = Function::texel(Role::Shuffle, glsl!("recurrent/in_time.glsl"))
        .input("x", by_step)
        .flag("HAS_LENGTHS", lengths.is_some())
        .uniform("steps", layer.steps)
        .uniform("batch", layer.batch)
        .uniform("reversed", layer.reversed.map_or(-1, |direction| direction as i32));
    ir.apply(with_optional(function, "lengths", lengths), by_step.dtype, by_step.shape())
}
