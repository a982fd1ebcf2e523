//! Operators that call subgraphs, and those that read and write variables.

use super::{Operator, one, with_effects};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::DType;
use crate::graph::ValueId;
use crate::import::tflite::body::BodyDraft;
use crate::import::tflite::operation::Operation;
use crate::import::tflite::reader::TensorValue;
use crate::import::tflite::variables::{Contents, VariableId, VariableKey};

pub(super) const OPERATORS: &[Operator] = &[
    with_effects("STABLEHLO_COMPOSITE", composite),
    with_effects("IF", branch),
    with_effects("WHILE", repeat),
    with_effects("CALL_ONCE", initialise),
    with_effects("VAR_HANDLE", handle),
    with_effects("ASSIGN_VARIABLE", assign),
    one("READ_VARIABLE", read).storing(),
];

/// The subgraphs that the operator calls, in the order of its options.
fn callees<const N: usize>(op: &Operation) -> Result<[usize; N]> {
    let Ok(subgraphs) = op.source.callees(op.file)?.try_into() else { bail!(InvalidModel, "it lacks a subgraph") };
    Ok(subgraphs)
}

/// The operator's inputs as they are stored, since a subgraph takes quantised tensors without dequantisation.
fn arguments(op: &mut Operation) -> Result<Vec<ValueId>> {
    op.file.budget.charge(16 * op.source.inputs.len() as u64)?;
    (0..op.source.inputs.len()).map(|input| op.stored_input(input)).collect()
}

fn set_outputs(op: &mut Operation, values: &[ValueId]) -> Result<()> {
    let (wanted, given) = (op.source.outputs.len(), values.len());
    ensure!(wanted == given, "it has {wanted} outputs, but must have {given}");
    for (&output, &value) in op.source.outputs.iter().zip(values) {
        op.set(output, TensorValue::Stored(value));
    }
    Ok(())
}

fn contents(op: &Operation) -> Result<Contents> {
    op.file.budget.charge(64 * op.shared.variables.contents.len() as u64)?;
    Ok(op.shared.variables.contents.clone())
}

fn composite(op: &mut Operation) -> Result<()> {
    let ([subgraph], arguments) = (callees(op)?, arguments(op)?);
    let results = op.inline(subgraph, &arguments)?;
    set_outputs(op, &results)
}

/// One side of an IF.
struct Branch {
    draft: BodyDraft,
    results: Vec<ValueId>,
    /// What the variables hold after it.
    contents: Contents,
}

impl Branch {
    /// Reads a branch, and then restores the variables to their values before it.
    fn read(op: &mut Operation, subgraph: usize, arguments: &[ValueId]) -> Result<Self> {
        let (before, start) = (contents(op)?, op.begin_body());
        let results = op.inline(subgraph, arguments)?;
        let contents = std::mem::replace(&mut op.shared.variables.contents, before);
        Ok(Self { draft: op.end_body(start), results, contents })
    }
}

/// The variables that either side assigns are further results of the If.
fn branch(op: &mut Operation) -> Result<()> {
    let ([then, otherwise], condition, arguments) = (callees(op)?, op.input(0)?, arguments(op)?);
    let mut then = Branch::read(op, then, &arguments[1..])?;
    let mut otherwise = Branch::read(op, otherwise, &arguments[1..])?;
    let count = then.results.len();
    ensure!(count == otherwise.results.len(), "its branches have {count} and {} outputs", otherwise.results.len());

    let mut assigned = Vec::new();
    for (&id, &value) in &then.contents {
        if let Some(&other) = otherwise.contents.get(&id).filter(|&&other| other != value) {
            assigned.push(id);
            then.results.push(value);
            otherwise.results.push(other);
        }
    }
    let bodies = vec![
        then.draft.finish("then_branch", &[], &then.results),
        otherwise.draft.finish("else_branch", &[], &otherwise.results),
    ];
    let results = op.node_with_bodies("If", &[Some(condition)], bodies, then.results.len())?;
    op.shared.variables.contents.extend(assigned.into_iter().zip(results[count..].iter().copied()));
    set_outputs(op, &results[..count])
}

fn evaluate_condition(op: &mut Operation, condition: usize, arguments: &[ValueId]) -> Result<ValueId> {
    match op.inline(condition, arguments)?[..] {
        [answer] => Ok(answer),
        ref all => bail!(InvalidModel, "its condition has {} outputs, but must have one", all.len()),
    }
}

