//! Pictures in host memory.

use super::{Yuv, check_size};
use crate::base::error::{Result, bail};

/// How a [`Frame`]'s bytes hold its pixels. The top row comes first, and rows have no gaps between them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PixelFormat {
    /// Four bytes for each pixel: red, green, blue and alpha, not premultiplied.
    Rgba,
    /// A plane of Y, and then planes of U and V of half the width and height, rounded up. ffmpeg calls it `yuv420p`.
    I420(Yuv),
    /// As [`Self::Rgba`], with a little-endian 16-bit integer for each of the four.
    Rgba16,
    /// As [`Self::Rgba`], with a little-endian float for each of the four. White is 1, and colours are never clipped.
    RgbaF32,
}

/// A part of a frame's bytes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Plane {
    pub offset: usize,
    /// In samples.
    pub size: [usize; 2],
    /// How many pixels one sample covers along each side: 2 for halved chroma, and otherwise 1.
    pub coarseness: usize,
    pub sample_bytes: usize,
}

impl Plane {
    pub fn bytes(&self) -> std::ops::Range<usize> {
        let length = self.size[0].saturating_mul(self.size[1]).saturating_mul(self.sample_bytes);
        self.offset..self.offset.saturating_add(length)
    }

    /// Where a sample begins.
    pub fn at(&self, x: usize, y: usize) -> usize {
        self.offset + (y * self.size[0] + x) * self.sample_bytes
    }
}

impl PixelFormat {
    /// The length of a frame of this size.
    pub fn bytes(self, width: u32, height: u32) -> usize {
        self.planes([width, height]).last().map_or(0, |plane| plane.bytes().end)
    }

    /// The bytes of one component, such as red or luma.
    pub(crate) fn component_bytes(self) -> usize {
        match self {
            Self::Rgba | Self::I420(_) => 1,
            Self::Rgba16 => 2,
            Self::RgbaF32 => 4,
        }
    }

    pub(crate) fn is_planar(self) -> bool {
        matches!(self, Self::I420(_))
    }

    /// Whether a component has more than 8 bits.
    pub(crate) fn is_deep(self) -> bool {
        self.component_bytes() > 1
    }

    /// The component that `bytes` begin with. Its range is 0..1.
    pub(crate) fn decode(self, bytes: &[u8]) -> f32 {
        match self {
            Self::Rgba | Self::I420(_) => f32::from(bytes[0]) / 255.0,
            Self::Rgba16 => f32::from(u16::from_le_bytes([bytes[0], bytes[1]])) / 65_535.0,
            Self::RgbaF32 => f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        }
    }

    /// Writes a component to the start of `bytes`.
    pub(crate) fn encode(self, component: f32, bytes: &mut [u8]) {
        match self {
            Self::Rgba | Self::I420(_) => bytes[0] = (component * 255.0 + 0.5) as u8,
            Self::Rgba16 => bytes[..2].copy_from_slice(&((component * 65_535.0 + 0.5) as u16).to_le_bytes()),
            Self::RgbaF32 => bytes[..4].copy_from_slice(&component.to_le_bytes()),
        }
    }

    pub(crate) fn planes(self, size: [u32; 2]) -> Vec<Plane> {
        let (subsamplings, sample_bytes) =
            if self.is_planar() { (&[1, 2, 2][..], 1) } else { (&[1][..], 4 * self.component_bytes()) };
        let mut planes: Vec<Plane> = Vec::new();
        for &coarseness in subsamplings {
            let offset = planes.last().map_or(0, |plane| plane.bytes().end);
            planes.push(Plane {
                offset,
                size: size.map(|side| (side as usize).div_ceil(coarseness)),
                coarseness,
                sample_bytes,
            });
        }
        planes
    }
}

/// A picture in host memory.
#[derive(Clone, PartialEq, Eq)]
pub struct Frame {
    format: PixelFormat,
    size: [u32; 2],
    pub(crate) bytes: Vec<u8>,
}

impl Frame {
    /// Each side is 1 to 65,536 pixels, and there must be exactly [`PixelFormat::bytes`] bytes.
    pub fn new(format: PixelFormat, width: u32, height: u32, bytes: Vec<u8>) -> Result<Self> {
        check_size([width, height])?;
        let (needed, given) = (format.bytes(width, height), bytes.len());
        if needed != given {
            bail!(InvalidInput, "a {format:?} frame of {width}x{height} has {needed} bytes, but {given} were given");
        }
        Ok(Self { format, size: [width, height], bytes })
    }

    /// All zeros.
    pub(crate) fn blank(format: PixelFormat, [width, height]: [u32; 2]) -> Result<Self> {
        let (mut bytes, length) = (Vec::new(), format.bytes(width, height));
        if check_size([width, height]).is_err() || bytes.try_reserve_exact(length).is_err() {
            bail!(TooLarge, "a picture of {width}x{height} is too large to hold");
        }
        bytes.resize(length, 0);
        Self::new(format, width, height, bytes)
    }

    /// How its bytes hold its pixels.
    pub fn format(&self) -> PixelFormat {
        self.format
    }

    /// The width and the height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Its pixels.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its pixels, whose memory can serve the next frame.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    pub(crate) fn planes(&self) -> Vec<Plane> {
        self.format.planes(self.size)
    }
}

impl std::fmt::Debug for Frame {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Frame").field("format", &self.format).field("size", &self.size).finish_non_exhaustive()
    }
}
