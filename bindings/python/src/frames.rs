//! Between arrays of pixels and frames, which are always RGBA.

use std::path::PathBuf;

use garb::bytes as swizzle;
use glownet::{DType, Frame, PixelFormat, Pixels};
use pyo3::prelude::*;

use crate::arrays::{Array, NewArray};
use crate::error::{Result, invalid};
use crate::objects::Objects;

/// An array of height, width and channels. The Python side has made one of more than 8 bits RGBA.
#[derive(Debug, FromPyObject)]
pub struct PixelArray {
    array: Array,
    bgr: bool,
}

/// How a caller wants a result's pixels.
#[derive(Clone, Copy, FromPyObject)]
pub struct PixelLayout {
    bgr: bool,
    has_alpha: bool,
}

impl Pixels for PixelArray {
    fn size(&self) -> [u32; 2] {
        [1, 0].map(|axis| self.array.shape.get(axis).map_or(0, |&side| side.try_into().unwrap_or(u32::MAX)))
    }

    fn write_rgba(&self, bytes: &mut [u8]) {
        let source = self.array.bytes();
        // The lengths fit, since the Python side has checked the shape.
        let _ = match (self.array.shape.last(), self.bgr) {
            (Some(1), _) => swizzle::gray_to_rgba(source, bytes),
            (Some(3), false) => swizzle::rgb_to_rgba(source, bytes),
            (Some(3), true) => swizzle::bgr_to_rgba(source, bytes),
            (_, true) => swizzle::bgra_to_rgba(source, bytes),
            (_, false) => return bytes.copy_from_slice(source),
        };
    }

    fn is_opaque(&self) -> bool {
        self.array.shape.last() != Some(&4) || is_opaque(self.array.bytes())
    }
}

fn is_opaque(rgba: &[u8]) -> bool {
    // With no early exit, the compiler checks many pixels at a time.
    rgba.as_chunks().0.iter().fold(u32::MAX, |all, &pixel| all & u32::from_le_bytes(pixel)) >> 24 == 255
}

/// `None` if a pixel is not opaque. It works in pieces that stay in the cache, so that the frame is read only once.
fn without_alpha(rgba: &[u8], bgr: bool) -> Option<Vec<u8>> {
    const PIECE_PIXELS: usize = 2048;
    let convert = if bgr { swizzle::rgba_to_bgr } else { swizzle::rgba_to_rgb };
    let (mut bytes, mut converted) = (Vec::with_capacity(rgba.len() / 4 * 3), [0; 3 * PIECE_PIXELS]);
    for piece in rgba.chunks(4 * PIECE_PIXELS) {
        if !is_opaque(piece) {
            return None;
        }
        let converted = &mut converted[..piece.len() / 4 * 3];
        convert(piece, converted).ok()?;
        bytes.extend_from_slice(converted);
    }
    Some(bytes)
}

impl PixelArray {
    pub fn is_deep(&self) -> bool {
        self.array.dtype != DType::U8
    }

    pub fn frame(&self, mut bytes: Vec<u8>) -> glownet::Result<Frame> {
        let format = match self.array.dtype {
            DType::U16 => PixelFormat::Rgba16,
            DType::F32 => PixelFormat::RgbaF32,
            _ => PixelFormat::Rgba,
        };
        let [width, height] = self.size();
        bytes.resize(format.bytes(width, height), 0);
        self.write_rgba(&mut bytes);
        Frame::new(format, width, height, bytes)
    }

    /// Lends `work` the frame, in memory that the next one reuses.
    pub fn with_frame<T>(
        &self,
        objects: &mut Objects,
        work: impl FnOnce(&Frame) -> glownet::Result<T>,
    ) -> glownet::Result<T> {
        let frame = self.frame(std::mem::take(&mut objects.spare_bytes))?;
        let result = work(&frame);
        objects.spare_bytes = frame.into_bytes();
        result
    }
}

impl PixelLayout {
    /// The array has alpha also if the frame is not opaque. One of more than 8 bits is left as RGBA.
    pub fn array(self, frame: Frame) -> glownet::Result<NewArray> {
        let [width, height] = frame.size().map(|side| side as usize);
        let dtype = match frame.format() {
            PixelFormat::Rgba16 => DType::U16,
            PixelFormat::RgbaF32 => DType::F32,
            _ => DType::U8,
        };
        if dtype == DType::U8
            && !self.has_alpha
            && let Some(bytes) = without_alpha(frame.bytes(), self.bgr)
        {
            return Ok(NewArray::Bytes(dtype, vec![height, width, 3], bytes));
        }
        let mut bytes = frame.into_bytes();
        if self.bgr {
            swizzle::rgba_to_bgra_inplace(&mut bytes).map_err(invalid)?;
        }
        Ok(NewArray::Bytes(dtype, vec![height, width, 4], bytes))
    }
}

#[pyfunction]
pub fn read_picture(py: Python, path: PathBuf) -> Result<NewArray> {
    Ok(py.detach(|| PixelLayout { bgr: false, has_alpha: false }.array(Frame::open(path)?))?)
}

#[pyfunction]
pub fn to_srgb(py: Python, pixels: PixelArray, layout: PixelLayout, profile: &[u8]) -> Result<NewArray> {
    Ok(py.detach(move || layout.array(pixels.frame(Vec::new())?.into_srgb(profile)?))?)
}

/// The pixels must have 8 bits.
#[pyfunction]
pub fn encode_png(py: Python, pixels: PixelArray) -> Result<Vec<u8>> {
    Ok(py.detach(move || {
        let (frame, mut file) = (pixels.frame(Vec::new())?, Vec::new());
        let mut encoder = png::Encoder::new(&mut file, frame.size()[0], frame.size()[1]);
        encoder.set_color(png::ColorType::Rgba);
        encoder.write_header().and_then(|mut writer| writer.write_image_data(frame.bytes())).map_err(invalid)?;
        Ok::<_, glownet::Error>(file)
    })?)
}
