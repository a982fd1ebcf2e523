//! Layers, on maps that have their channels first.

use crate::base::error::{Result, ensure};
use crate::base::tensor::{DType, element_count};
use crate::graph::Node;
use crate::ir::{ADD, DIV, Ir, MUL, SUB, Value};
use crate::ops::Call;
use crate::ops::compose::{map_with, result_of, results_of};
use crate::ops::generate::iota;
use crate::ops::logic::{EQUAL, compare, select};
use crate::ops::shape::extents;
use crate::ops::window::{Window, per_axis};

fn map_input(call: &Call, index: usize) -> Result<Value> {
    let x = call.input(index)?;
    ensure!(x.rank() == 4 && x.count() > 0, "input {index} has shape {:?}, but must be a map of 4 axes", x.shape());
    Ok(x)
}

/// The inputs are the feature map, the weights, the bias, and the result's shape with its channels last. MediaPipe's
/// variant omits the shape.
pub(super) fn conv_transpose(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, weights) = (call.input(0)?, call.input(1)?);
    let fits = matches!(x.rank(), 4 | 5) && x.rank() == weights.rank() && x.count() > 0 && weights.count() > 0;
    ensure!(fits, "weights {:?} do not fit input {:?}", weights.shape(), x.shape());
    let axes = x.rank() - 2;
    let (strides, dilations) = (per_axis(call, "strides", axes, 1)?, per_axis(call, "dilations", axes, 1)?);
    let stated = call.optional(3).map(|shape| extents(ir, shape)).transpose()?;
    if let Some(shape) = &stated {
        ensure!(shape.len() == x.rank() && element_count(shape)? > 0, "the output cannot have shape {shape:?}");
    }
    let is_same = call.text("auto_pad")? == Some("SAME_UPPER");
    let (mut pads, mut extra) = (vec![0; 2 * axes], vec![0; axes]);
    for axis in 0..axes {
        let [extent, taps, stride, dilation] =
            [x.shape()[2 + axis], weights.shape()[2 + axis], strides[axis], dilations[axis]].map(|n| n as i64);
        let kernel = (taps - 1) * dilation + 1;
        let full = (extent - 1) * stride + kernel;
        // The padding is that of the forward convolution from this result to this input.
        let (output, padding) = match (stated.as_ref().map(|shape| shape[1 + axis] as i64), is_same) {
            (Some(output), true) => (output, ((output - 1) / stride * stride + kernel - output).max(0)),
            (Some(output), false) => (output, 0),
            (None, true) => {
                let padding = (kernel - (extent - 1) % stride - 1).max(0);
                (full - padding, padding)
            }
            (None, false) => (full, 0),
        };
        let after = full - padding / 2 - output;
        (pads[axis], pads[axes + axis], extra[axis]) = (padding / 2, after.max(0), (-after).max(0));
    }
    let [strides, dilations] = [strides, dilations].map(|list| list.into_iter().map(|n| n as i64).collect::<Vec<_>>());
    let attributes = [("strides", strides), ("dilations", dilations), ("pads", pads), ("output_padding", extra)];
    let attributes = attributes.map(|(name, list)| (name, list.into()));
    Ok(results_of(ir, call, "ConvTranspose", &[Some(x), Some(weights), call.optional(2)], &attributes)?[0])
}

/// Gives the maxima, and the row-major index of each within its own window, as a float.
pub(super) fn max_pool_with_indices(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    let x = map_input(call, 0)?;
    let (attributes, outputs) = (call.attributes.clone(), vec![Some(0); 2]);
    let pooled = (call.lower_builtin)(
        ir,
        &Node { operator: "MaxPool".into(), attributes, outputs, ..Node::default() },
        &[Some(x)],
    )?;
    let window = Window::over(call, &per_axis(call, "kernel_shape", 2, 1)?, &x.shape()[2..])?;
    let rows = map_with(ir, DIV, pooled[1], x.shape()[3] as f64)?;
    let mut within = Vec::new();
    for (axis, counted) in [rows, pooled[1]].into_iter().enumerate() {
        let extent = ir.scalar(DType::I64, x.shape()[2 + axis] as f64)?;
        let (index, windows) =
            (result_of(ir, call, "Mod", &[counted, extent], &[])?, iota(ir, pooled[0].shape(), 2 + axis)?);
        let start = map_with(ir, MUL, windows, window.stride[axis] as f64)?;
        let start = map_with(ir, SUB, start, window.before[axis] as f64)?;
        within.push(ir.map(SUB, &[index, start])?);
    }
    let row_start = map_with(ir, MUL, within[0], window.kernel[1] as f64)?;
    let index = ir.map(ADD, &[row_start, within[1]])?;
    Ok(vec![pooled[0], ir.cast(index, DType::F32)?])
}

/// The inverse of [`max_pool_with_indices`], for windows that neither overlap nor leave gaps.
pub(super) fn unpool_from_indices(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, chosen, kernel) = (map_input(call, 0)?, map_input(call, 1)?, per_axis(call, "kernel_shape", 2, 1)?);
    ensure!(x.shape() == chosen.shape(), "indices {:?} do not fit input {:?}", chosen.shape(), x.shape());
    let chosen = ir.cast(chosen, DType::I64)?;
    let [x, chosen] = [x, chosen].map(|map| ir.repeat_planes(map, [kernel[0], kernel[1]]));
    let (x, chosen) = (x?, chosen?);
    let (height, width, taps) = (x.shape()[2], x.shape()[3], iota(ir, &[kernel[0] * kernel[1]], 0)?);
    let steps = [(height / kernel[0], 0), (kernel[0], kernel[1] as isize), (width / kernel[1], 0), (kernel[1], 1)];
    let own = ir.strided(taps, 0, &steps, &[1, 1, height, width])?;
    let (is_chosen, zero) = (compare(ir, EQUAL, chosen, own)?, ir.scalar(x.dtype, 0.0)?);
    select(ir, is_chosen, x, zero)
}
