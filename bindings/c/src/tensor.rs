//! Arrays, which C lends to glownet and glownet lends to C.

use std::cell::OnceCell;
use std::ffi::c_void;

use super::{array, choice};
use crate::base::error::Result;
use crate::{DType, Tensor};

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

pub(super) fn type_number(dtype: Option<DType>) -> u32 {
    TYPES.iter().position(|known| Some(*known) == dtype).unwrap_or(GlownetType::Undeclared as usize) as u32
}

/// A view of an array in row-major order.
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
    pub(super) unsafe fn read(&self) -> Result<Tensor> {
        let shape = unsafe { array(self.shape, self.rank, "shape") }?;
        let bytes = unsafe { array(self.data.cast(), self.bytes, "data") }?;
        Tensor::from_bytes(choice(self.dtype, &TYPES, "type")?, shape, bytes)
    }
}

/// A tensor that a host can be given a view of.
pub(super) struct LentTensor {
    pub tensor: Tensor,
    /// Its bytes, in words that are aligned for any type.
    words: OnceCell<Vec<u64>>,
}

impl LentTensor {
    pub fn new(tensor: Tensor) -> Self {
        Self { tensor, words: OnceCell::new() }
    }

    pub fn view(&self) -> GlownetTensor {
        let tensor = &self.tensor;
        GlownetTensor {
            dtype: type_number(Some(tensor.dtype())),
            rank: tensor.shape().len(),
            shape: tensor.shape().as_ptr(),
            data: self.words.get_or_init(|| bytemuck::pod_collect_to_vec(&tensor.to_bytes())).as_ptr().cast(),
            bytes: tensor.len() * tensor.dtype().size(),
        }
    }
}
