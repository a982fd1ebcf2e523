//! One graph on one device: its current plan, and what outlives plans.

use std::rc::Rc;
use std::sync::Arc;

use crate::cache::Cache;
use crate::encoding::Axes;
use crate::error::{Error, Result};
use crate::gl::{Executable, Gl, Resources};
use crate::graph::Graph;
use crate::plan::conv::Choices;
use crate::plan::{Feed, Plan, Target};

pub(crate) struct Runner {
    graph: Arc<Graph>,
    pub choices: Choices,
    /// The axes of the outputs that the next plan is to keep as pictures.
    pub drawn: Vec<Option<Axes>>,
    resources: Resources,
    pub executable: Option<Executable>,
}

impl Runner {
    pub fn new(graph: Arc<Graph>, cache: Option<Cache>) -> Self {
        Self {
            graph,
            choices: Choices::new(cache),
            drawn: Vec::new(),
            resources: Resources::default(),
            executable: None,
        }
    }

    /// The executable for these inputs, which is the last one unless their shapes have changed.
    pub fn load(&mut self, gl: &Rc<Gl>, feeds: &[Feed], target: Target) -> Result<&mut Executable> {
        if !self
            .executable
            .as_ref()
            .is_some_and(|executable| executable.plan.fits(feeds) && executable.plan.drawn == self.drawn)
        {
            let plan = Plan::drawing(&self.graph, feeds, &self.drawn, target, &mut self.choices)?;
            // The old textures go first, so that two sizes never need memory at once.
            self.unload();
            self.executable = Some(Executable::new(gl, plan, &mut self.resources, self.choices.cache.as_ref())?);
        }
        self.loaded()
    }

    /// The same graph with nothing loaded and no cache.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn blank(&self) -> Self {
        Self::new(self.graph.clone(), None)
    }

    pub fn unload(&mut self) {
        self.executable = None;
    }

    /// Keeps nothing that a failure of the driver may have spoilt.
    pub fn start_over(&mut self) {
        self.unload();
        self.resources.keep_only_linked_programs();
    }

    pub fn loaded(&mut self) -> Result<&mut Executable> {
        self.executable.as_mut().ok_or_else(|| Error::InvalidInput("the network has not been given inputs yet".into()))
    }
}
