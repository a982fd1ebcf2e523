//! The pass for any function that has no kernel of its own.

use crate::base::error::Result;
use crate::base::template::{Fill, glsl};
use crate::codegen::{Job, PassBuilder, Sink, one_layer_a_draw};
use crate::ir::{Kind, NodeId};
use crate::plan::STEP_COST;

/// The threads in a group that evaluates a function.
const THREADS: usize = 128;

/// One pass that evaluates a function at every position.
pub(crate) fn pass(builder: &mut PassBuilder, id: NodeId, sink: Sink) -> Result<()> {
    let mut shader = builder.shader();
    let fill = Fill::default().with("function", shader.read(id)?);
    shader.store(sink, 1)?;
    let layout = sink.target.layout;
    let work = if builder.target.is_compute() {
        let work = shader.spread(layout.size.texels(), THREADS)?;
        shader.add(&glsl!("pass/evaluate.comp"), &fill)?;
        work
    } else {
        shader.add(&glsl!("pass/evaluate.frag"), &fill)?;
        one_layer_a_draw(layout)
    };
    let cost = layout.size.texel_count() as u64 * shader.steps() * STEP_COST;
    let job = Job::new(shader, sink, work, cost)?;
    let node = &builder.nodes[id];
    let file = if let Kind::Function(function) = &node.kind { &function.template.name[..] } else { "" };
    builder.push(node, file.rsplit('/').next().unwrap_or(file).trim_end_matches(".glsl"), job, None)
}
