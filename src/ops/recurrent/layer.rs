//! A recurrent node's extents and attributes, and its inputs as a step reads them.

use super::Call;
use super::activation::{Activation, activations};
use crate::base::error::{Result, bail, ensure};
use crate::base::template::glsl;
use crate::base::tensor::DType;
use crate::ir::{ADD, Function, Ir, Pad, PadMode, Role, Value};
use crate::ops::matmul::product;

/// At two passes a step, plus the concatenation of the outputs, this many steps reach the limit on a plan's passes.
const MAX_STEPS: usize = 15_000;

// The indices of the inputs.
const X: usize = 0;
pub(super) const W: usize = 1;
pub(super) const R: usize = 2;
const B: usize = 3;
const LENGTHS: usize = 4;
const INITIAL_STATES: usize = 5;
const PEEPHOLES: usize = 7;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cell {
    Rnn,
    /// ONNX calls the flag `linear_before_reset`.
    Gru {
        resets_late: bool,
    },
    /// ONNX calls the flag `input_forget`.
    Lstm {
        couples_gates: bool,
    },
}

impl Cell {
    pub fn gates(self) -> usize {
        match self {
            Self::Rnn => 1,
            Self::Gru { .. } => 3,
            Self::Lstm { .. } => 4,
        }
    }

    /// How many vectors a step hands to the next. The first is its output.
    pub fn states(self) -> usize {
        if let Self::Lstm { .. } = self { 2 } else { 1 }
    }

    fn default_activations(self) -> &'static [&'static str] {
        match self {
            Self::Rnn => &["Tanh"],
            Self::Gru { .. } => &["Sigmoid", "Tanh"],
            Self::Lstm { .. } => &["Sigmoid", "Tanh", "Tanh"],
        }
    }
}

pub(super) struct Layer {
    pub cell: Cell,
    pub dtype: DType,
    pub steps: usize,
    pub batch: usize,
    pub hidden: usize,
    pub directions: usize,
    /// The direction that begins at the end.
    pub reversed: Option<usize>,
    pub is_batch_first: bool,
    pub clip: f32,
    /// LiteRT's bound on an LSTM's cell.
    pub cell_clip: Option<f32>,
    /// By direction.
    pub activations: Vec<Vec<Activation>>,
}

/// The operands that every step reads. A *segment* has a value for each hidden unit, padded with zeros to whole slices.
pub(super) struct Operands {
    /// What the input and the biases add to the gates: `[1, a segment for each direction and gate, 1, steps * batch]`.
    pub projections: Value,
    /// `[directions, a segment for each gate, a segment]`
    pub weights: Value,
    /// `[directions, three segments, 1]`
    pub peepholes: Option<Value>,
    /// The bias that a GRU's late reset applies to: `[directions, a segment, 1]`.
    pub late_bias: Option<Value>,
    /// `[1, 1, batch]`
    pub lengths: Option<Value>,
}

/// A float input that must have this shape.
fn shaped(call: &Call, index: usize, shape: &[usize]) -> Result<Value> {
    let input = call.float_input(index)?;
    ensure!(input.shape() == shape, "input {index} has shape {:?}, but must have {shape:?}", input.shape());
    Ok(input)
}

/// Like [`shaped`], for an optional input that defaults to zeros.
fn shaped_or_zeros(ir: &mut Ir, call: &Call, index: usize, shape: &[usize]) -> Result<Value> {
    if call.optional(index).is_some() {
        return shaped(call, index, shape);
    }
    let zero = ir.scalar(DType::F32, 0.0)?;
    ir.broadcast(zero, shape)
}

impl Layer {
    pub fn of(call: &Call, cell: Cell) -> Result<Self> {
        let (x, weights) = (call.float_input(X)?, call.float_input(R)?);
        let (&[first, second, _], &[_, _, hidden]) = (x.shape(), weights.shape()) else {
            bail!(InvalidModel, "input {:?} and recurrent weight {:?} must have 3 axes", x.shape(), weights.shape());
        };
        let declared = call.int("hidden_size")?.unwrap_or(hidden as i64);
        ensure!(declared == hidden as i64, "hidden_size is {declared}, but weight {:?} differs", weights.shape());
        ensure!(weights.count() > 0, "recurrent weight {:?} is empty", weights.shape());

        let is_batch_first = call.flag("layout", false)?;
        let (steps, batch) = if is_batch_first { (second, first) } else { (first, second) };
        if steps > MAX_STEPS {
            bail!(TooLarge, "the sequence has {steps} steps, and the limit is {MAX_STEPS}");
        }
        let (directions, reversed) = match call.text("direction")?.unwrap_or("forward") {
            "forward" => (1, None),
            "reverse" => (1, Some(0)),
            "bidirectional" => (2, Some(1)),
            other => bail!(InvalidModel, "direction {other:?} is unknown"),
        };
        let clip = call.float("clip")?.unwrap_or(f32::MAX);
        ensure!(clip >= 0.0, "clip must not be negative");
        let activations = activations(call, cell.default_activations(), directions)?;
        let (dtype, cell_clip) = (x.dtype, call.float("cell_clip")?.filter(|&bound| bound > 0.0));
        Ok(Self {
            cell,
            dtype,
            steps,
            batch,
            hidden,
            directions,
            reversed,
            is_batch_first,
            clip,
            cell_clip,
            activations,
        })
    }

    /// The number of channels in a segment.
    pub fn segment(&self) -> usize {
        self.hidden.next_multiple_of(4)
    }

    /// Swaps the first two of three axes if the layer has its batch first, so that the batch comes second, or back
    /// again.
    pub fn swap_batch(&self, ir: &mut Ir, x: Value) -> Result<Value> {
        if self.is_batch_first { ir.transpose(x, &[1, 0, 2]) } else { Ok(x) }
    }

