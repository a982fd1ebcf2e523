//! External data, resizing, inspection and the self-test.

use glownet::{Backend, Limits, ModelInfo, Options};
use js_sys::{Array, Uint8Array, Uint32Array};
use wasm_bindgen::prelude::*;

use crate::device::{Device, options};
use crate::error::Result;
use crate::model::{Model, describe};

pub fn row<const N: usize>(entries: [JsValue; N]) -> Array {
    entries.into_iter().collect()
}

pub fn named_files(names: Vec<String>, contents: &[Uint8Array]) -> Vec<(String, Vec<u8>)> {
    names.into_iter().zip(contents.iter().map(Uint8Array::to_vec)).collect()
}

#[wasm_bindgen(js_name = modelWithData)]
pub fn model_with_data(file: &[u8], names: Vec<String>, contents: Vec<Uint8Array>) -> Result<Model> {
    Ok(Model(glownet::Model::from_files(file, &named_files(names, &contents))?))
}

fn extents(shape: &Uint32Array) -> Vec<usize> {
    shape.to_vec().into_iter().map(|extent| extent as usize).collect()
}

#[wasm_bindgen]
pub fn adapted(model: &Model, names: Vec<String>, shapes: Vec<Uint32Array>, kept: Vec<String>) -> Result<Model> {
    let shapes: Vec<Vec<usize>> = shapes.iter().map(extents).collect();
    let inputs: Vec<_> = names.iter().zip(&shapes).map(|(name, shape)| (&name[..], &shape[..])).collect();
    Ok(Model(model.0.resized(&inputs)?.keeping(&Vec::from_iter(kept.iter().map(String::as_str)))?))
}

/// The inputs, the outputs, a name and a count for each operator, and the unsupported ones.
#[wasm_bindgen(js_name = describeFile)]
pub fn describe_file(file: &[u8]) -> Result<Array> {
    let info = ModelInfo::from_bytes(file)?;
    let [inputs, outputs] = [&info.inputs, &info.outputs].map(|ports| ports.iter().map(describe).collect::<Array>());
    let operators: Array = info.operators.iter().map(|(name, &count)| row([name.into(), count.into()])).collect();
    let unsupported: Array = info.unsupported.iter().map(JsValue::from).collect();
    Ok(row([inputs, outputs, operators, unsupported].map(JsValue::from)))
}

/// The number of passes, the GPU memory and the shapes of the outputs, on the least device that WebGL2 allows.
#[wasm_bindgen]
pub fn plan(model: &Model, shapes: Vec<Uint32Array>, precision: Option<String>) -> Result<Array> {
    let (shapes, mut options): (Vec<Vec<usize>>, _) = (shapes.iter().map(extents).collect(), options(precision)?);
    options.backend = Some(Backend::Fragment);
    let plan = model.0.plan(&shapes.iter().map(Vec::as_slice).collect::<Vec<_>>(), &options, &Limits::minimum())?;
    let shape = |shape: &Vec<usize>| shape.iter().copied().map(JsValue::from).collect::<Array>();
    let shapes: Array = plan.output_shapes.iter().map(shape).collect();
    Ok(row([plan.passes.len().into(), (plan.peak_bytes as f64).into(), shapes.into()]))
}

/// The name of each check, and why it failed if it did.
#[wasm_bindgen(js_name = selfTest)]
pub fn self_test(device: &Device) -> Result<Array> {
    let checks = device.device.self_test(&Options::default())?;
    Ok(checks.into_iter().map(|check| row([check.name.into(), check.failure.into()])).collect())
}
