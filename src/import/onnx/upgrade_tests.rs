//! Old operators, run on both back ends. The expected values follow from their opsets' definitions.

use super::proto;
use super::tests::{ints, model, node, weight};
use crate::{Backend, Device, Model, Network, Options, Tensor};

fn floats(mut node: proto::Node, name: &str, floats: &[f32]) -> proto::Node {
    node.attributes.push(proto::Attribute { name: name.into(), floats: floats.into(), kind: 6, ..Default::default() });
    node
}

fn float(mut node: proto::Node, name: &str, float: f32) -> proto::Node {
    node.attributes.push(proto::Attribute { name: name.into(), float, kind: 1, ..Default::default() });
    node
}

/// Runs a node on 0, 1, 2 ... in the given shape.
#[track_caller]
fn check(opset: i64, node: proto::Node, weights: Vec<proto::Tensor>, shapes: [&[usize]; 2], expected: &[f32]) {
    let (model, device) = (Model::from_bytes(&model(opset, vec![node], weights)).unwrap(), Device::headless().unwrap());
    let inputs = [Tensor::from_fn(crate::DType::F32, shapes[0], |index| index as f64).unwrap()];
    for backend in [Backend::Compute, Backend::Fragment] {
        let options = Options { backend: Some(backend), ..Options::default() };
        let y = Network::new(&device, &model, options).unwrap().run(&inputs).unwrap().remove(0);
        let is_close = y.as_f32().unwrap().iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5);
        assert!(y.shape() == shapes[1] && is_close, "{y:?}");
    }
}

fn unary(operator: &str) -> proto::Node {
    node(operator, &["x"], "y")
}

#[test]
fn resize_10_rounds_up_where_it_shrinks_and_down_where_it_grows() {
    let (resize, scales) = (node("Resize", &["x", "w"], "y"), weight(&[4], &[1.0, 1.0, 1.5, 0.6]));
    check(10, resize, vec![scales], [&[1, 1, 2, 4], &[1, 1, 3, 2]], &[0.0, 2.0, 0.0, 2.0, 4.0, 6.0]);
}

#[test]
fn upsample_takes_scales_from_attributes() {
    let shapes: [&[usize]; 2] = [&[1, 1, 1, 2], &[1, 1, 1, 4]];
    check(7, floats(unary("Upsample"), "scales", &[1.0, 1.0, 1.0, 2.0]), vec![], shapes, &[0.0, 0.0, 1.0, 1.0]);
    let mut bilinear = float(float(unary("Upsample"), "height_scale", 1.0), "width_scale", 2.0);
    let mode = proto::Attribute { name: "mode".into(), text: "bilinear".into(), kind: 3, ..Default::default() };
    bilinear.attributes.push(mode);
    check(6, bilinear, vec![], shapes, &[0.0, 0.5, 1.0, 1.0]);
}

#[test]
fn softmax_11_spans_the_trailing_axes() {
    let sum: f32 = (0..4).map(|x| (x as f32).exp()).sum();
    let shares = [0f32, 1.0, 2.0, 3.0].map(|x| x.exp() / sum);
    check(11, unary("Softmax"), vec![], [&[2, 2, 2]; 2], &[shares, shares].concat());
    check(11, unary("Hardmax"), vec![], [&[1, 2, 2]; 2], &[0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn experimental_operators_of_early_exports() {
    let scaler = floats(float(unary("ImageScaler"), "scale", 2.0), "bias", &[10.0, 20.0]);
    check(8, scaler, vec![], [&[1, 2, 1, 2]; 2], &[10.0, 12.0, 24.0, 26.0]);
    check(8, float(float(unary("Affine"), "alpha", 3.0), "beta", 1.0), vec![], [&[2]; 2], &[1.0, 4.0]);
    let crop = ints(unary("Crop"), "border", &[1, 1, 0, 1]);
    check(8, crop.clone(), vec![], [&[1, 1, 3, 3], &[1, 1, 1, 2]], &[4.0, 5.0]);
    check(8, ints(crop, "scale", &[2, 1]), vec![], [&[1, 1, 3, 3], &[1, 1, 2, 1]], &[4.0, 7.0]);
}

#[test]
fn mean_variance_normalisation_8_has_switches_for_its_axes_and_its_division() {
    let with = |name: &str, int: i64| {
        let mut node = unary("MeanVarianceNormalization");
        node.attributes.push(proto::Attribute { name: name.into(), int, kind: 2, ..Default::default() });
        node
    };
    let (shapes, deviation) = ([&[1, 2, 1, 2][..]; 2], 1.25f32.sqrt());
    check(8, with("across_channels", 0), vec![], shapes, &[-1.0, 1.0, -1.0, 1.0]);
    check(8, with("across_channels", 1), vec![], shapes, &[-1.5, -0.5, 0.5, 1.5].map(|centred| centred / deviation));
    check(8, with("normalize_variance", 0), vec![], shapes, &[-0.5, 0.5, -0.5, 0.5]);
}
