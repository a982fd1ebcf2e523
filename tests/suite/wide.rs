//! 64-bit integers and doubles, on a GPU that has 32 bits. `scripts/fixtures/make_exact_cases.py` writes the stored cases.

use glownet::{DType, Error, GraphBuilder, Input, Limits, Model, Network, Options, Output, Tensor, Value};

use crate::stored::{Case, cases};
use crate::support::*;

/// Runs a case's examples in turn on one network. Integers must be equal, and doubles keep far more than a float's
/// digits.
fn check_digits(case: &Case, options: &Options) {
    let mut network = Network::new(&device(), &case.model, options.clone()).unwrap();
    // Repeating the first example shows that a plan for large numbers still takes small ones.
    for example in case.examples.iter().chain(case.examples.first()) {
        let context = (&case.name, &example.inputs, options.backend);
        let outputs = network.run(&example.inputs).unwrap_or_else(|error| panic!("{error}: {context:?}"));
        assert_eq!(outputs.len(), example.outputs.len());
        for (actual, expected) in outputs.iter().zip(&example.outputs) {
            assert_eq!((actual.dtype(), actual.as_i64()), (expected.dtype(), expected.as_i64()), "{context:?}");
            let tolerance = if expected.dtype() == DType::F64 { 1e-14 } else { 1e-6 };
            assert_close(actual, expected.shape(), &values(expected), tolerance, context);
        }
    }
}

fn host_steps(model: &Model, inputs: &[Tensor]) -> Vec<String> {
    let shapes: Vec<&[usize]> = inputs.iter().map(Tensor::shape).collect();
    let values: Vec<_> = inputs.iter().cloned().map(Some).collect();
    let mut passes = model.plan_with(&shapes, &values, &Options::default(), &Limits::minimum()).unwrap().passes;
    passes.retain(|pass| pass.contains("on the host") || pass.contains("range check"));
    passes
}

#[test]
fn numbers_past_32_bits_are_exact() {
    for case in cases("cases", &["wide-"]) {
        backends().iter().for_each(|options| check_digits(&case, options));
    }
}

#[test]
fn numbers_that_are_known_to_fit_cost_nothing() {
    for case in cases("cases", &["narrow-"]) {
        backends().iter().for_each(|options| check_digits(&case, options));
        assert_eq!(host_steps(&case.model, &case.examples[0].inputs), [""; 0], "{}", case.name);
    }
}

#[test]
fn only_the_inputs_that_need_it_go_to_the_host() {
    for case in cases("cases", &["wide-hash", "wide-sum-of-squares", "wide-product"]) {
        if let [small, large, ..] = &case.examples[..] {
            assert_eq!(host_steps(&case.model, &small.inputs), [""; 0], "{}", case.name);
            assert!(host_steps(&case.model, &large.inputs)[0].contains("on the host, in 64 bits"), "{}", case.name);
        }
    }
}

fn cast_to_int64(graph: &mut GraphBuilder, x: Value) -> Value {
    graph.node("Cast", &[x], &[("to", 7.into())])
}

#[test]
fn a_run_that_fails_its_check_is_repeated_however_it_is_read() {
    let x = [floats(&[2], &[3e9, -2.5])];
    let (model, expected) = (model(&x, |graph, x| cast_to_int64(graph, x[0])), ints(&[3_000_000_000, -2]));
    assert!(host_steps(&model, &x).iter().all(|step| step.starts_with("the range check of Cast")));
    for options in backends() {
        let begun = || {
            let mut network = Network::new(&device(), &model, options.clone()).unwrap();
            network.begin(&x).map(|()| network).unwrap()
        };
        assert_eq!(begun().read("y").unwrap(), expected);
        let mut network = begun();
        assert_eq!(std::iter::repeat_with(|| network.poll().unwrap()).flatten().next().unwrap()[0], expected);
    }
}

#[test]
fn a_run_that_cannot_be_repeated_names_the_node() {
    let (small, large) = ([floats(&[1], &[7.0])], [floats(&[1], &[-3e9])]);
    let (negate, cast) = (operator("Neg", &small, &[], &[]), model(&small, |graph, x| cast_to_int64(graph, x[0])));
    for options in backends() {
        let [mut first, mut second] =
            [&negate, &cast].map(|model| Network::new(&device(), model, options.clone()).unwrap());
        let mut chain = |x: &Tensor| {
            first.submit(&[Input::Tensor(x)], &[Output::Tensor])?;
            second.submit(&[Input::Output(&first, 0)], &[Output::Tensor])?;
            second.wait()
        };
        assert_eq!(chain(&small[0]).unwrap(), [ints(&[-7])]);
        let Err(Error::TooLarge(message)) = chain(&large[0]) else { panic!("3e9 went unnoticed") };
        assert!(message.starts_with("Cast \"node 0\": it has a number past"), "{message}");
        assert_eq!(chain(&small[0]).unwrap(), [ints(&[-7])]);
    }
}

#[test]
fn a_carried_counter_runs_until_it_would_overflow() {
    let step = [ints(&[400_000_000])];
    let model = model(&[ints(&[0]), ints(&[0])], |graph, x| graph.node("Add", x, &[]));
    for options in backends() {
        let mut network = Network::new(&device(), &model, options).unwrap();
        network.carry("y", "x1", None).unwrap();
        let mut totals = Vec::new();
        let error = loop {
            match network.run(&step) {
                Ok(outputs) => totals.push(outputs[0].as_i64().unwrap()[0]),
                Err(error) => break error,
            }
        };
        assert!(
            totals.len() >= 2 && (1..).zip(&totals).all(|(runs, total)| *total == runs * 400_000_000),
            "{totals:?}"
        );
        assert!(error.to_string().starts_with("input \"x1\": it has a number past"), "{error}");
    }
}

#[test]
fn an_operator_that_only_the_gpu_has_refuses_what_it_cannot_hold() {
    let times = Tensor::from_f64(&[1, 1, 3], vec![1.7e9, 1.7e9 + 0.5, 1.7e9 + 2.0]).unwrap();
    let small = Tensor::from_f64(&[1, 1, 3], vec![0.1, 0.6, 2.1]).unwrap();
    let difference = Tensor::from_f64(&[1, 1, 2], vec![-1.0, 1.0]).unwrap();
    let model = operator("Conv", std::slice::from_ref(&small), &[difference], &[]);
    for options in backends() {
        let mut network = Network::new(&device(), &model, options.clone()).unwrap();
        assert_close(&network.run(std::slice::from_ref(&small)).unwrap()[0], &[1, 1, 2], &[0.5, 1.5], 1e-6, &options);
        let message = network.run(std::slice::from_ref(&times)).unwrap_err().to_string();
        assert!(message.starts_with("Conv \"node 0\": its numbers need 64 bits"), "{message}");
    }
}

#[test]
fn constants_fold_with_all_their_bits() {
    let [a, b] = [(1 << 53) + 1, 3].map(|number| ints(&[number]));
    assert_eq!(run(&operator("Mul", &[], &[a, b], &[]), &[], &Options::default()), [ints(&[(3 << 53) + 3])]);
    let large = ints(&[2_000_000_011]).cast(DType::I32);
    let square = run(&operator("Mul", &[], &[large.clone(), large], &[]), &[], &Options::default());
    assert_eq!(square[0].as_i64().unwrap(), [i64::from(2_000_000_011i32.wrapping_mul(2_000_000_011))]);
}
