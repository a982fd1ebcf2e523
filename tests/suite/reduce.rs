//! Reductions, ArgMax, CumSum and Softmax.

use glownet::{Attribute, DType, Tensor};
use proptest::prelude::*;

use crate::support::*;

type Total = fn(&[f64]) -> f64;

const REDUCTIONS: [(&str, Total); 9] = [
    ("ReduceMax", |x| x.iter().fold(f64::NEG_INFINITY, |a, &b| a.max(b))),
    ("ReduceMin", |x| x.iter().fold(f64::INFINITY, |a, &b| a.min(b))),
    ("ReduceSum", |x| x.iter().sum()),
    ("ReduceProd", |x| x.iter().product()),
    ("ReduceMean", |x| x.iter().sum::<f64>() / x.len() as f64),
    ("ReduceL1", |x| x.iter().map(|x| x.abs()).sum()),
    ("ReduceL2", |x| x.iter().map(|x| x * x).sum::<f64>().sqrt()),
    ("ReduceSumSquare", |x| x.iter().map(|x| x * x).sum()),
    ("ReduceLogSumExp", |x| x.iter().map(|x| x.exp()).sum::<f64>().ln()),
];

fn check_reduced((name, total): (&str, Total), x: Tensor, axes: &[usize], tolerance: f64) {
    let kept = (0..x.shape().len()).filter(|axis| !axes.contains(axis));
    let shape: Vec<_> = kept.map(|axis| x.shape()[axis]).collect();
    let expected: Vec<_> = groups(&x, axes).0.iter().map(|group| total(group)).collect();
    let axes = [ints(&axes.iter().map(|&axis| axis as i64).collect::<Vec<_>>())];
    let attributes = [("keepdims", 0.into()), ("noop_with_empty_axes", 1.into())];
    check_operator(name, &[x], &axes, &attributes, &shape, &expected, tolerance);
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn reduces_any_set_of_axes(shape in prop::collection::vec(1..6usize, 0..7), chosen in 0..64usize, kind in 0..9usize) {
        let axes: Vec<usize> = (0..shape.len()).filter(|axis| chosen >> axis & 1 == 1).collect();
        check_reduced(REDUCTIONS[kind], random(&shape, 1), &axes, 1e-5);
    }
}

#[test]
fn one_result_of_millions_of_elements() {
    let (shape, mut elements) = ([1, 3, 700, 1001], vec![1.0; 2_102_100]);
    (elements[1_234_567], elements[2_102_099]) = (3.0, 0.5);
    for reduction in &REDUCTIONS[..5] {
        let (inputs, expected) = ([floats(&shape, &elements)], reduction.1(&values(&floats(&shape, &elements))));
        let model = operator(reduction.0, &inputs, &[], &[]);
        for mut options in backends() {
            options.limits = Some(glownet::Limits::minimum());
            assert_close(&run(&model, &inputs, &options)[0], &[1; 4], &[expected], 1e-7, reduction.0);
        }
    }
}

#[test]
fn long_axes_anywhere() {
    check_reduced(REDUCTIONS[4], random(&[300_001], 1), &[0], 1e-6);
    check_reduced(REDUCTIONS[0], random(&[25_200, 3], 2), &[0], 0.0);
    check_reduced(REDUCTIONS[2], random(&[1, 25_200, 5], 3), &[2], 1e-6);
}

#[test]
fn an_empty_axis_gives_the_identity() {
    for kind in [0, 1, 2, 3, 6, 8] {
        check_reduced(REDUCTIONS[kind], floats(&[2, 0, 3], &[]), &[1], 0.0);
    }
}

#[test]
fn extremes_do_not_start_from_zero_and_integers_stay_exact() {
    check_reduced(REDUCTIONS[0], floats(&[5], &[-5.0, -4.0, -3.0, -6.0, -7.0]), &[0], 0.0);
    check_reduced(REDUCTIONS[1], ints(&[4_000_000_001, 4_000_000_000]).cast(DType::U32), &[0], 0.0);
    check_reduced(REDUCTIONS[2], ints(&[1 << 30, 1, 16_777_217]), &[0], 0.0);
    check_reduced(REDUCTIONS[4], ints(&[200, 250, 240]).cast(DType::U8), &[0], 0.0);
}

#[test]
fn arg_max_breaks_ties_as_asked_on_a_long_axis() {
    let mut elements = vec![-1.0; 2 * 70_001];
    [3, 69_000, 70_001 + 66_000].into_iter().for_each(|index| elements[index] = -0.5);
    let inputs = [floats(&[2, 70_001], &elements)];
    for (name, last, expected) in
        [("ArgMax", 0, [3.0, 66_000.0]), ("ArgMax", 1, [69_000.0, 66_000.0]), ("ArgMin", 1, [70_000.0; 2])]
    {
        let attributes = [("axis", 1.into()), ("select_last_index", Attribute::Int(last))];
        check_operator(name, &inputs, &[], &attributes, &[2, 1], &expected, 0.0);
    }
}

#[test]
fn running_sums_span_several_levels() {
    let x = Tensor::from_i64(&[2, 300, 3], (0..1800).map(|i| i * i % 1009).collect()).unwrap();
    for (exclusive, reverse) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
        let expected = tabulate(x.shape(), |at| {
            let span = if reverse == 1 { at[1] + exclusive..300 } else { 0..at[1] + 1 - exclusive };
            span.map(|place| element(&x, &[at[0], place, at[2]])).sum()
        });
        let attributes = [("exclusive", (exclusive as i64).into()), ("reverse", Attribute::Int(reverse))];
        check_operator("CumSum", std::slice::from_ref(&x), &[ints(&[-2])], &attributes, x.shape(), &expected, 0.0);
    }
}

#[test]
fn softmax_takes_large_inputs_on_any_axis() {
    check_softmax_on_each_axis(&[2, 5, 3, 2, 7]);
}

#[test]
fn softmax_takes_vectors_of_any_length() {
    for shape in [&[1, 1][..], &[1, 3], &[1, 1001], &[1, 1025], &[3, 10, 1, 1], &[7]] {
        check_softmax_on_each_axis(shape);
    }
}

fn check_softmax_on_each_axis(shape: &[usize]) {
    let large: Vec<f32> = random(shape, 1).as_f32().unwrap().iter().map(|x| x * 3.0 + 1000.0 * x.signum()).collect();
    let inputs = [floats(shape, &large)];
    for axis in 0..shape.len() {
        let (all, group_of) = groups(&inputs[0], &[axis]);
        let log = |(x, &group): (f64, &usize)| {
            let peak = REDUCTIONS[0].1(&all[group]);
            x - peak - all[group].iter().map(|x| (x - peak).exp()).sum::<f64>().ln()
        };
        let logs: Vec<_> = values(&inputs[0]).into_iter().zip(&group_of).map(log).collect();
        let (shares, axis): (Vec<_>, _) =
            (logs.iter().map(|log| log.exp()).collect(), [("axis", (axis as i64).into())]);
        check_operator("Softmax", &inputs, &[], &axis, shape, &shares, 1e-6);
        check_operator("LogSoftmax", &inputs, &[], &axis, shape, &logs, 1e-6);
    }
}
