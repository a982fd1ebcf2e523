//! Fusion: which values get a texture, and which are evaluated inside another's shader.
//!
//! A heavy node is the kernel of one pass, and the maps that follow it are applied as it stores. Any other node moves
//! into its readers where that repeats little work, and has a pass of its own otherwise.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::ir::{Ir, Kind, Node, Role};

/// What one shader may hold. Devices guarantee 16 samplers and 224 uniform vectors, and kernels need a few themselves.
const BUDGET: Load = Load { samplers: 13, functions: 64, slots: 176 };
/// The most functions, counting each call, and textures that the maps after a kernel may bring in.
const EPILOGUE_CALLS: usize = 48;
const EPILOGUE_TEXTURES: usize = 6;

/// How often each element of a value is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reads {
    Once,
    Few,
    Many,
}

#[derive(Debug, Clone, Copy, Default)]
struct Load {
    samplers: usize,
    /// Counting each call, since drivers inline them all.
    functions: usize,
    slots: usize,
}

impl Load {
    const TEXTURE: Self = Self { samplers: 1, functions: 1, slots: 2 };

    fn plus(self, other: Self) -> Self {
        Self {
            samplers: self.samplers + other.samplers,
            functions: self.functions + other.functions,
            slots: self.slots + other.slots,
        }
    }

    fn fits(self) -> bool {
        self.samplers <= BUDGET.samplers && self.functions <= BUDGET.functions && self.slots <= BUDGET.slots
    }
}

pub(super) struct Schedule {
    /// The node has a texture.
    pub stored: Vec<bool>,
    /// For a stored node, the nodes that its pass must evaluate: the kernel first, the node itself last.
    pub chains: Vec<Vec<usize>>,
}

fn role(node: &Node) -> Option<Role> {
    match &node.kind {
        Kind::Upload(_) | Kind::Constant(_) => None,
        Kind::Function(function) => Some(function.role),
        Kind::Conv(_) | Kind::Reduce(_) => Some(Role::Heavy),
    }
}

fn is_per_element(node: &Node) -> bool {
    matches!(&node.kind, Kind::Function(function) if function.per_element)
}

/// Folds the constants that the roots depend on, and lists each remaining node's readers.
pub(super) fn fold_and_link(ir: &mut Ir, roots: &BTreeSet<usize>) -> Result<Vec<Vec<usize>>> {
    let mut readers = vec![Vec::new(); ir.nodes.len()];
    for id in (0..ir.nodes.len()).rev() {
        if readers[id].is_empty() && !roots.contains(&id) {
            continue;
        }
        let node = &ir.nodes[id];
        // A broadcast stays a view: folded, it would be as large as the feature map.
        let spreads = matches!(&node.kind, Kind::Function(function) if function.rereads);
        if node.foldable && !spreads {
            ir.settle(id)?;
        }
        ir.nodes[id].inputs.iter().for_each(|input| readers[input.id].push(id));
    }
    Ok(readers)
}

impl Schedule {
    /// `conv_reads` says how often a convolution's kernel reads its input.
    pub fn new(nodes: &[Node], readers: &[Vec<usize>], roots: &[usize], conv_reads: impl Fn(usize) -> Reads) -> Self {
        let mut schedule = Self { stored: vec![false; nodes.len()], chains: vec![Vec::new(); nodes.len()] };
        roots.iter().for_each(|&root| schedule.store(root));
        let live: Vec<usize> = (0..nodes.len()).filter(|&id| !readers[id].is_empty() || schedule.stored[id]).collect();
        if crate::audit::switches().naive {
            live.iter().for_each(|&id| schedule.store(id));
            return schedule;
        }

        // The node that ends the chain which a node is part of.
        let mut chain_end = vec![None; nodes.len()];
        for &id in live.iter().rev().filter(|&&id| role(&nodes[id]) == Some(Role::Heavy)) {
            let chain = epilogue(nodes, readers, &chain_end, id);
            let end = chain[chain.len() - 1];
            chain.iter().for_each(|&member| chain_end[member] = Some(end));
            schedule.stored[end] = true;
            schedule.chains[end] = chain;
        }
        schedule.place(nodes, readers, &live, &chain_end, conv_reads);
        schedule.keep_to_budget(nodes, &live, &chain_end);
        schedule
    }

    fn store(&mut self, id: usize) {
        self.stored[id] = true;
        self.chains[id] = vec![id];
    }

