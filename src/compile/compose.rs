//! Composes a graph's operators into primitives, with its picture inputs padded to a size that the model accepts.
//!
//! ONNX files do not say that they need sides in multiples of 8 or 32, so such sizes are tried in turn.

use super::boundary::StageIo;
use super::wide;
use super::wide::Bounds;
use crate::base::error::{Error, Result};
use crate::graph::{Attribute, Dim, Graph, Item, Port, ValueId};
use crate::ir::{Interval, Ir, Origin, Value};
use crate::ops::lower;
use crate::picture::{Axes, PictureAxes};
use crate::plan::{Drawing, Goal, InputLocation, InputSpec, OutputMode, Padded, Request, Stage, StageBoundary, Style};

const MAX_MULTIPLE: usize = 256;
/// Below this, a side and what a model has rounded it up to can be in proportion by chance.
const SMALL_SIDE: usize = 64;

/// Gives the padded length of a picture's side, where the model does not fix it.
type PadSide<'a> = &'a dyn Fn(usize) -> usize;

/// One stage of a graph, as primitives.
pub(crate) struct Composed {
    pub ir: Ir,
    /// The graph's outputs or, if there is a boundary, the values that the plan computes for it.
    pub(super) results: Vec<Value>,
    pub(super) boundary: Option<StageBoundary>,
    /// The width and height of the first picture among the inputs, without its padding.
    pub(super) given: Option<[usize; 2]>,
    /// For each output, the blurred source that it is drawn over.
    pub backdrops: Vec<Option<Value>>,
    /// The width and height of the first picture among the inputs, with its padding.
    pub padded: Option<[usize; 2]>,
    pub(super) bounds: Bounds,
    /// For each result of 64-bit integers, the interval that they lie in, if it is known.
    pub(super) intervals: Vec<Option<Interval>>,
}

/// A stage whose inputs have their primitives.
struct StageStart<'a> {
    ir: Ir,
    /// A value for each of the stage's inputs.
    inputs: &'a [Value],
    /// The graph's values that those inputs stand for.
    items: Vec<(ValueId, Item<Value>)>,
    /// The indices of the graph's nodes that have yet to run.
    places: &'a [usize],
    goal: Goal,
}

/// What a picture's sides may need to be multiples of, in rising order: powers of two, times the odd part of any
/// stride.
pub(crate) fn multiples(graph: &Graph) -> Vec<usize> {
    let mut odd_parts = [false; MAX_MULTIPLE + 1];
    let mut note = |strides: &[i64]| {
        for &stride in strides.iter().filter(|stride| (1..=MAX_MULTIPLE as i64).contains(stride)) {
            odd_parts[(stride >> stride.trailing_zeros()) as usize] = true;
        }
    };
    note(&[1]);
    for node in &graph.nodes {
        match node.attributes.get("strides").or(node.attributes.get("blocksize")) {
            Some(Attribute::Ints(strides)) => note(strides),
            Some(Attribute::Int(stride)) => note(&[*stride]),
            // A pixel shuffle written as Reshape and Transpose hides its stride in shapes. Assume 3, the usual odd one.
            _ if matches!(node.attributes.get("perm"), Some(Attribute::Ints(order)) if order.len() == 6) => note(&[3]),
            _ => {}
        }
    }
    (1..=MAX_MULTIPLE).filter(|multiple| odd_parts[multiple >> multiple.trailing_zeros()]).collect()
}

fn is_free(port: &Port, axis: usize) -> bool {
    !matches!(port.shape.as_ref().and_then(|shape| shape.get(axis)), Some(Dim::Fixed(_)))
}

/// A picture's width and height, with `pad_side` applied to those that the model leaves free.
fn padded_sides(input_spec: &InputSpec, port: &Port, pad_side: PadSide) -> Option<[usize; 2]> {
    let height = input_spec.picture?.height;
    Some(
        [height + 1, height]
            .map(|axis| if is_free(port, axis) { pad_side(input_spec.shape[axis]) } else { input_spec.shape[axis] }),
    )
}

impl Composed {
    pub fn new(graph: &Graph, input_specs: &[InputSpec], request: &Request) -> Result<Self> {
        if let Some(stage) = &request.stage {
            return Self::later_stage(graph, input_specs, request, stage);
        }
        Self::padded_as_needed(graph, input_specs, request).map_err(|error| match error {
            Error::InvalidModel(cause) => diagnose_size(graph, input_specs, cause),
            error => error,
        })
    }

    /// The graph's outputs, if one stage computes them all.
    pub fn outputs(&self, graph: &Graph) -> Result<&[Value]> {
        let Some(boundary) = &self.boundary else { return Ok(&self.results) };
        let cause = "the model has a step on the host, so only a run gives the shapes of its outputs";
        Err(boundary.name_host_node(graph, Error::Unsupported(cause.into())))
    }

