//! Col2Im and MaxUnpool, which undo sliding windows, and also CenterCropPad and ReverseSequence.

use super::compose::{map_with, result_of, with_extent, zeros};
use super::gather::take;
use super::generate::iota;
use super::logic::{LESS, compare, integer, select};
use super::scatter::replace;
use super::shape::{distinct_axes, extents};
use super::window::{Window, innermost_first, per_axis};
use super::{Call, Operator, op};
use crate::base::error::{Result, bail, ensure};
use crate::base::template::glsl;
use crate::base::tensor::{DType, MAX_ELEMENTS, Tensor, element_count};
use crate::graph::AS_ONNXRUNTIME;
use crate::ir::maths::MIN;
use crate::ir::{ADD, Function, FunctionKind, Ir, MUL, Number, Reduction, ResultBounds, Role, SUB, Sliding, Value};

pub(super) const OPERATORS: &[Operator] = &[
    op("CenterCropPad", center_crop_pad),
    op("Col2Im", col2im),
    op("MaxUnpool", max_unpool),
    op("ReverseSequence", reverse_sequence),
];

/// How many values MaxUnpool searches backwards for the MaxPool that made its indices.
const MAX_ANCESTORS: usize = 64;

/// The shader that visits the windows over each pixel of a result of this shape. `windows` counts them on each axis.
fn covering_windows(x: Value, sliding: Sliding, windows: &[usize], shape: &[usize]) -> Function {
    // With no dilation, the taps that can fall on a pixel are a stride apart.
    let tap_step = [0, 1, 2].map(|axis| if sliding.dilation[axis] == 1 { sliding.stride[axis] } else { 1 });
    let tries = [0, 1, 2].map(|axis| (sliding.kernel[axis] - 1) / tap_step[axis] + 1);
    Function::texel(Role::Heavy, glsl!("ops/covering_windows.glsl"))
        .input("x", x)
        .uniform("kernel", sliding.kernel)
        .uniform("stride", sliding.stride)
        .uniform("dilation", sliding.dilation)
        .uniform("before", sliding.before)
        .uniform("tap_step", tap_step)
        .uniform("tries", tries)
        .uniform("windows", innermost_first(windows, 1))
        .uniform("output_rows", innermost_first(&shape[2..], 1)[1])
        .iterations(tries.into_iter().fold(1, |all, tries| all.saturating_mul(tries as usize)))
}

fn col2im(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, image, block) = (call.input(0)?, extents(ir, call.input(1)?)?, extents(ir, call.input(2)?)?);
    let &[batch, rows, columns] = x.shape() else { bail!(InvalidModel, "input {:?} must have 3 axes", x.shape()) };
    ensure!(image.len() == block.len(), "block_shape {block:?} does not fit image_shape {image:?}");
    element_count(&image)?;
    let (taps, window) = (element_count(&block)?, Window::explicit(call, &block)?);
    let windows = window.positions(&image)?;
    let fits = rows.is_multiple_of(taps) && columns == element_count(&windows)?;
    ensure!(fits, "input {:?} does not hold {windows:?} blocks of {block:?}", x.shape());

    let shape = [&[batch, rows / taps], &image[..]].concat();
    let by_tap = ir.reshape(x, &[batch, rows / taps, taps, columns])?;
    let sum = covering_windows(by_tap, window.sliding(), &windows, &shape).result_bounds(ResultBounds::Elements {
        inputs: &["x"],
        reduction: Reduction::Sum,
        terms: taps,
    });
    // The cast wraps a narrow integer around, and makes a bool 0 or 1 again.
    let wide = if x.number() == Number::Int && x.dtype.size() < 4 { DType::I32 } else { x.dtype };
    let sums = ir.apply(sum.flag("UNPOOL", false).constant("indices", ""), wide, &shape)?;
    ir.cast(sums, x.dtype)
}

fn max_unpool(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, indices) = (call.float_input(0)?, ir.cast(integer(call.input(1)?)?, DType::I64)?);
    ensure!(x.rank() > 2, "input {:?} has no spatial axis", x.shape());
    ensure!(indices.shape() == x.shape(), "indices {:?} do not fit input {:?}", indices.shape(), x.shape());
    let covered = covered_shape(call, x)?;
    let Some(stated) = call.optional(2) else { return unpool(ir, call, x, indices, &covered) };
    let shape = extents(ir, stated)?;
    let fits = shape.len() == x.rank() && shape[..2] == x.shape()[..2];
    ensure!(fits, "output_shape {shape:?} does not fit input {:?}", x.shape());
    if element_count(&shape)? == 0 || x.count() == 0 {
        return zeros(ir, x.dtype, &shape);
    }
    // In ONNX's test case, indices refer to the covered shape, and the result is then padded. MaxPool's indices refer
    // to its whole input.
    let can_pad = covered.iter().zip(&shape).all(|(covered, extent)| covered <= extent);
    if !can_pad || call.flag(AS_ONNXRUNTIME, false)? || come_from_max_pool_of(ir, indices, &shape) {
        return unpool(ir, call, x, indices, &shape);
    }
    let mut y = unpool(ir, call, x, indices, &covered)?;
    for (axis, &extent) in shape.iter().enumerate() {
        y = with_extent(ir, y, axis, extent)?;
    }
    Ok(y)
}

