//! A hand's gesture: one model embeds its landmarks, and one or two classify the embedding.

use crate::base::error::{Error, Result};
use crate::base::tensor::Tensor;
use crate::import::archive::Archive;
use crate::import::description::Description;
use crate::runtime::model::Model;
use crate::tasks::geometry::{enclosing_points, ranking, size};
use crate::tasks::results::{Class, Object};
use crate::tasks::shaders::TaskGraph;
use crate::tasks::step::{Context, Step, floats};

const CUSTOM: &str = "custom_gesture_classifier.tflite";
const CANNED: &str = "canned_gesture_classifier.tflite";
/// For a bundle whose built-in classifier has lost its metadata.
const CANNED_LABELS: [&str; 8] =
    ["None", "Closed_Fist", "Open_Palm", "Pointing_Up", "Thumb_Down", "Thumb_Up", "Victory", "ILoveYou"];

struct Classifier {
    step: Step,
    labels: Vec<String>,
}

pub(super) struct Gestures {
    embedder: Step,
    /// A later one is asked only if those before it see no gesture.
    classifiers: Vec<Classifier>,
}

/// Moves the wrist to the origin, and scales the longer side of the points' box to 1.
fn normalised(points: &[[f32; 3]], depth_factor: f32) -> Result<Tensor> {
    let [width, height] = size(enclosing_points(points));
    let factors = [1.0, 1.0, depth_factor].map(|factor| factor / (width.max(height) + 1e-5));
    let moved = points.iter().flat_map(|point| [0, 1, 2].map(|axis| (point[axis] - points[0][axis]) * factors[axis]));
    Tensor::from_f32(&[1, points.len(), 3], moved.collect())
}

impl Gestures {
    pub fn new(context: &Context, bundle: &Archive) -> Result<Self> {
        let load = |name: &str| {
            let model = Model::from_bytes(bundle.required(name)?).map_err(|error| error.within(name))?;
            let labels = match model.description.as_ref().as_ref().map_err(Error::clone)? {
                Description::Tflite(metadata) => metadata.labels().to_vec(),
                _ if name == CANNED => CANNED_LABELS.map(String::from).to_vec(),
                _ => Vec::new(),
            };
            let (graph, outputs) = TaskGraph::after(&model)?;
            Ok(Classifier { step: context.in_32_bits().step(&graph.build(&outputs)?, None)?, labels })
        };
        let names = [CUSTOM, CANNED].into_iter().filter(|name| bundle.file(name).is_some());
        Ok(Self {
            embedder: load("gesture_embedder.tflite")?.step,
            classifiers: names.map(load).collect::<Result<_>>()?,
        })
    }

    pub async fn of(&mut self, hand: &Object, [width, height]: [u32; 2]) -> Result<Option<Class>> {
        let rightness =
            hand.handedness.as_ref().map_or(0.5, |side| if side.index == 1 { side.score } else { 1.0 - side.score });
        // The embedder was trained on x and y in units of the picture's longer side, and on z in units of its width.
        let points = normalised(&hand.points, width.max(height) as f32 / width as f32)?;
        let inputs = [points, Tensor::from_f32(&[1, 1], vec![rightness])?, normalised(&hand.world_points, 1.0)?];
        let embedding = [self.embedder.run(&inputs).await?];
        let mut no_gesture = None;
        for Classifier { step, labels } in &mut self.classifiers {
            let scores = step.run(&embedding).await?;
            let best = ranking(floats(&scores), f32::MIN).next();
            match best.map(|index| Class::new(index, labels, floats(&scores)[index])) {
                Some(gesture) if gesture.is_gesture() => return Ok(Some(gesture)),
                other => no_gesture = no_gesture.or(other),
            }
        }
        Ok(no_gesture)
    }
}
