//! Plans and loads one stage of a network, and does so again when its inputs change or the driver refuses it.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::fallback::FallbackPolicy;
use super::recent_plans::RecentPlans;
use crate::base::cache::Cache;
use crate::base::error::{Error, Result};
use crate::compile::Choices;
use crate::gl::{Executable, Gl, IncrementalLoader, Refusal, Resources};
use crate::graph::Graph;
use crate::plan::{InputSpec, Plan, Request};

/// Whether the loaded executable can be used.
#[derive(Clone, Copy, PartialEq)]
enum LoadState {
    /// It has not been checked for a refusal by the driver yet.
    Unchecked,
    Accepted,
    /// The next run needs another plan. This one stays until then, since it may hold a run's outputs.
    Outdated,
}

/// What to warn about once the driver accepts a fallback.
struct FallbackInUse {
    first_refusal: Error,
    description: &'static str,
}

const IS_WEB: bool = cfg!(target_arch = "wasm32");

pub(crate) struct Runner {
    pub(super) graph: Arc<Graph>,
    pub fallback_policy: FallbackPolicy,
    pub choices: Choices,
    /// What the next plan is to do with its outputs.
    pub request: Request,
    /// A run has failed its range check, so later plans must not rely on one.
    pub(super) avoids_range_checks: bool,
    /// Shared by all the stages of a network.
    pub(super) resources: Rc<RefCell<Resources>>,
    pub executable: Option<Executable>,
    /// `None` if a plan is freed as soon as another is needed.
    recent_plans: Option<RecentPlans>,
    /// A plan that is still being loaded. Only in a browser does that take more than one call.
    loader: Option<IncrementalLoader>,
    state: LoadState,
    /// Set from the driver's first refusal until it accepts a plan.
    fallback_in_use: Option<FallbackInUse>,
}

impl Runner {
    pub fn new(graph: Arc<Graph>, fallback_policy: FallbackPolicy, cache: Option<Cache>) -> Self {
        Self {
            graph,
            fallback_policy,
            choices: Choices::new(cache),
            request: Request::default(),
            avoids_range_checks: false,
            resources: Rc::default(),
            executable: None,
            recent_plans: Some(RecentPlans::default()),
            loader: None,
            state: LoadState::Outdated,
            fallback_in_use: None,
        }
    }

    /// A runner for another stage of the same network, which shares this one's resources and cache.
    pub fn sibling(&self, graph: Arc<Graph>, fallback_policy: FallbackPolicy) -> Self {
        let runner = Self::new(graph, fallback_policy, self.choices.cache.clone());
        Self { resources: self.resources.clone(), recent_plans: None, ..runner }
    }

    /// From now on it holds one plan at a time, so that its memory is that plan's alone.
    pub fn keep_no_recent_plans(&mut self) {
        self.recent_plans = None;
    }

    /// Call this when the kernels or the target have changed, which makes every plan so far out of date.
    pub(super) fn outdate_plans(&mut self) {
        self.state = LoadState::Outdated;
        self.recent_plans.iter_mut().for_each(RecentPlans::clear);
    }

    /// Returns an executable for these inputs that the driver has accepted, trying fallbacks as needed. The last one is
    /// reused if it still fits.
    pub fn load(&mut self, gl: &Rc<Gl>, input_specs: &[InputSpec]) -> Result<&mut Executable> {
        loop {
            self.plan_for(input_specs)?;
            self.make_executable(gl)?;
            if self.check_with_driver()? {
                return self.loaded();
            }
        }
    }

    /// Does as much of [`Self::load`] as it can without waiting for the compiler, and returns whether all is done. In a
    /// browser, a call does only a piece of the work.
    pub fn prepare(&mut self, gl: &Rc<Gl>, input_specs: &[InputSpec]) -> Result<bool> {
        let is_new = self.plan_for(input_specs)?;
        if IS_WEB
            && let Some(loader) = &mut self.loader
            && (is_new || !loader.advance(gl, &mut self.resources.borrow_mut())?)
        {
            return Ok(false);
        }
        self.make_executable(gl)?;
        if self.state == LoadState::Accepted || !(IS_WEB || gl.capabilities.parallel_compile) {
            return Ok(true);
        }
        Ok(self.loaded()?.is_compiled() && self.check_with_driver()?)
    }