    /// With the least padding that the model accepts, and that keeps each drawn output in proportion to the input.
    pub fn padded_as_needed(graph: &Graph, input_specs: &[InputSpec], request: &Request) -> Result<Self> {
        let mut first: Option<Result<Self>> = None;
        let mut tried = Vec::new();
        for multiple in multiples(graph) {
            let pad_side = |side: usize| side.next_multiple_of(multiple);
            let sizes: Vec<_> = input_specs
                .iter()
                .zip(&graph.inputs)
                .map(|(input_spec, input)| padded_sides(input_spec, &input.1, &pad_side))
                .collect();
            if multiple > 1 && sizes == tried {
                continue;
            }
            tried = sizes;
            match Self::padded_to(graph, input_specs, request, multiple) {
                Ok(composed) if composed.draws_in_proportion(graph, input_specs, request, multiple) => {
                    return Ok(composed);
                }
                Ok(composed) if !matches!(first, Some(Ok(_))) => first = Some(Ok(composed)),
                Ok(_) => {}
                Err(error @ Error::InvalidModel(_)) => drop(first.get_or_insert(Err(error))),
                Err(error) => return first.unwrap_or(Err(error)),
            }
        }
        first.unwrap_or_else(|| Self::with_sides(graph, input_specs, request, &|side| side))
    }

    pub fn padded_to(graph: &Graph, input_specs: &[InputSpec], request: &Request, multiple: usize) -> Result<Self> {
        Self::with_sides(graph, input_specs, request, &|side| side.next_multiple_of(multiple))
    }

    fn with_sides(graph: &Graph, input_specs: &[InputSpec], request: &Request, pad_side: PadSide) -> Result<Self> {
        let (mut ir, mut inputs, mut padded) = (Ir::default(), Vec::new(), None);
        for (index, (input_spec, (_, port))) in input_specs.iter().zip(&graph.inputs).enumerate() {
            ir.origin = Origin { index: graph.nodes.len(), label: format!("input {:?}", port.name).into() };
            let sides = padded_sides(input_spec, port, pad_side);
            padded = padded.or(sides);
            inputs.push(input(&mut ir, index, input_spec, sides).map_err(|error| error.within(&ir.origin.label))?);
        }
        // These come first, with the other passes that read the host's textures.
        let mut backdrops = Vec::new();
        for output in 0..graph.outputs.len() {
            backdrops.push(match request.output_mode(output) {
                OutputMode::Drawn(Drawing { style: Style::Cutout { source, blurred: Some(size), .. }, .. }) => {
                    Some(ir.blurred(source, size)?)
                }
                _ => None,
            });
        }
        let items = graph.inputs.iter().zip(&inputs).map(|((value, _), input)| (*value, Item::Tensor(*input)));
        let given = input_specs.iter().find_map(InputSpec::sides);
        let goal = Goal::Model(given.zip(padded).map(|(given, padded)| Padded { given, padded }));
        let stage = StageStart {
            ir,
            inputs: &inputs,
            items: items.collect(),
            places: &Vec::from_iter(0..graph.nodes.len()),
            goal,
        };
        Ok(Self { backdrops, ..Self::lowered(graph, input_specs, request, stage)? })
    }

    fn later_stage(graph: &Graph, input_specs: &[InputSpec], request: &Request, stage: &Stage) -> Result<Self> {
        let (mut ir, mut inputs) = (Ir::default(), Vec::new());
        ir.origin = Origin { index: graph.nodes.len(), label: "a value from before".into() };
        for (index, input_spec) in input_specs.iter().enumerate() {
            inputs.push(input(&mut ir, index, input_spec, None)?);
        }
        let items = stage.given.iter().map(|(value, item)| (*value, item.map(|&index| inputs[index])));
        let stage =
            StageStart { ir, inputs: &inputs, items: items.collect(), places: &stage.node_indices, goal: stage.goal };
        Self::lowered(graph, input_specs, request, stage)
    }

    fn lowered(graph: &Graph, input_specs: &[InputSpec], request: &Request, stage: StageStart) -> Result<Self> {
        let StageStart { mut ir, inputs, items, places, goal } = stage;
        let mut lowering = lower(&mut ir, graph, items, places)?;
        let mut io = StageIo { ir: &mut ir, input_specs, inputs, results: Vec::new() };
        let placement = wide::place_operators(graph, places, &mut lowering, request, &mut io)?;
        #[cfg(not(target_arch = "wasm32"))]
        if request.has_probes {
            super::named_values::attach_probes(io.ir, graph, &lowering)?;
        }
        let boundary = StageBoundary::new(graph, lowering, request, goal, placement.passes_input_through, &mut io)?;
        let results = io.results;

        // A loop's results come back as its inputs, and their intervals would grow with each iteration.
        let may_return = matches!(goal, Goal::Body { .. }) && boundary.as_ref().is_some_and(StageBoundary::is_last);
        let intervals = results.iter().map(|&result| placement.interval_of(result).filter(|_| !may_return)).collect();
        let sides = if let Goal::Model(sides) = goal { sides } else { None };
        let (given, padded) = sides.map(|sides| (sides.given, sides.padded)).unzip();
        let backdrops = vec![None; graph.outputs.len()];
        Ok(Self { ir, results, boundary, given, backdrops, padded, bounds: placement.bounds, intervals })
    }

