//! Follows a stage's 64-bit numbers through its primitives, and finds those that the GPU would get wrong.

use std::collections::{BTreeSet, HashMap};

use super::facts::{Bits, Digits, Facts};
use super::{Bounds, Root, doubles, integers};
use crate::base::error::Result;
use crate::base::tensor::DType;
use crate::compile::boundary::StageIo;
use crate::ir::{Interval, Kind, Node, NodeId, ResultBounds, Value};
use crate::plan::{InputLocation, InputSpec, Request};

/// Bounds that some nodes' integers are assumed to stay within.
#[derive(Default)]
pub(super) struct Assumptions {
    /// For inputs, whose numbers are known before the run.
    known: HashMap<NodeId, Interval>,
    /// For the nodes that the GPU would have to check against `limit`.
    unknown: BTreeSet<NodeId>,
    limit: f64,
}

/// One of the stage's inputs.
struct Input {
    index: usize,
    /// Its numbers are on the GPU, now or in a later run.
    is_on_gpu: bool,
    /// It is state that is carried from run to run, so one run's values say nothing about the next run's.
    is_carried: bool,
    interval: Option<Interval>,
}

pub(super) struct Analysis<'a> {
    pub nodes: &'a [Node],
    pub roots: Vec<Root>,
    /// A value for each of the stage's inputs.
    given: &'a [Value],
    input_specs: &'a [InputSpec],
    /// The nodes that the GPU reads or computes, in order.
    pub live: Vec<NodeId>,
    needs_interval: Vec<bool>,
    /// The intervals and the digits of the constants for which they matter.
    constants: HashMap<NodeId, (Interval, Digits)>,
    inputs: HashMap<NodeId, Input>,
}

pub(super) fn involves_wide_numbers(node: &Node) -> bool {
    !node.foldable && (node.value.dtype.is_wide() || node.inputs.iter().any(|input| input.dtype.is_wide()))
}

/// Whether it is folded to a constant, so that the GPU gets its elements and not its inputs.
fn is_folded(node: &Node) -> bool {
    node.foldable && !node.repeats_input()
}

/// The inputs whose intervals decide a node's.
fn bounding_inputs(node: &Node) -> Vec<Value> {
    match &node.kind {
        _ if is_folded(node) || node.value.dtype == DType::Bool => Vec::new(),
        Kind::View(_) | Kind::Concat { .. } | Kind::Pad(_) | Kind::Map(_) | Kind::Reduce(_) => node.inputs.clone(),
        Kind::Product(_) if !node.value.dtype.is_float() => node.inputs.clone(),
        Kind::Function(function) => {
            let ResultBounds::Elements { inputs: names, .. } = function.result_bounds else { return Vec::new() };
            let named =
                function.operands.iter().zip(&node.inputs).filter(|(operand, _)| names.contains(&&*operand.name));
            named.map(|(_, &input)| input).collect()
        }
        _ => Vec::new(),
    }
}

impl<'a> Analysis<'a> {
    pub fn new(io: &'a mut StageIo, request: &Request, mut roots: Vec<Root>) -> Result<Self> {
        let ir = &mut *io.ir;
        roots.retain(|root| !ir.is_foldable(root.tensor));
        let (mut is_live, mut needs_interval) = (vec![false; ir.nodes.len()], vec![false; ir.nodes.len()]);
        roots.iter().for_each(|root| is_live[root.tensor.id] = true);
        for (id, node) in ir.nodes.iter().enumerate().rev() {
            if !is_live[id] {
                continue;
            }
            needs_interval[id] |= node.value.dtype.is_wide_integer() || (node.foldable && node.value.dtype.is_wide());
            for input in node.inputs.iter().filter(|_| !is_folded(node)) {
                is_live[input.id] = true;
                needs_interval[input.id] |= input.dtype.is_wide_integer();
            }
            if needs_interval[id] {
                bounding_inputs(node).iter().for_each(|input| needs_interval[input.id] = true);
            }
        }
        let live: Vec<NodeId> = (0..is_live.len()).filter(|&id| is_live[id]).collect();

        let (mut constants, mut inputs) = (HashMap::new(), HashMap::new());
        for &id in live.iter() {
            let node = &ir.nodes[id];
            if !needs_interval[id] && node.value.dtype != DType::F64 {
                continue;
            }
            if let Some(&Kind::Upload(index)) = node.inputs.first().map(|row| &ir.node(*row).kind) {
                let is_carried = request.bindings.iter().any(|binding| binding.input == index);
                let input_spec = &io.input_specs[index];
                let interval = input_spec.known_interval().filter(|_| !is_carried);
                inputs.insert(
                    id,
                    Input {
                        index,
                        is_on_gpu: is_carried || input_spec.place == InputLocation::Gpu,
                        is_carried,
                        interval,
                    },
                );
            } else if is_folded(node) {
                let tensor = ir.unrounded(node.value)?;
                constants.insert(id, (Interval::of_tensor(&tensor), doubles::of_constant(&tensor)));
            }
        }
        Ok(Self {
            nodes: &ir.nodes,
            roots,
            given: io.inputs,
            input_specs: io.input_specs,
            live,
            needs_interval,
            constants,
            inputs,
        })
    }

