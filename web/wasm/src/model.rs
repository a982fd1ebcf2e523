//! A model, which outlives a lost context.

use glownet::{Axes, Dim, Error, OutputKind, PictureLayout, Port};
use js_sys::Array;
use wasm_bindgen::prelude::*;

use crate::error::Result;
use crate::tensor::Tensor;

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

    pub fn dequantise(&self, output: usize, result: Tensor) -> Result<Vec<f32>> {
        Ok(self.output(output)?.dequantise(&result.0))
    }

    #[wasm_bindgen(js_name = guessKind)]
    pub fn guess_kind(&self, output: usize, result: Tensor, axes: Option<String>) -> Result<Option<String>> {
        let axes = axes.map(|name| name.parse()).transpose()?.unwrap_or_default();
        let name = match self.0.info().guess_kind_of(self.output(output)?, &result.0, axes) {
            Some(OutputKind::Picture) => "picture",
            Some(OutputKind::Cutout) => "cutout",
            Some(OutputKind::Mask) => "mask",
            Some(OutputKind::Depth) => "depth",
            Some(OutputKind::Classes) => "classes",
            _ => return Ok(None),
        };
        Ok(Some(name.into()))
    }

    fn output(&self, index: usize) -> Result<&Port> {
        let port = self.0.info().outputs.get(index);
        Ok(port.ok_or_else(|| Error::InvalidInput(format!("the model has no output {index}")))?)
    }
}

fn describe_layout(layout: PictureLayout) -> Array {
    let axes = if layout.axes == Axes::ChannelsLast { "nhwc" } else { "nchw" };
    Array::of4(&axes.into(), &layout.channels.into(), &layout.height.into(), &layout.width.into())
}

pub fn describe(port: &Port) -> Array {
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
    row.push(&port.picture_layout().filter(|_| port.looks_like_picture()).map(describe_layout).into());
    row.push(&port.default_shape().map(|shape| shape.into_iter().map(JsValue::from).collect::<Array>()).into());
    row
}
