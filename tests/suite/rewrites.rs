//! What the rewrite stage promises of whole plans. `src/rewrite/tests.rs` has a test for each rule.

use glownet::{Backend, DType, Family, GraphBuilder, Limits, Model, Options, PlanSummary, Precision, Tensor, Value};

use crate::support::*;

fn plan(model: &Model, shape: &[usize], backend: Backend, family: Family) -> PlanSummary {
    let mut options = Options::default();
    (options.backend, options.family) = (Some(backend), Some(family));
    model.plan(&[shape], &options, &Limits::minimum()).unwrap()
}

fn linear(graph: &mut GraphBuilder, x: Value, shape: [usize; 2], seed: u64) -> Value {
    let [weights, bias] = [random(&shape, seed), random(&shape[1..], seed)].map(|tensor| graph.constant(tensor));
    let product = graph.node("MatMul", &[x, weights], &[]);
    graph.node("Add", &[product, bias], &[])
}

/// Pre-norm blocks with separate projections and six heads.
fn transformer(shape: [usize; 3], blocks: u64) -> Model {
    let width = shape[2];
    model(&[random(&shape, 0)], |graph, x| {
        (0..blocks).fold(x[0], |x, block| {
            let gain = graph.constant(random(&[width], block));
            let normal = graph.node("LayerNormalization", &[x, gain], &[]);
            let projections = [1, 2, 3].map(|seed| linear(graph, normal, [width, width], 10 * seed + 100 * block));
            let attended =
                graph.node("Attention", &projections, &[("q_num_heads", 6.into()), ("kv_num_heads", 6.into())]);
            let projected = linear(graph, attended, [width, width], 4);
            let x = graph.node("Add", &[x, projected], &[]);
            let normal = graph.node("LayerNormalization", &[x, gain], &[]);
            let hidden = linear(graph, normal, [width, 4 * width], 5);
            let hidden = graph.node("Gelu", &[hidden], &[]);
            let projected = linear(graph, hidden, [4 * width, width], 6);
            graph.node("Add", &[x, projected], &[])
        })
    })
}

#[test]
fn a_block_takes_seven_passes_in_every_family() {
    let shape = [1, 197, 48];
    let models = [1, 3].map(|blocks| transformer(shape, blocks));
    for family in FAMILIES {
        let [one, three] = [0, 1].map(|index| plan(&models[index], &shape, Backend::Compute, family));
        assert_eq!(three.passes.len() - one.passes.len(), 14, "{family:?}: {:#?}", one.passes);
    }
}

#[test]
fn a_block_of_4096_tokens_plans_in_128_mib() {
    let shape = [1, 4096, 384];
    let model = transformer(shape, 1);
    for family in FAMILIES {
        let plan = plan(&model, &shape, Backend::Compute, family);
        assert!(plan.passes.len() <= 9 && plan.peak_bytes <= 128 << 20, "{family:?}: {plan:#?}");
    }
}

#[test]
fn transposes_that_cancel_cost_no_pass() {
    let shape = [1, 8, 16, 16];
    let tower = |transposes: bool| {
        model(&[random(&shape, 0)], |graph, x| {
            (0..4).fold(x[0], |x, seed| {
                let transpose = |graph: &mut GraphBuilder, x: Value, order: [i64; 4]| {
                    if transposes { graph.node("Transpose", &[x], &[("perm", order.into())]) } else { x }
                };
                let weights = graph.constant(random(&[8, 8, 3, 3], seed));
                let y = graph.node("Conv", &[x, weights], &[("auto_pad", "SAME_UPPER".into())]);
                let y = transpose(graph, y, [0, 2, 3, 1]);
                let y = graph.node("Relu", &[y], &[]);
                transpose(graph, y, [0, 3, 1, 2])
            })
        })
    };
    for backend in [Backend::Compute, Backend::Fragment] {
        let [with, without] =
            [true, false].map(|transposes| plan(&tower(transposes), &shape, backend, Family::Unknown));
        assert_eq!((with.passes.len(), with.programs), (without.passes.len(), without.programs));
    }
}

