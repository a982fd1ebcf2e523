//! Summarises the passes, programs and memory of a whole run, over all its stages.

use super::choice::Choices;
use crate::base::error::{Error, Result};
use crate::graph::{Body, Graph, Item, LoopState, Node};
use crate::ops::{HostStep, host_operator};
use crate::plan::{
    Goal, InputLocation, InputSpec, LiveValues, Output, OutputUse, Plan, Request, Slot, Stage, live_value,
};
use crate::target::{Backend, Target};

/// What running a model at some input shapes takes.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlanSummary {
    /// The back end that it is for.
    pub backend: Backend,
    /// A description of each pass of one run, and of each step on the host, for people to read.
    pub passes: Vec<String>,
    /// For each of those, the model's nodes that went into it, for people to read.
    pub nodes: Vec<Vec<String>>,
    /// For each of those, what the GPU does. A step on the host has `None`.
    pub work: Vec<Option<PassWork>>,
    /// How many programs must be compiled.
    pub programs: usize,
    /// All GPU memory, weights included.
    pub peak_bytes: u64,
    /// The shape of each output. There are none if the plan ends where only a run can tell how the model goes on.
    pub output_shapes: Vec<Vec<usize>>,
}

/// Which program a pass runs, and how much of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassWork {
    /// The program's place among those of the plan, counted from 0.
    pub program: usize,
    /// How many workgroups or fragments it runs.
    pub units: u64,
    /// The planner's estimate for each of those, in multiply-adds. Other work counts as those that would take as long.
    pub unit_cost: u64,
}

/// The passes after an operator on the host are planned for its largest possible result. Both branches of an If are
/// listed, and a Loop's body once.
pub(crate) fn summarise(graph: &Graph, inputs: &[InputSpec], target: Target) -> Result<PlanSummary> {
    let summary = PlanSummary {
        backend: target.backend,
        passes: Vec::new(),
        nodes: Vec::new(),
        work: Vec::new(),
        programs: 0,
        peak_bytes: 0,
        output_shapes: Vec::new(),
    };
    let mut summariser = Summariser { summary, target, stages: 0 };
    let input_specs = inputs.iter().cloned().chain(graph.variables.iter().map(InputSpec::of)).collect();
    let mut outputs = summariser.add_graph(graph, input_specs, Request::default())?.unwrap_or_default();
    outputs.truncate(graph.visible_outputs());
    let shapes = outputs.iter().flat_map(Item::tensors).map(|output| output.shape.clone()).collect();
    Ok(PlanSummary { output_shapes: shapes, ..summariser.summary })
}

/// A summary is cut short after this many stages, as it is where the rest depends on a run's values.
const MAX_STAGES_SHOWN: usize = 1024;

/// The outputs of a graph or a node, or `None` if they depend on values that only a run gives.
type PredictedOutputs = Option<Vec<Item<InputSpec>>>;

struct Summariser {
    summary: PlanSummary,
    target: Target,
    stages: usize,
}

impl Summariser {
    fn add_host_step(&mut self, node: &Node, what: &str) {
        self.summary.passes.push(format!("{node}: {what}"));
        self.summary.nodes.push(vec![node.to_string()]);
        self.summary.work.push(None);
    }

    /// Adds a graph's stages to the summary, from the requested one on.
    fn add_graph(
        &mut self,
        graph: &Graph,
        mut input_specs: Vec<InputSpec>,
        mut request: Request,
    ) -> Result<PredictedOutputs> {
        for number in 1.. {
            self.stages += 1;
            let plan = match Plan::new(graph, &input_specs, &request, self.target, &mut Choices::default()) {
                // The planner needs the elements of an input, which only a run gives.
                Err(Error::InvalidInput(_)) if request.stage.is_some() => break,
                _ if self.stages > MAX_STAGES_SHOWN => break,
                plan => plan?,
            };
            self.summary.passes.extend(plan.passes.iter().map(|pass| pass.label.to_string()));
            self.summary.nodes.extend(super::explain::nodes_of_passes(graph, &plan));
            for pass in &plan.passes {
                let program = self.summary.programs + pass.program;
                self.summary.work.push(Some(PassWork { program, units: pass.work.units(), unit_cost: pass.unit_cost }));
            }
            self.summary.programs += plan.programs.len();
            self.summary.peak_bytes += plan.bytes();
            let mut outputs =
                (0..plan.outputs.len()).map(|output| plan.input_spec_from(output)).collect::<Result<Vec<_>>>()?;
            let Some(boundary) = &plan.boundary else {
                return Ok(Some(outputs.into_iter().map(Item::Tensor).collect()));
            };
            for ((input_spec, output), purpose) in outputs.iter_mut().zip(&plan.outputs).zip(&boundary.output_uses) {
                input_spec.place = match (output, purpose) {
                    (Output::Known(_), _) => InputLocation::Constant,
                    (_, OutputUse::Kept) => InputLocation::Gpu,
                    _ => InputLocation::Host,
                };
            }
            let passed_on = boundary.pass_on(&|slot| match slot {
                Slot::Input(index) => input_specs[index].clone(),
                Slot::Output(index) => outputs[index].clone(),
            });
            if boundary.is_last() {
                return Ok(Some(passed_on.into_iter().map(|(_, item)| item).collect()));
            }
            for &place in &boundary.waiting {
                self.add_host_step(&graph.nodes[place], "on the host, which reads the numbers that decide its shape");
            }
            let mut live = LiveValues::new();
            live.extend(passed_on);
            for step in &boundary.for_host {
                let node = &graph.nodes[step.place];
                let Some(results) = self.host_step(node, step, &live).map_err(|error| error.within(node))? else {
                    return Ok(None);
                };
                live.extend(node.outputs.iter().zip(results).filter_map(|(output, result)| Some(((*output)?, result))));
            }
            let stage;
            (stage, input_specs) = Stage::new(number, boundary.left.clone(), live, boundary.goal)?;
            request = Request::for_stage(stage, Vec::new());
        }
        self.summary.passes.push("further passes: planned in each run, once the host has those numbers".into());
        self.summary.nodes.push(Vec::new());
        self.summary.work.push(None);
        Ok(None)
    }

