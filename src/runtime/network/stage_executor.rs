//! Runs the stages after a model's first, alternating between the GPU's stages and the CPU's steps.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::fallback::FallbackPolicy;
use super::flow::{Flow, Next, StageRequest};
use super::runner::Runner;
use crate::base::error::{Result, bail};
use crate::base::tensor::Tensor;
use crate::gl::{Gl, ImageTarget, InputData, RetainedTensor};
use crate::graph::Graph;
use crate::picture::Mapping;
use crate::plan::{Goal, InputSpec, Request, Slot, StageBoundary};

/// A stage of the model or of one of its bodies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct StageId {
    graph: *const Graph,
    number: usize,
}

/// A stage whose passes have been issued.
struct IssuedStage {
    /// `None` for the model's first stage.
    id: Option<StageId>,
    boundary: Rc<StageBoundary>,
    /// The stage's inputs that later stages read. The others are left empty, so that their textures can be reused.
    inputs: Vec<RetainedTensor>,
}

enum Run {
    None,
    Waiting(Flow, IssuedStage),
    Done(Vec<Tensor>),
}

pub(super) struct StageExecutor {
    fallback_policy: FallbackPolicy,
    /// A runner for each stage after the first that any run has reached.
    runners: HashMap<StageId, Runner>,
    run: Run,
}

/// Where the last stage draws.
pub(super) struct RenderTargets {
    pub targets: Vec<ImageTarget>,
    pub mapping: Option<Mapping>,
}

impl IssuedStage {
    fn new(id: Option<StageId>, boundary: Rc<StageBoundary>, inputs: &[RetainedTensor]) -> Self {
        let mut passed_on = vec![RetainedTensor::default(); inputs.len()];
        for source in boundary.passed_on.iter().flat_map(|(_, item)| item.tensors()) {
            if let Slot::Input(index) = *source {
                passed_on[index] = inputs[index].clone();
            }
        }
        Self { id, boundary, inputs: passed_on }
    }
}

impl StageExecutor {
    pub fn new(fallback_policy: FallbackPolicy) -> Self {
        Self { fallback_policy, runners: HashMap::new(), run: Run::None }
    }

    pub fn runners(&mut self) -> impl Iterator<Item = &mut Runner> {
        self.runners.values_mut()
    }

    /// Forgets a run.
    pub fn reset(&mut self) {
        self.run = Run::None;
    }

    /// Begins a run whose first stage has these inputs and ends at `boundary`.
    pub fn begin(&mut self, graph: &Arc<Graph>, boundary: Rc<StageBoundary>, input_specs: &[InputSpec]) {
        let inputs: Vec<RetainedTensor> = input_specs.iter().cloned().map(RetainedTensor::on_host).collect();
        self.run = Run::Waiting(Flow::new(graph.clone(), boundary.goal), IssuedStage::new(None, boundary, &inputs));
    }

    /// Runs further stages, and returns the model's outputs after the last. Without `waits`, it returns `None` at the
    /// first stage whose results have not arrived.
    pub fn advance(
        &mut self,
        gl: &Rc<Gl>,
        first: &mut Runner,
        render_targets: &RenderTargets,
        waits: bool,
    ) -> Result<Option<Vec<Tensor>>> {
        loop {
            let (mut flow, issued) = match std::mem::replace(&mut self.run, Run::None) {
                Run::Waiting(flow, issued) => (flow, issued),
                Run::Done(outputs) => {
                    self.run = Run::Done(outputs.clone());
                    return Ok(Some(outputs));
                }
                Run::None => bail!(InvalidInput, "no run has begun"),
            };
            let executable = issued.id.and_then(|id| self.runners.get_mut(&id)).unwrap_or(first).loaded()?;
            if !waits && !executable.has_stage_outputs()? {
                self.run = Run::Waiting(flow, issued);
                return Ok(None);
            }
            let outputs = executable.stage_outputs()?;
            let IssuedStage { boundary, inputs, .. } = issued;
            let passed_on = boundary.pass_on(&|source| match source {
                Slot::Input(index) => inputs[index].clone(),
                Slot::Output(index) => outputs[index].clone(),
            });
            // Dropped now, since an output that is still held must be copied before its stage runs again.
            drop((inputs, outputs));
            self.run = match flow.after_stage(&boundary, passed_on).map_err(|error| flow.locate(error))? {
                Next::Done(outputs) => Run::Done(outputs),
                Next::Stage(request) => {
                    let issued = self.issue(gl, first, request, render_targets).map_err(|error| flow.locate(error))?;
                    Run::Waiting(flow, issued)
                }
            };
        }
    }

    fn issue(
        &mut self,
        gl: &Rc<Gl>,
        first: &Runner,
        request: StageRequest,
        render_targets: &RenderTargets,
    ) -> Result<IssuedStage> {
        let StageRequest { graph, number, stage, inputs, is_after_operator } = request;
        let id = StageId { graph: Arc::as_ptr(&graph), number };
        let runner = self.runners.entry(id).or_insert_with(|| {
            let mut fallback_policy = self.fallback_policy;
            if is_after_operator {
                fallback_policy.target = fallback_policy.target.after_host_step();
            }
            first.sibling(graph, fallback_policy)
        });
        let mut output_modes =
            if let Goal::Model(_) = stage.goal { first.request.output_modes.clone() } else { Vec::new() };
        // The model's variables come back with its outputs.
        output_modes.truncate(first.graph.visible_outputs());
        runner.request = Request::for_stage(stage, output_modes);
        let executable =
            runner.load(gl, &inputs.iter().map(|retained| retained.input_spec.clone()).collect::<Vec<_>>())?;
        let Some(boundary) = executable.plan.boundary.clone() else { bail!(Shader, "a later stage has no end") };
        let issued = IssuedStage::new(Some(id), boundary, &inputs);
        executable.set_inputs(&inputs.into_iter().map(InputData::Retained).collect::<Vec<_>>())?;
        executable.copy_shared_outputs()?;
        executable.issue(0..executable.plan.passes.len())?;
        executable.draw(&render_targets.targets, render_targets.mapping.as_ref())?;
        Ok(issued)
    }
}
