//! Uploads and reads back a tensor's texture, through a pixel buffer so that neither direction has to wait.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use glow::{HasContext, PixelPackData};

use super::Gl;
use super::buffer::Buffer;
use super::framebuffer::Framebuffer;
use super::texture::{Texture, formats};
use crate::base::error::Result;
use crate::base::tensor::{DType, Tensor};

/// A texture with a framebuffer on each layer, so that it can be read.
pub(super) struct ReadableTexture {
    texture: Rc<Texture>,
    layers: Vec<Framebuffer>,
}

impl ReadableTexture {
    pub fn new(gl: &Rc<Gl>, texture: &Rc<Texture>) -> Result<Rc<Self>> {
        let layers = (0..texture.spec.layers).map(|layer| {
            let framebuffer = Framebuffer::new(gl, texture.handle, layer..layer + 1)?;
            // In a browser the check would block the page until the compiler is done. It is skipped there, since a pass
            // draws to the same layers and that framebuffer is checked later.
            let refusal = if cfg!(target_arch = "wasm32") { None } else { framebuffer.refusal(texture.spec)? };
            refusal.map_or(Ok(framebuffer), Err)
        });
        Ok(Rc::new(Self { texture: texture.clone(), layers: layers.collect::<Result<_>>()? }))
    }

    /// Copies the texels in row-major order. Both textures have the same width, but their heights may differ.
    fn copy_to(&self, gl: &Gl, texture: &Texture) {
        let (source, target) = (self.texture.spec, texture.spec);
        let run = source.height.min(target.height);
        let rows = (source.height * source.layers).min(target.height * target.layers);
        texture.bind(0);
        for row in (0..rows).step_by(run) {
            self.layers[row / source.height].bind();
            let [y, layer, from_y, width, height] =
                [row % target.height, row / target.height, row % source.height, target.width, run.min(rows - row)]
                    .map(|value| value as i32);
            unsafe { gl.copy_tex_sub_image_3d(glow::TEXTURE_2D_ARRAY, 0, 0, y, layer, 0, from_y, width, height) };
        }
    }
}

/// An output's texture, as later runs or stages hold it. It is swapped for a copy before it would be overwritten.
pub(super) type SharedOutput = RefCell<Rc<ReadableTexture>>;

pub(super) struct Upload {
    texture: Rc<Texture>,
    /// A browser needs no buffer: it never waits for an upload, and Firefox warns about an upload from one.
    #[cfg(not(target_arch = "wasm32"))]
    buffer: Buffer,
    /// Set for an input that is carried as state, since the next plan may have to copy from it.
    pub readable: Option<Rc<ReadableTexture>>,
}

impl Upload {
    pub fn new(gl: &Rc<Gl>, texture: &Rc<Texture>, is_carried: bool) -> Result<Self> {
        Ok(Self {
            texture: texture.clone(),
            #[cfg(not(target_arch = "wasm32"))]
            buffer: Buffer::empty(gl, glow::PIXEL_UNPACK_BUFFER, texture.spec.bytes(), glow::STREAM_DRAW)?,
            readable: is_carried.then(|| ReadableTexture::new(gl, texture)).transpose()?,
        })
    }

    #[cfg(target_arch = "wasm32")]
    pub fn send(&self, words: &[u32], _is_idle: bool) -> Result<()> {
        // The elements may end before the texture does.
        let spec = self.texture.spec;
        let mut texels = std::borrow::Cow::Borrowed(words);
        let count = spec.width * spec.height * spec.layers * 4;
        if words.len() != count {
            texels.to_mut().resize(count, 0);
        }
        self.texture.fill(Some(&texels));
        Ok(())
    }

    /// `is_idle` says that the GPU has finished the last upload.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn send(&self, words: &[u32], is_idle: bool) -> Result<()> {
        self.buffer.while_bound(glow::PIXEL_UNPACK_BUFFER, || {
            self.buffer.write(glow::PIXEL_UNPACK_BUFFER, bytemuck::cast_slice(words), is_idle)?;
            self.texture.fill(None);
            Ok(())
        })
    }

    /// Copies another texture's elements to this input, on the GPU.
    pub fn copy(&self, gl: &Gl, from: &ReadableTexture) {
        if !Rc::ptr_eq(&from.texture, &self.texture) {
            from.copy_to(gl, &self.texture);
        }
    }
}

pub(super) struct Download {
    readable: Rc<ReadableTexture>,
    latest_shared: Cell<Weak<SharedOutput>>,
    buffer: Buffer,
    #[cfg(not(target_arch = "wasm32"))]
    recycler: crate::base::tensor::Recycler,
}

impl Download {
    pub fn new(gl: &Rc<Gl>, texture: &Rc<Texture>) -> Result<Self> {
        let readable = ReadableTexture::new(gl, texture)?;
        let buffer = Buffer::empty(gl, glow::PIXEL_PACK_BUFFER, texture.spec.bytes(), glow::STREAM_READ)?;
        Ok(Self {
            readable,
            latest_shared: Cell::default(),
            buffer,
            #[cfg(not(target_arch = "wasm32"))]
            recycler: Default::default(),
        })
    }

    pub fn share(&self) -> Rc<SharedOutput> {
        let shared = Rc::new(SharedOutput::new(self.readable.clone()));
        self.latest_shared.set(Rc::downgrade(&shared));
        shared
    }

    /// If the latest shared output is still held, moves it to a texture of its own.
    pub fn copy_if_shared(&self, gl: &Rc<Gl>) -> Result<()> {
        if let Some(shared) = self.latest_shared.take().upgrade() {
            let copy = Rc::new(Texture::new(gl, self.readable.texture.spec)?);
            self.readable.copy_to(gl, &copy);
            shared.replace(ReadableTexture::new(gl, &copy)?);
        }
        Ok(())
    }

    pub fn start(&self, gl: &Gl) {
        let spec = self.readable.texture.spec;
        let (_, format, kind) = formats(spec.format);
        self.buffer.receive_pixels(|| {
            for (index, framebuffer) in self.readable.layers.iter().enumerate() {
                let offset = PixelPackData::BufferOffset((index * spec.width * spec.height * 16) as u32);
                framebuffer.bind();
                unsafe { gl.read_pixels(0, 0, spec.width as i32, spec.height as i32, format, kind, offset) };
            }
        });
    }

    #[cfg(target_arch = "wasm32")]
    pub fn receive(&self, dtype: DType, shape: &[usize]) -> Result<Tensor> {
        Tensor::from_words(dtype, shape, self.buffer.read(shape.iter().product(), Vec::new())?)
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub fn receive(&self, dtype: DType, shape: &[usize]) -> Result<Tensor> {
        let words = self.buffer.read(shape.iter().product(), self.recycler.take())?;
        let mut tensor = Tensor::from_words(dtype, shape, words)?;
        self.recycler.claim(&mut tensor);
        Ok(tensor)
    }
}
