//! The three kinds of landmark model, and how each one's outputs are decoded. Their files do not say any of this.

use crate::base::error::{Result, ensure};
use crate::base::template::glsl;
use crate::picture::{Crop, Encoding, Mapping};
use crate::runtime::model::Model;
use crate::tasks::geometry::{enclosing_points, sigmoid, turned};
use crate::tasks::masks::MapOutput;
use crate::tasks::options::Task;
use crate::tasks::results::{Class, MaskKind, Object};
use crate::tasks::shaders::{ShaderCall, TaskGraph, integer};

const HAND_POINTS: usize = 21;
/// A body's last six points only place the next crop.
const BODY_POINTS: usize = 39;
const PUBLIC_BODY_POINTS: usize = 33;
const LEAST_FACE_POINTS: usize = 468;
/// A hand's depths are in units of this share of x's.
const HAND_DEPTH_UNIT: f32 = 0.4;
/// A body's point is moved to the centre of mass of this many cells of its heat map on each side.
const HEAT_RADIUS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subject {
    Face,
    Hand,
    Body,
}

impl Subject {
    pub const ALL: [Self; 3] = [Self::Face, Self::Hand, Self::Body];

    /// What the names of its bundle's files begin with.
    pub fn name(self) -> &'static str {
        ["face", "hand", "pose"][self as usize]
    }

    pub fn task(self) -> Task {
        [Task::Face, Task::Hand, Task::Pose][self as usize]
    }

    /// How many a video usually shows.
    pub fn usual_count(self) -> usize {
        if self == Self::Hand { 2 } else { 1 }
    }

    /// For a detector without metadata. A landmark model without any takes 0..1.
    pub fn detector_encoding(self) -> Encoding {
        if self == Self::Hand { Encoding::UNIT } else { Encoding::SIGNED }
    }

    /// x, y and z. A body's point also has logits for being visible and for being in the crop.
    fn point_numbers(self) -> usize {
        if self == Self::Body { 5 } else { 3 }
    }
}

/// A landmark model whose first output has all its numbers: the presence, the handedness, the points and the points in metres.
pub(super) struct LandmarkModel {
    subject: Subject,
    pub model: Model,
    pub points: usize,
    pub map: Option<MapOutput>,
    pub labels: Vec<String>,
}

impl LandmarkModel {
    pub fn new(subject: Subject, model: &Model, with_mask: bool) -> Result<Self> {
        let counts =
            model.info().outputs.iter().map(|port| port.default_shape().map_or(0, |shape| shape.iter().product()));
        let counts: Vec<usize> = counts.collect();
        let points = counts.first().map_or(0, |count| count / subject.point_numbers());
        let fits = match (subject, &counts[..]) {
            (Subject::Face, [count, 1, ..]) => points >= LEAST_FACE_POINTS && *count == 3 * points,
            (Subject::Hand, _) => counts == [3 * HAND_POINTS, 1, 1, 3 * HAND_POINTS],
            (Subject::Body, &[count, 1, _, heat, world]) => {
                (count, world) == (5 * BODY_POINTS, 3 * BODY_POINTS) && heat == 64 * 64 * BODY_POINTS
            }
            _ => false,
        };
        ensure!(
            fits,
            "the outputs of its landmark model have {counts:?} numbers, unlike MediaPipe's for a {}",
            subject.name()
        );

        let (mut graph, outputs) = TaskGraph::after(model)?;
        let (row, labels) = match subject {
            Subject::Face => (graph.joined(&[outputs[1], outputs[1], outputs[0]])?, &["face"][..]),
            Subject::Hand => (graph.joined(&[outputs[1], outputs[2], outputs[0], outputs[3]])?, &["Left", "Right"][..]),
            Subject::Body => {
                let side = model.info().inputs[0].picture_layout().and_then(|layout| layout.width).unwrap_or(256);
                let heat = graph.channels_first(outputs[3]);
                let refined = graph.shader(ShaderCall {
                    template: glsl!("tasks/refine_points.glsl"),
                    inputs: &[("points", outputs[0]), ("heat", heat)],
                    uniforms: &[("side", (side as f32).into()), ("radius", integer(HEAT_RADIUS))],
                    shape: None,
                    iterations: Some((2 * HEAT_RADIUS + 2).pow(2)),
                });
                (graph.joined(&[outputs[1], outputs[1], refined, outputs[4]])?, &["person"][..])
            }
        };
        let mut results = vec![row];
        let map = (subject == Subject::Body && with_mask).then(|| {
            let logits = graph.channels_first(outputs[2]);
            results.push(graph.node("Sigmoid", &[logits]));
            MapOutput { index: 1, kind: MaskKind::Foreground, channels: 1 }
        });
        let labels = labels.iter().map(|&label| label.into()).collect();
        Ok(Self { subject, model: graph.build(&results)?, points, map, labels })
    }

    /// The object in a crop, with all its points.
    pub fn decode(&self, row: &[f32], mapping: &Mapping, crop: &Crop) -> Result<Object> {
        let numbers = self.subject.point_numbers();
        ensure!(row.len() >= 2 + self.points * numbers, "the landmark model gives fewer numbers than it declares");
        let (points, world) = row[2..].split_at(self.points * numbers);
        let depth_unit = if self.subject == Subject::Hand { HAND_DEPTH_UNIT } else { 1.0 };
        let upright = |&[x, y, z]: &[f32; 3]| {
            let [x, y] = turned([x, y], crop.angle);
            [x, y, z]
        };
        let mut object = Object {
            label: self.labels[0].clone(),
            score: if self.subject == Subject::Face { sigmoid(row[0]) } else { row[0] },
            points: points.chunks(numbers).map(|point| [point[0], point[1], point[2] / depth_unit]).collect(),
            visibility: points.chunks(numbers).filter_map(|point| point.get(3).copied().map(sigmoid)).collect(),
            world_points: world.as_chunks().0.iter().map(upright).collect(),
            ..Object::default()
        };
        if self.subject == Subject::Hand {
            let handedness = Class::new(usize::from(row[1] > 0.5), &self.labels, row[1].max(1.0 - row[1]));
            (object.index, object.label) = (handedness.index, handedness.label.clone());
            object.handedness = Some(handedness);
        }
        object.map_to_source(mapping);
        Ok(object)
    }

    /// Drops the points that only place the next crop, and encloses the others in the object's box.
    pub fn keep_public_points(&self, object: &mut Object) {
        if self.subject == Subject::Body {
            object.points.truncate(PUBLIC_BODY_POINTS);
            object.visibility.truncate(PUBLIC_BODY_POINTS);
            object.world_points.truncate(PUBLIC_BODY_POINTS);
        }
        object.bounds = enclosing_points(&object.points);
    }
}
