//! What an operator's implementation is given: a node, and the values of its inputs.

use std::ops::Deref;

use crate::base::error::{Error, Result, ensure};
use crate::graph::Node;
use crate::ir::{Ir, Value};

/// Looks up a standard ONNX operator by the node's name for it, and lowers it with the given inputs.
type LowerBuiltin = fn(&mut Ir, &Node, &[Option<Value>]) -> Result<Vec<Value>>;

/// A node with the values of its inputs. It derefs to the node, for its attributes.
pub(super) struct Call<'a> {
    pub node: &'a Node,
    pub inputs: Vec<Option<Value>>,
    /// Lets an operator be composed from others without importing the registry, which imports every operator.
    pub lower_builtin: LowerBuiltin,
}

impl Deref for Call<'_> {
    type Target = Node;

    fn deref(&self) -> &Node {
        self.node
    }
}

impl Call<'_> {
    pub fn optional(&self, index: usize) -> Option<Value> {
        self.inputs.get(index).copied().flatten()
    }

    pub fn input(&self, index: usize) -> Result<Value> {
        self.optional(index).ok_or_else(|| Error::InvalidModel(format!("input {index} is missing")))
    }

    /// An input that must have a floating-point type.
    pub fn float_input(&self, index: usize) -> Result<Value> {
        let input = self.input(index)?;
        ensure!(input.dtype.is_float(), "input {index} is {}, but must have a floating-point type", input.dtype);
        Ok(input)
    }

    /// An input that must be one number, at rank 0.
    pub fn scalar(&self, ir: &mut Ir, index: usize) -> Result<Value> {
        let input = self.input(index)?;
        ensure!(input.count() == 1, "input {index} has shape {:?}, but must be one number", input.shape());
        ir.reshape(input, &[])
    }

    pub fn required_int(&self, name: &str) -> Result<i64> {
        self.int(name)?.ok_or_else(|| Error::InvalidModel(format!("attribute {name} is missing")))
    }

    /// All the inputs of a variadic operator.
    pub fn all(&self) -> Result<Vec<Value>> {
        (0..self.inputs.len().max(1)).map(|index| self.input(index)).collect()
    }

    /// The elements of an optional input that decides a shape.
    pub fn known_ints(&self, ir: &mut Ir, index: usize) -> Result<Option<Vec<i64>>> {
        self.optional(index).map(|input| ir.known_ints(input)).transpose()
    }
}