    /// The plan that a run on these inputs will use, if that is loaded and the driver has accepted it.
    #[cfg(not(target_arch = "wasm32"))]
    pub(super) fn accepted_plan_for(&mut self, input_specs: &[InputSpec]) -> Option<&Plan> {
        let is_ready = self.reuse_plan_for(input_specs) && self.state == LoadState::Accepted;
        self.executable.as_ref().filter(|_| is_ready).map(|executable| &executable.plan)
    }

    /// Keeps the current plan if it fits these inputs, or else goes back to a recent one. Returns whether either fits.
    fn reuse_plan_for(&mut self, input_specs: &[InputSpec]) -> bool {
        self.request.avoids_range_checks = self.avoids_range_checks;
        let loaded = self.executable.as_ref().map(|executable| &executable.plan);
        let current = loaded.or(self.loader.as_ref().map(|loader| &loader.plan));
        if self.state != LoadState::Outdated
            && current.is_some_and(|plan| plan.fits(input_specs) && plan.request == self.request)
        {
            return true;
        }
        let Some(recent) = self.recent_plans.as_mut().and_then(|plans| plans.take(input_specs, &self.request)) else {
            return false;
        };
        self.set_executable_aside();
        (self.executable, self.loader, self.state) = (Some(recent), None, LoadState::Accepted);
        true
    }

    /// Makes a new plan unless one can be reused for these inputs, and returns whether it did.
    fn plan_for(&mut self, input_specs: &[InputSpec]) -> Result<bool> {
        if self.reuse_plan_for(input_specs) {
            return Ok(false);
        }
        let plan = Plan::new(&self.graph, input_specs, &self.request, self.fallback_policy.target, &mut self.choices)?;
        log::debug!("a new plan has {} passes and takes {} KiB", plan.passes.len(), plan.bytes() >> 10);
        // Old textures are freed first, so that two large plans never need memory at once.
        if let Some(old) = self.executable.take_if(|_| self.request.sweep.is_some()) {
            old.recycle_into(&plan, &mut self.resources.borrow_mut());
        }
        self.set_executable_aside();
        self.recent_plans.iter_mut().for_each(|plans| plans.make_room_for(&plan));
        self.loader = Some(IncrementalLoader::new(plan));
        self.state = LoadState::Unchecked;
        Ok(true)
    }

    fn set_executable_aside(&mut self) {
        let accepted = self.executable.take().filter(|_| self.state == LoadState::Accepted);
        if let (Some(plans), Some(executable)) = (&mut self.recent_plans, accepted) {
            plans.keep(executable);
        }
    }

    fn make_executable(&mut self, gl: &Rc<Gl>) -> Result<()> {
        if let Some(IncrementalLoader { plan, .. }) = self.loader.take() {
            let resources = &mut self.resources.borrow_mut();
            self.executable = Some(Executable::new(gl, plan, resources, self.choices.cache.as_ref())?);
        }
        Ok(())
    }

    /// Returns whether the driver accepts the executable. If not, the next plan uses the next fallback.
    fn check_with_driver(&mut self) -> Result<bool> {
        if self.state == LoadState::Accepted {
            return Ok(true);
        }
        if let Some(Refusal { refused, error }) = self.loaded()?.refusal()? {
            let Some(fallback) = self.fallback_policy.next_fallback(&refused, &mut self.choices) else {
                return Err(error);
            };
            let first_refusal = self.fallback_in_use.take().map_or(error, |earlier| earlier.first_refusal);
            self.fallback_in_use = Some(FallbackInUse { first_refusal, description: fallback });
            self.executable = None;
            self.outdate_plans();
            return Ok(false);
        }
        if let Some(FallbackInUse { first_refusal, description }) = self.fallback_in_use.take() {
            log::warn!("using {description}, because the driver refused the first choice: {first_refusal}");
        }
        self.loaded()?.save_programs()?;
        self.state = LoadState::Accepted;
        Ok(true)
    }

    /// Drops every GL object that a driver error may have spoilt.
    pub fn discard_gl_objects(&mut self) {
        self.executable = None;
        self.loader = None;
        self.outdate_plans();
        self.resources.borrow_mut().keep_only_linked_programs();
    }

    pub fn loaded(&mut self) -> Result<&mut Executable> {
        self.executable.as_mut().ok_or_else(|| Error::InvalidInput("the network has not been given inputs yet".into()))
    }
}
