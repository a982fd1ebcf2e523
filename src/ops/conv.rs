//! Conv and ConvTranspose.

use super::window::{Window, innermost_first, per_axis};
use super::{Call, Operator, op};
use crate::base::error::{Result, ensure};
use crate::base::template::glsl;
use crate::base::tensor::MAX_ELEMENTS;
use crate::graph::{EXACT_SUMS, INFERS_GROUPS};
use crate::ir::{Conv, Function, Ir, PadMode, Padding, Role, Size, Value};

pub(super) const OPERATORS: &[Operator] = &[op("Conv", conv), op("ConvTranspose", conv_transpose)];

/// The tuned kernels unroll their taps, and a transposed convolution's weights grow with its stride. Past these limits,
/// the general shader is used.
const TUNED_TAPS: usize = 1024;
const TUNED_PHASES: usize = 64;

/// The input, the weights and the number of groups.
fn operands(call: &Call) -> Result<(Value, Value, usize)> {
    let (x, weights) = (call.float_input(0)?, call.float_input(1)?);
    ensure!(
        x.rank() > 2 && weights.rank() == x.rank(),
        "weight {:?} does not fit input {:?}",
        weights.shape(),
        x.shape()
    );
    let (kernel, inferred) = (&weights.shape()[2..], x.shape()[1] / weights.shape()[1].max(1));
    let groups =
        if call.flag(INFERS_GROUPS, false)? { inferred.max(1) as i64 } else { call.int("group")?.unwrap_or(1) };
    if let Some(stated) = call.ints("kernel_shape")? {
        ensure!(
            stated.iter().map(|&n| n as usize).eq(kernel.iter().copied()),
            "kernel_shape {stated:?} is not the weight's {kernel:?}"
        );
    }
    let divides = (1..=MAX_ELEMENTS as i64).contains(&groups) && weights.shape()[0].is_multiple_of(groups as usize);
    ensure!(divides && weights.count() > 0, "weight {:?} does not make {groups} groups", weights.shape());
    Ok((x, weights, groups as usize))
}

fn check_channels(x: Value, weights: Value, expected: usize) -> Result<()> {
    let channels = x.shape()[1];
    ensure!(channels == expected, "input has {channels} channels, but weight {:?} expects {expected}", weights.shape());
    Ok(())
}

/// `[rows, columns]` from a list for one or two spatial axes.
fn planar<T: Copy>(values: &[T], rows: T) -> [T; 2] {
    [if values.len() == 2 { values[0] } else { rows }, values[values.len() - 1]]
}

fn conv(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, weights, groups) = operands(call)?;
    let (outputs, group_inputs) = (weights.shape()[0], weights.shape()[1]);
    check_channels(x, weights, group_inputs.saturating_mul(groups))?;
    let window = Window::over(call, &weights.shape()[2..], &x.shape()[2..])?;
    let shape = [&[x.shape()[0], outputs], &window.positions(&x.shape()[2..])?[..]].concat();

    let is_planar = x.rank() <= 4 && window.kernel.iter().product::<usize>() <= TUNED_TAPS;
    let (is_constant, is_depthwise) = (ir.is_foldable(weights), group_inputs == 1 && outputs == groups);
    let y = if is_planar && (is_depthwise || (groups == 1 && is_constant)) {
        let padding = Padding {
            mode: PadMode::Constant(0.0),
            before: planar(&window.before, 0),
            after: planar(&window.after, 0),
        };
        let planes = ir.reshape(x, &x.size().shape())?;
        let padded = ir.pad_planes(planes, padding)?;
        let y = if is_constant {
            let weights = ir.known(weights)?.reshaped(&weights.size().shape())?;
            let (stride, dilation) = (planar(&window.stride, 1), planar(&window.dilation, 1));
            let is_direct = call.flag(EXACT_SUMS, false)?;
            ir.conv(padded, Conv { weights, stride, dilation, depthwise: groups > 1, is_direct })?
        } else {
            computed_depthwise(ir, padded, weights, &window, &shape)?
        };
        ir.reshape(y, &shape)?
    } else {
        general(ir, x, weights, groups, &window, &shape, false)?
    };
    ir.add_bias(y, call.optional(2))
}

fn computed_depthwise(ir: &mut Ir, padded: Value, weights: Value, window: &Window, shape: &[usize]) -> Result<Value> {
    let [rows, columns] = planar(&window.kernel, 1);
    let depthwise = Function::texel(Role::Heavy, glsl!("conv/computed_depthwise.glsl"))
        .input("x", padded)
        .input("weights", ir.reshape(weights, &[1, shape[1], rows, columns])?)
        .constant("KERNEL_Y", rows)
        .constant("KERNEL_X", columns)
        .uniform("stride", innermost_first(&window.stride, 1))
        .uniform("dilation", innermost_first(&window.dilation, 1))
        .with_reach(|| Window { before: vec![0; window.before.len()], ..window.clone() }.reach())
        .iterations(rows * columns);
    ir.apply(depthwise, padded.dtype, shape)
}

