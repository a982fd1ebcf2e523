//! What the tests share: devices, data, and comparison with a reference.

use glownet::{
    Api, Attribute, Backend, DType, Device, Dim, Family, GraphBuilder, Limits, Model, Network, Options, Tensor, Value,
};

pub const FAMILIES: [Family; 9] = {
    use Family::*;
    [Adreno, Mali, PowerVr, Apple, VideoCore, Integrated, Desktop, Software, Unknown]
};

thread_local! {
    static DEVICE: Device = {
        let api = if std::env::var("GLOWNET_TEST_API").is_ok_and(|api| api == "gl") { Api::Gl } else { Api::Gles };
        Device::headless_with(api).expect("the tests need an OpenGL driver")
    };
}

pub fn device() -> Device {
    crate::driver_lock::driver_shared();
    DEVICE.with(Device::clone)
}

/// Options for each back end that the context has.
pub fn backends() -> Vec<Options> {
    let all = [Backend::Compute, Backend::Fragment];
    let options = |backend: &Backend| {
        let mut options = Options::default();
        options.backend = Some(*backend);
        options
    };
    all[usize::from(!device().limits().compute)..].iter().map(options).collect()
}

/// The same, and again with the minimum limits that the specifications allow.
pub fn backends_and_limits() -> Vec<Options> {
    let mut weak = backends();
    weak.iter_mut().for_each(|options| options.limits = Some(Limits::minimum()));
    [backends(), weak].concat()
}

/// Repeatable values in -1..1.
pub fn random(shape: &[usize], seed: u64) -> Tensor {
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
    let next = |_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 40) as f32 / (1 << 23) as f32 - 1.0
    };
    floats(shape, &(0..shape.iter().product()).map(next).collect::<Vec<_>>())
}

pub fn floats(shape: &[usize], values: &[f32]) -> Tensor {
    Tensor::from_f32(shape, values.to_vec()).unwrap()
}

pub fn ints(values: &[i64]) -> Tensor {
    Tensor::from_i64(&[values.len()], values.to_vec()).unwrap()
}

pub fn values(tensor: &Tensor) -> Vec<f64> {
    tensor.cast(DType::F64).as_f64().unwrap().to_vec()
}

/// A model whose inputs are like the given tensors, with the one output that `build` makes of them.
pub fn model(inputs: &[Tensor], build: impl FnOnce(&mut GraphBuilder, &[Value]) -> Value) -> Model {
    let mut graph = GraphBuilder::new();
    let mut declare = |(index, tensor): (usize, &Tensor)| {
        let shape: Vec<Dim> = tensor.shape().iter().map(|&extent| extent.into()).collect();
        graph.input(&format!("x{index}"), tensor.dtype(), &shape)
    };
    let inputs: Vec<Value> = inputs.iter().enumerate().map(&mut declare).collect();
    let output = build(&mut graph, &inputs);
    graph.output("y", output);
    graph.build().unwrap()
}

/// One operator, whose operands are `inputs` and then `constants`.
pub fn operator(name: &str, inputs: &[Tensor], constants: &[Tensor], attributes: &[(&str, Attribute)]) -> Model {
    model(inputs, |graph, inputs| {
        let constants: Vec<Value> = constants.iter().map(|tensor| graph.constant(tensor.clone())).collect();
        graph.node(name, &[inputs, &constants].concat(), attributes)
    })
}

/// Tells the planner that an input lies within a bound, as it already does. Winograd's kernel needs a known bound.
pub fn bounded(graph: &mut GraphBuilder, x: Value, bound: f32) -> Value {
    let [low, high] = [-bound, bound].map(|bound| graph.constant(floats(&[], &[bound])));
    graph.node("Clip", &[x, low, high], &[])
}

pub fn run(model: &Model, inputs: &[Tensor], options: &Options) -> Vec<Tensor> {
    let outputs = Network::new(&device(), model, options.clone()).and_then(|mut network| network.run(inputs));
    outputs.unwrap_or_else(|error| panic!("{error}\nwith {options:?}"))
}

