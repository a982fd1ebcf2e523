//! Casts and quantisation.

use super::slice::slice_axis;
use super::{Call, Operator, op};
use crate::error::{Result, bail, ensure};
use crate::ir::{Elementwise, Ir, Number, Reduction, Value, elementwise};
use crate::tensor::DType;

pub(super) const OPERATORS: &[Operator] = &[
    op("Cast", |ir, call| ir.cast(call.input(0)?, DType::from_onnx(call.required_int("to")?)?)),
    op("CastLike", |ir, call| ir.cast(call.input(0)?, call.input(1)?.dtype)),
    op("QuantizeLinear", quantise),
    op("DequantizeLinear", dequantise),
];

/// Takes the input, the scale, the zero point and the type's two bounds. Ties are those of a float32 quotient.
const QUANTISE: Elementwise =
    elementwise("op_quantise", |x| (f64::from((x[0] / x[1]) as f32).round_ties_even() + x[2]).max(x[3]).min(x[4]));
const DEQUANTISE: Elementwise = elementwise("op_dequantise", |x| (x[0] - x[2]) * x[1]);

/// The type that an attribute names, if it does.
pub(super) fn stated_type(call: &Call, name: &str) -> Result<Option<DType>> {
    call.int(name)?.filter(|&code| code != 0).map(DType::from_onnx).transpose()
}

/// A scale or a zero point, for the whole tensor, for each place on an axis or for each block, made to broadcast.
fn spread(ir: &mut Ir, call: &Call, parameter: Value, x: Value) -> Result<Value> {
    if parameter.count() == 1 {
        return ir.reshape(parameter, &[]);
    }
    let axis = x.axis(call.int("axis")?.unwrap_or(1))?;
    let (extent, block) = (x.shape()[axis], call.int("block_size")?.unwrap_or(0));
    if block <= 0 {
        return ir.along_axis(parameter, x, axis);
    }
    let block = block.min(extent.max(1) as i64) as usize;
    let mut shape = x.shape().to_vec();
    shape[axis] = extent.div_ceil(block);
    ensure!(parameter.shape() == shape, "blocks of {block} need shape {shape:?}, not {:?}", parameter.shape());
    let inner: usize = shape[axis + 1..].iter().product();
    let steps = [(shape[..=axis].iter().product(), inner as isize), (block, 0), (inner, 1)];
    shape[axis] *= block;
    let repeated = ir.strided(parameter, 0, &steps, &shape)?;
    slice_axis(ir, repeated, axis, 0, extent)
}

fn scale_and_zero(ir: &mut Ir, call: &Call, x: Value, quantised: DType) -> Result<[Value; 2]> {
    if Number::of(quantised) != Number::Int {
        bail!(Unsupported, "{quantised} is not supported as a quantised type");
    }
    let scale = spread(ir, call, call.float_input(1)?, x)?;
    let zero = match call.optional(2) {
        Some(zero) => {
            ensure!(zero.dtype == quantised, "the zero point is {}, but must be {quantised}", zero.dtype);
            spread(ir, call, zero, x)?
        }
        None => ir.scalar(quantised, 0.0)?,
    };
    Ok([scale, zero])
}

fn quantise(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = ir.cast_to_float(call.input(0)?)?;
    let dtype = stated_type(call, "output_dtype")?.or(call.optional(2).map(|zero| zero.dtype)).unwrap_or(DType::U8);
    let [scale, zero] = scale_and_zero(ir, call, x, dtype)?;
    let lowest = ir.scalar(dtype, Reduction::Max.identity(dtype))?;
    let highest = ir.scalar(dtype, Reduction::Min.identity(dtype))?;
    ir.map_to(dtype, QUANTISE, &[x, scale, zero, lowest, highest])
}

fn dequantise(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = call.input(0)?;
    let [scale, zero] = scale_and_zero(ir, call, x, x.dtype)?;
    let dtype = stated_type(call, "output_dtype")?.unwrap_or(scale.dtype);
    ensure!(dtype.is_float(), "output_dtype is {dtype}, but must be a floating-point type");
    ir.map_to(dtype, DEQUANTISE, &[x, scale, zero])
}
