//! MatMul and Gemm against a reference.

use glownet::{DType, Tensor};

use crate::support::*;

/// `a` is `[batch, rows, inner]` and `b` is `[batch, inner, columns]`, given as functions of those indices.
fn product(
    [batch, rows, inner, columns]: [usize; 4],
    a: impl Fn(usize, usize, usize) -> f64,
    b: impl Fn(usize, usize, usize) -> f64,
) -> Vec<f64> {
    let element = |i: usize| {
        let (n, row, column) = (i / columns / rows, i / columns % rows, i % columns);
        (0..inner).map(|k| a(n, row, k) * b(n, k, column)).sum()
    };
    (0..batch * rows * columns).map(element).collect()
}

/// With `b` as an input, and as a constant.
fn check_matmul(a: Tensor, b: Tensor, shape: &[usize], expected: &[f64], tolerance: f64) {
    let both = [a, b];
    check(&operator("MatMul", &both, &[], &[]), &both, shape, expected, tolerance);
    check(&operator("MatMul", &both[..1], &both[1..], &[]), &both[..1], shape, expected, tolerance);
}

#[test]
fn multiplies_by_a_matrix_or_a_vector() {
    let cases: [[&[usize]; 3]; 5] = [
        [&[3, 7], &[7, 5], &[3, 5]],
        [&[2, 6, 9], &[9, 18], &[2, 6, 18]],
        [&[7], &[7, 2], &[2]],
        [&[2, 3, 5], &[5], &[2, 3]],
        [&[6], &[6], &[]],
    ];
    for [a, b, shape] in cases {
        let (a, b, inner) = (random(a, 1), random(b, 2), b[0]);
        let (x, y) = (values(&a), values(&b));
        let (rows, columns) = (x.len() / inner, y.len() / inner);
        let expected = product([1, rows, inner, columns], |_, i, k| x[i * inner + k], |_, k, j| y[k * columns + j]);
        check_matmul(a, b, shape, &expected, 1e-5);
    }
}

#[test]
fn broadcasts_batches() {
    let (a, b) = (random(&[2, 1, 5, 6], 1), random(&[3, 6, 7], 2));
    let (x, y) = (values(&a), values(&b));
    let expected = product([6, 5, 6, 7], |n, i, k| x[n / 3 * 30 + i * 6 + k], |n, k, j| y[n % 3 * 42 + k * 7 + j]);
    check_matmul(a, b, &[2, 3, 5, 7], &expected, 1e-5);
}

#[test]
fn integers_are_exact_past_24_bits() {
    let [a, b] = [([1, 2], vec![40_001, -3]), ([2, 1], vec![50_003, 2])]
        .map(|(shape, elements)| Tensor::from_i64(&shape, elements).unwrap().cast(DType::I32));
    check_matmul(a, b, &[1, 1], &[40_001.0 * 50_003.0 - 6.0], 0.0);
}

#[test]
fn sums_an_inner_axis_longer_than_a_loop_may_be() {
    const INNER: usize = 270_001;
    let (a, b) = (random(&[1, INNER], 1), random(&[INNER, 2], 2));
    let (x, y) = (values(&a), values(&b));
    let expected = product([1, 1, INNER, 2], |_, _, k| x[k], |_, k, j| y[k * 2 + j]);
    check_matmul(a, b, &[1, 2], &expected, 1e-4);
}

#[test]
fn an_empty_inner_axis_gives_zeros() {
    check_matmul(floats(&[2, 0], &[]), floats(&[0, 3], &[]), &[2, 3], &[0.0; 6], 0.0);
}

#[test]
fn gemm_transposes_scales_and_adds() {
    let all = [random(&[6, 3], 1), random(&[5, 6], 2), random(&[5], 3)];
    let [a, b, c] = all.each_ref().map(values);
    let sums = product([1, 3, 6, 5], |_, i, k| a[k * 3 + i], |_, k, j| b[j * 6 + k]);
    let expected: Vec<f64> = sums.iter().enumerate().map(|(i, sum)| 0.5 * sum - 2.0 * c[i % 5]).collect();
    let attributes = [("transA", 1.into()), ("transB", 1.into()), ("alpha", 0.5.into()), ("beta", (-2.0).into())];
    for (inputs, constants) in [all.split_at(1), all.split_at(3)] {
        check(&operator("Gemm", inputs, constants, &attributes), inputs, &[3, 5], &expected, 1e-5);
    }
}
