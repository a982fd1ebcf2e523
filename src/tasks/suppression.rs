//! Reduces the many boxes that a detector gives for one object to a single one.

use super::geometry::{Bounds, overlap, ranking};
use super::results::Object;
use crate::picture::Crop;

/// Past this many of the best candidates, comparing each with all before it would take seconds.
const MAX_ORIENTED_CANDIDATES: usize = 4096;

fn by_score(candidates: &[Object]) -> impl Iterator<Item = usize> + use<> {
    ranking(&candidates.iter().map(|candidate| candidate.score).collect::<Vec<_>>(), f32::MIN)
}

/// The indices of the boxes that overlap no better one that is kept, best first. With `within_classes`, only boxes of the
/// same class count.
pub(super) fn greedy(candidates: &[Object], max_overlap: f32, within_classes: bool, most: usize) -> Vec<usize> {
    let mut kept: Vec<usize> = Vec::new();
    for index in by_score(candidates) {
        let own = &candidates[index];
        let hides = |other: &Object| {
            (!within_classes || other.index == own.index) && overlap(other.bounds, own.bounds) > max_overlap
        };
        if kept.len() < most && !kept.iter().any(|&other| hides(&candidates[other])) {
            kept.push(index);
        }
    }
    kept
}

/// The same for oriented boxes, as Ultralytics does it: any better box of the class counts, whether it is kept or not.
pub(super) fn oriented(candidates: &[Object], max_overlap: f32, most: usize) -> Vec<usize> {
    let order: Vec<usize> = by_score(candidates).take(MAX_ORIENTED_CANDIDATES).collect();
    let gaussians: Vec<_> = order.iter().map(|&index| candidates[index].rotated.map(Gaussian::of)).collect();
    let hides = |better: usize, own: usize| match (&gaussians[better], &gaussians[own]) {
        (Some(a), Some(b)) if candidates[order[better]].index == candidates[order[own]].index => {
            a.overlap(b) >= f64::from(max_overlap)
        }
        _ => false,
    };
    (0..order.len())
        .filter(|&own| !(0..own).any(|better| hides(better, own)))
        .map(|own| order[own])
        .take(most)
        .collect()
}

/// A rectangle's mean and covariance.
struct Gaussian {
    centre: [f64; 2],
    xx: f64,
    yy: f64,
    xy: f64,
}

impl Gaussian {
    fn of(rectangle: Crop) -> Self {
        let [along, across] = rectangle.size.map(|side| f64::from(side).powi(2) / 12.0);
        let (sin, cos) = (f64::from(rectangle.angle).sin(), f64::from(rectangle.angle).cos());
        Self {
            centre: rectangle.centre.map(f64::from),
            xx: along * cos * cos + across * sin * sin,
            yy: along * sin * sin + across * cos * cos,
            xy: (along - across) * sin * cos,
        }
    }

    fn determinant(&self) -> f64 {
        (self.xx * self.yy - self.xy * self.xy).max(1e-12)
    }

    /// ProbIoU, which is 1 minus the Hellinger distance (Llerena and others, 2021).
    fn overlap(&self, other: &Self) -> f64 {
        let [x, y] = [0, 1].map(|axis| self.centre[axis] - other.centre[axis]);
        let sum = Self { xx: self.xx + other.xx, yy: self.yy + other.yy, xy: self.xy + other.xy, ..*self };
        let of_means = (sum.yy * x * x - 2.0 * sum.xy * x * y + sum.xx * y * y) / (4.0 * sum.determinant());
        let of_shapes = (sum.determinant() / (4.0 * (self.determinant() * other.determinant()).sqrt())).ln() / 2.0;
        1.0 - (1.0 - (-(of_means + of_shapes).max(0.0)).exp()).sqrt()
    }
}

/// Replaces each group of overlapping boxes with their mean, weighted by their scores, as BlazeFace does. That shakes less
/// than the best box alone.
pub(super) fn blended(candidates: &[Object], max_overlap: f32, most: usize) -> Vec<Object> {
    let mut left: Vec<&Object> = by_score(candidates).map(|index| &candidates[index]).collect();
    let mut objects = Vec::new();
    while let Some((&best, others)) = left.split_first().filter(|_| objects.len() < most) {
        let (mut group, rest): (Vec<&Object>, _) =
            others.iter().partition(|other| overlap(best.bounds, other.bounds) > max_overlap);
        group.push(best);
        let total: f32 = group.iter().map(|member| member.score).sum();
        let mean = |number: &dyn Fn(&Object) -> f32| match total {
            0.0 => number(best),
            _ => group.iter().map(|member| member.score * number(member)).sum::<f32>() / total,
        };
        let bounds: Bounds = std::array::from_fn(|side| mean(&|member| member.bounds[side]));
        let point = |index: usize| std::array::from_fn(|axis| mean(&|member| member.points[index][axis]));
        objects.push(Object { bounds, points: (0..best.points.len()).map(point).collect(), ..best.clone() });
        left = rest;
    }
    objects
}
