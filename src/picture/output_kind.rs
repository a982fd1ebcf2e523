//! A guess at what an output shows, since a model's file does not say.

use super::{Axes, PictureLayout};

/// A mask is sampled at this many places along each side.
const GRID: usize = 16;

/// What an output with a height and a width probably shows.
///
/// See [`ModelInfo::guess_kind`](crate::ModelInfo::guess_kind).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OutputKind {
    /// A picture, in colour or in grey.
    Picture,
    /// A picture with an alpha channel that the model's input lacks.
    Cutout,
    /// How far each pixel belongs to the foreground.
    Mask,
    /// One number for each pixel, which varies smoothly.
    Depth,
    /// Each pixel's class, as its number or as a score for each class.
    Classes,
}

/// An output's real numbers from one run.
pub(crate) struct OutputValues {
    pub numbers: Vec<f32>,
    pub layout: PictureLayout,
    /// Its integers are neither quantised nor bytes, so they probably count something.
    pub are_indices: bool,
}

impl OutputKind {
    /// `takes_colour` says that the model has an input of three channels.
    pub(crate) fn guess(channels: usize, takes_colour: bool, values: Option<&OutputValues>) -> Self {
        match (channels, values) {
            (4, _) if takes_colour => Self::Cutout,
            (3 | 4, _) => Self::Picture,
            (1, None) if takes_colour => Self::Mask,
            (1, None) => Self::Picture,
            (1, Some(values)) if values.are_indices => Self::Classes,
            (1, Some(values)) if values.look_like_mask() => Self::Mask,
            (1, Some(_)) => Self::Depth,
            (2, Some(values)) if values.least() >= 0.0 && values.look_like_mask() => Self::Mask,
            _ => Self::Classes,
        }
    }
}

impl OutputValues {
    fn least(&self) -> f32 {
        self.numbers.iter().copied().fold(f32::INFINITY, f32::min)
    }

    /// A mask holds either logits far to both sides of zero, or probabilities that are mostly near 0 or 1.
    fn look_like_mask(&self) -> bool {
        let (least, greatest) = (self.least(), self.numbers.iter().copied().fold(f32::NEG_INFINITY, f32::max));
        if least < -0.01 || greatest > 1.01 {
            return least < -4.0 && greatest > 2.0;
        }
        let samples = self.samples_of_last_channel();
        let decided = samples.iter().filter(|&&number| !(0.1..=0.9).contains(&number)).count();
        10 * decided > 6 * samples.len()
    }

    /// With two channels, the last is the foreground.
    fn samples_of_last_channel(&self) -> Vec<f32> {
        let PictureLayout { axes, channels: Some(channels @ 1..), height: Some(height), width: Some(width) } =
            self.layout
        else {
            return Vec::new();
        };
        let middle = |cell: usize, side: usize| ((cell as f64 + 0.5) * side as f64 / GRID as f64) as usize;
        let mut samples = Vec::new();
        for row in 0..GRID {
            for column in 0..GRID {
                let pixel = middle(row, height) * width + middle(column, width);
                let index = match axes {
                    Axes::ChannelsLast => pixel * channels + channels - 1,
                    _ => (channels - 1) * height * width + pixel,
                };
                samples.extend(self.numbers.get(index));
            }
        }
        samples
    }
}
