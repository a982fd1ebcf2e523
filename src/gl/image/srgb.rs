//! Finds out whether one of the host's textures or framebuffers has an sRGB format.
//!
//! A native driver answers without waiting for the GPU, so it is asked in every frame. That stays right when the host
//! gives a texture another format, or deletes it and gets the same name again.

use std::ops::RangeInclusive;
use std::rc::Rc;

use glow::HasContext;

use super::target::Surface;
use crate::base::error::Result;
use crate::gl::Gl;
use crate::gl::framebuffer::Framebuffer;

/// The internal formats that sampling decodes to linear light.
const SRGB_FORMATS: [RangeInclusive<u32>; 10] = [
    0x8c40..=0x8c4f, // SRGB8 and its kin, and S3TC
    0x8fbd..=0x8fbe, // SR8, SRG8
    0x8e8d..=0x8e8d, // BPTC
    0x88ee..=0x88ee, // ETC1
    0x9275..=0x9275, // ETC2, without alpha, with one bit of it and with eight
    0x9277..=0x9277,
    0x9279..=0x9279,
    0x93d0..=0x93e9, // ASTC
    0x8a54..=0x8a57, // PVRTC
    0x93f0..=0x93f1,
];

/// Queries the format of source textures.
pub(super) struct SourceProbe {
    /// OpenGL ES 3.0 and WebGL report a texture's colour encoding only while it is attached to a framebuffer.
    framebuffer: Option<Framebuffer>,
}

impl SourceProbe {
    pub fn new(gl: &Rc<Gl>) -> Result<Self> {
        let tells_formats = !cfg!(target_arch = "wasm32") && gl.capabilities.texture_level_queries;
        Ok(Self { framebuffer: (!tells_formats).then(|| Framebuffer::empty(gl)).transpose()? })
    }

    /// `texture` must be bound to the active unit's `TEXTURE_2D`, and `size` is the size that the host gave for it.
    /// This may change the framebuffer binding.
    pub fn is_srgb(&self, gl: &Gl, texture: glow::Texture, size: [u32; 2]) -> bool {
        cached(gl, texture, size, || unsafe {
            let level = gl.get_tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_BASE_LEVEL);
            let Some(framebuffer) = &self.framebuffer else {
                return cfg!(not(target_arch = "wasm32")) && has_srgb_format(gl, level);
            };
            framebuffer.bind();
            Framebuffer::attach_2d(gl, Some(texture), level);
            let is_srgb = is_srgb_attachment(gl, glow::COLOR_ATTACHMENT0);
            Framebuffer::attach_2d(gl, None, 0);
            is_srgb
        })
    }
}

fn has_srgb_format(gl: &Gl, level: i32) -> bool {
    let format = unsafe { gl.get_tex_level_parameter_i32(glow::TEXTURE_2D, level, glow::TEXTURE_INTERNAL_FORMAT) };
    SRGB_FORMATS.iter().any(|formats| formats.contains(&(format as u32)))
}

/// Whether the driver converts writes to the bound target to sRGB, with no `FRAMEBUFFER_SRGB` to turn that off.
pub(super) fn is_encoded_on_write(gl: &Gl, surface: Surface, size: [u32; 2]) -> bool {
    if gl.capabilities.srgb_switch {
        return false;
    }
    match surface {
        Surface::Texture(texture) => cached(gl, texture, size, || is_srgb_attachment(gl, glow::COLOR_ATTACHMENT0)),
        #[cfg(target_arch = "wasm32")]
        Surface::Framebuffer(None) => gl.webgl.as_ref().is_some_and(is_srgb_canvas),
        Surface::Framebuffer(framebuffer) => {
            let attachment =
                framebuffer.map_or(glow::BACK, |_| unsafe { gl.get_parameter_i32(glow::DRAW_BUFFER0) } as u32);
            let kind = || attachment_parameter(gl, attachment, glow::FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE);
            attachment != glow::NONE && kind() != glow::NONE && is_srgb_attachment(gl, attachment)
        }
    }
}

fn attachment_parameter(gl: &Gl, attachment: u32, name: u32) -> u32 {
    unsafe { gl.get_framebuffer_attachment_parameter_i32(glow::FRAMEBUFFER, attachment, name) as u32 }
}

fn is_srgb_attachment(gl: &Gl, attachment: u32) -> bool {
    attachment_parameter(gl, attachment, glow::FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING) == glow::SRGB
}

#[cfg(not(target_arch = "wasm32"))]
fn cached(_: &Gl, _: glow::Texture, _: [u32; 2], ask: impl FnOnce() -> bool) -> bool {
    ask()
}

/// Caches the answer of `ask`, because in a browser the query waits for the GPU process. The answer is reused while the
/// texture keeps its size; a new texture is always a new object in WebGL. With state saving on, each call waits for
/// that process anyway, so the query is repeated.
#[cfg(target_arch = "wasm32")]
fn cached(gl: &Gl, texture: glow::Texture, [width, height]: [u32; 2], ask: impl FnOnce() -> bool) -> bool {
    let Some(texture) = gl.as_web_gl_texture(texture) else { return false };
    // The entry is one number: its magnitude encodes the size, and its sign the answer.
    let size = f64::from(width) * 1e6 + f64::from(height);
    let known = gl.srgb_textures.get(&texture).as_f64().filter(|known| known.abs() == size && !gl.saves_state());
    let is_srgb = known.map_or_else(ask, |known| known > 0.0);
    gl.srgb_textures.set(&texture, &(if is_srgb { size } else { -size }).into());
    is_srgb
}

/// Whether `drawingBufferStorage` has given the canvas an sRGB format. This query does not wait.
#[cfg(target_arch = "wasm32")]
fn is_srgb_canvas(webgl: &web_sys::WebGl2RenderingContext) -> bool {
    let format = web_sys::js_sys::Reflect::get(webgl, &"drawingBufferFormat".into()).unwrap_or_default();
    format.as_f64() == Some(glow::SRGB8_ALPHA8.into())
}
