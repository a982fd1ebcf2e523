//! Pad.

use super::{Call, Operator, op};
use crate::error::{Result, bail, ensure};
use crate::ir::{Function, Ir, PadMode, Padding, Role, Size, Value};
use crate::template::glsl;
use crate::tensor::{MAX_ELEMENTS, element_count};

pub(super) const OPERATORS: &[Operator] = &[op("Pad", pad)];

/// What is added before and after an axis. A negative width is cut off.
type Widths = [i64; 2];

/// The widths for each axis, and the shape of the result.
fn widths(ir: &mut Ir, call: &Call, x: Value) -> Result<(Vec<Widths>, Vec<usize>)> {
    let pads = ir.known_ints(call.input(1)?)?;
    let axes = call.known_ints(ir, 3)?.unwrap_or_else(|| (0..x.rank() as i64).collect());
    ensure!(pads.len() == 2 * axes.len(), "pads {pads:?} must have two entries for each of {} axes", axes.len());
    ensure!(pads.iter().all(|pad| pad.unsigned_abs() < MAX_ELEMENTS as u64 / 2), "pads {pads:?} are too large");
    let (mut widths, mut shape) = (vec![[0; 2]; x.rank()], x.shape().to_vec());
    for (i, &axis) in axes.iter().enumerate() {
        let axis = x.axis(axis)?;
        widths[axis] = [pads[i], pads[axes.len() + i]];
        let extent = x.shape()[axis] as i64 + widths[axis][0] + widths[axis][1];
        ensure!(extent >= 0, "pads {pads:?} cut off more than shape {:?} has", x.shape());
        shape[axis] = extent as usize;
    }
    element_count(&shape)?;
    Ok((widths, shape))
}

fn pad(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = call.input(0)?;
    let (widths, shape) = widths(ir, call, x)?;
    let fill = match call.optional(2).filter(|fill| fill.count() > 0) {
        Some(fill) => ir.reshape(fill, &[])?,
        None => ir.scalar(x.dtype, 0.0)?,
    };
    let mode = match call.text("mode")?.unwrap_or("constant") {
        "constant" if x.count() > 0 && ir.is_foldable(fill) => PadMode::Constant(ir.known(fill)?.get(0)),
        "constant" => return pad_with_value(ir, x, fill, &widths, &shape),
        "edge" => PadMode::Edge,
        "reflect" => PadMode::Reflect,
        "wrap" => PadMode::Wrap,
        mode => bail!(InvalidModel, "mode {mode:?} is unknown"),
    };
    if let PadMode::Constant(_) = mode {
        return pad_axes(ir, x, mode, &widths);
    }
    // What is cut off must not come back as padding.
    let part = |limit: fn(i64, i64) -> i64| widths.iter().map(|pair| pair.map(|pad| limit(pad, 0))).collect::<Vec<_>>();
    let cut = pad_axes(ir, x, PadMode::Edge, &part(i64::min))?;
    pad_axes(ir, cut, mode, &part(i64::max))
}

fn pad_axes(ir: &mut Ir, mut x: Value, mode: PadMode, widths: &[Widths]) -> Result<Value> {
    let mut widths = widths.to_vec();
    if let [_, _, rows, columns] = &mut widths[..] {
        x = ir.pad_planes(x, Padding { mode, before: [rows[0], columns[0]], after: [rows[1], columns[1]] })?;
        (*rows, *columns) = ([0; 2], [0; 2]);
    }
    for (axis, [before, after]) in widths.into_iter().enumerate().filter(|(_, width)| *width != [0; 2]) {
        let mut shape = x.shape().to_vec();
        let extent = shape[axis] as i64 + before + after;
        ensure!(extent >= 0, "pads {:?} cut off more than axis {axis} of {shape:?} has", [before, after]);
        shape[axis] = extent as usize;
        let padded = match (Size::component(x.rank(), axis), mode) {
            (2, PadMode::Constant(fill)) if !ir.is_foldable(x) => pad_channels(ir, x, before, fill, &shape)?,
            (0, _) => {
                let planes = ir.reshape(x, &x.size().shape())?;
                ir.pad_planes(planes, Padding { mode, before: [0, before], after: [0, after] })?
            }
            _ => {
                let [outer, inner] = [&shape[..axis], &shape[axis + 1..]].map(|axes| axes.iter().product());
                let planes = ir.reshape(x, &[1, outer, x.shape()[axis], inner])?;
                ir.pad_planes(planes, Padding { mode, before: [before, 0], after: [after, 0] })?
            }
        };
        x = ir.reshape(padded, &shape)?;
    }
    Ok(x)
}

fn pad_channels(ir: &mut Ir, x: Value, before: i64, fill: f64, shape: &[usize]) -> Result<Value> {
    let (offset, shift) = ((-before).div_euclid(4), (-before).rem_euclid(4));
    let fill = ir.scalar(x.dtype, fill)?;
    let pad = Function::texel(if shift == 0 { Role::View } else { Role::Gather }, glsl!("pad/channels.glsl"))
        .input("x", x)
        .input("fill", ir.broadcast(fill, shape)?)
        .straddling(shift != 0)
        .constant("SHIFT", shift)
        .uniform("offset", offset as i32);
    ir.apply(pad, x.dtype, shape)
}

/// Pads with a value that need not be constant, and an input that may be empty.
fn pad_with_value(ir: &mut Ir, x: Value, fill: Value, widths: &[Widths], shape: &[usize]) -> Result<Value> {
    let fill =
        if ir.is_foldable(fill) { ir.known(fill).and_then(|fill| ir.constant(fill.cast(x.dtype)))? } else { fill };
    ensure!(fill.dtype == x.dtype, "the input is {}, but the value to pad with is {}", x.dtype, fill.dtype);
    if x.count() == 0 {
        return ir.broadcast(fill, shape);
    }
    let pad = Function::element(Role::Gather, glsl!("pad/computed_fill.glsl"))
        .input("x", x)
        .input("fill", fill)
        .constant("AXES", x.rank())
        .uniform("extent", x.shape())
        .uniform("padded", shape)
        .uniform("before", widths.iter().map(|pair| pair[0] as i32).collect::<Vec<_>>());
    ir.apply(pad, x.dtype, shape)
}
