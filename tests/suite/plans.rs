//! What plans cost, and what a network keeps from run to run.

use glownet::{Backend, Family, Limits, Model, Network, Options, PlanSummary};

use crate::support::*;

fn plan(model: &Model, shape: &[usize], backend: Backend) -> PlanSummary {
    let mut options = Options::default();
    options.backend = Some(backend);
    model.plan(&[shape], &options, &Limits::minimum()).unwrap()
}

/// Residual layers: convolution, bias, ReLU and an addition.
fn residual_layers(shape: &[usize], layers: u64, kernel: usize) -> Model {
    model(&[random(shape, 0)], |graph, x| {
        (0..layers).fold(x[0], |x, seed| {
            let weights = graph.constant(random(&[shape[1], shape[1], kernel, kernel], seed));
            let bias = graph.constant(random(&shape[1..2], seed));
            let y = graph.node("Conv", &[x, weights, bias], &[("auto_pad", "SAME_UPPER".into())]);
            let y = graph.node("Relu", &[y], &[]);
            graph.node("Add", &[x, y], &[])
        })
    })
}

#[test]
fn a_layer_is_one_pass_and_layers_share_programs_and_textures() {
    let shape = [1, 4, 256, 256];
    for backend in [Backend::Compute, Backend::Fragment] {
        let [short, long] = [4, 24].map(|layers| plan(&residual_layers(&shape, layers, 3), &shape, backend));
        assert_eq!(long.passes.len() - short.passes.len(), 20);
        assert_eq!(long.programs, short.programs);
        let one_map = 256 * 256 * 16;
        assert!(long.peak_bytes - short.peak_bytes < one_map, "{} after {}", long.peak_bytes, short.peak_bytes);
    }
}

#[test]
fn a_desktop_computes_a_depthwise_layer_a_1x1_layer_and_a_pooled_shortcut_in_one_pass() {
    let shape = [1, 24, 32, 32];
    let blocks = |count: u64| {
        model(&[random(&shape, 0)], |graph, x| {
            (0..count).fold(x[0], |x, seed| {
                let [depthwise, pointwise] =
                    [[24, 1, 3, 3], [24, 24, 1, 1]].map(|shape| graph.constant(random(&shape, seed)));
                let window = [("auto_pad", "SAME_UPPER".into()), ("strides", [2, 2].into()), ("group", 24.into())];
                let y = graph.node("Conv", &[x, depthwise], &window);
                let y = graph.node("Relu", &[y], &[]);
                let y = graph.node("Conv", &[y, pointwise], &[]);
                let shortcut =
                    graph.node("MaxPool", &[x], &[("kernel_shape", [2, 2].into()), ("strides", [2, 2].into())]);
                graph.node("Add", &[shortcut, y], &[])
            })
        })
    };
    let (mut options, mut limits) = (Options::default(), Limits::minimum());
    options.family = Some(Family::Desktop);
    (limits.invocations, limits.shared_bytes) = (1024, 32 << 10);
    let [short, long] = [2, 4].map(|count| blocks(count).plan(&[&shape], &options, &limits).unwrap());
    assert_eq!(long.passes.len() - short.passes.len(), 2, "{:?}", long.passes);
    assert_eq!(long.programs, short.programs);
}

#[test]
fn both_layers_of_a_squeeze_and_excite_block_are_one_compute_pass() {
    let shape = [1, 24, 1, 1];
    let block = model(&[random(&shape, 0)], |graph, x| {
        [[6, 24, 1, 1], [24, 6, 1, 1]].iter().fold(x[0], |x, shape| {
            let operands = [x, graph.constant(random(shape, 1)), graph.constant(random(&shape[..1], 2))];
            let y = graph.node("Conv", &operands, &[]);
            graph.node("Sigmoid", &[y], &[])
        })
    });
    let passes = plan(&block, &shape, Backend::Compute).passes;
    assert_eq!(passes.iter().filter(|pass| pass.contains("staged")).count(), 1, "{passes:?}");
    assert!(passes.len() <= 3, "{passes:?}");
}

#[test]
fn partial_sums_alternate_between_two_textures() {
    let shape = [1, 128, 128, 128];
    let plan = plan(&residual_layers(&shape, 1, 5), &shape, Backend::Fragment);
    assert!(plan.passes.len() >= 6, "{:?}", plan.passes);
    // Seven tensors' worth: a texture and a buffer for each of two transfers, the input, and two textures for the
    // partial sums, one of which takes the result.
    assert!(plan.peak_bytes < 8 * 128 * 128 * 128 * 4, "{}", plan.peak_bytes);
}

#[test]
fn weights_may_outgrow_a_storage_buffer() {
    let (shape, weights) = ([1, 2048, 7, 7], floats(&[2048, 2048, 3, 3], &vec![0.5; 2048 * 2048 * 9]));
    let plan = plan(&operator("Conv", &[random(&shape, 0)], &[weights], &[]), &shape, Backend::Compute);
    assert!(plan.peak_bytes > Limits::minimum().storage_buffer_bytes as u64);
    assert_eq!(plan.output_shapes, [[1, 2048, 5, 5]]);
}

