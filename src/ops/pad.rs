//! Pad.

use super::{Call, Operator, op};
use crate::base::error::{Result, bail, ensure};
use crate::base::template::glsl;
use crate::base::tensor::{DType, MAX_ELEMENTS, element_count};
use crate::ir::{Function, Ir, Pad, PadMode, Role, Value, Widths};

pub(super) const OPERATORS: &[Operator] = &[op("Pad", pad)];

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
        "constant" if x.count() > 0 && is_plain_number(ir, fill)? => PadMode::Constant(ir.known(fill)?.get(0)),
        "constant" => return pad_with_value(ir, x, fill, &widths, &shape),
        "edge" => PadMode::Edge,
        "reflect" => PadMode::Reflect,
        "wrap" => PadMode::Wrap,
        mode => bail!(InvalidModel, "mode {mode:?} is unknown"),
    };
    if let PadMode::Constant(_) = mode {
        return ir.pad(x, Pad { mode, widths });
    }
    // Negative pads are applied first, so that cropped elements are not reflected or wrapped back in.
    let part = |limit: fn(i64, i64) -> i64| widths.iter().map(|pair| pair.map(|pad| limit(pad, 0))).collect::<Vec<_>>();
    let cut = ir.pad(x, Pad { mode: PadMode::Edge, widths: part(i64::min) })?;
    ir.pad(cut, Pad { mode, widths: part(i64::max) })
}

/// Whether the fill is a constant that an `f64` holds exactly, which a 64-bit integer may not be.
fn is_plain_number(ir: &mut Ir, fill: Value) -> Result<bool> {
    if !ir.is_foldable(fill) || !fill.dtype.is_wide_integer() {
        return Ok(ir.is_foldable(fill));
    }
    let fill = ir.known(fill)?;
    Ok(fill.cast(DType::F64).cast(fill.dtype()) == fill)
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
        .indexed_input("x", x)
        .input("fill", fill)
        .copies(&["x", "fill"])
        .constant("AXES", x.rank())
        .uniform("extent", x.shape())
        .uniform("padded", shape)
        .uniform("before", widths.iter().map(|pair| pair[0] as i32).collect::<Vec<_>>());
    ir.apply(pad, x.dtype, shape)
}
