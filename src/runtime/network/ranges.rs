//! What a run does when the GPU finds a number too large for its plan's 64-bit arithmetic. See [`crate::plan::RangeCheck`].

use super::{Network, Progress};
use crate::base::error::{Error, Result};
use crate::gl::Supply;
use crate::plan::{InputSpec, OutputMode, Plan};

/// The inputs of a run that the GPU checks, if it can be run again: they are all in host memory, and it has no effect
/// but its outputs.
pub(super) fn repeatable_inputs(plan: &Plan, input_specs: &[InputSpec]) -> Option<Vec<InputSpec>> {
    plan.range_check.as_ref()?;
    let draws = plan.request.output_modes.iter().any(|output_mode| matches!(output_mode, OutputMode::Drawn(_)));
    let is_repeatable = !draws
        && plan.request.bindings.is_empty()
        && input_specs.iter().all(|input_spec| input_spec.elements.is_some());
    is_repeatable.then(|| input_specs.to_vec())
}

impl Network {
    /// The error of a run whose check has failed. If it `waits`, that is the latest run, and otherwise any that the GPU
    /// has finished.
    fn range_error(&mut self, waits: bool) -> Result<Option<Error>> {
        let error = self.runner.executable.as_mut().map_or(Ok(None), |executable| executable.range_error(waits))?;
        // What that run has carried on may be wrong.
        Ok(error.inspect(|_| self.state.reset()))
    }

    /// Fails with that error, for a run whose results have been drawn, carried or handed on.
    pub(crate) fn check_ranges(&mut self, waits: bool) -> Result<()> {
        if self.runner.executable.as_ref().is_none_or(|executable| executable.plan.range_check.is_none()) {
            return Ok(());
        }
        self.enter(|network| network.range_error(waits)?.map_or(Ok(()), Err))
    }

    /// If the latest run has failed its check, begins it again with that arithmetic on the host, and says so.
    /// All later runs compute it there too.
    pub(super) fn repeat_if_out_of_range(&mut self) -> Result<bool> {
        let input_specs = self.repeatable_inputs.take();
        let Some(error) = self.range_error(true)? else { return Ok(false) };
        let Some(input_specs) = input_specs else { return Err(error) };
        log::info!("64-bit arithmetic moves to the host, because of {error}");
        self.runner.avoids_checks = true;
        let executable = self.runner.load(&self.gl, &input_specs)?;
        executable.supply(&Vec::from_iter(
            input_specs.iter().flat_map(|input_spec| &input_spec.elements).map(Supply::Tensor),
        ))?;
        executable
            .plan
            .boundary
            .iter()
            .for_each(|boundary| self.stages.begin(&self.model.graph, boundary.clone(), &input_specs));
        self.progress = Some(Progress { done: 0, total: executable.plan.passes.len() });
        Ok(true)
    }
}
