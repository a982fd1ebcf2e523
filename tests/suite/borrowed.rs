//! Inputs in the caller's own memory, and outputs that the caller changes.

use glownet::{DType, Dim, Error, GraphBuilder, Input, Model, Network, Output, Tensor};

use crate::support::*;

fn run_on(network: &mut Network, inputs: &[Input]) -> glownet::Result<Tensor> {
    network.submit(inputs, &[Output::Tensor])?;
    Ok(network.wait()?.remove(0))
}

#[test]
fn each_run_reads_the_floats_anew() {
    let model = operator("Neg", &[floats(&[3], &[0.0; 3])], &[], &[]);
    for options in backends() {
        let mut network = Network::new(&device(), &model, options).unwrap();
        for first in [1.0, 2.0, 3.0] {
            let output = run_on(&mut network, &[Input::Floats(&[3], &[first, 5.0, 6.0])]);
            assert_eq!(output, Ok(floats(&[3], &[-first, -5.0, -6.0])));
        }
        assert!(matches!(run_on(&mut network, &[Input::Floats(&[3], &[1.0; 2])]), Err(Error::InvalidInput(_))));
    }
}

#[test]
fn floats_of_alternating_sizes_each_get_their_own_plan() {
    let mut graph = GraphBuilder::new();
    let line = graph.input("line", DType::F32, &[Dim::Free("width".into())]);
    let negated = graph.node("Neg", &[line], &[]);
    graph.output("negated", negated);
    let model = graph.build().unwrap();
    for options in backends() {
        let mut network = Network::new(&device(), &model, options).unwrap();
        for (run, width) in [3, 5, 3, 5, 3].into_iter().enumerate() {
            let output = run_on(&mut network, &[Input::Floats(&[width], &vec![run as f32; width])]);
            assert_eq!(output, Ok(floats(&[width], &vec![-(run as f32); width])));
        }
    }
}

#[test]
fn floats_can_decide_a_shape_or_go_to_the_host() {
    let scaled = Model::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/cli/models/scaled_by.onnx")).unwrap();
    let non_zero = operator("NonZero", &[floats(&[3], &[0.0; 3])], &[], &[]);
    for options in backends() {
        let [mut scaled, mut non_zero] =
            [&scaled, &non_zero].map(|model| Network::new(&device(), model, options.clone()).unwrap());
        for factor in [2, 2, 1] {
            let scales = [1.0, 1.0, 1.0, factor as f32];
            let output = run_on(&mut scaled, &[Input::Floats(&[1, 3, 1, 1], &[7.0; 3]), Input::Floats(&[4], &scales)]);
            assert_eq!(output, Ok(floats(&[1, 3, 1, factor], &vec![7.0; 3 * factor])));

            let mut numbers = [0.0; 3];
            numbers[factor] = 1.0;
            assert_eq!(values(&run_on(&mut non_zero, &[Input::Floats(&[3], &numbers)]).unwrap()), [factor as f64]);
        }
    }
}

#[test]
fn changing_an_output_changes_no_other_tensor() {
    let inputs = [floats(&[2], &[1.0, 2.0])];
    let constant = model(&inputs, |graph, _| graph.constant(floats(&[2], &[-1.0, -2.0])));
    for model in [constant, operator("Neg", &inputs, &[], &[])] {
        let mut network = Network::new(&device(), &model, Default::default()).unwrap();
        let mut changed = network.run(&inputs).unwrap().remove(0);
        changed.as_f32_mut().unwrap().fill(9.0);
        assert_eq!(values(&network.run(&inputs).unwrap()[0]), [-1.0, -2.0]);
        assert_eq!(values(&changed), [9.0; 2]);
    }
}
