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
pub(super) struct Pages {
    texture: Rc<Texture>,
    layers: Vec<Framebuffer>,
}

impl Pages {
    pub fn new(gl: &Rc<Gl>, texture: &Rc<Texture>) -> Result<Rc<Self>> {
        let layers = (0..texture.spec.layers).map(|layer| {
            let page = Framebuffer::new(gl, texture.handle, layer..layer + 1)?;
            // In a browser the check would block the page until the compiler is done. It is skipped there, since a pass
            // draws to the same layers and that framebuffer is checked later.
            let refusal = if cfg!(target_arch = "wasm32") { None } else { page.refusal(texture.spec)? };
            refusal.map_or(Ok(page), Err)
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
pub(super) type Loan = RefCell<Rc<Pages>>;

pub(super) struct Upload {
    texture: Rc<Texture>,
    /// A browser needs no buffer: it never waits for an upload, and Firefox warns about an upload from one.
    #[cfg(not(target_arch = "wasm32"))]
    buffer: Buffer,
    /// Set for an input that is carried as state, since the next plan may have to copy from it.
    pub pages: Option<Rc<Pages>>,
}

impl Upload {
    pub fn new(gl: &Rc<Gl>, texture: &Rc<Texture>, is_carried: bool) -> Result<Self> {
        Ok(Self {
            texture: texture.clone(),
            #[cfg(not(target_arch = "wasm32"))]
            buffer: Buffer::empty(gl, glow::PIXEL_UNPACK_BUFFER, texture.spec.bytes(), glow::STREAM_DRAW)?,
            pages: is_carried.then(|| Pages::new(gl, texture)).transpose()?,
        })
    }

    #[cfg(target_arch = "wasm32")]
    pub fn send(&self, _: &Gl, words: &[u32]) {
        // The elements may end before the texture does.
        let spec = self.texture.spec;
        let mut texels = std::borrow::Cow::Borrowed(words);
        let count = spec.width * spec.height * spec.layers * 4;
        if words.len() != count {
            texels.to_mut().resize(count, 0);
        }
        self.texture.fill(Some(&texels));
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub fn send(&self, gl: &Gl, words: &[u32]) {
        self.buffer.bound(glow::PIXEL_UNPACK_BUFFER, || {
            unsafe { gl.buffer_sub_data_u8_slice(glow::PIXEL_UNPACK_BUFFER, 0, bytemuck::cast_slice(words)) };
            self.texture.fill(None);
        });
    }

    /// Copies another texture's elements to this input, on the GPU.
    pub fn copy(&self, gl: &Gl, from: &Pages) {
        if !Rc::ptr_eq(&from.texture, &self.texture) {
            from.copy_to(gl, &self.texture);
        }
    }
}

pub(super) struct Download {
    pages: Rc<Pages>,
    lent: Cell<Weak<Loan>>,
    buffer: Buffer,
    /// The last result. Its memory is reused once the caller has dropped it, because faulting in new pages takes longer
    /// than the transfer.
    last: Cell<Option<Tensor>>,
}

impl Download {
    pub fn new(gl: &Rc<Gl>, texture: &Rc<Texture>) -> Result<Self> {
        let pages = Pages::new(gl, texture)?;
        let buffer = Buffer::empty(gl, glow::PIXEL_PACK_BUFFER, texture.spec.bytes(), glow::STREAM_READ)?;
        Ok(Self { pages, lent: Cell::default(), buffer, last: Cell::new(None) })
    }

    pub fn lend(&self) -> Rc<Loan> {
        let loan = Rc::new(Loan::new(self.pages.clone()));
        self.lent.set(Rc::downgrade(&loan));
        loan
    }

    /// If the latest shared output is still held, moves it to a texture of its own.
    pub fn save_if_lent(&self, gl: &Rc<Gl>) -> Result<()> {
        if let Some(loan) = self.lent.take().upgrade() {
            let copy = Rc::new(Texture::new(gl, self.pages.texture.spec)?);
            self.pages.copy_to(gl, &copy);
            loan.replace(Pages::new(gl, &copy)?);
        }
        Ok(())
    }

    pub fn start(&self, gl: &Gl) {
        let spec = self.pages.texture.spec;
        let (_, format, kind) = formats(spec.format);
        self.buffer.take_pixels(|| {
            for (index, page) in self.pages.layers.iter().enumerate() {
                let offset = PixelPackData::BufferOffset((index * spec.width * spec.height * 16) as u32);
                page.bind();
                unsafe { gl.read_pixels(0, 0, spec.width as i32, spec.height as i32, format, kind, offset) };
            }
        });
    }

    pub fn receive(&self, dtype: DType, shape: &[usize]) -> Result<Tensor> {
        let spare = self.last.take().and_then(Tensor::into_spare_words).unwrap_or_default();
        let tensor = Tensor::from_words(dtype, shape, self.buffer.read(shape.iter().product(), spare)?)?;
        self.last.set(Some(tensor.clone()));
        Ok(tensor)
    }
}
