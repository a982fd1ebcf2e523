//! Ultralytics' detectors, from YOLOv5 to YOLO26: boxes, with masks, keypoints or an angle.

use super::candidates::{self, Table};
use super::head::{Found, Inspection, Setup};
use crate::base::error::{Error, Result, bail};
use crate::base::tensor::Tensor;
use crate::import::description::{Description, Ultralytics};
use crate::picture::{Axes, Crop};
use crate::tasks::geometry::{around, ranking};
use crate::tasks::masks::MapOutput;
use crate::tasks::options::Task;
use crate::tasks::results::{MaskKind, Object};
use crate::tasks::shaders::TaskGraph;
use crate::tasks::step::floats;
use crate::tasks::suppression;

const MIN_SCORE: f32 = 0.25;
const MAX_OVERLAP: f32 = 0.7;

/// The numbers that follow a box and its scores.
#[derive(Clone, Copy, PartialEq)]
enum Extra {
    Nothing,
    MaskWeights(usize),
    /// How many there are, and the numbers of each: x, y, and perhaps a visibility.
    Keypoints([usize; 2]),
    Angle,
}

impl Extra {
    fn columns(self) -> usize {
        match self {
            Self::Nothing => 0,
            Self::MaskWeights(count) => count,
            Self::Keypoints([count, numbers]) => count * numbers,
            Self::Angle => 1,
        }
    }
}

/// How a model's table is laid out.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// A column for each anchor: its centre and size, and a score for each class.
    Raw,
    /// A row for each anchor, with an objectness before the scores.
    V5,
    /// A row for each object: its corners, its score and its class. An oriented box has a centre and a size.
    EndToEnd,
}

#[derive(Clone, Copy)]
struct Decoder {
    form: Form,
    extra: Extra,
    /// Positions are fractions of the input, and not its pixels.
    is_normalised: bool,
    least: f32,
    most: usize,
}

impl Decoder {
    fn object(&self, index: usize, score: f32, sides: &[f32], extra: &[f32], input: [f32; 2]) -> Object {
        let scale = if self.is_normalised { input } else { [1.0; 2] };
        let point = |pair: &[f32]| [pair[0] * scale[0], pair[1] * scale[1]];
        let (first, second) = (point(sides), point(&sides[2..]));
        let corners = [first[0], first[1], second[0], second[1]];
        let bounds = if self.form == Form::EndToEnd { corners } else { around(first, second) };
        let mut object = Object { index, score, bounds, ..Object::default() };
        match self.extra {
            Extra::Angle => object.rotated = Some(Crop::new(first, second).rotated(extra[0])),
            Extra::Keypoints([_, numbers]) => {
                object.points = extra.chunks(numbers).map(point).map(|[x, y]| [x, y, 0.0]).collect();
                object.visibility = extra.chunks(numbers).filter_map(|keypoint| keypoint.get(2).copied()).collect();
            }
            Extra::Nothing | Extra::MaskWeights(_) => {}
        }
        object
    }

    fn decode(&self, outputs: &[Tensor], input: [f32; 2]) -> Found {
        let (mut objects, mut extras) = (Vec::new(), Vec::new());
        if self.form == Form::EndToEnd {
            for row in floats(&outputs[0]).chunks_exact(6 + self.extra.columns()) {
                objects.push(self.object(row[5] as usize, row[4], row, &row[6..], input));
                extras.push(&row[6..]);
            }
        } else {
            for row in candidates::rows(outputs) {
                objects.push(self.object(row.class, row.score, row.details, &row.details[4..], input));
                extras.push(&row.details[4..]);
            }
        }
        let kept = match (self.form, self.extra) {
            (Form::EndToEnd, _) => ranking(&objects.iter().map(|object| object.score).collect::<Vec<_>>(), self.least)
                .take(self.most)
                .collect(),
            (_, Extra::Angle) => suppression::oriented(&objects, MAX_OVERLAP, self.most),
            _ => suppression::greedy(&objects, MAX_OVERLAP, true, self.most),
        };
        let with_masks = kept.iter().filter(|_| matches!(self.extra, Extra::MaskWeights(_)));
        let mask_weights = with_masks.map(|&index| extras[index].to_vec()).collect();
        Found { mask_weights, ..Found::objects(kept.into_iter().map(|index| objects[index].clone()).collect()) }
    }
}

