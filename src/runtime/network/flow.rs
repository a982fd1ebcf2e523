//! The CPU's part of a run in stages: it runs host operators, branches and loops, and decides which GPU stage comes
//! next. Nothing here calls GL.

use std::sync::Arc;

use crate::base::error::{Error, Result, bail, ensure};
use crate::base::tensor::Tensor;
use crate::gl::RetainedTensor;
use crate::graph::{Body, Graph, Item, LoopState, Node, ValueId, count_iteration};
use crate::ops::{compute_on_cpu, host_operator};
use crate::plan::{Goal, InputLocation, InputSpec, LiveValues, Stage, StageBoundary, live_value};

/// The most tensors that one run may pass to its stages in sequences. A loop that reads a sequence while appending to
/// it needs a new and longer plan for each iteration.
const MAX_SEQUENCE_TENSORS: usize = 1 << 19;

/// A graph that is being run: the model's own, or the body of an If or a Loop.
struct CallFrame {
    graph: Arc<Graph>,
    goal: Goal,
    live: LiveValues<RetainedTensor>,
    /// How many of its stages have been requested.
    stages: usize,
    /// The nodes that the CPU must still run before the next stage, as a stack: the next one is last.
    for_host: Vec<usize>,
    /// The nodes for the next stage.
    left: Vec<usize>,
    /// Set while the CPU's current node is a Loop that has begun.
    repetition: Option<LoopState<RetainedTensor>>,
}

/// Where a run in stages stands.
pub(super) struct Flow {
    /// A call stack: each frame runs a body of a node in the frame before it.
    frames: Vec<CallFrame>,
    iterations: usize,
    /// How many tensors have been passed to stages in sequences. See [`MAX_SEQUENCE_TENSORS`].
    sequence_tensors: usize,
    is_after_operator: bool,
}

/// The next stage to run on the GPU.
pub(super) struct StageRequest {
    pub graph: Arc<Graph>,
    /// Its index among the stages of its graph.
    pub number: usize,
    pub stage: Stage,
    pub inputs: Vec<RetainedTensor>,
    /// The CPU has run a host operator earlier in this run, and not only a branch or a loop.
    pub is_after_operator: bool,
}

pub(super) enum Next {
    Stage(StageRequest),
    /// The run is over. These are the model's outputs that are read back.
    Done(Vec<Tensor>),
}

fn elements(retained: &RetainedTensor) -> Result<Tensor> {
    retained.input_spec.elements.clone().ok_or_else(|| Error::Shader("a value that the host needs was not read".into()))
}

fn only_number(retained: &RetainedTensor) -> Result<f64> {
    let tensor = elements(retained)?;
    ensure!(tensor.len() == 1, "a condition or a count has shape {:?}, but must be one number", tensor.shape());
    Ok(tensor.get(0))
}

impl CallFrame {
    fn new(graph: Arc<Graph>, goal: Goal, live: LiveValues<RetainedTensor>) -> Self {
        let left = (0..graph.nodes.len()).collect();
        Self { graph, goal, live, stages: 0, for_host: Vec::new(), left, repetition: None }
    }

    fn item(&self, value: ValueId) -> Result<Item<RetainedTensor>> {
        live_value(&self.live, value)
    }

    fn number(&self, node: &Node, input: usize) -> Result<Option<f64>> {
        node.input(input).map(|value| only_number(self.item(value)?.tensor()?)).transpose()
    }

    fn finish_node(&mut self, node: &Node, results: Vec<Item<RetainedTensor>>) {
        self.for_host.pop();
        for (output, result) in node.outputs.iter().zip(results) {
            self.live.extend(output.map(|value| (value, result)));
        }
    }

    fn enter(&self, body: &Body, inputs: Vec<Item<RetainedTensor>>, reads_condition: bool) -> Result<Self> {
        let live = LiveValues::from_iter(body.bind(inputs, &|value| self.item(value))?);
        Ok(Self::new(body.graph.clone(), Goal::Body { reads_condition }, live))
    }

