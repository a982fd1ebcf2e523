//! Products of matrices of 8-bit integers.

use super::conv::integer_bias;
use super::dynamic::dynamic_params;
use super::exact::integer_sums;
use super::operand::{Operand, Per, Sums, result_params};
use crate::base::error::{Result, ensure};
use crate::base::tensor::DType;
use crate::ir::{ADD, Ir, MUL, Value};
use crate::ops::Call;
use crate::ops::matmul::multiply;

/// The two sides of a product.
#[derive(Clone, Copy)]
struct Factors {
    left: Operand,
    right: Operand,
}

impl Factors {
    fn new(left: Value, right: Value) -> Result<Self> {
        Ok(Self { left: Operand::new(left, Per::Row)?, right: Operand::new(right, Per::Column)? })
    }

    fn sums(self, ir: &mut Ir, zeros: [Option<Value>; 2]) -> Result<Sums> {
        let (left, right) = (self.left.steps(ir, zeros[0])?, self.right.steps(ir, zeros[1])?);
        let sums = multiply(ir, left, right)?;
        Ok(Sums::new(ir, sums))
    }

    /// The product of the scales at these indices.
    fn unit(self, ir: &mut Ir, call: &Call, indices: [usize; 2]) -> Result<Value> {
        let scales = [self.left.scale(ir, call, indices[0])?, self.right.scale(ir, call, indices[1])?];
        self.unit_of(ir, scales)
    }

    fn unit_of(self, ir: &mut Ir, scales: [Value; 2]) -> Result<Value> {
        let unit = ir.map(MUL, &scales)?;
        // A vector operand has no row or column axis in the result, so that axis is dropped from the scale too.
        let mut shape = unit.shape().to_vec();
        match (self.left.integers.rank(), self.right.integers.rank(), shape.len()) {
            (1, _, rank @ 2..) => _ = shape.remove(rank - 2),
            (_, 1, 1..) => _ = shape.pop(),
            _ => {}
        }
        ir.reshape(unit, &shape)
    }
}

pub(super) fn with_bias(ir: &mut Ir, y: Value, bias: Option<Value>) -> Result<Value> {
    let Some(bias) = bias else { return Ok(y) };
    let bias = ir.broadcast(bias, y.shape())?;
    ir.map(ADD, &[y, bias])
}

pub(super) fn integer(ir: &mut Ir, call: &Call) -> Result<Value> {
    let factors = Factors::new(call.input(0)?, call.input(1)?)?;
    let (left, right) = (factors.left.steps(ir, call.optional(2))?, factors.right.steps(ir, call.optional(3))?);
    let terms = left.shape().last().copied().unwrap_or(1);
    integer_sums(ir, left, terms, &|ir, left, _| multiply(ir, left, right))
}

pub(super) fn requantised(ir: &mut Ir, call: &Call) -> Result<Value> {
    let factors = Factors::new(call.input(0)?, call.input(3)?)?;
    let sums = factors.sums(ir, [call.optional(2), call.optional(5)])?;
    let unit = factors.unit(ir, call, [1, 4])?;
    // With a vector on either side, the result is no matrix.
    let has_rows = factors.left.integers.rank() > 1 && factors.right.integers.rank() > 1;
    let per = if has_rows { Per::Row } else { Per::Tensor };
    let params = result_params(ir, call, 6, factors.left.integers.dtype, sums.0, per)?;
    sums.requantised(ir, unit, params)
}

pub(super) fn to_float(ir: &mut Ir, call: &Call) -> Result<Value> {
    let factors = Factors::new(call.input(0)?, call.input(1)?)?;
    let sums = factors.sums(ir, [call.optional(4), call.optional(5)])?;
    let unit = factors.unit(ir, call, [2, 3])?;
    let y = sums.floats(ir, unit)?;
    let y = with_bias(ir, y, call.optional(6))?;
    ir.cast(y, call.input(2)?.dtype)
}

pub(super) fn dynamic(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = call.float_input(0)?;
    let params = dynamic_params(ir, x)?;
    let factors = Factors::new(params.quantise(ir, x)?, call.input(1)?)?;
    let sums = factors.sums(ir, [Some(params.zero), call.optional(3)])?;
    let scales = [params.scale, factors.right.scale(ir, call, 2)?];
    let unit = factors.unit_of(ir, scales)?;
    let y = sums.floats(ir, unit)?;
    with_bias(ir, y, call.optional(4))
}

pub(super) fn gemm(ir: &mut Ir, call: &Call) -> Result<Value> {
    let mut matrix = |index: usize, attribute: &str| {
        let x = call.input(index)?;
        ensure!(x.rank() == 2, "input {index} has shape {:?}, but must be a matrix", x.shape());
        if call.flag(attribute, false)? { ir.transpose(x, &[1, 0]) } else { Ok(x) }
    };
    let factors = Factors::new(matrix(0, "transA")?, matrix(3, "transB")?)?;
    let Sums(products) = factors.sums(ir, [call.optional(2), call.optional(5)])?;
    let bias = call.optional(6).map(|bias| integer_bias(ir, bias)).transpose()?;
    let sums = with_bias(ir, products, bias)?;
    let sums = Sums::new(ir, sums);

    let alpha = ir.scalar(DType::F32, call.float("alpha")?.unwrap_or(1.0).into())?;
    let unit = factors.unit(ir, call, [1, 4])?;
    let unit = ir.map(MUL, &[unit, alpha])?;
    if call.optional(7).is_none() {
        return sums.floats(ir, unit);
    }
    let params = result_params(ir, call, 7, factors.left.integers.dtype, sums.0, Per::Tensor)?;
    sums.requantised(ir, unit, params)
}
