//! What a value is made from.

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
    /// Its inputs have its own size.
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
    /// Two layers on one pixel, with this activation between them. Its inputs are the pixel, the first layer's weights
    /// and bias, and the second's weights. Weights are `[1, outputs, 1, inputs]`.
    Excite(Elementwise),
}

impl Kind {
    /// Whether it needs a pass of its own.
    pub fn is_kernel(&self) -> bool {
        match self {
            Self::Conv(_)
            | Self::Product(_)
            | Self::Reduce(_)
            | Self::Normalise(_)
            | Self::Attention(_)
            | Self::Excite(_) => true,
            Self::Function(function) => function.role == Role::Heavy,
            _ => false,
        }
    }

    /// Whether it is computed element by element, so that reading it by index costs less than by texel.
    pub fn is_per_element(&self) -> bool {
        matches!(self, Self::Function(function) if function.per_element)
    }

    pub(super) fn is_input(&self) -> bool {
        matches!(
            self,
            Self::Upload(_) | Self::Function(Function { sampled: Some(_), .. } | Function { role: Role::Alone, .. })
        )
    }

    /// Whether the CPU computes it, where it can, for a result of this type.
    pub fn has_twin(&self, dtype: DType) -> bool {
        match self {
            Self::Constant(_) | Self::View(_) | Self::Map(_) | Self::Concat { .. } | Self::Pad(_) => true,
            Self::Function(function) => function.fold.is_some(),
            Self::Reduce(reduce) => reduce.reduction != Reduction::Moments,
            // Any other product is far quicker on the GPU, even one of constants.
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
    /// Its result keeps 32 bits at any precision.
    pub precise: bool,
    /// During a rebuild, how often the values that it stands for were read. See [`Self::is_read_once`].
    pub(super) readers: usize,
    pub origin: Origin,
}

impl Node {
    /// Whether a rule that has come to it from a reader can be sure that there is no other.
    pub fn is_read_once(&self) -> bool {
        self.readers <= 1
    }

    /// Whether it repeats its input's elements, so that as a constant it would be far larger.
    pub fn spreads(&self) -> bool {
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
    /// Its place in the graph, or that of the If or the Loop that it is in.
    pub index: usize,
    pub label: Rc<str>,
}

/// What has become of the graph's operators, by their places in it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Lineage {
    /// Those whose results depend on an input.
    pub varying: BTreeSet<usize>,
    /// Those whose work a rule has given to another's nodes, each with that other. The last entry counts.
    pub absorbed: Vec<(usize, usize)>,
}
