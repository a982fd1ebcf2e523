//! The one interface to all kernels that have variants, which the planner and the tuner use.

use super::layer::Layer;
use super::{attention, conv, normalise, product};
use crate::base::error::{Result, bail};
use crate::codegen::{Destination, PassBuilder};
use crate::ir::{Kind, Node};
use crate::target::{Block, HAS_COMPUTE_KERNELS, Target};

/// All that the choice of a node's kernel depends on. Nodes with equal problems share their tuning.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum KernelProblem {
    Conv(Layer),
    Product(product::Matrices),
    Normalise(normalise::Rows),
    Attention(attention::Heads),
}

/// One variant of a kernel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kernel {
    Conv(conv::Kernel),
    Product(product::Kernel),
    Normalise(normalise::ThreadsPerRow),
    Attention(attention::Tile),
}

impl KernelProblem {
    pub fn of(node: &Node) -> Option<Self> {
        match &node.kind {
            Kind::Conv(conv) => Some(Self::Conv(Layer::of(node, conv))),
            Kind::Product(_) => Some(Self::Product(product::Matrices::of(node))),
            _ if !HAS_COMPUTE_KERNELS => None,
            Kind::Normalise(normalise) => normalise::Rows::of(node, normalise).map(Self::Normalise),
            Kind::Attention(attention) => Some(Self::Attention(attention::Heads::of(node, attention))),
            _ => None,
        }
    }

    /// The default, and then every other variant that is worth timing.
    pub fn variants(&self, target: &Target) -> Vec<Kernel> {
        let others: Vec<Kernel> = match self {
            Self::Conv(layer) => layer.variants(target).into_iter().map(Kernel::Conv).collect(),
            Self::Product(matrices) => matrices.variants(target).into_iter().map(Kernel::Product).collect(),
            Self::Normalise(rows) => rows.variants(target).into_iter().map(Kernel::Normalise).collect(),
            Self::Attention(heads) => heads.variants(target).into_iter().map(Kernel::Attention).collect(),
        };
        let mut variants = vec![self.default_kernel(target)];
        for kernel in others {
            if !variants.contains(&kernel) {
                variants.push(kernel);
            }
        }
        variants
    }

    pub fn default_kernel(&self, target: &Target) -> Kernel {
        match self {
            Self::Conv(layer) => Kernel::Conv(layer.default_kernel(target)),
            Self::Product(matrices) => Kernel::Product(matrices.default_kernel(target)),
            Self::Normalise(rows) => Kernel::Normalise(rows.default_threads_per_row(target)),
            Self::Attention(heads) => Kernel::Attention(heads.default_tile(target)),
        }
    }

    /// The kernel that asks least of a driver. Normalisation and attention have none: `compile::expand` takes them
    /// apart.
    pub fn fallback_kernel(&self) -> Option<Kernel> {
        match self {
            Self::Conv(layer) => Some(Kernel::Conv(layer.fallback_kernel())),
            Self::Product(_) => Some(Kernel::Product(product::Kernel::FALLBACK)),
            Self::Normalise(_) | Self::Attention(_) => None,
        }
    }

    /// Whether some of its variants compute the layer before it.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn has_producer(&self) -> bool {
        matches!(self, Self::Conv(Layer { producer: Some(_), .. }))
    }

    /// In multiply-adds.
    #[cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "only the tuner asks"))]
    pub fn cost(&self) -> u64 {
        match self {
            Self::Conv(layer) => layer.cost(),
            Self::Product(matrices) => matrices.layer.cost(),
            Self::Normalise(rows) => rows.cost(),
            Self::Attention(heads) => heads.cost(),
        }
    }
}

impl Kernel {
    /// The blocks that it writes its result in.
    pub fn block(&self) -> Block {
        match self {
            Self::Conv(kernel) => kernel.block(),
            Self::Product(product::Kernel::Registers(block)) => *block,
            _ => Block::PLAIN,
        }
    }

    /// Whether it also computes its problem's [`Producer`](super::Producer), which then needs no pass.
    pub fn computes_producer(&self) -> bool {
        matches!(self, Self::Conv(conv::Kernel::Staged(staged)) if staged.computes_producer)
    }

    /// How often it reads each texel of one of its node's inputs.
    pub fn reads(&self, node: &Node, input: usize) -> Reads {
        let rereads = match self {
            Self::Conv(kernel) => kernel.rereads(node),
            Self::Product(kernel) => matches!(kernel, product::Kernel::Registers(_)),
            Self::Normalise(_) => false,
            Self::Attention(tile) => !tile.uses_shared_memory && input < 3,
        };
        if rereads { Reads::Many } else { Reads::Few }
    }

    pub fn passes(self, builder: &mut PassBuilder, node: &Node, destination: Destination) -> Result<()> {
        match (self, &node.kind) {
            (Self::Conv(kernel), Kind::Conv(conv)) => conv::passes(builder, node, conv, kernel, destination),
            (Self::Product(kernel), Kind::Product(product)) => kernel.pass(builder, node, *product, destination),
            (Self::Normalise(row_threads), Kind::Normalise(normalise)) if HAS_COMPUTE_KERNELS => {
                row_threads.pass(builder, node, normalise, destination)
            }
            (Self::Attention(tile), Kind::Attention(attention)) if HAS_COMPUTE_KERNELS => {
                tile.pass(builder, node, attention, destination)
            }
            _ => bail!(Unsupported, "this build has no such kernel"),
        }
    }
}

/// How often each element of a value is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reads {
    Once,
    Few,
    Many,
}
