//! How a model's numbers stand for colours, and a video's for RGB.

use super::choice;
use crate::error::Result;
use crate::{Axes, Channels, Encoding, Yuv};

/// The values of `axes`.
#[repr(C)]
#[allow(dead_code)]
pub enum GlownetAxes {
    /// NCHW if that gives at most 4 channels, and otherwise NHWC.
    Auto = 0,
    Nchw,
    Nhwc,
}

/// The values of `channels`.
#[repr(C)]
#[allow(dead_code)]
pub enum GlownetChannels {
    /// A model with one channel is given red.
    Rgb = 0,
    Bgr,
    /// Brightness, for a greyscale model.
    Luma,
}

/// How a model's numbers stand for colours in 0..1: `number = (colour * scale - mean) / std`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct GlownetEncoding {
    /// A `GlownetAxes`.
    pub axes: u32,
    /// A `GlownetChannels`.
    pub channels: u32,
    pub scale: f32,
    pub mean: [f32; 3],
    pub std: [f32; 3],
}

impl GlownetEncoding {
    /// RGB in 0..1.
    pub(super) fn unit() -> Self {
        let Encoding { scale, mean, std, .. } = Encoding::UNIT;
        Self { axes: GlownetAxes::Auto as u32, channels: GlownetChannels::Rgb as u32, scale, mean, std }
    }

    pub(super) fn read(&self) -> Result<Encoding> {
        let axes = choice(self.axes, &[Axes::Auto, Axes::ChannelsFirst, Axes::ChannelsLast], "order of axes")?;
        let channels = choice(self.channels, &[Channels::Rgb, Channels::Bgr, Channels::Luma], "order of channels")?;
        Ok(Encoding { axes, channels, scale: self.scale, mean: self.mean, std: self.std })
    }
}

/// The values of `yuv`. Luma is in 16..235 unless the range is full.
#[repr(C)]
#[allow(dead_code)]
pub enum GlownetYuv {
    Bt601 = 0,
    Bt709,
    Bt601Full,
    Bt709Full,
}

/// cbindgen:ignore
const YUVS: [Yuv; 4] = [Yuv::Bt601, Yuv::Bt709, Yuv::Bt601Full, Yuv::Bt709Full];

pub(super) fn yuv(number: u32) -> Result<Yuv> {
    choice(number, &YUVS, "kind of YUV")
}

pub(super) fn yuv_number(yuv: Yuv) -> u32 {
    YUVS.iter().position(|&known| known == yuv).unwrap_or(0) as u32
}
