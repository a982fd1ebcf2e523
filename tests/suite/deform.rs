//! DeformConv and AffineGrid.

use glownet::{Attribute, Tensor};

use crate::support::*;

/// Linear interpolation in one channel, with zeros outside.
fn sample(x: &Tensor, channel: &[usize], place: &[f64]) -> f64 {
    let nearness = |pixel: &[usize]| -> f64 {
        pixel.iter().zip(place).map(|(&pixel, place)| (1.0 - (pixel as f64 - place).abs()).max(0.0)).product()
    };
    tabulate(&x.shape()[2..], |pixel| nearness(pixel) * element(x, &[channel, pixel].concat())).iter().sum()
}

/// With a stride of 2, a dilation of 2 and a padding of 1 on each axis.
fn check_deform_conv(input: &[usize], weight: &[usize], offset_groups: usize) {
    let (axes, kernel, groups) = (input.len() - 2, &weight[2..], input[1] / weight[1]);
    let taps: usize = kernel.iter().product();
    let windows: Vec<usize> =
        input[2..].iter().zip(kernel).map(|(extent, taps)| (extent + 3 - 2 * taps) / 2 + 1).collect();
    let map = |channels: usize| [&[input[0], channels], &windows[..]].concat();
    let (x, weights, bias) = (random(input, 1), random(weight, 2), random(&weight[..1], 3));
    let (offsets, mask) = (random(&map(offset_groups * taps * axes), 4), random(&map(offset_groups * taps), 5));

    let expected = tabulate(&map(weight[0]), |at| {
        let of_pixel = |tensor: &Tensor, channel: usize| element(tensor, &[&[at[0], channel], &at[2..]].concat());
        let terms = tabulate(&weight[1..], |tap| {
            let channel = at[1] / (weight[0] / groups) * weight[1] + tap[0];
            let group = channel / (input[1] / offset_groups);
            let shift = tap[1..].iter().zip(kernel).fold(group, |shift, (place, extent)| shift * extent + place);
            let along =
                |axis| 2.0 * (at[2 + axis] + tap[1 + axis]) as f64 - 1.0 + of_pixel(&offsets, shift * axes + axis);
            let seen = sample(&x, &[at[0], channel], &(0..axes).map(along).collect::<Vec<_>>());
            seen * of_pixel(&mask, shift) * element(&weights, &[&[at[1]], tap].concat())
        });
        terms.iter().sum::<f64>() + element(&bias, &[at[1]])
    });
    let attributes: [(&str, Attribute); 5] = [
        ("strides", vec![2; axes].into()),
        ("dilations", vec![2; axes].into()),
        ("pads", vec![1; 2 * axes].into()),
        ("group", (groups as i64).into()),
        ("offset_group", (offset_groups as i64).into()),
    ];
    let inputs = [x];
    let model = operator("DeformConv", &inputs, &[weights, offsets, bias, mask], &attributes);
    check_small(&model, &inputs, &map(weight[0]), &expected, 1e-5);
}

#[test]
fn deformed_taps_are_interpolated_and_masked() {
    check_deform_conv(&[2, 10, 6, 7], &[5, 10, 3, 2], 2);
}

#[test]
#[ignore = "slow to compile"]
fn groups_need_not_line_up_with_groups_of_offsets_in_a_volume() {
    check_deform_conv(&[1, 6, 3, 4, 3], &[4, 3, 2, 2, 2], 3);
}

#[test]
fn an_affine_grid_maps_the_centres_of_pixels() {
    for (size, aligns_corners) in [(&[2, 1, 3, 5][..], false), (&[2, 1, 4, 3], true)] {
        let (axes, extents) = (size.len() - 2, &size[2..]);
        let (theta, shape) = (random(&[2, axes, axes + 1], 1), [&[2], extents, &[axes]].concat());
        let expected = tabulate(&shape, |at| {
            let centre = |axis: usize| match (at[1 + axis] as f64, extents[axis] as f64) {
                (place, extent) if aligns_corners => 2.0 * place / (extent - 1.0) - 1.0,
                (place, extent) => 2.0 * (place + 0.5) / extent - 1.0,
            };
            let point = (0..axes).rev().map(centre).chain([1.0]);
            point.enumerate().map(|(column, value)| value * element(&theta, &[at[0], at[axes + 1], column])).sum()
        });
        let size = ints(&size.iter().map(|&extent| extent as i64).collect::<Vec<_>>());
        let attributes = [("align_corners", i64::from(aligns_corners).into())];
        check_small(&operator("AffineGrid", &[], &[theta, size], &attributes), &[], &shape, &expected, 1e-6);
    }
}
