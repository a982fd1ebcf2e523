//! Each rule on a small graph: what is left of it, and that it computes what the graph did without the rules.

use std::collections::BTreeMap;

use crate::audit::{AUDITED, backends, network};
use crate::graph::Item;
use crate::ir::{Ir, Kind, Statistic, Value as IrValue};
use crate::{Attribute, DType, Device, GraphBuilder, Model, Tensor, Value};

struct Builder(GraphBuilder);

impl Builder {
    fn op(&mut self, operator: &str, inputs: &[Value]) -> Value {
        self.0.node(operator, inputs, &[])
    }

    fn with(&mut self, operator: &str, inputs: &[Value], name: &str, attribute: impl Into<Attribute>) -> Value {
        self.0.node(operator, inputs, &[(name, attribute.into())])
    }

    fn noise(&mut self, shape: &[usize], seed: usize) -> Value {
        self.0.constant(noise(shape, seed))
    }

    fn number(&mut self, number: f32) -> Value {
        self.0.constant(Tensor::from_f32(&[], vec![number]).unwrap())
    }

    fn ints(&mut self, values: &[i64]) -> Value {
        self.0.constant(Tensor::from_i64(&[values.len()], values.to_vec()).unwrap())
    }

    fn by(&mut self, operator: &str, x: Value, number: f32) -> Value {
        let number = self.number(number);
        self.op(operator, &[x, number])
    }

    fn transpose(&mut self, x: Value, order: &[i64]) -> Value {
        self.with("Transpose", &[x], "perm", order)
    }

    fn reshape(&mut self, x: Value, shape: &[i64]) -> Value {
        let shape = self.ints(shape);
        self.op("Reshape", &[x, shape])
    }

    fn slice(&mut self, x: Value, axis: i64, start: i64, end: i64) -> Value {
        let [start, end, axis] = [start, end, axis].map(|number| self.ints(&[number]));
        self.op("Slice", &[x, start, end, axis])
    }

    /// A 1x1 layer with a bias, from and to this many channels.
    fn conv(&mut self, x: Value, [inputs, outputs]: [usize; 2], seed: usize) -> Value {
        let operands = [x, self.noise(&[outputs, inputs, 1, 1], seed), self.noise(&[outputs], seed)];
        self.op("Conv", &operands)
    }

    fn linear(&mut self, x: Value, shape: [usize; 2], seed: usize) -> Value {
        let weights = self.noise(&shape, seed);
        self.op("MatMul", &[x, weights])
    }

    /// A kernel that leaves its input as it is, and so stands for any producer or reader of feature maps.
    fn pool(&mut self, x: Value) -> Value {
        self.with("MaxPool", &[x], "kernel_shape", [1, 1])
    }
}

fn noise(shape: &[usize], seed: usize) -> Tensor {
    Tensor::from_fn(DType::F32, shape, |index| ((index + 7 * seed) * (index + 3) % 101) as f64 / 50.0 - 0.99).unwrap()
}

