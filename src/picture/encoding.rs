//! How a model's numbers stand for colours.

use crate::base::error::{Result, bail};

/// Where a picture's channels are among a tensor's axes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Axes {
    /// Before the height, unless that axis has more than 4 entries and the last has not. An output's sides are the two
    /// axes that have the input's proportions, if any have.
    #[default]
    Auto,
    /// Channels, height, width: NCHW.
    ChannelsFirst,
    /// Height, width, channels: NHWC.
    ChannelsLast,
}

/// What a model's channels hold. A fourth is alpha.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Channels {
    /// Red, green and blue. A model with one channel is given a texture's red, which is where a mask has its values.
    #[default]
    Rgb,
    /// Blue, green and red.
    Bgr,
    /// Brightness by Rec. 601, for a greyscale model that is given a colour picture.
    Luma,
}

/// How a model's numbers stand for colours in 0..1: `number = (colour * scale - mean) / std`.
///
/// For a quantised input or output, the numbers are its integers unless the encoding is [real](Self::real).
///
/// ```
/// let mut as_in_caffe = glownet::Encoding::BYTES;
/// as_in_caffe.channels = glownet::Channels::Bgr;
/// as_in_caffe.mean = [104.0, 117.0, 123.0];
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Encoding {
    /// Where the channels are.
    pub axes: Axes,
    /// What they hold.
    pub channels: Channels,
    /// What white is multiplied to. It applies to alpha too.
    pub scale: f32,
    /// For each channel, in the model's order.
    pub mean: [f32; 3],
    /// For each channel, in the model's order.
    pub std: [f32; 3],
    /// The mean and the deviation of a fourth channel.
    pub(crate) alpha: (f32, f32),
    /// It was made from [`Self::AUTO`].
    pub(crate) started_automatic: bool,
    pub(crate) is_real: bool,
}

/// What a tensor's integers stand for: `number = (integer - zero_point) * scale`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Quantisation {
    /// The distance between the numbers of neighbouring integers.
    pub scale: f32,
    /// The integer that stands for 0.
    pub zero_point: i32,
}

impl Quantisation {
    /// From a port's scale and zero point.
    pub fn new(scale: f32, zero_point: i32) -> Self {
        Self { scale, zero_point }
    }

    /// The real number that an integer stands for.
    pub fn dequantise(self, integer: f32) -> f32 {
        (integer - self.zero_point as f32) * self.scale
    }

    /// The integer that stands for a real number, before it is rounded.
    pub(crate) fn quantise(self, number: f32) -> f32 {
        number / self.scale + self.zero_point as f32
    }
}

impl Default for Encoding {
    fn default() -> Self {
        Self::AUTO
    }
}

