//! Binds the host's textures as inputs, and draws outputs to its targets. The host can pass a different texture in each
//! frame without any GL object being made.

use std::rc::Rc;

use glow::HasContext;

use super::srgb::{self, SourceProbe};
use super::target::Surface;
use super::{ImageSource, ImageTarget};
use crate::base::error::{Error, Result, bail};
use crate::gl::Gl;
use crate::gl::framebuffer::Framebuffer;
use crate::gl::host::TEXTURE_EXTERNAL_OES;
use crate::gl::program::Uniforms;
use crate::picture::{Mapping, Planes};
use crate::plan::Picture;

/// Binds the textures of one input. Its sampler object overrides their own parameters, which may need mipmaps.
pub(in crate::gl) struct ImageReader {
    gl: Rc<Gl>,
    sampler: glow::Sampler,
    planes: Planes,
    /// Detects an sRGB format. Only a plain 2D texture can be queried for that.
    probe: Option<SourceProbe>,
    pub source: Option<(ImageSource, Mapping)>,
}

impl ImageReader {
    pub fn new(gl: &Rc<Gl>, planes: Planes) -> Result<Self> {
        let external = planes == Planes::External;
        if external && !gl.capabilities.external_textures {
            bail!(Unsupported, "an external texture needs OpenGL ES with GL_OES_EGL_image_external_essl3");
        }
        let probe = (planes == Planes::Rgba).then(|| SourceProbe::new(gl)).transpose()?;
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
        Ok(Self { gl: gl.clone(), sampler, planes, probe, source: None })
    }

    /// Binds the source's textures from `first_unit` on, and sets the current program's uniforms for them. It may
    /// change the framebuffer binding.
    pub fn bind(&self, first_unit: usize, uniforms: &Uniforms) -> Result<()> {
        let Some((source, mapping)) = &self.source else {
            bail!(InvalidInput, "the network has not been given a texture yet")
        };
        let params = self.bind_textures(source, first_unit)?.params(mapping);
        unsafe { self.gl.uniform_4_f32_slice(uniforms.image.as_ref(), params.as_flattened()) };
        Ok(())
    }

    /// Binds a target's backdrop. Returns the target with the backdrop marked as linear light if its format is sRGB.
    pub fn bind_backdrop(&self, target: &ImageTarget, unit: usize) -> Result<ImageTarget> {
        let Some(backdrop) = target.shown_backdrop() else { bail!(InvalidInput, "the target has no backdrop") };
        if target.surface == Surface::Texture(backdrop.textures()[0]) {
            bail!(InvalidInput, "a cutout cannot be drawn to its own backdrop");
        }
        Ok(target.backdrop(self.bind_textures(&backdrop, unit)?))
    }

    /// Binds a source's textures. Returns the source, marked as linear light if its format is sRGB.
    fn bind_textures(&self, source: &ImageSource, first_unit: usize) -> Result<ImageSource> {
        let gl = &self.gl;
        // Binding an unknown name in OpenGL ES makes an empty texture, so the model would see black. WebGL cannot have
        // an unknown name.
        let is_unknown =
            |texture: &&glow::Texture| !cfg!(target_arch = "wasm32") && !unsafe { gl.is_texture(**texture) };
        if let Some(texture) = source.textures().iter().find(is_unknown) {
            bail!(InvalidInput, "the source {texture:?} is not a texture of this context");
        }
        let kind = if self.planes == Planes::External { TEXTURE_EXTERNAL_OES } else { glow::TEXTURE_2D };
        for (unit, &texture) in (first_unit..).zip(source.textures()) {
            gl.bind_unit(unit, kind, texture);
            unsafe { gl.bind_sampler(unit as u32, Some(self.sampler)) };
        }
        let is_srgb = |probe: &SourceProbe| probe.is_srgb(gl, source.textures()[0], source.framing.size);
        Ok(source.linear_light(source.linear || self.probe.as_ref().is_some_and(is_srgb)))
    }

    pub fn units(&self) -> usize {
        self.planes.count()
    }

    pub fn unbind(&self, first_unit: usize) {
        (first_unit..first_unit + self.units()).for_each(|unit| unsafe { self.gl.bind_sampler(unit as u32, None) });
    }

    /// A draw cannot read the texture that it writes.
    pub fn check_source_is_not(&self, target: &ImageTarget) -> Result<()> {
        let textures = self.source.iter().flat_map(|(source, _)| source.textures());
        if textures.map(|&texture| Surface::Texture(texture)).any(|surface| surface == target.surface) {
            bail!(InvalidInput, "a cutout cannot be drawn to its own source");
        }
        Ok(())
    }
}

impl Drop for ImageReader {
    fn drop(&mut self) {
        self.gl.release(|gl| unsafe { gl.delete_sampler(self.sampler) });
    }
}

/// Draws an output to its target with the current program. A texture is attached to `framebuffer` only meanwhile.
pub(in crate::gl) fn draw(
    gl: &Gl,
    framebuffer: &Framebuffer,
    target: &ImageTarget,
    picture: &Picture,
    mapping: Option<&Mapping>,
    uniforms: &Uniforms,
) -> Result<()> {
    let [_, _, width, height] = target.viewport();
    let [widest, tallest] = gl.capabilities.viewport;
    if width > widest || height > tallest {
        bail!(TooLarge, "the target is {width}x{height}, and this device draws at most {widest}x{tallest}");
    }
    match target.surface {
        Surface::Framebuffer(handle) => unsafe { gl.bind_framebuffer(glow::FRAMEBUFFER, handle) },
        Surface::Texture(texture) => {
            framebuffer.bind();
            Framebuffer::attach_2d(gl, Some(texture), 0);
        }
    }
    // In a browser this query waits for the GPU process, so the npm package makes it instead, once for each texture.
    let is_complete = cfg!(target_arch = "wasm32")
        || unsafe { gl.check_framebuffer_status(glow::FRAMEBUFFER) } == glow::FRAMEBUFFER_COMPLETE;
    let drawn = is_complete.then(|| draw_to_bound(gl, target, picture, mapping, uniforms));
    if let Surface::Texture(_) = target.surface {
        // An attachment would keep the texture's memory after the host has deleted it.
        Framebuffer::attach_2d(gl, None, 0);
    }
    let Some(drawn) = drawn else {
        bail!(InvalidInput, "the target {:?} has no storage, or a format that cannot be drawn to", target.surface);
    };
    drawn
}

/// Draws to the bound framebuffer. A target of an sRGB format must end up holding the model's sRGB values. They are
/// written unchanged if the driver's encoding can be turned off, and otherwise the shader decodes them first.
fn draw_to_bound(
    gl: &Gl,
    target: &ImageTarget,
    picture: &Picture,
    mapping: Option<&Mapping>,
    uniforms: &Uniforms,
) -> Result<()> {
    let is_linear =
        target.linear || target.frame.is_none() && srgb::is_encoded_on_write(gl, target.surface, target.size);
    let params = target.linear_light(is_linear).params(picture, mapping)?;
    let encodes = is_linear && gl.capabilities.srgb_switch;
    gl.set_viewport(target.viewport());
    unsafe {
        gl.uniform_4_f32_slice(uniforms.draw.as_ref(), params.as_flattened());
        if encodes {
            gl.enable(glow::FRAMEBUFFER_SRGB);
        }
        gl.draw_arrays(glow::TRIANGLES, 0, 3);
        if encodes {
            gl.disable(glow::FRAMEBUFFER_SRGB);
        }
    }
    Ok(())
}
