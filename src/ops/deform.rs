//! Sampling at positions that a model computes: DeformConv, and AffineGrid, which makes GridSample's grid.

use super::compose::{result_of, with_extent};
use super::shape::extents;
use super::window::{Window, innermost_first};
use super::{Call, Operator, op};
use crate::base::error::{Result, bail, ensure};
use crate::base::template::glsl;
use crate::base::tensor::{DType, Tensor, element_count};
use crate::ir::maths::MULTIPLY_ADD;
use crate::ir::{Function, Ir, Role, Size, Value};

pub(super) const OPERATORS: &[Operator] = &[op("AffineGrid", affine_grid), op("DeformConv", deform_conv)];

// DeformConv's inputs after the map and the weights.
const OFFSETS: usize = 2;
const BIAS: usize = 3;
const MASK: usize = 4;

/// The input's channels, in equal parts that each lie within one group and within one group of offsets.
#[derive(Clone, Copy)]
struct Parts {
    count: usize,
    channels: usize,
    offset_groups: usize,
}

/// Each tap's samples become channels, and a 1x1 convolution sums them.
fn deform_conv(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, weights) = (call.float_input(0)?, call.float_input(1)?);
    let fits = x.rank() > 2 && weights.rank() == x.rank() && weights.count() > 0;
    ensure!(fits, "weight {:?} does not fit input {:?}", weights.shape(), x.shape());
    let (channels, outputs, kernel) = (x.shape()[1], weights.shape()[0], &weights.shape()[2..]);
    if let Some(stated) = call.ints("kernel_shape")? {
        let agrees = stated.iter().copied().eq(kernel.iter().map(|&extent| extent as i64));
        ensure!(agrees, "kernel_shape {stated:?} is not the weight's {kernel:?}");
    }
    let (groups, offset_groups) = (group_count(call, "group", channels)?, group_count(call, "offset_group", channels)?);
    let expected = weights.shape()[1].saturating_mul(groups);
    ensure!(channels == expected, "input has {channels} channels, but weight {:?} expects {expected}", weights.shape());
    let part_channels = greatest_common_divisor(channels / groups, channels / offset_groups);
    let parts = Parts { count: channels / part_channels, channels: part_channels, offset_groups };

    let window = Window::explicit(call, kernel)?;
    let shape = [&[x.shape()[0], outputs], &window.positions(&x.shape()[2..])?[..]].concat();
    element_count(&shape)?;
    let columns = columns(ir, call, parts, &window, &shape)?;

    let by_part = ir.reshape(weights, &[outputs, parts.count / groups, parts.channels, kernel.iter().product()])?;
    let by_tap = ir.transpose(by_part, &[0, 1, 3, 2])?;
    let padded = with_extent(ir, by_tap, 3, parts.channels.next_multiple_of(4))?;
    let pointwise = ir.reshape(padded, &[outputs, padded.count() / outputs, 1, 1])?;
    let y = result_of(ir, call, "Conv", &[columns, pointwise], &[("group", (groups as i64).into())])?;
    let y = ir.reshape(y, &shape)?;
    ir.add_bias(y, call.optional(BIAS))
}

fn group_count(call: &Call, name: &str, channels: usize) -> Result<usize> {
    let stated = call.int(name)?.unwrap_or(1);
    let divides = (1..=channels as i64).contains(&stated) && channels.is_multiple_of(stated as usize);
    ensure!(divides, "{name} is {stated}, which does not divide {channels} channels");
    Ok(stated as usize)
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// The samples for a result of this shape. Each part is padded to whole slices, so that it is sampled by the texel.
fn columns(ir: &mut Ir, call: &Call, parts: Parts, window: &Window, shape: &[usize]) -> Result<Value> {
    let (x, axes, taps) = (call.input(0)?, window.kernel.len(), window.kernel.iter().product::<usize>());
    let for_each_shift = |index: usize, name: &str, numbers: usize| {
        let given = call.float_input(index)?;
        let needed = [&[shape[0], parts.offset_groups.saturating_mul(taps * numbers)], &shape[2..]].concat();
        ensure!(given.shape() == needed, "{name} is {:?}, but must be {needed:?}", given.shape());
        Ok(given)
    };
    let offsets = for_each_shift(OFFSETS, "offset", axes)?;
    ir.keep_precise(offsets);
    let apart = ir.reshape(x, &[&[shape[0] * parts.count, parts.channels], &x.shape()[2..]].concat())?;
    let sliding = window.sliding();
    let sample = Function::texel(Role::Heavy, glsl!("ops/deformed_columns.glsl"))
        .input("x", apart)
        .input("offsets", offsets)
        .constant("AXES", axes)
        .uniform("kernel", sliding.kernel)
        .uniform("stride", sliding.stride)
        .uniform("dilation", sliding.dilation)
        .uniform("before", sliding.before)
        .uniform("input_extent", innermost_first(&x.shape()[2..], 1))
        .uniform("output_rows", innermost_first(&shape[2..], 1)[1])
        .uniform("parts", parts.count)
        .uniform("parts_of_offset_group", parts.count / parts.offset_groups)
        .iterations(axes + (1 << axes));
    let sample = match call.optional(MASK) {
        Some(_) => sample.flag("MASKED", true).input("mask", for_each_shift(MASK, "mask", 1)?),
        None => sample.flag("MASKED", false).constant("mask", ""),
    };
    let channels = parts.count.saturating_mul(taps).saturating_mul(parts.channels.next_multiple_of(4));
    ir.apply(sample, x.dtype, &Size { channels, ..Size::of(shape) }.shape())
}

fn affine_grid(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (theta, size) = (call.float_input(0)?, extents(ir, call.input(1)?)?);
    let ([batch, _, spatial @ ..], 4 | 5) = (&size[..], size.len()) else {
        bail!(InvalidModel, "size {size:?} must have 4 or 5 entries");
    };
    let axes = spatial.len();
    ensure!(theta.shape() == [*batch, axes, axes + 1], "theta {:?} does not fit size {size:?}", theta.shape());
    element_count(&[&[*batch, axes], spatial].concat())?;
    let aligns_corners = call.flag("align_corners", false)?;

    // The coordinates are kept on the channel axis until the final transpose, since GridSample reads them that way.
    let column = |ir: &mut Ir, index: usize| {
        let column = ir.slice(theta, 2, index, 1)?;
        ir.reshape(column, &[&[*batch, axes], &vec![1; axes][..]].concat())
    };
    let mut grid = column(ir, axes)?;
    for (axis, &extent) in spatial.iter().enumerate() {
        let mut shape = vec![1; axes - axis];
        shape[0] = extent;
        let span = if aligns_corners { extent.max(2) - 1 } else { extent } as f64;
        ir.charge_budget(extent)?;
        let centres = Tensor::from_fn(DType::F32, &shape, |index| ((2 * index + 1) as f64 - extent as f64) / span)?;
        let operands = [column(ir, axes - 1 - axis)?, ir.constant(centres)?, grid];
        grid = ir.map(MULTIPLY_ADD, &operands)?;
    }
    ir.keep_precise(grid);
    ir.transpose(grid, &[0].into_iter().chain(2..2 + axes).chain([1]).collect::<Vec<_>>())
}
