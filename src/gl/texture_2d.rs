//! The 2D textures through which frames are uploaded and read back.

use std::rc::Rc;

use glow::{HasContext, PixelPackData, PixelUnpackData};

use super::Gl;
use crate::base::error::{Error, Result};
use crate::picture::PixelFormat;

/// A 2D texture's format.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Texel {
    Byte,
    FourBytes,
    /// Also used for 16-bit frames, since OpenGL ES has no normalised 16-bit format.
    FourFloats,
    /// The bits of four floats. Every device can render to integers, but not to floats.
    FourWords,
}

impl Texel {
    /// The format for the planes of an uploaded frame.
    pub fn of_source(format: PixelFormat) -> Self {
        match format {
            PixelFormat::I420(_) => Self::Byte,
            PixelFormat::Rgba => Self::FourBytes,
            PixelFormat::Rgba16 | PixelFormat::RgbaF32 => Self::FourFloats,
        }
    }

    /// The format for a picture that is drawn and then read back as a frame.
    pub fn of_result(format: PixelFormat) -> Self {
        if format.is_deep() { Self::FourWords } else { Self::FourBytes }
    }

    /// The memory of a texture of this size.
    pub fn bytes(self, [width, height]: [usize; 2]) -> u64 {
        let each = match self {
            Self::Byte => 1,
            Self::FourBytes => 4,
            Self::FourFloats | Self::FourWords => 16,
        };
        each * width as u64 * height as u64
    }

    /// OpenGL's internal format, and the format and the type of a transfer.
    fn formats(self) -> [u32; 3] {
        match self {
            Self::Byte => [glow::R8, glow::RED, glow::UNSIGNED_BYTE],
            Self::FourBytes => [glow::RGBA8, glow::RGBA, glow::UNSIGNED_BYTE],
            Self::FourFloats => [glow::RGBA32F, glow::RGBA, glow::FLOAT],
            Self::FourWords => [glow::RGBA32UI, glow::RGBA_INTEGER, glow::UNSIGNED_INT],
        }
    }
}

pub(super) struct Texture2d {
    gl: Rc<Gl>,
    pub handle: glow::Texture,
    pub size: [i32; 2],
    texel: Texel,
}

impl Texture2d {
    pub fn new(gl: &Rc<Gl>, size: [usize; 2], texel: Texel) -> Result<Self> {
        let (size @ [width, height], [internal, format, kind]) = (size.map(|side| side as i32), texel.formats());
        let texture = Self { gl: gl.clone(), handle: unsafe { gl.create_texture() }.map_err(Error::Gl)?, size, texel };
        texture.bind();
        unsafe {
            let nothing = PixelUnpackData::Slice(None);
            gl.tex_image_2d(glow::TEXTURE_2D, 0, internal as i32, width, height, 0, format, kind, nothing);
            gl.tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_MIN_FILTER, glow::NEAREST as i32);
        }
        gl.check(format_args!("making a texture of {width}x{height}")).map(|()| texture)
    }

    pub fn bytes(&self) -> u64 {
        self.texel.bytes(self.size.map(|side| side as usize))
    }

    pub fn bind(&self) {
        self.gl.bind_unit(0, glow::TEXTURE_2D, self.handle);
    }

    pub fn fill(&self, bytes: PixelUnpackData) {
        let (gl, [width, height], [_, format, kind]) = (&self.gl, self.size, self.texel.formats());
        self.bind();
        unsafe {
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            gl.tex_sub_image_2d(glow::TEXTURE_2D, 0, 0, 0, width, height, format, kind, bytes);
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 4);
        }
    }

    /// Copies the texture to the bound pixel buffer. It must be attached to the bound framebuffer.
    pub fn read(&self) {
        let ([width, height], [_, format, kind]) = (self.size, self.texel.formats());
        unsafe { self.gl.read_pixels(0, 0, width, height, format, kind, PixelPackData::BufferOffset(0)) };
    }
}

impl Drop for Texture2d {
    fn drop(&mut self) {
        self.gl.release(|gl| unsafe { gl.delete_texture(self.handle) });
    }
}
