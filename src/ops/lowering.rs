//! Takes a graph's nodes to primitives, as far as that goes without numbers that only a run gives.

use std::collections::BTreeSet;

use super::host::{self, Outline};
use super::{Call, Lower, Operator, custom, find};
use crate::base::error::{Error, Result, bail};
use crate::base::tensor::Tensor;
use crate::graph::{self, Body, Graph, Item, Node, ValueId, check_node_count};
use crate::ir::{Ir, Origin, Value};

/// What has become of a graph's nodes, by their places in it.
pub(crate) struct Lowering {
    pub values: Vec<Option<Item<Value>>>,
    /// Those that the host can run once the GPU is done.
    pub for_host: Vec<HostStep>,
    /// Those whose shapes depend on numbers that the host has yet to read.
    pub waiting: Vec<usize>,
    /// Those for a later stage: the waiting ones, and all that depend on them or on the host's.
    pub left: Vec<usize>,
    /// The values whose elements the host needs.
    pub wanted: BTreeSet<ValueId>,
}

#[derive(Debug, Clone)]
pub(crate) struct HostStep {
    pub place: usize,
    /// Its results at their largest. That is not known for every If and Loop.
    pub largest: Vec<Item<Outline>>,
}

/// What has become of one node.
pub(super) enum Outcome {
    Done(Vec<Item<Value>>),
    /// The host runs it, and needs the elements of the first so many inputs. See [`HostStep`] for `largest`.
    OnHost {
        reads: usize,
        largest: Vec<Outline>,
    },
    /// It can be lowered once the host has read these inputs.
    Waits(Vec<ValueId>),
}

/// What the nodes of a graph and of its bodies share.
pub(super) struct Scope<'a> {
    pub ir: &'a mut Ir,
    custom: &'a [graph::Operator],
    /// How many nodes the bodies have added.
    inlined: usize,
    pub iterations: usize,
}

/// The values of one graph so far.
pub(super) struct Values(Vec<Option<Item<Value>>>);

impl Values {
    pub fn get(&self, value: ValueId) -> Result<&Item<Value>> {
        self.0[value].as_ref().ok_or_else(|| Error::InvalidModel("a value is read that nothing computes".into()))
    }

    pub fn tensor(&self, value: Option<ValueId>) -> Result<Option<Value>> {
        value.map(|value| self.get(value)?.tensor().copied()).transpose()
    }

    fn set_outputs(&mut self, node: &Node, results: Vec<Item<Value>>) {
        for (output, result) in node.outputs.iter().zip(results) {
            if let Some(value) = output {
                self.0[*value] = Some(result);
            }
        }
    }
}

/// Adds the nodes at these places to `ir`. `given` has all that they read from other nodes and from inputs.
pub(crate) fn lower(
    ir: &mut Ir,
    graph: &Graph,
    given: Vec<(ValueId, Item<Value>)>,
    places: &[usize],
) -> Result<Lowering> {
    let mut scope = Scope { ir, custom: &graph.custom, inlined: 0, iterations: 0 };
    scope.ir.origin.label = "a constant".into();
    let mut values = scope.first_values(graph, given, Ir::weight)?;
    let (mut for_host, mut waiting, mut left, mut wanted) = (Vec::new(), Vec::new(), Vec::new(), BTreeSet::new());
    for &index in places {
        let node = &graph.nodes[index];
        if node.reads().any(|value| values.0[value].is_none()) {
            left.push(index);
            continue;
        }
        match scope.lower_node(node, index, &values)? {
            Outcome::Done(results) => {
                if results.iter().flat_map(Item::tensors).any(|&result| !scope.ir.node(result).constant) {
                    scope.ir.lineage.varying.insert(index);
                }
                values.set_outputs(node, results);
            }
            Outcome::OnHost { reads, largest } => {
                for_host.push(HostStep { place: index, largest: largest.into_iter().map(Item::Tensor).collect() });
                wanted.extend(node.inputs.iter().take(reads).flatten());
            }
            Outcome::Waits(inputs) => {
                waiting.push(index);
                left.push(index);
                wanted.extend(inputs);
            }
        }
    }
    Ok(Lowering { values: values.0, for_host, waiting, left, wanted })
}

