//! Which textures hold a picture, and which axes of a tensor are its channels, height and width.

use crate::base::error::{Result, bail};
use crate::picture::Axes;

/// The textures that hold a picture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Planes {
    Rgba,
    /// One that is read through `samplerExternalOES`.
    External,
    /// Luma, and both chromas together.
    Two,
    Three,
}

impl Planes {
    pub fn count(self) -> usize {
        match self {
            Self::Rgba | Self::External => 1,
            Self::Two => 2,
            Self::Three => 3,
        }
    }
}

/// What a plan knows of an input that comes from a texture. All else can change from frame to frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sampled {
    /// Which of the model's inputs it is.
    pub input: usize,
    pub planes: Planes,
}

/// Which axis of a tensor is which of a picture. Any others have extent 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct PictureAxes {
    pub channels: Option<usize>,
    /// The width comes next.
    pub height: usize,
}

impl PictureAxes {
    /// For a shape in which some extents may be open.
    pub fn of(shape: &[Option<usize>], axes: Axes) -> Result<Self> {
        let rank = shape.len();
        let is_few = |axis: usize| shape[axis].is_some_and(|extent| extent <= 4);
        let last = match axes {
            _ if rank < 2 => bail!(InvalidInput, "a picture has a height and a width, but this has rank {rank}"),
            _ if rank == 2 => return Ok(Self { channels: None, height: 0 }),
            Axes::Auto => !is_few(rank - 3) && is_few(rank - 1),
            axes => axes == Axes::ChannelsLast,
        };
        let (channels, height) = if last { (rank - 1, rank - 3) } else { (rank - 3, rank - 2) };
        Ok(Self { channels: Some(channels), height })
    }

    /// For an output, which may have a channel for each of many classes. `input` is the width and height of the picture
    /// that the model was given: the axes that have its proportions are the sides.
    pub fn of_output(shape: &[usize], axes: Axes, input: Option<[usize; 2]>) -> Result<Self> {
        let known: Vec<_> = shape.iter().copied().map(Some).collect();
        let (usual, last) = (Self::of(&known, axes)?, Self::of(&known, Axes::ChannelsLast)?);
        let is_like_input = |axes: Self| input.is_some_and(|input| axes.scale(shape, input).is_some());
        Ok(if axes == Axes::Auto && !is_like_input(usual) && is_like_input(last) { last } else { usual })
    }

    /// The width and the height.
    pub fn sides(self, shape: &[usize]) -> [usize; 2] {
        [shape[self.height + 1], shape[self.height]]
    }

    pub fn with_sides(self, shape: &[usize], [width, height]: [usize; 2]) -> Vec<usize> {
        let mut shape = shape.to_vec();
        (shape[self.height], shape[self.height + 1]) = (height, width);
        shape
    }

    /// A picture's size over that of another, if one is a whole multiple of the other, or of its half.
    pub fn scale(self, shape: &[usize], [width, height]: [usize; 2]) -> Option<f64> {
        let ([across, down], width, height) = (self.sides(shape).map(|side| side as u64), width as u64, height as u64);
        let is_whole = (2 * across).is_multiple_of(width) || width.is_multiple_of(across);
        (is_whole && across * height == down * width).then(|| across as f64 / width as f64)
    }

    pub fn is_channels_last(self) -> bool {
        self.channels > Some(self.height)
    }

    /// The same picture's shape as NCHW. With `has_colours`, its channels must fit in a pixel.
    pub fn planar(self, shape: &[usize], has_colours: bool) -> Result<[usize; 4]> {
        let planar = [1, self.channels.map_or(1, |axis| shape[axis]), shape[self.height], shape[self.height + 1]];
        let mut batch = shape.iter().rev().skip(3);
        if (has_colours && planar[1] > 4) || planar.contains(&0) || batch.any(|&extent| extent != 1) {
            bail!(InvalidInput, "shape {shape:?} is not one picture of 1 to 4 channels");
        }
        Ok(planar)
    }
}