/// Translates WHILE to ONNX's Loop, which takes the first condition as an input, and gets each later one from its body.
/// The loop-carried values are the operator's inputs, followed by all variables.
fn repeat(op: &mut Operation) -> Result<()> {
    let ([condition, body], first) = (callees(op)?, arguments(op)?);
    let first_condition = evaluate_condition(op, condition, &first)?;
    let (before, count) = (contents(op)?, first.len());

    let (start, parameters) = (op.begin_body(), op.new_values(2 + count + before.len())?);
    let (arguments, variables) = parameters[2..].split_at(count);
    op.shared.variables.contents = before.keys().copied().zip(variables.iter().copied()).collect();
    share_handles(op, &first, arguments);
    let mut next = op.inline(body, arguments)?;
    ensure!(next.len() == count, "its body has {count} inputs, but {} outputs", next.len());
    let handles = &op.shared.variables.handles;
    if first.iter().zip(&next).any(|(first, next)| handles.get(first) != handles.get(next)) {
        bail!(Unsupported, "each handle must stand for the same variable in every iteration");
    }
    let next_condition = evaluate_condition(op, condition, &next)?;
    let after = std::mem::replace(&mut op.shared.variables.contents, before.clone());
    next.extend(before.keys().filter_map(|id| after.get(id)));
    let body = op.end_body(start).finish("body", &parameters, &[&[next_condition], &next[..]].concat());

    let mut inputs = vec![None, Some(first_condition)];
    inputs.extend(first.iter().chain(before.values()).copied().map(Some));
    let results = op.node_with_bodies("Loop", &inputs, vec![body], next.len())?;
    for (index, &id) in (count..).zip(before.keys()) {
        if next[index] != parameters[2 + index] {
            op.shared.variables.contents.insert(id, results[index]);
        }
    }
    share_handles(op, &first, &results);
    set_outputs(op, &results[..count])
}

/// Where one of the originals is a handle, its copy stands for the same variable.
fn share_handles(op: &mut Operation, originals: &[ValueId], copies: &[ValueId]) {
    let handles = &mut op.shared.variables.handles;
    for (original, &copy) in originals.iter().zip(copies) {
        if let Some(&id) = handles.get(original) {
            handles.insert(copy, id);
        }
    }
}

/// CALL_ONCE: the values that its subgraph assigns become the variables' initial values.
fn initialise(op: &mut Operation) -> Result<()> {
    if op.subgraph_index != 0 || !op.shared.variables.declared.is_empty() {
        bail!(Unsupported, "it must be in the model's own subgraph, before any variable is assigned");
    }
    let [subgraph] = callees(op)?;
    op.inline(subgraph, &[])?;
    for (id, declared) in op.shared.variables.declared.clone() {
        if let Some(&initial) = op.shared.variables.contents.get(&id) {
            op.keep_variable(id, declared, initial);
        }
    }
    Ok(())
}

/// VAR_HANDLE. Handles are resolved while the file is read, so in the graph each is only a placeholder constant.
fn handle(op: &mut Operation) -> Result<()> {
    let key = VariableKey::Resource { container: op.options().text(0)?, name: op.options().text(1)? };
    let (id, value) = (op.shared.variables.id(key), op.number(DType::I32, 0.0)?);
    op.shared.variables.handles.insert(value, id);
    set_outputs(op, &[value])
}

fn variable(op: &mut Operation) -> Result<VariableId> {
    let handle = op.stored_input(0)?;
    let Some(&id) = op.shared.variables.handles.get(&handle) else {
        bail!(Unsupported, "its variable must come from VAR_HANDLE, and not depend on a run");
    };
    Ok(id)
}

fn assign(op: &mut Operation) -> Result<()> {
    let (id, value, declared) = (variable(op)?, op.stored_input(1)?, op.declared(1)?);
    op.shared.variables.contents.insert(id, value);
    op.shared.variables.declared.insert(id, declared);
    Ok(())
}

fn read(op: &mut Operation) -> Result<ValueId> {
    let id = variable(op)?;
    let Some(&value) = op.shared.variables.contents.get(&id) else {
        bail!(Unsupported, "its variable may be read before it is assigned, and no CALL_ONCE gives it a first value");
    };
    Ok(value)
}
