//! Tensors, in both directions.

use std::ffi::c_void;

use glownet::{DType, Result, Tensor};
use glownet_bindings::OutputTensor;

use crate::pointers::{array, choice};

/// The values of `dtype`.
#[repr(C)]
#[allow(dead_code)]
pub enum GlownetType {
    F32 = 0,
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
    /// A model need not declare the type of an output.
    Undeclared = 255,
}

/// cbindgen:ignore
const TYPES: [DType; 12] = {
    use DType::*;
    [F32, F16, F64, Bool, I8, I16, I32, I64, U8, U16, U32, U64]
};

pub(crate) fn type_number(dtype: Option<DType>) -> u32 {
    TYPES.iter().position(|known| Some(*known) == dtype).unwrap_or(GlownetType::Undeclared as usize) as u32
}

/// An array in row-major order. The struct does not own the shape or the data.
#[repr(C)]
pub struct GlownetTensor {
    /// A `GlownetType`.
    pub dtype: u32,
    pub rank: usize,
    pub shape: *const usize,
    pub data: *const c_void,
    /// The size of `data`.
    pub bytes: usize,
}

impl GlownetTensor {
    pub(crate) unsafe fn read(&self) -> Result<Tensor> {
        let shape = unsafe { array(self.shape, self.rank, "shape") }?;
        let bytes = unsafe { array(self.data.cast(), self.bytes, "data") }?;
        Tensor::from_bytes(choice(self.dtype, &TYPES, "type")?, shape, bytes)
    }

    pub(crate) fn view(output: &OutputTensor) -> Self {
        let (shape, bytes) = (output.tensor.shape(), output.bytes());
        Self {
            dtype: type_number(Some(output.tensor.dtype())),
            rank: shape.len(),
            shape: shape.as_ptr(),
            data: bytes.as_ptr().cast(),
            bytes: bytes.len(),
        }
    }
}
