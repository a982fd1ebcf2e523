//! `Precision::Fast` against exact sums. On Mesa's OpenGL ES, `mediump` really has 16 bits.

use glownet::{Family, Options, Precision, Tensor};

use crate::support::*;

/// Between them, these have every kernel that multiplies in 16 bits.
fn settings() -> Vec<Options> {
    let mut all = Vec::new();
    for family in [None, Some(Family::Mali), Some(Family::Integrated), Some(Family::Desktop)] {
        for mut options in backends() {
            (options.family, options.precision) = (family, Precision::Fast);
            all.push(options);
        }
    }
    all
}

fn mapped(tensor: &Tensor, map: impl Fn(usize, f32) -> f32) -> Tensor {
    let values: Vec<f32> = tensor.as_f32().unwrap().iter().enumerate().map(|(i, &value)| map(i, value)).collect();
    floats(tensor.shape(), &values)
}

/// Convolves and multiplies by `scale`. Each error must be within `tolerance` of the largest element in its channel.
#[track_caller]
fn check_conv(x: Tensor, weights: Tensor, groups: usize, scale: f32, tolerance: f64) {
    let ([outputs, inputs, side], width) = ([0, 1, 2].map(|axis| weights.shape()[axis]), x.shape()[3]);
    let (shape, (xs, ws)) = ([1, outputs, x.shape()[2] + 1 - side, width + 1 - side], (values(&x), values(&weights)));
    let expected = tabulate(&shape, |at| {
        let product = |tap: usize| {
            let channel = at[1] * groups / outputs * inputs + tap / side / side;
            let pixel = (channel * x.shape()[2] + at[2] + tap / side % side) * width + at[3] + tap % side;
            xs[pixel] * ws[at[1] * inputs * side * side + tap]
        };
        (0..inputs * side * side).map(product).sum::<f64>() * f64::from(scale)
    });
    let x = [x];
    let model = model(&x, |graph, x| {
        let [weights, scale] = [weights, floats(&[], &[scale])].map(|constant| graph.constant(constant));
        let x = bounded(graph, x[0], 65_504.0);
        let y = graph.node("Conv", &[x, weights], &[("group", (groups as i64).into())]);
        graph.node("Mul", &[y, scale], &[])
    });
    for options in settings() {
        let (actual, area) = (values(&run(&model, &x, &options)[0]), shape[2] * shape[3]);
        for (actual, expected) in actual.chunks(area).zip(expected.chunks(area)) {
            let bound = tolerance * expected.iter().fold(0.0, |largest, value| value.abs().max(largest));
            let wrong = actual.iter().zip(expected).find(|(a, b)| a.is_nan() || (*a - *b).abs() > bound);
            assert_eq!(wrong, None, "{options:?}");
        }
    }
}

fn positive(shape: &[usize], seed: u64, size: f32) -> Tensor {
    mapped(&random(shape, seed), |_, value| size * (1.0 + 0.5 * value))
}

/// In 16 bits throughout, such a sum stops growing at about 2,048 times its terms.
#[test]
fn the_error_does_not_grow_with_the_channels() {
    for (inputs, side) in [(512, 3), (512, 1), (4096, 1)] {
        check_conv(positive(&[1, inputs, 9, 10], 1, 1.0), positive(&[64, inputs, side, side], 2, 1.0), 1, 1.0, 2e-3);
    }
}

/// The map is large enough for Winograd's kernel, where a family has it.
#[test]
fn nothing_overflows_on_the_way_to_a_result_that_fits() {
    let x = mapped(&random(&[1, 16, 66, 66], 1), |i, value| if i % 66 % 2 == 0 { 65e3 } else { 65e3 * value });
    check_conv(x.clone(), positive(&[32, 16, 3, 3], 2, 100.0), 1, 1e-6, 1e-2);
    check_conv(x, positive(&[16, 1, 3, 3], 2, 100.0), 16, 1e-4, 1e-2);
}

#[test]
fn weights_past_the_range_of_16_bits_keep_their_digits() {
    let sized =
        |shape: &[usize], sizes: [f32; 2]| mapped(&random(shape, 2), |i, value| value * sizes[i / (shape[1] * 9) % 2]);
    check_conv(random(&[1, 12, 18, 18], 1), sized(&[32, 12, 3, 3], [1e-9, 1e-12]), 1, 1e12, 1e-2);
    check_conv(random(&[1, 6, 7, 9], 1), sized(&[6, 1, 3, 3], [1e9, 1e6]), 6, 1e-6, 1e-2);
}

/// The layer is large enough for a desktop's matrix kernel.
#[test]
fn a_linear_layer_does_not_overflow() {
    check_conv(positive(&[1, 256, 20, 20], 1, 43e3), positive(&[256, 256, 1, 1], 2, 100.0), 1, 1e-6, 1e-2);
}

/// Neither the products of queries and keys nor the sums of the values would fit in 16 bits.
#[test]
fn attention_does_not_overflow() {
    const SHAPE: [usize; 4] = [1, 2, 45, 16];
    let [_, _, tokens, depth] = SHAPE;
    let inputs = [positive(&SHAPE, 1, 300.0), positive(&SHAPE, 2, 300.0), positive(&SHAPE, 3, 43e3)];
    let ([queries, keys, contents], scale) = (inputs.each_ref().map(values), 1e-5);
    let expected = tabulate(&SHAPE, |at| {
        let row = |token: usize| (at[1] * tokens + token) * depth;
        let score = |key: usize| (0..depth).map(|i| queries[row(at[2]) + i] * keys[row(key) + i]).sum::<f64>() * scale;
        let weights: Vec<f64> = (0..tokens).map(|key| score(key).exp()).collect();
        (0..tokens).map(|key| weights[key] * contents[row(key) + at[3]]).sum::<f64>() / weights.iter().sum::<f64>()
    });
    let model = model(&inputs, |graph, x| graph.node("Attention", x, &[("scale", (scale as f32).into())]));
    for family in [Family::Integrated, Family::Desktop] {
        let mut options = Options::default();
        (options.family, options.precision) = (Some(family), Precision::Fast);
        let actual = values(&run(&model, &inputs, &options)[0]);
        let wrong = actual.iter().zip(&expected).find(|(a, b)| a.is_nan() || (*a / *b - 1.0).abs() > 1e-2);
        assert_eq!(wrong, None, "{options:?}");
    }
}
