//! Pictures in host memory.

use std::ffi::c_void;

use glownet::{Error, Frame, PixelFormat, Result};
use glownet_bindings::FrameInput;

use crate::encoding::{GlownetEncoding, yuv, yuv_number};
use crate::framing::{GlownetCrop, fit};
use crate::pointers::{array, choice};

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

/// A picture in host memory, with its top row first and no gaps between rows. The struct does not own the pixels.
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
}

impl GlownetFrame {
    pub(crate) unsafe fn read(&self) -> Result<Frame> {
        let formats = [PixelFormat::Rgba, PixelFormat::I420(yuv(self.yuv)?), PixelFormat::Rgba16, PixelFormat::RgbaF32];
        let format = choice(self.format, &formats, "pixel format")?;
        Frame::new(format, self.width, self.height, unsafe { array(self.data.cast(), self.bytes, "data") }?.to_vec())
    }

    pub(crate) fn view(frame: &Frame) -> Result<Self> {
        let (format, yuv) = match frame.format() {
            PixelFormat::Rgba => (GlownetPixelFormat::Rgba, 0),
            PixelFormat::I420(yuv) => (GlownetPixelFormat::I420, yuv_number(yuv)),
            PixelFormat::Rgba16 => (GlownetPixelFormat::Rgba16, 0),
            PixelFormat::RgbaF32 => (GlownetPixelFormat::RgbaF32, 0),
            other => return Err(Error::Unsupported(format!("the C interface has no pixel format {other:?}"))),
        };
        let ([width, height], bytes) = (frame.size(), frame.bytes());
        Ok(Self { format: format as u32, yuv, width, height, data: bytes.as_ptr().cast(), bytes: bytes.len() })
    }
}

/// A frame as the input of a run. It is uploaded, and then cropped, resized and encoded on the GPU, as a texture would
/// be. Start from `glownet_frame_source`.
#[repr(C)]
pub struct GlownetFrameSource {
    pub frame: GlownetFrame,
    pub encoding: GlownetEncoding,
    /// A `GlownetFit`.
    pub fit: u32,
    /// The colour around the picture with `GLOWNET_FIT_CONTAIN`: red, green and blue in 0..1.
    pub fill: [f32; 3],
    /// The part of the frame to use, if `is_cropped` is set.
    pub crop: GlownetCrop,
    pub is_cropped: bool,
}

/// A source for this frame with the default settings. The pixels are read when a run is begun, and not here.
#[unsafe(export_name = "glownet_frame_source_v2")]
pub extern "C" fn glownet_frame_source(frame: GlownetFrame) -> GlownetFrameSource {
    GlownetFrameSource {
        frame,
        encoding: GlownetEncoding::automatic(),
        fit: 0,
        fill: [0.0; 3],
        crop: GlownetCrop::default(),
        is_cropped: false,
    }
}

impl GlownetFrameSource {
    pub(crate) unsafe fn read(&self) -> Result<FrameInput> {
        Ok(FrameInput {
            frame: unsafe { self.frame.read() }?,
            encoding: Some(self.encoding.read()?),
            fit: fit(self.fit)?,
            fill: Some(self.fill),
            crop: self.is_cropped.then(|| self.crop.read()),
        })
    }
}
