//! Operators that change a tensor's type or its quantisation.

use super::{Operator, one};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::DType;
use crate::graph::ValueId;
use crate::import::tflite::operation::Operation;

pub(super) const OPERATORS: &[Operator] = &[
    one("BITCAST", bitcast).storing(),
    one("CAST", cast).storing(),
    one("QUANTIZE", quantise),
    one("DEQUANTIZE", dequantise),
    // A sparse constant is dense once it is loaded.
    one("DENSIFY", |op| op.stored_input(0)).storing(),
];

/// CAST converts the stored values, and ignores quantisation.
fn cast(op: &mut Operation) -> Result<ValueId> {
    let result = op.declared_result()?;
    if result.four_bit_type().is_some() {
        bail!(Unsupported, "casts to 4-bit types are not supported");
    }
    let x = op.stored_input(0)?;
    op.cast(x, result.dtype()?)
}

fn bitcast(op: &mut Operation) -> Result<ValueId> {
    let result = op.declared_result()?;
    if !op.declared(0)?.keeps_its_bits() || !result.keeps_its_bits() {
        bail!(Unsupported, "it takes only float32 and integers of 8, 16 or 32 bits");
    }
    let (x, like) = (op.stored_input(0)?, op.number(result.dtype()?, 0.0)?);
    op.node("glownet.Bitcast", &[x, like], &[])
}

/// DEQUANTIZE, which also widens float16. Only it and QUANTIZE apply the scale of an int32 tensor.
fn dequantise(op: &mut Operation) -> Result<ValueId> {
    let (tensor, mut x, dtype) = (op.index(0)?, op.input(0)?, op.result_type()?);
    if op.declared(0)?.is_scaled_int32() {
        x = op.convert("DequantizeLinear", x, tensor)?;
    }
    op.cast(x, dtype)
}

/// QUANTIZE. An output of up to 16 bits needs no work here, since every operator's quantised output is rounded
/// afterwards.
fn quantise(op: &mut Operation) -> Result<ValueId> {
    let result = op.declared_result()?;
    if result.is_scaled_int32() {
        return widen(op);
    }
    ensure!(result.is_quantised() || result.dtype()?.is_float(), "its result has no scale that it can be rounded to");
    dequantise(op)
}

/// Requantises from up to 16 bits to 32. A float32 is too coarse for that, so the whole part of the scales' ratio is
/// applied in integers, and only its fraction in floats.
fn widen(op: &mut Operation) -> Result<ValueId> {
    let (source, result) = (op.declared(0)?, op.declared_result()?);
    let (Some(from), Some(to), true) = (source.quantisation(), result.quantisation(), source.is_quantised()) else {
        bail!(Unsupported, "a result of 32 bits needs an input of at most 16, and one scale for each");
    };
    let (ratio, most) = (f64::from(from.scale) / f64::from(to.scale), f64::from(i32::MAX));
    ensure!(ratio > 0.0 && ratio <= most, "its scales {} and {} are too far apart", from.scale, to.scale);
    let int = |op: &mut Operation, number: f64| op.number(DType::I32, number.clamp(-most - 1.0, most));

    let (x, zero) = (op.stored_input(0)?, int(op, from.zero_point.into())?);
    let x = op.cast(x, DType::I32)?;
    let steps = op.node("Sub", &[x, zero], &[])?;
    let attributes = [("fraction", (ratio.fract() as f32).into())];
    let rest = op.node("glownet.RoundedProduct", &[steps], &attributes)?;
    let (factor, zero) = (int(op, ratio.trunc())?, int(op, to.zero_point.into())?);
    let whole = op.node("Mul", &[steps, factor], &[])?;
    let scaled = op.node("Add", &[whole, rest], &[])?;
    let mut y = op.node("Add", &[scaled, zero], &[])?;
    for (is_past, end) in [("Greater", most), ("Less", -most - 1.0)] {
        let (last_step, end) = (int(op, ((end - f64::from(to.zero_point)) / ratio).trunc())?, int(op, end)?);
        let saturates = op.node(is_past, &[steps, last_step], &[])?;
        y = op.node("Where", &[saturates, end, y], &[])?;
    }
    Ok(y)
}
