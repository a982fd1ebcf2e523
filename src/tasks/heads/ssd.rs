//! The detectors of TensorFlow Lite and MediaPipe's model maker, with or without the suppression operator.

use super::candidates::{self, Table};
use super::head::{Found, Inspection, Setup};
use crate::base::error::{Result, bail, ensure};
use crate::import::description::Description;
use crate::import::tflite::{AnchorDecoding, BoxFormat, BoxKind, Metadata};
use crate::tasks::geometry::{Bounds, around, ranking};
use crate::tasks::options::Task;
use crate::tasks::results::Object;
use crate::tasks::shaders::TaskGraph;
use crate::tasks::step::floats;
use crate::tasks::suppression;

const MAX_OVERLAP: f32 = 0.3;
/// How the suppression operator gives a box.
const Y_FIRST_CORNERS: BoxFormat = BoxFormat { order: [1, 0, 3, 2], kind: BoxKind::Corners, is_in_pixels: false };

fn metadata<'a>(model: &Inspection<'a>) -> Option<&'a Metadata> {
    if let Description::Tflite(metadata) = model.description { Some(metadata) } else { None }
}

fn min_score(model: &Inspection) -> f32 {
    let stated = metadata(model).and_then(|metadata| metadata.outputs.iter().find_map(|output| output.min_score));
    model.options.min_score.or(stated).unwrap_or(model.options.min_object_score())
}

/// The indices of the outputs with the boxes, the classes, the scores and their count. Exporters order them differently.
fn suppressed_outputs(model: &Inspection) -> Option<[usize; 4]> {
    let graph = &model.model.graph;
    let from_operator = || {
        let node = graph.nodes.iter().find(|node| node.operator == "SelectDetections")?;
        let place =
            |result: usize| graph.outputs.iter().position(|&(value, _)| node.outputs.get(result) == Some(&Some(value)));
        Some([place(0)?, place(1)?, place(2)?, place(3)?])
    };
    let from_names = || {
        let outputs = &metadata(model).filter(|metadata| metadata.outputs.len() == graph.outputs.len())?.outputs;
        let place = |start: &str| outputs.iter().position(|output| output.name.starts_with(start));
        let boxes = outputs.iter().position(|output| output.box_format.is_some())?;
        Some([boxes, place("categor").or(place("class"))?, place("score")?, place("num")?])
    };
    from_operator().or_else(from_names)
}

fn decode_box(format: BoxFormat, numbers: &[f32; 4], [width, height]: [f32; 2]) -> Bounds {
    let scales = if format.is_in_pixels { [1.0; 4] } else { [width, height, width, height] };
    let [x, y, third, fourth] = [0, 1, 2, 3].map(|side| numbers[format.order[side]] * scales[side]);
    match format.kind {
        BoxKind::Corners => [x, y, third, fourth],
        BoxKind::CornerAndSize => [x, y, x + third, y + fourth],
        BoxKind::CentreAndSize => around([x, y], [third, fourth]),
    }
}