/// The nodes that depend on an input, in order, except each input's unpacking.
fn kinds(model: &Model, inputs: &[Tensor]) -> Vec<String> {
    let mut ir = Ir::default();
    let input = |(index, x): (usize, &Tensor)| ir.input(index, x.dtype(), x.shape(), None).unwrap();
    let inputs: Vec<IrValue> = inputs.iter().enumerate().map(input).collect();
    let graph = &model.graph;
    let given = graph.inputs.iter().zip(inputs).map(|((value, _), input)| (*value, Item::Tensor(input))).collect();
    let values = crate::ops::lower(&mut ir, graph, given, &Vec::from_iter(0..graph.nodes.len())).unwrap().values;
    let mut roots: Vec<IrValue> =
        graph.outputs.iter().map(|(value, _)| values[*value].as_ref().unwrap().tensors()[0]).collect();
    super::rewrite(&mut ir, &mut roots).unwrap();
    let readers = ir.count_readers(&roots);
    let live = ir.nodes.iter().filter(|node| readers[node.value.id] > 0 && !node.constant);
    let name = |kind: &Kind| match kind {
        Kind::Upload(_) | Kind::Constant(_) => String::new(),
        Kind::View(_) => "view".into(),
        Kind::Map(function) => function.glsl.trim_start_matches("op_").into(),
        Kind::Concat { .. } => "concat".into(),
        Kind::Pad(_) => "pad".into(),
        Kind::Function(function) => function.template.name.rsplit('/').next().unwrap().replace(".glsl", ""),
        Kind::Conv(_) => "conv".into(),
        Kind::Product(product) => if product.transposed { "transposed_product" } else { "product" }.into(),
        Kind::Reduce(_) => "reduce".into(),
        Kind::Normalise(normalise) => match normalise.statistic {
            Statistic::Standard { .. } if normalise.members > 1 => "group_norm".into(),
            Statistic::Standard { .. } => "standardise".into(),
            Statistic::Rms { .. } => "rms".into(),
            Statistic::Softmax => "softmax".into(),
        },
        Kind::Attention(_) => "attention".into(),
    };
    live.map(|node| name(&node.kind)).filter(|name| !["", "unpack"].contains(&&name[..])).collect()
}

/// `build` is given a feature map of this shape, which `left` does not list.
#[track_caller]
fn check(shape: [usize; 4], left: &str, build: impl FnOnce(&mut Builder, Value) -> Value) {
    let mut builder = Builder(GraphBuilder::new());
    let x = builder.0.input("x", DType::F32, &shape.map(Into::into));
    let x = builder.pool(x);
    let y = build(&mut builder, x);
    builder.0.output("y", y);
    let (model, inputs) = (builder.0.build().unwrap(), [noise(&shape, 0)]);
    assert_eq!(kinds(&model, &inputs)[1..].join(" "), left);

    let device = Device::headless().unwrap();
    for options in backends(&device) {
        let run =
            |switches| network(&device, &model, options.clone(), switches).unwrap().run(&inputs).unwrap().remove(0);
        let (actual, expected) = (run(AUDITED), run(AUDITED.without_rewrites()));
        assert_eq!(actual.shape(), expected.shape());
        for (index, (actual, expected)) in actual.values().zip(expected.values()).enumerate() {
            assert!(
                (actual - expected).abs() <= 2e-5 * (1.0 + expected.abs()),
                "element {index} is {actual}, not {expected}"
            );
        }
    }
}

const MAP: [usize; 4] = [2, 8, 3, 5];
const TO_LAST: [i64; 4] = [0, 2, 3, 1];
const TO_FIRST: [i64; 4] = [0, 3, 1, 2];

#[test]
fn views_compose_and_round_trips_cancel() {
    check(MAP, "view", |g, x| {
        let last = g.transpose(x, &TO_LAST);
        let tokens = g.reshape(last, &[2, 15, 8]);
        g.slice(tokens, 2, 2, 7)
    });
    check(MAP, "", |g, x| {
        let last = g.transpose(x, &TO_LAST);
        let rows = g.reshape(last, &[30, 8]);
        let last = g.reshape(rows, &[2, 3, 5, 8]);
        g.transpose(last, &TO_FIRST)
    });
}

#[test]
fn duplicates_are_merged_and_dead_nodes_are_dropped() {
    check(MAP, "conv add tanh max", |g, x| {
        let deduplicator = [1, 1].map(|seed| g.conv(x, [8, 5], seed)).map(|y| g.op("Tanh", &[y]));
        let (joined, unread) = (g.op("Max", &deduplicator), g.op("Exp", &[x]));
        let shape = g.op("Shape", &[unread]);
        let batch = g.slice(shape, 0, 0, 1);
        let rest = g.ints(&[5, 3, 5]);
        let shape = g.with("Concat", &[batch, rest], "axis", 0);
        g.op("Reshape", &[joined, shape])
    });
}

#[test]
fn constants_of_one_neutral_number_are_dropped() {
    check(MAP, "", |g, x| {
        let ones = g.0.constant(Tensor::from_f32(&[8, 1, 1], vec![1.0; 8]).unwrap());
        let y = g.op("Mul", &[ones, x]);
        g.by("Add", y, 0.0)
    });
}

