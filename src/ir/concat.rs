//! Concatenation.

use super::{Ir, Kind, Value};
use crate::error::Result;
use crate::tensor::Tensor;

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

/// The CPU's twin.
pub(super) fn fold(parts: &[Tensor], axis: usize) -> impl Iterator<Item = f64> {
    let runs: usize = parts[0].shape()[..axis].iter().product();
    (0..runs).flat_map(move |run| {
        parts.iter().flat_map(move |part| (0..part.len() / runs).map(move |i| part.get(run * (part.len() / runs) + i)))
    })
}
