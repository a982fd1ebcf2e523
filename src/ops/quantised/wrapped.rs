//! onnxruntime's operators that dequantise their inputs, do what one of ONNX's does, and quantise the result.

use super::Channels;
use super::operand::{Per, dequantised, result_params};
use crate::base::error::{Result, ensure};
use crate::base::tensor::Tensor;
use crate::ir::{Ir, Statistic, Value};
use crate::ops::Call;
use crate::ops::compose::delegate;

/// The first opset in which Softmax works along one axis alone.
const ONE_AXIS_OPSET: i64 = 13;

/// Where a call's inputs are.
struct InputIndices {
    /// The first quantised tensor, whose type the result has.
    like: usize,
    /// The result's scale, which its zero point follows.
    scale: usize,
}

const UNARY: InputIndices = InputIndices { like: 0, scale: 3 };

fn quantised(ir: &mut Ir, call: &Call, y: Value, indices: InputIndices) -> Result<Value> {
    result_params(ir, call, indices.scale, call.input(indices.like)?.dtype, y, Per::Tensor)?.quantise(ir, y)
}

pub(super) fn unary(ir: &mut Ir, call: &Call, operator: &str) -> Result<Value> {
    let (channels, x) = (Channels::of(call)?, dequantised(ir, call, 0)?);
    let x = channels.move_to_second(ir, x)?;
    let y = delegate(ir, call, operator, &[Some(x)])?;
    let y = quantised(ir, call, y, UNARY)?;
    channels.move_back(ir, y)
}

pub(super) fn binary(ir: &mut Ir, call: &Call, operator: &str) -> Result<Value> {
    let inputs = [Some(dequantised(ir, call, 0)?), Some(dequantised(ir, call, 3)?)];
    let y = delegate(ir, call, operator, &inputs)?;
    quantised(ir, call, y, InputIndices { like: 0, scale: 6 })
}

pub(super) fn select(ir: &mut Ir, call: &Call) -> Result<Value> {
    let inputs = [call.optional(0), Some(dequantised(ir, call, 1)?), Some(dequantised(ir, call, 4)?)];
    let y = delegate(ir, call, "Where", &inputs)?;
    quantised(ir, call, y, InputIndices { like: 1, scale: 7 })
}

pub(super) fn concat(ir: &mut Ir, call: &Call) -> Result<Value> {
    let count = call.inputs.len();
    ensure!(count > 2 && count % 3 == 2, "there are {count} inputs, but there must be two and three for each part");
    let mut parts = Vec::new();
    for index in (2..count).step_by(3) {
        parts.push(Some(dequantised(ir, call, index)?));
    }
    let y = delegate(ir, call, "Concat", &parts)?;
    quantised(ir, call, y, InputIndices { like: 2, scale: 0 })
}

pub(super) fn mean(ir: &mut Ir, call: &Call) -> Result<Value> {
    let axes = call.ints("axes")?.unwrap_or_default();
    let inputs = [dequantised(ir, call, 0)?, ir.constant(Tensor::from_i64(&[axes.len()], axes.to_vec())?)?];
    let y = delegate(ir, call, "ReduceMean", &inputs.map(Some))?;
    quantised(ir, call, y, UNARY)
}

pub(super) fn softmax(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = dequantised(ir, call, 0)?;
    let axis = x.axis(call.int("axis")?.unwrap_or(-1))?;
    let end = if call.required_int("opset")? < ONE_AXIS_OPSET { x.rank() } else { axis + 1 };
    let y = ir.normalise(Statistic::Softmax, x, &(axis..end).collect::<Vec<_>>())?;
    quantised(ir, call, y, UNARY)
}

/// A maximum needs no scale.
pub(super) fn max_pool_with_channels_last(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = Channels::Last.move_to_second(ir, call.input(0)?)?;
    let y = delegate(ir, call, "MaxPool", &[Some(x)])?;
    Channels::Last.move_back(ir, y)
}
