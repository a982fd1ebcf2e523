//! ConvInteger and QLinearConv.

use super::Channels;
use super::exact::integer_sums;
use super::operand::{Operand, Per, Sums, result_params};
use crate::base::error::{Result, ensure};
use crate::base::tensor::DType;
use crate::graph::{EXACT_SUMS, Node};
use crate::ir::{Ir, MUL, Value};
use crate::ops::Call;
use crate::ops::compose::delegate;

pub(super) fn integer(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = Operand::new(call.input(0)?, Per::Tensor)?.steps(ir, call.optional(2))?;
    let weights = Operand::new(call.input(1)?, Per::Output)?.steps(ir, call.optional(3))?;
    let terms = weights.shape().iter().skip(1).product();
    integer_sums(ir, x, terms, &|ir, x, is_exact| {
        let mut node = Node { operator: "Conv".into(), attributes: call.attributes.clone(), ..Node::default() };
        node.attributes.insert(EXACT_SUMS.into(), i64::from(is_exact).into());
        Ok((call.lower_builtin)(ir, &node, &[Some(x), Some(weights)])?[0])
    })
}

pub(super) fn requantised(ir: &mut Ir, call: &Call) -> Result<Value> {
    let channels = Channels::of(call)?;
    let x = Operand::new(channels.move_to_second(ir, call.input(0)?)?, Per::Tensor)?;
    let weights = Operand::new(call.input(3)?, Per::Output)?;
    let bias = call.optional(8).map(|bias| integer_bias(ir, bias)).transpose()?;
    let inputs = [Some(x.steps(ir, call.optional(2))?), Some(weights.steps(ir, call.optional(5))?), bias];
    let sums = delegate(ir, call, "Conv", &inputs)?;

    let scales = [x.scale(ir, call, 1)?, weights.scale(ir, call, 4)?];
    let unit = ir.map(MUL, &scales)?;
    let unit = if unit.count() == 1 { unit } else { ir.per_channel(unit, sums)? };
    let params = result_params(ir, call, 6, x.integers.dtype, sums, Per::Tensor)?;
    let y = Sums::new(ir, sums).requantised(ir, unit, params)?;
    channels.move_back(ir, y)
}

/// An int32 bias as floats, not yet scaled.
pub(super) fn integer_bias(ir: &mut Ir, bias: Value) -> Result<Value> {
    ensure!(bias.dtype == DType::I32, "the bias is {}, but must be int32", bias.dtype);
    ir.cast(bias, DType::F32)
}
