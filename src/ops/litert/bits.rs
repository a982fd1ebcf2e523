//! The bits of one type, read as another.

use crate::base::error::{Result, ensure};
use crate::base::tensor::{DType, Tensor};
use crate::ir::{Elementwise, Ir, Value, elementwise};
use crate::ops::Call;
use crate::ops::compose::map_with;
use crate::ops::logic::{OR, SHIFT_LEFT, SHIFT_RIGHT};

const BITS_OF_FLOAT: Elementwise = elementwise("floatBitsToUint", |x| (x[0] as f32).to_bits().into());
const FLOAT_OF_BITS: Elementwise = elementwise("uintBitsToFloat", |x| f32::from_bits(x[0] as u32).into());

/// Reinterprets the first input's bytes as the second input's type. If the types differ in size, the narrow side has an
/// extra last axis, which holds the parts of a wide element with the lowest first.
pub(super) fn bitcast(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, dtype) = (call.input(0)?, call.input(1)?.dtype);
    let (from, to) = (x.dtype.size(), dtype.size());
    let mut bits = bits_of(ir, x)?;
    if from > to {
        bits = split(ir, bits, from / to, 8 * to)?;
    } else if from < to {
        bits = join(ir, bits, to / from, 8 * from)?;
    }
    if !dtype.is_float() {
        return ir.cast(bits, dtype);
    }
    let floats = ir.map_to(dtype, FLOAT_OF_BITS, &[bits])?;
    ir.keep_precise(floats);
    Ok(floats)
}

/// As uint32, with zeros above a narrow type's own bits.
fn bits_of(ir: &mut Ir, x: Value) -> Result<Value> {
    let unsigned = match x.dtype {
        DType::F32 => {
            ir.keep_precise(x);
            return ir.map_to(DType::U32, BITS_OF_FLOAT, &[x]);
        }
        DType::I8 => ir.cast(x, DType::U8)?,
        DType::I16 => ir.cast(x, DType::U16)?,
        _ => x,
    };
    ir.cast(unsigned, DType::U32)
}

/// The bits above each part are left for the cast to cut off.
fn split(ir: &mut Ir, bits: Value, parts: usize, part_bits: usize) -> Result<Value> {
    let distances = ir.constant(Tensor::from_fn(DType::U32, &[parts], |part| (part * part_bits) as f64)?)?;
    let column = ir.reshape(bits, &[bits.shape(), &[1]].concat())?;
    ir.map(SHIFT_RIGHT, &[column, distances])
}

fn join(ir: &mut Ir, bits: Value, parts: usize, part_bits: usize) -> Result<Value> {
    ensure!(bits.shape().last() == Some(&parts), "the last axis of {:?} must hold {parts} parts", bits.shape());
    let last = bits.rank() - 1;
    let mut whole = ir.slice(bits, last, 0, 1)?;
    for index in 1..parts {
        let part = ir.slice(bits, last, index, 1)?;
        let raised = map_with(ir, SHIFT_LEFT, part, (index * part_bits) as f64)?;
        whole = ir.map(OR, &[whole, raised])?;
    }
    ir.reshape(whole, &bits.shape()[..last])
}
