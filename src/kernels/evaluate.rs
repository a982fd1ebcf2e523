//! The pass for any function that has no kernel of its own.

use crate::base::error::Result;
use crate::base::template::{Fill, glsl};
use crate::codegen::{Destination, PassBuilder, PendingPass, one_draw_per_layer};
use crate::ir::{Kind, NodeId};
use crate::plan::STEP_COST;

/// The threads in a group that evaluates a function.
const THREADS: usize = 128;

/// One pass that evaluates a function at every position.
pub(crate) fn pass(builder: &mut PassBuilder, id: NodeId, destination: Destination) -> Result<()> {
    let mut shader = builder.shader();
    let fill = Fill::default().with("function", shader.read(id)?);
    shader.store(destination, 1)?;
    let layout = destination.target.layout;
    let work = if builder.target.is_compute() {
        let work = shader.dispatch_over(layout.size.texels(), THREADS)?;
        shader.add(&glsl!("pass/evaluate.comp"), &fill)?;
        work
    } else {
        shader.add(&glsl!("pass/evaluate.frag"), &fill)?;
        one_draw_per_layer(layout)
    };
    let cost = layout.size.texel_count() as u64 * shader.steps() * STEP_COST;
    let pending = PendingPass::new(shader, destination, work, cost)?;
    let node = &builder.nodes[id];
    let file = if let Kind::Function(function) = &node.kind { &function.template.name[..] } else { "" };
    builder.push(node, file.rsplit('/').next().unwrap_or(file).trim_end_matches(".glsl"), pending, None)
}
