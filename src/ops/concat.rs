//! Concat.

use super::logic::check_same_type;
use super::{Call, Operator, op};
use crate::base::error::{Result, ensure};
use crate::ir::{Ir, Value};

pub(super) const OPERATORS: &[Operator] = &[op("Concat", concat)];

fn concat(ir: &mut Ir, call: &Call) -> Result<Value> {
    join(ir, call.all()?, call.required_int("axis")?)
}

/// There is at least one part.
pub(super) fn join(ir: &mut Ir, mut parts: Vec<Value>, axis: i64) -> Result<Value> {
    // Exporters pass an empty vector for "nothing yet", whatever the rank of the others.
    let first = parts.iter().copied().find(|part| part.shape() != [0]).unwrap_or(parts[0]);
    parts.retain(|part| part.shape() != [0]);
    let axis = first.axis(axis)?;
    let mut shape = first.shape().to_vec();
    shape[axis] = 0;
    for &part in &parts {
        check_same_type(first, part)?;
        let fits = part.rank() == first.rank() && (0..part.rank()).all(|i| i == axis || part.shape()[i] == shape[i]);
        ensure!(fits, "shapes {:?} and {:?} cannot be joined on axis {axis}", first.shape(), part.shape());
        shape[axis] = shape[axis].saturating_add(part.shape()[axis]);
    }
    parts.retain(|part| part.count() > 0);
    if parts.is_empty() { ir.reshape(first, &shape) } else { ir.concat(&parts, axis) }
}
