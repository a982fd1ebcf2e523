//! What Resize does to one axis: where each index of the result lies in the input, and its taps there.

use super::Mode;
use crate::base::error::{Result, bail};
use crate::graph::{LITERT_NEAREST, Node};
use crate::ir::{Reach, Taps};

/// Marks, in the table of first taps, an output that lies outside the input and gets the extrapolation value.
pub(super) const OUTSIDE: i64 = -i32::MAX as i64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Transform {
    HalfPixel,
    HalfPixelSymmetric,
    PytorchHalfPixel,
    HalfPixelForNearest,
    AlignCorners,
    Asymmetric,
    Crop,
    /// It multiplies by a step where the other modes divide by a scale, so a tie can round the other way.
    LiteRtNearest {
        aligns_corners: bool,
        is_centred: bool,
    },
}

impl Transform {
    pub fn of(node: &Node) -> Result<Self> {
        let name = node.text("coordinate_transformation_mode")?.unwrap_or("half_pixel");
        Ok(match name {
            "half_pixel" => Self::HalfPixel,
            "half_pixel_symmetric" => Self::HalfPixelSymmetric,
            "pytorch_half_pixel" => Self::PytorchHalfPixel,
            "tf_half_pixel_for_nn" => Self::HalfPixelForNearest,
            "align_corners" => Self::AlignCorners,
            "asymmetric" => Self::Asymmetric,
            "tf_crop_and_resize" => Self::Crop,
            LITERT_NEAREST if cfg!(feature = "tflite") => Self::LiteRtNearest {
                aligns_corners: node.flag("align_corners", false)?,
                is_centred: node.flag("half_pixel_centers", false)?,
            },
            _ => bail!(InvalidModel, "coordinate_transformation_mode {name:?} is unknown"),
        })
    }
}

/// A coordinate this close to a half counts as a tie, as in ONNX Runtime. In 32 bits, 4.5 / 0.3 is not exactly 15.
const TIE: f64 = 1e-6;

pub(super) fn rounding(name: &str) -> Result<fn(f32) -> f32> {
    Ok(match name {
        "round_prefer_floor" => |x| (f64::from(x) - 0.5 - TIE).ceil() as f32,
        "round_prefer_ceil" => |x| (f64::from(x) + 0.5 + TIE).floor() as f32,
        "floor" => f32::floor,
        "ceil" => f32::ceil,
        _ => bail!(InvalidModel, "nearest_mode {name:?} is unknown"),
    })
}

#[derive(Clone, Copy)]
pub(super) struct Filter {
    /// The coefficient of a cubic filter. A linear one has none.
    pub cubic: Option<f64>,
    pub antialias: bool,
    pub exclude_outside: bool,
}

