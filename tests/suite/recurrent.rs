//! LSTM, GRU and RNN, against ONNX's equations in 64 bits.

use glownet::{
    Attribute, Backend, DType, Error, GraphBuilder, Limits, Model, Options, PlanSummary, Precision, Tensor, Value,
};

use crate::support::*;

const FEATURES: usize = 3;
const TOLERANCE: f64 = 1e-5;

struct Activation {
    name: &'static str,
    function: fn(f64) -> f64,
}

const SIGMOID: Activation = Activation { name: "Sigmoid", function: |x| 1.0 / (1.0 + (-x).exp()) };
const TANH: Activation = Activation { name: "Tanh", function: f64::tanh };

/// A layer that has every input.
struct Layer {
    operator: &'static str,
    direction: &'static str,
    steps: usize,
    hidden: usize,
    /// One for each item of the batch.
    lengths: Vec<usize>,
    /// For all directions, or for each.
    activations: Vec<Activation>,
    clip: Option<f32>,
    /// `linear_before_reset` or `input_forget`.
    is_variant: bool,
    is_batch_first: bool,
    attributes: Vec<(&'static str, Attribute)>,
}

/// One direction's state for one item.
#[derive(Clone)]
struct State {
    output: Vec<f64>,
    cell: Vec<f64>,
}

impl Layer {
    fn new(operator: &'static str, direction: &'static str, steps: usize, hidden: usize) -> Self {
        let activations = match operator {
            "RNN" => vec![TANH],
            "GRU" => vec![SIGMOID, TANH],
            _ => vec![SIGMOID, TANH, TANH],
        };
        let (lengths, attributes) = (vec![steps; 2], Vec::new());
        let (clip, is_variant, is_batch_first) = (None, false, false);
        Self { operator, direction, steps, hidden, lengths, activations, clip, is_variant, is_batch_first, attributes }
    }

    fn directions(&self) -> usize {
        if self.direction == "bidirectional" { 2 } else { 1 }
    }

    fn by_operator<T>(&self, [rnn, gru, lstm]: [T; 3]) -> T {
        match self.operator {
            "RNN" => rnn,
            "GRU" => gru,
            _ => lstm,
        }
    }

    fn activation(&self, direction: usize, index: usize) -> &Activation {
        &self.activations[(direction * self.by_operator([1, 2, 3]) + index) % self.activations.len()]
    }

    /// A shape or a position that has the batch second, in the layer's layout.
    fn laid_out(&self, [outer, item, inner]: [usize; 3]) -> [usize; 3] {
        if self.is_batch_first { [item, outer, inner] } else { [outer, item, inner] }
    }

    fn operands(&self) -> Vec<Tensor> {
        let (directions, batch, hidden) = (self.directions(), self.lengths.len(), self.hidden);
        let (rows, state) = (self.by_operator([1, 3, 4]) * hidden, self.laid_out([directions, batch, hidden]));
        let mut all = vec![
            random(&self.laid_out([self.steps, batch, FEATURES]), 1),
            random(&[directions, rows, FEATURES], 2),
            random(&[directions, rows, hidden], 3),
            random(&[directions, 2 * rows], 4),
            ints(&self.lengths.iter().map(|&length| length as i64).collect::<Vec<_>>()).cast(DType::I32),
            random(&state, 5),
            random(&state, 6),
            random(&[directions, 3 * hidden], 7),
        ];
        all.truncate(self.by_operator([6, 6, 8]));
        all
    }

    /// The first `computed` operands are its inputs.
    fn model(&self, computed: usize) -> Model {
        let mut attributes = self.attributes.clone();
        let (each, mut names) = (self.by_operator([1, 2, 3]), Vec::new());
        names.extend((0..each * self.directions()).map(|i| self.activation(i / each, i % each).name.to_string()));
        attributes.extend(self.clip.map(|clip| ("clip", clip.into())));
        attributes.extend([
            ("activations", Attribute::Texts(names)),
            ("direction", self.direction.into()),
            ("layout", i64::from(self.is_batch_first).into()),
        ]);
        let variant = self.by_operator([None, Some("linear_before_reset"), Some("input_forget")]);
        attributes.extend(variant.map(|name| (name, i64::from(self.is_variant).into())));
        let (mut graph, mut operands) = (GraphBuilder::new(), Vec::new());
        for (index, tensor) in self.operands().into_iter().enumerate() {
            let shape: Vec<_> = tensor.shape().iter().map(|&extent| extent.into()).collect();
            let name = index.to_string();
            operands.push(if index < computed {
                graph.input(&name, tensor.dtype(), &shape)
            } else {
                graph.constant(tensor)
            });
        }
        let outputs = graph.node_with_outputs(self.operator, &operands, &attributes, self.by_operator([2, 2, 3]));
        ["y", "y_h", "y_c"].into_iter().zip(outputs).for_each(|(name, output)| graph.output(name, output));
        graph.build().unwrap()
    }

