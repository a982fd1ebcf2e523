//! The passes of one step, for all directions at once. Steps differ only in their uniforms, so they share programs.

use super::layer::{Cell, Layer, Operands};
use crate::base::error::Result;
use crate::base::template::glsl;
use crate::ir::{Function, Ir, Role, Value};

/// The branches of `step.glsl`.
#[derive(Clone, Copy, PartialEq)]
enum Pass {
    Rnn,
    LstmGates,
    LstmUpdate,
    GruGates,
    GruUpdate,
}

pub(super) struct Step<'a> {
    pub layer: &'a Layer,
    pub operands: &'a Operands,
    /// How many steps came before.
    pub index: usize,
    /// The state after the previous step.
    pub state: Value,
}

impl Step<'_> {
    pub fn next_state(&self, ir: &mut Ir) -> Result<Value> {
        let Self { layer, operands, state, .. } = *self;
        let gates_shape = |segments: usize| [layer.directions, segments * layer.segment(), layer.batch];
        let update = match layer.cell {
            Cell::Rnn => self.function(Pass::Rnn, Some(state)),
            Cell::Lstm { couples_gates } => {
                let gates = self.function(Pass::LstmGates, Some(state));
                let gates = ir.apply_precisely(gates, layer.dtype, &gates_shape(4))?;
                let update = self.function(Pass::LstmUpdate, None).input("gates", gates);
                with_optional(update.flag("COUPLES_GATES", couples_gates), "peepholes", operands.peepholes)
            }
            Cell::Gru { resets_late } => {
                let gates = self.function(Pass::GruGates, Some(state));
                let gates = ir.apply_precisely(gates, layer.dtype, &gates_shape(2))?;
                let update = self.function(Pass::GruUpdate, Some(if resets_late { state } else { gates }));
                with_optional(update.input("gates", gates), "late_bias", operands.late_bias)
            }
        };
        let update = with_optional(update.flag("HAS_LENGTHS", operands.lengths.is_some()), "lengths", operands.lengths);
        ir.apply_precisely(update, layer.dtype, state.shape())
    }

    /// `vector` is what the pass multiplies by the recurrent weights, if anything.
    fn function(&self, pass: Pass, vector: Option<Value>) -> Function {
        let Self { layer, operands, index, state } = *self;
        let time = |direction| if layer.reversed == Some(direction) { layer.steps - 1 - index } else { index };
        let mut function = Function::texel(Role::Heavy, glsl!("recurrent/step.glsl"))
            .input("state", state)
            .flag("RNN", pass == Pass::Rnn)
            .flag("LSTM_GATES", pass == Pass::LstmGates)
            .flag("LSTM_UPDATE", pass == Pass::LstmUpdate)
            .flag("GRU_GATES", pass == Pass::GruGates)
            .flag("GRU_UPDATE", pass == Pass::GruUpdate)
            .flag("MULTIPLIES", vector.is_some())
            .flag("RESETS_LATE", operands.late_bias.is_some())
            .flag("HAS_PEEPHOLES", operands.peepholes.is_some())
            .flag("CLIPS_CELL", layer.cell_clip.is_some())
            .uniform("cell_clip", layer.cell_clip.unwrap_or_default())
            .uniform("hidden", layer.hidden)
            .uniform("times", [time(0), time(1), 0, 0]);
        // Every placeholder needs a value, even those in branches that this pass does not compile.
        for name in ["projections", "weights", "vector", "gates", "peepholes", "late_bias", "lengths"] {
            function = function.constant(name, "");
        }
        function = with_activations(function.flag("COUPLES_GATES", false).flag("HAS_LENGTHS", false), layer);
        let Some(vector) = vector else { return function };
        let function = function.input("vector", vector).input("projections", operands.projections);
        function.input("weights", operands.weights).calls(4).iterations(layer.segment() / 4)
    }
}

pub(super) fn with_optional(function: Function, name: &'static str, input: Option<Value>) -> Function {
    match input {
        Some(input) => function.input(name, input),
        None => function.constant(name, ""),
    }
}

fn with_activations(mut function: Function, layer: &Layer) -> Function {
    let (first, last) = (&layer.activations[0], &layer.activations[layer.directions - 1]);
    for (direction, activations) in [first, last].into_iter().enumerate() {
        let (mut alphas, mut betas) = ([0.0; 4], [0.0; 4]);
        for (index, letter) in ["F", "G", "H"].into_iter().enumerate() {
            let activation = activations.get(index);
            function = function.constant(format!("{letter}{direction}"), activation.map_or("x", |one| one.glsl));
            (alphas[index], betas[index]) = activation.map_or((0.0, 0.0), |one| (one.alpha, one.beta));
        }
        function = function.uniform(format!("alphas{direction}"), alphas).uniform(format!("betas{direction}"), betas);
    }
    let differ = first.iter().zip(last).any(|(first, last)| first.glsl != last.glsl);
    function.flag("DIRECTIONS_DIFFER", differ).uniform("clip", layer.clip)
}
