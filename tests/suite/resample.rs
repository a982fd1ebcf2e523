//! Resize, Pad and GridSample, on values worked out by hand. `scripts/oracle/compare_operators.py` covers their attributes.

use glownet::{Attribute, DType, Limits, Model, Options, Tensor};

use crate::support::*;

fn resize(x: &Tensor, sizes: &[i64], attributes: &[(&str, &str)]) -> Model {
    let attributes: Vec<(&str, Attribute)> = attributes.iter().map(|&(name, text)| (name, text.into())).collect();
    operator("Resize", std::slice::from_ref(x), &[floats(&[0], &[]), floats(&[0], &[]), ints(sizes)], &attributes)
}

fn check_resized(x: Tensor, shape: &[usize], attributes: &[(&str, &str)], expected: &[f64]) {
    let sizes: Vec<i64> = shape.iter().map(|&extent| extent as i64).collect();
    check(&resize(&x, &sizes, attributes), &[x], shape, expected, 1e-5);
}

#[test]
fn nearest_takes_a_tie_the_way_it_is_told() {
    // Halving puts each result between two elements.
    let x = floats(&[1, 1, 2, 4], &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
    for (rounding, expected) in [("round_prefer_floor", [0.0, 2.0]), ("round_prefer_ceil", [5.0, 7.0])] {
        check_resized(x.clone(), &[1, 1, 1, 2], &[("nearest_mode", rounding)], &expected);
    }
    // The fifth result samples at exactly 14.5, which 32-bit arithmetic misses.
    let ramp = ints(&Vec::from_iter(0..20)).cast(DType::F32);
    check_resized(ramp, &[6], &[("nearest_mode", "round_prefer_ceil")], &[1.0, 5.0, 8.0, 11.0, 15.0, 18.0]);
}

#[test]
fn linear_follows_the_coordinate_mode() {
    let x = floats(&[1, 1, 1, 2], &[0.0, 12.0]);
    for (transform, expected) in [
        ("half_pixel", [0.0, 3.0, 9.0, 12.0]),
        ("align_corners", [0.0, 4.0, 8.0, 12.0]),
        ("asymmetric", [0.0, 6.0, 12.0, 12.0]),
    ] {
        let attributes = [("mode", "linear"), ("coordinate_transformation_mode", transform)];
        check_resized(x.clone(), &[1, 1, 1, 4], &attributes, &expected);
    }
}

#[test]
fn any_axis_and_type_can_be_resized() {
    for axis in 0..5 {
        let shape = |extent| [0, 1, 2, 3, 4].map(|i| if i == axis { extent } else { 1 });
        let x = floats(&shape(2), &[0.0, 255.0]).cast(DType::U8);
        check_resized(x, &shape(4), &[("mode", "linear")], &[0.0, 64.0, 191.0, 255.0]);
    }
}

#[test]
fn doubling_by_sizes_costs_no_pass() {
    let x = random(&[1, 4, 5, 6], 1);
    let passes =
        |sizes| resize(&x, sizes, &[]).plan(&[x.shape()], &Options::default(), &Limits::minimum()).unwrap().passes;
    assert!(passes(&[1, 4, 10, 12]).iter().all(|pass| !pass.contains("Resize")), "{:?}", passes(&[1, 4, 10, 12]));
}

fn check_padded(x: Tensor, pads: &[i64], mode: &str, shape: &[usize], expected: &[f64]) {
    let constants = [ints(pads), floats(&[], &[9.0])];
    let inputs = [x];
    check(&operator("Pad", &inputs, &constants, &[("mode", mode.into())]), &inputs, shape, expected, 0.0);
}

#[test]
fn pads_as_numpy_does_at_any_width() {
    let x = floats(&[1, 1, 3], &[0.0, 1.0, 2.0]);
    for (mode, expected) in [
        ("reflect", [1, 0, 1, 2, 1, 0, 1, 2, 1, 0, 1, 2]),
        ("wrap", [1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0]),
        ("edge", [0, 0, 0, 0, 0, 0, 1, 2, 2, 2, 2, 2]),
    ] {
        check_padded(x.clone(), &[0, 0, 5, 0, 0, 4], mode, &[1, 1, 12], &expected.map(f64::from));
    }
    check_padded(x, &[0, 0, -1, 0, 0, 2], "wrap", &[1, 1, 4], &[1.0, 2.0, 1.0, 2.0]);
}

#[test]
fn pads_channels_at_any_offset() {
    let x = random(&[2, 6, 1, 1], 1);
    for before in [-2, 0, 1, 3, 4] {
        let padded =
            |batch: &[f64]| (-before..9).map(|c| batch.get(c as usize).copied().unwrap_or(9.0)).collect::<Vec<_>>();
        let expected: Vec<f64> = values(&x).chunks(6).flat_map(padded).collect();
        check_padded(
            x.clone(),
            &[0, before, 0, 0, 0, 3, 0, 0],
            "constant",
            &[2, (9 + before) as usize, 1, 1],
            &expected,
        );
    }
}

#[test]
fn pads_an_empty_input() {
    check_padded(floats(&[0, 2], &[]), &[1, 0, 0, 1], "constant", &[1, 3], &[9.0; 3]);
}

#[test]
fn pads_with_a_computed_value() {
    let inputs = [floats(&[1, 2], &[1.0, 2.0]), floats(&[], &[0.0])];
    let model = model(&inputs, |graph, x| {
        let (pads, fill) = (graph.constant(ints(&[1, 0, 0, 1])), graph.node("Sigmoid", &x[1..], &[]));
        graph.node("Pad", &[x[0], pads, fill], &[])
    });
    check(&model, &inputs, &[2, 3], &[0.5, 0.5, 0.5, 1.0, 2.0, 0.5], 1e-6);
}

#[test]
fn grid_sample_pads_and_takes_ties_to_even() {
    // With aligned corners, these are at -1, 0.5, 1.5 and 2.5.
    let inputs = [floats(&[1, 1, 3], &[2.0, 4.0, 8.0]), floats(&[1, 4, 1], &[-2.0, -0.5, 0.5, 1.5])];
    for (mode, padding, expected) in [
        ("linear", "zeros", [0.0, 3.0, 6.0, 4.0]),
        ("linear", "border", [2.0, 3.0, 6.0, 8.0]),
        ("linear", "reflection", [4.0, 3.0, 6.0, 6.0]),
        ("nearest", "zeros", [0.0, 2.0, 8.0, 8.0]),
    ] {
        let attributes = [("mode", mode.into()), ("padding_mode", padding.into()), ("align_corners", 1.into())];
        check(&operator("GridSample", &inputs, &[], &attributes), &inputs, &[1, 1, 4], &expected, 1e-6);
    }
}
