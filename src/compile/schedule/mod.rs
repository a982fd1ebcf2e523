//! Fusion: which values get a texture, and which are evaluated inside another's shader.
//!
//! A heavy node is the kernel of one pass, and the *maps* (elementwise operations) that follow it are applied as it
//! stores its result. Some kernels also compute the layer before them. Any other node is inlined into its readers if
//! that repeats little work, and has its own pass otherwise.

mod cost;
mod epilogue;
mod prologue;

use std::collections::HashMap;

use cost::{MAX_REPEATED_SIZE, ShaderCost};
pub(super) use prologue::Prologue;

use crate::codegen::FusedNodes;
use crate::ir::{Kind, Node, NodeId, Reading, Role, Value};
use crate::kernels::Reads;
use crate::target::HAS_COMPUTE_KERNELS;

/// How often a node reads each texel of the input with an index, or `None` if the node has no tuned kernel.
pub(super) type KernelReads<'a> = &'a dyn Fn(&Node, usize) -> Option<Reads>;

/// The nodes that the roots need, and who reads them.
pub(super) struct Dataflow<'a> {
    pub nodes: &'a [Node],
    roots: &'a [Value],
    /// The nodes that the roots need, in order.
    pub live: Vec<NodeId>,
    readers: Vec<Vec<NodeId>>,
}

impl<'a> Dataflow<'a> {
    pub fn new(nodes: &'a [Node], roots: &'a [Value]) -> Self {
        let (mut readers, mut is_live) = (vec![Vec::new(); nodes.len()], vec![false; nodes.len()]);
        roots.iter().for_each(|root| is_live[root.id] = true);
        for (id, node) in nodes.iter().enumerate().rev() {
            if is_live[id] {
                for input in &node.inputs {
                    readers[input.id].push(id);
                    is_live[input.id] = true;
                }
            }
        }
        Self { nodes, roots, live: (0..nodes.len()).filter(|&id| is_live[id]).collect(), readers }
    }
}

/// A pass's kernel, and the nodes that are fused before and after it.
#[derive(Debug, Clone)]
pub(super) struct Chain {
    prologue: Vec<NodeId>,
    /// See [`Prologue::side`].
    side: Option<FusedNodes>,
    pub kernel: NodeId,
    /// The maps after the kernel, in order. The last is what the pass stores.
    maps: Vec<NodeId>,
}

impl Chain {
    fn of(kernel: NodeId) -> Self {
        Self { prologue: Vec::new(), side: None, kernel, maps: Vec::new() }
    }

    fn members(&self) -> impl Iterator<Item = NodeId> {
        self.prologue.iter().chain([&self.kernel]).chain(&self.maps).copied()
    }

    fn result(&self) -> NodeId {
        self.maps.last().copied().unwrap_or(self.kernel)
    }
}

/// How a value is read by the passes that need it.
#[derive(Clone, Copy)]
struct Demand {
    /// The result of the one pass that reads it, or `None` if several do.
    only_pass: Option<NodeId>,
    reads: Reads,
    /// It is read inside the loop of a function that can itself be inlined, such as a small pooling.
    is_in_inlined_loop: bool,
}

impl Demand {
    fn of_pass(result: NodeId) -> Self {
        Self { only_pass: Some(result), reads: Reads::Once, is_in_inlined_loop: false }
    }

    fn and(self, other: Self) -> Self {
        Self {
            only_pass: self.only_pass.filter(|_| self.only_pass == other.only_pass),
            reads: self.reads.max(other.reads),
            is_in_inlined_loop: self.is_in_inlined_loop || other.is_in_inlined_loop,
        }
    }
}

pub(super) struct Schedule {
    /// For each node that has a texture, how it is computed.
    chains: Vec<Option<Chain>>,
    /// For each member of a heavy node's chain, that chain's result.
    results: Vec<Option<NodeId>>,
}

impl Schedule {
    /// Each node has a pass and a texture of its own.
    pub fn unfused(dataflow: &Dataflow) -> Self {
        let mut schedule = Self::empty(dataflow);
        dataflow.live.iter().for_each(|&id| schedule.store(id));
        schedule
    }

    /// `prologues` has one for each node whose kernel computes it.
    pub fn new(dataflow: &Dataflow, prologues: &HashMap<NodeId, Prologue>, kernel_reads: KernelReads) -> Self {
        let mut schedule = Self::empty(dataflow);
        for &id in dataflow.live.iter().rev().filter(|&&id| dataflow.nodes[id].kind.is_kernel()) {
            if schedule.results[id].is_some() {
                continue;
            }
            let mut chain = epilogue::after(dataflow, id, |map| schedule.results[map].is_none());
            let result = chain.result();
            if HAS_COMPUTE_KERNELS
                && let Some(prologue) = prologues.get(&id)
                && prologue.nodes.iter().all(|&node| schedule.results[node].is_none())
                && prologue.is_in_time_for_readers(dataflow, id, result)
            {
                (chain.prologue, chain.side) = (prologue.nodes.clone(), prologue.side);
            }
            chain.members().for_each(|member| schedule.results[member] = Some(result));
            schedule.chains[result] = Some(chain);
        }
        // Roots need textures, and so do the parts of a concatenation, which are written into its texture.
        let concats =
            dataflow.live.iter().map(|&id| &dataflow.nodes[id]).filter(|node| matches!(node.kind, Kind::Concat { .. }));
        for value in dataflow.roots.iter().chain(concats.flat_map(|concat| &concat.inputs)) {
            schedule.store(value.id);
        }
        schedule.choose_stored(dataflow, kernel_reads);
        schedule.keep_to_budget(dataflow);
        schedule
    }

