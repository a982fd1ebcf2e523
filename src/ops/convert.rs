//! Casts and quantisation.

use half::bf16;

use super::quant_params::{QuantParams, encoding_of};
use super::{Call, Operator, op};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::{DType, Encoding};
use crate::ir::maths::DEQUANTISE;
use crate::ir::{Elementwise, Ir, Number, Value, elementwise};

pub(super) const OPERATORS: &[Operator] =
    &[op("Cast", cast), op("CastLike", cast_like), op("QuantizeLinear", quantise), op("DequantizeLinear", dequantise)];

/// ONNX's number for the type.
const BFLOAT16: i64 = 16;

const TO_BFLOAT: Elementwise = elementwise("op_to_bfloat", |x| bf16::from_f32(x[0] as f32).to_f64());

fn cast(ir: &mut Ir, call: &Call) -> Result<Value> {
    match call.required_int("to")? {
        BFLOAT16 => round_to_bfloat(ir, call.input(0)?),
        code => cast_to(ir, call.input(0)?, DType::from_onnx(code)?),
    }
}

fn cast_like(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, like) = (call.input(0)?, call.input(1)?);
    match encoding_of(ir, like) {
        Some(Encoding::Bf16) => round_to_bfloat(ir, x),
        Some(Encoding::I4 | Encoding::U4) => bail!(Unsupported, "casts to 4-bit types are not supported"),
        _ => cast_to(ir, x, like.dtype),
    }
}

fn round_to_bfloat(ir: &mut Ir, x: Value) -> Result<Value> {
    let x = ir.cast(x, DType::F32)?;
    ir.map(TO_BFLOAT, &[x])
}

fn cast_to(ir: &mut Ir, x: Value, dtype: DType) -> Result<Value> {
    let mut y = ir.cast(x, dtype)?;
    if matches!(encoding_of(ir, y), Some(Encoding::I4 | Encoding::U4 | Encoding::Bf16)) {
        // The cast added no node, so one is added here. Otherwise the result would still be treated as a 4-bit or
        // bfloat16 constant.
        y = ir.map(elementwise(y.number().conversion(), |x| x[0]), &[y])?;
    }
    if x.dtype == DType::I32 && dtype.is_float() {
        // These may be a quantised layer's unscaled sums, which would overflow a 16-bit float.
        ir.nodes[y.id].precise = true;
    }
    Ok(y)
}

/// The type that an attribute names, if it does.
pub(super) fn stated_type(call: &Call, name: &str) -> Result<Option<DType>> {
    call.int(name)?.filter(|&code| code != 0).map(DType::from_onnx).transpose()
}

/// Reshapes a per-tensor, per-axis or per-block scale or zero point so that it broadcasts to `x`.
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
    ir.slice(repeated, axis, 0, extent)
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

pub(super) fn quantise(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = ir.cast_to_float(call.input(0)?)?;
    let stated_zero = call.optional(2);
    let (dtype, encoding) = match call.int("output_dtype")?.and_then(Encoding::from_onnx) {
        Some(encoding) => (encoding.dtype(), Some(encoding)),
        None => {
            let dtype = stated_type(call, "output_dtype")?.or(stated_zero.map(|zero| zero.dtype));
            (dtype.unwrap_or(DType::U8), stated_zero.and_then(|zero| encoding_of(ir, zero)))
        }
    };
    let [scale, zero] = scale_and_zero(ir, call, x, dtype)?;
    QuantParams::new(scale, zero)?.within(encoding).quantise(ir, x)
}

pub(super) fn dequantise(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = call.input(0)?;
    let [scale, zero] = scale_and_zero(ir, call, x, x.dtype)?;
    let dtype = stated_type(call, "output_dtype")?.unwrap_or(scale.dtype);
    ensure!(dtype.is_float(), "output_dtype is {dtype}, but must be a floating-point type");
    ir.map_to(dtype, DEQUANTISE, &[x, scale, zero])
}
