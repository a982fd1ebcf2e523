//! The audit mode, in which glownet's own tests find what a forgiving driver would hide. See `docs/testing.md`.

mod declarations;
pub(crate) mod limits;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use super::Plan;
use super::program::Program;
use crate::base::error::{Error, Result};
use crate::target::Backend;

/// What the audit fills unused memory with. It is a NaN in 32 bits and in 16, and as an integer is far from any index.
pub(crate) const POISON: u32 = 0x7fc0_dead;
/// The texel that a fragment writes when it has read out of range.
pub(crate) const REPORT: [u32; 4] = [31_744, 1234, 60_000, 777];

/// Checks a finished plan against its target's limits, and saves its shaders if that was asked for.
pub(crate) fn check_plan(plan: &Plan) -> Result<()> {
    if let Some(folder) = plan.target.switches.shader_folder() {
        plan.programs.iter().try_for_each(|program| save(program, folder))?;
    }
    limits::check(plan, &plan.target.limits).map_err(|error| error.within("audit"))
}

/// Saves the shader without the audit's code, for OpenGL ES and desktop OpenGL, with and without explicit 16-bit types.
fn save(program: &Program, folder: &Path) -> Result<()> {
    let compute = program.backend == Backend::Compute;
    // Only OpenGL ES has external textures.
    let dialects = [true, false].into_iter().filter(|&embedded| embedded || !program.external);
    let half_types = [None, Some("GL_EXT_shader_explicit_arithmetic_types_float16")];
    for (embedded, half_types) in dialects.flat_map(|embedded| half_types.map(|types| (embedded, types))) {
        let source = program.complete(embedded, half_types)?;
        let text = source.text().replacen("#define AUDIT 1", "#define AUDIT 0", 1);
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        let path = folder.join(format!("{:016x}.{}", hasher.finish(), if compute { "comp" } else { "frag" }));
        if !path.exists() {
            std::fs::write(&path, text).map_err(|error| Error::Io(format!("{}: {error}", path.display())))?;
        }
    }
    Ok(())
}