/// Each layer reads all before it, and adds four channels.
fn dense_block(x: &Tensor, layers: usize) -> (Model, Vec<Tensor>) {
    let channels = x.shape()[1];
    let weights: Vec<Tensor> =
        (0..layers).map(|layer| random(&[4, channels + 4 * layer, 1, 1], 2 * layer as u64)).collect();
    let model = model(std::slice::from_ref(x), |graph, x| {
        let (mut parts, mut all) = (vec![x[0]], x[0]);
        for weights in &weights {
            let operands = [all, graph.constant(weights.clone())];
            let y = graph.node("Conv", &operands, &[]);
            parts.push(graph.node("Tanh", &[y], &[]));
            all = graph.node("Concat", &parts, &[("axis", 1.into())]);
        }
        all
    });
    (model, weights)
}

#[test]
fn a_dense_block_is_linear_in_passes() {
    let x = random(&[1, 8, 8, 8], 1);
    let passes = |backend| plan(&dense_block(&x, 100).0, x.shape(), backend, Family::Unknown).passes.len();
    assert!(passes(Backend::Compute) <= 103, "{}", passes(Backend::Compute));
    assert!(passes(Backend::Fragment) <= 203, "{}", passes(Backend::Fragment));
}

#[test]
fn layers_read_and_write_one_concatenation() {
    for shape in [[2, 8, 3, 5], [2, 8, 1, 9]] {
        let x = [random(&shape, 1)];
        let ((model, weights), whole) = (dense_block(&x[0], 4), [2, 24, shape[2], shape[3]]);
        let expected = tabulate(&whole, |at| {
            let mut pixel: Vec<f64> = (0..8).map(|channel| element(&x[0], &[at[0], channel, at[2], at[3]])).collect();
            for weights in &weights {
                let sum =
                    |output| (0..pixel.len()).map(|i| pixel[i] * element(weights, &[output, i, 0, 0])).sum::<f64>();
                pixel.extend([0, 1, 2, 3].map(|output| sum(output).tanh()));
            }
            pixel[at[1]]
        });
        check(&model, &x, &whole, &expected, 1e-5);
        for mut options in backends() {
            options.family = Some(Family::Adreno);
            assert_close(&run(&model, &x, &options)[0], &whole, &expected, 1e-5, &options);
        }
    }
}

/// If a sum near 300 were stored in 16 bits before it is normalised, the result would lose all its digits.
#[test]
fn batch_normalisation_after_a_transposed_convolution_keeps_its_digits_in_16_bits() {
    let (x, weights) = ([random(&[1, 4, 5, 6], 1)], random(&[4, 3, 2, 2], 2));
    let model = model(&x, |graph, x| {
        let [offset, gain, zero, variance] =
            [300.0, 1.0, 0.0, 0.25].map(|value| graph.constant(floats(&[3], &[value; 3])));
        let operands = [x[0], graph.constant(weights.clone()), offset];
        let y = graph.node("ConvTranspose", &operands, &[("strides", [2, 2].into())]);
        graph.node("BatchNormalization", &[y, gain, zero, offset, variance], &[("epsilon", 0.0.into())])
    });
    let expected = tabulate(&[1, 3, 10, 12], |at| {
        let term =
            |c| element(&x[0], &[0, c, at[2] / 2, at[3] / 2]) * element(&weights, &[c, at[1], at[2] % 2, at[3] % 2]);
        2.0 * (0..4).map(term).sum::<f64>()
    });
    for options in in_16_bits() {
        assert_close(&run(&model, &x, &options)[0], &[1, 3, 10, 12], &expected, 3e-3, &options);
    }
}

/// PyTorch writes this guard for a query from which a mask hides every key.
#[test]
fn a_guarded_query_that_sees_no_key_gives_zeros() {
    let x = [random(&[1, 3, 4], 1)];
    let model = model(&x, |graph, x| {
        let hidden = f32::NEG_INFINITY;
        let [mask, zero] =
            [floats(&[3, 3], &[0.0, hidden, hidden, hidden, hidden, hidden, hidden, hidden, 0.0]), floats(&[], &[0.0])]
                .map(|tensor| graph.constant(tensor));
        let keys = graph.node("Transpose", x, &[("perm", [0, 2, 1].into())]);
        let scores = graph.node("MatMul", &[x[0], keys], &[]);
        let scores = graph.node("Add", &[scores, mask], &[]);
        let weights = graph.node("Softmax", &[scores], &[]);
        let is_blind = graph.node("IsNaN", &[weights], &[]);
        let weights = graph.node("Where", &[is_blind, zero, weights], &[]);
        graph.node("MatMul", &[weights, x[0]], &[])
    });
    let expected = tabulate(&[1, 3, 4], |at| if at[1] == 1 { 0.0 } else { element(&x[0], at) });
    check(&model, &x, &[1, 3, 4], &expected, 1e-6);
}

