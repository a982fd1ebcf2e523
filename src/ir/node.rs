//! The nodes of the IR, and which of the model's operators they came from.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{
    Attention, Conv, Elementwise, Function, Normalise, Pad, Product, Reduce, Reduction, Role, StridedView, Value,
};
use crate::base::tensor::{DType, Tensor};

#[derive(Clone, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "most nodes end up as functions")]
pub(crate) enum Kind {
    /// The elements of the model's input with this index, as uploaded: a row of texels in row-major order.
    Upload(usize),
    Constant(Tensor),
    View(StridedView),
    /// An elementwise function. Its inputs have the same size as its result.
    Map(Elementwise),
    Concat {
        axis: usize,
    },
    Pad(Pad),
    Function(Function),
    Conv(Conv),
    Product(Product),
    Reduce(Reduce),
    Normalise(Normalise),
    Attention(Attention),
}

impl Kind {
    /// Whether it needs a pass of its own.
    pub fn is_kernel(&self) -> bool {
        match self {
            Self::Conv(_) | Self::Product(_) | Self::Reduce(_) | Self::Normalise(_) | Self::Attention(_) => true,
            Self::Function(function) => function.role == Role::Heavy,
            Self::Upload(_) | Self::Constant(_) | Self::View(_) | Self::Map(_) | Self::Concat { .. } | Self::Pad(_) => {
                false
            }
        }
    }

    /// Whether it is computed element by element, so that reading it by index costs less than by texel.
    pub fn is_per_element(&self) -> bool {
        matches!(self, Self::Function(function) if function.per_element)
    }

    pub(super) fn is_input(&self) -> bool {
        matches!(
            self,
            Self::Upload(_)
                | Self::Function(Function { sampled: Some(_), .. } | Function { role: Role::TuningInput, .. })
        )
    }

    /// Whether the CPU can compute this kind of node for a result of this type, given the elements of its inputs.
    pub fn has_cpu_implementation(&self, dtype: DType) -> bool {
        match self {
            Self::Constant(_) | Self::View(_) | Self::Map(_) | Self::Concat { .. } | Self::Pad(_) => true,
            Self::Function(function) => function.fold.is_some(),
            Self::Reduce(reduce) => reduce.reduction != Reduction::Moments,
            // Only 64-bit products run on the CPU. Others are far quicker on the GPU, even for constants.
            Self::Product(_) => dtype.is_wide(),
            _ => false,
        }
    }
}

pub(crate) struct Node {
    pub value: Value,
    pub kind: Kind,
    pub inputs: Vec<Value>,
    /// It depends on none of the model's inputs.
    pub constant: bool,
    /// It is constant, and the CPU can compute it.
    pub foldable: bool,
    /// The CPU cannot compute it, even from those of the inputs that are in host memory.
    pub needs_gpu: bool,
    /// Its result is stored in 32 bits even if the network runs in 16.
    pub precise: bool,
    /// During a rebuild, the number of readers that the nodes it replaces had in the old graph. See
    /// [`Self::is_read_once`].
    pub(super) readers: usize,
    pub origin: Origin,
}

impl Node {
    /// During a rebuild, whether the node has at most one reader, so that a rule may merge it into that reader.
    pub fn is_read_once(&self) -> bool {
        self.readers <= 1
    }

    /// Whether it repeats its input's elements, so that folding it would make a far larger constant.
    pub fn repeats_input(&self) -> bool {
        match &self.kind {
            Kind::View(view) => view.repeats(),
            Kind::Function(function) => function.rereads,
            _ => false,
        }
    }
}

/// The operator that a node was made for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    /// Its index in the graph, or that of the If or the Loop that contains it.
    pub index: usize,
    pub label: Rc<str>,
}

/// What became of the model's operators, by their indices in the graph.
#[derive(Debug, Clone, Default)]
pub(crate) struct Lineage {
    /// The operators whose results depend on a model input.
    pub varying: BTreeSet<usize>,
    /// Each operator that a rewrite merged into another, paired with that other one. If one is listed twice, the last
    /// entry counts.
    pub absorbed: Vec<(usize, usize)>,
}
