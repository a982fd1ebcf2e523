//! Lowers a graph's nodes to primitives. Nodes that depend on values that only a run gives are left for a later stage.

use std::collections::BTreeSet;

use super::operator::Lower;
use super::registry::find;
use super::scope::{Outcome, Scope, TensorSpec, Values};
use super::{Call, Operator, custom, host};
use crate::base::error::{Error, Result, bail};
use crate::base::tensor::Tensor;
use crate::graph::{Graph, Item, Node, ValueId};
use crate::ir::{Ir, Value};

/// The result of lowering a graph's nodes, which are identified by their indices in it.
pub(crate) struct Lowering {
    pub values: Vec<Option<Item<Value>>>,
    /// The nodes that the host runs once the GPU has finished this stage.
    pub for_host: Vec<HostStep>,
    /// The nodes whose shapes depend on values that the host has yet to read back.
    pub waiting: Vec<usize>,
    /// The nodes for a later stage: the waiting ones, and all that depend on them or on those that the host runs.
    pub left: Vec<usize>,
    /// The values whose elements the host needs.
    pub wanted: BTreeSet<ValueId>,
}

#[derive(Debug, Clone)]
pub(crate) struct HostStep {
    pub place: usize,
    /// The types and the largest possible shapes of its results. They are not known for every If and Loop.
    pub largest: Vec<Item<TensorSpec>>,
}

/// Adds the nodes with these indices to `ir`. `given` has all that they read from other nodes and from inputs.
pub(crate) fn lower(
    ir: &mut Ir,
    graph: &Graph,
    given: Vec<(ValueId, Item<Value>)>,
    places: &[usize],
) -> Result<Lowering> {
    let mut scope = Scope::new(ir, &graph.custom, dispatch);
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
    let outcome = dispatch(&mut Scope::new(&mut ir, &graph.custom, dispatch), node, &values)?;
    match outcome {
        Outcome::Done(results) if results.iter().flat_map(Item::tensors).all(|&result| ir.is_foldable(result)) => {
            results.iter().map(|item| item.try_map(|&result| ir.known(result))).collect()
        }
        _ => bail!(Unsupported, "its numbers need 64 bits, and only the GPU, which has 32, runs this operator"),
    }
}

/// Lowers a node with the custom or built-in operator that it names.
fn dispatch(scope: &mut Scope, node: &Node, values: &Values) -> Result<Outcome> {
    let call = || {
        let inputs = node.inputs.iter().map(|&input| values.tensor(input)).collect::<Result<_>>();
        inputs.map(|inputs| Call { node, inputs, lower_builtin })
    };
    let tensors = |results: Vec<Value>| Outcome::Done(results.into_iter().map(Item::Tensor).collect());
    if let Some(operator) = scope.custom.iter().find(|operator| operator.is_named(&node.domain, &node.operator)) {
        return Ok(tensors(vec![custom::lower(scope.ir, &call()?, operator)?]));
    }
    let Some(Operator { lower, .. }) = find(&node.domain, &node.operator) else {
        return Err(Error::UnsupportedOperators(vec![node.operator.clone()]));
    };
    match lower {
        Lower::One(lower) => Ok(tensors(vec![lower(scope.ir, &call()?)?])),
        Lower::Many(lower) => lower(scope.ir, &call()?).map(tensors),
        Lower::Items(lower) => lower(scope, node, values),
        Lower::OnHost(operator) => host::lower(scope.ir, &call()?, operator),
    }
}

/// Lowers a standard ONNX operator as one step of another operator.
fn lower_builtin(ir: &mut Ir, node: &Node, inputs: &[Option<Value>]) -> Result<Vec<Value>> {
    let call = Call { node, inputs: inputs.to_vec(), lower_builtin };
    let results = match find("", &node.operator).map(|operator| &operator.lower) {
        Some(Lower::One(lower)) => lower(ir, &call).map(|result| vec![result]),
        Some(Lower::Many(lower)) => lower(ir, &call),
        _ => Err(Error::UnsupportedOperators(vec![node.operator.clone()])),
    };
    results.map_err(|error| error.within(&node.operator))
}