/// Each element must lie within `tolerance * (1 + |expected|)`.
#[track_caller]
pub fn assert_close(actual: &Tensor, shape: &[usize], expected: &[f64], tolerance: f64, context: impl std::fmt::Debug) {
    assert_eq!(actual.shape(), shape, "{context:?}");
    assert_eq!(shape.iter().product::<usize>(), expected.len(), "the reference does not have its own shape");
    for (index, (actual, &expected)) in values(actual).into_iter().zip(expected).enumerate() {
        let is_close = expected.is_finite() && (actual - expected).abs() <= tolerance * (1.0 + expected.abs());
        let is_same = actual == expected || (actual.is_nan() && expected.is_nan());
        assert!(is_close || is_same, "element {index} is {actual}, not {expected}: {context:?}");
    }
}

/// Compares a model's first output with a reference, on each back end, with the device's and the minimum limits.
#[track_caller]
pub fn check(model: &Model, inputs: &[Tensor], shape: &[usize], expected: &[f64], tolerance: f64) {
    for options in backends_and_limits() {
        assert_close(&run(model, inputs, &options)[0], shape, expected, tolerance, &options);
    }
}

/// The same for tensors so small that limits change nothing.
#[track_caller]
pub fn check_small(model: &Model, inputs: &[Tensor], shape: &[usize], expected: &[f64], tolerance: f64) {
    for options in backends() {
        assert_close(&run(model, inputs, &options)[0], shape, expected, tolerance, &options);
    }
}

/// Settings for a property test that meets the same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 60,
        ..Default::default()
    }
}

/// Compares one operator with a reference: on the GPU, and again with constant inputs, which the planner folds.
#[track_caller]
pub fn check_operator(
    name: &str,
    inputs: &[Tensor],
    constants: &[Tensor],
    attributes: &[(&str, Attribute)],
    shape: &[usize],
    expected: &[f64],
    tolerance: f64,
) {
    let model = operator(name, inputs, constants, attributes);
    // Limits change nothing for a small tensor.
    let is_large = inputs.iter().any(|input| input.shape().iter().product::<usize>() > 1000);
    for options in if is_large { backends_and_limits() } else { backends() } {
        assert_close(&run(&model, inputs, &options)[0], shape, expected, tolerance, (name, attributes, &options));
    }
    let folded = run(&operator(name, &[], &[inputs, constants].concat(), attributes), &[], &Options::default());
    assert_close(&folded[0], shape, expected, tolerance, (name, attributes, "with constant inputs"));
}

/// A value for each position of a shape, in row-major order.
pub fn tabulate(shape: &[usize], mut value: impl FnMut(&[usize]) -> f64) -> Vec<f64> {
    let position = |index: usize| {
        (0..shape.len()).map(move |axis| index / shape[axis + 1..].iter().product::<usize>() % shape[axis])
    };
    (0..shape.iter().product()).map(|index| value(&position(index).collect::<Vec<_>>())).collect()
}

pub fn element(tensor: &Tensor, position: &[usize]) -> f64 {
    let index = position.iter().zip(tensor.shape()).fold(0, |index, (place, extent)| index * extent + place);
    tensor.as_f32().map_or_else(|| tensor.as_i64().unwrap()[index] as f64, |all| all[index].into())
}

/// The elements that a reduction over the axes takes together, and which of those groups each element is in.
pub fn groups(tensor: &Tensor, axes: &[usize]) -> (Vec<Vec<f64>>, Vec<usize>) {
    let (shape, mut group_of) = (tensor.shape(), Vec::new());
    let kept = || (0..shape.len()).filter(|axis| !axes.contains(axis));
    let mut groups = vec![Vec::new(); kept().map(|axis| shape[axis]).product()];
    tabulate(shape, |at| {
        let group = kept().fold(0, |group, axis| group * shape[axis] + at[axis]);
        groups[group].push(element(tensor, at));
        group_of.push(group);
        0.0
    });
    (groups, group_of)
}