    pub fn dtype(&self, id: NodeId) -> DType {
        self.nodes[id].value.dtype
    }

    pub fn inputs(&self) -> impl Iterator<Item = NodeId> {
        self.inputs.keys().copied()
    }

    /// Whether it is an input whose exact values the host has.
    pub fn is_on_host(&self, tensor: Value) -> bool {
        // The inputs' nodes were made in order, so their ids are sorted.
        let index = self.given.binary_search_by_key(&tensor.id, |input| input.id);
        let is_carried = self.inputs.get(&tensor.id).is_some_and(|input| input.is_carried);
        index.is_ok_and(|index| {
            self.given[index] == tensor && self.input_specs[index].place != InputLocation::Gpu && !is_carried
        })
    }

    pub fn passes_wide_input_through(&self, facts: &Facts) -> bool {
        self.roots.iter().any(|root| !root.is_drawn && self.is_on_host(root.tensor) && !facts.is_exact(root.tensor.id))
    }

    /// Whether a node's integers come from no others: an input, a cast of floats, or a function of unknown range.
    fn is_source(&self, id: NodeId) -> bool {
        let node = &self.nodes[id];
        let is_integer = !node.value.dtype.is_float() && node.value.dtype != DType::Bool;
        let is_unknown = match &node.kind {
            Kind::Map(_) => node.inputs[0].dtype.is_float(),
            Kind::Function(function) => {
                function.result_bounds == ResultBounds::Anything || self.inputs.contains_key(&id)
            }
            _ => false,
        };
        is_integer && is_unknown && !node.foldable
    }

    /// The sources on which the intervals of some nodes and of their inputs depend.
    pub fn sources_behind(&self, faults: &[NodeId]) -> Vec<NodeId> {
        let mut is_behind = vec![false; self.nodes.len()];
        for &id in faults {
            is_behind[id] = true;
            self.nodes[id].inputs.iter().for_each(|input| is_behind[input.id] = true);
        }
        let mut sources = Vec::new();
        for &id in self.live.iter().rev() {
            if is_behind[id] && self.needs_interval[id] {
                bounding_inputs(&self.nodes[id]).iter().for_each(|input| is_behind[input.id] = true);
                sources.extend(self.is_source(id).then_some(id));
            }
        }
        sources
    }

    /// Assumes that the sources fit in `bits` bits. An input that is known to need more gets what it needs. Sources on
    /// the GPU are left out, unless they `are_checked` or an earlier plan has bounded them.
    pub fn assume(&self, sources: &[NodeId], bits: i32, are_checked: bool) -> Assumptions {
        let mut assumptions = Assumptions { limit: 2f64.powi(bits), ..Assumptions::default() };
        for &id in sources {
            match self.inputs.get(&id) {
                Some(input) if !input.is_on_gpu || (input.interval.is_some() && !are_checked) => {
                    let needed = input.interval.map_or(0.0, |interval| interval.magnitude().log2().ceil().exp2());
                    assumptions.known.insert(id, Interval::symmetric(needed.max(assumptions.limit)));
                }
                _ if are_checked => _ = assumptions.unknown.insert(id),
                _ => {}
            }
        }
        assumptions
    }

