//! The defaults for drawing an output, for programs that take its settings from their users.

use super::{Backdrop, Encoding, Paint, Palette, Range};
use crate::base::error::{Result, bail};

/// A [`Paint`] without its palette or backdrop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PaintKind {
    /// [`Paint::Colours`].
    Colours,
    /// [`Paint::ColourMap`].
    Heat,
    /// [`Paint::Classes`].
    Classes,
    /// [`Paint::Cutout`].
    Cutout,
}

/// How to draw an output, where any setting may be left out. [`Recipe::draw`](crate::Recipe::draw) fills in the rest.
///
/// ```
/// use glownet::{DrawOptions, Paint, PaintKind, Palette, Range, Recipe};
///
/// let (mut recipe, mut options) = (Recipe::default(), DrawOptions::default());
/// options.paint = Some(PaintKind::Heat);
/// recipe.draw(&options)?;
/// assert_eq!((recipe.paint, recipe.range), (Paint::ColourMap(Palette::HEAT), Some(Range::Auto)));
/// # Ok::<(), glownet::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct DrawOptions {
    /// The default is a cutout if there is a backdrop, and otherwise colours.
    pub paint: Option<PaintKind>,
    /// For heat or classes. The defaults are [`Palette::HEAT`] and [`Palette::CLASSES`].
    pub palette: Option<Palette>,
    /// For a cutout. The default is [`Backdrop::Transparent`], which is also the one to give if a picture goes behind.
    pub backdrop: Option<Backdrop>,
    /// The one channel to draw.
    pub channel: Option<u32>,
    /// The default is [`Range::Auto`] for heat, and otherwise [`Range::Encoded`].
    pub range: Option<Range>,
    /// How the output's numbers stand for colours.
    pub encoding: Encoding,
    /// Replaces `encoding` if all channels are drawn as colours. It is meant for the input's encoding, since a model
    /// that repaints a picture keeps its range. [`Port::has_colours_of`](crate::Port::has_colours_of) tells such an
    /// output from a mask.
    pub colour_encoding: Option<Encoding>,
}

impl DrawOptions {
    pub(crate) fn resolved_paint(&self) -> Result<Paint> {
        let default = if self.backdrop.is_some() { PaintKind::Cutout } else { PaintKind::Colours };
        let kind = self.paint.unwrap_or(default);
        if self.backdrop.is_some() && kind != PaintKind::Cutout {
            bail!(InvalidInput, "a backdrop or a blur goes with a cutout only");
        }
        if self.palette.is_some() && !matches!(kind, PaintKind::Heat | PaintKind::Classes) {
            bail!(InvalidInput, r#"a palette goes with "heat" or "classes""#);
        }
        Ok(match kind {
            PaintKind::Colours => Paint::Colours,
            PaintKind::Heat => Paint::colour_map(self.palette),
            PaintKind::Classes => Paint::classes(self.palette),
            PaintKind::Cutout => Paint::Cutout(self.backdrop.unwrap_or(Backdrop::Transparent)),
        })
    }

    pub(crate) fn resolved_range(&self) -> Range {
        self.range.unwrap_or(if self.paint == Some(PaintKind::Heat) { Range::Auto } else { Range::Encoded })
    }

    pub(crate) fn resolved_encoding(&self, paint: Paint) -> Encoding {
        self.colour_encoding.filter(|_| paint.draws_colours(self.channel)).unwrap_or(self.encoding)
    }
}