    /// For each drawn output, its size divided by the input's, if that is a simple ratio.
    fn scales(&self, request: &Request) -> Vec<Option<f64>> {
        let mut scales = Vec::new();
        for (output_mode, result) in request.output_modes.iter().zip(&self.results).filter(|_| self.boundary.is_none())
        {
            if let (OutputMode::Drawn(drawing), Some(input)) = (output_mode, self.padded) {
                let axes = PictureAxes::of_output(result.shape(), drawing.axes, Some(input));
                scales.push(axes.ok().and_then(|axes| axes.scale(result.shape(), input)));
            }
        }
        scales
    }

    fn draws_in_proportion(
        &self,
        graph: &Graph,
        input_specs: &[InputSpec],
        request: &Request,
        multiple: usize,
    ) -> bool {
        let scales = self.scales(request);
        let is_sure = multiple == 1 && self.padded.is_none_or(|[width, height]| width.max(height) >= SMALL_SIDE);
        if scales.is_empty() || scales.contains(&None) || is_sure {
            return !scales.contains(&None);
        }
        // An output of fixed size, or a tiny one, can be in proportion by chance, and a single pixel may be accepted
        // only because it broadcasts. Neither holds at twice the size.
        let doubled = Self::with_sides(graph, input_specs, request, &|side| 2 * side.next_multiple_of(multiple));
        doubled
            .map_or_else(|error| !matches!(error, Error::InvalidModel(_)), |doubled| doubled.scales(request) == scales)
    }
}

fn input(ir: &mut Ir, index: usize, input_spec: &InputSpec, padded: Option<[usize; 2]>) -> Result<Value> {
    let picture = input_spec.picture.zip(padded);
    if let (Some(sampled), Some((axes, sides))) = (input_spec.sampled, picture) {
        return ir.sampled(sampled, axes, (input_spec.dtype, &input_spec.shape), sides);
    }
    if let (InputLocation::Constant, Some(tensor)) = (input_spec.place, &input_spec.elements) {
        ir.shape_inputs.insert(index);
        return ir.weight(tensor.clone());
    }
    let input = ir.input(index, input_spec.dtype, &input_spec.shape, input_spec.elements.as_ref())?;
    ir.nodes[input.id].needs_gpu = input_spec.place == InputLocation::Gpu && input.count() > 0;
    picture.map_or(Ok(input), |(axes, sides)| ir.extended(input, axes, sides))
}

/// The error for a model that fails at these inputs. If it accepts those that look like pictures at another size, the
/// input is at fault and the error says so.
fn diagnose_size(graph: &Graph, input_specs: &[InputSpec], cause: String) -> Error {
    let mut pictures = input_specs.to_vec();
    for (input_spec, (_, port)) in pictures.iter_mut().zip(&graph.inputs) {
        let axes =
            PictureAxes::of_output(&input_spec.shape, Axes::Auto, None).ok().filter(|axes| axes.channels.is_some());
        let has_colours =
            |axes: &PictureAxes| axes.channels.is_some_and(|axis| (1..=4).contains(&input_spec.shape[axis]));
        let is_resizable = |axes: &PictureAxes| is_free(port, axes.height) || is_free(port, axes.height + 1);
        input_spec.picture = input_spec.picture.or(axes.filter(has_colours)).filter(is_resizable);
        input_spec.sampled = None;
    }
    let Some((lead, [width, height])) =
        pictures.iter().enumerate().find_map(|(i, input_spec)| Some((i, input_spec.sides()?)))
    else {
        return Error::InvalidModel(cause);
    };
    let name = &graph.inputs[lead].1.name;
    let fitting =
        |pictures: &[InputSpec]| Composed::padded_as_needed(graph, pictures, &Request::default()).ok()?.padded;
    if let Some([wider, taller]) = fitting(&pictures) {
        let advice = format!("the model cannot take {width}x{height} pixels, but it can take {wider}x{taller}");
        return Error::InvalidInput(format!("input {name:?}: {advice} ({cause})"));
    }
    let mut has_changed = false;
    for input_spec in
        pictures.iter_mut().filter(|input_spec| input_spec.sides().is_some_and(|sides| sides != [width, height]))
    {
        let axis = input_spec.picture.map_or(0, |axes| axes.height);
        input_spec.shape[axis] = height;
        input_spec.shape[axis + 1] = width;
        input_spec.elements = None;
        has_changed = true;
    }
    if has_changed && fitting(&pictures).is_some() {
        return Error::InvalidInput(format!(
            "each picture must have the {width}x{height} pixels of {name:?} ({cause})"
        ));
    }
    Error::InvalidModel(cause)
}