    fn next_state(&self, operands: &[Tensor], direction: usize, x: &[f64], state: &State) -> State {
        let (hidden, gates) = (self.hidden, self.by_operator([1, 3, 4]));
        let affine = |weights: &Tensor, first_bias: usize, vector: &[f64], row: usize| {
            let terms = vector.iter().enumerate().map(|(k, value)| value * element(weights, &[direction, row, k]));
            terms.sum::<f64>() + element(&operands[3], &[direction, first_bias + row])
        };
        let of_input = |gate: usize, unit: usize| affine(&operands[1], 0, x, gate * hidden + unit);
        let of_state =
            |gate: usize, unit: usize, h: &[f64]| affine(&operands[2], gates * hidden, h, gate * hidden + unit);
        let sum = |gate: usize, unit: usize| of_input(gate, unit) + of_state(gate, unit, &state.output);
        let clip = self.clip.map_or(f64::INFINITY, f64::from);
        let activate = |index: usize, sum: f64| (self.activation(direction, index).function)(sum.clamp(-clip, clip));

        let mut next = state.clone();
        for unit in 0..hidden {
            next.output[unit] = match self.operator {
                "RNN" => activate(0, sum(0, unit)),
                "GRU" => {
                    let reset = |unit: usize| activate(0, sum(1, unit));
                    let recalled = if self.is_variant {
                        reset(unit) * of_state(2, unit, &state.output)
                    } else {
                        of_state(2, unit, &(0..hidden).map(|k| reset(k) * state.output[k]).collect::<Vec<_>>())
                    };
                    let update = activate(0, sum(0, unit));
                    (1.0 - update) * activate(1, of_input(2, unit) + recalled) + update * state.output[unit]
                }
                _ => {
                    let peephole = |gate: usize| element(&operands[7], &[direction, gate * hidden + unit]);
                    let gate = |gate: usize, cell: f64| activate(0, sum(gate, unit) + peephole(gate) * cell);
                    let old = state.cell[unit];
                    let kept = if self.is_variant { 1.0 - gate(0, old) } else { gate(2, old) };
                    let cell = kept * old + gate(0, old) * activate(1, sum(3, unit));
                    next.cell[unit] = cell;
                    gate(1, cell) * (self.activation(direction, 2).function)(cell)
                }
            };
        }
        next
    }

    /// The state after each time of an item's sequence, and the last to be computed.
    fn states(&self, operands: &[Tensor], direction: usize, item: usize) -> (Vec<State>, State) {
        let row = |tensor: &Tensor, outer: usize, count: usize| -> Vec<f64> {
            (0..count).map(|inner| element(tensor, &self.laid_out([outer, item, inner]))).collect()
        };
        let initial = |index: usize| operands.get(index).map_or(Vec::new(), |all| row(all, direction, self.hidden));
        let mut state = State { output: initial(5), cell: initial(6) };
        let zeros = State { output: vec![0.0; self.hidden], cell: vec![0.0; self.hidden] };
        let (mut by_time, length) = (vec![zeros.clone(); self.steps], self.lengths[item]);
        for step in 0..length {
            let time = if self.direction == "reverse" || direction == 1 { length - 1 - step } else { step };
            state = self.next_state(operands, direction, &row(&operands[0], time, FEATURES), &state);
            by_time[time] = state.clone();
        }
        (by_time, if length == 0 { zeros } else { state })
    }

