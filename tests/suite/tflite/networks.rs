//! Whole networks, as TensorFlow's converter writes them.

use glownet::custom::{Operator, Template};
use glownet::{Backend, Dim, Encoding, Limits, PlanSummary};

use super::*;

/// Whether the relative L2 distance of the real numbers is within a bound.
fn is_within(bound: f64) -> impl Fn(&Port, &[f64], &[f64]) -> bool {
    move |port, actual, expected| {
        let zero = port.quantisation.map_or(0.0, |grid| grid.zero_point.into());
        let error: f64 = actual.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
        error <= bound * bound * expected.iter().map(|b| (b - zero).powi(2)).sum::<f64>()
    }
}

#[test]
fn float_networks_match_litert() {
    for name in ["network-float16", "network-free", "network-transformer"] {
        Case::load(name).check(&backends(), is_within(5e-4));
    }
}

#[test]
fn quantised_networks_match_litert() {
    for name in ["network-dynamic", "network-int8", "network-uint8", "network-int16"] {
        Case::load(name).check(&backends(), is_within(0.15));
    }
}

#[test]
fn ports_are_as_the_file_has_them() {
    let ports = |name: &str| {
        let info = Case::load(name).model.info().clone();
        info.inputs.iter().chain(&info.outputs).map(Port::to_string).collect::<Vec<_>>()
    };
    assert_eq!(ports("mixer-uint8"), [r#""in" uint8 [1, ?, ?, 3]"#, r#""out" uint8 [1, ?, ?, 3]"#]);
    let Case { model, .. } = Case::load("network-free");
    let free = Dim::Free(String::new());
    assert_eq!(model.info().inputs[0].shape, Some(vec![free.clone(), free.clone(), free, 3.into()]));
    assert_eq!(model.info().inputs[0].signature_name.as_deref(), Some("image"));
    assert_eq!(model.info().operators["TRANSPOSE_CONV"], 1);
}

#[test]
fn an_input_says_how_it_wants_a_picture() {
    let port = |name: &str| Case::load(name).model.info().inputs[0].clone();
    let numbers = |encoding: Encoding| (encoding.scale, encoding.mean, encoding.std);
    assert_eq!(port("mixer-float").encoding.map(numbers), Some((255.0, [120.0, 110.0, 100.0], [60.0; 3])));
    assert_eq!(port("network-free").encoding, None);
    // One has metadata and the other has none. Either way, a byte becomes the integer at its place in the range.
    for (name, black) in [("mixer-uint8", 0.0), ("mixer-int8", -128.0)] {
        let port = port(name);
        let Encoding { scale, mean, std, .. } = port.encoding.unwrap().quantised(port.quantisation);
        for (colour, integer) in [(0.0, black), (1.0, black + 255.0)] {
            assert!(((colour * scale - mean[0]) / std[0] - integer).abs() < 1e-3, "{name}");
        }
    }
}

fn plan(name: &str) -> PlanSummary {
    let (Case { model, inputs, .. }, mut options) = (Case::load(name), Options::default());
    options.backend = Some(Backend::Compute);
    model.plan(&[inputs[0].shape()], &options, &Limits::minimum()).unwrap()
}

#[test]
fn no_pass_only_changes_a_layout_or_rounds() {
    for name in ["network-float16", "network-free", "network-int8", "network-transformer"] {
        let passes = plan(name).passes;
        let is_overhead =
            |pass: &&String| ["Transpose ", "Reshape ", "Dequantize"].iter().any(|op| pass.starts_with(op));
        // The first pass takes the input in.
        assert_eq!(passes[1..].iter().filter(is_overhead).count(), 0, "{name}: {passes:#?}");
    }
}

#[test]
fn paddings_join_their_layers_and_a_normalisation_is_one_pass() {
    // The input, two layers, the shuffle between them, and the output.
    assert_eq!(plan("pytorch").passes.len(), 5, "{:#?}", plan("pytorch").passes);
    let passes = plan("network-transformer").passes;
    assert_eq!(passes.iter().filter(|pass| pass.contains("reduce")).count(), 0, "{passes:#?}");
}

#[test]
fn a_custom_operator_can_be_the_users_own() {
    let text = "vec4 <%self%>(ivec4 p) { return <%gain%> * <%x%>(p) + float(<%shift%>); }";
    let gain = Operator::new("custom.Gain", Template::new("gain.glsl", text), &["x"]);
    let model = Model::open_with(path("own-operator.tflite"), &[gain.attribute("gain", 1.0).attribute("shift", 0)]);
    check_small(&model.unwrap(), &[floats(&[2], &[2.0, -4.0])], &[2], &[2.0, -13.0], 0.0);
}
