//! Which part of a picture a model sees, and the way back from there.

use super::{Affine, Rectangle};
use crate::base::error::{Result, bail};

/// No device has a texture or a viewport with a longer side, and a float counts half pixels exactly up to here.
const MAX_SIDE: u32 = 1 << 16;

pub(crate) fn check_size([width, height]: [u32; 2]) -> Result<()> {
    if !(1..=MAX_SIDE).contains(&width) || !(1..=MAX_SIDE).contains(&height) {
        bail!(InvalidInput, "a picture's sides must be 1 to {MAX_SIDE} pixels, not {width}x{height}");
    }
    Ok(())
}

/// What becomes of a picture whose proportions are not those of the model's input.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fit {
    /// It is distorted to fill the input.
    #[default]
    Stretch,
    /// All of it is in the middle of the input, between two bars of the fill colour: a letterbox.
    Contain,
    /// Its middle fills the input, and two edges are cut off.
    Cover,
}

/// How a picture is shrunk. It is always enlarged bilinearly.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// `Area` once a side shrinks to a third, where `Bilinear` would pass over most pixels.
    #[default]
    Auto,
    /// From the four nearest pixels, as OpenCV resizes by default.
    Bilinear,
    /// The mean of all the pixels that a smaller one covers.
    Area,
}

/// A rectangle of a source, in the pixels of its stated size, with `(0, 0)` at the picture's top left corner.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Crop {
    /// Its middle, as `[x, y]`.
    pub centre: [f32; 2],
    /// Its width and height.
    pub size: [f32; 2],
    /// How far it is turned clockwise about its middle, in radians. The model sees it upright.
    pub angle: f32,
}

impl Crop {
    /// An upright rectangle. It may reach outside the picture.
    pub fn new(centre: [f32; 2], size: [f32; 2]) -> Self {
        Self { centre, size, angle: 0.0 }
    }

    /// The same rectangle, turned clockwise by this many radians.
    #[must_use]
    pub fn rotated(self, angle: f32) -> Self {
        Self { angle, ..self }
    }

    /// From the unit square to the source's pixels.
    fn placement(&self) -> Affine {
        let ([width, height], angle) = (self.size.map(f64::from), f64::from(self.angle));
        let (sin, cos) = (angle.sin(), angle.cos());
        let (x, y) = ([width * cos, width * sin], [-height * sin, height * cos]);
        Affine { x, y, origin: [0, 1].map(|axis| f64::from(self.centre[axis]) - (x[axis] + y[axis]) / 2.0) }
    }
}

/// A source's size, and how it is cropped and fitted to a model's input.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Framing {
    pub size: [u32; 2],
    pub fit: Fit,
    pub crop: Option<Crop>,
    pub resized: Option<[u32; 2]>,
}

impl Framing {
    pub fn whole(size: [u32; 2]) -> Self {
        Self { size, fit: Fit::Stretch, crop: None, resized: None }
    }

    pub fn check(&self) -> Result<()> {
        if let Some(Crop { centre: [x, y], size: [width, height], angle }) = self.crop {
            let is_near = |number: &f32| number.abs() <= (2 * MAX_SIDE) as f32;
            if ![x, y, width, height, angle].iter().all(is_near) || width.min(height) < 1e-3 {
                bail!(InvalidInput, "a crop needs a size above 0, and finite numbers of at most {}", 2 * MAX_SIDE);
            }
        }
        check_size(self.size).and(check_size(self.natural_size()))
    }

    /// The size that a model of any size runs at.
    pub fn natural_size(&self) -> [u32; 2] {
        let cropped = self.crop.map(|crop| crop.size.map(|side| (side.round() as u32).max(1)));
        self.resized.or(cropped).unwrap_or(self.size)
    }

    /// For a model's input of this size.
    pub fn mapping(&self, input: [u32; 2]) -> Mapping {
        let (source, room) = (self.size.map(f64::from), input.map(f64::from));
        let (region, placement) = match self.crop {
            Some(crop) => (crop.size.map(f64::from), crop.placement()),
            None => (source, Affine::scaling(source)),
        };
        let [across, down] = [room[0] / region[0], room[1] / region[1]];
        let shown = match self.fit {
            Fit::Stretch => room,
            // The bars are whole pixels, so that their edges are sharp.
            Fit::Contain => region.map(|side| (side * across.min(down)).round().max(1.0)),
            Fit::Cover => region.map(|side| side * across.max(down)),
        };
        let spare = [0, 1].map(|axis| (room[axis] - shown[axis]) / 2.0);
        let corner = if self.fit == Fit::Contain { spare.map(f64::floor) } else { spare };
        let in_input = Affine::onto(corner, shown).then(&Affine::scaling(room).inverse());
        let [low, high] = [[0.0; 2], [1.0; 2]].map(|point| in_input.apply(point).map(|edge| edge.clamp(0.0, 1.0)));
        Mapping {
            to_picture: in_input.inverse().then(&placement).then(&Affine::scaling(source).inverse()),
            content: Rectangle { low, high },
            source: self.size,
            size: input,
            padded: input,
        }
    }
}

/// How a model's input lies on its source, for taking boxes and landmarks back. Points are `[x, y]` in pixels, and
/// `[0.0, 0.0]` is a picture's top left corner.
///
/// ```
/// /// A landmark that the model gives as fractions of its input.
/// fn in_frame(network: &glownet::Network, [x, y]: [f32; 2]) -> Option<[f32; 2]> {
///     let mapping = network.mapping()?;
///     let [width, height] = mapping.input_size();
///     Some(mapping.to_source([x * width as f32, y * height as f32]))
/// }
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Mapping {
    /// From fractions of the input without its padding to fractions of the source.
    pub(crate) to_picture: Affine,
    /// The part of the input that the picture covers, without a letterbox's bars. It is in fractions of the unpadded
    /// input.
    pub(crate) content: Rectangle,
    pub(crate) source: [u32; 2],
    pub(crate) size: [u32; 2],
    pub(crate) padded: [u32; 2],
}

impl Mapping {
    /// The width and height of the model's input. Any padding is included, and lies to the right and below.
    pub fn input_size(&self) -> [u32; 2] {
        self.padded
    }

    /// From the model's input to the source.
    pub fn to_source(&self, point: [f32; 2]) -> [f32; 2] {
        self.between_pixels().apply(point.map(f64::from)).map(|coordinate| coordinate as f32)
    }

    /// From the source to the model's input.
    pub fn to_input(&self, point: [f32; 2]) -> [f32; 2] {
        self.between_pixels().inverse().apply(point.map(f64::from)).map(|coordinate| coordinate as f32)
    }

    fn between_pixels(&self) -> Affine {
        let [input, source] = [self.size, self.source].map(|size| Affine::scaling(size.map(f64::from)));
        input.inverse().then(&self.to_picture).then(&source)
    }

    /// The width and height of the part of an output that corresponds to the input without its padding.
    pub(crate) fn unpadded(&self, output: [usize; 2]) -> [f64; 2] {
        [0, 1].map(|axis| output[axis] as f64 * f64::from(self.size[axis]) / f64::from(self.padded[axis]))
    }
}