#[test]
fn maps_pads_joins_and_reductions_keep_their_producers_packed_axis() {
    check(MAP, "add tanh concat pad reduce view sub window", |g, x| {
        let (last, bias) = (g.transpose(x, &TO_LAST), g.noise(&[5, 8], 1));
        let biased = g.op("Add", &[last, bias]);
        let bent = g.op("Tanh", &[biased]);
        let (both, pads) = (g.with("Concat", &[bent, last], "axis", 3), g.ints(&[0, 1, 0, 0, 0, 0, 2, 4]));
        let (padded, axes) = (g.op("Pad", &[both, pads]), g.ints(&[1, 2]));
        let peak = g.op("ReduceMax", &[padded, axes]);
        let y = g.op("Sub", &[padded, peak]);
        let y = g.transpose(y, &TO_FIRST);
        g.pool(y)
    });
}

#[test]
fn layers_on_tokens_keep_the_pixels_of_their_map() {
    check(MAP, "standardise multiply_add conv relu conv add", |g, x| {
        let flat = g.reshape(x, &[2, 8, 15]);
        let (tokens, gain) = (g.transpose(flat, &[0, 2, 1]), g.noise(&[8], 1));
        let normal = g.op("LayerNormalization", &[tokens, gain]);
        let wide = g.linear(normal, [8, 12], 2);
        let wide = g.op("Relu", &[wide]);
        let narrow = g.linear(wide, [12, 8], 3);
        let sum = g.op("Add", &[tokens, narrow]);
        let flat = g.transpose(sum, &[0, 2, 1]);
        g.reshape(flat, &[2, 8, 3, 5])
    });
}

#[test]
fn an_input_is_packed_as_its_readers_prefer() {
    let mut g = Builder(GraphBuilder::new());
    let x = g.0.input("x", DType::F32, &[1, 6, 7, 3].map(Into::into));
    let (scaled, again) = (g.by("Mul", x, 3.0), g.op("Tanh", &[x]));
    let both = g.op("Sub", &[scaled, again]);
    let first = g.transpose(both, &TO_FIRST);
    let y = g.pool(first);
    g.0.output("y", y);
    assert_eq!(kinds(&g.0.build().unwrap(), &[noise(&[1, 6, 7, 3], 0)]), ["view", "mul", "tanh", "sub", "window"]);
}

#[test]
fn a_product_takes_its_right_side_as_it_is_packed() {
    check([1, 8, 1, 11], "transposed_product", |g, x| {
        let right = g.reshape(x, &[8, 11]);
        let left = g.transpose(right, &[1, 0]);
        let product = g.op("MatMul", &[left, right]);
        let product = g.transpose(product, &[1, 0]);
        g.reshape(product, &[1, 11, 1, 11])
    });
}

fn batch_normalise(g: &mut Builder, x: Value, channels: usize) -> Value {
    let [scale, bias, mean, signed] = [1, 2, 3, 4].map(|seed| g.noise(&[channels], seed));
    let variance = g.op("Exp", &[signed]);
    g.op("BatchNormalization", &[x, scale, bias, mean, variance])
}

#[test]
fn scales_and_batch_normalisation_fold_into_the_layer_before() {
    check(MAP, "conv add", |g, x| {
        let y = g.conv(x, [8, 6], 1);
        let (y, shift) = (batch_normalise(g, y, 6), g.noise(&[6, 1, 1], 5));
        let y = g.op("Sub", &[shift, y]);
        g.by("Div", y, 3.0)
    });
}

#[test]
fn batch_normalisation_folds_into_a_transposed_convolution() {
    check(MAP, "conv add weave", |g, x| {
        let operands = [x, g.noise(&[8, 6, 2, 2], 1), g.noise(&[6], 2)];
        let y = g.with("ConvTranspose", &operands, "strides", [2, 2]);
        batch_normalise(g, y, 6)
    });
}

