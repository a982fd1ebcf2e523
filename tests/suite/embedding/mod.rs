//! Tests of glownet inside an application's context, which the test owns.
#![allow(unsafe_code)]

mod encodings;
mod faults;
mod host;
mod indexed;
mod layer;
mod lifetime;
mod memory;
mod paints;
mod predictor;
mod recurrence;
mod refusals;
mod sizes;
mod sources;
mod spy;
mod srgb;
mod stages;
mod stalls;
mod state;
mod textures;
mod tuning;
mod workarounds;

use glownet::{Attribute, DType, Dim, GraphBuilder, Model, Tensor};

use crate::support::{floats, random};

/// An extent of 0 stands for a free axis.
fn dims(shape: &[usize]) -> Vec<Dim> {
    shape.iter().map(|&extent| if extent == 0 { Dim::Free(String::new()) } else { extent.into() }).collect()
}

fn identity(dtype: DType, shape: &[usize]) -> Model {
    let mut graph = GraphBuilder::new();
    let x = graph.input("x", dtype, &dims(shape));
    graph.output("y", x);
    graph.build().unwrap()
}

/// A small style network for any size, with enough channels for four render targets and a residual for more samplers.
fn style_model() -> Model {
    let mut graph = GraphBuilder::new();
    let x = graph.input("x", DType::F32, &dims(&[1, 3, 0, 0]));
    let pads = [("pads", Attribute::Ints(vec![1; 4]))];
    let [wide, scale, shift, narrow] =
        [&[16, 3, 3, 3][..], &[16], &[16], &[3, 16, 3, 3]].map(|shape| graph.constant(random(shape, 1)));
    let (small, half) = (graph.constant(floats(&[], &[0.02])), graph.constant(floats(&[], &[0.5])));
    let features = graph.node("Conv", &[x, wide], &pads);
    let features = graph.node("InstanceNormalization", &[features, scale, shift], &[]);
    let features = graph.node("Relu", &[features], &[]);
    let change = graph.node("Conv", &[features, narrow], &pads);
    let (change, base) = (graph.node("Mul", &[change, small], &[]), graph.node("Mul", &[x, half], &[]));
    let y = graph.node("Add", &[change, base], &[]);
    graph.output("y", y);
    graph.build().unwrap()
}

/// The RGB of RGBA pixels, as NCHW.
fn planar(rgba: &[f32], width: u32, height: u32) -> Tensor {
    let values: Vec<f32> = (0..3).flat_map(|channel| rgba.iter().skip(channel).step_by(4).copied()).collect();
    floats(&[1, 3, height as usize, width as usize], &values)
}

/// Three planes as opaque RGBA pixels.
fn interleaved(tensor: &Tensor) -> Vec<f32> {
    let values = tensor.as_f32().unwrap();
    let area = values.len() / 3;
    (0..area).flat_map(|i| [values[i], values[area + i], values[2 * area + i], 1.0]).collect()
}

#[track_caller]
fn assert_near(actual: &[f32], expected: &[f32], tolerance: f32, context: impl std::fmt::Debug) {
    assert_eq!(actual.len(), expected.len(), "{context:?}");
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!((actual - expected).abs() <= tolerance, "value {index} is {actual}, not {expected}: {context:?}");
    }
}
