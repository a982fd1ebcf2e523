//! What a run does when the GPU finds a number too large for its plan's 64-bit arithmetic. See [`crate::plan::RangeCheck`].

use super::{Network, Progress};
use crate::base::error::{Error, Result};
use crate::gl::Supply;
use crate::plan::{Feed, Plan, Wish};

/// The inputs of a run that the GPU checks, if it can be run again: they are all in host memory, and it has no effect
/// but its outputs.
pub(super) fn repeatable_feeds(plan: &Plan, feeds: &[Feed]) -> Option<Vec<Feed>> {
    plan.range_check.as_ref()?;
    let draws = plan.request.wishes.iter().any(|wish| matches!(wish, Wish::Drawn(_)));
    let is_repeatable = !draws && plan.request.ties.is_empty() && feeds.iter().all(|feed| feed.elements.is_some());
    is_repeatable.then(|| feeds.to_vec())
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
        let feeds = self.repeatable_feeds.take();
        let Some(error) = self.range_error(true)? else { return Ok(false) };
        let Some(feeds) = feeds else { return Err(error) };
        log::info!("64-bit arithmetic moves to the host, because of {error}");
        self.runner.avoids_checks = true;
        let executable = self.runner.load(&self.gl, &feeds)?;
        executable.supply(&Vec::from_iter(feeds.iter().flat_map(|feed| &feed.elements).map(Supply::Tensor)))?;
        executable.plan.cut.iter().for_each(|cut| self.relay.begin(&self.model.graph, cut.clone(), &feeds));
        self.progress = Some(Progress { done: 0, total: executable.plan.passes.len() });
        Ok(true)
    }
}
