//! The subgraphs of If and Loop, and how a node's inputs and outputs are bound to theirs.

use std::sync::Arc;

use super::{Graph, Item, Node, ValueId};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::{DType, Tensor};

/// The limit on the iterations of all loops together. It applies separately to each plan and to each run.
const MAX_ITERATIONS: usize = 10_000;

/// Looks up a value of the enclosing graph.
type Read<'a, T> = &'a dyn Fn(ValueId) -> Result<Item<T>>;

/// A graph that is an attribute of a node.
#[derive(Debug, Clone)]
pub(crate) struct Body {
    pub name: String,
    pub graph: Arc<Graph>,
    /// The values of the enclosing graph that it reads. They are its last inputs.
    pub captures: Vec<ValueId>,
}

impl Body {
    /// How many inputs it declares.
    pub fn parameters(&self) -> usize {
        self.graph.inputs.len() - self.captures.len()
    }

    /// A value for each of its inputs: the arguments, and then what `read` gives for each capture.
    pub fn bind<T>(&self, mut arguments: Vec<Item<T>>, read: Read<T>) -> Result<Vec<(ValueId, Item<T>)>> {
        for &value in &self.captures {
            arguments.push(read(value)?);
        }
        Ok(self.graph.inputs.iter().map(|(value, _)| *value).zip(arguments).collect())
    }
}

impl Node {
    /// Its inputs, and what its bodies capture.
    pub fn reads(&self) -> impl Iterator<Item = ValueId> {
        self.inputs.iter().flatten().chain(self.bodies.iter().flat_map(|body| &body.captures)).copied()
    }

    pub fn is(&self, operator: &str) -> bool {
        self.domain.is_empty() && self.operator == operator
    }

    pub fn input(&self, index: usize) -> Option<ValueId> {
        self.inputs.get(index).copied().flatten()
    }

    pub fn required_input(&self, index: usize) -> Result<ValueId> {
        let Some(value) = self.input(index) else { bail!(InvalidModel, "input {index} is missing") };
        Ok(value)
    }

    pub fn body(&self, name: &str) -> Result<&Body> {
        let Some(body) = self.bodies.iter().find(|body| body.name == name) else {
            bail!(InvalidModel, "attribute {name} is missing, or is not a graph")
        };
        Ok(body)
    }

    /// The branch of an If for this condition.
    pub fn branch(&self, condition: bool) -> Result<&Body> {
        let branch = self.body(if condition { "then_branch" } else { "else_branch" })?;
        let (count, wanted) = (branch.graph.outputs.len(), self.outputs.len());
        ensure!(branch.parameters() == 0, "{} must have no inputs", branch.name);
        ensure!(count == wanted, "{} has {count} outputs, but the node has {wanted}", branch.name);
        Ok(branch)
    }
}

/// The state of a Loop in progress, whether it is unrolled while planning or run by the host.
pub(crate) struct LoopState<T> {
    /// How many iterations are done.
    pub done: usize,
    pub count: Option<usize>,
    carried: Vec<Carried<T>>,
    /// The scan outputs, to which each iteration appends. The importer adds a node after the loop that stacks each of
    /// them.
    gathered: Vec<Vec<T>>,
    /// The ranks of the iteration number and of the condition. A body may declare either as a scalar or as a list of
    /// one.
    ranks: [usize; 2],
}

enum Carried<T> {
    /// An ordinary loop-carried value. It is `None` while the body runs.
    Item(Option<Item<T>>),
    /// A list that the body only adds to. The body is given an empty one, so that all iterations are alike.
    Growing(Vec<T>),
}

impl<T: Clone> LoopState<T> {
    /// `count` is the node's first input, and `read` gives its others.
    pub fn new(node: &Node, count: Option<f64>, read: Read<T>) -> Result<Self> {
        let (body, states) = (node.body("body")?, node.inputs.len().saturating_sub(2));
        let (inputs, outputs) = (body.parameters(), body.graph.outputs.len());
        let fits = inputs == 2 + states && outputs > states && outputs > node.outputs.len();
        ensure!(fits, "its body has {inputs} inputs and {outputs} outputs, which do not fit its own");
        let mut carried = Vec::new();
        for state in 0..states {
            carried.push(match read(node.required_input(2 + state)?)? {
                Item::Sequence(list) if body.graph.appended_input(1 + state) == Some(2 + state) => {
                    Carried::Growing(list)
                }
                item => Carried::Item(Some(item)),
            });
        }
        let rank =
            |input: usize| usize::from(body.graph.inputs[input].1.shape.as_ref().is_some_and(|shape| shape.len() == 1));
        let (count, gathered) = (count.map(|count| count as usize), vec![Vec::new(); outputs - 1 - states]);
        Ok(Self { done: 0, count, carried, gathered, ranks: [0, 1].map(rank) })
    }

    /// Whether the count allows another iteration.
    pub fn may_continue(&self) -> bool {
        self.count.is_none_or(|count| self.done < count)
    }

    /// The iteration's number, and a condition that is true.
    pub fn counters(&self) -> Result<[Tensor; 2]> {
        let [number, condition] = self.ranks.map(|rank| &[1][..rank]);
        Ok([Tensor::from_i64(number, vec![self.done as i64])?, Tensor::from_fn(DType::Bool, condition, |_| 1.0)?])
    }

    /// The body's declared inputs: the two [counters](Self::counters), followed by the loop-carried values.
    pub fn arguments(&mut self, counters: [T; 2]) -> Vec<Item<T>> {
        let argument = |carried: &mut Carried<T>| match carried {
            Carried::Item(item) => item.take(),
            Carried::Growing(_) => Some(Item::Sequence(Vec::new())),
        };
        counters.into_iter().map(Item::Tensor).chain(self.carried.iter_mut().filter_map(argument)).collect()
    }

    /// Takes the body's outputs, and returns its condition. As in onnxruntime, the condition applies even if the Loop
    /// node has no condition input.
    pub fn finish_iteration(&mut self, mut outputs: Vec<Item<T>>) -> Result<T> {
        let added = outputs.split_off(outputs.len() - self.gathered.len());
        for (list, item) in self.gathered.iter_mut().zip(added) {
            list.push(item.tensor()?.clone());
        }
        for (carried, item) in self.carried.iter_mut().zip(outputs.split_off(1)) {
            match carried {
                Carried::Item(slot) => *slot = Some(item),
                Carried::Growing(list) => list.extend_from_slice(item.tensors()),
            }
        }
        self.done += 1;
        outputs[0].tensor().cloned()
    }

    /// The node's outputs.
    pub fn results(self) -> Vec<Item<T>> {
        let result = |carried: Carried<T>| match carried {
            Carried::Item(item) => item,
            Carried::Growing(list) => Some(Item::Sequence(list)),
        };
        self.carried.into_iter().filter_map(result).chain(self.gathered.into_iter().map(Item::Sequence)).collect()
    }
}

/// Counts one loop iteration of a plan or a run, and fails past the limit.
pub(crate) fn count_iteration(iterations: &mut usize) -> Result<()> {
    *iterations += 1;
    if *iterations > MAX_ITERATIONS {
        bail!(TooLarge, "the model's loops go past the limit of {MAX_ITERATIONS} iterations");
    }
    Ok(())
}