/// Computes one of a graph's nodes on the CPU, with all 64 bits. `read` gives the values that it reads.
pub(crate) fn compute_on_cpu(
    graph: &Graph,
    node: &Node,
    read: &dyn Fn(ValueId) -> Result<Item<Tensor>>,
) -> Result<Vec<Item<Tensor>>> {
    let (mut ir, mut values) = (Ir::default(), Values(vec![None; graph.value_count]));
    for value in node.reads() {
        values.0[value] = Some(read(value)?.try_map(|tensor| ir.weight(tensor.clone()))?);
    }
    let outcome = Scope { ir: &mut ir, custom: &graph.custom, inlined: 0, iterations: 0 }.apply(node, &values)?;
    match outcome {
        Outcome::Done(results) if results.iter().flat_map(Item::tensors).all(|&result| ir.is_foldable(result)) => {
            results.iter().map(|item| item.try_map(|&result| ir.known(result))).collect()
        }
        _ => bail!(Unsupported, "its numbers need 64 bits, and only the GPU, which has 32, runs this operator"),
    }
}

impl Scope<'_> {
    fn first_values(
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

    /// A body's outputs, unless any of its nodes needs the host. `outer` has the values of the graph around it.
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
        self.ir.spend(graph.value_count + given.iter().map(|(_, item)| item.tensors().len()).sum::<usize>())?;
        // A loop's weights pay for the work on them only once.
        let mut values =
            self.first_values(graph, given, if self.iterations > 1 { Ir::constant } else { Ir::weight })?;
        for node in &graph.nodes {
            let Outcome::Done(results) = self.lower_node(node, index, &values)? else { return Ok(None) };
            values.set_outputs(node, results);
        }
        graph.outputs.iter().map(|(value, _)| values.get(*value).cloned()).collect::<Result<_>>().map(Some)
    }

    /// `index` is the place of the node, or of the outermost one that it is inside.
    fn lower_node(&mut self, node: &Node, index: usize, values: &Values) -> Result<Outcome> {
        self.ir.origin = Origin { index, label: node.to_string().into() };
        self.ir.awaited = None;
        let outcome = self.apply(node, values).or_else(|error| {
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

    /// If an operator has asked for elements that only the GPU computes: the inputs that those come from.
    fn awaited_inputs(&mut self, node: &Node, values: &Values) -> Vec<ValueId> {
        let tensor = |value: ValueId| values.tensor(Some(value)).ok().flatten();
        let (mut pending, mut seen, mut inputs) = (Vec::from_iter(self.ir.awaited.take()), BTreeSet::new(), Vec::new());
        while let Some(value) = pending.pop() {
            if !self.ir.node(value).needs_gpu || !seen.insert(value.id) {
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

    fn apply(&mut self, node: &Node, values: &Values) -> Result<Outcome> {
        let call = || {
            let inputs = node.inputs.iter().map(|&input| values.tensor(input)).collect::<Result<_>>();
            inputs.map(|inputs| Call { node, inputs })
        };
        let tensors = |results: Vec<Value>| Outcome::Done(results.into_iter().map(Item::Tensor).collect());
        if let Some(operator) = self.custom.iter().find(|operator| operator.is_named(&node.domain, &node.operator)) {
            return Ok(tensors(vec![custom::lower(self.ir, &call()?, operator)?]));
        }
        let Some(Operator { lower, .. }) = find(&node.domain, &node.operator) else {
            return Err(Error::UnsupportedOperators(vec![node.operator.clone()]));
        };
        match lower {
            Lower::One(lower) => Ok(tensors(vec![lower(self.ir, &call()?)?])),
            Lower::Many(lower) => lower(self.ir, &call()?).map(tensors),
            Lower::Items(lower) => lower(self, node, values),
            Lower::OnHost(operator) => host::lower(self.ir, &call()?, operator),
        }
    }
}

/// Identity, which takes a sequence too.
pub(super) fn identity(_: &mut Scope, node: &Node, values: &Values) -> Result<Outcome> {
    Ok(Outcome::Done(vec![values.get(node.required_input(0)?)?.clone()]))
}
