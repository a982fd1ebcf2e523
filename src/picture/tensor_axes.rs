//! The picture in a tensor of known shape: its sides, its scale, and its shape as NCHW.

use super::Axes;
use crate::base::error::{Result, bail};

/// The axes of a tensor that are a picture's channels, height and width. Any others have extent 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct PictureAxes {
    pub channels: Option<usize>,
    /// The height's axis. The width's is the next one.
    pub height: usize,
}

impl PictureAxes {
    /// Finds the axes of a shape, in which `None` is a free extent.
    pub fn of(shape: &[Option<usize>], axes: Axes) -> Result<Self> {
        let rank = shape.len();
        let last = match axes {
            _ if rank < 2 => bail!(InvalidInput, "a picture has a height and a width, but this has rank {rank}"),
            _ if rank == 2 => return Ok(Self { channels: None, height: 0 }),
            axes => axes.has_channels_last(shape),
        };
        let (channels, height) = if last { (rank - 1, rank - 3) } else { (rank - 3, rank - 2) };
        Ok(Self { channels: Some(channels), height })
    }

    /// Finds the axes of an output, which may have a channel for each of many classes. `input` is the width and height
    /// of the model's input picture. The axes with the same aspect ratio are taken as the width and the height.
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

    /// This picture's size divided by the given one, if both have the same aspect ratio, and the factor is a multiple
    /// of 1/2 or the reciprocal of a whole number.
    pub fn scale(self, shape: &[usize], [width, height]: [usize; 2]) -> Option<f64> {
        let ([across, down], width, height) = (self.sides(shape).map(|side| side as u64), width as u64, height as u64);
        let is_whole = (2 * across).is_multiple_of(width) || width.is_multiple_of(across);
        (is_whole && across * height == down * width).then(|| across as f64 / width as f64)
    }

    pub fn is_channels_last(self) -> bool {
        self.channels > Some(self.height)
    }

    /// The picture's shape as NCHW. With `has_colours`, it may have at most four channels.
    pub fn planar(self, shape: &[usize], has_colours: bool) -> Result<[usize; 4]> {
        let planar = [1, self.channels.map_or(1, |axis| shape[axis]), shape[self.height], shape[self.height + 1]];
        let mut batch = shape.iter().rev().skip(3);
        if (has_colours && planar[1] > 4) || planar.contains(&0) || batch.any(|&extent| extent != 1) {
            bail!(InvalidInput, "shape {shape:?} is not one picture of 1 to 4 channels");
        }
        Ok(planar)
    }
}