    #[track_caller]
    fn check(&self, computed: usize, options: &Options) {
        let Self { steps, hidden, is_batch_first, .. } = *self;
        let (operands, directions, batch) = (self.operands(), self.directions(), self.lengths.len());
        let of_direction = |direction| (0..batch).map(|item| self.states(&operands, direction, item)).collect();
        let states: Vec<Vec<_>> = (0..directions).map(of_direction).collect();

        let shape =
            if is_batch_first { [batch, steps, directions, hidden] } else { [steps, directions, batch, hidden] };
        let all = tabulate(&shape, |at| {
            let [time, direction, item] = if is_batch_first { [at[1], at[2], at[0]] } else { [at[0], at[1], at[2]] };
            states[direction][item].0[time].output[at[3]]
        });
        let last_shape = self.laid_out([directions, batch, hidden]);
        let last = |vector: fn(&State) -> &[f64]| {
            tabulate(&last_shape, |at| {
                let [direction, item, unit] = self.laid_out([at[0], at[1], at[2]]);
                vector(&states[direction][item].1)[unit]
            })
        };
        let outputs = run(&self.model(computed), &operands[..computed], options);
        assert_close(&outputs[0], &shape, &all, TOLERANCE, options);
        assert_close(&outputs[1], &last_shape, &last(|state| &state.output), TOLERANCE, options);
        if let Some(cells) = outputs.get(2) {
            assert_close(cells, &last_shape, &last(|state| &state.cell), TOLERANCE, options);
        }
    }
}

/// Compiling takes most of these tests' time, and both back ends use the same shader text. So each operator's cases are
/// divided between the two.
fn first_backend() -> Options {
    backends().swap_remove(0)
}

fn least_fragment_backend() -> Options {
    backends_and_limits().pop().unwrap()
}

#[test]
fn an_lstm_runs_both_ways_through_sequences_of_any_length() {
    let layer = Layer { lengths: vec![11, 4, 0], clip: Some(1.5), ..Layer::new("LSTM", "bidirectional", 11, 5) };
    layer.check(1, &least_fragment_backend());
}

#[test]
fn an_lstm_takes_computed_operands_with_the_batch_first() {
    let layer = Layer::new("LSTM", "reverse", 3, 4);
    Layer { lengths: vec![2, 3], is_variant: true, is_batch_first: true, ..layer }.check(8, &first_backend());
}

#[test]
fn a_gru_resets_after_its_product() {
    let layer = Layer { is_variant: true, lengths: vec![2, 3], ..Layer::new("GRU", "bidirectional", 3, 6) };
    layer.check(1, &first_backend());
}

#[test]
fn each_activation_takes_the_numbers_that_it_needs() {
    let activations = vec![
        Activation { name: "HardSigmoid", function: |x| (0.25 * x + 0.375).clamp(0.0, 1.0) },
        Activation { name: "Softsign", function: |x| x / (1.0 + x.abs()) },
        Activation { name: "ScaledTanh", function: |x| 0.75 * (2.0 * x).tanh() },
        Activation { name: "LeakyRelu", function: |x| x.max(0.01 * x) },
    ];
    let attributes = vec![("activation_alpha", [0.25, 0.75].into()), ("activation_beta", [0.375, 2.0].into())];
    Layer { activations, attributes, ..Layer::new("GRU", "bidirectional", 2, 4) }.check(1, &least_fragment_backend());
}

#[test]
fn an_rnn_joins_more_outputs_than_a_texture_is_wide() {
    Layer { lengths: vec![75; 28], ..Layer::new("RNN", "forward", 75, 2) }.check(1, &least_fragment_backend());
}

#[test]
fn a_sequence_may_have_one_step_or_none() {
    for steps in [0, 1] {
        Layer::new("RNN", "forward", steps, 3).check(1, &first_backend());
    }
}

/// The cell gains less in each step than a half float of its size could show.
#[test]
fn the_state_keeps_32_bits_at_any_precision() {
    const STEPS: usize = 16;
    let x = [floats(&[STEPS, 2, 1], &[0.0; 2 * STEPS])];
    let model = model(&x, |graph, x| {
        let weights = graph.constant(floats(&[1, 4, 1], &[0.0; 4]));
        let biases = graph.constant(floats(&[1, 8], &[30.0, 30.0, 30.0, 1e-4, 0.0, 0.0, 0.0, 0.0]));
        let cell = graph.constant(floats(&[1, 2, 1], &[1.0; 2]));
        graph.node_with_outputs("LSTM", &[x[0], weights, weights, biases, Value::NONE, Value::NONE, cell], &[], 3)[2]
    });
    let mut options = first_backend();
    options.precision = Precision::Fast;
    assert_close(&run(&model, &x, &options)[0], &[1, 2, 1], &[1.0 + STEPS as f64 * 1e-4; 2], TOLERANCE, &options);
}

#[test]
fn quantised_weights_are_scaled_by_direction_or_by_column() {
    let x = [floats(&[1, 1, 1], &[0.5])];
    let model = model(&x, |graph, x| {
        let bytes = |shape: &[usize], values: &[i64]| Tensor::from_i64(shape, values.to_vec()).unwrap().cast(DType::U8);
        let [w, r, h, w_scale, w_zero, r_scale, r_zero] = [
            bytes(&[1, 1, 4], &[12, 8, 10, 14]),
            bytes(&[1, 1, 4], &[3, 3, 3, 3]),
            floats(&[1, 1, 1], &[1.0]),
            floats(&[1], &[0.5]),
            bytes(&[1], &[10]),
            floats(&[1, 4], &[0.25, 0.5, 1.0, 0.125]),
            bytes(&[1, 4], &[1, 2, 3, 7]),
        ]
        .map(|tensor| graph.constant(tensor));
        let none = Value::NONE;
        let operands = [x[0], w, r, none, none, h, none, none, w_scale, w_zero, r_scale, r_zero];
        graph.node("com.microsoft.DynamicQuantizeLSTM", &operands, &[])
    });
    let [entering, leaving] = [0.5 + 0.5, -0.5 + 0.5].map(SIGMOID.function);
    let (expected, options) = (leaving * (entering * f64::tanh(1.0 - 0.5)).tanh(), least_fragment_backend());
    assert_close(&run(&model, &x, &options)[0], &[1, 1, 1, 1], &[expected], TOLERANCE, &options);
}

fn plan(layer: &Layer, backend: Backend) -> Result<PlanSummary, Error> {
    let mut options = Options::default();
    options.backend = Some(backend);
    layer.model(1).plan(&[layer.operands()[0].shape()], &options, &Limits::minimum())
}

#[test]
fn a_step_is_at_most_two_passes_of_programs_that_all_steps_share() {
    for (operator, passes, steps, backend) in
        [("RNN", 1, 9, Backend::Compute), ("GRU", 2, 9, Backend::Fragment), ("LSTM", 2, 200, Backend::Compute)]
    {
        let [one, other] =
            [steps, 20].map(|steps| plan(&Layer::new(operator, "bidirectional", steps, 8), backend).unwrap());
        let count = |kernel: &str| one.passes.iter().filter(|pass| pass.contains(kernel)).count();
        assert_eq!((count(": step,"), count(": join,")), (steps * passes, steps.div_ceil(7)), "{operator}");
        assert!(one.passes.len() <= count(": step,") + count(": join,") + 8, "{operator}: {:#?}", one.passes);
        assert_eq!(one.programs, other.programs, "{operator}");
    }
}

#[test]
fn bad_layers_are_refused() {
    let refusal = |layer: Layer| plan(&layer, Backend::Compute).unwrap_err();
    let layer = || Layer::new("GRU", "forward", 2, 4);
    assert!(matches!(refusal(Layer::new("GRU", "forward", 15_001, 4)), Error::TooLarge(_)));
    let unknown = vec![Activation { name: "x); discard; (", ..TANH }];
    assert!(matches!(refusal(Layer { activations: unknown, ..layer() }), Error::Unsupported(_)));
    for (layer, cause) in [
        (Layer { direction: "sideways", ..layer() }, "sideways"),
        (Layer { lengths: vec![3], ..layer() }, "sequence_lens has 3"),
        (Layer { hidden: 0, ..layer() }, "is empty"),
        (Layer { clip: Some(f32::NAN), ..layer() }, "clip"),
        (Layer { attributes: vec![("hidden_size", 5.into())], ..layer() }, "hidden_size is 5"),
    ] {
        let error = refusal(layer);
        assert!(matches!(&error, Error::InvalidModel(text) if text.contains(cause)), "{error}");
    }
}
