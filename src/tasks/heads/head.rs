//! What a head is told about a model, and what it gives back.

use crate::base::error::{Result, bail};
use crate::base::tensor::Tensor;
use crate::import::description::Description;
use crate::picture::{Fit, Resize};
use crate::runtime::model::Model;
use crate::tasks::masks::MapOutput;
use crate::tasks::options::{PredictOptions, Task};
use crate::tasks::results::{Class, Object};

/// These pass probabilities on unchanged, or nearly so.
const KEEP_PROBABILITIES: [&str; 10] = [
    "Reshape",
    "Squeeze",
    "Unsqueeze",
    "Flatten",
    "Identity",
    "Transpose",
    "Cast",
    "Resize",
    "QuantizeLinear",
    "DequantizeLinear",
];

/// All that is known of a model before it runs.
pub(in crate::tasks) struct Inspection<'a> {
    pub model: &'a Model,
    pub description: &'a Description,
    /// The shape of each output for a photo. It is empty if only a run can tell.
    pub shapes: Vec<Vec<usize>>,
    /// The caller's labels, or else the file's.
    pub labels: &'a [String],
    pub options: &'a PredictOptions,
}

/// What a head has found, in the pixels of the model's input and without labels.
#[derive(Default)]
pub(in crate::tasks) struct Found {
    pub classes: Vec<Class>,
    pub objects: Vec<Object>,
    /// For each object that has a mask, the weights of the map's channels.
    pub mask_weights: Vec<Vec<f32>>,
}

impl Found {
    pub fn objects(objects: Vec<Object>) -> Self {
        Self { objects, ..Self::default() }
    }
}

/// Decodes the outputs that are read back, for an input of this width and height.
pub(in crate::tasks) type Head = Box<dyn Fn(&[Tensor], [f32; 2]) -> Result<Found>>;

/// How a model is run and decoded.
pub(in crate::tasks) struct Setup {
    pub task: Task,
    /// The model, with the part of its decoding that is done on the GPU.
    pub model: Model,
    pub head: Head,
    /// The output that stays on the GPU to become a mask.
    pub map: Option<MapOutput>,
    /// The first output is one page of [candidates](super::candidates), and the last input says which.
    pub is_paged: bool,
    /// For a file that does not say how a picture is fitted.
    pub resize: Resize,
    /// For a file that has no labels.
    pub label: Option<&'static str>,
}

impl Setup {
    pub fn new(task: Task, model: Model, head: impl Fn(&[Tensor], [f32; 2]) -> Result<Found> + 'static) -> Self {
        Self {
            task,
            model,
            head: Box::new(head),
            map: None,
            is_paged: false,
            resize: Resize::Fit(Fit::Stretch),
            label: None,
        }
    }
}

impl Inspection<'_> {
    /// Fails if there are labels, but not one for each class.
    pub fn check_classes(&self, classes: usize) -> Result<()> {
        if !self.labels.is_empty() && self.labels.len() != classes {
            bail!(InvalidInput, "the model has {classes} classes, but there are {} labels", self.labels.len());
        }
        Ok(())
    }

    /// A bare output could as well be an embedding or a picture, so somebody must have said that it is neither.
    pub fn check_is_stated(&self, guess: &str) -> Result<()> {
        let has_head = matches!(self.description, Description::Hub(hub) if hub.has_head);
        if !has_head && self.labels.is_empty() && self.options.task.is_none() {
            bail!(
                InvalidInput,
                "its file does not say what it does; if it is {guess}, give the option `labels` or `task`"
            );
        }
        Ok(())
    }

    /// Whether the first output comes from a softmax or a sigmoid.
    pub fn gives_probabilities(&self) -> bool {
        let graph = &self.model.graph;
        let mut value = graph.outputs.first().map(|&(value, _)| value);
        for node in graph.nodes.iter().rev() {
            if value.is_some() && node.outputs.contains(&value) {
                if !KEEP_PROBABILITIES.contains(&&node.operator[..]) {
                    return node.is("Softmax") || node.is("Sigmoid");
                }
                value = node.input(0);
            }
        }
        false
    }
}

pub(super) fn softmax(logits: &[f32]) -> Vec<f32> {
    let highest = logits.iter().copied().fold(f32::MIN, f32::max);
    let powers = || logits.iter().map(|logit| f64::from(logit - highest).exp());
    let sum: f64 = powers().sum();
    powers().map(|power| (power / sum) as f32).collect()
}
