//! A texture for a custom kernel.

use std::rc::Rc;

use glow::{HasContext, PixelPackData, PixelUnpackData};

use crate::base::error::{Error, Result, bail};
use crate::base::tensor::{DType, Tensor, element_count};
use crate::gl::framebuffer::Framebuffer;
use crate::gl::texture::formats;
use crate::gl::{Device, Gl};
use crate::plan;

/// The kind and size of a texture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extent {
    /// A 2D texture: width and height.
    Plane([usize; 2]),
    /// A 3D texture: width, height and depth.
    Volume([usize; 3]),
    /// A 2D array texture: width, height and layers.
    Array([usize; 3]),
}

/// What a texel holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Four floats.
    Rgba32F,
    /// Four half floats.
    Rgba16F,
    /// Four unsigned integers, which every device can draw to.
    Rgba32Ui,
}

/// A texture that a kernel samples, draws to, or uses as an image. It is not filtered, and clamps at its edges.
pub struct Texture {
    pub(super) gl: Rc<Gl>,
    handle: glow::Texture,
    pub(super) target: u32,
    pub(super) size: [i32; 3],
    pub(super) format: Format,
}

impl Texture {
    /// A texture full of zeros.
    pub fn new(device: &Device, extent: Extent, format: Format) -> Result<Self> {
        let (gl, limits) = (&device.gl, device.limits());
        gl.enter(|| {
            let (target, size, most) = match extent {
                Extent::Plane([width, height]) => (glow::TEXTURE_2D, [width, height, 1], [limits.texture_size; 3]),
                Extent::Array(size) => {
                    (glow::TEXTURE_2D_ARRAY, size, [limits.texture_size, limits.texture_size, limits.array_layers])
                }
                Extent::Volume(size) => {
                    (glow::TEXTURE_3D, size, [unsafe { gl.get_parameter_i32(glow::MAX_3D_TEXTURE_SIZE) } as usize; 3])
                }
            };
            if size.contains(&0) {
                bail!(InvalidInput, "a texture cannot be empty, as {extent:?} is");
            }
            if size.iter().zip(most).any(|(&side, most)| side > most) {
                bail!(TooLarge, "{extent:?} is past the device's limit of {most:?}");
            }
            let count = element_count(&[size[2], size[1], size[0], 4])?;
            let handle = unsafe { gl.create_texture() }.map_err(Error::Gl)?;
            let texture = Self { gl: gl.clone(), handle, target, size: size.map(|side| side as i32), format };
            texture.allocate();
            gl.check(format_args!("making a texture of {extent:?}"))?;
            texture.upload(&vec![0; count]);
            Ok(texture)
        })
    }

    /// Replaces the contents with a tensor of four elements for each texel, in the order of [`Self::read`].
    pub fn write(&self, texels: &Tensor) -> Result<()> {
        if texels.len() != self.shape().iter().product::<usize>() {
            bail!(InvalidInput, "the texture holds {:?}, but was given {:?}", self.shape(), texels.shape());
        }
        self.gl.enter(|| texels.cast(self.dtype()).words().map(|words| self.upload(&words)))
    }

    /// The contents as `[depth or layers, height, width, 4]`, in float32 or uint32. It waits for the GPU.
    ///
    /// The device must be able to render to the format; see [`Limits`](crate::Limits).
    pub fn read(&self) -> Result<Tensor> {
        let (gl, [width, height, _], (_, format, kind)) = (&self.gl, self.size, self.formats());
        let mut words = vec![0; self.shape().iter().product()];
        gl.enter(|| {
            let framebuffer = Framebuffer::empty(gl)?;
            for (layer, words) in words.chunks_mut(width as usize * height as usize * 4).enumerate() {
                attach(gl, &framebuffer, &[(self, layer)])?;
                let pixels = PixelPackData::Slice(Some(bytemuck::cast_slice_mut(words)));
                unsafe { gl.read_pixels(0, 0, width, height, format, kind, pixels) };
            }
            Ok(())
        })?;
        Tensor::from_words(self.dtype(), &self.shape(), words)
    }

