//! Which part of a picture the model sees, and how it is resized.

use glownet::{Crop, Filter, Fit, Result};

use crate::pointers::choice;

/// The values of `fit`: how a picture is brought to the shape of a model's input.
#[repr(C)]
#[allow(dead_code)]
pub enum GlownetFit {
    /// The picture is stretched. The exception is a processor whose model is an upscaler of fixed size: it uses tiles.
    Auto = 0,
    Stretch,
    /// The whole picture keeps its proportions, and `fill` colours the rest of the input: a letterbox.
    Contain,
    /// The picture keeps its proportions and fills the input. What sticks out is cut off.
    Cover,
}

pub(crate) fn fit(number: u32) -> Result<Option<Fit>> {
    choice(number, &[None, Some(Fit::Stretch), Some(Fit::Contain), Some(Fit::Cover)], "fit")
}

/// The values of `filter`: how a picture is shrunk.
#[repr(C)]
#[allow(dead_code)]
pub enum GlownetFilter {
    /// `AREA` if a side shrinks to a third or less, and otherwise `BILINEAR`.
    Auto = 0,
    Bilinear,
    Area,
}

pub(crate) fn filter(number: u32) -> Result<Filter> {
    choice(number, &[Filter::Auto, Filter::Bilinear, Filter::Area], "filter")
}

/// A rectangle of a source, in pixels from the picture's top left corner.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct GlownetCrop {
    pub centre: [f32; 2],
    pub size: [f32; 2],
    /// In radians, clockwise.
    pub angle: f32,
}

impl GlownetCrop {
    pub(crate) fn of(Crop { centre, size, angle, .. }: Crop) -> Self {
        Self { centre, size, angle }
    }

    pub(crate) fn read(&self) -> Crop {
        Crop::new(self.centre, self.size).rotated(self.angle)
    }
}
