//! DETR and its relatives, which give a few hundred boxes that need no suppression.

use super::head::{Found, Inspection, Setup, softmax};
use crate::base::error::{Result, bail};
use crate::import::description::Description;
use crate::tasks::geometry::{around, ranking, sigmoid};
use crate::tasks::options::Task;
use crate::tasks::results::Object;
use crate::tasks::shaders::TaskGraph;
use crate::tasks::step::floats;

pub(super) fn recognise(model: &Inspection) -> Result<Option<Setup>> {
    let info = model.model.info();
    let (Ok(logits), Ok(boxes)) = (info.output_index("logits"), info.output_index("pred_boxes")) else {
        return Ok(None);
    };
    let (&[1, queries, columns], &[1, rows, 4]) = (&model.shapes[logits][..], &model.shapes[boxes][..]) else {
        return Ok(None);
    };
    // The original has a softmax over one more class, which stands for no object. Later ones have a sigmoid for each class.
    let labels = if let Description::Hub(hub) = model.description { &hub.labels[..] } else { model.labels };
    let has_softmax = columns == labels.len() + 1;
    if queries != rows || labels.is_empty() {
        bail!(InvalidInput, "it needs its config.json or the option `labels`, to tell how its scores are made");
    }
    model.check_classes(columns - usize::from(has_softmax))?;
    let (least, most) = (model.options.min_object_score(), model.options.max_boxes());

    let (graph, outputs) = TaskGraph::after(model.model)?;
    Ok(Some(Setup::new(
        Task::Detect,
        graph.build(&[outputs[logits], outputs[boxes]])?,
        move |outputs, [width, height]| {
            let (logits, boxes) = (floats(&outputs[0]), floats(&outputs[1]).as_chunks().0);
            let best_alone = |row: &[f32]| {
                let scores = softmax(row);
                let best = ranking(&scores[..columns - 1], 0.0).next();
                (0..columns).map(move |class| if Some(class) == best { scores[class] } else { f32::NAN })
            };
            let scores: Vec<f32> = match has_softmax {
                true => logits.chunks(columns).flat_map(best_alone).collect(),
                false => logits.iter().copied().map(sigmoid).collect(),
            };
            let object = |place: usize| {
                let &[x, y, across, down] = boxes.get(place / columns)?;
                let bounds = around([x * width, y * height], [across * width, down * height]);
                Some(Object { index: place % columns, score: scores[place], bounds, ..Object::default() })
            };
            Ok(Found::objects(ranking(&scores, least).take(most).filter_map(object).collect()))
        },
    )))
}
