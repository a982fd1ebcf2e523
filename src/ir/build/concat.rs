//! Concatenation.

use crate::base::error::Result;
use crate::ir::{Ir, Kind, Value};

impl Ir {
    /// There is at least one part. None is empty, and they differ on this axis only.
    pub fn concat(&mut self, parts: &[Value], axis: usize) -> Result<Value> {
        if let [only] = parts {
            return Ok(*only);
        }
        let mut shape = parts[0].shape().to_vec();
        shape[axis] = parts.iter().fold(0usize, |total, part| total.saturating_add(part.shape()[axis]));
        self.push(parts[0].dtype, &shape, Kind::Concat { axis }, parts.to_vec())
    }
}
