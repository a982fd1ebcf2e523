//! Operators whose results have a size that depends on the data. The host runs them, between two stages on the GPU.

#[cfg(feature = "tflite")]
pub(super) mod detections;
mod neighbours;
pub(super) mod selection;
#[cfg(feature = "tflite")]
mod soft_suppression;
pub(super) mod suppression;

use super::Call;
use super::operator::{HostOperator, op_on_host};
use super::scope::{Outcome, TensorSpec};
use crate::base::error::{Result, bail};
use crate::base::tensor::element_count;
use crate::graph::Item;
use crate::ir::{Ir, Value};

/// Checks an operator that the host runs. If all its inputs are constant, it is evaluated now.
pub(super) fn lower(ir: &mut Ir, call: &Call, operator: &HostOperator) -> Result<Outcome> {
    let mut largest = (operator.largest)(ir, call)?;
    if let Some(missing) = (largest.len()..call.outputs.len()).find(|&index| call.outputs[index].is_some()) {
        bail!(Unsupported, "output {missing} is not supported");
    }
    if !call.inputs.iter().flatten().all(|&input| ir.is_foldable(input)) {
        largest.truncate(call.outputs.len());
        return Ok(Outcome::OnHost { reads: call.inputs.len(), largest });
    }
    for (_, shape) in &largest {
        ir.charge_budget(element_count(shape)?)?;
    }
    let known = |input: &Option<Value>| input.map(|input| ir.known(input)).transpose();
    let inputs = call.inputs.iter().map(known).collect::<Result<Vec<_>>>()?;
    let results = (operator.run)(call, &inputs)?.into_iter().map(|result| ir.constant(result).map(Item::Tensor));
    results.collect::<Result<_>>().map(Outcome::Done)
}
