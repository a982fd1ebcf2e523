//! Asks for the shapes that a model leaves open, with an example that the model accepts.

use glownet::{Dim, Limits, Model, Options, Port, Tensor};

/// What free axes are tried at: common sides of pictures, heights of lines of text, and lengths of sound.
const EXTENTS: [usize; 17] = [256, 224, 128, 64, 48, 32, 16, 8, 1, 3, 112, 320, 384, 512, 518, 640, 16_000];

type Shapes = Vec<Option<Vec<usize>>>;

pub fn ask_for_shapes(model: &Model, given: &Shapes, values: &[Option<Tensor>]) -> String {
    let open = model.info().complete_shapes(given).iter().position(Option::is_none).unwrap_or_default();
    let port = &model.info().inputs[open];
    match EXTENTS.iter().find_map(|&extent| flags_that_plan(model, given.clone(), values, extent)) {
        Some(flags) => format!("input {port} needs a shape, such as {}", flags.join(" ")),
        None => format!("input {port} needs a shape; give it as --shape {}=AxBx...", port.name.escape_debug()),
    }
}

/// The flags that give each open axis this extent, if the model can be planned with them.
fn flags_that_plan(model: &Model, mut given: Shapes, values: &[Option<Tensor>], extent: usize) -> Option<Vec<String>> {
    let (info, mut flags) = (model.info(), Vec::new());
    while let Some(open) = info.complete_shapes(&given).iter().position(Option::is_none) {
        let (port, shape) = (&info.inputs[open], example(&info.inputs[open], extent));
        let extents: Vec<String> = shape.iter().map(usize::to_string).collect();
        flags.push(format!("--shape {}={}", port.name.escape_debug(), extents.join("x")));
        given[open] = Some(shape);
    }
    let shapes: Vec<Vec<usize>> = info.complete_shapes(&given).into_iter().flatten().collect();
    let shapes: Vec<&[usize]> = shapes.iter().map(Vec::as_slice).collect();
    model.plan_with(&shapes, values, &Options::default(), &Limits::minimum()).is_ok().then_some(flags)
}

/// A batch of one, with the channels that the model's first layer takes, and `extent` on all other free axes.
fn example(port: &Port, extent: usize) -> Vec<usize> {
    let channels = port.picture_layout().and_then(|layout| layout.channels);
    let Some(dims) = &port.shape else { return vec![1, channels.unwrap_or(3), extent, extent] };
    let is_last = port.picture_layout().is_some_and(|layout| layout.axes == glownet::Axes::ChannelsLast);
    let channel_axis = (dims.len() == 4).then_some(if is_last { 3 } else { 1 });
    let chosen = |(axis, dim): (usize, &Dim)| match *dim {
        Dim::Fixed(fixed) => fixed,
        _ if axis == 0 => 1,
        _ => channels.filter(|_| Some(axis) == channel_axis).unwrap_or(extent),
    };
    dims.iter().enumerate().map(chosen).collect()
}
