//! ONNX operators, a file for each family. Each reads its attributes, checks its shapes, and composes its results
//! from the primitives in [`crate::ir`].

mod activation;
mod arithmetic;
mod attention;
mod compose;
mod concat;
mod control;
mod conv;
mod convert;
mod custom;
mod deform;
mod einsum;
mod fused;
mod gather;
mod generate;
mod grid;
mod grid_sample;
mod host;
#[cfg(feature = "tflite")]
mod litert;
mod logic;
mod lowering;
mod matmul;
mod normalisation;
mod pad;
mod pool;
mod prior_box;
mod quantised;
mod rearrange;
mod recurrent;
mod reduce;
mod registry;
mod resize;
mod roi;
mod rotary;
mod scatter;
mod sequence;
mod shape;
mod signal;
mod slice;
mod softmax;
#[cfg(test)]
mod tests;
mod top_k;
mod unary;
mod unfold;
mod window;

use std::ops::Deref;
use std::sync::Arc;

use host::HostOperator;
pub(crate) use host::host_operator;
pub(crate) use lowering::{HostStep, Lowering, compute_on_cpu, lower};
use lowering::{Outcome, Scope, Values};
use registry::find;
pub(crate) use registry::is_supported;
#[cfg(test)]
use registry::registry;

use crate::base::error::{Error, Result, ensure};
use crate::graph::{self, Graph, Node};
use crate::ir::{Ir, Value};

/// From an operator's inputs to its outputs.
enum Lower {
    One(fn(&mut Ir, &Call) -> Result<Value>),
    Many(fn(&mut Ir, &Call) -> Result<Vec<Value>>),
    /// It takes or gives sequences, or has bodies.
    Items(fn(&mut Scope, &Node, &Values) -> Result<Outcome>),
    OnHost(HostOperator),
}

pub(crate) struct Operator {
    pub domain: &'static str,
    pub name: &'static str,
    lower: Lower,
}

/// An operator of ONNX's own domain with one output.
const fn op(name: &'static str, lower: fn(&mut Ir, &Call) -> Result<Value>) -> Operator {
    Operator { domain: "", name, lower: Lower::One(lower) }
}

/// The same with several. It may leave off the last ones where the node omits them.
const fn op_many(name: &'static str, lower: fn(&mut Ir, &Call) -> Result<Vec<Value>>) -> Operator {
    Operator { domain: "", name, lower: Lower::Many(lower) }
}

const fn op_on_items(name: &'static str, lower: fn(&mut Scope, &Node, &Values) -> Result<Outcome>) -> Operator {
    Operator { domain: "", name, lower: Lower::Items(lower) }
}

/// A node with the values of its inputs. It derefs to the node, for its attributes.
pub(crate) struct Call<'a> {
    node: &'a Node,
    inputs: Vec<Option<Value>>,
}

impl Deref for Call<'_> {
    type Target = Node;

    fn deref(&self) -> &Node {
        self.node
    }
}

impl Call<'_> {
    fn optional(&self, index: usize) -> Option<Value> {
        self.inputs.get(index).copied().flatten()
    }

    fn input(&self, index: usize) -> Result<Value> {
        self.optional(index).ok_or_else(|| Error::InvalidModel(format!("input {index} is missing")))
    }

    /// An input that must have a floating-point type.
    fn float_input(&self, index: usize) -> Result<Value> {
        let input = self.input(index)?;
        ensure!(input.dtype.is_float(), "input {index} is {}, but must have a floating-point type", input.dtype);
        Ok(input)
    }

    /// An input that must be one number, at rank 0.
    fn scalar(&self, ir: &mut Ir, index: usize) -> Result<Value> {
        let input = self.input(index)?;
        ensure!(input.count() == 1, "input {index} has shape {:?}, but must be one number", input.shape());
        ir.reshape(input, &[])
    }

    fn required_int(&self, name: &str) -> Result<i64> {
        self.int(name)?.ok_or_else(|| Error::InvalidModel(format!("attribute {name} is missing")))
    }

    /// All the inputs of an operator that takes any number.
    fn all(&self) -> Result<Vec<Value>> {
        (0..self.inputs.len().max(1)).map(|index| self.input(index)).collect()
    }

    /// The elements of an optional input that decides a shape.
    fn known_ints(&self, ir: &mut Ir, index: usize) -> Result<Option<Vec<i64>>> {
        self.optional(index).map(|input| ir.known_ints(input)).transpose()
    }
}

/// Readies a graph and its bodies for lowering, with the operators that the user has added.
pub(crate) fn prepare(graph: &mut Graph, custom: &[graph::Operator]) -> Result<()> {
    graph.custom = custom.to_vec();
    if !custom.iter().any(|operator| operator.is_named("", "Compress")) {
        host::selection::index_conditions(graph)?;
    }
    for body in graph.nodes.iter_mut().flat_map(|node| &mut node.bodies) {
        prepare(Arc::make_mut(&mut body.graph), custom)?;
    }
    Ok(())
}
