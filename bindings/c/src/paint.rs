//! The ways to draw an output.

use glownet::{Backdrop, Paint, Palette, Range, Result};

use crate::pointers::{choice, invalid};

/// The most colours that a palette can have.
pub const GLOWNET_PALETTE_CAPACITY: usize = 32;

/// The values of a paint's `kind`.
#[repr(C)]
#[allow(dead_code)]
pub enum GlownetPaintKind {
    /// The output's channels are drawn as colours. A single channel is drawn as grey.
    Colours = 0,
    /// The values of one channel are spread over the palette, as for a depth map.
    ColourMap,
    /// Each pixel gets the palette's colour for its class, as for a segmentation.
    Classes,
    /// The source is drawn, with the output as its alpha.
    Cutout,
    /// The source where the output is high, and the colour `backdrop` elsewhere.
    CutoutOverColour,
    /// The source where the output is high, and the source blurred by `blur` elsewhere.
    CutoutOverBlur,
}

/// The values of `range`: which of an output's numbers are drawn as black and as white.
#[repr(C)]
#[allow(dead_code)]
pub enum GlownetRange {
    /// Those that `scale`, `mean` and `std` give for black and white.
    Encoded = 0,
    /// `low` and `high`.
    Given,
    /// The least and the greatest number of each frame.
    Auto,
}

/// How an output is drawn. A paint of all zeros draws the channels as colours.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct GlownetPaint {
    /// A `GlownetPaintKind`.
    pub kind: u32,
    /// The red, green and blue of each colour.
    pub palette: [[u8; 3]; GLOWNET_PALETTE_CAPACITY],
    /// How many colours `palette` has. With 0, a colour map and classes each get a built-in palette.
    pub palette_colours: u32,
    /// The colour behind a cutout: red, green and blue in 0..1.
    pub backdrop: [f32; 3],
    /// The standard deviation of the Gaussian blur behind a cutout, in pixels of the source.
    pub blur: f32,
    /// The one channel of the output to draw, if `has_channel` is set.
    pub channel: u32,
    pub has_channel: bool,
    /// A `GlownetRange`.
    pub range: u32,
    pub low: f32,
    pub high: f32,
}

impl GlownetPaint {
    pub(crate) fn paint(&self) -> Result<Paint> {
        let count = self.palette_colours;
        let Some(colours) = self.palette.get(..count as usize) else {
            return Err(invalid(format!("a palette has at most {GLOWNET_PALETTE_CAPACITY} colours, not {count}")));
        };
        let palette = (!colours.is_empty()).then(|| Palette::new(colours)).transpose()?;
        let kinds = [
            Paint::Colours,
            Paint::colour_map(palette),
            Paint::classes(palette),
            Paint::Cutout(Backdrop::Transparent),
            Paint::Cutout(Backdrop::Colour(self.backdrop)),
            Paint::Cutout(Backdrop::Blur(self.blur)),
        ];
        choice(self.kind, &kinds, "kind of paint")
    }

    pub(crate) fn channel(&self) -> Option<u32> {
        self.has_channel.then_some(self.channel)
    }

    pub(crate) fn range(&self) -> Result<Range> {
        choice(self.range, &[Range::Encoded, Range::Given(self.low, self.high), Range::Auto], "kind of range")
    }
}
