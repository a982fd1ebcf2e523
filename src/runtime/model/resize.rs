//! A model at other input shapes than its file was saved with.

use std::collections::HashMap;
use std::sync::Arc;

use super::Model;
use crate::base::error::{Error, Result, bail};
use crate::base::tensor::element_count;
use crate::compile::Composed;
use crate::graph::{Dim, Graph, Node, Port};
use crate::plan::Request;

pub(super) fn resized(model: &Model, inputs: &[(&str, &[usize])]) -> Result<Model> {
    let mut resized = model.clone();
    for (place, &(name, shape)) in inputs.iter().enumerate() {
        let index = model.info.input_index(name)?;
        if inputs[..place].iter().any(|(earlier, _)| *earlier == name) {
            bail!(InvalidInput, "input {name:?} is given twice");
        }
        check_shape(model, index, shape)?;
        let port = &mut Arc::make_mut(&mut resized.info).inputs[index];
        port.shape = Some(fixed(shape));
        Arc::make_mut(&mut resized.graph).inputs[index].1 = port.clone();
    }
    if resized.info.inputs == model.info.inputs {
        return Ok(resized);
    }

    let checked =
        output_shapes(&resized, &resized.graph).and_then(|shapes| check_reshapes(model, &resized).map(|()| shapes));
    let shapes = checked.map_err(|error| match error {
        Error::InvalidModel(cause) => {
            let ports: Vec<String> = resized.info.inputs.iter().map(Port::to_string).collect();
            Error::InvalidInput(format!("the model cannot be resized to take {}: {cause}", ports.join(", ")))
        }
        error => error,
    })?;
    for (index, port) in Arc::make_mut(&mut resized.info).outputs.iter_mut().enumerate() {
        match &shapes {
            Some(shapes) => port.shape = Some(fixed(&shapes[index])),
            None => port.shape.iter_mut().for_each(|dims| dims.fill(Dim::Free(String::new()))),
        }
        Arc::make_mut(&mut resized.graph).outputs[index].1 = port.clone();
    }
    Ok(resized)
}

fn fixed(shape: &[usize]) -> Vec<Dim> {
    shape.iter().copied().map(Dim::Fixed).collect()
}

fn check_shape(model: &Model, input: usize, shape: &[usize]) -> Result<()> {
    let port = &model.info.inputs[input];
    element_count(shape).map_err(|error| error.within(format_args!("input {:?}", port.name)))?;
    if shape.contains(&0) {
        bail!(InvalidInput, "input {port} cannot be resized to the empty shape {shape:?}");
    }
    let Some(declared) = port.shape.as_ref().filter(|_| model.allows_resizing) else {
        return model.check_input(input, &model.input_spec_for(input, shape));
    };
    if declared.len() != shape.len() {
        bail!(InvalidInput, "input {port} cannot be resized to {shape:?}, which has another number of axes");
    }
    // A convolution takes further channels for further groups, so a picture in the wrong layout could run.
    let keeps_channels = match declared[..] {
        [_, _, _, Dim::Fixed(channels @ 1..=4)] => shape[3] == channels,
        [_, Dim::Fixed(3), _, _] => shape[1] == 3,
        _ => true,
    };
    if !keeps_channels {
        bail!(InvalidInput, "input {port} cannot be resized to {shape:?}, which has another number of channels");
    }
    Ok(())
}

/// The shapes of a graph's outputs, for the model's declared inputs. It is `None` if only a run can tell: an input has
/// a free axis or decides a shape, or the graph has a step on the host.
fn output_shapes(model: &Model, graph: &Graph) -> Result<Option<Vec<Vec<usize>>>> {
    let mut input_specs = Vec::new();
    for (index, port) in model.info.inputs.iter().enumerate() {
        let extent = |dim: &Dim| if let Dim::Fixed(extent) = dim { Some(*extent) } else { None };
        let shape: Option<Vec<usize>> = port.shape.as_ref().and_then(|dims| dims.iter().map(extent).collect());
        let Some(shape) = shape else { return Ok(None) };
        input_specs.push(model.input_spec_for(index, &shape));
    }
    match Composed::new(graph, &input_specs, &Request::default()) {
        Ok(composed) => {
            Ok(composed.outputs(graph).ok().map(|all| all.iter().map(|one| one.shape().to_vec()).collect()))
        }
        // A shape depends on an input's elements, which only a run has.
        Err(Error::InvalidInput(_)) => Ok(None),
        Err(error) => Err(error),
    }
}

/// A reshape to a constant takes any input with the right number of elements, such as one whose sides are swapped, and
/// then scrambles its rows. So each must treat the new shape as it treated the saved one.
fn check_reshapes(saved: &Model, resized: &Model) -> Result<()> {
    let constants: HashMap<_, _> = resized.graph.constants.iter().map(|(value, tensor)| (*value, tensor)).collect();
    let (mut reshapes, mut probe) = (Vec::new(), Graph { outputs: Vec::new(), ..Graph::clone(&resized.graph) });
    for node in resized.graph.nodes.iter().filter(|node| node.operator == "Reshape") {
        if let ([Some(input), Some(shape)], [Some(output)]) = (&node.inputs[..], &node.outputs[..])
            && let Some(shape) = constants.get(shape)
        {
            reshapes.push((node, shape.values().any(|extent| extent < 0.0)));
            probe.outputs.extend([*input, *output].map(|value| (value, Port::new(String::new(), None, None))));
        }
    }
    if reshapes.is_empty() {
        return Ok(());
    }
    probe.prune();
    // The saved model's free axes take their new extents.
    let mut earlier = resized.clone();
    for (port, saved) in Arc::make_mut(&mut earlier.info).inputs.iter_mut().zip(&saved.info.inputs) {
        let pairs = port.shape.iter_mut().flatten().zip(saved.shape.iter().flatten());
        pairs.filter(|(_, saved)| matches!(saved, Dim::Fixed(_))).for_each(|(dim, saved)| *dim = saved.clone());
    }
    let (Ok(Some(before)), Some(after)) = (output_shapes(&earlier, &probe), output_shapes(resized, &probe)?) else {
        return Ok(());
    };
    for (((node, has_open_axis), before), after) in reshapes.into_iter().zip(before.chunks(2)).zip(after.chunks(2)) {
        let [before, after] = [before, after].map(|shapes| Reshaping { from: &shapes[0], to: &shapes[1] });
        if before.from != after.from && !(has_open_axis && after.keeps_axes_like(before)) {
            return Err(after.refusal(node, before));
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Reshaping<'a> {
    from: &'a [usize],
    to: &'a [usize],
}

impl Reshaping<'_> {
    /// Whether the result's axis `output` starts where the input's axis `input` does.
    fn aligns(self, input: usize, output: usize) -> bool {
        self.from.iter().take(input).product::<usize>() == self.to.iter().take(output).product::<usize>()
    }

    /// Whether each of the result's axes that started at one of the input's still does.
    fn keeps_axes_like(self, before: Self) -> bool {
        (0..before.to.len()).all(|output| {
            let inputs: Vec<usize> = (0..=before.from.len()).filter(|&input| before.aligns(input, output)).collect();
            inputs.is_empty() || inputs.iter().any(|&input| self.aligns(input, output))
        })
    }

    fn refusal(self, node: &Node, before: Self) -> Error {
        let (from, to, saved) = (self.from, self.to, before.from);
        Error::InvalidModel(format!(
            "{node}: its constant shape is for {saved:?}, and would scramble {from:?} into {to:?}"
        ))
    }
}
