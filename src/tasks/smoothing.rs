//! The 1€ filter (Casiez, Roussel and Vogel, 2012): it smooths points strongly while they are still, and hardly at all while
//! they move.

use std::f32::consts::TAU;

use super::geometry::{enclosing_points, size};

/// The cutoff frequency for a point at rest, in hertz.
const LEAST_CUTOFF: f32 = 0.05;
/// How much the cutoff rises for a speed of the object's own size in a second.
const CUTOFF_FOR_SPEED: f32 = 80.0;
const SPEED_CUTOFF: f32 = 1.0;
/// A speed well below this is mostly a camera's noise, and counts for less.
const NOISE_SPEED: f32 = 0.03;

#[derive(Clone, Copy)]
struct Coordinate {
    raw: f32,
    smooth: f32,
    speed: f32,
}

#[derive(Default)]
pub(super) struct PointFilter(Vec<Coordinate>);

/// The weight of a new sample in a low-pass filter.
fn weight(cutoff: f32, seconds: f32) -> f32 {
    1.0 / (1.0 + 1.0 / (TAU * cutoff * seconds))
}

impl PointFilter {
    /// Smooths points that come this long after the last ones.
    pub fn apply(&mut self, points: &mut [[f32; 3]], seconds: f32) {
        let [width, height] = size(enclosing_points(points));
        let (scale, numbers) = ((width + height) / 2.0, points.as_flattened_mut());
        if self.0.len() != numbers.len() || !scale.is_normal() {
            self.0 = numbers.iter().map(|&raw| Coordinate { raw, smooth: raw, speed: 0.0 }).collect();
            return;
        }
        for (number, Coordinate { raw, smooth, speed }) in numbers.iter_mut().zip(&mut self.0) {
            *speed += weight(SPEED_CUTOFF, seconds) * ((*number - *raw) / scale / seconds - *speed);
            let motion = speed.powi(2) / (speed.abs() + NOISE_SPEED);
            *smooth += weight(LEAST_CUTOFF + CUTOFF_FOR_SPEED * motion, seconds) * (*number - *smooth);
            (*raw, *number) = (*number, *smooth);
        }
    }
}
