//! The state of a lowering in progress, which If and Loop use to inline their bodies.

use std::collections::BTreeSet;

use crate::base::error::{Error, Result, bail};
use crate::base::tensor::{DType, Tensor};
use crate::graph::{self, Body, Graph, Item, Node, ValueId, check_node_count};
use crate::ir::{Ir, Origin, Value};

/// The type and the shape of a result.
pub(crate) type TensorSpec = (DType, Vec<usize>);

/// Finds the operator that a node names, and lowers the node with it.
type Dispatch = fn(&mut Scope, &Node, &Values) -> Result<Outcome>;

/// The result of lowering one node.
pub(super) enum Outcome {
    Done(Vec<Item<Value>>),
    /// The host runs it, and needs the elements of its first `reads` inputs. See [`super::HostStep`] for `largest`.
    OnHost {
        reads: usize,
        largest: Vec<TensorSpec>,
    },
    /// It can be lowered once the host has read these inputs.
    Waits(Vec<ValueId>),
}

/// What the nodes of a graph and of its bodies share.
pub(super) struct Scope<'a> {
    pub ir: &'a mut Ir,
    pub custom: &'a [graph::Operator],
    dispatch: Dispatch,
    /// How many nodes the bodies have added.
    inlined: usize,
    pub iterations: usize,
}

/// The values of one graph so far.
pub(super) struct Values(pub Vec<Option<Item<Value>>>);

impl Values {
    pub fn get(&self, value: ValueId) -> Result<&Item<Value>> {
        self.0[value].as_ref().ok_or_else(|| Error::InvalidModel("a value is read that nothing computes".into()))
    }

    pub fn tensor(&self, value: Option<ValueId>) -> Result<Option<Value>> {
        value.map(|value| self.get(value)?.tensor().copied()).transpose()
    }

    pub fn set_outputs(&mut self, node: &Node, results: Vec<Item<Value>>) {
        for (output, result) in node.outputs.iter().zip(results) {
            if let Some(value) = output {
                self.0[*value] = Some(result);
            }
        }
    }
}

impl<'a> Scope<'a> {
    pub fn new(ir: &'a mut Ir, custom: &'a [graph::Operator], dispatch: Dispatch) -> Self {
        Self { ir, custom, dispatch, inlined: 0, iterations: 0 }
    }

    pub fn first_values(
        &mut self,
        graph: &Graph,
        given: Vec<(ValueId, Item<Value>)>,
        add_constant: fn(&mut Ir, Tensor) -> Result<Value>,
    ) -> Result<Values> {
        let mut values = vec![None; graph.value_count];
        for (value, tensor) in &graph.constants {
            values[*value] = Some(Item::Tensor(add_constant(self.ir, tensor.clone())?));
        }
        given.into_iter().for_each(|(value, item)| values[value] = Some(item));
        Ok(Values(values))
    }

    /// Lowers a body in place, and returns its outputs, or `None` if any of its nodes needs the host. `outer` has the
    /// values of the enclosing graph.
    pub fn inline(
        &mut self,
        body: &Body,
        inputs: Vec<Item<Value>>,
        outer: &Values,
    ) -> Result<Option<Vec<Item<Value>>>> {
        let (graph, index) = (&body.graph, self.ir.origin.index);
        self.inlined += graph.nodes.len() + graph.constants.len() + 1;
        check_node_count(self.inlined, "nodes with its loops unrolled")?;
        let given = body.bind(inputs, &|value| outer.get(value).cloned())?;
        self.ir.charge_budget(graph.value_count + given.iter().map(|(_, item)| item.tensors().len()).sum::<usize>())?;
        // A loop body's weights raise the work budget only on the first iteration.
        let mut values =
            self.first_values(graph, given, if self.iterations > 1 { Ir::constant } else { Ir::weight })?;
        for node in &graph.nodes {
            let Outcome::Done(results) = self.lower_node(node, index, &values)? else { return Ok(None) };
            values.set_outputs(node, results);
        }
        graph.outputs.iter().map(|(value, _)| values.get(*value).cloned()).collect::<Result<_>>().map(Some)
    }

    /// `index` is the node's index in the model's graph, or that of the outermost If or Loop that contains it.
    pub fn lower_node(&mut self, node: &Node, index: usize, values: &Values) -> Result<Outcome> {
        self.ir.origin = Origin { index, label: node.to_string().into() };
        self.ir.awaited_value = None;
        let outcome = (self.dispatch)(self, node, values).or_else(|error| {
            let inputs = self.awaited_inputs(node, values);
            if inputs.is_empty() { Err(error.within(node)) } else { Ok(Outcome::Waits(inputs)) }
        })?;
        if let Outcome::Done(results) = &outcome
            && let Some(missing) = (results.len()..node.outputs.len()).find(|&index| node.outputs[index].is_some())
        {
            bail!(Unsupported, "{node}: output {missing} is not supported");
        }
        Ok(outcome)
    }

    /// If an operator failed for lack of elements that only the GPU computes, the node's inputs that they come from.
    fn awaited_inputs(&mut self, node: &Node, values: &Values) -> Vec<ValueId> {
        let tensor = |value: ValueId| values.tensor(Some(value)).ok().flatten();
        let (mut pending, mut visited, mut inputs) =
            (Vec::from_iter(self.ir.awaited_value.take()), BTreeSet::new(), Vec::new());
        while let Some(value) = pending.pop() {
            if !self.ir.node(value).needs_gpu || !visited.insert(value.id) {
                continue;
            }
            let count = inputs.len();
            inputs.extend(node.reads().filter(|&input| tensor(input).is_some_and(|input| input.id == value.id)));
            if inputs.len() == count {
                pending.extend(&self.ir.node(value).inputs);
            }
        }
        inputs
    }
}
