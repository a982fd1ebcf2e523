//! Where a landmark model looks. Each was trained on crops that are placed in one way, so these numbers belong to the models.

use std::f32::consts::{FRAC_PI_2, TAU};

use super::subject::Subject;
use crate::picture::Crop;
use crate::tasks::geometry::{Bounds, centre, direction, distance, enclosing, enclosing_points, flat, size, turned};
use crate::tasks::results::Object;

/// The wrist and the first two joints of each finger, which move least.
const PALM_POINTS: [usize; 12] = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18];
/// MediaPipe turns a hand's first crop by 90 radians, where degrees were meant. This is that angle, less whole turns. The
/// landmark model copes with the tilt, and with the same crop a photo gets the same points as in MediaPipe.
const FIRST_HAND_ANGLE: f32 = 90.0 - 14.0 * TAU;
/// A crop outside these sizes, in pixels, holds nothing to be found.
const SIDES: std::ops::Range<f32> = 2.0..65_536.0;

/// A square around a rectangle, `scale` times its longer side, and moved towards its top by `lift` times its height.
fn square(middle: [f32; 2], [width, height]: [f32; 2], angle: f32, scale: f32, lift: f32) -> Option<Crop> {
    let [x, y] = turned([0.0, -lift * height], angle);
    let crop = Crop::new([middle[0] + x, middle[1] + y], [scale * width.max(height); 2]).rotated(angle);
    let is_near = crop.centre.iter().chain([&angle]).all(|number| number.abs() < SIDES.end);
    (is_near && SIDES.contains(&crop.size[0])).then_some(crop)
}

fn level_face(bounds: Bounds, left_eye: [f32; 3], right_eye: [f32; 3]) -> Option<Crop> {
    square(centre(bounds), size(bounds), direction(flat(left_eye), flat(right_eye)), 1.5, 0.0)
}

/// The angle at which the line from `a` to `b` points upwards in the crop.
fn upright(a: [f32; 2], b: [f32; 2]) -> f32 {
    direction(a, b) + FRAC_PI_2
}

/// `top` lies on the circle around the hips that holds the whole body.
fn upright_body(hips: [f32; 3], top: [f32; 3]) -> Option<Crop> {
    let (hips, top) = (flat(hips), flat(top));
    square(hips, [2.0 * distance(hips, top); 2], upright(hips, top), 1.25, 0.0)
}

/// From a detection.
pub(super) fn first(subject: Subject, Object { bounds, points, .. }: &Object) -> Option<Crop> {
    let &[a, b, c] = points.first_chunk()?;
    match subject {
        Subject::Face => level_face(*bounds, a, b),
        Subject::Hand => {
            square(centre(*bounds), size(*bounds), direction(flat(a), flat(c)) + FIRST_HAND_ANGLE, 2.6, 0.5)
        }
        Subject::Body => upright_body(a, b),
    }
}

/// From all the landmarks of the frame before.
pub(super) fn next(subject: Subject, points: &[[f32; 3]]) -> Option<Crop> {
    match subject {
        Subject::Face => level_face(enclosing_points(points), points[33], points[263]),
        Subject::Hand => {
            let knuckles = [0, 1].map(|axis| (points[5][axis] + 2.0 * points[9][axis] + points[13][axis]) / 4.0);
            let angle = upright(flat(points[0]), knuckles);
            let palm = enclosing(PALM_POINTS.map(|index| turned(flat(points[index]), -angle)));
            square(turned(centre(palm), angle), size(palm), angle, 2.0, 0.1)
        }
        Subject::Body => upright_body(points[33], points[34]),
    }
}
