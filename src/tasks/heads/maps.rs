//! A segmenter or a depth model: a map with a score for each class, one class or one number at each pixel.

use super::head::{Found, Inspection, Setup};
use crate::base::error::{Result, bail};
use crate::import::description::Description;
use crate::picture::Axes;
use crate::tasks::masks::MapOutput;
use crate::tasks::options::Task;
use crate::tasks::results::MaskKind;
use crate::tasks::shaders::TaskGraph;

/// Whether a map has its channels last. The labels tell, or two equal sides do, or else it is laid out as the input is.
fn has_channels_last(model: &Inspection, shape: [usize; 3]) -> bool {
    match shape.map(|extent| extent == model.labels.len() || extent == 1) {
        [true, _, false] => false,
        [false, _, true] => true,
        _ if shape[0] == shape[1] && shape[1] != shape[2] => true,
        _ if shape[1] == shape[2] && shape[0] != shape[1] => false,
        _ => model.model.info().inputs[0].picture_layout().is_some_and(|layout| layout.axes == Axes::ChannelsLast),
    }
}

fn kind_of_one_channel(model: &Inspection) -> Result<MaskKind> {
    let port = &model.model.info().outputs[0];
    let is_depth = match model.description {
        _ if port.name == "predicted_depth" => true,
        Description::Hub(hub) => hub.architecture.as_ref().is_some_and(|name| name.ends_with("DepthEstimation")),
        Description::Ultralytics(metadata) => metadata.task.as_deref() == Some("depth"),
        _ => false,
    };
    let are_indices = port.quantisation.is_none() && port.dtype.is_some_and(|dtype| !dtype.is_float());
    Ok(match model.options.task {
        Some(Task::Depth) => MaskKind::Depth,
        None if is_depth => MaskKind::Depth,
        _ if are_indices => MaskKind::Classes,
        None if model.labels.is_empty() => {
            bail!(InvalidInput, "its map could be a mask or depth; give the option `task` as segment or depth")
        }
        _ => MaskKind::Foreground,
    })
}

pub(super) fn recognise(model: &Inspection) -> Result<Option<Setup>> {
    let ([channels, height, width], is_last) = match model.shapes.first().map(|shape| &shape[..]) {
        Some(&[1, height, width]) if model.shapes.len() == 1 => ([1, height, width], false),
        Some(&[1, a, b, c]) if has_channels_last(model, [a, b, c]) => ([c, a, b], true),
        Some(&[1, a, b, c]) => ([a, b, c], false),
        _ => return Ok(None),
    };
    // A detector's table of boxes has the rank of a map, but is far longer than it is wide.
    if height.max(width) > 8 * height.min(width) {
        return Ok(None);
    }
    let kind = if channels == 1 { kind_of_one_channel(model)? } else { MaskKind::Classes };
    if kind == MaskKind::Classes {
        model.check_is_stated("a segmenter")?;
    }
    if channels > 1 {
        model.check_classes(channels)?;
    }
    let (mut graph, outputs) = TaskGraph::after(model.model)?;
    let mut map = if is_last { graph.channels_first(outputs[0]) } else { outputs[0] };
    if model.shapes[0].len() == 3 {
        let axis = graph.list(&[1])?;
        map = graph.node("Unsqueeze", &[map, axis]);
    }
    let has_logits = match model.description {
        Description::Tflite(metadata) => metadata.needs_sigmoid,
        Description::Hub(_) => !model.gives_probabilities(),
        _ => false,
    };
    if kind == MaskKind::Foreground && has_logits {
        map = graph.node("Sigmoid", &[map]);
    }
    let task = if kind == MaskKind::Depth { Task::Depth } else { Task::Segment };
    let setup = Setup::new(task, graph.build(&[map])?, |_, _| Ok(Found::default()));
    Ok(Some(Setup { map: Some(MapOutput { index: 0, kind, channels }), ..setup }))
}
