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

    /// What `portsOf` in `../src/tensor.ts` reads.
    pub fn inputs(&self) -> Array {
        self.0.info().inputs.iter().map(describe).collect()
    }

    pub fn outputs(&self) -> Array {
        self.0.info().outputs.iter().map(describe).collect()
    }
}

pub fn describe(port: &glownet::Port) -> Array {
    let extent = |dim: &Dim| match dim {
        Dim::Fixed(extent) => JsValue::from(*extent),
        Dim::Free(name) => name.into(),
        _ => "".into(),
    };
    let shape = port.shape.as_ref().map(|shape| shape.iter().map(extent).collect::<Array>());
    let row = Array::of3(&(&port.name).into(), &port.dtype.map(|dtype| dtype.to_string()).into(), &shape.into());
        let list = |numbers: &[f32]| numbers.iter().map(|&number| JsValue::from(number)).collect::<Array>();
        row.push(&port.quantisation.map(|grid| list(&[grid.scale, grid.zero_point as f32])).into());
        row.push(&port.encoding.map(|own| Array::of3(&own.scale.into(), &list(&own.mean), &list(&own.std))).into());
    row
}