#[test]
fn a_scale_stays_out_of_a_layer_that_has_another_reader() {
    check(MAP, "conv add mul max", |g, x| {
        let y = g.conv(x, [8, 6], 1);
        let scaled = g.by("Mul", y, -2.0);
        g.op("Max", &[y, scaled])
    });
}

#[test]
fn an_activation_is_recognised_only_if_it_is_the_same_function() {
    let gated = |factor: f32| {
        move |g: &mut Builder, x: Value| {
            let scaled = g.by("Mul", x, factor);
            let gate = g.op("Erf", &[scaled]);
            let (gate, half) = (g.by("Add", gate, 1.0), g.by("Mul", x, 0.5));
            g.op("Mul", &[gate, half])
        }
    };
    check(MAP, "gelu", gated(std::f32::consts::FRAC_1_SQRT_2));
    check(MAP, "mul erf add mul mul", gated(0.7072));
    check(MAP, "silu", |g, x| {
        let gate = g.op("Sigmoid", &[x]);
        g.op("Mul", &[x, gate])
    });
}

/// Subtracts a mean over some axes, and divides by the deviation over others.
fn spelt_out(g: &mut Builder, x: Value, [centred_over, spread_over]: [&[i64]; 2]) -> Value {
    let axes = [g.ints(centred_over), g.ints(spread_over)];
    let mean = g.op("ReduceMean", &[x, axes[0]]);
    let centred = g.op("Sub", &[x, mean]);
    let squares = g.by("Pow", centred, 2.0);
    let variance = g.op("ReduceMean", &[squares, axes[1]]);
    let variance = g.by("Add", variance, 1e-3);
    let deviation = g.op("Sqrt", &[variance]);
    g.op("Div", &[centred, deviation])
}

#[test]
fn a_normalisation_is_standard_only_if_both_its_statistics_have_the_same_rows() {
    check(MAP, "standardise", |g, x| spelt_out(g, x, [&[1], &[1]]));
    check(MAP, "reduce div view sub rms", |g, x| spelt_out(g, x, [&[1], &[2, 3]]));
}

#[test]
fn tensorflow_s_normalisation_with_no_bias_is_recognised() {
    check(MAP, "standardise", |g, x| {
        let axes = g.ints(&[1]);
        let mean = g.op("ReduceMean", &[x, axes]);
        let centred = g.op("Sub", &[x, mean]);
        let squares = g.by("Pow", centred, 2.0);
        let variance = g.op("ReduceMean", &[squares, axes]);
        let variance = g.by("Add", variance, 1e-3);
        let (factor, negated) = (g.by("Pow", variance, -0.5), g.op("Neg", &[mean]));
        let terms = [x, negated].map(|term| g.op("Mul", &[term, factor]));
        g.op("Add", &terms)
    });
}

#[test]
fn groups_of_channels_are_normalised_where_they_lie() {
    check(MAP, "group_norm", |g, x| {
        let last = g.transpose(x, &TO_LAST);
        let groups = g.reshape(last, &[2, 3, 5, 4, 2]);
        let normal = spelt_out(g, groups, [&[1, 2, 4]; 2]);
        let last = g.reshape(normal, &[2, 3, 5, 8]);
        g.transpose(last, &TO_FIRST)
    });
}

/// Two heads on the pixels of a map. `between` is given the scores.
fn attend(g: &mut Builder, x: Value, between: impl FnOnce(&mut Builder, Value) -> Value) -> Value {
    let keys = g.reshape(x, &[2, 2, 4, 15]);
    let tokens = g.transpose(keys, &[0, 1, 3, 2]);
    let scores = g.op("MatMul", &[tokens, keys]);
    let weights = between(g, scores);
    let result = g.op("MatMul", &[weights, tokens]);
    let result = g.transpose(result, &[0, 1, 3, 2]);
    g.reshape(result, &[2, 8, 3, 5])
}

