//! The application's textures and framebuffers.

use std::num::NonZeroU32;

use glownet::glow::{NativeFramebuffer, NativeTexture};
use glownet::{ImageSource, ImageTarget};
use pyo3::prelude::*;

use crate::error::invalid;
use crate::executor::Executor;

/// A `glownet.Texture` or a `glownet.Framebuffer`. A name that is no live object gives an OpenGL error.
#[derive(FromPyObject)]
pub struct Surface {
    #[pyo3(attribute("_is_framebuffer"))]
    is_framebuffer: bool,
    name: u32,
    width: u32,
    height: u32,
    flipped: bool,
    linear_light: bool,
    premultiplied: bool,
}

impl Surface {
    /// On glownet's own context, the name would be that of one of its own objects.
    fn checked_name(&self, executor: &Executor) -> glownet::Result<Option<NonZeroU32>> {
        if !executor.is_shared() {
            return Err(invalid(
                "a texture needs the context that it belongs to; give device=glownet.Device.current()",
            ));
        }
        Ok(NonZeroU32::new(self.name))
    }

    fn texture(&self, executor: &Executor) -> glownet::Result<NativeTexture> {
        let name = self.checked_name(executor)?.filter(|_| !self.is_framebuffer);
        name.map(NativeTexture).ok_or_else(|| invalid("this must be a texture, with a name other than 0"))
    }

    pub fn source(&self, executor: &Executor) -> glownet::Result<ImageSource> {
        // SAFETY: the driver checks the name.
        let source = unsafe { ImageSource::texture(self.texture(executor)?, self.width, self.height) };
        Ok(source.flipped(self.flipped).linear_light(self.linear_light).premultiplied(self.premultiplied))
    }

    pub fn target(&self, executor: &Executor) -> glownet::Result<ImageTarget> {
        // SAFETY: the driver checks the name.
        let target = if self.is_framebuffer {
            let framebuffer = self.checked_name(executor)?.map(NativeFramebuffer);
            unsafe { ImageTarget::framebuffer(framebuffer, self.width, self.height) }
        } else {
            unsafe { ImageTarget::texture(self.texture(executor)?, self.width, self.height) }
        };
        Ok(target.flipped(self.flipped).linear_light(self.linear_light).premultiplied(self.premultiplied))
    }
}
