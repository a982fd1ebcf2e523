//! Inputs that are uploaded straight from the caller's memory.

use super::{Input, Network, Output};
use crate::base::error::Result;
use crate::base::tensor::Tensor;

impl Network {
    /// Begins a run that has [`Input::Floats`]. They are copied into tensors unless a loaded plan only uploads them,
    /// since planning may have to look at their elements.
    pub(super) fn begin_borrowed(&mut self, inputs: &[Input], outputs: &[Output]) -> Result<()> {
        if let Ok((resolved_inputs, input_specs)) = self.request_run(inputs, outputs)
            && let Some(plan) = self.runner.accepted_plan_for(&input_specs)
            // A run in stages or with a range check keeps its inputs.
            && plan.boundary.is_none()
            && plan.range_check.is_none()
            && plan.input_intervals.is_empty()
        {
            return self.start(inputs, &resolved_inputs, &input_specs, &[]);
        }
        let mut copies = Vec::new();
        for input in inputs {
            copies.push(match *input {
                Input::Floats(shape, elements) => Some(Tensor::from_f32(shape, elements.to_vec())?),
                _ => None,
            });
        }
        let inputs: Vec<Input> =
            inputs.iter().zip(&copies).map(|(&input, copy)| copy.as_ref().map_or(input, Input::Tensor)).collect();
        let (resolved_inputs, input_specs) = self.request_run(&inputs, outputs)?;
        self.start(&inputs, &resolved_inputs, &input_specs, &[])
    }
}
