//! The ways to show an output.

use super::{Encoding, Quantisation};
use crate::base::error::{Result, bail};

const MAX_COLOURS: usize = 32;

/// Up to 32 colours, each as red, green and blue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Palette {
    colours: [[u8; 3]; MAX_COLOURS],
    count: u8,
}

impl Palette {
    /// From black through purple and orange to pale yellow, ever brighter. It suits depth.
    pub const HEAT: Self = Self::of(&[
        [0, 0, 8],
        [44, 16, 88],
        [116, 28, 112],
        [188, 56, 84],
        [240, 112, 32],
        [250, 186, 40],
        [252, 252, 176],
    ]);

    /// Black for the background, and then colours that are easy to tell apart: those of the PASCAL VOC data set.
    pub const CLASSES: Self = {
        let (mut colours, mut bit) = ([[0; 3]; MAX_COLOURS], 0);
        // The bits of a class's number go to red, green and blue in turn, starting at each colour's highest bit.
        while bit < 5 * MAX_COLOURS {
            let (class, place) = (bit / 5, bit % 5);
            colours[class][place % 3] |= ((class as u8 >> place) & 1) << (7 - place / 3);
            bit += 1;
        }
        Self::of(&colours)
    };

    /// A palette of your own.
    pub fn new(colours: &[[u8; 3]]) -> Result<Self> {
        if !(1..=MAX_COLOURS).contains(&colours.len()) {
            bail!(InvalidInput, "a palette has 1 to {MAX_COLOURS} colours, not {}", colours.len());
        }
        Ok(Self::of(colours))
    }

    const fn of(given: &[[u8; 3]]) -> Self {
        let mut colours = [[0; 3]; MAX_COLOURS];
        colours.split_at_mut(given.len()).0.copy_from_slice(given);
        Self { colours, count: given.len() as u8 }
    }

    pub(crate) fn count(&self) -> u8 {
        self.count
    }

    /// Each colour as one number, which a float holds exactly.
    pub(crate) fn packed(&self) -> [f32; MAX_COLOURS] {
        self.colours.map(|[red, green, blue]| u32::from_le_bytes([red, green, blue, 0]) as f32)
    }
}

/// What an output is shown as.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub enum Paint {
    /// Its 1 to 4 channels as they are. One channel is grey, and alpha is 1 unless there are four.
    #[default]
    Colours,
    /// One channel, whose range is spread evenly over the palette: a depth map.
    ColourMap(Palette),
    /// The colour of each pixel's class. That is the channel with the highest score, or in an output of one channel the
    /// number itself. Past the end of the palette, classes start again at its second colour.
    Classes(Palette),
    /// The source, where one channel says that it is opaque, and the backdrop elsewhere.
    ///
    /// The source is read again in the run's last step, so it must last until then and cannot be the target.
    Cutout(Backdrop),
}

impl Paint {
    /// A [`Self::ColourMap`], whose default palette is [`Palette::HEAT`].
    pub fn colour_map(palette: Option<Palette>) -> Self {
        Self::ColourMap(palette.unwrap_or(Palette::HEAT))
    }

    /// [`Self::Classes`], whose default palette is [`Palette::CLASSES`].
    pub fn classes(palette: Option<Palette>) -> Self {
        Self::Classes(palette.unwrap_or(Palette::CLASSES))
    }

    /// Whether all of an output's channels are drawn as they are. `channel` is the one that has been chosen, if any.
    pub fn draws_colours(self, channel: Option<u32>) -> bool {
        self == Self::Colours && channel.is_none()
    }
}

/// What lies behind a [`Paint::Cutout`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Backdrop {
    /// Nothing: the mask becomes the picture's alpha.
    Transparent,
    /// Red, green and blue, in 0..1.
    Colour([f32; 3]),
    /// The source, blurred by a Gaussian with this deviation in its pixels. Less than 1.5 counts as 1.5.
    Blur(f32),
}

/// Which of an output's numbers are black and white, or the two ends of a colour map or a mask.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub enum Range {
    /// As the [`Encoding`] says.
    #[default]
    Encoded,
    /// These two. The first may be the larger, which turns the picture into its negative. For a quantised output they
    /// are its integers, unless the encoding is [real](Encoding::real).
    Given(f32, f32),
    /// The least and the greatest in this run, found on the GPU. Padding and the bars of a letterbox do not count.
    Auto,
}

/// All that decides which colour an output's numbers get.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct DrawSettings {
    pub encoding: Encoding,
    pub paint: Paint,
    pub channel: Option<u32>,
    pub range: Range,
}

impl DrawSettings {
    pub fn check(&self) -> Result<()> {
        self.encoding.check()?;
        if !self.gain_and_bias().as_flattened().iter().all(|number| number.is_finite()) {
            bail!(InvalidInput, "a range needs two different, finite numbers");
        }
        match self.paint {
            Paint::Cutout(Backdrop::Blur(deviation)) if !(0.0..f32::INFINITY).contains(&deviation) => {
                bail!(InvalidInput, "a blur must be finite and not negative")
            }
            Paint::Cutout(Backdrop::Colour(colour)) => check_colour(colour),
            Paint::Classes(_) if self.channel.is_some() || self.range != Range::Encoded => {
                bail!(InvalidInput, "classes are drawn from all channels, and take no channel and no range")
            }
            _ => Ok(()),
        }
    }

    /// Whether all channels are drawn as they are.
    pub fn draws_colours(&self) -> bool {
        self.paint.draws_colours(self.channel)
    }

    /// The same settings in terms of the numbers that an output holds. The arguments are those of
    /// [`Encoding::resolved`].
    pub fn resolved(mut self, default: Encoding, quantisation: Option<Quantisation>) -> Self {
        if let (Range::Given(black, white), Some(grid), true) = (self.range, quantisation, self.encoding.is_real) {
            self.range = Range::Given(grid.quantise(black), grid.quantise(white));
        }
        Self { encoding: self.encoding.resolved(default, quantisation), ..self }
    }

    /// The gain and bias from the output's numbers to colours in 0..1. If one channel is chosen, all four components
    /// get its gain and bias.
    pub fn gain_and_bias(&self) -> [[f32; 4]; 2] {
        let [mut gain, mut bias] = self.encoding.to_colours();
        if let Some(channel) = self.channel {
            [gain, bias] = [gain, bias].map(|lanes| [lanes[channel.min(3) as usize]; 4]);
        }
        if let Range::Given(black, white) = self.range {
            gain[..3].fill(1.0 / (white - black));
            bias[..3].fill(black / (black - white));
        }
        [gain, bias]
    }
}

pub(crate) fn check_colour(colour: [f32; 3]) -> Result<()> {
    if !colour.iter().all(|share| (0.0..=1.0).contains(share)) {
        bail!(InvalidInput, "a colour's red, green and blue must lie in 0..1");
    }
    Ok(())
}
