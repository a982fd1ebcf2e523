//! TopK.

use glownet::{DType, Tensor};

use crate::support::*;

fn check_top(x: Tensor, axis: usize, k: usize, largest: bool) {
    let (elements, mut shape) = (values(&x), x.shape().to_vec());
    let (extent, inner) = (std::mem::replace(&mut shape[axis], k), shape[axis + 1..].iter().product::<usize>());
    let mut expected = [(); 2].map(|()| vec![0.0; shape.iter().product()]);
    for line in 0..elements.len() / extent {
        let at = |index: usize| elements[(line / inner * extent + index) * inner + line % inner];
        let key = |index: usize| if largest { -at(index) } else { at(index) };
        let mut order: Vec<usize> = (0..extent).collect();
        order.sort_by(|&a, &b| key(a).partial_cmp(&key(b)).unwrap());
        for (rank, &index) in order[..k].iter().enumerate() {
            let place = (line / inner * k + rank) * inner + line % inner;
            (expected[0][place], expected[1][place]) = (at(index), index as f64);
        }
    }
    let inputs = [x];
    for (output, expected) in expected.iter().enumerate() {
        let model = model(&inputs, |graph, x| {
            let operands = [x[0], graph.constant(ints(&[k as i64]))];
            let attributes = [("axis", (axis as i64).into()), ("largest", i64::from(largest).into())];
            graph.node_with_outputs("TopK", &operands, &attributes, 2)[output]
        });
        check(&model, &inputs, &shape, expected, 0.0);
    }
}

#[test]
fn sorts_any_axis_and_keeps_ties_in_order() {
    let coarse: Vec<f32> = values(&random(&[3, 11, 5], 1)).iter().map(|x| (x * 3.0).round() as f32).collect();
    for (axis, k, largest) in [(0, 1, true), (1, 11, false), (1, 3, true), (2, 0, true)] {
        check_top(floats(&[3, 11, 5], &coarse), axis, k, largest);
    }
}

#[test]
fn finds_the_best_of_a_detectors_scores() {
    check_top(random(&[1, 25_200], 2), 1, 300, true);
}

#[test]
fn orders_the_ends_of_each_type() {
    let signed = ints(&[i32::MIN.into(), 7, i32::MAX.into(), i32::MIN.into(), (1 << 24) + 1]);
    check_top(signed.clone(), 0, 5, true);
    check_top(signed.cast(DType::U32), 0, 5, false);
    check_top(floats(&[3], &[f32::NEG_INFINITY, f32::INFINITY, -1e-30]), 0, 3, true);
}
