//! Helpers for operators that are composed from other operators.

use super::Call;
use crate::base::error::Result;
use crate::base::tensor::DType;
use crate::graph::{Attribute, Node};
use crate::ir::{Elementwise, Ir, Pad, PadMode, Value};

/// Lowers a standard ONNX operator as a step of `call`. Outputs that it computes only on request are left out.
pub(super) fn results_of(
    ir: &mut Ir,
    call: &Call,
    operator: &str,
    inputs: &[Option<Value>],
    attributes: &[(&str, Attribute)],
) -> Result<Vec<Value>> {
    let attributes = attributes.iter().map(|(name, value)| (name.to_string(), value.clone())).collect();
    let node = Node { operator: operator.into(), attributes, ..Node::default() };
    (call.lower_builtin)(ir, &node, inputs)
}

/// Like [`results_of`], for an operator with no omitted inputs. It returns the first result.
pub(super) fn result_of(
    ir: &mut Ir,
    call: &Call,
    operator: &str,
    inputs: &[Value],
    attributes: &[(&str, Attribute)],
) -> Result<Value> {
    let inputs: Vec<_> = inputs.iter().copied().map(Some).collect();
    Ok(results_of(ir, call, operator, &inputs, attributes)?[0])
}

/// The first result of one of ONNX's operators, with the call's attributes.
pub(super) fn delegate(ir: &mut Ir, call: &Call, operator: &str, inputs: &[Option<Value>]) -> Result<Value> {
    let node = Node { operator: operator.into(), attributes: call.attributes.clone(), ..Node::default() };
    Ok((call.lower_builtin)(ir, &node, inputs)?[0])
}

/// A function of `x` and a number.
pub(super) fn map_with(ir: &mut Ir, function: Elementwise, x: Value, number: f64) -> Result<Value> {
    let number = ir.scalar(if x.dtype == DType::F16 { DType::F32 } else { x.dtype }, number)?;
    ir.map(function, &[x, number])
}

pub(super) fn zeros(ir: &mut Ir, dtype: DType, shape: &[usize]) -> Result<Value> {
    let zero = ir.scalar(dtype, 0.0)?;
    ir.broadcast(zero, shape)
}

/// Cuts an axis off at its end, or continues it with zeros.
pub(super) fn with_extent(ir: &mut Ir, x: Value, axis: usize, extent: usize) -> Result<Value> {
    if extent <= x.shape()[axis] {
        return ir.slice(x, axis, 0, extent);
    }
    let mut widths = vec![[0; 2]; x.rank()];
    widths[axis][1] = (extent - x.shape()[axis]).try_into().unwrap_or(i64::MAX);
    ir.pad(x, Pad { mode: PadMode::Constant(0.0), widths })
}
