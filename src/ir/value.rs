//! Handles to tensors, and the four-axis form in which shaders address them.

use crate::base::error::{Result, ensure};
use crate::base::tensor::{DType, MAX_RANK, element_count};

/// An index into [`Ir::nodes`](super::Ir::nodes).
pub(crate) type NodeId = usize;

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

    /// The component of a position (0 for x, 1 for y, 2 for the slice, 3 for the batch) that an axis belongs to.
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

    /// The GLSL function that makes a texel of this kind from any other.
    pub fn conversion(self) -> &'static str {
        match self {
            Self::Float => "vec4",
            Self::Int => "op_to_int",
            Self::Uint => "op_to_uint",
        }
    }

    /// The GLSL function that makes a number of this kind from its bits in an `int`.
    pub fn bit_cast(self) -> &'static str {
        if self == Self::Float { "intBitsToFloat" } else { "int" }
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
    pub(super) fn new(id: usize, dtype: DType, shape: &[usize]) -> Result<Self> {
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

    /// The same handle with another type, whose values have the same bits in a shader.
    pub(super) fn with_dtype(self, dtype: DType) -> Self {
        Self { dtype, ..self }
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

/// The distance between neighbours along each axis, in row-major order.
pub(crate) fn strides(shape: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect()
}