    fn empty(dataflow: &Dataflow) -> Self {
        Self { chains: vec![None; dataflow.nodes.len()], results: vec![None; dataflow.nodes.len()] }
    }

    /// The nodes that have a texture, in order, each with its kernel.
    pub fn stored(&self) -> impl Iterator<Item = FusedNodes> {
        self.chains.iter().flatten().map(|chain| FusedNodes { result: chain.result(), kernel: chain.kernel })
    }

    /// The node that gets a texture as well, from the pass that stores this one.
    pub fn side_result(&self, id: NodeId) -> Option<FusedNodes> {
        self.chains[id].as_ref()?.side
    }

    fn is_stored(&self, id: NodeId) -> bool {
        self.chains[id].is_some()
    }

    fn store(&mut self, id: NodeId) {
        self.chains[id].get_or_insert_with(|| Chain::of(id));
    }

    /// Decides whether each node outside a chain is stored or inlined. Readers are decided before their inputs.
    fn choose_stored(&mut self, dataflow: &Dataflow, kernel_reads: KernelReads) {
        let mut demands: Vec<Option<Demand>> = vec![None; dataflow.nodes.len()];
        for &id in dataflow.live.iter().rev() {
            let node = &dataflow.nodes[id];
            let demand = match (self.results[id], demands[id]) {
                (Some(result), _) => Demand::of_pass(result),
                (None, Some(demand)) if !self.is_stored(id) && can_inline(node, demand, dataflow.readers[id].len()) => {
                    demand
                }
                _ => {
                    self.store(id);
                    Demand::of_pass(id)
                }
            };
            for (index, input) in node.inputs.iter().enumerate() {
                let reads = kernel_reads(node, index).unwrap_or_else(|| reads(node, index, &dataflow.nodes[input.id]));
                let is_in_inlined_loop = demand.is_in_inlined_loop || is_inlinable_loop(node);
                let own = Demand { reads: reads.max(demand.reads), is_in_inlined_loop, ..demand };
                demands[input.id] = Some(demands[input.id].map_or(own, |others| others.and(own)));
            }
        }
    }

    /// Where a shader would be too large, stores its largest operands instead of inlining them. Inputs come first.
    fn keep_to_budget(&mut self, dataflow: &Dataflow) {
        let mut costs = vec![ShaderCost::TEXTURE; dataflow.nodes.len()];
        for &id in &dataflow.live {
            let is_inside_chain = self.results[id].is_some_and(|result| result != id);
            if is_inside_chain || matches!(dataflow.nodes[id].kind, Kind::Concat { .. }) {
                continue;
            }
            let chain = self.chains[id].clone().unwrap_or(Chain::of(id));
            let cost = loop {
                let total = ShaderCost::of_chain(dataflow.nodes, &chain, &costs);
                let operands = chain.members().flat_map(|member| &dataflow.nodes[member].inputs).map(|input| input.id);
                let inlined = operands.filter(|&operand| !self.is_stored(operand) && self.results[operand].is_none());
                match inlined.max_by_key(|&operand| costs[operand].size) {
                    Some(largest) if !total.fits() && costs[largest].size > ShaderCost::TEXTURE.size => {
                        self.store(largest);
                        costs[largest] = ShaderCost::TEXTURE;
                    }
                    _ => break total,
                }
            };
            if dataflow.readers[id].len() > 1 && cost.size > MAX_REPEATED_SIZE {
                self.store(id);
            }
            if !self.is_stored(id) {
                costs[id] = cost;
            }
        }
    }
}

fn role(node: &Node) -> Option<Role> {
    if let Kind::Function(function) = &node.kind { Some(function.role) } else { None }
}

fn is_inlinable_loop(node: &Node) -> bool {
    matches!(&node.kind, Kind::Function(function) if function.role == Role::Gather && function.iterations > 0)
}

/// Whether a node may be inlined into the shaders that read it.
fn can_inline(node: &Node, demand: Demand, readers: usize) -> bool {
    let is_for_one_pass = demand.only_pass.is_some();
    match role(node) {
        // The time and the memory that Mesa takes to compile grow exponentially with the depth of nested loops.
        _ if demand.is_in_inlined_loop && is_inlinable_loop(node) => false,
        Some(Role::View) => true,
        Some(Role::Shuffle) => demand.reads <= Reads::Few,
        Some(Role::Map) => is_for_one_pass && demand.reads <= Reads::Few,
        Some(Role::Gather) => is_for_one_pass && demand.reads == Reads::Once && readers == 1,
        Some(Role::Heavy | Role::TuningInput) | None => false,
    }
}

/// How often a node with no tuned kernel reads each texel of the input with this index.
fn reads(node: &Node, index: usize, input: &Node) -> Reads {
    match &node.kind {
        Kind::Function(function) if function.rereads => Reads::Many,
        // Each element takes a fetch of a whole texel, whose other lanes are wasted.
        Kind::Function(function)
            if function.operands[index].reading == Reading::Elements && !input.kind.is_per_element() =>
        {
            Reads::Few
        }
        _ => Reads::Once,
    }
}
