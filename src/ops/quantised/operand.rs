//! Quantised inputs and results, with their scales and zero points.

use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::DType;
use crate::ir::maths::DEQUANTISE;
use crate::ir::{DIV, Ir, MUL, Value, broadcast_shape};
use crate::ops::Call;
use crate::ops::quant_params::QuantParams;

/// The axis that a vector of scales or zero points runs along.
#[derive(Clone, Copy)]
pub(super) enum Per {
    Tensor,
    /// One for each index along the first axis.
    Output,
    Row,
    Column,
}

/// A scale or a zero point, made to broadcast to `x`.
fn broadcastable(ir: &mut Ir, parameter: Value, x: Value, per: Per) -> Result<Value> {
    if parameter.count() == 1 {
        return ir.reshape(parameter, &[]);
    }
    let rank = x.rank();
    let axis = match per {
        Per::Output if rank > 1 => Some(0),
        Per::Row if rank > 1 => Some(rank - 2),
        Per::Column if rank > 1 => Some(rank - 1),
        _ => None,
    };
    // A matrix's parameters may also vary across the batch, but never along the axis that is summed.
    let is_batched = matches!((per, parameter.shape()), (Per::Row, [.., _, 1]) | (Per::Column, [.., 1, _]));
    match axis {
        Some(axis) if parameter.shape() == [x.shape()[axis]] => ir.along_axis(parameter, x, axis),
        Some(_) if is_batched && broadcast_shape(&[parameter.shape(), x.shape()])? == x.shape() => Ok(parameter),
        _ => bail!(InvalidModel, "a scale or zero point of shape {:?} does not fit {:?}", parameter.shape(), x.shape()),
    }
}

/// A tensor of 8-bit integers.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub integers: Value,
    per: Per,
}

impl Operand {
    pub fn new(integers: Value, per: Per) -> Result<Self> {
        let dtype = integers.dtype;
        ensure!(matches!(dtype, DType::I8 | DType::U8), "a quantised input is {dtype}, but must be int8 or uint8");
        Ok(Self { integers, per })
    }

    /// Its scale, from the input with this index.
    pub fn scale(self, ir: &mut Ir, call: &Call, index: usize) -> Result<Value> {
        let scale = ir.cast(call.float_input(index)?, DType::F32)?;
        broadcastable(ir, scale, self.integers, self.per)
    }

    /// The distances from the zero point, as floats.
    pub fn steps(self, ir: &mut Ir, zero: Option<Value>) -> Result<Value> {
        let one = ir.scalar(DType::F32, 1.0)?;
        self.scaled(ir, one, zero)
    }

    fn scaled(self, ir: &mut Ir, scale: Value, zero: Option<Value>) -> Result<Value> {
        let dtype = self.integers.dtype;
        let zero = zero.map_or_else(|| ir.scalar(dtype, 0.0), Ok)?;
        ensure!(zero.dtype == dtype, "the zero point is {}, but must be {dtype}", zero.dtype);
        let zero = broadcastable(ir, zero, self.integers, self.per)?;
        ir.map_to(DType::F32, DEQUANTISE, &[self.integers, scale, zero])
    }
}

/// Dequantises the input with this index. The next two inputs are its scale and its zero point.
pub(super) fn dequantised(ir: &mut Ir, call: &Call, index: usize) -> Result<Value> {
    let x = Operand::new(call.input(index)?, Per::Tensor)?;
    let scale = x.scale(ir, call, index + 1)?;
    x.scaled(ir, scale, call.optional(index + 2))
}

/// A result's quantisation, from the scale at this index and the zero point after it. Without a zero point, the result
/// has the type `like`.
pub(super) fn result_params(
    ir: &mut Ir,
    call: &Call,
    index: usize,
    like: DType,
    y: Value,
    per: Per,
) -> Result<QuantParams> {
    let scale = ir.cast(call.float_input(index)?, DType::F32)?;
    let zero = call.optional(index + 1).map_or_else(|| ir.scalar(like, 0.0), Ok)?;
    QuantParams::new(broadcastable(ir, scale, y, per)?, broadcastable(ir, zero, y, per)?)
}

/// A layer's unscaled sums, of products of its operands' distances from their zero points.
#[derive(Clone, Copy)]
pub(super) struct Sums(pub Value);

impl Sums {
    /// The sums would overflow a 16-bit float, so they are kept in 32 bits.
    pub fn new(ir: &mut Ir, sums: Value) -> Self {
        ir.keep_precise(sums);
        Self(sums)
    }

    /// Scales the sums to real values. `unit` is the product of the operands' scales.
    pub fn floats(self, ir: &mut Ir, unit: Value) -> Result<Value> {
        let unit = ir.broadcast(unit, self.0.shape())?;
        ir.map(MUL, &[self.0, unit])
    }

    /// Requantises with one multiplication and one rounding, as integer kernels do, so that the results match theirs
    /// exactly.
    pub fn requantised(self, ir: &mut Ir, unit: Value, params: QuantParams) -> Result<Value> {
        let factor = ir.map(DIV, &[unit, params.scale])?;
        let factor = ir.broadcast(factor, self.0.shape())?;
        params.quantise_product(ir, self.0, factor)
    }
}