    /// The interval that a plan assumes an input to lie in.
    fn interval_of_input(&self, id: NodeId, input: &Input, assumptions: &Assumptions) -> Interval {
        let usual = match self.dtype(id) {
            DType::F64 if !input.is_on_gpu => doubles::ROUNDED_INPUTS,
            dtype if dtype.is_float() => return Interval::ALL,
            dtype => Interval::on_gpu(dtype),
        };
        match input.interval {
            Some(own) if !usual.contains(own) => Interval::of_type(self.dtype(id)),
            _ => assumptions.known.get(&id).map_or(usual, |assumed| usual.clamped(*assumed)),
        }
    }

    pub fn facts(&self, assumptions: &Assumptions) -> Facts {
        let count = self.nodes.len();
        let mut facts = Facts {
            intervals: vec![Interval::ALL; count],
            bits: vec![Bits::Exact; count],
            digits: vec![Digits::Exact; count],
            ..Facts::default()
        };
        for &id in &self.live {
            self.follow(id, assumptions, &mut facts);
        }
        facts.faults = facts.failures.clone();
        let inexact = self.roots.iter().filter(|root| self.is_wrong(root, &facts)).map(|root| root.tensor.id);
        let inexact: Vec<NodeId> = inexact.collect();
        facts.faults.extend(inexact);
        facts
    }

    /// Whether a root would leave the stage with other numbers than the host's.
    pub fn is_wrong(&self, root: &Root, facts: &Facts) -> bool {
        let id = root.tensor.id;
        let is_good_to_draw = root.is_drawn && facts.bits[id] == Bits::Exact && facts.digits[id] < Digits::Lost;
        !facts.is_exact(id) && !is_good_to_draw && !self.is_on_host(root.tensor)
    }

    /// Adds a node's facts, given those of its inputs.
    fn follow(&self, id: NodeId, assumptions: &Assumptions, facts: &mut Facts) {
        let (node, dtype) = (&self.nodes[id], self.dtype(id));
        let (constant, input) = (self.constants.get(&id), self.inputs.get(&id));
        let mut interval = match (constant, input) {
            (Some((interval, _)), _) => *interval,
            (_, Some(input)) => self.interval_of_input(id, input, assumptions),
            _ if self.needs_interval[id] && !is_folded(node) => {
                let operands: Vec<_> = bounding_inputs(node).iter().map(|input| facts.intervals[input.id]).collect();
                integers::interval_of(node, &operands)
            }
            _ => Interval::of_type(dtype),
        };
        let assumed = Interval::symmetric(assumptions.limit);
        if assumptions.unknown.contains(&id) && !assumed.contains(interval) {
            interval = interval.clamped(assumed);
            facts.checked.push(id);
        }
        facts.intervals[id] = interval;

        let is_too_wide = dtype.is_wide_integer() && !Interval::on_gpu(dtype).contains(interval);
        let held = match (constant, input) {
            (Some((_, digits)), _) => Some((if is_too_wide { Bits::Saturated } else { Bits::Exact }, *digits)),
            (_, Some(input)) => {
                let digits = doubles::of_input(dtype, input.is_on_gpu, interval);
                Some((if is_too_wide { Bits::Lost } else { Bits::Exact }, digits))
            }
            _ if is_folded(node) || node.inputs.is_empty() => return,
            _ if !dtype.is_wide() && !node.inputs.iter().any(|input| input.dtype.is_wide()) => return,
            _ => {
                let moved = bounding_inputs(node);
                integers::bits_of(node, &moved, facts, is_too_wide).zip(doubles::digits_of(self.nodes, node, facts))
            }
        };
        match held {
            Some((bits, digits)) => (facts.bits[id], facts.digits[id]) = (bits, digits),
            // The host will compute it, with all its digits.
            None => {
                facts.failures.push(id);
                facts.bits[id] = if is_too_wide { Bits::Lost } else { Bits::Exact };
                facts.digits[id] = if dtype == DType::F64 { Digits::Lost } else { Digits::Exact };
            }
        }
    }

    /// The bounds that a run must stay within, for these facts to hold.
    pub fn bounds(&self, assumptions: &Assumptions, facts: &Facts) -> Bounds {
        let mut inputs = Vec::new();
        for (&id, input) in self.inputs.iter().filter(|(_, input)| !input.is_carried) {
            let interval = self.interval_of_input(id, input, assumptions);
            if interval != Interval::of_type(self.dtype(id)) {
                inputs.push((input.index, interval));
            }
        }
        let checked = facts.checked.iter().map(|&id| self.nodes[id].value).collect();
        Bounds { inputs, checked, limit: assumptions.limit }
    }
}