    fn host_step(&mut self, node: &Node, step: &HostStep, live: &LiveValues<InputSpec>) -> Result<PredictedOutputs> {
        if node.bodies.is_empty() {
            let shape = step.largest.iter().flat_map(Item::tensors).next().map_or(&[][..], |(_, shape)| shape);
            if host_operator(node).is_some() {
                self.add_host_step(node, &format!("on the host, at most {shape:?}"));
                self.target = self.target.after_host_step();
            } else {
                self.add_host_step(node, &format!("on the host, in 64 bits, {shape:?}"));
            }
            return Ok(Some(
                step.largest.iter().map(|item| item.map(|(dtype, shape)| InputSpec::shaped(*dtype, shape))).collect(),
            ));
        }
        if node.is("Loop") { self.one_iteration(node, live) } else { self.branches(node, live) }
    }

    /// Adds the branches of an If. One that fails at these shapes is assumed not to be taken.
    fn branches(&mut self, node: &Node, live: &LiveValues<InputSpec>) -> Result<PredictedOutputs> {
        let known = live_value(live, node.required_input(0)?)?
            .tensor()?
            .elements
            .as_ref()
            .map(|condition| condition.get(0) != 0.0);
        let mut first: Option<Result<PredictedOutputs>> = None;
        for condition in [true, false].into_iter().filter(|&condition| known.is_none_or(|known| known == condition)) {
            self.add_host_step(
                node,
                &format!("on the host, which runs the passes that follow if it finds {condition}"),
            );
            match self.body(node.branch(condition)?, Vec::new(), live, false) {
                Err(error) if !matches!(error, Error::InvalidModel(_)) => return Err(error),
                _ if matches!(first, Some(Ok(_))) => {}
                results => first = Some(results),
            }
        }
        self.add_host_step(node, "on the host, which goes on after either branch");
        first.unwrap_or(Ok(None))
    }

    fn one_iteration(&mut self, node: &Node, live: &LiveValues<InputSpec>) -> Result<PredictedOutputs> {
        let mut repetition = LoopState::new(node, Some(1.0), &|value| live_value(live, value))?;
        let [number, truth] = repetition.counters()?;
        let inputs = repetition
            .arguments([InputSpec::of(&number), InputSpec { place: InputLocation::Constant, ..InputSpec::of(&truth) }]);
        self.add_host_step(node, "on the host, which runs the passes that follow for each iteration");
        let Some(outputs) = self.body(node.body("body")?, inputs, live, true)? else {
            return Ok(None);
        };
        repetition.finish_iteration(outputs)?;
        self.add_host_step(node, "on the host, which goes on after the last iteration");
        Ok(Some(repetition.results()))
    }

    fn body(
        &mut self,
        body: &Body,
        inputs: Vec<Item<InputSpec>>,
        outer: &LiveValues<InputSpec>,
        reads_condition: bool,
    ) -> Result<PredictedOutputs> {
        let live = LiveValues::from_iter(body.bind(inputs, &|value| live_value(outer, value))?);
        let (stage, input_specs) =
            Stage::new(0, Vec::from_iter(0..body.graph.nodes.len()), live, Goal::Body { reads_condition })?;
        self.add_graph(&body.graph, input_specs, Request::for_stage(stage, Vec::new()))
    }
}
