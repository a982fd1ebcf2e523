//! The few primitives that operators are composed from, at fixed shapes and for no device in particular.
//!
//! Making a value computes nothing. Views, maps and their kin stay data, so that [`crate::rewrite`] can reason about
//! them. The planner later decides which values get a texture, and which are evaluated inside the shader that reads them.

mod attention;
mod cast;
mod concat;
mod conv;
mod fold;
mod function;
mod image;
mod integers;
mod interval;
mod map;
pub(crate) mod maths;
mod node;
mod normalise;
mod pad;
mod product;
mod reach;
mod rebuild;
mod reduce;
mod resample;
mod strided_view;
mod twins;
mod view;
mod weight_transform;

use std::collections::{BTreeSet, HashMap};

pub(crate) use attention::Attention;
pub(crate) use conv::Conv;
pub(crate) use function::{Fold, Function, Meaning, Reading, Role, Sliding, Uniform, Yields};
pub(crate) use image::{BLUR_TEXELS, PictureAxes, Planes, Sampled};
pub(crate) use interval::Interval;
pub(crate) use map::{Elementwise, MAX_OPERANDS, broadcast_shape, elementwise};
pub(crate) use maths::{ADD, DIV, MUL, SUB};
pub(crate) use node::{Kind, Lineage, Node, NodeId, Origin};
pub(crate) use normalise::{Normalise, Statistic};
pub(crate) use pad::{Pad, PadMode, Padding, Widths};
pub(crate) use product::{BATCH_ROWS, Product};
pub(crate) use reach::{Reach, Taps};
pub(crate) use reduce::{Reduce, Reduction, components, kept_shape};
pub(crate) use strided_view::{Digit, Digits, Step, StridedView};
pub(crate) use weight_transform::WeightTransform;

use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::{DType, MAX_RANK, Tensor, element_count};

/// The most nodes. One operator can make any number, as a Sum of many inputs does.
const MAX_PRIMITIVES: usize = 1 << 19;

/// A tensor as shaders see it, whatever its rank. Four channels share a texel, and a texel's position is
/// `ivec4(x, y, slice, batch)`. Row-major order is the same as in the tensor's own shape.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Size {
    pub width: usize,
    pub height: usize,
    pub channels: usize,
    pub batch: usize,
}

impl Size {
    /// Axis 1 is the channels (or the only axis is), the last is the width, and those between make up the height.
    pub fn of(shape: &[usize]) -> Self {
        let (batch, channels, height, width) = match *shape {
            [] => (1, 1, 1, 1),
            [channels] => (1, channels, 1, 1),
            [batch, channels] => (batch, channels, 1, 1),
            [batch, channels, ref rows @ .., width] => (batch, channels, rows.iter().product(), width),
        };
        Self { width, height, channels, batch }
    }

    /// The component of a position that an axis of a tensor of this rank is part of.
    pub fn component(rank: usize, axis: usize) -> usize {
        match axis {
            0 if rank > 1 => 3,
            0 | 1 => 2,
            _ if axis + 1 == rank => 0,
            _ => 1,
        }
    }

    /// A row of texels.
    pub fn row(texels: usize) -> Self {
        Self { width: texels, height: 1, channels: 4, batch: 1 }
    }

    pub fn slices(self) -> usize {
        self.channels.div_ceil(4)
    }

    /// The extent of each component of a position.
    pub fn texels(self) -> [usize; 4] {
        [self.width, self.height, self.slices(), self.batch]
    }

    pub fn texel_count(self) -> usize {
        self.texels().iter().product()
    }

    pub fn shape(self) -> [usize; 4] {
        [self.batch, self.channels, self.height, self.width]
    }
}

/// The kind of number that a shader computes a type in. `bool` is an integer, 0 or 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Number {
    Float,
    Int,
    Uint,
}

impl Number {
    pub fn of(dtype: DType) -> Self {
        match dtype {
            _ if dtype.is_float() => Self::Float,
            DType::U32 | DType::U64 => Self::Uint,
            _ => Self::Int,
        }
    }

    pub fn scalar(self) -> &'static str {
        ["float", "int", "uint"][self as usize]
    }

    pub fn texel(self) -> &'static str {
        ["vec4", "ivec4", "uvec4"][self as usize]
    }
}

/// A handle to a tensor. Handles of different shapes share a node when their [`Size`] is the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
// In whole words, with the type last, each of its many copies takes few instructions. That saves the wasm 12 KB.
#[repr(C)]
pub(crate) struct Value {
    pub id: NodeId,
    rank: usize,
    extents: [usize; MAX_RANK],
    pub dtype: DType,
}

