//! A model, which outlives a lost context.

use glownet::Dim;
use js_sys::Array;
use wasm_bindgen::prelude::*;

use crate::error::Result;

#[wasm_bindgen]
pub struct Model(pub(crate) glownet::Model);

#[wasm_bindgen]
impl Model {
    #[wasm_bindgen(constructor)]
    pub fn new(file: &[u8]) -> Result<Self> {
        Ok(Self(glownet::Model::from_bytes(file)?))
    }

    /// A name, a type and a shape for each input.
    pub fn inputs(&self) -> Array {
        self.0.info().inputs.iter().map(describe).collect()
    }

    /// A name, a type and a shape for each output.
    pub fn outputs(&self) -> Array {
        self.0.info().outputs.iter().map(describe).collect()
    }
}

fn describe(port: &glownet::Port) -> Array {
    let extent = |dim: &Dim| match dim {
        Dim::Fixed(extent) => JsValue::from(*extent),
        Dim::Free(name) => name.into(),
        _ => "".into(),
    };
    let shape = port.shape.as_ref().map(|shape| shape.iter().map(extent).collect::<Array>());
    Array::of3(&(&port.name).into(), &port.dtype.map(|dtype| dtype.to_string()).into(), &shape.into())
}
