//! A framebuffer object on some layers of a texture.

use std::ops::Range;
use std::rc::Rc;

use glow::HasContext;

use super::Gl;
use super::texture::Texture;
use crate::error::{Error, Result, bail};

pub(super) struct Framebuffer {
    gl: Rc<Gl>,
    handle: glow::Framebuffer,
}

impl Framebuffer {
    pub fn empty(gl: &Rc<Gl>) -> Result<Self> {
        Ok(Self { gl: gl.clone(), handle: unsafe { gl.create_framebuffer() }.map_err(Error::Gl)? })
    }

    pub fn new(gl: &Rc<Gl>, texture: &Texture, layers: Range<usize>) -> Result<Self> {
        let framebuffer = Self::empty(gl)?;
        framebuffer.bind();
        let attachments: Vec<u32> = (glow::COLOR_ATTACHMENT0..).take(layers.len()).collect();
        unsafe {
            for (&attachment, layer) in attachments.iter().zip(layers) {
                gl.framebuffer_texture_layer(glow::FRAMEBUFFER, attachment, Some(texture.handle), 0, layer as i32);
            }
            gl.draw_buffers(&attachments);
        }
        // A browser would stop the page until the compiler is done, so there the first run asks.
        if !cfg!(target_arch = "wasm32") {
            framebuffer.verify(texture)?;
        }
        Ok(framebuffer)
    }

    /// Whether the driver can draw to it. `texture` is what it was made on.
    pub fn verify(&self, texture: &Texture) -> Result<()> {
        self.bind();
        let status = unsafe { self.gl.check_framebuffer_status(glow::FRAMEBUFFER) };
        if status != glow::FRAMEBUFFER_COMPLETE {
            self.gl.check("making a framebuffer")?;
            bail!(Gl, "the driver cannot render to {:?} (status {status:#06x})", texture.spec);
        }
        Ok(())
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
