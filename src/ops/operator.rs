//! An entry of the registry: an operator's name, and the function that lowers it to primitives.

use super::call::Call;
use super::scope::{Outcome, Scope, TensorSpec, Values};
use crate::base::error::Result;
use crate::base::tensor::Tensor;
use crate::graph::Node;
use crate::ir::{Ir, Value};

/// The function that lowers an operator, by the kind of its inputs and outputs.
pub(super) enum Lower {
    One(fn(&mut Ir, &Call) -> Result<Value>),
    Many(fn(&mut Ir, &Call) -> Result<Vec<Value>>),
    /// It takes or gives sequences, or has bodies.
    Items(fn(&mut Scope, &Node, &Values) -> Result<Outcome>),
    OnHost(HostOperator),
}

pub(super) struct Operator {
    pub domain: &'static str,
    pub name: &'static str,
    pub lower: Lower,
}

/// An operator of ONNX's own domain with one output.
pub(super) const fn op(name: &'static str, lower: fn(&mut Ir, &Call) -> Result<Value>) -> Operator {
    Operator { domain: "", name, lower: Lower::One(lower) }
}

/// An operator of ONNX's own domain with several outputs. It may leave off the last ones where the node omits them.
pub(super) const fn op_many(name: &'static str, lower: fn(&mut Ir, &Call) -> Result<Vec<Value>>) -> Operator {
    Operator { domain: "", name, lower: Lower::Many(lower) }
}

pub(super) const fn op_on_items(
    name: &'static str,
    lower: fn(&mut Scope, &Node, &Values) -> Result<Outcome>,
) -> Operator {
    Operator { domain: "", name, lower: Lower::Items(lower) }
}

pub(super) const fn op_on_host(name: &'static str, operator: HostOperator) -> Operator {
    Operator { domain: "", name, lower: Lower::OnHost(operator) }
}

type Run = fn(&Node, &[Option<Tensor>]) -> Result<Vec<Tensor>>;

pub(crate) struct HostOperator {
    /// Checks the inputs, and gives the types and the largest possible shapes of the results.
    pub(super) largest: fn(&mut Ir, &Call) -> Result<Vec<TensorSpec>>,
    /// Computes the results. The inputs have been checked by `largest`.
    pub run: Run,
}