#[test]
fn memory_grows_no_faster_than_the_picture() {
    let model = Model::open(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/styles/wave.onnx")).unwrap();
    let [small, large] = [[1, 3, 200, 320], [1, 3, 640, 1000]].map(|shape| plan(&model, &shape, Backend::Compute));
    assert!(large.peak_bytes <= 11 * small.peak_bytes, "{} after {}", large.peak_bytes, small.peak_bytes);
    assert_eq!((large.passes.len(), large.programs), (small.passes.len(), small.programs));
}

#[test]
fn a_run_under_way_is_not_profiled() {
    let inputs = [floats(&[2], &[-1.0, 2.0])];
    let mut network = Network::new(&device(), &operator("Relu", &inputs, &[], &[]), Options::default()).unwrap();
    network.begin(&inputs).unwrap();
    assert!(network.profile().is_err());
    assert_eq!(values(&network.wait().unwrap()[0]), [0.0, 2.0]);
    assert!(!network.profile().unwrap().is_empty());
}

#[test]
fn a_result_that_is_kept_outlives_later_runs() {
    let inputs = [1.0, 2.0, 3.0].map(|value| [floats(&[2], &[value; 2])]);
    let model = operator("Relu", &inputs[0], &[], &[]);
    for options in backends() {
        let mut network = Network::new(&device(), &model, options).unwrap();
        let first = network.run(&inputs[0]).unwrap();
        assert_eq!(network.run(&inputs[1]).unwrap(), inputs[1]);
        assert_eq!(network.run(&inputs[2]).unwrap(), inputs[2]);
        assert_eq!(first, inputs[0]);
    }
}

/// Two layers at full resolution and two at half of it all have 64 MiB. The odd sides leave half of some blocks empty.
#[test]
fn large_maps_of_two_resolutions_share_their_textures() {
    const SIDE: usize = 1023;
    const LAYERS: [(usize, usize, usize); 5] = [(16, 1, 1), (16, 3, 1), (64, 1, 2), (64, 1, 1), (2, 1, 1)];
    let x = [random(&[1, 2, SIDE, SIDE], 0)];
    // The 3x3 layer is depthwise, which keeps the test quick.
    let inputs = |layer: usize| [2, 1, 16, 64, 64][layer];
    let weights = [0, 1, 2, 3, 4].map(|i| random(&[LAYERS[i].0, inputs(i), LAYERS[i].1, LAYERS[i].1], i as u64));
    let model = model(&x, |graph, x| {
        LAYERS.iter().zip(&weights).fold(x[0], |x, (&(_, kernel, stride), weights)| {
            let (weights, groups) = (graph.constant(weights.clone()), if kernel == 3 { 16 } else { 1 });
            let (pads, strides) = ([kernel as i64 / 2; 4], [stride as i64; 2]);
            let attributes = [("pads", pads.into()), ("strides", strides.into()), ("group", groups.into())];
            let y = graph.node("Conv", &[x, weights], &attributes);
            graph.node("Abs", &[y], &[])
        })
    });
    let (pixels, weights) = (values(&x[0]), weights.each_ref().map(values));
    let dense = |layer: usize, x: Vec<f64>| -> Vec<f64> {
        weights[layer].chunks(x.len()).map(|row| row.iter().zip(&x).map(|(w, x)| w * x).sum::<f64>().abs()).collect()
    };
    let expected = |row: usize, column: usize| {
        let mut sums = [0.0; 16];
        for tap in 0..9 {
            let [y, x] = [2 * row + tap / 3, 2 * column + tap % 3].map(|at| at.wrapping_sub(1));
            if y < SIDE && x < SIDE {
                let first = dense(0, vec![pixels[y * SIDE + x], pixels[(SIDE + y) * SIDE + x]]);
                (0..16).for_each(|channel| sums[channel] += weights[1][9 * channel + tap] * first[channel]);
            }
        }
        dense(4, dense(3, dense(2, sums.map(f64::abs).to_vec())))
    };
    let mut options = Options::default();
    (options.backend, options.family) = (Some(Backend::Compute), Some(Family::Adreno));
    let plan = model.plan(&[x[0].shape()], &options, &Limits::minimum()).unwrap();
    assert!(plan.peak_bytes < 192 << 20, "{} MiB", plan.peak_bytes >> 20);
    if backends().iter().any(|options| options.backend == Some(Backend::Compute)) {
        let actual = values(&run(&model, &x, &options)[0]);
        for (row, column) in [(0, 0), (1, 2), (255, 256), (511, 0), (300, 511), (511, 511)] {
            for (channel, expected) in expected(row, column).into_iter().enumerate() {
                let found = actual[(channel * 512 + row) * 512 + column];
                assert!(
                    (found - expected).abs() < 1e-4 * (1.0 + expected),
                    "{found} for {expected} at {row}, {column}"
                );
            }
        }
    }
}

/// These are large enough to be copied on several threads, and the second upload maps its buffer.
#[test]
fn large_arrays_arrive_whole() {
    let inputs = [1, 2].map(|seed| [random(&[3, 999, 1001], seed)]);
    let model = operator("Neg", &inputs[0], &[], &[]);
    for options in backends() {
        let mut network = Network::new(&device(), &model, options).unwrap();
        for input in &inputs {
            let output = network.run(input).unwrap();
            let pairs = output[0].as_f32().unwrap().iter().zip(input[0].as_f32().unwrap());
            assert_eq!(pairs.filter(|(y, x)| **y == -**x).count(), input[0].shape().iter().product::<usize>());
        }
    }
}
