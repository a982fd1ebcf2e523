//! Boxes and points in a plane.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::results::Object;
use crate::picture::{Crop, Mapping};

/// Left, top, right and bottom.
pub(super) type Bounds = [f32; 4];

pub(super) fn around([x, y]: [f32; 2], [width, height]: [f32; 2]) -> Bounds {
    [x - width / 2.0, y - height / 2.0, x + width / 2.0, y + height / 2.0]
}

pub(super) fn enclosing(points: impl IntoIterator<Item = [f32; 2]>) -> Bounds {
    let grow =
        |[left, top, right, bottom]: Bounds, [x, y]: [f32; 2]| [left.min(x), top.min(y), right.max(x), bottom.max(y)];
    points.into_iter().fold([f32::MAX, f32::MAX, f32::MIN, f32::MIN], grow)
}

pub(super) fn enclosing_points(points: &[[f32; 3]]) -> Bounds {
    enclosing(points.iter().map(|&point| flat(point)))
}

pub(super) fn centre([left, top, right, bottom]: Bounds) -> [f32; 2] {
    [(left + right) / 2.0, (top + bottom) / 2.0]
}

pub(super) fn size([left, top, right, bottom]: Bounds) -> [f32; 2] {
    [right - left, bottom - top]
}

pub(super) fn diagonal(bounds: Bounds) -> f32 {
    distance(size(bounds), [0.0; 2])
}

pub(super) fn flat([x, y, _]: [f32; 3]) -> [f32; 2] {
    [x, y]
}

pub(super) fn distance(a: [f32; 2], b: [f32; 2]) -> f32 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}

/// Turns a point clockwise about the origin.
pub(super) fn turned([x, y]: [f32; 2], angle: f32) -> [f32; 2] {
    let (sin, cos) = (f64::from(angle).sin() as f32, f64::from(angle).cos() as f32);
    [x * cos - y * sin, x * sin + y * cos]
}

/// How far the line from `a` to `b` is turned clockwise from pointing right.
pub(super) fn direction(a: [f32; 2], b: [f32; 2]) -> f32 {
    (b[1] - a[1]).atan2(b[0] - a[0])
}

/// Clockwise from the top left.
pub(super) fn corners(rectangle: &Crop) -> [[f32; 2]; 4] {
    let [width, height] = rectangle.size;
    [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]].map(|[x, y]| {
        let [x, y] = turned([x * width, y * height], rectangle.angle);
        [rectangle.centre[0] + x, rectangle.centre[1] + y]
    })
}

/// The intersection over the union.
pub(super) fn overlap(a: Bounds, b: Bounds) -> f32 {
    let area = |bounds: Bounds| size(bounds).map(|side| side.max(0.0)).iter().product::<f32>();
    let both = area([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]);
    if both > 0.0 { both / (area(a) + area(b) - both) } else { 0.0 }
}

pub(super) fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + f64::from(-logit).exp() as f32)
}

/// The indices of the scores that are at least `least`, from the best to the worst.
pub(super) fn ranking(scores: &[f32], least: f32) -> impl Iterator<Item = usize> + use<> {
    // Flipping these bits makes a float's order that of an integer.
    let key = |score: f32| score.to_bits() as i32 ^ ((score.to_bits() as i32 >> 31) as u32 >> 1) as i32;
    let good = scores.iter().enumerate().filter(|&(_, &score)| score >= least);
    let mut heap: BinaryHeap<_> = good.map(|(index, &score)| (key(score), Reverse(index))).collect();
    std::iter::from_fn(move || heap.pop().map(|(_, Reverse(index))| index))
}

impl Object {
    /// Takes it from the pixels of a model's input to those of the source.
    pub(super) fn map_to_source(&mut self, mapping: &Mapping) {
        let to_source = |point| mapping.to_source(point);
        let rectangle = self.rotated.unwrap_or(Crop::new(centre(self.bounds), size(self.bounds)));
        let [a, b, c, d] = corners(&rectangle).map(to_source);
        self.bounds = enclosing([a, b, c, d]);
        if let Some(rotated) = &mut self.rotated {
            *rotated = Crop::new(to_source(rotated.centre), [distance(a, b), distance(a, d)]).rotated(direction(a, b));
        }
        let scale = distance(to_source([0.0; 2]), to_source([1000.0, 0.0])) / 1000.0;
        for point in &mut self.points {
            let [x, y] = to_source(flat(*point));
            *point = [x, y, point[2] * scale];
        }
    }
}