impl Filter {
    fn weight(self, distance: f64) -> f64 {
        match (self.cubic, distance.abs()) {
            (None, d) => (1.0 - d).max(0.0),
            (Some(a), d @ ..=1.0) => ((a + 2.0) * d - (a + 3.0)) * d * d + 1.0,
            (Some(a), d @ ..2.0) => a * (((d - 5.0) * d + 8.0) * d - 4.0),
            _ => 0.0,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub transform: Transform,
    pub extent: usize,
    pub resized: usize,
    /// The length over which [`Transform::AlignCorners`] spreads the input: `resized`, or in ONNX's specification the
    /// number that it was rounded down from.
    pub length: f32,
    pub scale: f32,
    /// The part that [`Transform::Crop`] takes, as fractions of the axis.
    pub region: [f32; 2],
}

impl Axis {
    pub fn unchanged(transform: Transform, extent: usize) -> Self {
        Self { transform, extent, resized: extent, length: extent as f32, scale: 1.0, region: [0.0, 1.0] }
    }

    pub fn is_unchanged(&self) -> bool {
        self.scale == 1.0 && self.resized == self.extent && self.region == [0.0, 1.0]
    }

    /// Where an index of the result lies in the input. It is 32-bit arithmetic in the order of the specification's
    /// formulas, as in ONNX Runtime, so that ties fall the same way.
    fn source(&self, index: usize) -> f32 {
        let (x, extent, [start, end]) = (index as f32, self.extent as f32, self.region);
        let half_pixel = (x + 0.5) / self.scale - 0.5;
        match self.transform {
            Transform::PytorchHalfPixel | Transform::AlignCorners if self.resized == 1 => 0.0,
            Transform::HalfPixel | Transform::PytorchHalfPixel => half_pixel,
            Transform::HalfPixelSymmetric => {
                let offset = extent / 2.0 * (1.0 - self.resized as f32 / (self.scale * extent));
                (f64::from(offset) + (f64::from(x) + 0.5) / f64::from(self.scale) - 0.5) as f32
            }
            Transform::HalfPixelForNearest => (x + 0.5) / self.scale,
            Transform::AlignCorners => x * (extent - 1.0) / (self.length - 1.0),
            Transform::Asymmetric => x / self.scale,
            Transform::Crop if self.resized == 1 => 0.5 * (start + end) * (extent - 1.0),
            Transform::Crop => {
                start * (extent - 1.0) + x * (end - start) * (extent - 1.0) / (self.resized as f32 - 1.0)
            }
            Transform::LiteRtNearest { aligns_corners, is_centred } => {
                let ends = f32::from(aligns_corners && self.resized > 1);
                let place = (x + f32::from(is_centred) / 2.0) * ((extent - ends) / (self.resized as f32 - ends));
                if aligns_corners { place.round() } else { place.floor() }
            }
        }
    }

    /// [`Self::source`] as a step and a start, for any transform but a crop.
    pub fn line(&self) -> [f32; 2] {
        match self.transform {
            _ if self.is_unchanged() => [1.0, 0.0],
            Transform::AlignCorners => [self.source(1), 0.0],
            _ => [self.scale.recip(), self.source(0)],
        }
    }

    pub fn reach(&self, mode: Mode) -> Reach {
        // The nearest index is one of the two on either side of a coordinate.
        let span = if let Mode::Filtered(filter) = mode { self.taps(filter) } else { 2 };
        let [step, start] = self.line().map(f64::from);
        match self.transform {
            Transform::Crop | Transform::AlignCorners | Transform::LiteRtNearest { aligns_corners: true, .. } => {
                Reach::Any
            }
            _ => Reach::Window(Taps { first: start + 1.0 - (span / 2) as f64, step, span }),
        }
    }

    fn source_inside(&self, index: usize) -> Option<f32> {
        let inside = 0.0..=self.extent as f32 - 1.0;
        Some(self.source(index)).filter(|source| self.transform != Transform::Crop || inside.contains(source))
    }

    /// The nearest index of the input for each of the result.
    pub fn nearest(&self, round: fn(f32) -> f32) -> Vec<i64> {
        let nearest = |index| match self.source_inside(index) {
            _ if self.is_unchanged() => index as i64,
            Some(source) => (round(source) as i64).clamp(0, self.extent as i64 - 1),
            None => OUTSIDE,
        };
        (0..self.resized).map(nearest).collect()
    }

    /// How much a filter is narrowed, measured in the input. Antialiasing widens it on an axis that shrinks.
    fn sharpness(&self, filter: Filter) -> f64 {
        if filter.antialias { self.scale.min(1.0).into() } else { 1.0 }
    }

    pub fn taps(&self, filter: Filter) -> usize {
        let radius = if filter.cubic.is_some() { 2.0 } else { 1.0 };
        ((radius / self.sharpness(filter)).ceil() as usize).saturating_mul(2)
    }

    /// The first tap for each index of the result, and the weights as `[taps, resized]`.
    pub fn filtered(&self, filter: Filter) -> (Vec<i64>, Vec<f32>) {
        let taps = self.taps(filter);
        let (mut firsts, mut weights) = (vec![OUTSIDE; self.resized], vec![0.0; taps * self.resized]);
        for (index, source) in (0..self.resized).filter_map(|index| Some((index, self.source_inside(index)?))) {
            let first = i64::from(source.floor() as i32) + 1 - taps as i64 / 2;
            let weight = |tap: i64| match filter.exclude_outside && !(0..self.extent as i64).contains(&tap) {
                true => 0.0,
                false => filter.weight((tap as f64 - f64::from(source)) * self.sharpness(filter)),
            };
            let row: Vec<f64> = (first..).take(taps).map(weight).collect();
            let total = Some(row.iter().sum::<f64>()).filter(|total| *total != 0.0).unwrap_or(1.0);
            for (tap, weight) in row.into_iter().enumerate() {
                weights[tap * self.resized + index] = (weight / total) as f32;
            }
            firsts[index] = first;
        }
        (firsts, weights)
    }
}
