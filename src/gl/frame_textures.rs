//! The textures that a frame from host memory is uploaded to.

use std::rc::Rc;

use glow::{HasContext, PixelUnpackData};

use super::{Gl, ImageSource};
use crate::error::{Error, Result, bail};
use crate::picture::{Frame, PixelFormat};

/// A name to plan with. It is no texture, and must not be given to a run.
pub(super) fn stand_in_texture() -> glow::Texture {
    #[cfg(target_arch = "wasm32")]
    return glow::Texture::default();
    #[cfg(not(target_arch = "wasm32"))]
    return glow::NativeTexture(std::num::NonZero::<u32>::MAX);
}

/// A texture for each plane of frames of one format and size.
pub(crate) struct FrameTextures {
    gl: Rc<Gl>,
    format: PixelFormat,
    size: [u32; 2],
    planes: Vec<Sheet>,
}

impl FrameTextures {
    pub fn new(gl: &Rc<Gl>, format: PixelFormat, size: [u32; 2]) -> Result<Self> {
        Self::check_size(gl, format, size)?;
        gl.enter(|| {
            let planes = format.planes(size).into_iter().map(|plane| Sheet::new(gl, plane.size, plane.sample_bytes));
            Ok(Self { gl: gl.clone(), format, size, planes: planes.collect::<Result<_>>()? })
        })
    }

    pub fn check_size(gl: &Gl, format: PixelFormat, [width, height]: [u32; 2]) -> Result<()> {
        let longest =
            gl.capabilities.viewport.iter().fold(gl.capabilities.limits.texture_size, |a, &b| a.min(b as usize));
        if width.max(height) as usize > longest || format.bytes(width, height) > i32::MAX as usize / 2 {
            bail!(
                TooLarge,
                "a picture of {width}x{height} is too large for this device, whose longest side is {longest}"
            );
        }
        Ok(())
    }

    /// A source to plan with. It names no textures, and must not be given to a run.
    pub fn stand_in(format: PixelFormat, size: [u32; 2]) -> ImageSource {
        source_of(format, size, &[stand_in_texture(); 3])
    }

    pub fn fits(&self, frame: &Frame) -> bool {
        (frame.format(), frame.size()) == (self.format, self.size)
    }

    /// Uploads a frame. The source lasts as long as these textures.
    pub fn load(&self, frame: &Frame) -> Result<ImageSource> {
        if !self.fits(frame) {
            bail!(InvalidInput, "{frame:?} does not fit the textures that were made for it");
        }
        self.gl.enter(|| {
            self.planes.iter().zip(frame.planes()).for_each(|(sheet, plane)| sheet.fill(&frame.bytes()[plane.bytes()]));
            let planes: Vec<_> = self.planes.iter().map(|sheet| sheet.handle).collect();
            Ok(source_of(self.format, self.size, &planes))
        })
    }
}

fn source_of(format: PixelFormat, [width, height]: [u32; 2], planes: &[glow::Texture]) -> ImageSource {
    match format {
        PixelFormat::Rgba => unsafe { ImageSource::texture(planes[0], width, height) },
        PixelFormat::I420(yuv) => unsafe { ImageSource::i420([0, 1, 2].map(|i| planes[i]), width, height, yuv) },
    }
}

/// A 2D texture of one or four bytes a texel.
pub(super) struct Sheet {
    gl: Rc<Gl>,
    pub handle: glow::Texture,
    pub size: [i32; 2],
    format: u32,
}

impl Sheet {
    pub fn new(gl: &Rc<Gl>, size: [usize; 2], texel_bytes: usize) -> Result<Self> {
        let (internal, format) = if texel_bytes == 1 { (glow::R8, glow::RED) } else { (glow::RGBA8, glow::RGBA) };
        let size @ [width, height] = size.map(|side| side as i32);
        let sheet = Self { gl: gl.clone(), handle: unsafe { gl.create_texture() }.map_err(Error::Gl)?, size, format };
        sheet.bind();
        unsafe {
            let nothing = PixelUnpackData::Slice(None);
            gl.tex_image_2d(
                glow::TEXTURE_2D,
                0,
                internal as i32,
                width,
                height,
                0,
                format,
                glow::UNSIGNED_BYTE,
                nothing,
            );
            gl.tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_MIN_FILTER, glow::NEAREST as i32);
        }
        gl.check(format_args!("making a texture of {width}x{height}")).map(|()| sheet)
    }

    pub fn bind(&self) {
        self.gl.bind_unit(0, glow::TEXTURE_2D, self.handle);
    }

    fn fill(&self, bytes: &[u8]) {
        let (gl, [width, height], bytes) = (&self.gl, self.size, PixelUnpackData::Slice(Some(bytes)));
        self.bind();
        unsafe {
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            gl.tex_sub_image_2d(glow::TEXTURE_2D, 0, 0, 0, width, height, self.format, glow::UNSIGNED_BYTE, bytes);
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 4);
        }
    }
}

impl Drop for Sheet {
    fn drop(&mut self) {
        self.gl.release(|gl| unsafe { gl.delete_texture(self.handle) });
    }
}
