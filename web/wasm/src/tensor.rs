//! Tensors on their way to and from typed arrays. `float16` elements travel as 32-bit floats.

use glownet::{DType, Error};
use wasm_bindgen::prelude::*;

use crate::error::Result;

fn dtype_named(name: &str) -> Result<DType> {
    use DType::*;
    let found = [F32, F16, F64, Bool, I8, I16, I32, I64, U8, U16, U32, U64].into_iter().find(|t| t.to_string() == name);
    Ok(found.ok_or_else(|| Error::InvalidInput(format!("no type is called {name}")))?)
}

fn in_transit(dtype: DType) -> DType {
    if dtype == DType::F16 { DType::F32 } else { dtype }
}

#[wasm_bindgen]
pub struct Tensor(pub(crate) glownet::Tensor);

#[wasm_bindgen]
impl Tensor {
    #[wasm_bindgen(constructor)]
    pub fn new(dtype: &str, shape: &[usize], bytes: &[u8]) -> Result<Self> {
        let dtype = dtype_named(dtype)?;
        Ok(Self(glownet::Tensor::from_bytes(in_transit(dtype), shape, bytes)?.cast(dtype)))
    }

    pub fn dtype(&self) -> String {
        self.0.dtype().to_string()
    }

    pub fn shape(&self) -> Vec<usize> {
        self.0.shape().to_vec()
    }

    pub fn buffer(&self) -> js_sys::ArrayBuffer {
        match self.0.as_f32() {
            Some(elements) if self.0.dtype() != DType::F64 => js_sys::Float32Array::from(elements).buffer(),
            _ => js_sys::Uint8Array::from(&self.0.to_bytes()[..]).buffer(),
        }
    }
}
