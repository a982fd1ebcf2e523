//! A classifier: one score for each class.

use super::head::{Found, Inspection, Setup, softmax};
use crate::base::error::Result;
use crate::import::description::Description;
use crate::tasks::geometry::{ranking, sigmoid};
use crate::tasks::options::Task;
use crate::tasks::results::Class;
use crate::tasks::shaders::TaskGraph;
use crate::tasks::step::floats;

/// Such as the mean of an ensemble's softmaxes. Logits are all but never like this.
fn is_distribution(numbers: &[f32]) -> bool {
    numbers.iter().all(|&number| number >= 0.0) && (numbers.iter().sum::<f32>() - 1.0).abs() < 1e-4
}

pub(super) fn recognise(model: &Inspection) -> Result<Option<Setup>> {
    let [shape] = &model.shapes[..] else { return Ok(None) };
    let count: usize = shape.iter().product();
    if !shape.contains(&count) {
        return Ok(None);
    }
    model.check_is_stated("a classifier")?;
    model.check_classes(count)?;
    let described = if let Description::Tflite(metadata) = model.description { metadata.outputs.first() } else { None };
    let calibration = described.and_then(|output| output.calibration.clone());
    // The metadata's threshold and calibration are for the scores as they are.
    let has_logits = described.is_none() && !model.gives_probabilities();
    let is_bare = matches!(model.description, Description::Bare);
    let are_independent = count == 1 || matches!(model.description, Description::Hub(hub) if hub.is_multi_label);
    let least = model.options.min_score.or(described.and_then(|output| output.min_score)).unwrap_or(f32::MIN);
    let top = model.options.top.unwrap_or(5);

    let (graph, outputs) = TaskGraph::after(model.model)?;
    Ok(Some(Setup::new(Task::Classify, graph.build(&outputs)?, move |outputs, _| {
        let numbers = floats(&outputs[0]);
        let scores = match &calibration {
            Some(calibration) => (0..numbers.len()).map(|class| calibration.apply(class, numbers[class])).collect(),
            None if has_logits && are_independent => numbers.iter().copied().map(sigmoid).collect(),
            None if is_bare && is_distribution(numbers) => numbers.to_vec(),
            None if has_logits => softmax(numbers),
            None => numbers.to_vec(),
        };
        let classes = ranking(&scores, least).take(top).map(|index| Class::new(index, &[], scores[index])).collect();
        Ok(Found { classes, ..Found::default() })
    })))
}
