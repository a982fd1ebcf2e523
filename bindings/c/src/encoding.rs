//! How colours become a model's numbers, and how a video's YUV becomes RGB.

use glownet::{Axes, Channels, Encoding, Port, Result, Yuv};

use crate::pointers::choice;

/// The values of `axes`: the order of a picture's axes in a tensor.
#[repr(C)]
#[allow(dead_code)]
pub enum GlownetAxes {
    /// NCHW if that gives at most 4 channels, and otherwise NHWC.
    Auto = 0,
    Nchw,
    Nhwc,
}

/// The values of `channels`: what the model's channels hold.
#[repr(C)]
#[allow(dead_code)]
pub enum GlownetChannels {
    /// A model with one channel is given red.
    Rgb = 0,
    Bgr,
    /// Brightness, for a greyscale model.
    Luma,
}

/// How a colour in 0..1 becomes one of the model's numbers: `number = (colour * scale - mean) / std`. An output is
/// drawn by the inverse. For a quantised input or output, the numbers are its integers.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct GlownetEncoding {
    /// A `GlownetAxes`.
    pub axes: u32,
    /// A `GlownetChannels`.
    pub channels: u32,
    /// With a scale of 0, a mean of 0 and a std of 1, glownet chooses the encoding: what a .tflite file's metadata and
    /// quantisation say, 0..255 for plain integers, and otherwise 0..1. With another mean or std, a scale of 0 means 1.
    pub scale: f32,
    pub mean: [f32; 3],
    pub std: [f32; 3],
}

impl GlownetEncoding {
    /// The encoding that lets glownet choose.
    pub(crate) fn automatic() -> Self {
        Self { scale: 0.0, ..Self::rgb(Encoding::AUTO) }
    }

    /// The encoding that glownet chooses for this input.
    pub(crate) fn of_input(port: &Port) -> Self {
        Self::rgb(port.input_encoding(Encoding::AUTO))
    }

    fn rgb(Encoding { scale, mean, std, .. }: Encoding) -> Self {
        Self { axes: GlownetAxes::Auto as u32, channels: GlownetChannels::Rgb as u32, scale, mean, std }
    }

    pub(crate) fn read(&self) -> Result<Encoding> {
        let axes = choice(self.axes, &[Axes::Auto, Axes::ChannelsFirst, Axes::ChannelsLast], "order of axes")?;
        let channels = choice(self.channels, &[Channels::Rgb, Channels::Bgr, Channels::Luma], "order of channels")?;
        let mut encoding = Encoding::AUTO;
        if self.scale != 0.0 {
            encoding = Encoding::UNIT;
            encoding.scale = self.scale;
        }
        encoding.axes = axes;
        encoding.channels = channels;
        encoding.mean = self.mean;
        encoding.std = self.std;
        Ok(encoding)
    }
}

/// The values of `yuv`: a video's colour standard. Y is in 16..235, or in 0..255 for those that end in `FULL`.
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

pub(crate) fn yuv(number: u32) -> Result<Yuv> {
    choice(number, &YUVS, "kind of YUV")
}

pub(crate) fn yuv_number(yuv: Yuv) -> u32 {
    YUVS.iter().position(|&known| known == yuv).unwrap_or(0) as u32
}
