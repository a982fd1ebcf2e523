//! Gives each stored node its texture and its passes.

use std::collections::{HashMap, HashSet};

use super::choice::Choices;
use super::lowered::{Lowered, LoweredOutput};
use super::schedule::{Dataflow, Prologue, Schedule};
use crate::base::error::{Result, bail};
use crate::codegen::{Destination, FusedNodes, PassBuilder, Stored};
use crate::ir::{Kind, Node, NodeId, Number, Size};
use crate::kernels::{Kernel, evaluate, reduce};
use crate::plan::{Budget, Format, Layout, Output, Plan, RangeCheck, Weights, check_transfer};
use crate::target::{HAS_COMPUTE_KERNELS, Precision, Target};

/// Where a part of a concatenation lies in that concatenation's texture.
#[derive(Clone, Copy)]
struct ConcatPart {
    /// The outermost concatenation that it is in.
    whole: NodeId,
    first_slice: usize,
}

struct Planner<'a> {
    builder: PassBuilder<'a>,
    target: Target,
    nodes: &'a [Node],
    concat_parts: HashMap<NodeId, ConcatPart>,
    /// The textures of the concatenations whose first part has been planned.
    concat_textures: HashMap<NodeId, Stored>,
    /// Results with more pixels than this get the interleaved layout.
    interleaved_above: usize,
}

/// With `interleaves`, the results at the highest resolution get the [interleaved](Layout::interleaved) layout.
pub(super) fn plan(lowered: &Lowered, target: Target, choices: &mut Choices, interleaves: bool) -> Result<Plan> {
    let (nodes, dataflow) = (&lowered.ir.nodes[..], Dataflow::new(&lowered.ir.nodes, &lowered.roots));
    let (mut kernels, mut prologues) = (HashMap::new(), HashMap::new());
    choices.tunable_nodes.clear();
    for &id in dataflow.live.iter().filter(|&&id| nodes[id].kind.is_kernel()) {
        let prologue = if target.is_compute() && target.switches.fuses() { Prologue::of(&dataflow, id) } else { None };
        let producer = prologue.as_ref().map(|prologue| prologue.producer);
        let Some(kernel) = choices.kernel(&nodes[id], producer, &target) else { continue };
        kernels.insert(id, kernel);
        prologues.extend(prologue.filter(|_| kernel.computes_producer()).map(|prologue| (id, prologue)));
    }
    let schedule = if target.switches.fuses() {
        Schedule::new(&dataflow, &prologues, &|node, input| Some(kernels.get(&node.value.id)?.reads(node, input)))
    } else {
        Schedule::unfused(&dataflow)
    };
    Budget::check_node_count(schedule.stored().map(|fused| &nodes[fused.result]))?;

    let convolutions = dataflow.live.iter().map(|&id| &nodes[id]).filter(|node| matches!(node.kind, Kind::Conv(_)));
    let most_pixels = convolutions.map(|node| node.value.size()).map(|size| size.width * size.height).max();
    let mut planner = Planner {
        interleaved_above: most_pixels.filter(|_| interleaves).map_or(usize::MAX, |pixels| pixels / 2),
        builder: PassBuilder::new(target, nodes, choices.resizable(), &choices.fallback),
        target,
        nodes,
        concat_parts: if target.is_compute() { concat_parts(&dataflow) } else { HashMap::new() },
        concat_textures: HashMap::new(),
    };
    let mut read_back = HashSet::new();
    for lowered_output in &lowered.outputs {
        if let LoweredOutput::Packed { root, .. } = lowered_output {
            read_back.insert(lowered.roots[*root].id);
        }
    }
    read_back.extend(lowered.roots.last().filter(|_| !lowered.checked.is_empty()).map(|magnitudes| magnitudes.id));
    for fused in schedule.stored() {
        let (is_read_back, side) = (read_back.contains(&fused.result), schedule.side_result(fused.result));
        let computed = planner.compute(fused, side, is_read_back, kernels.get(&fused.kernel));
        computed.map_err(|error| error.within(&nodes[fused.kernel].origin.label))?;
    }
    planner.add_outputs(lowered)?;
    #[cfg(not(target_arch = "wasm32"))]
    planner.add_probed_outputs(lowered)?;
    Ok(planner.builder.plan)
}

