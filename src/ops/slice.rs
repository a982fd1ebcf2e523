//! Slice and Split.

use super::shape::{distinct_axes, extents};
use super::{Call, Operator, op, op_many};
use crate::base::error::{Result, ensure};
use crate::ir::{Ir, Value, strides};

pub(super) const OPERATORS: &[Operator] = &[op("Slice", slice), op_many("Split", split)];

/// What is taken from one axis.
#[derive(Clone, Copy)]
struct Run {
    start: usize,
    count: usize,
    step: isize,
}

fn whole(x: Value) -> Vec<Run> {
    x.shape().iter().map(|&count| Run { start: 0, count, step: 1 }).collect()
}

fn take(ir: &mut Ir, x: Value, runs: &[Run]) -> Result<Value> {
    let shape: Vec<_> = runs.iter().map(|run| run.count).collect();
    let (mut offset, mut steps) = (0usize, Vec::new());
    for (run, stride) in runs.iter().zip(strides(x.shape())) {
        offset = offset.saturating_add(run.start * stride);
        steps.push((run.count, run.step * stride as isize));
    }
    ir.strided(x, offset, &steps, &shape)
}

fn slice(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, starts, ends) = (call.input(0)?, ir.known_ints(call.input(1)?)?, ir.known_ints(call.input(2)?)?);
    let axes = call.known_ints(ir, 3)?.unwrap_or_else(|| (0..starts.len() as i64).collect());
    let steps = call.known_ints(ir, 4)?.unwrap_or_else(|| vec![1; starts.len()]);
    let same_length = [&ends, &axes, &steps].iter().all(|list| list.len() == starts.len());
    ensure!(same_length, "starts, ends, axes and steps differ in length");
    let mut runs = whole(x);
    for (i, axis) in distinct_axes(&axes, x.rank())?.into_iter().enumerate() {
        ensure!(steps[i] != 0, "a step is 0");
        let extent = x.shape()[axis] as i64;
        let (step, back) = (steps[i].clamp(-extent.max(1), extent.max(1)), i64::from(steps[i] < 0));
        // As in onnxruntime, the largest integer stands for the far end in either direction.
        let is_open = steps[i] < 0 && [i32::MAX.into(), i64::MAX].contains(&ends[i]);
        let [start, end] =
            [starts[i], if is_open { i64::MIN } else { ends[i] }].map(|at| if at < 0 { at + extent } else { at });
        let (start, end) = (start.max(0).min(extent - back), end.max(-back).min(extent - back));
        let count = ((end - start + step - step.signum()) / step).max(0);
        runs[axis] = Run { start: start.max(0) as usize, count: count as usize, step: step as isize };
    }
    take(ir, x, &runs)
}

fn split(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    let x = call.input(0)?;
    let axis = x.axis(call.int("axis")?.unwrap_or(0))?;
    let (extent, parts) = (x.shape()[axis], call.outputs.len());
    let stated = call.int("num_outputs")?.unwrap_or(parts as i64);
    ensure!(stated == parts as i64, "num_outputs is {stated}, but there are {parts}");
    let each = extent.div_ceil(parts.max(1));
    let lengths = match call.optional(1).filter(|lengths| lengths.count() > 0) {
        Some(lengths) => extents(ir, lengths)?,
        None => (0..parts).map(|part| each.min(extent.saturating_sub(part * each))).collect(),
    };
    let total = lengths.iter().fold(0usize, |total, &length| total.saturating_add(length));
    ensure!(lengths.len() == parts && total == extent, "{lengths:?} does not cut an axis of {extent} into {parts}");
    let mut start = 0;
    let part = |length| {
        start += length;
        ir.slice(x, axis, start - length, length)
    };
    lengths.into_iter().map(part).collect()
}
