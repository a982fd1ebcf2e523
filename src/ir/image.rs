//! Pictures: an input that is sampled from the host's texture, and an output that is kept to be drawn.

use super::{Function, Ir, Role, Value};
use crate::encoding::Axes;
use crate::error::{Result, bail};
use crate::template::glsl;
use crate::tensor::DType;

/// What a plan knows of an input that comes from a texture. All else can change from frame to frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sampled {
    /// Which of the model's inputs it is.
    pub input: usize,
    /// It is read through `samplerExternalOES`.
    pub external: bool,
    pub axes: PictureAxes,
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

    fn is_channels_last(self) -> bool {
        self.channels > Some(self.height)
    }

    /// The same picture's shape as NCHW.
    fn planar(self, shape: &[usize]) -> Result<[usize; 4]> {
        let planar = [1, self.channels.map_or(1, |axis| shape[axis]), shape[self.height], shape[self.height + 1]];
        let mut batch = shape.iter().rev().skip(3);
        if planar[1] > 4 || planar.contains(&0) || batch.any(|&extent| extent != 1) {
            bail!(InvalidInput, "shape {shape:?} is not one picture of 1 to 4 channels");
        }
        Ok(planar)
    }
}

impl Ir {
    /// One of the model's inputs, from a texture.
    pub fn sampled(&mut self, sampled: Sampled, dtype: DType, shape: &[usize]) -> Result<Value> {
        // Heavy, so that one pass reads the texture, and the host has it back as soon as a run has begun.
        let mut sample = Function::texel(Role::Heavy, glsl!("image/sample.glsl"))
            .flag("EXTERNAL", sampled.external)
            .flag("FLOAT", dtype.is_float())
            .uniform("range", range_of(dtype));
        sample.sampled = Some(sampled);
        let mut picture = self.apply(sample, dtype, &sampled.axes.planar(shape)?)?;
        if sampled.axes.is_channels_last() {
            picture = self.transpose(picture, &[0, 2, 3, 1])?;
        }
        self.reshape(picture, shape)
    }

    /// An output as NCHW floats, in a node that nothing else reads.
    pub fn picture(&mut self, x: Value, axes: Axes) -> Result<Value> {
        let axes = PictureAxes::of(&x.shape().iter().copied().map(Some).collect::<Vec<_>>(), axes)?;
        let shape @ [_, channels, height, width] = axes.planar(x.shape())?;
        let planar = if axes.is_channels_last() {
            let interleaved = self.reshape(x, &[1, height, width, channels])?;
            self.transpose(interleaved, &[0, 3, 1, 2])?
        } else {
            self.reshape(x, &shape)?
        };
        self.apply(Function::texel(Role::Map, glsl!("image/keep.glsl")).input("x", planar), DType::F32, &shape)
    }
}

/// The least and the greatest number that an integer input is given.
fn range_of(dtype: DType) -> [f32; 4] {
    let (least, greatest) = match dtype {
        DType::Bool => (0.0, 1.0),
        DType::U8 => (0.0, 255.0),
        DType::I8 => (-128.0, 127.0),
        DType::U16 => (0.0, 65_535.0),
        DType::I16 => (-32_768.0, 32_767.0),
        DType::U32 | DType::U64 => (0.0, 4e9),
        _ => (-2e9, 2e9),
    };
    [least, greatest, 0.0, 0.0]
}
