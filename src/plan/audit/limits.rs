//! Checks a plan and its shaders against a device's limits. It shares no arithmetic with the planner, so it does not
//! share its mistakes.

use super::declarations::Resources;
use crate::base::error::{Result, bail};
use crate::plan::layout::Format;
use crate::plan::work::{Draw, Work};
use crate::plan::{Pass, Plan};
use crate::target::Limits;

// What OpenGL ES 3.0 and 3.1 guarantee for the limits that are not in `Limits`.
const SAMPLERS: usize = 16;
const UNIFORM_VECTORS: usize = 224;
const GROUP_DEPTH: usize = 64;
const GROUP_COUNT: usize = 65_535;

fn at_most(what: &str, needed: usize, allowed: usize) -> Result<()> {
    if needed > allowed {
        bail!(Shader, "{what}: {needed} is past the limit of {allowed}");
    }
    Ok(())
}

pub(crate) fn check(plan: &Plan, limits: &Limits) -> Result<()> {
    for texture in &plan.textures {
        let width = texture.spec.width + usize::from(texture.spec.zero_column);
        at_most("texture size", width.max(texture.spec.height), limits.texture_size)?;
        at_most("array layers", texture.spec.layers, limits.array_layers)?;
    }
    let resources =
        plan.programs.iter().map(|program| Resources::of(program.source.text())).collect::<Result<Vec<_>>>()?;
    for pass in plan.setup.iter().chain(&plan.passes) {
        check_pass(plan, pass, &resources[pass.program], limits).map_err(|error| error.within(&pass.label))?;
    }
    plan.pictures().try_for_each(|picture| check_shader(&resources[picture.program], limits))
}

fn check_shader(resources: &Resources, limits: &Limits) -> Result<()> {
    at_most("samplers", resources.samplers, SAMPLERS)?;
    at_most("uniform vectors", resources.uniform_vectors, UNIFORM_VECTORS)?;
    at_most("uniform block bytes", resources.uniform_block_bytes, limits.uniform_block_bytes)?;
    at_most("draw buffers", resources.outputs, limits.draw_buffers)?;
    at_most("invocations", resources.group.iter().product(), limits.invocations)?;
    at_most("shared bytes", resources.shared_bytes, limits.shared_bytes)?;
    at_most("work group depth", resources.group[2], GROUP_DEPTH)
}

fn check_pass(plan: &Plan, pass: &Pass, resources: &Resources, limits: &Limits) -> Result<()> {
    check_shader(resources, limits)?;
    at_most("textures bound", pass.sources.len() + pass.image.iter().len(), resources.samplers)?;
    let writes_other_slices = pass.continues && matches!(pass.work, Work::Dispatches(_));
    if pass.side_target == Some(pass.target) {
        bail!(Shader, "its two results share a texture");
    }
    let reuses_side_target = pass.side_target.is_some_and(|side| pass.sources.contains(&side));
    if reuses_side_target || (pass.sources.contains(&pass.target) && !writes_other_slices) {
        bail!(Shader, "it reads the texture that it writes");
    }
    let buffer = pass.buffer.map_or(0, |buffer| plan.buffers[buffer].bytes() as usize);
    match &pass.work {
        Work::Dispatches(_) if !limits.compute || resources.group.contains(&0) => {
            bail!(Shader, "it cannot be dispatched")
        }
        Work::Dispatches(dispatches) => {
            let mut counts = dispatches.iter().flat_map(|dispatch| dispatch.groups);
            counts.try_for_each(|count| at_most("work groups", count, GROUP_COUNT))?;
            at_most("storage buffer bytes", buffer, limits.storage_buffer_bytes)
        }
        Work::Draws(draws) => draws.iter().try_for_each(|draw| check_draw(plan, pass, draw, buffer, resources, limits)),
    }
}

fn check_draw(
    plan: &Plan,
    pass: &Pass,
    draw: &Draw,
    buffer: usize,
    resources: &Resources,
    limits: &Limits,
) -> Result<()> {
    let target = plan.textures[pass.target].spec;
    match target.format {
        Format::F32 if !limits.float32_targets => bail!(Shader, "the device does not render to RGBA32F"),
        Format::F16 if !limits.float16_targets => bail!(Shader, "the device does not render to RGBA16F"),
        _ => {}
    }
    // WebGL refuses a draw to a buffer that the shader has no output for.
    at_most("layers drawn at once", draw.layers.len(), resources.outputs)?;
    at_most("layers drawn", draw.layers.end, target.layers)?;
    at_most("columns drawn", draw.width, target.width)?;
    at_most("rows drawn", draw.rows.end, target.height)?;
    at_most("uniform bytes read", resources.uniform_block_bytes, draw.weights.len())?;
    at_most("uniform bytes bound", draw.weights.end, buffer)?;
    at_most("uniform block bytes", draw.weights.len(), limits.uniform_block_bytes)?;
    at_most("uniform bytes out of alignment", draw.weights.start % limits.uniform_alignment, 0)
}