impl Encoding {
    /// The default, which leaves the numbers to the model.
    ///
    /// An input gets its [known encoding](crate::Port::known_encoding), or else 0..1. An output that is drawn as colours is
    /// read as bytes if it has plain integers, or else as the input is if that was left to the model too. Any other output is
    /// read as 0..1. Quantisation is applied on both sides.
    ///
    /// Its axes and channels can be set. Once its scale, mean or deviation is changed, it is [`Self::UNIT`] with that change.
    pub const AUTO: Self = Self { started_automatic: true, ..Self::UNIT };
    /// RGB in 0..1.
    pub const UNIT: Self = Self {
        axes: Axes::Auto,
        channels: Channels::Rgb,
        scale: 1.0,
        mean: [0.0; 3],
        std: [1.0; 3],
        alpha: (0.0, 1.0),
        started_automatic: false,
        is_real: false,
    };
    /// RGB in 0..255, as style networks have it.
    pub const BYTES: Self = Self { scale: 255.0, ..Self::UNIT };
    /// RGB in -1..1, as many of MediaPipe's models have it.
    pub const SIGNED: Self = Self { mean: [0.5; 3], std: [0.5; 3], ..Self::UNIT };
    /// RGB with ImageNet's mean and standard deviation, as most classifiers have it.
    pub const IMAGENET: Self = Self { mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225], ..Self::UNIT };

    /// The [real](Self::real) encoding for a user's settings, of which any may be left out. `range` is an RGB encoding
    /// such as [`Self::BYTES`]. With a mean or a deviation its default is 0..1, and without it is [`Self::AUTO`].
    pub fn stated(range: Option<Self>, is_bgr: bool, mean: Option<[f32; 3]>, std: Option<[f32; 3]>) -> Result<Self> {
        if range.is_none() && mean.is_some_and(|mean| mean.iter().any(|&mean| mean > 1.0)) {
            bail!(InvalidInput, "a mean above 1 does not suit colours in 0..1; give the range too, such as bytes");
        }
        let range = range.unwrap_or(if mean.or(std).is_some() { Self::UNIT } else { Self::AUTO });
        let ordered = if is_bgr { range.bgr() } else { range };
        Ok(ordered.real().normalised(mean.unwrap_or([0.0; 3]), std.unwrap_or([1.0; 3])))
    }

    /// The same RGB encoding for a model that has blue first. The means and the deviations are reordered to match.
    #[must_use]
    pub fn bgr(mut self) -> Self {
        self.mean.reverse();
        self.std.reverse();
        Self { channels: Channels::Bgr, ..self }
    }

    /// The same encoding, after which `mean` is subtracted from each number and the result is divided by `std`.
    #[must_use]
    pub fn normalised(mut self, mean: [f32; 3], std: [f32; 3]) -> Self {
        for channel in 0..3 {
            self.mean[channel] += mean[channel] * self.std[channel];
            self.std[channel] *= std[channel];
        }
        self
    }

    /// The same encoding, but of the real numbers that a quantised input or output stands for. So a quantised model takes
    /// the same one as its float twin. A target's [given range](crate::Range::Given) is then in real numbers too.
    #[must_use]
    pub fn real(self) -> Self {
        Self { is_real: true, ..self }
    }

    /// The encoding of the integers that stand for these numbers in a [port](crate::Port::quantisation). A port that is
    /// not quantised leaves it as it is. A run takes this step by itself for an encoding that is [real](Self::real).
    ///
    /// ```
    /// # let model = glownet::Model::open("tests/tflite/network-int8/model.tflite")?;
    /// let port = &model.info().inputs[0];
    /// let encoding = port.encoding.unwrap_or(glownet::Encoding::SIGNED).quantised(port.quantisation);
    /// # Ok::<(), glownet::Error>(())
    /// ```
    pub fn quantised(mut self, quantisation: Option<Quantisation>) -> Self {
        let Some(Quantisation { scale, zero_point }) = quantisation else { return self };
        let alpha = (&mut self.alpha.0, &mut self.alpha.1);
        for (mean, std) in self.mean.iter_mut().zip(&mut self.std).chain([alpha]) {
            *std *= scale;
            *mean -= zero_point as f32 * *std;
        }
        Self { started_automatic: false, is_real: false, ..self }
    }

    /// Real numbers that are a colour's bytes, less a mean and over a deviation. Alpha is treated as the first channel is.
    pub(crate) fn of_bytes(mean: [f32; 3], std: [f32; 3]) -> Self {
        Self { mean, std, alpha: (mean[0], std[0]), ..Self::BYTES }.real()
    }

    /// Whether it leaves the numbers to the model.
    pub(crate) fn is_automatic(&self) -> bool {
        self.started_automatic && (self.scale, self.mean, self.std) == (1.0, [0.0; 3], [1.0; 3])
    }

    /// Converts the encoding to the numbers that a port really holds, which are integers if it is quantised. An
    /// automatic encoding is first replaced by `default`, which is in real numbers.
    pub(crate) fn resolved(self, default: Self, quantisation: Option<Quantisation>) -> Self {
        let default = Self { axes: self.axes, channels: self.channels, ..default.real() };
        let chosen = if self.is_automatic() { default } else { self };
        if chosen.is_real { chosen.quantised(quantisation) } else { chosen }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if !self.to_numbers().iter().chain(&self.to_colours()).flatten().all(|factor| factor.is_finite()) {
            bail!(InvalidInput, "an encoding needs finite numbers, and a scale and std other than 0");
        }
        Ok(())
    }

    fn mean_and_std(&self) -> [(f32, f32); 4] {
        [0, 1, 2, 3].map(|i| if i < 3 { (self.mean[i], self.std[i]) } else { self.alpha })
    }

    /// The gain and bias from a colour to the model's numbers.
    pub(crate) fn to_numbers(self) -> [[f32; 4]; 2] {
        let channels = self.mean_and_std();
        [channels.map(|(_, std)| self.scale / std), channels.map(|(mean, std)| -mean / std)]
    }

    /// The gain and bias from the model's numbers to a colour.
    pub(crate) fn to_colours(self) -> [[f32; 4]; 2] {
        let channels = self.mean_and_std();
        [channels.map(|(_, std)| std / self.scale), channels.map(|(mean, _)| mean / self.scale)]
    }
}
