//! Operators that are made of other operators.

use super::{Call, Lower, find};
use crate::base::error::{Error, Result};
use crate::base::tensor::DType;
use crate::graph::{Attribute, Node};
use crate::ir::{Elementwise, Ir, Pad, PadMode, Value};

/// The results of one of ONNX's own operators. Only those that it gives unasked are there.
pub(super) fn results_of(
    ir: &mut Ir,
    operator: &str,
    inputs: &[Option<Value>],
    attributes: &[(&str, Attribute)],
) -> Result<Vec<Value>> {
    let mut node = Node { operator: operator.into(), ..Node::default() };
    // Collecting them would bring a sort into the small wasm module.
    node.attributes.extend(attributes.iter().map(|(name, value)| (name.to_string(), value.clone())));
    lower_part(ir, &node, inputs)
}

/// The first result of one that omits no input.
pub(super) fn result_of(
    ir: &mut Ir,
    operator: &str,
    inputs: &[Value],
    attributes: &[(&str, Attribute)],
) -> Result<Value> {
    let inputs: Vec<_> = inputs.iter().copied().map(Some).collect();
    Ok(results_of(ir, operator, &inputs, attributes)?[0])
}

/// The first result of one of ONNX's operators, with the call's attributes.
pub(super) fn delegate(ir: &mut Ir, call: &Call, operator: &str, inputs: &[Option<Value>]) -> Result<Value> {
    let node = Node { operator: operator.into(), attributes: call.attributes.clone(), ..Node::default() };
    Ok(lower_part(ir, &node, inputs)?[0])
}

pub(super) fn lower_part(ir: &mut Ir, node: &Node, inputs: &[Option<Value>]) -> Result<Vec<Value>> {
    let call = Call { node, inputs: inputs.to_vec() };
    let results = match find("", &node.operator).map(|operator| &operator.lower) {
        Some(Lower::One(lower)) => lower(ir, &call).map(|result| vec![result]),
        Some(Lower::Many(lower)) => lower(ir, &call),
        _ => Err(Error::UnsupportedOperators(vec![node.operator.clone()])),
    };
    results.map_err(|error| error.within(&node.operator))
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
