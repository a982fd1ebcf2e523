//! Issues a plan's passes: binds each one's program, textures and weights, and then dispatches or draws.

use std::ops::Range;

use glow::HasContext;

use super::Executable;
use crate::base::error::Result;
use crate::gl::Gl;
use crate::gl::host::Binding;
use crate::gl::program::Uniforms;
use crate::gl::texture::formats;
use crate::plan::{Barrier, Dispatch, Draw, Pass, Work};

/// A draw takes about as long to issue as to run, so the flushes between draws come at a steady rate.
const DRAWN_PASSES_PER_FLUSH: usize = 8;

impl Executable {
    /// Issues a range of the plan's passes. The first call also issues the setup passes.
    pub fn issue(&mut self, passes: Range<usize>) -> Result<()> {
        if !self.is_set_up {
            self.plan.setup.iter().try_for_each(|pass| self.issue_pass(pass, true))?;
            self.is_set_up = true;
        }
        for index in passes.clone() {
            // Whatever the caller does next must see the results so far.
            self.issue_pass(&self.plan.passes[index], index + 1 == passes.end)?;
            if self.flushes_after(index + 1) {
                self.gl.throttle.flush(&self.gl);
            }
        }
        if !passes.is_empty() && passes.end == self.plan.passes.len() { self.note_new_ranges() } else { Ok(()) }
    }

    /// Makes the next draw wait for those so far, as it does in a run, where it reads their results. A draw that is
    /// repeated for timing would otherwise overlap with itself. Only a context with compute shaders has the call.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn keep_draws_apart(&self) {
        if !self.plan.target.is_compute() && self.gl.capabilities.limits.compute {
            unsafe { self.gl.memory_barrier(glow::TEXTURE_FETCH_BARRIER_BIT) };
        }
    }

    /// After a flush, the GPU works on the passes so far while the driver or the browser validates the next ones. A
    /// dispatch takes less time to issue than to run, so the gaps can grow: after 2, 6, 14, 30 passes and so on.
    fn flushes_after(&self, passes: usize) -> bool {
        let target = &self.plan.target;
        let is_due =
            if target.is_compute() { (passes + 2).is_power_of_two() } else { passes % DRAWN_PASSES_PER_FLUSH == 2 };
        is_due && (cfg!(target_arch = "wasm32") || target.profile().flushes_early)
    }

    fn issue_pass(&self, pass: &Pass, is_last: bool) -> Result<()> {
        if self.plan.target.switches.checks() {
            return crate::gl::audit::run_checked(&self.gl, pass, &self.textures, || {
                self.issue_work(pass, Barrier::Full)
            });
        }
        self.issue_work(pass, if is_last { Barrier::Full } else { pass.barrier })
    }

    fn issue_work(&self, pass: &Pass, barrier: Barrier) -> Result<()> {
        let gl = &self.gl;
        let uniforms = self.programs[pass.program].bind().map_err(|error| error.within(&pass.label))?;
        unsafe { gl.uniform_4_i32_slice(uniforms.params.as_ref(), pass.params.as_flattened()) };
        pass.sources.iter().enumerate().for_each(|(unit, &source)| self.textures[source].bind(unit));
        let reader = pass.image.map(|input| &self.readers[&input]);
        reader.iter().try_for_each(|reader| reader.bind(pass.sources.len(), uniforms))?;
        match &pass.work {
            Work::Dispatches(dispatches) => self.dispatch(pass, dispatches, uniforms),
            Work::Draws(draws) => self.draw_layers(pass, draws, uniforms),
        }
        if barrier != Barrier::None && matches!(pass.work, Work::Dispatches(_)) {
            let before_stores = if barrier == Barrier::Full { glow::SHADER_IMAGE_ACCESS_BARRIER_BIT } else { 0 };
            unsafe { gl.memory_barrier(glow::TEXTURE_FETCH_BARRIER_BIT | before_stores) };
        }
        reader.inspect(|reader| reader.unbind(pass.sources.len()));
        if cfg!(debug_assertions) { gl.check(format_args!("running {}", pass.label)) } else { Ok(()) }
    }

    fn dispatch(&self, pass: &Pass, dispatches: &[Dispatch], uniforms: &Uniforms) {
        let gl = &self.gl;
        if pass.has_side_image {
            gl.borrow_binding(Binding::Image(1));
        }
        unsafe {
            // The Raspberry Pi's driver crashes on an image with no texture, even if nothing is written to it.
            let side_image = pass.has_side_image.then(|| pass.side_target.unwrap_or(pass.target));
            let images = [pass.target].into_iter().chain(side_image);
            for (unit, target) in (0..).zip(images.map(|id| &self.textures[id])) {
                let format = formats(target.spec.format).0;
                gl.bind_image_texture(unit, Some(target.handle), 0, true, 0, glow::WRITE_ONLY, format);
            }
            if let Some(buffer) = pass.buffer {
                gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, 0, Some(self.buffers[buffer].handle));
            }
            for dispatch in dispatches {
                gl.throttle.before_dispatch(gl, dispatch.units() * pass.unit_cost, &self.plan.target);
                uniforms.set_first_group(gl, dispatch.first);
                let [x, y, z] = dispatch.groups.map(|count| count as u32);
                gl.dispatch_compute(x, y, z);
            }
        }
    }

    fn draw_layers(&self, pass: &Pass, draws: &[Draw], uniforms: &Uniforms) {
        let (gl, workarounds) = (&self.gl, self.plan.target.limits.workarounds);
        // In audit mode a clear would erase the poison, which is there to show the texels that no draw covers.
        let clears = workarounds.clears_targets && !self.plan.target.switches.checks();
        for same_layers in draws.chunk_by(|a, b| a.layers == b.layers) {
            let framebuffer = &self.framebuffers[&(pass.target, same_layers[0].layers.clone())];
            framebuffer.bind();
            for (index, draw) in same_layers.iter().enumerate() {
                gl.throttle.before_draw(gl, draw.units() * pass.unit_cost, &self.plan.target);
                if clears && index == 0 {
                    framebuffer.clear(self.textures[pass.target].spec.format, draw.layers.len());
                }
                if let Some(buffer) = pass.buffer.map(|buffer| self.buffers[buffer].handle) {
                    let (start, length) = (draw.weights.start as i32, draw.weights.len() as i32);
                    unsafe { gl.bind_buffer_range(glow::UNIFORM_BUFFER, 0, Some(buffer), start, length) };
                }
                uniforms.set_layer(gl, draw.layer);
                draw_rows(gl, draw, workarounds.avoids_seams);
            }
            if workarounds.avoids_seams {
                gl.set_scissor(None);
            }
        }
    }
}

/// Draws a triangle that covers some rows of the bound framebuffer. With `avoids_seams`, the scissor test stays on.
fn draw_rows(gl: &Gl, draw: &Draw, avoids_seams: bool) {
    let [top, width, height] = [draw.rows.start, draw.width, draw.rows.len()].map(|value| value as i32);
    if avoids_seams {
        gl.set_scissor(Some([0, top, width, height]));
    }
    // A software driver shades pixels twice along the seam where it splits the clipped triangle. In this larger
    // viewport, neither possible seam crosses the rows.
    if avoids_seams && 4 * draw.width.max(draw.rows.len()) <= gl.capabilities.limits.texture_size {
        gl.set_viewport([0, top - height, 4 * width, 3 * height]);
    } else {
        gl.set_viewport([0, top, width, height]);
    }
    unsafe { gl.draw_arrays(glow::TRIANGLES, 0, 3) };
}
