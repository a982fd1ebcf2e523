//! Picture inputs, which are sampled from a texture, and picture outputs, which stay on the GPU to be drawn.

use crate::base::error::Result;
use crate::base::template::glsl;
use crate::base::tensor::{DType, Tensor};
use crate::ir::{Conv, Function, Ir, Pad, PadMode, Padding, Role, Value};
use crate::picture::{PictureAxes, Sampled};

/// The standard deviation of a backdrop's blur, in its own texels. It is enough to hide the texel grid once enlarged.
pub(crate) const BLUR_TEXELS: f32 = 1.5;
/// The number of the blur's taps on either side of the middle one.
const BLUR_RADIUS: usize = 4;

impl Ir {
    /// One of the model's inputs, from a texture. It has the given shape, and is then [extended](Self::extended) to
    /// `padded` by the same shader.
    pub fn sampled(
        &mut self,
        sampled: Sampled,
        axes: PictureAxes,
        like: (DType, &[usize]),
        padded: [usize; 2],
    ) -> Result<Value> {
        let (dtype, [width, height], shape) = (like.0, axes.sides(like.1), &axes.with_sides(like.1, padded));
        // `Heavy` gives it a pass of its own, so the host's texture is read only once, at the start of a run.
        let mut sample = Function::texel(Role::Heavy, glsl!("image/sample.glsl"))
            .flag("FLOAT", dtype.is_float())
            .uniform("sides", [width, height, 0, 0])
            .uniform("range", range_of(dtype));
        sample.sampled = Some(sampled);
        let mut picture = self.apply(sample, dtype, &axes.planar(shape, true)?)?;
        if axes.is_channels_last() {
            picture = self.transpose(picture, &[0, 2, 3, 1])?;
        }
        self.reshape(picture, shape)
    }

    /// The host's picture, shrunk to this size and blurred.
    pub fn blurred(&mut self, sampled: Sampled, [width, height]: [usize; 2]) -> Result<Value> {
        let mut thumbnail = Function::texel(Role::Heavy, glsl!("image/thumbnail.glsl"));
        thumbnail.sampled = Some(sampled);
        let small = self.apply(thumbnail, DType::F32, &[1, 4, height, width])?;
        let (taps, reach) = (2 * BLUR_RADIUS + 1, [BLUR_RADIUS as i64; 2]);
        let gaussian = |tap: usize| (-0.5 * ((tap as f64 - BLUR_RADIUS as f64) / f64::from(BLUR_TEXELS)).powi(2)).exp();
        let total: f64 = (0..taps).map(gaussian).sum();
        let mut blurred = self.pad_planes(small, Padding { mode: PadMode::Edge, before: reach, after: reach })?;
        for shape in [[4, 1, taps, 1], [4, 1, 1, taps]] {
            let weights = Tensor::from_fn(DType::F32, &shape, |index| gaussian(index % taps) / total)?;
            blurred = self.conv(blurred, Conv { depthwise: true, ..Conv::plain(weights) })?;
        }
        Ok(blurred)
    }

    /// Pads a picture on the right and at the bottom by mirroring, which preserves its statistics.
    pub fn extended(&mut self, x: Value, axes: PictureAxes, [width, height]: [usize; 2]) -> Result<Value> {
        let ([own_width, own_height], mut widths) = (axes.sides(x.shape()), vec![[0; 2]; x.rank()]);
        widths[axes.height][1] = (height - own_height) as i64;
        widths[axes.height + 1][1] = (width - own_width) as i64;
        self.pad(x, Pad { mode: PadMode::Reflect, widths })
    }

    /// Crops a picture to the pixels from `first` up to but not including `end`, each given as (column, row).
    pub fn cropped(&mut self, x: Value, axes: PictureAxes, [first, end]: [[usize; 2]; 2]) -> Result<Value> {
        let rows = self.slice(x, axes.height, first[1], end[1] - first[1])?;
        self.slice(rows, axes.height + 1, first[0], end[0] - first[0])
    }

    /// An output as NCHW floats, in a node that nothing else reads.
    pub fn picture(&mut self, x: Value, axes: PictureAxes, has_colours: bool) -> Result<Value> {
        let shape @ [_, channels, height, width] = axes.planar(x.shape(), has_colours)?;
        let planar = if axes.is_channels_last() {
            let interleaved = self.reshape(x, &[1, height, width, channels])?;
            self.transpose(interleaved, &[0, 3, 1, 2])?
        } else {
            self.reshape(x, &shape)?
        };
        self.apply(Function::texel(Role::Map, glsl!("view/copy.glsl")).input("x", planar), DType::F32, &shape)
    }
}

/// The range that values are clamped to when a picture is sampled into an integer input.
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
