//! Gives each stored node its texture and its passes.

use std::collections::{HashMap, HashSet};

use super::choice::Choices;
use super::lowered::{Ending, Lowered};
use super::schedule::{Links, Schedule};
use crate::base::error::{Result, bail};
use crate::codegen::{PassBuilder, Sink, Stop, Stored};
use crate::ir::{Kind, Node, NodeId, Number, Size};
use crate::kernels::{Kernel, evaluate, excite, reduce};
use crate::plan::{Budget, Format, Layout, Output, Plan, RangeCheck, Weights, check_transfer};
use crate::target::{Block, HAS_COMPUTE_KERNELS, Precision, Target};

/// Where a part of a concatenation lies in that concatenation's texture.
#[derive(Clone, Copy)]
struct Home {
    /// The outermost concatenation that it is in.
    whole: NodeId,
    first_slice: usize,
}

struct Planner<'a> {
    builder: PassBuilder<'a>,
    target: Target,
    nodes: &'a [Node],
    homes: HashMap<NodeId, Home>,
    /// The textures of the concatenations whose first part has been planned.
    wholes: HashMap<NodeId, Stored>,
}

pub(super) fn plan(lowered: &Lowered, target: Target, choices: &mut Choices) -> Result<Plan> {
    let (nodes, links) = (&lowered.ir.nodes[..], Links::new(&lowered.ir.nodes, &lowered.roots));
    let kernels: HashMap<NodeId, Kernel> =
        links.live.iter().filter_map(|&id| Some((id, choices.kernel(&nodes[id], &target)?))).collect();
    let schedule = if target.switches.fuses() {
        Schedule::new(&links, &|node, input| Some(kernels.get(&node.value.id)?.reads(node, input)))
    } else {
        Schedule::unfused(&links)
    };
    Budget::foresee(schedule.stored().map(|stop| &nodes[stop.result]))?;

    let mut planner = Planner {
        builder: PassBuilder::new(target, nodes, choices.resizable(), &choices.plain),
        target,
        nodes,
        homes: if target.is_compute() { homes(&links) } else { HashMap::new() },
        wholes: HashMap::new(),
    };
    let mut read_back = HashSet::new();
    for ending in &lowered.endings {
        read_back.extend(if let Ending::Packed { root, .. } = ending { Some(lowered.roots[*root].id) } else { None });
    }
    read_back.extend(lowered.roots.last().filter(|_| !lowered.checked.is_empty()).map(|magnitudes| magnitudes.id));
    for stop in schedule.stored() {
        let stored = planner.compute(stop, read_back.contains(&stop.result), kernels.get(&stop.kernel));
        planner
            .builder
            .set_stored(stop.result, stored.map_err(|error| error.within(&nodes[stop.kernel].origin.label))?);
    }
    planner.add_outputs(lowered)?;
    Ok(planner.builder.plan)
}

/// Locates each part of the concatenations that are written in place.
fn homes(links: &Links) -> HashMap<NodeId, Home> {
    let mut homes = HashMap::new();
    for &id in links.live.iter().rev().filter(|&&id| matches!(links.nodes[id].kind, Kind::Concat { .. })) {
        let mut home = *homes.entry(id).or_insert(Home { whole: id, first_slice: 0 });
        for part in &links.nodes[id].inputs {
            homes.insert(part.id, home);
            home.first_slice += part.size().slices();
        }
    }
    homes
}

impl Planner<'_> {
    fn add_outputs(&mut self, lowered: &Lowered) -> Result<()> {
        let roots: Option<Vec<Stored>> = lowered.roots.iter().map(|root| self.builder.stored(root.id)).collect();
        let Some(roots) = roots else { bail!(Shader, "an output has no texture") };
        for ending in &lowered.endings {
            let output = match ending {
                Ending::Known(tensor) => Output::Known(tensor.clone()),
                Ending::Packed { root, like } => {
                    Output::Packed { texture: roots[*root].texture, dtype: like.dtype, shape: like.shape().to_vec() }
                }
                Ending::Drawn(canvas) => Output::Picture(self.builder.drawing(canvas, &roots)?),
                Ending::Unread => Output::Unread,
            };
            self.builder.plan.outputs.push(output);
        }
        if let Some(magnitudes) = roots.last().filter(|_| !lowered.checked.is_empty()) {
            let (labels, limit) = (lowered.checked.clone(), lowered.bounds.limit);
            self.builder.plan.range_check = Some(RangeCheck { texture: magnitudes.texture, labels, limit });
        }
        Ok(())
    }

    /// Half precision applies to feature maps, and not to statistics, boxes or indices.
    fn format(&self, Stop { result, kernel }: Stop) -> Format {
        let (node, kernel) = (&self.nodes[result], &self.nodes[kernel]);
        let Size { width, height, .. } = node.value.size();
        let is_map = width * height > 1 || matches!(kernel.kind, Kind::Conv(_) | Kind::Excite(_));
        let is_half =
            self.target.precision != Precision::F32 && is_map && !node.constant && !node.precise && !kernel.precise;
        Format::of(node.value.number(), is_half, &self.target)
    }

    /// The range of a concatenation's texture that holds a part of this size.
    fn window(&mut self, Home { whole, first_slice }: Home, size: Size) -> Result<Stored> {
        let stored = match self.wholes.get(&whole) {
            Some(&stored) => stored,
            None => {
                let layout = Layout::new(self.nodes[whole].value.size(), &self.target)?;
                self.builder.result_texture(layout, self.format(Stop { result: whole, kernel: whole }), Number::Float)
            }
        };
        self.wholes.insert(whole, stored);
        Ok(Stored { layout: stored.layout.window(size, first_slice), ..stored })
    }

    /// Gives the result of some fused nodes its texture, and adds the passes that compute it.
    fn compute(&mut self, stop: Stop, is_read_back: bool, tuned: Option<&Kernel>) -> Result<Stored> {
        let (node, value) = (&self.nodes[stop.kernel], self.nodes[stop.result].value);
        let (size, number) = (value.size(), value.number());
        if let Kind::Constant(tensor) = &node.kind {
            let layout = Layout::new(size, &self.target)?;
            return self.builder.constant(
                layout,
                number,
                Weights::by_position(&tensor.reshaped(&size.shape())?, layout),
            );
        }
        let target = if is_read_back || matches!(node.kind, Kind::Upload(_)) {
            let layout = Layout::folded(size, &self.target)?;
            check_transfer(layout.spec(Format::Bits).bytes())?;
            self.builder.texture(layout, Format::Bits, number, None)
        } else if HAS_COMPUTE_KERNELS && let Some(&home) = self.homes.get(&stop.result) {
            self.window(home, size)?
        } else {
            let block = tuned.map_or(Block::PLAIN, Kernel::block);
            self.builder.result_texture(Layout::in_blocks(size, block, &self.target)?, self.format(stop), number)
        };
        let sink = Sink { target, maps: Some(stop).filter(|_| stop.kernel != stop.result), gains: None };
        match (&node.kind, tuned) {
            (Kind::Upload(input), _) => self.builder.plan.uploads.push((*input, target.texture)),
            (Kind::Concat { .. }, _) => {}
            (Kind::Reduce(reduce), _) => reduce::passes(&mut self.builder, node, reduce, sink)?,
            (Kind::Excite(activation), _) if HAS_COMPUTE_KERNELS => {
                excite::pass(&mut self.builder, node, *activation, sink)?
            }
            (_, Some(kernel)) => kernel.passes(&mut self.builder, node, sink)?,
            _ => evaluate::pass(&mut self.builder, stop.kernel, sink)?,
        }
        Ok(target)
    }
}
