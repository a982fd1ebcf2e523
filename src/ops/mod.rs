//! ONNX operators, a file for each family. Each reads its attributes, checks its shapes, and composes its results
//! from the primitives in [`crate::ir`].

mod activation;
mod arithmetic;
mod concat;
mod conv;
mod convert;
pub(crate) mod custom;
mod einsum;
mod gather;
mod generate;
mod grid_sample;
mod logic;
mod matmul;
mod normalisation;
mod pad;
mod pool;
mod prior_box;
mod rearrange;
mod reduce;
mod resize;
mod roi;
mod scatter;
mod shape;
mod slice;
mod softmax;
mod suppression;
#[cfg(test)]
mod tests;
mod top_k;
mod unary;
mod window;

use std::ops::Deref;

pub(crate) use suppression::{largest_selection, runs_on_host, suppress};

use crate::error::{Error, Result, ensure};
use crate::graph::{Graph, Node};
use crate::ir::{Ir, Origin, Value};

/// The registry.
const FAMILIES: &[&[Operator]] = &[
    activation::OPERATORS,
    arithmetic::OPERATORS,
    concat::OPERATORS,
    conv::OPERATORS,
    convert::OPERATORS,
    einsum::OPERATORS,
    gather::OPERATORS,
    generate::OPERATORS,
    grid_sample::OPERATORS,
    logic::OPERATORS,
    matmul::OPERATORS,
    normalisation::OPERATORS,
    pad::OPERATORS,
    pool::OPERATORS,
    prior_box::OPERATORS,
    rearrange::OPERATORS,
    reduce::OPERATORS,
    resize::OPERATORS,
    roi::OPERATORS,
    scatter::OPERATORS,
    shape::OPERATORS,
    slice::OPERATORS,
    softmax::OPERATORS,
    suppression::OPERATORS,
    top_k::OPERATORS,
    unary::OPERATORS,
];

/// From an operator's inputs to its outputs.
enum Lower {
    One(fn(&mut Ir, &Call) -> Result<Value>),
    Many(fn(&mut Ir, &Call) -> Result<Vec<Value>>),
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

pub(crate) fn registry() -> impl Iterator<Item = &'static Operator> {
    FAMILIES.iter().copied().flatten()
}

fn find(domain: &str, name: &str) -> Option<&'static Operator> {
    registry().find(|operator| operator.name == name && operator.domain == domain)
}

pub(crate) fn is_supported(domain: &str, name: &str) -> bool {
    find(domain, name).is_some()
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

/// Adds a graph to `ir`, and gives its outputs.
pub(crate) fn lower(ir: &mut Ir, graph: &Graph, inputs: &[Value]) -> Result<Vec<Value>> {
    let mut values: Vec<Option<Value>> = vec![None; graph.value_count];
    graph.inputs.iter().zip(inputs).for_each(|((id, _), value)| values[*id] = Some(*value));
    ir.origin.label = "a constant".into();
    for (id, tensor) in &graph.constants {
        values[*id] = Some(ir.weight(tensor.clone())?);
    }
    for (index, node) in graph.nodes.iter().enumerate() {
        ir.origin = Origin { index, label: node.to_string().into() };
        let call = Call { node, inputs: node.inputs.iter().map(|input| values[(*input)?]).collect() };
        let results = lower_call(ir, &call, &graph.custom).map_err(|error| error.within(node))?;
        for (output, result) in node.outputs.iter().zip(results) {
            output.iter().for_each(|&id| values[id] = Some(result));
        }
    }
    let missing = |name: &str| Error::InvalidModel(format!("nothing computes output {name:?}"));
    graph.outputs.iter().map(|(id, port)| values[*id].ok_or_else(|| missing(&port.name))).collect()
}

fn lower_call(ir: &mut Ir, call: &Call, custom: &[custom::Operator]) -> Result<Vec<Value>> {
    let custom = custom.iter().find(|operator| operator.is_named(&call.domain, &call.operator));
    let results = match (custom, find(&call.domain, &call.operator).map(|operator| &operator.lower)) {
        (Some(custom), _) => vec![custom.lower(ir, call)?],
        (_, Some(Lower::One(lower))) => vec![lower(ir, call)?],
        (_, Some(Lower::Many(lower))) => lower(ir, call)?,
        (None, None) => return Err(Error::UnsupportedOperators(vec![call.operator.clone()])),
    };
    if let Some(index) = (results.len()..call.outputs.len()).find(|&index| call.outputs[index].is_some()) {
        return Err(Error::Unsupported(format!("output {index} is not supported")));
    }
    Ok(results)
}