/// A mask must replace a score. If it were added, an infinite score would give NaN, and two masks would overflow.
#[test]
fn masks_hide_any_score_and_each_other() {
    let (values, mut keys) = (random(&[1, 3, 4], 1), vec![0.0; 12]);
    keys[0] = f32::INFINITY;
    let x = [floats(&[1, 3, 4], &[1.0; 12]), floats(&[1, 4, 3], &keys), values];
    let model = model(&x, |graph, x| {
        let mut scores = graph.node("MatMul", &x[..2], &[]);
        for hidden in [[0, 1, 1, 0, 0, 1, 0, 0, 0], [1, 0, 0, 1, 0, 0, 1, 0, 0]] {
            let mask = Tensor::from_i64(&[3, 3], hidden.to_vec()).unwrap().cast(DType::Bool);
            let [mask, fill] = [mask, floats(&[], &[f32::MIN])].map(|tensor| graph.constant(tensor));
            scores = graph.node("Where", &[mask, fill, scores], &[]);
        }
        let weights = graph.node("Softmax", &[scores], &[]);
        graph.node("MatMul", &[weights, x[2]], &[])
    });
    let seen: [&[usize]; 3] = [&[0, 1, 2], &[1], &[1, 2]];
    let expected = tabulate(&[1, 3, 4], |at| {
        seen[at[1]].iter().map(|&key| element(&x[2], &[0, key, at[2]])).sum::<f64>() / seen[at[1]].len() as f64
    });
    check(&model, &x, &[1, 3, 4], &expected, 1e-6);
}

fn in_16_bits() -> Vec<Options> {
    let mut all = backends();
    all.iter_mut().for_each(|options| options.precision = Precision::F16);
    all
}

#[test]
fn scores_keep_32_bits_through_a_softmax_on_their_way_to_top_k() {
    let x = [floats(&[1, 2, 1, 2], &[200.01, 200.03, 200.02, 200.0])];
    let model = model(&x, |graph, x| {
        let scores = graph.node("MaxPool", x, &[("kernel_shape", [1, 1].into())]);
        let (scores, k) = (graph.node("Softmax", &[scores], &[("axis", 1.into())]), graph.constant(ints(&[1])));
        graph.node_with_outputs("TopK", &[scores, k], &[("axis", 1.into())], 2)[1]
    });
    for options in in_16_bits() {
        assert_eq!(values(&run(&model, &x, &options)[0]), [1.0, 0.0], "{options:?}");
    }
}

#[test]
fn a_statistic_keeps_32_bits_though_it_is_also_joined_to_a_map() {
    let x = [floats(&[1, 4, 2, 3], &[1000.0; 24])];
    let mut graph = GraphBuilder::new();
    let (input, axes) = (graph.input("x", DType::F32, &[1, 4, 2, 3].map(Into::into)), graph.constant(ints(&[2])));
    let squares = graph.node("Mul", &[input, input], &[]);
    let mean = graph.node("ReduceMean", &[squares, axes], &[]);
    let map = graph.node("MaxPool", &[input], &[("kernel_shape", [2, 1].into())]);
    let joined = graph.node("Concat", &[mean, map], &[("axis", 1.into())]);
    graph.output("mean", mean);
    graph.output("joined", joined);
    let model = graph.build().unwrap();
    for options in in_16_bits() {
        assert_eq!(values(&run(&model, &x, &options)[0]), [1e6; 12], "{options:?}");
    }
}

#[test]
fn a_scale_that_would_overflow_the_weights_stays_out_of_them() {
    let x = [floats(&[1, 1, 1, 2], &[1e-25, 2e-25])];
    let model = model(&x, |graph, x| {
        let large = graph.constant(floats(&[1, 1, 1, 1], &[1e20]));
        let y = graph.node("Conv", &[x[0], large], &[]);
        graph.node("Mul", &[y, large], &[])
    });
    check(&model, &x, &[1, 1, 1, 2], &[1e15, 2e15], 1e-6);
}
