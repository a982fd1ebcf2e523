//! Adds the extra nodes and constants that converting one node can need.

use crate::base::error::{Result, bail};
use crate::base::tensor::Tensor;
use crate::graph::{Attribute, Graph, Node, ValueId};

pub(super) fn constant(graph: &mut Graph, value: impl Into<Attribute>) -> Result<Option<ValueId>> {
    Ok(Some(graph.add_constant(as_tensor(value.into())?)))
}

pub(super) fn helper(graph: &mut Graph, of: &Node, operator: &str, inputs: Vec<Option<ValueId>>) -> Option<ValueId> {
    graph.add_helper(of, operator, inputs).outputs[0]
}

pub(super) fn as_tensor(attribute: Attribute) -> Result<Tensor> {
    match attribute {
        Attribute::Tensor(tensor) => Ok(tensor),
        Attribute::Int(value) => Tensor::from_i64(&[], vec![value]),
        Attribute::Float(value) => Tensor::from_f32(&[], vec![value]),
        Attribute::Ints(values) => Tensor::from_i64(&[values.len()], values),
        Attribute::Floats(values) => Tensor::from_f32(&[values.len()], values),
        Attribute::Text(_) | Attribute::Texts(_) => bail!(Unsupported, "string tensors are not supported"),
    }
}
