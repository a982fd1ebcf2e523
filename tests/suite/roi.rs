//! Operators on regions of interest: MaxRoiPool and RoiAlign.

use glownet::{Precision, Tensor};

use crate::support::*;

/// Caffe's ROI pooling, with the bins in 32-bit arithmetic as onnxruntime has them.
fn pooled(x: &Tensor, regions: &[[f32; 5]], bins: [usize; 2], scale: f32) -> Vec<f64> {
    let (elements, &[_, channels, height, width]) = (values(x), x.shape()) else { unreachable!() };
    let range = |bin: usize, bins: usize, ends: [f32; 2], extent: usize| {
        let [first, last] = ends.map(|end| (end * scale).round());
        let size = (last - first + 1.0).max(1.0) / bins as f32;
        let edge = |offset: f32| (first + offset).clamp(0.0, extent as f32) as usize;
        edge((bin as f32 * size).floor())..edge(((bin + 1) as f32 * size).ceil())
    };
    let mut expected = Vec::new();
    for &[batch, x1, y1, x2, y2] in regions {
        for plane in elements.chunks(height * width).skip(batch as usize * channels).take(channels) {
            for bin in 0..bins[0] * bins[1] {
                let rows = range(bin / bins[1], bins[0], [y1, y2], height);
                let columns = range(bin % bins[1], bins[1], [x1, x2], width);
                let inside = rows.flat_map(|y| columns.clone().map(move |x| plane[y * width + x]));
                expected.push(inside.reduce(f64::max).unwrap_or(0.0));
            }
        }
    }
    expected
}

fn check_pooled(x: Tensor, regions: &[[f32; 5]], bins: [usize; 2], scale: f32, expected: &[f64]) {
    let shape = [regions.len(), x.shape()[1], bins[0], bins[1]];
    let inputs = [x, floats(&[regions.len(), 5], regions.as_flattened())];
    let attributes = [("pooled_shape", bins.map(|bins| bins as i64).into()), ("spatial_scale", scale.into())];
    check(&operator("MaxRoiPool", &inputs, &[], &attributes), &inputs, &shape, expected, 0.0);
}

/// Each element is its own index.
fn ramp(shape: &[usize]) -> Tensor {
    floats(shape, &(0..shape.iter().product()).map(|index| index as f32).collect::<Vec<_>>())
}

#[test]
fn the_maximum_does_not_start_from_the_first_texel_or_from_zero() {
    check_pooled(floats(&[1, 1, 1, 3], &[9.0, -5.0, -4.0]), &[[0.0, 1.0, 0.0, 2.0, 0.0]], [1, 1], 1.0, &[-4.0]);
}

#[test]
fn each_region_has_its_own_corners_and_batch() {
    let regions = [[1.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0, 0.0], [1.0, 0.0, 0.0, 0.0, 1.0]];
    check_pooled(ramp(&[2, 1, 2, 2]), &regions, [1, 1], 1.0, &[4.0, 1.0, 6.0]);
}

#[test]
fn corners_round_away_from_zero_at_a_tie() {
    check_pooled(ramp(&[1, 1, 1, 8]), &[[0.0, 0.0, 0.0, 5.0, 0.0]], [1, 1], 0.5, &[3.0]);
    // From -1 to 2, in two bins. From 0, the first would reach 1.
    check_pooled(ramp(&[1, 1, 1, 8]), &[[0.0, -1.0, 0.0, 4.0, 0.0]], [1, 2], 0.5, &[0.0, 2.0]);
}

#[test]
fn an_empty_bin_is_zero_and_a_region_is_at_least_one_texel() {
    let regions = [[0.0, 7.0, 0.0, 9.0, 0.0], [0.0, 1.0, 0.0, 0.0, -3.0], [5.0, 0.0, 0.0, 2.0, 0.0]];
    check_pooled(floats(&[1, 1, 1, 3], &[-1.0, -2.0, -3.0]), &regions, [1, 1], 1.0, &[0.0, -2.0, 0.0]);
}

