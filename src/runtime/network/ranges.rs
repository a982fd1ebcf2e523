//! Handles a run in which a number was too large for 64-bit arithmetic that the GPU does in 32 bits. See
//! [`crate::plan::RangeCheck`].

use super::{Network, Progress};
use crate::base::error::{Error, Result};
use crate::gl::InputData;
use crate::plan::{InputSpec, OutputMode, Plan};

/// The inputs to keep for repeating a run if its range check fails. A run can be repeated only if all its inputs are in
/// host memory, and it neither draws nor carries state.
pub(super) fn repeatable_inputs(plan: &Plan, input_specs: &[InputSpec]) -> Option<Vec<InputSpec>> {
    plan.range_check.as_ref()?;
    let draws = plan.request.output_modes.iter().any(|output_mode| matches!(output_mode, OutputMode::Drawn(_)));
    let is_repeatable = !draws
        && plan.request.bindings.is_empty()
        && input_specs.iter().all(|input_spec| input_spec.elements.is_some());
    is_repeatable.then(|| input_specs.to_vec())
}

impl Network {
    /// The error of a run whose range check has failed. With `waits`, it checks the latest run. Without, it checks any
    /// that the GPU has finished.
    fn range_error(&mut self, waits: bool) -> Result<Option<Error>> {
        let error = self.runner.executable.as_mut().map_or(Ok(None), |executable| executable.range_error(waits))?;
        // The state that the failed run carried forward may be wrong.
        Ok(error.inspect(|_| self.state.reset()))
    }

    /// Fails if a range check has failed. This is for runs that cannot be repeated, because their results have been
    /// drawn, carried or passed to another network.
    pub(crate) fn check_ranges(&mut self, waits: bool) -> Result<()> {
        if self.runner.executable.as_ref().is_none_or(|executable| executable.plan.range_check.is_none()) {
            return Ok(());
        }
        self.enter(|network| network.range_error(waits)?.map_or(Ok(()), Err))
    }

    /// If the latest run has failed its range check, begins it again with the 64-bit arithmetic on the CPU, and returns
    /// `true`. All later runs use the CPU for it too.
    pub(super) fn repeat_if_out_of_range(&mut self) -> Result<bool> {
        let input_specs = self.repeatable_inputs.take();
        let Some(error) = self.range_error(true)? else { return Ok(false) };
        let Some(input_specs) = input_specs else { return Err(error) };
        log::info!("64-bit arithmetic moves to the host, because of {error}");
        self.runner.avoids_range_checks = true;
        let executable = self.runner.load(&self.gl, &input_specs)?;
        let tensors = input_specs.iter().flat_map(|input_spec| &input_spec.elements);
        executable.set_inputs(&Vec::from_iter(tensors.map(InputData::Tensor)))?;
        if let Some(boundary) = &executable.plan.boundary {
            self.stages.begin(&self.model.graph, boundary.clone(), &input_specs);
        }
        self.progress = Some(Progress { done: 0, total: executable.plan.passes.len() });
        Ok(true)
    }
}
