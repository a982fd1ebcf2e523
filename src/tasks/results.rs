//! What a predictor finds. Positions are in the source's pixels, with `(0, 0)` at its top left corner.

use crate::base::names::named;
use crate::base::tensor::Tensor;
use crate::picture::Crop;

/// The results for one picture. A list that the model's task does not have is empty.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// The source's width and height.
    pub size: [u32; 2],
    /// The classes of the whole picture, best first.
    pub classes: Vec<Class>,
    /// The objects, best first.
    pub objects: Vec<Object>,
    /// A number for each pixel. A model that has a mask for each object gives none if it finds no object.
    pub mask: Option<Mask>,
}

/// One of a model's classes, with its score.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Class {
    /// Its place among the model's classes.
    pub index: usize,
    /// Its name, or its index as text if it has none. It comes from the model's file, so treat it as untrusted text.
    pub label: String,
    /// How sure the model is, in 0..1.
    pub score: f32,
}

impl Class {
    pub(super) fn new(index: usize, labels: &[String], score: f32) -> Self {
        Self { index, label: label(labels, index), score }
    }

    /// A classifier of gestures has one class for a hand that makes none.
    pub(super) fn is_gesture(&self) -> bool {
        !self.label.eq_ignore_ascii_case("none")
    }
}

pub(super) fn label(labels: &[String], index: usize) -> String {
    labels.get(index).filter(|label| !label.is_empty()).cloned().unwrap_or_else(|| index.to_string())
}

/// Something that a model has found in a picture.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Object {
    /// The index of its class.
    pub index: usize,
    /// As [`Class::label`]. A hand's is `Left` or `Right`.
    pub label: String,
    /// How sure the model is that it is there, in 0..1.
    pub score: f32,
    /// Its box as left, top, right and bottom, within the picture.
    pub bounds: [f32; 4],
    /// Its own rectangle, from a model of oriented boxes. `bounds` then encloses that.
    pub rotated: Option<Crop>,
    /// Its keypoints or landmarks as x, y and z. A smaller z is nearer to the camera, in the units of x. It is 0 if the
    /// model does not tell. A point may lie outside the picture.
    pub points: Vec<[f32; 3]>,
    /// For each point of a body, how likely it is to be seen, in 0..1.
    pub visibility: Vec<f32>,
    /// The points of a hand or a body in metres, around its middle or its hips.
    pub world_points: Vec<[f32; 3]>,
    /// Which hand it is, and how sure the model is of that.
    pub handedness: Option<Class>,
    /// A hand's gesture, from a gesture bundle.
    pub gesture: Option<Class>,
    /// How strongly a face shows each of 52 expressions.
    pub blendshapes: Vec<Class>,
    /// The column-major matrix that places MediaPipe's canonical face, which is in centimetres, before a camera. That
    /// camera looks along negative z, and has a vertical field of view of 63 degrees.
    pub matrix: Option<[f32; 16]>,
    /// In a video, a number that stays with the object from frame to frame. Numbers start at 1.
    pub track: Option<u32>,
}

/// What a mask's numbers mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MaskKind {
    /// How surely a pixel belongs to the foreground, in 0..1.
    Foreground,
    /// The index of a pixel's class, for [`Predictor::labels`](crate::Predictor::labels).
    Classes,
    /// 0 for the background, and otherwise 1 more than an index into [`Prediction::objects`]. The better object gets a
    /// pixel that two share.
    Objects,
    /// Depth in the model's own unit. Most models give larger numbers for nearer things.
    Depth,
}

named!(MaskKind, "mask", "foreground" => Foreground, "classes" => Classes, "objects" => Objects, "depth" => Depth);

/// A number for each pixel of the source.
#[derive(Debug, Clone, PartialEq)]
pub struct Mask {
    pub(super) kind: MaskKind,
    pub(super) numbers: Tensor,
}

impl Mask {
    /// What its numbers mean.
    pub fn kind(&self) -> MaskKind {
        self.kind
    }

    /// The numbers, row by row from the top. They have the width and height of [`Prediction::size`].
    pub fn values(&self) -> &[f32] {
        self.numbers.as_f32().unwrap_or_default()
    }
}
