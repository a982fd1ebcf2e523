//! InstanceNormalization against a reference.

use glownet::Tensor;

use crate::support::*;

fn check_normalised(x: Tensor, tolerance: f64) {
    let (shape, channels) = (x.shape().to_vec(), x.shape()[1]);
    let (scale, bias) = (random(&[channels], 1), random(&[channels], 2));
    let mut expected = Vec::new();
    for (index, plane) in values(&x).chunks(shape[2..].iter().product()).enumerate() {
        let mean = plane.iter().sum::<f64>() / plane.len() as f64;
        let variance = plane.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / plane.len() as f64;
        let (scale, bias) = (values(&scale)[index % channels], values(&bias)[index % channels]);
        expected.extend(plane.iter().map(|x| (x - mean) / (variance + 1e-5).sqrt() * scale + bias));
    }
    let inputs = [x];
    check(&operator("InstanceNormalization", &inputs, &[scale, bias], &[]), &inputs, &shape, &expected, tolerance);
}

#[test]
fn matches_the_reference_at_any_rank_and_size() {
    for shape in [&[2, 5, 7, 9][..], &[1, 3, 300, 301], &[3, 18, 11], &[1, 2, 3, 4, 5], &[1, 4, 1, 1], &[1, 1, 3, 2500]]
    {
        check_normalised(random(shape, 3), 1e-5);
    }
}

#[test]
fn stays_right_when_the_mean_is_large_beside_the_spread() {
    let noise = random(&[1, 3, 120, 130], 4);
    let shifted: Vec<f32> = noise.as_f32().unwrap().iter().map(|x| x + 10_000.0).collect();
    // Floats near 10,000 are 0.001 apart, and the spread is 0.58. A variance from sums of squares would be all error.
    check_normalised(floats(noise.shape(), &shifted), 5e-3);
}

#[test]
fn stays_right_when_the_first_element_is_an_outlier() {
    let mut elements = random(&[1, 1, 200, 200], 5).as_f32().unwrap().to_vec();
    elements[0] = 1e6;
    check_normalised(floats(&[1, 1, 200, 200], &elements), 1e-5);
}
