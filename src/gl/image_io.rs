//! The objects through which the host's textures are read and drawn to. A new texture each frame makes no other.

use std::rc::Rc;

use glow::HasContext;

use super::Gl;
use super::framebuffer::Framebuffer;
use super::host::TEXTURE_EXTERNAL_OES;
use super::image::{ImageSource, ImageTarget, Surface};
use super::program::Uniforms;
use crate::error::{Error, Result, bail};

/// Reads one input. Its sampler object stands in for the texture's own parameters, which may want mipmaps.
pub(super) struct ImageReader {
    gl: Rc<Gl>,
    sampler: glow::Sampler,
    pub source: Option<ImageSource>,
}

impl ImageReader {
    pub fn new(gl: &Rc<Gl>, external: bool) -> Result<Self> {
        if external && !gl.capabilities.external_textures {
            bail!(Unsupported, "an external texture needs OpenGL ES with GL_OES_EGL_image_external_essl3");
        }
        let sampler = unsafe { gl.create_sampler() }.map_err(Error::Gl)?;
        let filter = if external { glow::LINEAR } else { glow::NEAREST };
        for (name, value) in [
            (glow::TEXTURE_MIN_FILTER, filter),
            (glow::TEXTURE_MAG_FILTER, filter),
            (glow::TEXTURE_WRAP_S, glow::CLAMP_TO_EDGE),
            (glow::TEXTURE_WRAP_T, glow::CLAMP_TO_EDGE),
        ] {
            unsafe { gl.sampler_parameter_i32(sampler, name, value as i32) };
        }
        Ok(Self { gl: gl.clone(), sampler, source: None })
    }

    /// Gives the current program the texture.
    pub fn bind(&self, unit: usize, uniforms: &Uniforms) -> Result<()> {
        let gl = &self.gl;
        let Some(source) = &self.source else { bail!(InvalidInput, "the network has not been given a texture yet") };
        let kind = if source.external { TEXTURE_EXTERNAL_OES } else { glow::TEXTURE_2D };
        // OpenGL ES would make a texture of an unknown name, and the model would see black. WebGL has no names.
        if !cfg!(target_arch = "wasm32") && !unsafe { gl.is_texture(source.texture) } {
            bail!(InvalidInput, "the source {:?} is not a texture of this context", source.texture);
        }
        gl.bind_unit(unit, kind, source.texture);
        unsafe {
            gl.bind_sampler(unit as u32, Some(self.sampler));
            gl.uniform_4_f32_slice(uniforms.image.as_ref(), source.params().as_flattened());
        }
        Ok(())
    }

    pub fn unbind(&self, unit: usize) {
        unsafe { self.gl.bind_sampler(unit as u32, None) };
    }
}

impl Drop for ImageReader {
    fn drop(&mut self) {
        self.gl.release(|gl| unsafe { gl.delete_sampler(self.sampler) });
    }
}

/// Draws with the current program, for an output of this width and height. `spare` has no attachment before or after.
pub(super) fn draw(
    gl: &Gl,
    spare: &Framebuffer,
    target: &ImageTarget,
    picture: [usize; 2],
    uniforms: &Uniforms,
) -> Result<()> {
    let [x, y, width, height] = target.viewport();
    let [widest, tallest] = gl.capabilities.viewport;
    if width > widest || height > tallest {
        bail!(TooLarge, "the target is {width}x{height}, and this device draws at most {widest}x{tallest}");
    }
    let attach = |texture| unsafe {
        gl.framebuffer_texture_2d(glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0, glow::TEXTURE_2D, texture, 0)
    };
    match target.surface {
        Surface::Framebuffer(framebuffer) => unsafe { gl.bind_framebuffer(glow::FRAMEBUFFER, framebuffer) },
        Surface::Texture(texture) => {
            spare.bind();
            attach(Some(texture));
        }
    }
    // In a browser the question waits for the GPU's process, so the npm package asks it once for each texture.
    let is_complete = cfg!(target_arch = "wasm32")
        || unsafe { gl.check_framebuffer_status(glow::FRAMEBUFFER) } == glow::FRAMEBUFFER_COMPLETE;
    let encodes = target.linear && gl.capabilities.srgb_switch;
    if is_complete {
        unsafe {
            gl.uniform_4_f32_slice(uniforms.image.as_ref(), target.params(picture).as_flattened());
            gl.viewport(x, y, width, height);
            if encodes {
                gl.enable(glow::FRAMEBUFFER_SRGB);
            }
            gl.draw_arrays(glow::TRIANGLES, 0, 3);
            if encodes {
                gl.disable(glow::FRAMEBUFFER_SRGB);
            }
        }
    }
    if let Surface::Texture(_) = target.surface {
        // An attachment would keep the texture's memory after the host has deleted it.
        attach(None);
    }
    if !is_complete {
        bail!(InvalidInput, "the target {:?} has no storage, or a format that cannot be drawn to", target.surface);
    }
    Ok(())
}
