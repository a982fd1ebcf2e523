//! Elementwise functions, with numpy's broadcasting.

use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::DType;
use crate::ir::{Elementwise, Ir, Kind, MAX_OPERANDS, Value};

/// The shape that several shapes broadcast to together.
pub(crate) fn broadcast_shape(shapes: &[&[usize]]) -> Result<Vec<usize>> {
    let mut common = vec![1; shapes.iter().map(|shape| shape.len()).max().unwrap_or(0)];
    for shape in shapes {
        for (common, &extent) in common.iter_mut().rev().zip(shape.iter().rev()) {
            ensure!(*common == extent || *common == 1 || extent == 1, "shapes {shapes:?} do not broadcast");
            if extent != 1 {
                *common = extent;
            }
        }
    }
    Ok(common)
}

impl Ir {
    /// Applies a function to operands of one type, which is also the result's.
    pub fn map(&mut self, function: Elementwise, operands: &[Value]) -> Result<Value> {
        ensure!(!operands.is_empty(), "there is no input");
        let dtype = operands[0].dtype;
        if let Some(other) = operands.iter().find(|operand| operand.number() != operands[0].number()) {
            bail!(InvalidModel, "inputs are {dtype} and {}, but must have one type", other.dtype);
        }
        self.map_to(dtype, function, operands)
    }

    /// Applies a function that has an overload for the operands' types and returns the given one.
    pub fn map_to(&mut self, dtype: DType, function: Elementwise, operands: &[Value]) -> Result<Value> {
        ensure!(operands.len() <= MAX_OPERANDS, "there are more than {MAX_OPERANDS} inputs");
        let shape = broadcast_shape(&operands.iter().map(Value::shape).collect::<Vec<_>>())?;
        let operands = operands.iter().map(|&operand| self.broadcast(operand, &shape)).collect::<Result<_>>()?;
        self.push(dtype, &shape, Kind::Map(function), operands)
    }

    /// A vector with an element for each channel of `like`, shaped so that it broadcasts.
    pub fn per_channel(&mut self, vector: Value, like: Value) -> Result<Value> {
        let channels = like.size().channels;
        ensure!(vector.count() == channels, "there are {channels} channels, but {} values for them", vector.count());
        self.along_axis(vector, like, usize::from(like.rank() > 1))
    }

    /// Reshapes a vector so that it broadcasts along one axis of `like`.
    pub fn along_axis(&mut self, vector: Value, like: Value, axis: usize) -> Result<Value> {
        let shape: Vec<_> = (0..like.rank()).map(|i| if i == axis { like.shape()[i] } else { 1 }).collect();
        self.reshape(vector, &shape)
    }
}
