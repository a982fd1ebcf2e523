//! Both layers of a squeeze-and-excite block in one pass of a compute shader.

use crate::base::error::Result;
use crate::base::template::{Fill, glsl};
use crate::codegen::{Destination, PassBuilder, PendingPass};
use crate::ir::{Elementwise, Node, Number};
use crate::plan::Work;

/// The most slices of the result that a group computes.
const GROUP_SLICES: usize = 32;

pub(crate) fn pass(
    builder: &mut PassBuilder,
    node: &Node,
    activation: Elementwise,
    destination: Destination,
) -> Result<()> {
    let (size, hidden, target) = (node.value.size(), node.inputs[2].size(), builder.target);
    let group_slices = size.slices().next_power_of_two().min(GROUP_SLICES);
    let blocks = size.slices().div_ceil(group_slices);
    let bits = [hidden.slices().next_power_of_two(), group_slices, 1, 1].map(|slices| slices.ilog2() as usize);
    let (mut shader, mut fill) = (builder.shader(), Fill::default());
    for (name, input) in ["x", "first", "bias", "second"].into_iter().zip(&node.inputs) {
        fill.set(name, shader.read(input.id)?);
    }
    shader.store(destination, 1)?;
    shader.add_multiplication(Number::Float, false)?;
    let fill = fill
        .with("THREADS", target.group_threads(target.profile().workgroup_threads))
        .with("ACTIVATION", activation.glsl)
        .with("slice_bits", shader.uniform(bits))
        .with("blocks", shader.uniform(blocks));
    shader.add(&glsl!("product/excite.comp"), &fill)?;
    let cost = size.batch as u64 * (blocks * node.inputs[1].count() + node.inputs[3].count()) as u64;
    let pending = PendingPass::new(shader, destination, Work::linear_dispatch(size.batch * blocks), cost)?;
    builder.push(node, "excite", pending, None)
}
