//! The ways to draw an output.

use super::{array, check_reserved, choice};
use crate::base::error::Result;
use crate::{Backdrop, Paint, Palette, Range};

/// The values of a paint's `kind`.
#[repr(C)]
#[allow(dead_code)]
pub enum GlownetPaintKind {
    /// The channels are colours, and one alone is grey.
    Colours = 0,
    /// One channel runs through the palette, as for depth.
    ColourMap,
    /// Each class has a colour of the palette.
    Classes,
    /// The source is drawn, with the output as its alpha.
    Cutout,
    /// That cutout, over the colour `backdrop`.
    CutoutOverColour,
    /// That cutout, over the source blurred by `blur`.
    CutoutOverBlur,
}

/// The values of `range`: which of an output's numbers are black and white.
#[repr(C)]
#[allow(dead_code)]
pub enum GlownetRange {
    /// As `scale`, `mean` and `std` say.
    Encoded = 0,
    /// `low` and `high`.
    Given,
    /// The least and the greatest in each frame.
    Auto,
}

/// How an output is drawn. All zeros draw its colours.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct GlownetPaint {
    /// A `GlownetPaintKind`.
    pub kind: u32,
    /// Three bytes, red, green and blue, for each of up to 32 colours. With no colours, the kind has its own.
    pub palette: *const u8,
    pub palette_colours: usize,
    /// In 0..1.
    pub backdrop: [f32; 3],
    /// A Gaussian's deviation, in pixels of the source.
    pub blur: f32,
    /// The one channel to draw, if `has_channel`.
    pub channel: u32,
    pub has_channel: bool,
    /// A `GlownetRange`.
    pub range: u32,
    pub low: f32,
    pub high: f32,
    /// For later versions. It must be all zeros.
    pub reserved: [u64; 4],
}

impl GlownetPaint {
    pub(super) unsafe fn paint(&self) -> Result<Paint> {
        check_reserved(&self.reserved)?;
        let colours = unsafe { array(self.palette.cast::<[u8; 3]>(), self.palette_colours, "palette") }?;
        let palette = (!colours.is_empty()).then(|| Palette::new(colours)).transpose()?;
        let kinds = [
            Paint::Colours,
            Paint::ColourMap(palette.unwrap_or(Palette::HEAT)),
            Paint::Classes(palette.unwrap_or(Palette::CLASSES)),
            Paint::Cutout(Backdrop::Transparent),
            Paint::Cutout(Backdrop::Colour(self.backdrop)),
            Paint::Cutout(Backdrop::Blur(self.blur)),
        ];
        choice(self.kind, &kinds, "kind of paint")
    }

    pub(super) fn channel(&self) -> Option<u32> {
        self.has_channel.then_some(self.channel)
    }

    pub(super) fn range(&self) -> Result<Range> {
        choice(self.range, &[Range::Encoded, Range::Given(self.low, self.high), Range::Auto], "kind of range")
    }
}