pub(super) fn with_suppression(model: &Inspection) -> Result<Option<Setup>> {
    let Some(places) = suppressed_outputs(model) else { return Ok(None) };
    let described = metadata(model).map_or(&[][..], |metadata| &metadata.outputs);
    let format = described.iter().find_map(|output| output.box_format).unwrap_or(Y_FIRST_CORNERS);
    let calibration = described.iter().find_map(|output| output.calibration.clone());
    let (least, most) = (min_score(model), model.options.max_boxes());
    // The outputs do not show how many classes there are.
    if let Some(own) = metadata(model).map(Metadata::labels).filter(|own| !own.is_empty()) {
        model.check_classes(own.len())?;
    }
    let given_labels = model.options.labels.as_ref().map_or(usize::MAX, Vec::len);

    let (graph, outputs) = TaskGraph::after(model.model)?;
    Ok(Some(Setup::new(Task::Detect, graph.build(&places.map(|place| outputs[place]))?, move |outputs, input| {
        let [boxes, classes, scores, count] = [0, 1, 2, 3].map(|place| floats(&outputs[place]));
        let (boxes, count) = (boxes.as_chunks().0, count.first().map_or(0, |&count| count as usize));
        ensure!(count <= boxes.len().min(classes.len()).min(scores.len()), "the model counts more boxes than it gives");
        if let Some(class) = classes[..count].iter().find(|&&class| class as usize >= given_labels) {
            bail!(InvalidInput, "the model has found class {class}, but there are {given_labels} labels");
        }
        let calibrated =
            |row: usize| calibration.as_ref().map_or(scores[row], |own| own.apply(classes[row] as usize, scores[row]));
        let scores: Vec<f32> = (0..count).map(calibrated).collect();
        let object = |row: usize| Object {
            index: classes[row] as usize,
            score: scores[row],
            bounds: decode_box(format, &boxes[row], input),
            ..Object::default()
        };
        Ok(Found::objects(ranking(&scores, least).take(most).map(object).collect()))
    })))
}

/// A raw box has y before x, and the height before the width.
fn decode_on_anchor(decoding: &AnchorDecoding, anchor: usize, raw: &[f32], input: [f32; 2]) -> Bounds {
    let anchor = decoding.anchors[anchor];
    let [x, y, width, height] = [0, 1, 2, 3].map(|index| raw[index ^ 1] / decoding.scales[index]);
    let factors = [width, height].map(|side| if decoding.has_log_sizes { f64::from(side).exp() as f32 } else { side });
    let centre = [0, 1].map(|axis| (anchor[axis] + [x, y][axis] * anchor[2 + axis]) * input[axis]);
    around(centre, [0, 1].map(|axis| factors[axis] * anchor[2 + axis] * input[axis]))
}

pub(super) fn with_anchors(model: &Inspection) -> Result<Option<Setup>> {
    let Some((metadata, decoding)) = metadata(model).and_then(|own| Some((own, own.anchors.clone()?))) else {
        return Ok(None);
    };
    let anchors = decoding.anchors.len();
    let columns = |place: usize| match model.shapes.get(place).map(|shape| &shape[..]) {
        Some(&[1, rows, columns]) if rows == anchors => columns,
        _ => 0,
    };
    let named = metadata.outputs.iter().position(|output| output.box_format.is_some()).filter(|&place| place < 2);
    // Some files list their outputs in another order than the graph has.
    let boxes =
        named.filter(|&place| columns(place) == 4 || columns(1 - place) != 4).unwrap_or(usize::from(columns(1) == 4));
    let scores = 1 - boxes;
    ensure!(
        columns(boxes) >= 4 && columns(scores) > 0,
        "its outputs do not have the {anchors} anchors of its metadata"
    );
    model.check_classes(columns(scores))?;
    let most = model.options.max_boxes();

    let (mut graph, mut outputs) = TaskGraph::after(model.model)?;
    if decoding.has_logits {
        outputs[scores] = graph.node("Sigmoid", &[outputs[scores]]);
    }
    let table =
        |place: usize| Table { value: outputs[place], anchors, columns: columns(place), has_anchors_last: false };
    let page = candidates::page(&mut graph, table(scores), table(boxes), min_score(model))?;
    let setup = Setup::new(Task::Detect, graph.build(&[page])?, move |pages, input| {
        let objects: Vec<Object> = candidates::rows(pages)
            .map(|row| {
                let bounds = decode_on_anchor(&decoding, row.anchor, row.details, input);
                Object { index: row.class, score: row.score, bounds, ..Object::default() }
            })
            .collect();
        let kept = suppression::greedy(&objects, MAX_OVERLAP, false, most);
        Ok(Found::objects(kept.into_iter().map(|index| objects[index].clone()).collect()))
    });
    Ok(Some(Setup { is_paged: true, ..setup }))
}
