//! Runs a pass in audit mode: fills its target with poison first, then reads the shader's report of bad reads.

use std::rc::Rc;

use glow::{HasContext, PixelPackData};

use super::Gl;
use super::buffer::Buffer;
use super::framebuffer::Framebuffer;
use super::host::Binding;
use super::texture::{Texture, formats};
use crate::base::error::{Result, bail};
use crate::plan::audit::{POISON, REPORT};
use crate::plan::{Draw, Format, Pass, Work};

/// Runs `issue`, and fails if the pass's shader read out of range.
pub(super) fn run_checked(
    gl: &Rc<Gl>,
    pass: &Pass,
    textures: &[Rc<Texture>],
    issue: impl Fn() -> Result<()>,
) -> Result<()> {
    if let Work::Dispatches(_) = pass.work {
        unsafe { gl.memory_barrier(glow::TEXTURE_UPDATE_BARRIER_BIT) };
    }
    for target in pass.targets().skip(usize::from(pass.continues)).map(|id| &textures[id]) {
        target.fill(Some(&vec![POISON; target.spec.width * target.spec.height * target.spec.layers * 4]));
    }
    let is_faulty = match &pass.work {
        Work::Dispatches(_) => has_reported(gl, issue)?,
        Work::Draws(draws) => issue().and_then(|()| has_drawn_report(gl, &textures[pass.target], draws))?,
    };
    if is_faulty {
        bail!(Shader, "audit: {}: a read is out of range", pass.label);
    }
    Ok(())
}

/// Runs a compute pass, and says whether it flagged a bad read in the report buffer. See `glsl/audit/end.comp`.
fn has_reported(gl: &Rc<Gl>, issue: impl Fn() -> Result<()>) -> Result<bool> {
    let report = Buffer::constant(gl, glow::UNIFORM_BUFFER, &[0])?;
    gl.borrow_binding(Binding::IndexedBuffer(glow::SHADER_STORAGE_BUFFER, 1));
    unsafe { gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, 1, Some(report.handle)) };
    issue()?;
    unsafe { gl.memory_barrier(glow::BUFFER_UPDATE_BARRIER_BIT) };
    Ok(report.read::<u32>(1, Vec::new())? != [0])
}

/// Whether a fragment pass wrote the `REPORT` texel, which flags a bad read. See `glsl/audit/end.frag`.
fn has_drawn_report(gl: &Rc<Gl>, target: &Texture, draws: &[Draw]) -> Result<bool> {
    let (_, format, kind) = formats(target.spec.format);
    let report = REPORT.map(|lane| if target.spec.format == Format::Bits { lane } else { (lane as f32).to_bits() });
    for draw in draws {
        let framebuffer = Framebuffer::new(gl, target.handle, draw.layers.clone())?;
        framebuffer.bind();
        let mut texels = vec![[0u32; 4]; draw.width * draw.rows.len()];
        let [top, width, height] = [draw.rows.start, draw.width, draw.rows.len()].map(|extent| extent as i32);
        let data = PixelPackData::Slice(Some(bytemuck::cast_slice_mut(&mut texels)));
        unsafe { gl.read_pixels(0, top, width, height, format, kind, data) };
        if texels.contains(&report) {
            return Ok(true);
        }
    }
    gl.check("reading a pass's report").map(|()| false)
}
