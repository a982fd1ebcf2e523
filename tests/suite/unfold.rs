//! Col2Im, MaxUnpool, CenterCropPad and ReverseSequence.

use glownet::{Attribute, Limits, Model, Options, Tensor};

use crate::support::*;

#[test]
fn overlapping_blocks_are_summed() {
    let (image, block, windows) = ([4, 5, 6], [2, 2, 3], [3, 2, 3]);
    let (strides, dilations, before) = ([1, 2, 2], [2, 2, 1], [1, 0, 1]);
    let (x, shape) = (random(&[2, 5 * 12, 18], 1), [2, 5, 4, 5, 6]);
    let mut expected = vec![0.0; shape.iter().product()];
    let mut elements = values(&x).into_iter();
    tabulate(&[&[10], &block[..], &windows[..]].concat(), |at| {
        let value = elements.next().unwrap();
        let place = (0..3).try_fold(at[0], |index, axis| {
            let place = (at[4 + axis] * strides[axis] + at[1 + axis] * dilations[axis]).checked_sub(before[axis])?;
            (place < image[axis]).then_some(index * image[axis] + place)
        });
        place.into_iter().for_each(|place| expected[place] += value);
        0.0
    });
    let attributes =
        [("strides", [1, 2, 2].into()), ("dilations", [2, 2, 1].into()), ("pads", [1, 0, 1, 0, 0, 0].into())];
    let inputs = [x];
    check_small(
        &operator("Col2Im", &inputs, &[ints(&[4, 5, 6]), ints(&[2, 2, 3])], &attributes),
        &inputs,
        &shape,
        &expected,
        1e-6,
    );
}

/// Pools with a stride of 2, and unpools to the input's shape. With `is_indirect`, the indices pass through arithmetic.
fn pool_and_unpool(x: &Tensor, kernel: i64, is_indirect: bool) -> Model {
    let window: [(&str, Attribute); 2] = [("kernel_shape", [kernel; 2].into()), ("strides", [2, 2].into())];
    model(std::slice::from_ref(x), |graph, inputs| {
        let pooled = graph.node_with_outputs("MaxPool", inputs, &window, 2);
        let indices = if is_indirect { graph.node("Abs", &[pooled[1]], &[]) } else { pooled[1] };
        let shape = graph.node("Shape", inputs, &[]);
        graph.node("MaxUnpool", &[pooled[0], indices, shape], &window)
    })
}

/// The windows overlap, and do not fill the map.
fn check_unpooling(is_indirect: bool) {
    let x = random(&[2, 5, 8, 6], 1);
    let expected = tabulate(x.shape(), |at| {
        let own = element(&x, at);
        let is_peak_of = |top: usize, left: usize| {
            let window = tabulate(&[3, 3], |tap| element(&x, &[at[0], at[1], top + tap[0], left + tap[1]]));
            window.contains(&own) && window.iter().all(|&other| other <= own)
        };
        if [0, 2, 4].iter().any(|&top| is_peak_of(top, 0) || is_peak_of(top, 2)) { own } else { 0.0 }
    });
    check_small(&pool_and_unpool(&x, 3, is_indirect), std::slice::from_ref(&x), x.shape(), &expected, 0.0);
}

#[test]
fn maxima_return_to_their_places() {
    check_unpooling(false);
}

#[test]
#[ignore = "slow to compile"]
fn maxima_return_to_their_places_after_arithmetic_on_the_indices() {
    check_unpooling(true);
}

#[test]
fn unpooling_a_feature_map_needs_no_sort() {
    let x = random(&[1, 16, 180, 240], 1);
    let plan = pool_and_unpool(&x, 2, false).plan(&[x.shape()], &Options::default(), &Limits::minimum()).unwrap();
    assert_eq!(plan.passes.iter().filter(|pass| pass.contains("MaxUnpool")).count(), 1, "{:#?}", plan.passes);
}

#[test]
#[ignore = "slow to compile"]
fn given_indices_may_lie_anywhere_and_the_last_of_equal_ones_counts() {
    let inputs = [floats(&[1, 2, 2], &[1.0, 2.0, 3.0, 4.0]), Tensor::from_i64(&[1, 2, 2], vec![7, 2, 0, 2]).unwrap()];
    let window = [("kernel_shape", [2].into()), ("strides", [2].into())];
    let expected = [3.0, 0.0, 4.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    check_small(&operator("MaxUnpool", &inputs, &[ints(&[1, 2, 5])], &window), &inputs, &[1, 2, 5], &expected, 0.0);
}

#[test]
fn an_odd_element_is_cut_or_added_at_the_end() {
    let (x, shape) = (random(&[2, 6, 2], 1), [2, 3, 5]);
    let expected =
        tabulate(&shape, |at| if matches!(at[2], 1 | 2) { element(&x, &[at[0], at[1] + 1, at[2] - 1]) } else { 0.0 });
    check_small(
        &operator("CenterCropPad", &[], &[x, ints(&[5, 3])], &[("axes", [-1, 1].into())]),
        &[],
        &shape,
        &expected,
        0.0,
    );
}

#[test]
fn each_sequence_is_reversed_up_to_its_length() {
    let (x, lengths) = (random(&[4, 4, 3], 1), [3, 0, 4, 1]);
    for time_axis in [0, 1] {
        let expected = tabulate(x.shape(), |at| {
            let (mut source, length) = (at.to_vec(), lengths[at[1 - time_axis]] as usize);
            if at[time_axis] < length {
                source[time_axis] = length - 1 - at[time_axis];
            }
            element(&x, &source)
        });
        let axes = [("time_axis", (time_axis as i64).into()), ("batch_axis", (1 - time_axis as i64).into())];
        check_small(
            &operator("ReverseSequence", &[], &[x.clone(), ints(&lengths)], &axes),
            &[],
            x.shape(),
            &expected,
            0.0,
        );
    }
}
