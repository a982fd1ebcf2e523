//! Elements that are kept in the compact encoding of the model's file.

use half::f16;

use super::{DType, Elements, Tensor};

/// How an element is encoded in little-endian bytes. Two 4-bit elements share a byte, the first in its low half.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    I4,
    U4,
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    F16,
    Bf16,
}

impl Encoding {
    /// The narrowest type that has all its values.
    pub fn dtype(self) -> DType {
        match self {
            Self::Bool => DType::Bool,
            Self::I4 | Self::I8 => DType::I8,
            Self::U4 | Self::U8 => DType::U8,
            Self::I16 => DType::I16,
            Self::U16 => DType::U16,
            Self::I32 => DType::I32,
            Self::F16 => DType::F16,
            Self::Bf16 => DType::F32,
        }
    }

    pub fn bits(self) -> usize {
        match self {
            Self::I4 | Self::U4 => 4,
            Self::Bf16 => 16,
            _ => 8 * self.dtype().size(),
        }
    }
}

#[derive(PartialEq)]
pub(super) struct Narrow {
    encoding: Encoding,
    pub bytes: Vec<u8>,
}

impl Narrow {
    pub fn get(&self, index: usize) -> f64 {
        let bytes = &self.bytes[..];
        let two_bytes = || u16::from_le_bytes([bytes[2 * index], bytes[2 * index + 1]]);
        // In the high half, so that a shift extends the sign.
        let nibble = || bytes[index / 2] << (4 - index % 2 * 4);
        match self.encoding {
            Encoding::I4 => (nibble() as i8 >> 4).into(),
            Encoding::U4 => (nibble() >> 4).into(),
            Encoding::Bool => (bytes[index] != 0).into(),
            Encoding::I8 => (bytes[index] as i8).into(),
            Encoding::U8 => bytes[index].into(),
            Encoding::I16 => (two_bytes() as i16).into(),
            Encoding::U16 => two_bytes().into(),
            Encoding::I32 => i32::from_le_bytes(bytes.as_chunks().0[index]).into(),
            Encoding::F16 => f16::from_bits(two_bytes()).to_f32().into(),
            Encoding::Bf16 => f32::from_bits(u32::from(two_bytes()) << 16).into(),
        }
    }
}

impl Tensor {
    /// The caller has checked that the shape is within the limits, and that the bytes are as many as it takes.
    pub(crate) fn narrow(encoding: Encoding, shape: &[usize], bytes: Vec<u8>) -> Self {
        Self::new(encoding.dtype(), shape, Elements::Narrow(Narrow { encoding, bytes }))
    }

    /// The encoding in the model's file. It distinguishes 4-bit and bfloat16 constants from the wider `DType` that they
    /// report.
    pub(crate) fn encoding(&self) -> Option<Encoding> {
        if let Elements::Narrow(narrow) = &self.data.elements { Some(narrow.encoding) } else { None }
    }
}
