//! What a whole run takes, over all its stages.

use std::collections::HashMap;

use super::{Feed, Output, Plan, Target};
use crate::error::Result;
use crate::graph::{Stages, ValueId};
use crate::model::PlanSummary;
use crate::ops::largest_selection;
use crate::tensor::DType;

/// The stages after a host step are planned for its largest result.
pub(crate) fn summarise(stages: &Stages, inputs: &[Feed], target: Target) -> Result<PlanSummary> {
    let mut summary = PlanSummary {
        backend: target.backend,
        passes: Vec::new(),
        programs: 0,
        peak_bytes: 0,
        output_shapes: Vec::new(),
    };
    let mut held: HashMap<ValueId, Feed> = HashMap::new();
    let unknown = |dtype, shape| Feed { dtype, shape, elements: None, sampled: None };
    for (index, stage) in stages.list.iter().enumerate() {
        let passed_on: Vec<Feed> =
            stage.graph.inputs.iter().filter_map(|(value, _)| held.get(value).cloned()).collect();
        let (feeds, target) = if index == 0 { (inputs, target) } else { (&passed_on[..], target.after_host_step()) };
        let plan = Plan::new(&stage.graph, feeds, target, &mut Default::default())?;
        summary.passes.extend(plan.passes.iter().map(|pass| pass.label.to_string()));
        summary.programs += plan.programs.len();
        summary.peak_bytes += plan.bytes();
        for (output, (value, _)) in stage.graph.outputs.iter().enumerate() {
            let known = if let Output::Known(tensor) = &plan.outputs[output] { Some(Feed::of(tensor)) } else { None };
            held.insert(*value, known.map_or_else(|| plan.feed_from(output), Ok)?);
        }
        for node in &stage.host {
            let input = |index: usize| held.get(&(*node.inputs.get(index)?)?);
            let limit = input(2).map_or(Some(0.0), |limit| limit.elements.as_ref()?.values().next());
            let shape = largest_selection(input(1).map_or(&[], |scores| &scores.shape), limit);
            summary.passes.push(format!("{node}: on the host, at most {shape:?}"));
            held.extend(node.outputs.iter().flatten().map(|&value| (value, unknown(DType::I64, shape.clone()))));
        }
    }
    summary.output_shapes = stages.outputs.iter().filter_map(|value| Some(held.get(value)?.shape.clone())).collect();
    Ok(summary)
}
