//! A framebuffer object on some layers of a texture.

use std::ops::Range;
use std::rc::Rc;

use glow::HasContext;

use super::Gl;
use crate::base::error::{Error, Result};
use crate::plan::{Format, TextureSpec};

pub(super) struct Framebuffer {
    gl: Rc<Gl>,
    handle: glow::Framebuffer,
}

impl Framebuffer {
    pub fn empty(gl: &Rc<Gl>) -> Result<Self> {
        Ok(Self { gl: gl.clone(), handle: unsafe { gl.create_framebuffer() }.map_err(Error::Gl)? })
    }

    pub fn new(gl: &Rc<Gl>, texture: glow::Texture, layers: Range<usize>) -> Result<Self> {
        let framebuffer = Self::empty(gl)?;
        framebuffer.bind();
        let attachments: Vec<u32> = (glow::COLOR_ATTACHMENT0..).take(layers.len()).collect();
        unsafe {
            for (&attachment, layer) in attachments.iter().zip(layers) {
                gl.framebuffer_texture_layer(glow::FRAMEBUFFER, attachment, Some(texture), 0, layer as i32);
            }
            gl.draw_buffers(&attachments);
        }
        Ok(framebuffer)
    }

    /// Why the driver cannot draw to this framebuffer, if it cannot. `spec` describes the attached texture.
    pub fn refusal(&self, spec: TextureSpec) -> Result<Option<Error>> {
        self.bind();
        let status = unsafe { self.gl.check_framebuffer_status(glow::FRAMEBUFFER) };
        if status == glow::FRAMEBUFFER_COMPLETE {
            return Ok(None);
        }
        self.gl.check("making a framebuffer")?;
        let TextureSpec { format, width, height, layers, .. } = spec;
        let target = format!("a {format:?} texture of {width}x{height}x{layers}");
        Ok(Some(Error::Gl(format!("the driver cannot render to {target} (status {status:#06x})"))))
    }

    /// Zeroes the attachments; the framebuffer must be bound. Invalidating them instead would lose the column of zeros
    /// that a texture may have for padding.
    pub fn clear(&self, format: Format, targets: usize) {
        for target in 0..targets as u32 {
            match format {
                Format::Bits => unsafe { self.gl.clear_buffer_u32_slice(glow::COLOR, target, &[0; 4]) },
                Format::F32 | Format::F16 => unsafe { self.gl.clear_buffer_f32_slice(glow::COLOR, target, &[0.0; 4]) },
            }
        }
    }

    /// Makes a level of a 2D texture, or nothing, the first attachment of the bound framebuffer.
    pub fn attach_2d(gl: &Gl, texture: Option<glow::Texture>, level: i32) {
        unsafe {
            gl.framebuffer_texture_2d(glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0, glow::TEXTURE_2D, texture, level)
        }
    }

    pub fn bind(&self) {
        unsafe { self.gl.bind_framebuffer(glow::FRAMEBUFFER, Some(self.handle)) }
    }
}

impl Drop for Framebuffer {
    fn drop(&mut self) {
        self.gl.release(|gl| unsafe { gl.delete_framebuffer(self.handle) });
    }
}