#[test]
fn attention_is_recognised_with_a_scale_a_bias_and_a_mask() {
    check(MAP, "attention", |g, x| {
        attend(g, x, |g, scores| {
            let (scaled, bias) = (g.by("Div", scores, 2.0), g.noise(&[2, 15, 15], 1));
            let (biased, hiding) = (g.op("Add", &[bias, scaled]), g.number(f32::NEG_INFINITY));
            let mask = g.0.constant(Tensor::from_fn(DType::Bool, &[2, 1, 1, 15], |i| f64::from(i % 4 == 1)).unwrap());
            let masked = g.op("Where", &[mask, hiding, biased]);
            g.op("Softmax", &[masked])
        })
    });
}

#[test]
fn a_softmax_over_the_queries_is_no_attention() {
    let left = "view transposed_product softmax product view";
    check(MAP, left, |g, x| attend(g, x, |g, scores| g.with("Softmax", &[scores], "axis", 2)));
}

#[test]
fn slices_that_are_joined_again_are_their_source_or_a_roll() {
    let join = |cuts: [[i64; 2]; 2]| {
        move |g: &mut Builder, x: Value| {
            let parts = cuts.map(|[start, end]| g.slice(x, 3, start, end));
            g.with("Concat", &parts, "axis", 3)
        }
    };
    check(MAP, "", join([[0, 2], [2, 5]]));
    check(MAP, "pad", join([[2, 5], [0, 2]]));
    check(MAP, "view view concat", join([[3, 5], [0, 2]]));
}

#[test]
fn a_dense_block_extends_its_last_concatenation() {
    check(MAP, "conv add concat conv add concat conv add concat", |g, x| {
        let (mut parts, mut all) = (vec![x], x);
        for layer in 0..3 {
            parts.push(g.conv(all, [8 + 4 * layer, 4], layer));
            all = g.with("Concat", &parts, "axis", 1);
        }
        all
    });
}

#[test]
fn sibling_layers_are_joined_with_their_activations() {
    check(MAP, "conv add relu view view window window max", |g, x| {
        let layers = [1, 2].map(|seed| g.conv(x, [8, 4], seed)).map(|y| g.op("Relu", &[y])).map(|y| g.pool(y));
        g.op("Max", &layers)
    });
}

/// `tests/suite/exported.rs` compares the results of these with onnxruntime's.
#[test]
fn the_spellings_of_real_exporters_are_recognised() {
    let wanted = BTreeMap::from([
        ("block", "attention"),
        ("gelu", "gelu"),
        ("group", "standardise group_norm"),
        ("instance", "standardise"),
        ("layer", "standardise"),
        ("nhwc", "conv"),
        ("rms", "rms"),
    ]);
    let mut count = 0;
    for folder in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/exported")).unwrap() {
        let folder = folder.unwrap().path();
        let Ok(model) = Model::open(folder.join("model.onnx")) else { continue };
        let files =
            (0..).map_while(|index| std::fs::read(folder.join(format!("test_data_set_0/input_{index}.pb"))).ok());
        let left = kinds(&model, &files.map(|bytes| Tensor::from_onnx(&bytes).unwrap()).collect::<Vec<_>>());
        let name = folder.file_name().unwrap().to_string_lossy().into_owned();
        let wanted = wanted[name.split('-').next().unwrap()];
        let is_wanted = |kind: &String| wanted.split(' ').any(|wanted| kind.starts_with(wanted));
        let is_spelt_out = |kind: &String| ["reduce", "softmax", "erf", "tanh", "sqrt", "product"].contains(&&kind[..]);
        assert!(left.iter().any(is_wanted) && !left.iter().any(is_spelt_out), "{name}: {left:?}");
        count += 1;
    }
    assert!(count >= 100, "only {count} models were found");
}

#[test]
fn a_quantised_value_stays_a_float_until_it_is_dequantised() {
    check([1, 4, 2, 3], "exact_steps mul view", |b, x| {
        let scale = b.number(0.013);
        let quantised = b.op("QuantizeLinear", &[x, scale]);
        let turned = b.transpose(quantised, &[0, 1, 3, 2]);
        b.op("DequantizeLinear", &[turned, scale])
    });
}
