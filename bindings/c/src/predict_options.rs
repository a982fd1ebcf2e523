//! The settings of a predictor.

use std::ffi::c_char;
use std::ptr::null;

use glownet::{Error, PredictOptions, Result, Task};

use crate::encoding::GlownetEncoding;
use crate::framing::fit;
use crate::options::GlownetOptions;
use crate::pointers::{array, choice, text};

/// The values of `task`: what a model finds in a picture.
#[repr(C)]
#[allow(dead_code)]
pub enum GlownetTask {
    /// The model's file decides. No predictor has this task.
    Auto = 0,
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

/// cbindgen:ignore
const TASKS: [Option<Task>; 8] = [
    None,
    Some(Task::Classify),
    Some(Task::Detect),
    Some(Task::Segment),
    Some(Task::Depth),
    Some(Task::Face),
    Some(Task::Hand),
    Some(Task::Pose),
];

pub(crate) fn task_number(task: Task) -> Result<u32> {
    let number = TASKS.iter().position(|&known| known == Some(task));
    number
        .map(|number| number as u32)
        .ok_or_else(|| Error::Unsupported(format!("the C interface has no task {task:?}")))
}

/// The settings of a predictor. The model's file decides whatever they leave unset. Start from
/// `glownet_predict_options`.
#[repr(C)]
pub struct GlownetPredictOptions {
    /// How its networks run.
    pub network: GlownetOptions,
    /// The least score of a result, in 0..1, if `has_min_score` is set.
    pub min_score: f32,
    pub has_min_score: bool,
    /// The most objects, or 0 for the default.
    pub max_objects: usize,
    /// How many classes a classifier gives, or 0 for the default.
    pub top: usize,
    /// A label in UTF-8 for each class, in place of the file's own, or null.
    pub labels: *const *const c_char,
    pub label_count: usize,
    /// How the model wants its colours, if its file does not say. For a quantised model these are the real numbers,
    /// and not the integers that stand for them.
    pub encoding: GlownetEncoding,
    /// A `GlownetFit`. With `GLOWNET_FIT_AUTO`, a picture is fitted as the model's makers do it.
    pub fit: u32,
    /// A `GlownetTask`, for a model whose file does not say what it does.
    pub task: u32,
    /// Whether a bundle also gives blendshapes, the face's matrix, gestures and the person's mask.
    pub details: bool,
    /// Whether a mask is read back into the prediction. Drawing a mask does not need that.
    pub reads_mask: bool,
}

/// The default settings of a predictor.
#[unsafe(export_name = "glownet_predict_options_v1")]
pub extern "C" fn glownet_predict_options() -> GlownetPredictOptions {
    let PredictOptions { details, reads_mask, .. } = PredictOptions::default();
    GlownetPredictOptions {
        network: GlownetOptions::default(),
        min_score: 0.0,
        has_min_score: false,
        max_objects: 0,
        top: 0,
        labels: null(),
        label_count: 0,
        encoding: GlownetEncoding::automatic(),
        fit: 0,
        task: 0,
        details,
        reads_mask,
    }
}

impl GlownetPredictOptions {
    pub(crate) unsafe fn read(&self) -> Result<PredictOptions> {
        let mut options = PredictOptions::default();
        options.network = unsafe { self.network.read() }?;
        options.min_score = self.has_min_score.then_some(self.min_score);
        options.max_objects = (self.max_objects > 0).then_some(self.max_objects);
        options.top = (self.top > 0).then_some(self.top);
        for &label in unsafe { array(self.labels, self.label_count, "labels") }? {
            options.labels.get_or_insert_default().push(unsafe { text(label, "a label") }?.to_owned());
        }
        options.encoding = self.encoding.read()?;
        options.fit = fit(self.fit)?;
        options.task = choice(self.task, &TASKS, "task")?;
        options.details = self.details;
        options.reads_mask = self.reads_mask;
        Ok(options)
    }
}