/// The weights are `[outputs, inputs of a group, ...kernel]`, for a transposed convolution too.
fn general(
    ir: &mut Ir,
    x: Value,
    weights: Value,
    groups: usize,
    window: &Window,
    shape: &[usize],
    transposed: bool,
) -> Result<Value> {
    let group_inputs = weights.shape()[1];
    let whole_slices = groups == 1 || group_inputs.is_multiple_of(4);
    let steps = if whole_slices { group_inputs.div_ceil(4) } else { group_inputs };
    let general = Function::texel(Role::Heavy, glsl!("conv/general.glsl"))
        .input("x", x)
        .input("weights", weights)
        .flag("TRANSPOSED", transposed)
        .flag("WHOLE_SLICES", whole_slices)
        .uniform("kernel", innermost_first(&window.kernel, 1))
        .uniform("stride", innermost_first(&window.stride, 1))
        .uniform("dilation", innermost_first(&window.dilation, 1))
        .uniform("before", innermost_first(&window.before, 0))
        .uniform("input_extent", innermost_first(&x.shape()[2..], 1))
        .uniform("output_rows", innermost_first(&shape[2..], 1)[1])
        .uniform("group_outputs", shape[1] / groups)
        .with_reach(|| if transposed { window.transposed_reach() } else { window.reach() })
        .iterations(window.kernel.iter().product::<usize>().saturating_mul(4 * (steps + 2)));
    ir.apply(general, x.dtype, shape)
}

/// The window, with the padding that is cut off the full result, and the extents that remain.
fn transposed_window(call: &Call, kernel: &[usize], extents: &[usize]) -> Result<(Window, Vec<usize>)> {
    let mut window = Window::explicit(call, kernel)?;
    let extra = per_axis(call, "output_padding", kernel.len(), 0)?;
    let mode = call.text("auto_pad")?.unwrap_or("NOTSET");
    let stated = call.ints("output_shape")?.filter(|shape| !shape.is_empty());
    ensure!(stated.is_none_or(|shape| shape.len() >= kernel.len()), "output_shape {stated:?} has too few entries");
    let mut outputs = Vec::new();
    for (axis, &extent) in extents.iter().enumerate() {
        let (extent, stride) = (extent as i64, window.stride[axis] as i64);
        let full = (extent - 1) * stride + window.span(axis) + extra[axis] as i64;
        let output = match (stated, mode) {
            (Some(shape), _) => shape[shape.len() - kernel.len() + axis],
            (None, "SAME_UPPER" | "SAME_LOWER") => extent * stride,
            (None, "VALID") => full,
            (None, _) => full - window.before[axis] - window.after[axis],
        };
        ensure!((1..=MAX_ELEMENTS as i64).contains(&output), "the output would have an axis of {output}");
        if stated.is_some() || !matches!(mode, "NOTSET" | "") {
            window.share_padding(axis, (full - output).max(0), mode == "SAME_UPPER");
        }
        outputs.push(output as usize);
    }
    Ok((window, outputs))
}

fn conv_transpose(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, weights, groups) = operands(call)?;
    let (inputs, group_outputs, kernel) = (weights.shape()[0], weights.shape()[1], &weights.shape()[2..]);
    check_channels(x, weights, inputs)?;
    let (window, extents) = transposed_window(call, kernel, &x.shape()[2..])?;
    let shape = [&[x.shape()[0], group_outputs * groups], &extents[..]].concat();
    crate::base::tensor::element_count(&shape)?;

    let taps: usize = kernel.iter().product();
    let phases = window.stride.iter().fold(1usize, |phases, &stride| phases.saturating_mul(stride));
    let is_plain = groups == 1 && window.dilation.iter().all(|&dilation| dilation == 1);
    let y = if is_plain && x.rank() <= 4 && taps <= TUNED_TAPS && phases <= TUNED_PHASES && ir.is_foldable(weights) {
        let weights = ir.known(weights)?;
        let planes = ir.reshape(x, &x.size().shape())?;
        let start = planar(&window.before, 0).map(|pad| pad as usize);
        let y = ir.conv_transposed(planes, &weights, planar(&window.stride, 1), start, Size::of(&shape))?;
        ir.reshape(y, &shape)?
    } else {
        let grouped = ir.reshape(weights, &[groups, inputs / groups, group_outputs, taps])?;
        let swapped = ir.transpose(grouped, &[0, 2, 1, 3])?;
        let weights = ir.reshape(swapped, &[&[shape[1], inputs / groups], kernel].concat())?;
        general(ir, x, weights, groups, &window, &shape, true)?
    };
    ir.add_bias(y, call.optional(2))
}