/// The smallest shape that pools to that of `x`.
fn covered_shape(call: &Call, x: Value) -> Result<Vec<usize>> {
    ensure!(call.ints("kernel_shape")?.is_some_and(|kernel| !kernel.is_empty()), "kernel_shape is missing");
    let window = Window::explicit(call, &per_axis(call, "kernel_shape", x.rank() - 2, 1)?)?;
    let mut shape = x.shape()[..2].to_vec();
    for (axis, &windows) in x.shape()[2..].iter().enumerate() {
        let padded = (windows as i64 - 1) * window.stride[axis] as i64 + window.span(axis);
        let extent = padded - window.before[axis] - window.after[axis];
        ensure!((1..=MAX_ELEMENTS as i64).contains(&extent), "the output would have an axis of {extent}");
        shape.push(extent as usize);
    }
    Ok(shape)
}

/// Whether the indices are a MaxPool's for an input of this shape, or follow from those, as PyTorch's exports do.
fn come_from_max_pool_of(ir: &Ir, indices: Value, shape: &[usize]) -> bool {
    let mut ancestors = vec![indices];
    for next in 0..MAX_ANCESTORS {
        let Some(&value) = ancestors.get(next) else { break };
        match ir.meaning(value) {
            Some((FunctionKind::MaxIndices(_), map)) if map.shape() == shape => return true,
            _ => ancestors.extend(ir.node(value).inputs.iter().filter(|input| !input.dtype.is_float())),
        }
    }
    false
}

/// Zeros of a shape, with each element of `x` at its row-major index. A fragment cannot choose where it writes, so each
/// result looks for its element: in the windows over it if MaxPool made the indices, and else among all of them.
fn unpool(ir: &mut Ir, call: &Call, x: Value, indices: Value, shape: &[usize]) -> Result<Value> {
    let count = element_count(shape)?;
    if let Some((FunctionKind::MaxIndices(sliding), map)) = ir.meaning(indices)
        && map.shape() == shape
    {
        let search = covering_windows(x, sliding, &x.shape()[2..], shape);
        return ir.apply(search.flag("UNPOOL", true).input("indices", indices), x.dtype, shape);
    }
    if x.count() == 0 {
        return zeros(ir, x.dtype, shape);
    }
    if ir.is_foldable(indices) {
        for index in ir.known_indices(indices)? {
            ensure!((0..count as i64).contains(&index), "index {index} is outside shape {shape:?}");
        }
    }
    let zeros = zeros(ir, x.dtype, shape)?;
    replace(ir, call, zeros, indices, x)
}

fn center_crop_pad(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, wanted) = (call.input(0)?, extents(ir, call.input(1)?)?);
    let axes = match call.ints("axes")? {
        Some(axes) => distinct_axes(axes, x.rank())?,
        None => (0..x.rank()).collect(),
    };
    ensure!(wanted.len() == axes.len(), "shape {wanted:?} must have an entry for each of {} axes", axes.len());
    element_count(&wanted)?;
    let mut pads = vec![0; 2 * x.rank()];
    for (axis, extent) in axes.into_iter().zip(wanted) {
        // An odd element is added at the end, or cut off there.
        let growth = extent as i64 - x.shape()[axis] as i64;
        (pads[axis], pads[x.rank() + axis]) = (growth / 2, growth - growth / 2);
    }
    let pads = ir.constant(Tensor::from_i64(&[pads.len()], pads)?)?;
    result_of(ir, call, "Pad", &[x, pads], &[])
}

fn reverse_sequence(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, lengths) = (call.input(0)?, ir.cast(integer(call.input(1)?)?, DType::I64)?);
    ensure!(x.rank() > 1, "input {:?} must have at least 2 axes", x.shape());
    let (batch_axis, time_axis) = match (call.int("batch_axis")?.unwrap_or(1), call.int("time_axis")?.unwrap_or(0)) {
        (0, 1) => (0, 1),
        (1, 0) => (1, 0),
        (batch, time) => bail!(InvalidModel, "batch_axis is {batch} and time_axis {time}, but they must be 0 and 1"),
    };
    let (outer, inner) = x.shape().split_at(2);
    let (batch, steps) = (outer[batch_axis], outer[time_axis]);
    ensure!(lengths.shape() == [batch], "sequence_lens is {:?}, but the batch is {batch}", lengths.shape());
    if ir.is_foldable(lengths) {
        for length in ir.known_indices(lengths)? {
            ensure!((0..=steps as i64).contains(&length), "a sequence of {length} does not fit in {steps} steps");
        }
    }

    let (mut items, mut times) = (iota(ir, outer, batch_axis)?, iota(ir, outer, time_axis)?);
    let lengths = ir.reshape(lengths, items.shape())?;
    let lengths = map_with(ir, MIN, lengths, steps as f64)?;
    let last = map_with(ir, SUB, lengths, 1.0)?;
    let (is_within, mirrored) = (compare(ir, LESS, times, lengths)?, ir.map(SUB, &[last, times])?);
    times = select(ir, is_within, mirrored, times)?;
    let major = if time_axis == 0 { &mut times } else { &mut items };
    *major = map_with(ir, MUL, *major, outer[1] as f64)?;
    let sources = ir.map(ADD, &[items, times])?;
    let rows = ir.reshape(x, &[&[batch * steps], inner].concat())?;
    take(ir, rows, sources, 0)
}
