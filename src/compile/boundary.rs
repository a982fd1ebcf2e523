//! Finds where a stage ends, and which values it hands on to the host and to the next stage.

use crate::base::error::{Result, bail};
use crate::graph::{Graph, Item, ValueId};
use crate::ir::{Ir, Value};
use crate::ops::Lowering;
use crate::plan::{
    Drawing, Goal, InputLocation, InputSpec, OutputMode, OutputUse, Request, Slot, StageBoundary, Style,
};

/// Lists of integers up to this length are read on any trip to the host, since they often decide a later shape.
pub(super) const SHORT_LIST: usize = 16;

/// The inputs and the outputs of a stage, as values of the IR.
pub(super) struct StageIo<'a> {
    pub ir: &'a mut Ir,
    pub input_specs: &'a [InputSpec],
    /// A value for each of `input_specs`.
    pub inputs: &'a [Value],
    /// The plan's outputs so far.
    pub results: Vec<Value>,
}

impl StageBoundary {
    /// Finds how a stage ends, and puts the plan's outputs in `io.results`. Returns `None` if one stage computes the
    /// whole model, unless `passes_input_through` says that an input must reach an output without entering the GPU.
    pub(super) fn new(
        graph: &Graph,
        mut lowering: Lowering,
        request: &Request,
        goal: Goal,
        passes_input_through: bool,
        io: &mut StageIo,
    ) -> Result<Option<Self>> {
        let live = drop_unneeded(graph, &mut lowering, request);
        let Lowering { values, for_host, waiting, left, wanted } = lowering;
        let mut boundary = Self { for_host, waiting, left, passed_on: Vec::new(), output_uses: Vec::new(), goal };
        if boundary.is_last() && request.stage.is_none() && !passes_input_through {
            let nothing = io.ir.scalar(crate::DType::F32, 0.0)?;
            for (value, port) in &graph.outputs {
                let result = values[*value].as_ref().map_or(Ok(&nothing), Item::tensor);
                io.results.push(*result.map_err(|error| error.within(format_args!("output {:?}", port.name)))?);
            }
            return Ok(None);
        }
        check_request(graph, request).map_err(|error| boundary.name_host_node(graph, error))?;
        let item = |value: ValueId| values[value].as_ref();
        if !boundary.is_last() {
            let is_model = matches!(goal, Goal::Model(_));
            let mut read = wanted.clone();
            let outputs =
                graph.outputs.iter().enumerate().filter(|&(index, _)| request.output_mode(index) == OutputMode::Packed);
            read.extend(outputs.filter(|_| is_model).map(|(_, (value, _))| *value));
            for (value, item) in live.into_iter().filter_map(|value| Some((value, item(value)?))) {
                let purpose = |tensor: &Value| {
                    let is_short_list = !tensor.dtype.is_float() && tensor.count() <= SHORT_LIST && !wanted.is_empty();
                    if read.contains(&value) || is_short_list { OutputUse::Read } else { OutputUse::Kept }
                };
                // Rounding would move boxes and thresholds.
                item.tensors().iter().filter(|_| wanted.contains(&value)).for_each(|&x| io.ir.keep_precise(x));
                let slots = item.map(|tensor| boundary.slot_for(*tensor, purpose(tensor), request, io));
                boundary.passed_on.push((value, slots));
            }
            return Ok(Some(boundary));
        }
        for (index, (value, port)) in graph.outputs.iter().enumerate() {
            let Some(item) = item(*value).filter(|_| request.output_mode(index) != OutputMode::Unread) else {
                continue;
            };
            let purpose = match goal {
                Goal::Body { reads_condition: true } if index == 0 => OutputUse::Read,
                Goal::Body { .. } => OutputUse::Kept,
                Goal::Model(_) => {
                    item.tensor().map_err(|error| error.within(format_args!("output {:?}", port.name)))?;
                    OutputUse::Model(index)
                }
            };
            let slots = item.map(|tensor| boundary.slot_for(*tensor, purpose, request, io));
            boundary.passed_on.extend((request.output_mode(index) == OutputMode::Packed).then_some((*value, slots)));
        }
        Ok(Some(boundary))
    }

