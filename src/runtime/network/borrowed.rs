//! Inputs that are uploaded straight from the caller's memory.

use super::{Input, Network, Output};
use crate::base::error::Result;
use crate::base::tensor::Tensor;

impl Network {
    /// A tensor for each [`Input::Floats`], or none if the run can do without. Planning may have to look at an input's
    /// elements, and a run in stages or with a range check keeps them.
    pub(super) fn copy_floats_if_needed(&mut self, inputs: &[Input], outputs: &[Output]) -> Result<Vec<Tensor>> {
        let arrays = inputs.iter().filter_map(|input| match *input {
            Input::Floats(shape, elements) => Some((shape, elements)),
            _ => None,
        });
        if arrays.clone().next().is_none() || self.only_uploads(inputs, outputs).unwrap_or(false) {
            return Ok(Vec::new());
        }
        arrays.map(|(shape, elements)| Tensor::from_f32(shape, elements.to_vec())).collect()
    }

    fn only_uploads(&mut self, inputs: &[Input], outputs: &[Output]) -> Result<bool> {
        let resolved_inputs = self.resolve_inputs(inputs)?;
        self.request_output_modes(outputs, &resolved_inputs)?;
        let input_specs = self.input_specs(&resolved_inputs)?;
        Ok(self.runner.accepted_plan_for(&input_specs).is_some_and(|plan| {
            plan.boundary.is_none() && plan.range_check.is_none() && plan.input_intervals.is_empty()
        }))
    }
}

/// The inputs, with `copies` in place of the floats.
pub(super) fn with_copies<'a>(inputs: &[Input<'a>], copies: &'a [Tensor]) -> Vec<Input<'a>> {
    let mut copies = copies.iter().map(Input::Tensor);
    let replaced =
        |&input: &Input<'a>| if let Input::Floats(..) = input { copies.next().unwrap_or(input) } else { input };
    inputs.iter().map(replaced).collect()
}
