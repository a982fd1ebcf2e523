//! Which of a tensor's axes are a picture's channels, height and width.

use super::Axes;

/// A pixel has at most this many channels, so a longer axis is a side or a list of classes.
const MAX_CHANNELS: usize = 4;

impl Axes {
    /// Whether the channels are the last axis of a shape of rank 3 or more, in which a free extent is `None`.
    pub(crate) fn has_channels_last(self, shape: &[Option<usize>]) -> bool {
        let is_short = |extent: &Option<usize>| extent.is_some_and(|extent| extent <= MAX_CHANNELS);
        match (self, shape) {
            (Self::Auto, [.., first, _, last]) => !is_short(first) && is_short(last),
            _ => self == Self::ChannelsLast,
        }
    }
}

/// How one picture lies in a model's input or output. An extent that the model leaves free is `None`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct PictureLayout {
    /// Where the channels are. It is never [`Axes::Auto`].
    pub axes: Axes,
    /// An output can have more than 4, such as one for each class.
    pub channels: Option<usize>,
    /// The number of rows.
    pub height: Option<usize>,
    /// The number of columns.
    pub width: Option<usize>,
}

impl PictureLayout {
    /// It needs three axes or more, and any before the last three must be free or 1.
    pub(crate) fn of(shape: &[Option<usize>], axes: Axes) -> Option<Self> {
        let (batch, &[first, middle, last]) = shape.split_last_chunk()?;
        if batch.iter().flatten().any(|&extent| extent != 1) {
            return None;
        }
        Some(if axes.has_channels_last(shape) {
            Self { axes: Axes::ChannelsLast, height: first, width: middle, channels: last }
        } else {
            Self { axes: Axes::ChannelsFirst, channels: first, height: middle, width: last }
        })
    }

    /// Whether neither side could be mistaken for a pixel's channels.
    pub(crate) fn has_long_sides(&self) -> bool {
        [self.height, self.width].into_iter().flatten().all(|side| side > MAX_CHANNELS)
    }
}