fn unknown_head(model: &Inspection) -> Error {
    Error::Unsupported(format!("its outputs {:?} do not fit its metadata's task and classes", model.shapes))
}

fn extra(model: &Inspection, metadata: &Ultralytics, prototypes: Option<usize>) -> Result<Extra> {
    Ok(match (metadata.task.as_deref(), prototypes, metadata.keypoints) {
        (None | Some("segment"), Some(channels), _) => Extra::MaskWeights(channels),
        (None | Some("detect"), ..) => Extra::Nothing,
        (Some("pose"), _, Some(shape @ [_, 2 | 3])) => Extra::Keypoints(shape),
        (Some("obb"), ..) => Extra::Angle,
        _ => return Err(unknown_head(model)),
    })
}

pub(super) fn recognise(model: &Inspection) -> Result<Option<Setup>> {
    let Description::Ultralytics(metadata) = model.description else { return Ok(None) };
    let of_rank = |rank: usize| model.shapes.iter().position(|shape| shape.len() == rank && shape[0] == 1);
    if !metadata.gives_boxes() {
        return Ok(None);
    }
    let table = of_rank(3).ok_or_else(|| unknown_head(model))?;
    let classes = metadata.labels.len();
    model.check_classes(classes)?;
    let has_channels_last =
        model.model.info().inputs[0].picture_layout().is_some_and(|layout| layout.axes == Axes::ChannelsLast);
    let prototypes = of_rank(4).map(|place| (place, model.shapes[place][if has_channels_last { 3 } else { 1 }]));
    let extra = extra(model, metadata, prototypes.map(|(_, channels)| channels))?;

    let ([first, second], more) = ([1, 2].map(|axis| model.shapes[table][axis]), extra.columns());
    // With one class, a row of YOLOv5's has as many numbers as an end-to-end one. Only later versions state a task.
    let may_be_end_to_end = metadata.is_end_to_end.unwrap_or(metadata.task.is_some());
    let form = match () {
        _ if classes == 0 => bail!(InvalidModel, "its metadata names no class"),
        _ if second == 6 + more && may_be_end_to_end => Form::EndToEnd,
        _ if first == 4 + classes + more => Form::Raw,
        _ if second == 5 + classes + more => Form::V5,
        _ => return Err(unknown_head(model)),
    };
    let decoder = Decoder {
        form,
        extra,
        is_normalised: metadata.is_tflite && (form != Form::EndToEnd || has_channels_last),
        least: model.options.min_score.unwrap_or(MIN_SCORE),
        most: model.options.max_boxes(),
    };

    let (mut graph, outputs) = TaskGraph::after(model.model)?;
    let mut results = vec![outputs[table]];
    if form != Form::EndToEnd {
        let [columns, anchors] = if form == Form::Raw { [first, second] } else { [second, first] };
        let whole = Table { value: outputs[table], anchors, columns, has_anchors_last: form == Form::Raw };
        let mut scores = whole.part(&mut graph, columns - more - classes..columns - more)?;
        if form == Form::V5 {
            let objectness = whole.part(&mut graph, 4..5)?;
            scores.value = graph.node("Mul", &[scores.value, objectness.value]);
        }
        let parts = [whole.part(&mut graph, 0..4)?.value, whole.part(&mut graph, columns - more..columns)?.value];
        let value = graph.graph.node("Concat", &parts, &[("axis", (whole.column_axis() as i64).into())]);
        results[0] = candidates::page(&mut graph, scores, Table { value, columns: 4 + more, ..whole }, decoder.least)?;
    }
    let prototypes = prototypes.filter(|_| matches!(extra, Extra::MaskWeights(_)));
    if let Some((place, _)) = prototypes {
        if model.model.info().operators.contains_key("NonMaxSuppression") {
            bail!(Unsupported, "a model with masks cannot have its suppression inside; export it without `nms=True`");
        }
        results.push(if has_channels_last { graph.channels_first(outputs[place]) } else { outputs[place] });
    }
    let setup =
        Setup::new(Task::Detect, graph.build(&results)?, move |outputs, input| Ok(decoder.decode(outputs, input)));
    let map = prototypes.map(|(_, channels)| MapOutput { index: 1, kind: MaskKind::Objects, channels });
    Ok(Some(Setup { map, is_paged: form != Form::EndToEnd, ..setup }))
}
