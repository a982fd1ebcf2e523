//! Sin, Cos and Tan of every size of angle.

use std::f64::consts::FRAC_PI_2;

use crate::support::*;

/// Several angles of each exponent and sign, and those that lie closest to a multiple of a quarter turn.
fn angles() -> Vec<f32> {
    let noise = values(&random(&[16], 1));
    let of_each_size = (-20..127).flat_map(|power| noise.iter().map(move |x| (x + x.signum()) * 2f64.powi(power)));
    let near_axes = (1..2000).map(|quarters| f64::from(quarters) * FRAC_PI_2);
    let hardest = [16_367_173.0 * 2f64.powi(72), 10_741_887.0 * 2f64.powi(11), 400.0, 400.000_03, f32::MAX.into()];
    let not_finite = [f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    of_each_size.chain(near_axes).chain(hardest).chain(not_finite).map(|angle| angle as f32).collect()
}

#[test]
fn every_finite_angle_keeps_six_digits_and_any_other_gives_nan() {
    let angles = angles();
    let x = [floats(&[angles.len()], &angles)];
    for (name, function) in [("Sin", f64::sin as fn(f64) -> f64), ("Cos", f64::cos), ("Tan", f64::tan)] {
        for options in backends() {
            let results = values(&run(&operator(name, &x, &[], &[]), &x, &options)[0]);
            for (&angle, result) in angles.iter().zip(results) {
                let expected = function(angle.into());
                let is_right = if angle.is_finite() { (result / expected - 1.0).abs() < 1e-6 } else { result.is_nan() };
                assert!(is_right, "{name}({angle}) is {result}, not {expected}");
            }
        }
    }
}
