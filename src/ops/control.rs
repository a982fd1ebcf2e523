//! If and Loop, inlined when their condition and trip count are known while planning. Otherwise the host runs them.

use super::scope::{Outcome, Scope, Values};
use super::{Operator, op_on_items};
use crate::base::error::{Result, ensure};
use crate::graph::{LoopState, Node, count_iteration};
use crate::ir::{Ir, Value};

pub(super) const OPERATORS: &[Operator] = &[op_on_items("If", choose), op_on_items("Loop", unroll)];

/// The most primitives that a loop is unrolled to. The host runs a longer one, with one plan for all iterations.
const MAX_UNROLLED: usize = 1 << 14;
const LONG_LIST: usize = 64;
/// A larger trip count is treated as unbounded, as in a loop that only its condition ends.
const MAX_EXPECTED_ITERATIONS: usize = 1 << 20;

/// A condition or a count, if it follows from constants and shapes.
fn decided(ir: &mut Ir, value: Value) -> Result<Option<f64>> {
    ensure!(value.count() == 1, "a condition or a count has shape {:?}, but must be one number", value.shape());
    ir.is_foldable(value).then(|| Ok(ir.known(value)?.get(0))).transpose()
}

fn choose(scope: &mut Scope, node: &Node, values: &Values) -> Result<Outcome> {
    let on_host = Outcome::OnHost { reads: 1, largest: Vec::new() };
    let condition = *values.get(node.required_input(0)?)?.tensor()?;
    let (then, otherwise) = (node.branch(true)?, node.branch(false)?);
    let Some(condition) = decided(scope.ir, condition)? else { return Ok(on_host) };
    let results = scope.inline(if condition != 0.0 { then } else { otherwise }, Vec::new(), values)?;
    Ok(results.map_or(on_host, Outcome::Done))
}

fn unroll(scope: &mut Scope, node: &Node, values: &Values) -> Result<Outcome> {
    let on_host = Outcome::OnHost { reads: 2, largest: Vec::new() };
    let mut decide = |input: usize| values.tensor(node.input(input))?.map(|x| decided(scope.ir, x)).transpose();
    let (count, condition) = (decide(0)?, decide(1)?);
    if count == Some(None) || condition == Some(None) {
        return Ok(on_host);
    }
    let mut repetition = LoopState::new(node, count.flatten(), &|value| values.get(value).cloned())?;
    let mut continues = condition.flatten() != Some(0.0);
    // A loop that reads a long sequence is always unrolled, since on the host each iteration would take the whole
    // sequence as inputs.
    let reads_long_list =
        node.reads().any(|value| values.get(value).is_ok_and(|item| item.tensors().len() > LONG_LIST));
    let start = scope.ir.nodes.len();
    while continues && repetition.may_continue() {
        // The unrolled size is extrapolated from the iterations so far.
        let (so_far, done) = (scope.ir.nodes.len() - start, repetition.done);
        let expected = repetition.count.filter(|&count| count <= MAX_EXPECTED_ITERATIONS).unwrap_or(done);
        if done > 0 && !reads_long_list && so_far / done * expected > MAX_UNROLLED {
            return Ok(on_host);
        }
        count_iteration(&mut scope.iterations)?;
        let [number, truth] = repetition.counters()?;
        let inputs = repetition.arguments([scope.ir.constant(number)?, scope.ir.constant(truth)?]);
        let Some(outputs) = scope.inline(node.body("body")?, inputs, values)? else { return Ok(on_host) };
        let Some(condition) = decided(scope.ir, repetition.finish_iteration(outputs)?)? else { return Ok(on_host) };
        continues = condition != 0.0;
    }
    Ok(Outcome::Done(repetition.results()))
}
