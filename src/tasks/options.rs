//! What a caller can say about a prediction. A model's file decides whatever is left unsaid.

use crate::base::error::{Result, bail};
use crate::base::names::named;
use crate::picture::{Encoding, Fit};
use crate::target::Options;

/// More than any detector's makers keep, and few enough for a shader to loop over their masks.
const MAX_OBJECTS: usize = 1000;

/// What a model finds in a picture.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Task {
    /// The classes of the whole picture.
    Classify,
    /// Objects with boxes. Some models add keypoints, a rotation or a mask.
    Detect,
    /// A mask of the foreground, or of classes.
    Segment,
    /// A map of depth.
    Depth,
    /// The landmarks of faces.
    Face,
    /// The landmarks of hands.
    Hand,
    /// The landmarks of bodies.
    Pose,
}

named!(
    Task, "task", "classify" => Classify, "detect" => Detect, "segment" => Segment, "depth" => Depth, "face" => Face,
    "hand" => Hand, "pose" => Pose
);

/// The settings of a [`Predictor`](crate::Predictor).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PredictOptions {
    /// How its networks run.
    pub network: Options,
    /// The least score of a result, in 0..1. The default is the file's own, or 0.25 for Ultralytics' detectors, 0.5 for
    /// other objects and 0 for classes.
    pub min_score: Option<f32>,
    /// The most objects, up to 1,000. The default is 300 boxes, or landmarks for 10 objects in a photo. In a video it is
    /// two hands, one face or one body, since the detector runs in every frame that has fewer.
    pub max_objects: Option<usize>,
    /// How many classes a classifier gives. The default is 5.
    pub top: Option<usize>,
    /// A label for each class, in place of the file's own.
    pub labels: Option<Vec<String>>,
    /// How the model wants its colours, if its file does not say.
    pub encoding: Encoding,
    /// How a picture is fitted to the model, in place of the way that its makers do it.
    pub fit: Option<Fit>,
    /// What the model does, if its file does not say.
    pub task: Option<Task>,
    /// Whether a bundle also gives blendshapes, the face's matrix, gestures and the person's mask. It does by default.
    pub details: bool,
    /// Whether a mask is read back into [`Prediction::mask`](crate::Prediction::mask). It is by default. Drawing a mask does
    /// not need that.
    pub reads_mask: bool,
}

impl Default for PredictOptions {
    fn default() -> Self {
        Self {
            network: Options::default(),
            min_score: None,
            max_objects: None,
            top: None,
            labels: None,
            encoding: Encoding::AUTO,
            fit: None,
            task: None,
            details: true,
            reads_mask: true,
        }
    }
}

impl PredictOptions {
    pub(super) fn check(&self) -> Result<()> {
        if self.min_score.is_some_and(|score| !(0.0..=1.0).contains(&score)) {
            bail!(InvalidInput, "the least score must lie in 0..1");
        }
        if self.top == Some(0) || self.max_objects.is_some_and(|count| !(1..=MAX_OBJECTS).contains(&count)) {
            bail!(InvalidInput, "a prediction has at least 1 class, and 1 to {MAX_OBJECTS} objects");
        }
        self.encoding.check()
    }

    pub(super) fn min_object_score(&self) -> f32 {
        self.min_score.unwrap_or(0.5)
    }

    pub(super) fn max_boxes(&self) -> usize {
        self.max_objects.unwrap_or(300)
    }
}
