//! Gives each object in a video a number that it keeps from frame to frame, and smooths its points.

use std::time::Duration;

use super::geometry::{Bounds, around, centre, diagonal, distance, enclosing_points, overlap, ranking, size};
use super::results::Object;
use super::smoothing::PointFilter;

/// An object that is hidden for longer than this gets a new number.
const MAX_OCCLUSION: Duration = Duration::from_millis(1500);
/// After a longer gap, an object's old points say nothing about its new ones.
const MAX_SMOOTHED_GAP: f32 = 0.25;
/// How far an object may be from where it was expected, in its own diagonals: at once, and more for each second unseen.
const REACH: f32 = 0.75;
const REACH_PER_SECOND: f32 = 1.0;
/// An unseen object is expected to keep its speed for this long.
const MAX_COASTING: f32 = 0.5;

#[derive(Default)]
struct Track {
    number: u32,
    class: usize,
    bounds: Bounds,
    /// In pixels a second.
    velocity: [f32; 2],
    seen: Duration,
    points: PointFilter,
    world_points: PointFilter,
}

impl Track {
    fn seconds_until(&self, time: Duration) -> f32 {
        time.saturating_sub(self.seen).as_secs_f32().max(1e-3)
    }

    /// How well a box continues this track. It is negative if it cannot.
    fn affinity(&self, bounds: Bounds, time: Duration) -> f32 {
        let (seconds, last) = (self.seconds_until(time), centre(self.bounds));
        let expected = [0, 1].map(|axis| last[axis] + self.velocity[axis] * seconds.min(MAX_COASTING));
        let (own, other) = (diagonal(self.bounds), diagonal(bounds));
        let nearness = 1.0 - distance(expected, centre(bounds)) / (own * (REACH + REACH_PER_SECOND * seconds));
        let has_like_size = own.max(other) < 2.5 * own.min(other);
        if nearness > 0.0 && has_like_size {
            nearness + overlap(around(expected, size(self.bounds)), bounds)
        } else {
            -1.0
        }
    }

    fn continue_with(&mut self, object: &mut Object, time: Duration) {
        let (seconds, from, to) = (self.seconds_until(time), centre(self.bounds), centre(object.bounds));
        self.velocity = [0, 1].map(|axis| 0.7 * self.velocity[axis] + 0.3 * (to[axis] - from[axis]) / seconds);
        (self.bounds, self.seen) = (object.bounds, time);
        if seconds > MAX_SMOOTHED_GAP {
            (self.points, self.world_points) = Default::default();
        }
        self.points.apply(&mut object.points, seconds);
        self.world_points.apply(&mut object.world_points, seconds);
        object.track = Some(self.number);
    }
}

#[derive(Default)]
pub(super) struct Tracker {
    tracks: Vec<Track>,
    last_number: u32,
}

impl Tracker {
    /// Ends all tracks. Later ones get new numbers.
    pub fn forget(&mut self) {
        self.tracks.clear();
    }

    /// With `are_landmarks`, a box follows the smoothed points, and a class does not count, since a hand's side can flicker.
    pub fn update(&mut self, objects: &mut [Object], time: Duration, are_landmarks: bool) {
        self.tracks.retain(|track| time.saturating_sub(track.seen) <= MAX_OCCLUSION);
        let mut affinities = Vec::new();
        for track in &self.tracks {
            let may_continue = |object: &Object| are_landmarks || object.index == track.class;
            let affinity =
                |object: &Object| if may_continue(object) { track.affinity(object.bounds, time) } else { -1.0 };
            affinities.extend(objects.iter().map(affinity));
        }
        let (count, mut is_taken) = (objects.len(), vec![false; self.tracks.len()]);
        for pair in ranking(&affinities, 0.0) {
            let (track, object) = (pair / count, &mut objects[pair % count]);
            if object.track.is_none() && !std::mem::replace(&mut is_taken[track], true) {
                self.tracks[track].continue_with(object, time);
            }
        }
        for object in objects {
            if object.track.is_none() {
                self.last_number = self.last_number.wrapping_add(1);
                let mut track =
                    Track { number: self.last_number, class: object.index, bounds: object.bounds, ..Track::default() };
                track.continue_with(object, time);
                self.tracks.push(track);
            }
            if are_landmarks {
                object.bounds = enclosing_points(&object.points);
            }
        }
    }
}
