//! Adds a GLSL function as a node, and marks values that must stay in 32 bits.

use crate::base::error::{Result, bail};
use crate::base::tensor::DType;
use crate::ir::{Function, Ir, Kind, Value};

/// Some drivers silently end an invocation's loops after 65,535 iterations in all.
const MAX_ITERATIONS: usize = 60_000;

impl Ir {
    /// The result of a function, which has the given type and shape.
    pub fn apply(&mut self, mut function: Function, dtype: DType, shape: &[usize]) -> Result<Value> {
        let iterations = function.iterations.saturating_mul(if function.per_element { 4 } else { 1 });
        if iterations > MAX_ITERATIONS {
            bail!(TooLarge, "one result takes {iterations} steps, and the limit is {MAX_ITERATIONS}");
        }
        let inputs = std::mem::take(&mut function.inputs);
        self.push(dtype, shape, Kind::Function(function), inputs)
    }

    /// Like [`Self::apply`], but the result is stored in 32 bits even if the network runs in 16.
    pub fn apply_precisely(&mut self, function: Function, dtype: DType, shape: &[usize]) -> Result<Value> {
        let result = self.apply(function, dtype, shape)?;
        self.nodes[result.id].precise = true;
        Ok(result)
    }

    /// Stores a value in 32 bits even if the network runs in 16, and with it every node back to the nearest kernel.
    /// Coordinates and large sums need this.
    pub fn keep_precise(&mut self, value: Value) {
        let mut pending = vec![value.id];
        while let Some(id) = pending.pop() {
            let node = &mut self.nodes[id];
            if self.kept_precise.insert(id) {
                node.precise = true;
                // A normalisation passes each input's rounding error straight on, as a map does, so its input is marked
                // too.
                if !node.kind.is_kernel() || matches!(node.kind, Kind::Normalise(_)) {
                    pending.extend(node.inputs.iter().map(|input| input.id));
                }
            }
        }
    }
}
