//! DFT, STFT, the windows and the mel filters.

use std::f64::consts::{PI, TAU};

use glownet::{Error, Limits, Options, Tensor};

use crate::support::*;

fn number(value: usize) -> Tensor {
    Tensor::from_i64(&[], vec![value as i64]).unwrap()
}

/// The real or the imaginary part of a sum of complex samples, where sample n is rotated by n * `turns` full turns.
fn turned_sum(samples: impl Iterator<Item = [f64; 2]>, turns: f64, part: usize) -> f64 {
    let term = |(place, [real, imaginary]): (usize, [f64; 2])| {
        let (sine, cosine) = (TAU * turns * place as f64).sin_cos();
        [real * cosine - imaginary * sine, real * sine + imaginary * cosine][part]
    };
    samples.enumerate().map(term).sum()
}

/// Along axis 1 of `[outer, samples, inner, parts]`.
fn check_dft(input: [usize; 4], length: usize, is_inverse: bool, is_one_sided: bool) {
    let (x, gives_real) = (random(&input, 1), is_inverse && is_one_sided);
    let results = if is_one_sided && !is_inverse { length / 2 + 1 } else { length };
    let shape = [input[0], results, input[2], if gives_real { 1 } else { 2 }];
    let expected = tabulate(&shape, |at| {
        let given = |place: usize, part: usize| {
            if place < input[1] && part < input[3] { element(&x, &[at[0], place, at[2], part]) } else { 0.0 }
        };
        let samples = (0..length).map(|place| match gives_real && 2 * place > length {
            true => [given(length - place, 0), -given(length - place, 1)],
            false => [given(place, 0), given(place, 1)],
        });
        let turns = at[1] as f64 / length as f64;
        if is_inverse { turned_sum(samples, turns, at[3]) / length as f64 } else { turned_sum(samples, -turns, at[3]) }
    });
    let attributes = [("inverse", i64::from(is_inverse).into()), ("onesided", i64::from(is_one_sided).into())];
    let inputs = [x];
    check_small(&operator("DFT", &inputs, &[number(length), number(1)], &attributes), &inputs, &shape, &expected, 2e-5);
}

#[test]
fn half_a_spectrum_is_padded_and_gives_a_real_signal() {
    check_dft([2, 3, 1, 2], 8, true, true);
}

#[test]
#[ignore = "slow to compile"]
fn a_long_transform_is_factored() {
    check_dft([2, 310, 1, 1], 300, false, true);
    check_dft([1, 137, 2, 2], 273, true, true);
}

#[test]
#[ignore = "slow to compile"]
fn a_long_prime_transform_is_a_convolution() {
    check_dft([1, 257, 1, 2], 257, true, false);
}

#[test]
fn memory_grows_with_the_length_and_not_with_its_square() {
    let x = [random(&[1, 8, 2], 1)];
    let plan = |length| {
        operator("DFT", &x, &[number(length)], &[]).plan(&[x[0].shape()], &Options::default(), &Limits::minimum())
    };
    assert!(plan(1 << 15).unwrap().peak_bytes < 16 << 20);
    assert!(matches!(plan(1 << 40), Err(Error::TooLarge(_))));
    assert!(matches!(plan(0), Err(Error::InvalidModel(_))));
}

#[test]
fn overlapping_frames_are_windowed_and_transformed() {
    let (inputs, window, shape) = ([random(&[2, 30, 1], 1)], random(&[12], 2), [2, 4, 7, 2]);
    let expected = tabulate(&shape, |at| {
        let sample = |place| [element(&inputs[0], &[at[0], 5 * at[1] + place, 0]) * element(&window, &[place]), 0.0];
        turned_sum((0..12).map(sample), -(at[2] as f64) / 12.0, at[3])
    });
    check_small(&operator("STFT", &inputs, &[number(5), window], &[]), &inputs, &shape, &expected, 1e-5);
}

#[test]
fn windows_are_periodic_or_symmetric() {
    let check_window = |name: &str, is_periodic: bool, height: fn(f64) -> f64| {
        let period = if is_periodic { 9.0 } else { 8.0 };
        let expected = tabulate(&[9], |at| height((PI * at[0] as f64 / period).sin().powi(2)));
        let model = operator(name, &[], &[number(9)], &[("periodic", i64::from(is_periodic).into())]);
        check_small(&model, &[], &[9], &expected, 1e-7);
    };
    check_window("HannWindow", true, |hann| hann);
    check_window("HammingWindow", false, |hann| (2.0 + 21.0 * hann) / 23.0);
    check_window("BlackmanWindow", true, |hann| 0.36 * hann + 0.64 * hann * hann);
}

#[test]
fn mel_filters_are_triangles_on_whole_bins() {
    // Steps of 710 mels are at 0, 614, 1,768 and 3,933 Hz, which are in bins 0, 1, 3 and 8.
    let filters = [[0.0, 0.0], [1.0, 0.0], [0.5, 0.5], [0.0, 1.0], [0.0, 0.8], [0.0, 0.6], [0.0, 0.4], [0.0, 0.2]];
    let expected = [filters.as_flattened(), &[0.0; 18]].concat();
    let constants = [number(2), number(32), number(16_000), floats(&[], &[0.0]), floats(&[], &[8000.0])];
    check_small(&operator("MelWeightMatrix", &[], &constants, &[]), &[], &[17, 2], &expected, 1e-7);
}
