//! Results that a shortcut would change: sums of integers, the order of additions, outliers, and exporters'
//! conventions.
//! `scripts/fixtures/make_exact_cases.py` writes the stored cases.

use glownet::{Family, Limits, Model, Tensor};

use crate::stored::cases;
use crate::support::*;

#[test]
fn long_sums_of_integers_are_exact() {
    for case in cases("cases", &["sums-"]) {
        for options in backends() {
            let example = &case.examples[0];
            assert_eq!(run(&case.model, &example.inputs, &options), example.outputs, "{}: {options:?}", case.name);
        }
    }
}

#[test]
fn a_model_gives_what_its_author_saw() {
    for case in cases("cases", &["as-written-"]) {
        backends().iter().for_each(|options| case.check(options));
    }
}

/// Large enough for Winograd's kernel on a desktop GPU.
const MAP: [usize; 4] = [1, 16, 66, 66];
const WEIGHTS: [usize; 4] = [64, 16, 3, 3];
const RESULT: [usize; 4] = [1, 64, 64, 64];

fn convolved(x: &Tensor, weights: &Tensor) -> Vec<f64> {
    let (x, weights) = (values(x), values(weights));
    tabulate(&RESULT, |at| {
        let pixel = |tap: usize| (tap / 9 * MAP[2] + at[2] + tap / 3 % 3) * MAP[3] + at[3] + tap % 3;
        (0..144).map(|tap| x[pixel(tap)] * weights[at[1] * 144 + tap]).sum()
    })
}

fn check_on_a_desktop(model: &Model, x: &Tensor, expected: &[f64], tolerance: f64) {
    for mut options in backends() {
        options.family = Some(Family::Desktop);
        assert_close(&run(model, std::slice::from_ref(x), &options)[0], &RESULT, expected, tolerance, &options);
    }
}

#[test]
fn an_outlier_in_the_input_spoils_no_pixel_whose_window_lacks_it() {
    let mut numbers = random(&MAP, 1).as_f32().unwrap().to_vec();
    numbers[20 * 66 + 30] = 1e6;
    numbers[40 * 66 + 13] = 3.4e38;
    let (x, weights) = (floats(&MAP, &numbers), random(&WEIGHTS, 2));
    let model = operator("Conv", std::slice::from_ref(&x), std::slice::from_ref(&weights), &[]);
    check_on_a_desktop(&model, &x, &convolved(&x, &weights), 1e-4);
}

#[test]
fn only_a_bounded_input_goes_to_winograds_kernel() {
    let x = [random(&MAP, 1)];
    let has_winograd = |steps: &[&str]| {
        let model = model(&x, |graph, x| {
            let mut y = x[0];
            for &step in steps {
                y = if step == "Clip" { bounded(graph, y, 1.0) } else { graph.node(step, &[y], &[]) };
            }
            let weights = graph.constant(random(&WEIGHTS, 2));
            graph.node("Conv", &[y, weights], &[])
        });
        let mut options = glownet::Options::default();
        options.family = Some(Family::Desktop);
        let mut limits = Limits::minimum();
        (limits.invocations, limits.shared_bytes) = (1024, 48 << 10);
        let plan = model.plan(&[&MAP], &options, &limits).unwrap();
        plan.passes.iter().any(|pass| pass.to_lowercase().contains("winograd"))
    };
    assert!(!has_winograd(&[]) && !has_winograd(&["Relu", "Neg"]));
    assert!(has_winograd(&["Clip"]) && has_winograd(&["Tanh", "Neg"]));
}

#[test]
fn an_integer_convolution_is_exact_where_floats_get_winograds_kernel() {
    let bytes = |tensor: Tensor| {
        let levels: Vec<f32> = tensor.as_f32().unwrap().iter().map(|value| 192.0 + 63.0 * value).collect();
        floats(tensor.shape(), &levels).cast(glownet::DType::U8)
    };
    let (x, weights) = (bytes(random(&MAP, 1)), bytes(random(&WEIGHTS, 2)));
    let model = operator("ConvInteger", std::slice::from_ref(&x), std::slice::from_ref(&weights), &[]);
    check_on_a_desktop(&model, &x, &convolved(&x, &weights), 0.0);
}
