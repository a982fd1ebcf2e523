//! Pictures in host memory, and what a processor is to do with them.

use std::ffi::{c_char, c_void};
use std::ptr::null;

use super::encoding::{GlownetEncoding, yuv, yuv_number};
use super::paint::GlownetPaint;
use super::settings::fit;
use super::{array, check_reserved, choice, text};
use crate::base::error::Result;
use crate::{Frame, PixelFormat, Recipe};

/// The values of `format`.
#[repr(C)]
#[allow(dead_code)]
pub enum GlownetPixelFormat {
    /// Four bytes for each pixel: red, green, blue and alpha, not premultiplied.
    Rgba = 0,
    /// A plane of Y, then planes of U and of V with half its width and height, rounded up.
    I420,
    /// Four little-endian 16-bit integers for each pixel.
    Rgba16,
    /// Four floats for each pixel, with 1 for white.
    RgbaF32,
}

/// A view of a picture, with its top row first and no gaps between rows.
#[derive(Default)]
#[repr(C)]
pub struct GlownetFrame {
    /// A `GlownetPixelFormat`.
    pub format: u32,
    /// For I420, a `GlownetYuv`.
    pub yuv: u32,
    pub width: u32,
    pub height: u32,
    pub data: *const c_void,
    /// The size of `data`.
    pub bytes: usize,
    /// For later versions. It must be all zeros.
    pub reserved: [u64; 4],
}

impl GlownetFrame {
    pub(super) unsafe fn read(&self) -> Result<Frame> {
        check_reserved(&self.reserved)?;
        let formats = [PixelFormat::Rgba, PixelFormat::I420(yuv(self.yuv)?), PixelFormat::Rgba16, PixelFormat::RgbaF32];
        let format = choice(self.format, &formats, "pixel format")?;
        Frame::new(format, self.width, self.height, unsafe { array(self.data.cast(), self.bytes, "data") }?.to_vec())
    }

    pub(super) fn view(frame: &Frame) -> Self {
        let (format, yuv) = match frame.format() {
            PixelFormat::Rgba => (GlownetPixelFormat::Rgba, 0),
            PixelFormat::I420(yuv) => (GlownetPixelFormat::I420, yuv_number(yuv)),
            PixelFormat::Rgba16 => (GlownetPixelFormat::Rgba16, 0),
            PixelFormat::RgbaF32 => (GlownetPixelFormat::RgbaF32, 0),
        };
        let ([width, height], bytes) = (frame.size(), frame.bytes());
        let (data, bytes) = (bytes.as_ptr().cast(), bytes.len());
        Self { format: format as u32, yuv, width, height, data, bytes, reserved: [0; 4] }
    }
}

/// How a processor turns a frame into a picture. Start from `glownet_recipe`.
#[repr(C)]
pub struct GlownetRecipe {
    pub input: GlownetEncoding,
    pub output: GlownetEncoding,
    /// The output to draw, or null for the first that is a picture.
    pub output_name: *const c_char,
    /// A `GlownetFit`.
    pub fit: u32,
    /// The colour around a contained picture, in 0..1.
    pub fill: [f32; 3],
    pub paint: GlownetPaint,
    /// The bytes of GPU memory that a frame may take. One that needs more is cut into tiles, or refused if it cannot
    /// be. With 0, tiles begin at 768 MiB, or at 4 GiB on a software driver and where they would not be exact.
    pub memory: u64,
    /// Unless it is 0, frames are always cut into tiles of about this many pixels a side, margins not counted.
    pub tile: u32,
    /// A picture to put behind a cutout, or null. With it, the paint is a cutout. `glownet_processor_new` copies it.
    pub backdrop: *const GlownetFrame,
    /// For later versions. It must be all zeros.
    pub reserved: [u64; 7],
}

/// A recipe whose RGB numbers are left to the model.
#[unsafe(no_mangle)]
pub extern "C" fn glownet_recipe() -> GlownetRecipe {
    GlownetRecipe {
        input: GlownetEncoding::automatic(),
        output: GlownetEncoding::automatic(),
        output_name: null(),
        fit: 0,
        fill: [0.0; 3],
        paint: GlownetPaint::default(),
        memory: 0,
        tile: 0,
        backdrop: null(),
        reserved: [0; 7],
    }
}

impl GlownetRecipe {
    pub(super) unsafe fn read(&self) -> Result<Recipe> {
        check_reserved(&self.reserved)?;
        let name = (!self.output_name.is_null()).then(|| unsafe { text(self.output_name, "output_name") });
        Ok(Recipe {
            input: self.input.read()?,
            output: self.output.read()?,
            output_name: name.transpose()?.map(str::to_owned),
            fit: fit(self.fit)?,
            fill: self.fill,
            paint: unsafe { self.paint.paint() }?,
            backdrop: unsafe { self.backdrop.as_ref().map(|frame| frame.read()) }.transpose()?,
            channel: self.paint.channel(),
            range: Some(self.paint.range()?),
            memory: (self.memory > 0).then_some(self.memory),
            tile: (self.tile > 0).then_some(self.tile),
        })
    }
}
