//! The types of elements.

use std::fmt;

/// The type of a tensor's elements.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
// See `ir::Value`.
#[cfg_attr(target_arch = "wasm32", repr(u32))]
pub enum DType {
    F32,
    F16,
    F64,
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
}

impl DType {
    /// Whether this is one of the floating-point types.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F16 | Self::F64)
    }

    /// Whether it has 64 bits, where a GPU computes in 32.
    pub(crate) fn is_wide(self) -> bool {
        self.size() == 8
    }

    /// Whether this is int64 or uint64, not all of whose values an `f64` holds.
    pub(crate) fn is_wide_integer(self) -> bool {
        matches!(self, Self::I64 | Self::U64)
    }

    /// Bytes for each element in [`Tensor::from_bytes`] and [`Tensor::to_bytes`].
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::F16 | Self::I16 | Self::U16 => 2,
            Self::F32 | Self::I32 | Self::U32 => 4,
            Self::F64 | Self::I64 | Self::U64 => 8,
        }
    }

    /// An integer as this type holds it: narrow types wrap around.
    pub(crate) fn wrap(self, value: i64) -> i64 {
        match self {
            Self::Bool => (value != 0).into(),
            Self::I8 => (value as i8).into(),
            Self::I16 => (value as i16).into(),
            Self::I32 => (value as i32).into(),
            Self::U8 => (value as u8).into(),
            Self::U16 => (value as u16).into(),
            Self::U32 => (value as u32).into(),
            _ => value,
        }
    }

    /// Whether a cast to `other` changes no value, and can share the stored elements.
    pub(super) fn fits_in(self, other: Self) -> bool {
        let is_signed = |dtype| matches!(dtype, Self::I8 | Self::I16 | Self::I32 | Self::I64);
        match (self.is_float(), other.is_float()) {
            (true, true) => (self, other) == (Self::F16, Self::F32),
            (false, false) => self.size() < other.size() && (is_signed(other) || !is_signed(self)),
            _ => false,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let bits = self.size() * 8;
        match self {
            Self::Bool => f.write_str("bool"),
            Self::F16 | Self::F32 | Self::F64 => write!(f, "float{bits}"),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => write!(f, "int{bits}"),
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => write!(f, "uint{bits}"),
        }
    }
}
