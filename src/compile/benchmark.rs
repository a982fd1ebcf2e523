//! A plan that runs one kernel alone, for the tuner to time. Its program is the one that it would have in the whole
//! plan.

use super::choice::{Choices, TunableNode};
use super::lower_to_glsl;
use super::lowered::{Lowered, LoweredOutput};
use super::schedule::{Dataflow, Prologue, Schedule};
use crate::base::error::{Result, bail};
use crate::base::template::glsl;
use crate::codegen::FusedNodes;
use crate::graph::Graph;
use crate::ir::{Function, Ir, Kind, Node, Role, Value};
use crate::kernels::{Kernel, KernelProblem, Reads};
use crate::plan::{InputSpec, Pass, Plan, Request};
use crate::target::Target;

/// The most elements of the layer's result that are read back.
const SAMPLES: usize = 1 << 16;
/// The operator index of the passes that only make the layer's inputs or sample its result.
const UNTIMED: usize = usize::MAX;

impl Pass {
    /// In a benchmark plan, whether the pass is one of those that are timed.
    pub fn is_timed(&self) -> bool {
        self.operator != UNTIMED
    }
}

impl Plan {
    /// A plan that runs one node with one kernel. It takes no input, since the textures that the node reads hold noise.
    /// Its one output is a sample of the result.
    ///
    /// `choices` are those that the whole plan was last made with, for these inputs and outputs.
    pub fn for_benchmark(
        graph: &Graph,
        (input_specs, request): (&[InputSpec], &Request),
        target: Target,
        choices: &Choices,
        (tunable, kernel): (TunableNode, Kernel),
    ) -> Result<Self> {
        let mut whole = Lowered::new(graph, input_specs, request)?;
        whole.prepare(&target, choices)?;
        let mut ir = whole.ir;
        let result = isolate(&mut ir, &whole.roots, tunable)?;
        let sample = sample(&mut ir, result)?;
        let mut roots = vec![ir.pack(sample)?];
        lower_to_glsl::lower_to_glsl(&mut ir, &mut roots, &target)?;
        let mut choices = choices.clone();
        choices.picked.insert(tunable.problem, kernel);
        let outputs = vec![LoweredOutput::Packed { root: 0, like: sample }];
        Self::from_lowered(&Lowered { ir, outputs, roots, ..Lowered::default() }, target, &mut choices)
    }
}

/// Replaces with noise every value that has a texture whichever kernel the timed node gets, and returns the value that
/// its pass stores. An elementwise operation or a whole layer that only some kernels fuse is then timed with each
/// of them.
fn isolate(ir: &mut Ir, roots: &[Value], tunable: TunableNode) -> Result<Value> {
    let (timed, has_producer) = (tunable.node, tunable.problem.has_producer());
    let reads =
        |node: &Node, _| KernelProblem::of(node).map(|_| if node.value.id == timed { Reads::Few } else { Reads::Many });
    let dataflow = Dataflow::new(&ir.nodes, roots);
    let prologue = Prologue::of(&dataflow, timed).filter(|_| has_producer);
    let schedule = Schedule::new(&dataflow, &prologue.map(|prologue| (timed, prologue)).into_iter().collect(), &reads);
    let mut stored = None;
    for FusedNodes { result, kernel } in schedule.stored() {
        let is_precise = ir.nodes[kernel].precise;
        let node = &mut ir.nodes[result];
        if kernel == timed {
            stored = Some(node.value);
        } else if !node.constant {
            let noise = Function::texel(Role::TuningInput, glsl!("view/noise.glsl"));
            (node.kind, node.inputs, node.origin.index) = (Kind::Function(noise), Vec::new(), UNTIMED);
            node.precise |= is_precise;
        }
    }
    let Some(stored) = stored else { bail!(InvalidInput, "the plan no longer has the layer that is being tuned") };
    Ok(stored)
}

/// Evenly spaced elements. The step has no factor in common with any extent, so every row and channel is sampled.
fn sample(ir: &mut Ir, x: Value) -> Result<Value> {
    let is_coprime = |step: &usize| (2..=*step).all(|n| !step.is_multiple_of(n) || !x.count().is_multiple_of(n));
    let step = (x.count().div_ceil(SAMPLES)..).find(is_coprime).unwrap_or(1);
    let count = x.count().div_ceil(step);
    ir.origin.index = UNTIMED;
    ir.strided(x, 0, &[(count, step as isize)], &[count])
}
