//! The textures that a frame from host memory is uploaded to.

use std::rc::Rc;

use glow::PixelUnpackData;

use super::texture_2d::{Texel, Texture2d};
#[cfg(not(target_arch = "wasm32"))]
use super::upload_buffer::UploadBuffer;
use super::{Gl, ImageSource};
use crate::base::error::{Result, bail};
use crate::picture::{Frame, PixelFormat};

/// A texture name for planning only. No texture has it, so no run may be given it.
pub(super) fn placeholder_texture() -> glow::Texture {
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
    planes: Vec<Texture2d>,
    #[cfg(not(target_arch = "wasm32"))]
    buffer: Option<UploadBuffer>,
}

impl FrameTextures {
    pub fn new(gl: &Rc<Gl>, format: PixelFormat, size: [u32; 2]) -> Result<Self> {
        Self::check_size(gl, format, size)?;
        gl.enter(|| {
            let planes =
                format.planes(size).into_iter().map(|plane| Texture2d::new(gl, plane.size, Texel::of_source(format)));
            Ok(Self {
                gl: gl.clone(),
                format,
                size,
                planes: planes.collect::<Result<_>>()?,
                #[cfg(not(target_arch = "wasm32"))]
                buffer: UploadBuffer::if_faster(gl, Self::bytes(format, size))?,
            })
        })
    }

    pub fn check_size(gl: &Gl, format: PixelFormat, [width, height]: [u32; 2]) -> Result<()> {
        let longest =
            gl.capabilities.viewport.iter().fold(gl.capabilities.limits.texture_size, |a, &b| a.min(b as usize));
        if width.max(height) as usize > longest || Self::bytes(format, [width, height]) > i32::MAX as u64 / 2 {
            bail!(
                TooLarge,
                "a picture of {width}x{height} is too large for this device, whose longest side is {longest}"
            );
        }
        Ok(())
    }

    /// The GPU memory that the textures for such a frame take.
    fn bytes(format: PixelFormat, size: [u32; 2]) -> u64 {
        format.planes(size).iter().map(|plane| Texel::of_source(format).bytes(plane.size)).sum()
    }

    /// [`Self::bytes`], and the pixel buffer's if this device uploads through one.
    #[cfg_attr(target_arch = "wasm32", allow(unused_variables))]
    pub fn bytes_with_buffer(gl: &Gl, format: PixelFormat, size: [u32; 2]) -> u64 {
        let bytes = Self::bytes(format, size);
        #[cfg(not(target_arch = "wasm32"))]
        if UploadBuffer::is_faster(gl, bytes) {
            return 2 * bytes;
        }
        bytes
    }

    /// A placeholder source, for planning only. It names no textures, so no run may be given it.
    pub fn placeholder(format: PixelFormat, size: [u32; 2]) -> ImageSource {
        source_of(format, size, &[placeholder_texture(); 3])
    }

    /// The `earlier` textures if they are for such frames, and otherwise new ones.
    pub fn reused(earlier: Option<Self>, gl: &Rc<Gl>, format: PixelFormat, size: [u32; 2]) -> Result<Self> {
        let fitting = earlier.filter(|textures| (textures.format, textures.size) == (format, size));
        fitting.map_or_else(|| Self::new(gl, format, size), Ok)
    }

    /// Uploads a frame. The source is valid for as long as these textures live.
    pub fn load(&self, frame: &Frame) -> Result<ImageSource> {
        if (frame.format(), frame.size()) != (self.format, self.size) {
            bail!(InvalidInput, "{frame:?} does not fit the textures that were made for it");
        }
        self.gl.enter(|| {
            if self.format.is_deep() {
                let components = frame.bytes().chunks_exact(self.format.component_bytes());
                let floats: Vec<f32> = components.map(|component| self.format.decode(component)).collect();
                self.fill(bytemuck::cast_slice(&floats))
            } else {
                self.fill(frame.bytes())
            }
        })
    }

    /// [`Self::load`] for textures of four bytes a pixel, which `write` provides.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn load_written(&self, write: impl FnOnce(&mut [u8])) -> Result<ImageSource> {
        self.gl.enter(|| {
            if let Some(buffer) = self.idle_buffer() {
                return self.fill_through(buffer, write);
            }
            let mut bytes = vec![0; Self::bytes(self.format, self.size) as usize];
            write(&mut bytes);
            self.fill(&bytes)
        })
    }

    /// `bytes` has the planes one after another.
    fn fill(&self, bytes: &[u8]) -> Result<ImageSource> {
        #[cfg(not(target_arch = "wasm32"))]
        if let Some(buffer) = self.idle_buffer() {
            return self.fill_through(buffer, |mapped| crate::base::parallel_copy::copy(mapped, bytes));
        }
        for (texture, plane) in self.planes.iter().zip(self.format.planes(self.size)) {
            texture.fill(PixelUnpackData::Slice(Some(&bytes[plane.offset..][..texture.bytes() as usize])));
        }
        Ok(self.source())
    }

    #[cfg(not(target_arch = "wasm32"))]
    fn idle_buffer(&self) -> Option<&UploadBuffer> {
        self.buffer.as_ref().filter(|buffer| buffer.is_idle())
    }

    #[cfg(not(target_arch = "wasm32"))]
    fn fill_through(&self, buffer: &UploadBuffer, write: impl FnOnce(&mut [u8])) -> Result<ImageSource> {
        buffer.upload(&self.gl, write, || {
            for (texture, plane) in self.planes.iter().zip(self.format.planes(self.size)) {
                texture.fill(PixelUnpackData::BufferOffset(plane.offset as u32));
            }
        })?;
        Ok(self.source())
    }

    fn source(&self) -> ImageSource {
        source_of(self.format, self.size, &Vec::from_iter(self.planes.iter().map(|texture| texture.handle)))
    }
}

fn source_of(format: PixelFormat, [width, height]: [u32; 2], planes: &[glow::Texture]) -> ImageSource {
    match format {
        PixelFormat::I420(yuv) => unsafe { ImageSource::i420([0, 1, 2].map(|i| planes[i]), width, height, yuv) },
        _ => unsafe { ImageSource::texture(planes[0], width, height) },
    }
}
