//! How a model's numbers stand for colours, and a video's for RGB.

use super::choice;
use crate::base::error::Result;
use crate::{Axes, Channels, Encoding, Port, Yuv};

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

/// How a model's numbers stand for colours in 0..1: `number = (colour * scale - mean) / std`. For a quantised input or
/// output, the numbers are its integers.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct GlownetEncoding {
    /// A `GlownetAxes`.
    pub axes: u32,
    /// A `GlownetChannels`.
    pub channels: u32,
    /// 0 leaves the numbers to the model, as long as `mean` is 0 and `std` is 1: they are then what a .tflite file says,
    /// with its quantisation, bytes for plain integers, and otherwise 0..1. Beside another mean or deviation, 0 counts as 1.
    pub scale: f32,
    pub mean: [f32; 3],
    pub std: [f32; 3],
}

impl GlownetEncoding {
    /// RGB, with the numbers left to the model.
    pub(super) fn automatic() -> Self {
        Self { scale: 0.0, ..Self::rgb(Encoding::AUTO) }
    }

    /// How an input wants a picture, in the numbers that it holds.
    pub(super) fn of_input(port: &Port) -> Self {
        Self::rgb(port.input_encoding(Encoding::AUTO))
    }

    fn rgb(Encoding { scale, mean, std, .. }: Encoding) -> Self {
        Self { axes: GlownetAxes::Auto as u32, channels: GlownetChannels::Rgb as u32, scale, mean, std }
    }

    pub(super) fn read(&self) -> Result<Encoding> {
        let axes = choice(self.axes, &[Axes::Auto, Axes::ChannelsFirst, Axes::ChannelsLast], "order of axes")?;
        let channels = choice(self.channels, &[Channels::Rgb, Channels::Bgr, Channels::Luma], "order of channels")?;
        let base = if self.scale == 0.0 { Encoding::AUTO } else { Encoding { scale: self.scale, ..Encoding::UNIT } };
        Ok(Encoding { axes, channels, mean: self.mean, std: self.std, ..base })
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