    /// Starts an If or a Loop, or continues it with the `outputs` of its body. Returns the body to run next, if any.
    fn control(
        &mut self,
        node: &Node,
        outputs: Option<Vec<Item<RetainedTensor>>>,
        iterations: &mut usize,
    ) -> Result<Option<Self>> {
        if node.is("If") {
            let Some(outputs) = outputs else {
                return self.enter(node.branch(self.number(node, 0)? != Some(0.0))?, Vec::new(), false).map(Some);
            };
            self.finish_node(node, outputs);
            return Ok(None);
        }
        let (mut repetition, goes_on) = match self.repetition.take().zip(outputs) {
            Some((mut repetition, outputs)) => {
                let condition = repetition.finish_iteration(outputs)?;
                (repetition, only_number(&condition)? != 0.0)
            }
            None => (
                LoopState::new(node, self.number(node, 0)?, &|value| self.item(value))?,
                self.number(node, 1)? != Some(0.0),
            ),
        };
        if !goes_on || !repetition.may_continue() {
            self.finish_node(node, repetition.results());
            return Ok(None);
        }
        count_iteration(iterations)?;
        let [number, truth] = repetition.counters()?;
        let counters = [InputSpec::of(&number), InputSpec { place: InputLocation::Constant, ..InputSpec::of(&truth) }];
        let mut inputs = repetition.arguments(counters.map(RetainedTensor::on_host));
        // If loop-carried values were constants, each new value would need a new plan.
        inputs[2..].iter_mut().for_each(|input| *input = input.map(RetainedTensor::as_variable));
        let body = self.enter(node.body("body")?, inputs, true)?;
        self.repetition = Some(repetition);
        Ok(Some(body))
    }
}

impl Flow {
    /// Starts from the point where the model's first stage has been issued.
    pub fn new(graph: Arc<Graph>, goal: Goal) -> Self {
        let model = CallFrame { stages: 1, ..CallFrame::new(graph, goal, LiveValues::new()) };
        Self { frames: vec![model], iterations: 0, sequence_tensors: 0, is_after_operator: false }
    }

    /// Adds the names of the CPU's current nodes to an error.
    pub fn locate(&self, error: Error) -> Error {
        let nodes = self.frames.iter().rev().filter_map(|frame| Some(&frame.graph.nodes[*frame.for_host.last()?]));
        nodes.fold(error, Error::within)
    }

    /// Takes the results of the latest stage, and runs nodes on the CPU until another stage is needed or the run ends.
    pub fn after_stage(
        &mut self,
        boundary: &StageBoundary,
        passed_on: Vec<(ValueId, Item<RetainedTensor>)>,
    ) -> Result<Next> {
        let mut body_outputs = None;
        if boundary.is_last() {
            let outputs: Vec<Item<RetainedTensor>> = passed_on.into_iter().map(|(_, item)| item).collect();
            self.frames.pop();
            if self.frames.is_empty() {
                return outputs.iter().flat_map(Item::tensors).map(elements).collect::<Result<_>>().map(Next::Done);
            }
            body_outputs = Some(outputs);
        } else if let Some(frame) = self.frames.last_mut() {
            frame.live.extend(passed_on);
            frame.for_host = boundary.for_host.iter().rev().map(|step| step.place).collect();
            frame.left = boundary.left.clone();
        }
        while let Some(frame) = self.frames.last_mut() {
            let graph = frame.graph.clone();
            let Some(node) = frame.for_host.last().map(|&place| &graph.nodes[place]) else {
                let number = frame.stages;
                let node_indices = std::mem::take(&mut frame.left);
                let live = std::mem::take(&mut frame.live);
                let (stage, inputs) = Stage::new(number, node_indices, live, frame.goal)?;
                frame.stages += 1;
                self.sequence_tensors +=
                    stage.given.iter().map(|(_, item)| item.tensors().len().saturating_sub(1)).sum::<usize>();
                if self.sequence_tensors > MAX_SEQUENCE_TENSORS {
                    bail!(
                        TooLarge,
                        "its sequences pass more than the limit of {MAX_SEQUENCE_TENSORS} tensors from stage to stage"
                    );
                }
                return Ok(Next::Stage(StageRequest {
                    graph,
                    number,
                    stage,
                    inputs,
                    is_after_operator: self.is_after_operator,
                }));
            };
            if let Some(operator) = host_operator(node) {
                let read =
                    |input: &Option<ValueId>| input.map(|value| elements(frame.item(value)?.tensor()?)).transpose();
                let results = (operator.run)(node, &node.inputs.iter().map(read).collect::<Result<Vec<_>>>()?)?;
                frame.finish_node(
                    node,
                    results.iter().map(|result| Item::Tensor(RetainedTensor::on_host(InputSpec::of(result)))).collect(),
                );
                self.is_after_operator = true;
            } else if node.bodies.is_empty() {
                let results = compute_on_cpu(&graph, node, &|value| frame.item(value)?.try_map(elements))?;
                let retained = |item: &Item<Tensor>| item.map(|result| RetainedTensor::on_host(InputSpec::of(result)));
                frame.finish_node(node, results.iter().map(retained).collect());
            } else {
                let body = frame.control(node, body_outputs.take(), &mut self.iterations)?;
                self.frames.extend(body);
            }
        }
        bail!(Shader, "the host has a step that it cannot run")
    }
}
