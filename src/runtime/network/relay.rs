//! Takes a run on from its first stage, through the host's steps and the stages after them.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::flow::{Flow, Next, Order};
use super::ladder::Ladder;
use super::runner::Runner;
use crate::base::error::{Result, bail};
use crate::base::tensor::Tensor;
use crate::gl::{Gl, ImageTarget, Kept, Supply};
use crate::graph::Graph;
use crate::picture::Mapping;
use crate::plan::{Cut, Feed, Goal, Request, Slot};

/// A stage of the model or of one of its bodies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct StageId {
    graph: *const Graph,
    number: usize,
}

/// A stage that has been handed to the driver.
struct Issued {
    /// The model's first has none.
    id: Option<StageId>,
    cut: Rc<Cut>,
    /// Only those that it hands on keep their textures.
    feeds: Vec<Kept>,
}

enum Run {
    None,
    Awaits(Flow, Issued),
    Done(Vec<Tensor>),
}

pub(super) struct Relay {
    ladder: Ladder,
    /// For each stage after the first that any run has come to.
    runners: HashMap<StageId, Runner>,
    run: Run,
}

/// Where the last stage draws.
pub(super) struct Canvases {
    pub targets: Vec<ImageTarget>,
    pub mapping: Option<Mapping>,
}

impl Issued {
    fn new(id: Option<StageId>, cut: Rc<Cut>, feeds: &[Kept]) -> Self {
        let mut handed = vec![Kept::default(); feeds.len()];
        for source in cut.handed.iter().flat_map(|(_, item)| item.tensors()) {
            if let Slot::Feed(index) = *source {
                handed[index] = feeds[index].clone();
            }
        }
        Self { id, cut, feeds: handed }
    }
}

impl Relay {
    pub fn new(ladder: Ladder) -> Self {
        Self { ladder, runners: HashMap::new(), run: Run::None }
    }

    pub fn runners(&mut self) -> impl Iterator<Item = &mut Runner> {
        self.runners.values_mut()
    }

    /// Forgets a run.
    pub fn reset(&mut self) {
        self.run = Run::None;
    }

    /// For a run whose first stage has these feeds, and ends in a cut.
    pub fn begin(&mut self, graph: &Arc<Graph>, cut: Rc<Cut>, feeds: &[Feed]) {
        let feeds: Vec<Kept> = feeds.iter().cloned().map(Kept::on_host).collect();
        self.run = Run::Awaits(Flow::new(graph.clone(), cut.goal), Issued::new(None, cut, &feeds));
    }

    /// Goes as far as it can, and gives the outputs that are read at the end. Unless it `waits`, it stops at the first
    /// stage whose results have not arrived.
    pub fn advance(
        &mut self,
        gl: &Rc<Gl>,
        first: &mut Runner,
        canvases: &Canvases,
        waits: bool,
    ) -> Result<Option<Vec<Tensor>>> {
        loop {
            let (mut flow, issued) = match std::mem::replace(&mut self.run, Run::None) {
                Run::Awaits(flow, issued) => (flow, issued),
                Run::Done(outputs) => {
                    self.run = Run::Done(outputs.clone());
                    return Ok(Some(outputs));
                }
                Run::None => bail!(InvalidInput, "no run has begun"),
            };
            let executable = issued.id.and_then(|id| self.runners.get_mut(&id)).unwrap_or(first).loaded()?;
            if !waits && !executable.is_ready_to_hand_on()? {
                self.run = Run::Awaits(flow, issued);
                return Ok(None);
            }
            let outputs = executable.hand_on()?;
            let Issued { cut, feeds, .. } = issued;
            let handed = cut.hand_on(&|source| match source {
                Slot::Feed(index) => feeds[index].clone(),
                Slot::Output(index) => outputs[index].clone(),
            });
            // What is no longer held need not be saved from a stage's next run.
            drop((feeds, outputs));
            self.run = match flow.after_stage(&cut, handed).map_err(|error| flow.locate(error))? {
                Next::Done(outputs) => Run::Done(outputs),
                Next::Stage(order) => {
                    let issued = self.issue(gl, first, order, canvases).map_err(|error| flow.locate(error))?;
                    Run::Awaits(flow, issued)
                }
            };
        }
    }

    fn issue(&mut self, gl: &Rc<Gl>, first: &Runner, order: Order, canvases: &Canvases) -> Result<Issued> {
        let Order { graph, number, stage, feeds, is_after_operator } = order;
        let id = StageId { graph: Arc::as_ptr(&graph), number };
        let runner = self.runners.entry(id).or_insert_with(|| {
            let mut ladder = self.ladder;
            if is_after_operator {
                ladder.target = ladder.target.after_host_step();
            }
            first.sibling(graph, ladder)
        });
        let mut wishes = if let Goal::Model(_) = stage.goal { first.request.wishes.clone() } else { Vec::new() };
        // The model's variables come back with its outputs.
        wishes.truncate(first.graph.visible_outputs());
        runner.request = Request::for_stage(stage, wishes);
        let executable = runner.load(gl, &feeds.iter().map(|kept| kept.feed.clone()).collect::<Vec<_>>())?;
        let Some(cut) = executable.plan.cut.clone() else { bail!(Shader, "a later stage has no end") };
        let issued = Issued::new(Some(id), cut, &feeds);
        executable.supply(&feeds.into_iter().map(Supply::Kept).collect::<Vec<_>>())?;
        executable.save_lent_outputs()?;
        executable.issue(0..executable.plan.passes.len())?;
        executable.draw(&canvases.targets, canvases.mapping.as_ref())?;
        Ok(issued)
    }
}
