//! Internal operators for LiteRT behaviour that ONNX cannot express, or not until shapes are known. Only the `.tflite`
//! importer uses these.

mod bits;
mod indexing;
mod layers;
mod movement;
mod windows;

use super::compose::{map_with, result_of};
use super::{Call, Operator, op, op_many, recurrent};
use crate::base::error::Result;
use crate::base::tensor::Tensor;
use crate::graph::OWN_DOMAIN;
use crate::ir::maths::{MAX, MIN};
use crate::ir::{Ir, MUL, Value, elementwise};

pub(super) const OPERATORS: &[Operator] = &[
    own("Atan2", atan2),
    own("BatchGather", movement::batch_gather),
    own("BatchToSpace", movement::batch_to_space),
    own("Bitcast", bits::bitcast),
    own("ConvTranspose", layers::conv_transpose),
    own("GatherWindows", indexing::gather_windows),
    // ONNX's LSTM, with the extra attribute `cell_clip`.
    Operator { domain: OWN_DOMAIN, ..op_many("LSTM", recurrent::lstm) },
    Operator { domain: OWN_DOMAIN, ..op_many("MaxPoolWithPlaces", layers::max_pool_with_indices) },
    own("ReduceWindow", windows::reduce_window),
    own("RoundedProduct", rounded_product),
    own("ScatterWindows", indexing::scatter_windows),
    own("SpaceToBatch", movement::space_to_batch),
    own("SpreadAndPad", windows::spread_and_pad),
    own("StridedSlice", movement::strided_slice),
    own("SymmetricPad", movement::symmetric_pad),
    own("UnpoolFromPlaces", layers::unpool_from_indices),
    own("UpdateSlice", movement::update_slice),
];

const fn own(name: &'static str, lower: fn(&mut Ir, &Call) -> Result<Value>) -> Operator {
    Operator { domain: OWN_DOMAIN, ..op(name, lower) }
}

fn atan2(ir: &mut Ir, call: &Call) -> Result<Value> {
    ir.map(elementwise("op_atan2", |x| x[0].atan2(x[1])), &[call.float_input(0)?, call.float_input(1)?])
}

/// Multiplies integers by `fraction`, and rounds to the nearest integers. The intermediate floats always have 32 bits.
fn rounded_product(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = call.input(0)?;
    let floats = ir.cast_to_float(x)?;
    let product = map_with(ir, MUL, floats, call.float("fraction")?.unwrap_or(0.0).into())?;
    let rounded = result_of(ir, call, "Round", &[product], &[])?;
    for value in [floats, product, rounded] {
        ir.keep_precise(value);
    }
    ir.cast(rounded, x.dtype)
}

fn clamp(ir: &mut Ir, x: Value, least: f64, most: f64) -> Result<Value> {
    let raised = map_with(ir, MAX, x, least)?;
    map_with(ir, MIN, raised, most)
}

fn list(ir: &mut Ir, entries: Vec<i64>) -> Result<Value> {
    ir.constant(Tensor::from_i64(&[entries.len()], entries)?)
}

/// The order of axes that undoes another.
fn inverse(order: &[usize]) -> Vec<usize> {
    (0..order.len()).filter_map(|axis| order.iter().position(|&own| own == axis)).collect()
}