    /// The GL texture, for an [`ImageSource`](crate::ImageSource) or for your own drawing. It is deleted when this
    /// `Texture` is dropped.
    pub fn handle(&self) -> glow::Texture {
        self.handle
    }

    fn shape(&self) -> [usize; 4] {
        [self.size[2], self.size[1], self.size[0], 4].map(|extent| extent as usize)
    }

    fn dtype(&self) -> DType {
        if self.format == Format::Rgba32Ui { DType::U32 } else { DType::F32 }
    }

    pub(super) fn formats(&self) -> (u32, u32, u32) {
        formats(match self.format {
            Format::Rgba32F => plan::Format::F32,
            Format::Rgba16F => plan::Format::F16,
            Format::Rgba32Ui => plan::Format::Bits,
        })
    }

    fn allocate(&self) {
        let (gl, target, [width, height, depth]) = (&self.gl, self.target, self.size);
        let ((internal, format, kind), nothing) = (self.formats(), PixelUnpackData::Slice(None));
        gl.bind_unit(0, target, self.handle);
        unsafe {
            match (target == glow::TEXTURE_2D, gl.capabilities.texture_storage) {
                (true, true) => gl.tex_storage_2d(target, 1, internal, width, height),
                (false, true) => gl.tex_storage_3d(target, 1, internal, width, height, depth),
                (true, false) => gl.tex_image_2d(target, 0, internal as i32, width, height, 0, format, kind, nothing),
                _ => gl.tex_image_3d(target, 0, internal as i32, width, height, depth, 0, format, kind, nothing),
            }
            for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
                gl.tex_parameter_i32(target, filter, glow::NEAREST as i32);
            }
            for wrap in [glow::TEXTURE_WRAP_S, glow::TEXTURE_WRAP_T, glow::TEXTURE_WRAP_R] {
                gl.tex_parameter_i32(target, wrap, glow::CLAMP_TO_EDGE as i32);
            }
        }
    }

    /// There must be four words for each texel.
    fn upload(&self, words: &[u32]) {
        let (gl, target, [width, height, depth]) = (&self.gl, self.target, self.size);
        let ((_, format, kind), texels) = (self.formats(), PixelUnpackData::Slice(Some(bytemuck::cast_slice(words))));
        gl.bind_unit(0, target, self.handle);
        if target == glow::TEXTURE_2D {
            unsafe { gl.tex_sub_image_2d(target, 0, 0, 0, width, height, format, kind, texels) };
        } else {
            unsafe { gl.tex_sub_image_3d(target, 0, 0, 0, 0, width, height, depth, format, kind, texels) };
        }
    }
}

/// Binds a framebuffer with a layer of a texture for each output.
pub(super) fn attach(gl: &Gl, framebuffer: &Framebuffer, targets: &[(&Texture, usize)]) -> Result<()> {
    framebuffer.bind();
    let attachments: Vec<u32> = (glow::COLOR_ATTACHMENT0..).take(targets.len()).collect();
    for (&attachment, &(texture, layer)) in attachments.iter().zip(targets) {
        let handle = Some(texture.handle);
        if texture.target == glow::TEXTURE_2D {
            unsafe { gl.framebuffer_texture_2d(glow::FRAMEBUFFER, attachment, glow::TEXTURE_2D, handle, 0) };
        } else {
            unsafe { gl.framebuffer_texture_layer(glow::FRAMEBUFFER, attachment, handle, 0, layer as i32) };
        }
    }
    unsafe { gl.draw_buffers(&attachments) };
    if unsafe { gl.check_framebuffer_status(glow::FRAMEBUFFER) } != glow::FRAMEBUFFER_COMPLETE {
        let formats: Vec<Format> = targets.iter().map(|(texture, _)| texture.format).collect();
        bail!(Unsupported, "this device cannot draw to {formats:?}, or read that back; Rgba32Ui always works");
    }
    Ok(())
}

impl Drop for Texture {
    fn drop(&mut self) {
        self.gl.release(|gl| unsafe { gl.delete_texture(self.handle) });
    }
}

impl std::fmt::Debug for Texture {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Texture").field("size", &self.size).field("format", &self.format).finish_non_exhaustive()
    }
}