/// Locates each part of the concatenations that are written in place.
fn concat_parts(dataflow: &Dataflow) -> HashMap<NodeId, ConcatPart> {
    let mut concat_parts = HashMap::new();
    for &id in dataflow.live.iter().rev().filter(|&&id| matches!(dataflow.nodes[id].kind, Kind::Concat { .. })) {
        let mut location = *concat_parts.entry(id).or_insert(ConcatPart { whole: id, first_slice: 0 });
        for part in &dataflow.nodes[id].inputs {
            concat_parts.insert(part.id, location);
            location.first_slice += part.size().slices();
        }
    }
    concat_parts
}

impl Planner<'_> {
    fn add_outputs(&mut self, lowered: &Lowered) -> Result<()> {
        let roots: Option<Vec<Stored>> = lowered.roots.iter().map(|root| self.builder.stored(root.id)).collect();
        let Some(roots) = roots else { bail!(Shader, "an output has no texture") };
        for lowered_output in &lowered.outputs {
            let output = match lowered_output {
                LoweredOutput::Known(tensor) => Output::Known(tensor.clone()),
                LoweredOutput::Packed { root, like } => {
                    Output::Packed { texture: roots[*root].texture, dtype: like.dtype, shape: like.shape().to_vec() }
                }
                LoweredOutput::Drawn(drawing) => Output::Picture(self.builder.drawing(drawing, &roots)?),
                LoweredOutput::Unread => Output::Unread,
            };
            self.builder.plan.outputs.push(output);
        }
        if let Some(magnitudes) = roots.last().filter(|_| !lowered.checked.is_empty()) {
            let (labels, limit) = (lowered.checked.clone(), lowered.bounds.limit);
            self.builder.plan.range_check = Some(RangeCheck { texture: magnitudes.texture, labels, limit });
        }
        Ok(())
    }

    /// These come after the schedule, so that they change none of its passes.
    #[cfg(not(target_arch = "wasm32"))]
    fn add_probed_outputs(&mut self, lowered: &Lowered) -> Result<()> {
        for &(row, like) in &lowered.probed {
            self.compute(FusedNodes { result: row.id, kernel: row.id }, None, true, None)?;
            let Some(Stored { texture, .. }) = self.builder.stored(row.id) else {
                bail!(Shader, "a probe has no texture")
            };
            self.builder.plan.outputs.push(Output::Packed { texture, dtype: like.dtype, shape: like.shape().to_vec() });
        }
        Ok(())
    }

    /// Half precision applies to feature maps, and not to statistics, boxes or indices.
    fn format(&self, FusedNodes { result, kernel }: FusedNodes) -> Format {
        let (node, kernel) = (&self.nodes[result], &self.nodes[kernel]);
        let Size { width, height, .. } = node.value.size();
        let is_feature_map = width * height > 1 || matches!(kernel.kind, Kind::Conv(_));
        let is_half = self.target.precision != Precision::F32
            && is_feature_map
            && !node.constant
            && !node.precise
            && !kernel.precise;
        Format::of(node.value.number(), is_half, &self.target)
    }

    /// The range of a concatenation's texture that holds a part of this size.
    fn window(&mut self, ConcatPart { whole, first_slice }: ConcatPart, size: Size) -> Result<Stored> {
        let stored = match self.concat_textures.get(&whole) {
            Some(&stored) => stored,
            None => {
                let layout = Layout::new(self.nodes[whole].value.size(), &self.target)?;
                self.builder.result_texture(
                    layout,
                    self.format(FusedNodes { result: whole, kernel: whole }),
                    Number::Float,
                )
            }
        };
        self.concat_textures.insert(whole, stored);
        Ok(Stored { layout: stored.layout.window(size, first_slice), ..stored })
    }

    /// The layout of a result of this size, from a pass that computes this node.
    fn layout(&self, node: &Node, size: Size, tuned: Option<&Kernel>) -> Result<Layout> {
        let is_interleaved = HAS_COMPUTE_KERNELS && size.width * size.height > self.interleaved_above;
        if is_interleaved && let Some(layout) = Layout::interleaved(size, &self.target) {
            return Ok(layout);
        }
        match (tuned, &node.kind) {
            (Some(kernel), _) => Layout::in_blocks(size, kernel.block(), &self.target),
            (None, Kind::Reduce(reduce)) => reduce::layout(reduce.reduction, size, &self.target),
            (None, _) => Layout::for_one_texel(size, &self.target),
        }
    }

    /// The texture for the result of some fused nodes.
    fn texture(&mut self, fused: FusedNodes, is_read_back: bool, tuned: Option<&Kernel>) -> Result<Stored> {
        let (node, value) = (&self.nodes[fused.kernel], self.nodes[fused.result].value);
        let (size, number) = (value.size(), value.number());
        if let Kind::Constant(tensor) = &node.kind {
            let layout = Layout::new(size, &self.target)?;
            self.builder.constant(layout, number, Weights::by_position(&tensor.reshaped(&size.shape())?, layout))
        } else if is_read_back || matches!(node.kind, Kind::Upload(_)) {
            let layout = Layout::folded(size, &self.target)?;
            check_transfer(layout.spec(Format::Bits).bytes())?;
            Ok(self.builder.texture(layout, Format::Bits, number, None))
        } else if HAS_COMPUTE_KERNELS && let Some(&location) = self.concat_parts.get(&fused.result) {
            self.window(location, size)
        } else {
            Ok(self.builder.result_texture(self.layout(node, size, tuned)?, self.format(fused), number))
        }
    }

    fn side_texture(&mut self, side: FusedNodes) -> Result<(NodeId, Stored)> {
        let value = self.nodes[side.result].value;
        let layout = self.layout(&self.nodes[side.kernel], value.size(), None)?;
        Ok((side.result, self.builder.texture(layout, self.format(side), value.number(), None)))
    }

    /// Gives the result of some fused nodes its texture, and adds the passes that compute it.
    fn compute(
        &mut self,
        fused: FusedNodes,
        side: Option<FusedNodes>,
        is_read_back: bool,
        tuned: Option<&Kernel>,
    ) -> Result<()> {
        let (node, target) = (&self.nodes[fused.kernel], self.texture(fused, is_read_back, tuned)?);
        let side = side.filter(|_| HAS_COMPUTE_KERNELS).map(|side| self.side_texture(side)).transpose()?;
        let epilogue = Some(fused).filter(|_| fused.kernel != fused.result);
        let destination = Destination { target, epilogue, gains: None, side };
        match (&node.kind, tuned) {
            (Kind::Upload(input), _) => self.builder.plan.uploads.push((*input, target.texture)),
            (Kind::Constant(_) | Kind::Concat { .. }, _) => {}
            (Kind::Reduce(reduce), _) => reduce::passes(&mut self.builder, node, reduce, destination)?,
            (_, Some(kernel)) => kernel.passes(&mut self.builder, node, destination)?,
            _ => evaluate::pass(&mut self.builder, fused.kernel, destination)?,
        }
        #[cfg(not(target_arch = "wasm32"))]
        if let Some(pass) = self.builder.plan.passes.len().checked_sub(1)
            && self.builder.plan.passes[pass].target == target.texture
        {
            let results = side.iter().map(|&(id, _)| id).chain([fused.result]);
            self.builder.plan.results.extend(results.map(|id| (id, pass)));
        }
        self.builder.set_stored(fused.result, target);
        side.into_iter().for_each(|(id, stored)| self.builder.set_stored(id, stored));
        Ok(())
    }
}