    /// The slot from which a tensor is passed on. An input is passed on as it is if it is already where it is needed.
    /// Anything else becomes an output of the plan.
    fn slot_for(&mut self, tensor: Value, purpose: OutputUse, request: &Request, io: &mut StageIo) -> Slot {
        let serves = |input_spec: &InputSpec| match purpose {
            _ if input_spec.picture.is_some() => false,
            // An input of the first stage that is on the GPU belongs to another network, which may overwrite it.
            OutputUse::Kept => input_spec.place != InputLocation::Gpu || request.stage.is_some(),
            OutputUse::Read => input_spec.place != InputLocation::Gpu,
            OutputUse::Model(index) => {
                let is_cropped = matches!(self.goal, Goal::Model(Some(sides)) if sides.given != sides.padded);
                input_spec.place != InputLocation::Gpu
                    && request.output_mode(index) == OutputMode::Packed
                    && !is_cropped
            }
        };
        // The inputs' nodes were made in order, so their ids are sorted.
        if let Ok(index) = io.inputs.binary_search_by_key(&tensor.id, |input| input.id)
            && io.inputs[index] == tensor
            && serves(&io.input_specs[index])
        {
            return Slot::Input(index);
        }
        io.results.push(tensor);
        self.output_uses.push(purpose);
        Slot::Output(io.results.len() - 1)
    }
}

/// Drops the remaining nodes that no requested output needs. Returns the values that the other nodes and the outputs
/// read.
pub(super) fn drop_unneeded(graph: &Graph, lowering: &mut Lowering, request: &Request) -> Vec<ValueId> {
    let (mut is_live, mut is_for_host) = (vec![false; graph.value_count], vec![false; graph.value_count]);
    for (index, &(value, _)) in graph.outputs.iter().enumerate() {
        is_live[value] |= request.output_mode(index) != OutputMode::Unread
            || request.bindings.iter().any(|binding| binding.output == index);
    }
    let mut node_indices: Vec<usize> =
        lowering.for_host.iter().map(|step| step.place).chain(lowering.left.clone()).collect();
    node_indices.sort_unstable();
    // Readers come after their inputs, so one backward pass is enough.
    let mut is_needed = vec![false; graph.nodes.len()];
    for &place in node_indices.iter().rev() {
        let node = &graph.nodes[place];
        is_needed[place] = node.outputs.iter().flatten().any(|&output| is_live[output]);
        node.reads().for_each(|value| is_live[value] |= is_needed[place]);
    }
    lowering.left.retain(|&place| is_needed[place]);
    lowering.for_host.retain(|step| is_needed[step.place]);
    lowering.waiting.retain(|place| lowering.left.binary_search(place).is_ok());
    // Each stage has the graph's constants, so only the host needs them handed on.
    for step in &lowering.for_host {
        graph.nodes[step.place].reads().for_each(|value| is_for_host[value] = true);
    }
    graph.constants.iter().for_each(|&(value, _)| is_live[value] &= is_for_host[value]);
    (0..graph.value_count).filter(|&value| is_live[value]).collect()
}

pub(super) fn check_request(graph: &Graph, request: &Request) -> Result<()> {
    let is_cutout = |mode: &OutputMode| matches!(mode, OutputMode::Drawn(Drawing { style: Style::Cutout { .. }, .. }));
    if request.bindings.len() > graph.variables.len() {
        bail!(Unsupported, "a model with a step on the host cannot carry state");
    }
    if request.output_modes.iter().any(is_cutout) {
        bail!(Unsupported, "a model with a step on the host cannot paint a cut-out; draw its mask instead");
    }
    Ok(())
}
