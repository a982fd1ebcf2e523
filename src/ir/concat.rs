//! Concatenation.

use super::{Ir, Kind, Value};
use crate::base::error::Result;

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

/// For the CPU's twin: the part that each element comes from, and its index there, given the parts' shapes.
pub(super) fn sources(parts: &[Value], axis: usize) -> impl Iterator<Item = (usize, usize)> {
    let runs: usize = parts[0].shape()[..axis].iter().product();
    (0..runs).flat_map(move |run| {
        parts.iter().enumerate().flat_map(move |(part, value)| {
            let length = value.count() / runs;
            (run * length..(run + 1) * length).map(move |index| (part, index))
        })
    })
}