impl Value {
    fn new(id: usize, dtype: DType, shape: &[usize]) -> Result<Self> {
        element_count(shape)?;
        let mut extents = [0; MAX_RANK];
        extents[..shape.len()].copy_from_slice(shape);
        Ok(Self { id, dtype, rank: shape.len(), extents })
    }

    pub fn shape(&self) -> &[usize] {
        &self.extents[..self.rank]
    }

    /// The same handle to another node, which has the same size.
    pub fn on_node(self, id: NodeId) -> Self {
        Self { id, ..self }
    }

    pub fn rank(&self) -> usize {
        self.rank
    }

    pub fn count(&self) -> usize {
        self.shape().iter().product()
    }

    pub fn size(&self) -> Size {
        Size::of(self.shape())
    }

    pub fn number(&self) -> Number {
        Number::of(self.dtype)
    }

    /// An axis as ONNX gives it, where negative ones count from the end.
    pub fn axis(&self, axis: i64) -> Result<usize> {
        let rank = self.rank as i64;
        ensure!((-rank..rank).contains(&axis), "axis {axis} is outside shape {:?}", self.shape());
        Ok(axis.rem_euclid(rank) as usize)
    }
}

/// Nodes, each after those that it reads.
#[derive(Default)]
pub(crate) struct Ir {
    pub nodes: Vec<Node>,
    /// What new nodes are attributed to.
    pub origin: Origin,
    /// The inputs whose elements went into a shape, so that the plan holds for those elements only.
    pub deciding: BTreeSet<usize>,
    /// The last value that was to decide a shape, and that only the GPU computes.
    pub awaited: Option<Value>,
    pub lineage: Lineage,
    /// For an integer node, the same numbers as floats that cost less to compute. A cast to float32 takes those.
    pub float_twins: HashMap<NodeId, Value>,
    /// New nodes stand for one that is precise.
    is_precise: bool,
    folding: fold::Folding,
    /// The nodes that [`Self::keep_precise`] has been through.
    kept_precise: BTreeSet<usize>,
}

impl Ir {
    pub fn push(&mut self, dtype: DType, shape: &[usize], kind: Kind, inputs: Vec<Value>) -> Result<Value> {
        if self.nodes.len() >= MAX_PRIMITIVES {
            bail!(TooLarge, "the model is past the limit of {MAX_PRIMITIVES} primitive operations");
        }
        let value = Value::new(self.nodes.len(), dtype, shape)?;
        let is_constant = matches!(kind, Kind::Constant(_));
        // No texture is empty, so empty tensors never reach the GPU.
        if value.count() == 0 && !is_constant {
            return self.constant(Tensor::from_fn(dtype, shape, |_| 0.0)?);
        }
        if let Some(empty) = inputs.iter().find(|input| input.count() == 0) {
            bail!(InvalidModel, "cannot compute shape {shape:?} from an empty tensor of shape {:?}", empty.shape());
        }
        let constant = !kind.is_input() && inputs.iter().all(|input| self.nodes[input.id].constant);
        let foldable = kind.has_twin(dtype) && inputs.iter().all(|input| self.nodes[input.id].foldable);
        let is_for_gpu = !kind.has_twin(dtype) && !matches!(kind, Kind::Upload(_));
        let needs_gpu = is_for_gpu || inputs.iter().any(|input| self.nodes[input.id].needs_gpu);
        // Below rank 3 are boxes, scores and statistics, and no feature maps.
        let precise = self.is_precise || shape.len() < 3 || matches!(kind, Kind::Reduce(_));
        let origin = self.origin.clone();
        self.nodes.push(Node { value, kind, inputs, constant, foldable, needs_gpu, precise, readers: 0, origin });
        Ok(value)
    }

    pub fn constant(&mut self, tensor: Tensor) -> Result<Value> {
        let shape = tensor.shape().to_vec();
        self.push(tensor.dtype(), &shape, Kind::Constant(tensor), Vec::new())
    }

    /// A constant of rank 0.
    pub fn scalar(&mut self, dtype: DType, value: f64) -> Result<Value> {
        self.constant(Tensor::from_fn(dtype, &[], |_| value)?)
    }

    /// Whether [`Self::known`] can give the elements without looking at the model's inputs.
    pub fn is_foldable(&self, value: Value) -> bool {
        self.nodes[value.id].foldable
    }

    pub fn node(&self, value: Value) -> &Node {
        &self.nodes[value.id]
    }

    /// What a function is, where other primitives can make use of that, and the value that it was made from.
    pub fn meaning(&self, value: Value) -> Option<(Meaning, Value)> {
        match self.node(value) {
            Node { kind: Kind::Function(function), inputs, value: own, .. } if *own == value => {
                Some((function.meaning?, *inputs.first()?))
            }
            _ => None,
        }
    }
}

/// The distance between neighbours along each axis, in row-major order.
pub(crate) fn strides(shape: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect()
}