    /// Pads each set of hidden units to a segment, giving `[directions, segments, inner]`.
    fn in_segments(&self, ir: &mut Ir, x: Value, segments: usize, inner: usize) -> Result<Value> {
        let mut units = ir.reshape(x, &[self.directions, segments, self.hidden, inner])?;
        if self.segment() > self.hidden {
            units = self.zero_padded(ir, units, 2)?;
        }
        ir.reshape(units, &[self.directions, segments * self.segment(), inner])
    }

    fn zero_padded(&self, ir: &mut Ir, x: Value, axis: usize) -> Result<Value> {
        let mut widths = vec![[0; 2]; x.rank()];
        widths[axis][1] = (self.segment() - self.hidden) as i64;
        ir.pad(x, Pad { mode: PadMode::Constant(0.0), widths })
    }

    pub fn operands(&self, ir: &mut Ir, call: &Call) -> Result<Operands> {
        let gates = self.cell.gates();
        let weights = shaped(call, R, &[self.directions, self.hidden.saturating_mul(gates), self.hidden])?;
        let weights = self.in_segments(ir, weights, gates, self.hidden)?;
        let weights = self.zero_padded(ir, weights, 2)?;

        let biases = shaped_or_zeros(ir, call, B, &[self.directions, 2 * gates * self.hidden])?;
        let biases = self.in_segments(ir, biases, 2 * gates, 1)?;
        let (segment, rows) = (self.segment(), gates * self.segment());
        let (input_bias, mut state_bias) = (ir.slice(biases, 1, 0, rows)?, ir.slice(biases, 1, rows, rows)?);
        let mut late_bias = None;
        if self.cell == (Cell::Gru { resets_late: true }) {
            late_bias = Some(ir.slice(state_bias, 1, 2 * segment, segment)?);
            let early = ir.slice(state_bias, 1, 0, 2 * segment)?;
            let widths = vec![[0; 2], [0, segment as i64], [0; 2]];
            state_bias = ir.pad(early, Pad { mode: PadMode::Constant(0.0), widths })?;
        }
        let bias = ir.map(ADD, &[input_bias, state_bias])?;
        let projections = self.projections(ir, call, bias)?;

        let mut peepholes = None;
        if matches!(self.cell, Cell::Lstm { .. }) && call.optional(PEEPHOLES).is_some() {
            let given = shaped(call, PEEPHOLES, &[self.directions, 3 * self.hidden])?;
            peepholes = Some(self.in_segments(ir, given, 3, 1)?);
        }
        // These stay in 32 bits, since an error in any of them would add up over the steps.
        [Some(projections), Some(weights), peepholes, late_bias].into_iter().flatten().for_each(|x| ir.keep_precise(x));
        let lengths = call.optional(LENGTHS).map(|lengths| self.lengths(ir, lengths)).transpose()?;
        Ok(Operands { projections, weights, peepholes, late_bias, lengths })
    }

    /// One matrix product for all steps, gates and directions.
    fn projections(&self, ir: &mut Ir, call: &Call, bias: Value) -> Result<Value> {
        let x = self.swap_batch(ir, call.input(X)?)?;
        let (gates, features, columns) = (self.cell.gates(), x.shape()[2], self.steps.saturating_mul(self.batch));
        let weights = shaped(call, W, &[self.directions, gates * self.hidden, features])?;
        let weights = self.in_segments(ir, weights, gates, features)?;
        let weights = ir.reshape(weights, &[bias.count(), features])?;
        let x = ir.reshape(x, &[columns, features])?;
        let sums = product(ir, x, weights, true)?;
        let sums = ir.transpose(sums, &[1, 0])?;
        let sums = ir.reshape(sums, &[1, bias.count(), 1, columns])?;
        ir.add_bias(sums, Some(bias))
    }

    fn lengths(&self, ir: &mut Ir, lengths: Value) -> Result<Value> {
        let (batch, steps, dtype) = (self.batch, self.steps, lengths.dtype);
        let fits = lengths.shape() == [batch] && !dtype.is_float();
        ensure!(fits, "sequence_lens is {dtype} {:?}, but must be {batch} integers", lengths.shape());
        if ir.is_foldable(lengths) {
            for length in ir.known_indices(lengths)? {
                ensure!(
                    (0..=steps as i64).contains(&length),
                    "sequence_lens has {length}, but there are {steps} steps"
                );
            }
        }
        let lengths = ir.cast(lengths, DType::I32)?;
        ir.reshape(lengths, &[1, 1, batch])
    }

    /// `[directions, a segment for each state, batch]`
    pub fn initial_state(&self, ir: &mut Ir, call: &Call) -> Result<Value> {
        let mut shape = [self.directions, self.batch, self.hidden];
        if self.is_batch_first {
            shape.swap(0, 1);
        }
        let mut segments = Vec::new();
        for index in INITIAL_STATES..INITIAL_STATES + self.cell.states() {
            let given = shaped_or_zeros(ir, call, index, &shape)?;
            let given = self.swap_batch(ir, given)?;
            let units = ir.transpose(given, &[0, 2, 1])?;
            segments.push(self.in_segments(ir, units, 1, self.batch)?);
        }
        if self.batch == 0 {
            return Ok(segments[0]);
        }
        let state = ir.concat(&segments, 1)?;
        ir.keep_precise(state);
        // The initial state is copied to a texture like every later state, so that the first step can share their
        // programs.
        let stored = Function::texel(Role::Heavy, glsl!("view/copy.glsl")).input("x", state);
        ir.apply_precisely(stored, self.dtype, state.shape())
    }
}