#[test]
fn bin_edges_follow_ieee_rounding_at_every_width() {
    let regions: Vec<_> = (0..300).map(|last| [0.0, 0.0, 0.0, last as f32, 0.0]).collect();
    // The rising channel shows where a bin ends, and the falling one where it begins.
    let x = floats(&[1, 2, 1, 310], &(0..310).chain((0..310).rev()).map(|x| x as f32).collect::<Vec<_>>());
    for bins in [[1, 7], [1, 22], [1, 41]] {
        check_pooled(x.clone(), &regions, bins, 1.0, &pooled(&x, &regions, bins, 1.0));
    }
}

#[test]
fn many_regions_and_batches_match_the_reference() {
    let (x, noise) = (random(&[3, 6, 12, 15], 1), values(&random(&[700, 4], 2)));
    let region = |(index, at): (usize, &[f64])| {
        [(index % 3) as f64, at[0] * 30.0, at[1] * 30.0, 30.0 + at[2] * 40.0, 20.0 + at[3] * 40.0].map(|x| x as f32)
    };
    let regions: Vec<_> = noise.chunks(4).enumerate().map(region).collect();
    check_pooled(x.clone(), &regions, [3, 2], 0.25, &pooled(&x, &regions, [3, 2], 0.25));
}

#[test]
fn a_bin_may_cover_more_texels_than_a_loop_may_visit() {
    check_pooled(ramp(&[1, 1, 300, 300]), &[[0.0, 0.0, 0.0, 299.0, 299.0]], [1, 1], 1.0, &[89_999.0]);
}

#[test]
fn coordinates_are_not_half_floats() {
    // A half float cannot hold 2049.
    let mut row = vec![0.0; 2052];
    row[2049] = 1.0;
    let grid = floats(&[1, 1, 1, 2], &[2049.5 / 1026.0 - 1.0, 0.0]);
    let inputs = [floats(&[1, 1, 1, 2052], &row), floats(&[1, 5], &[0.0, 2049.0, 0.0, 2049.0, 0.0]), grid];
    let pool = model(&inputs, |g, x| g.node("MaxRoiPool", &x[..2], &[("pooled_shape", [1, 1].into())]));
    let sample = model(&inputs, |g, x| {
        let pads = g.constant(ints(&[0, 0, 1, 0, 0, 0, 0, 0]));
        let grid = g.node("Pad", &[x[2], pads], &[("mode", "edge".into())]);
        g.node("GridSample", &[x[0], grid], &[])
    });
    for mut options in backends() {
        options.precision = Precision::F16;
        assert_close(&run(&pool, &inputs, &options)[0], &[1, 1, 1, 1], &[1.0], 0.0, &options);
        assert_close(&run(&sample, &inputs, &options)[0], &[1, 1, 1, 2], &[1.0; 2], 1e-3, &options);
    }
}

#[test]
fn roi_align_of_a_ramp_is_its_value_at_the_middle_of_each_bin() {
    // The second region needs more samples than a shader's loop may take.
    let regions = [[10.0, 20.0, 17.0, 25.0], [2.0, 3.0, 590.0, 295.0]];
    let inputs = [ramp(&[2, 1, 300, 600]), floats(&[2, 4], regions.as_flattened()), ints(&[1, 0])];
    let middle = |bin: usize| {
        let [x1, y1, x2, y2] = regions[bin / 2].map(|corner| f64::from(corner) - 0.5);
        [180_000.0, 0.0][bin / 2] + (y1 + y2) / 2.0 * 600.0 + x1 + (x2 - x1) * [0.25, 0.75][bin % 2]
    };
    for samples in [0, 2] {
        let attributes = [("output_width", 2.into()), ("sampling_ratio", samples.into())];
        check(
            &operator("RoiAlign", &inputs, &[], &attributes),
            &inputs,
            &[2, 1, 1, 2],
            &[0, 1, 2, 3].map(middle),
            1e-4,
        );
    }
}