    /// Decides for each node outside a chain, readers first.
    fn place(
        &mut self,
        nodes: &[Node],
        readers: &[Vec<usize>],
        live: &[usize],
        chain_end: &[Option<usize>],
        conv_reads: impl Fn(usize) -> Reads,
    ) {
        // The one pass that reads a node, unless several do, and how often.
        let mut demand: Vec<Option<(Option<usize>, Reads)>> = vec![None; nodes.len()];
        for &id in live.iter().rev() {
            let node = &nodes[id];
            let (pass, reads) = match (chain_end[id], demand[id], role(node)) {
                (Some(end), ..) => (Some(end), Reads::Once),
                (_, Some(demand), Some(Role::View)) => demand,
                (_, Some(demand @ (Some(_), Reads::Once | Reads::Few)), Some(Role::Map)) => demand,
                (_, Some(demand @ (Some(_), Reads::Once)), Some(Role::Gather)) if readers[id].len() == 1 => demand,
                _ => {
                    self.store(id);
                    (Some(id), Reads::Once)
                }
            };
            let reads_elements = matches!(&node.kind, Kind::Function(function) if function.reads_elements());
            for input in &node.inputs {
                let own = match &node.kind {
                    Kind::Conv(_) => conv_reads(id),
                    Kind::Function(function) if function.rereads => Reads::Many,
                    // Each element comes from a texel of its own, whose other lanes are wasted.
                    _ if reads_elements && !is_per_element(&nodes[input.id]) => Reads::Few,
                    _ => Reads::Once,
                };
                let (others, most) = demand[input.id].unwrap_or((pass, Reads::Once));
                demand[input.id] = Some((pass.filter(|_| others == pass), most.max(reads).max(own)));
            }
        }
    }

    /// Stores the largest operands of any node whose shader would be too large, inputs first.
    fn keep_to_budget(&mut self, nodes: &[Node], live: &[usize], chain_end: &[Option<usize>]) {
        let mut loads = vec![Load::default(); nodes.len()];
        for &id in live.iter().filter(|&&id| chain_end[id].is_none_or(|end| end == id)) {
            let chain = if self.stored[id] { self.chains[id].clone() } else { vec![id] };
            let own = chain.iter().fold(Load::default(), |load, &member| {
                let uniforms = match &nodes[member].kind {
                    Kind::Function(function) => function.uniforms.iter().map(|(_, uniform)| uniform.slots()).sum(),
                    _ => 0,
                };
                load.plus(Load { samplers: 0, functions: 1, slots: 1 + uniforms })
            });
            let inputs = chain.iter().flat_map(|&member| &nodes[member].inputs).map(|input| input.id);
            let operands: Vec<usize> = inputs.filter(|input| !chain.contains(input)).collect();
            let straddles = matches!(&nodes[id].kind, Kind::Function(function) if function.straddles);
            loop {
                let load_of = |&operand: &usize| if self.stored[operand] { Load::TEXTURE } else { loads[operand] };
                let called = |load: Load| Load { functions: load.functions << u8::from(straddles), ..load };
                let total = operands.iter().map(load_of).map(called).fold(own, Load::plus);
                let largest = operands.iter().max_by_key(|operand| load_of(operand).functions);
                match largest.filter(|largest| !total.fits() && load_of(largest).functions > 1) {
                    Some(&largest) => self.store(largest),
                    None => break loads[id] = total,
                }
            }
        }
    }
}

/// A kernel and the longest run of maps after it that nothing else looks into.
fn epilogue(nodes: &[Node], readers: &[Vec<usize>], chain_end: &[Option<usize>], kernel: usize) -> Vec<usize> {
    let (mut chain, mut calls, mut closed, mut textures) = (vec![kernel], vec![1], 1, 0);
    let mut waiting: BTreeSet<usize> = readers[kernel].iter().copied().collect();
    while let Some(next) = waiting.pop_first() {
        let node = &nodes[next];
        let mut own_calls = 1;
        for input in &node.inputs {
            let member = chain.iter().position(|&member| member == input.id);
            own_calls += member.map_or(1, |member| calls[member]);
            let is_splat = nodes[input.id].inputs.is_empty() && role(&nodes[input.id]).is_some();
            textures += usize::from(member.is_none() && !is_splat);
        }
        let joins =
            role(node) == Some(Role::Map) && chain_end[next].is_none() && node.constant == nodes[kernel].constant;
        if !joins || own_calls > EPILOGUE_CALLS || textures > EPILOGUE_TEXTURES || chain.len() > EPILOGUE_CALLS / 3 {
            break;
        }
        chain.push(next);
        calls.push(own_calls);
        if waiting.is_empty() {
            closed = chain.len();
        }
        waiting.extend(&readers[next]);
    }
    chain.truncate(closed);
    chain
}
