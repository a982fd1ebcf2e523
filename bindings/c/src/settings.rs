//! How a source is fitted to a model, and how an output is drawn to a target.

use super::image::GlownetImage;
use super::paint::GlownetPaint;
use super::{check_reserved, choice};
use crate::base::error::Result;
use crate::{Crop, Filter, Fit, ImageSource, ImageTarget};

/// The values of `fit`: how a picture is brought to the shape of a model's input.
#[repr(C)]
#[allow(dead_code)]
pub enum GlownetFit {
    /// It is stretched, except that a processor cuts it into tiles for an upscaler of fixed size.
    Auto = 0,
    Stretch,
    /// All of it is shown, with `fill` around it.
    Contain,
    /// It fills the input, and what sticks out is cut off.
    Cover,
}

pub(super) fn fit(number: u32) -> Result<Option<Fit>> {
    choice(number, &[None, Some(Fit::Stretch), Some(Fit::Contain), Some(Fit::Cover)], "fit")
}

/// The values of `filter`.
#[repr(C)]
#[allow(dead_code)]
pub enum GlownetFilter {
    /// Area once a side shrinks to a third, and otherwise bilinear.
    Auto = 0,
    Bilinear,
    Area,
}

/// A rectangle of a source, in its pixels.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct GlownetCrop {
    pub centre: [f32; 2],
    pub size: [f32; 2],
    /// In radians, clockwise.
    pub angle: f32,
}

/// What `glownet_image_attach` adds to an image. All zeros are the defaults.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct GlownetImageSettings {
    /// For a source, a `GlownetFit`.
    pub fit: u32,
    /// For a source, the colour around a contained picture, in 0..1.
    pub fill: [f32; 3],
    /// For a source, a `GlownetFilter`.
    pub filter: u32,
    /// For a source, the part to use, if `is_cropped`.
    pub crop: GlownetCrop,
    pub is_cropped: bool,
    /// For a source, the width and height to run at if the model takes any. Zeros take the source's, or the crop's.
    pub resized: [u32; 2],
    /// For a source of planes, the textures after the first.
    pub chroma: [u32; 2],
    /// For a source of planes, a `GlownetYuv`.
    pub yuv: u32,
    /// Its colours are multiplied by its alpha.
    pub premultiplied: bool,
    /// A target stands for the model's output as it is, and not for the whole source picture.
    pub is_unmapped: bool,
    /// For a target.
    pub paint: GlownetPaint,
    /// For a target, a `GLOWNET_TEXTURE` to put behind a cutout, or null. With it, the paint is a cutout.
    pub backdrop: *const GlownetImage,
    /// For later versions. It must be all zeros.
    pub reserved: [u64; 7],
}

impl GlownetImageSettings {
    pub(super) fn for_source(&self, source: ImageSource) -> Result<ImageSource> {
        check_reserved(&self.reserved)?;
        let filter = choice(self.filter, &[Filter::Auto, Filter::Bilinear, Filter::Area], "filter")?;
        let fit = fit(self.fit)?.unwrap_or_default();
        let mut source = source.fit(fit).fill(self.fill).filter(filter).premultiplied(self.premultiplied);
        if self.is_cropped {
            source = source.crop(Crop::new(self.crop.centre, self.crop.size).rotated(self.crop.angle));
        }
        if self.resized != [0, 0] {
            source = source.resized(self.resized[0], self.resized[1]);
        }
        Ok(source)
    }

    pub(super) unsafe fn for_target(&self, target: ImageTarget) -> Result<ImageTarget> {
        check_reserved(&self.reserved)?;
        let target = target.paint(unsafe { self.paint.paint() }?).range(self.paint.range()?);
        let mut target = target.premultiplied(self.premultiplied).maps_back(!self.is_unmapped);
        if let Some(backdrop) = unsafe { self.backdrop.as_ref() } {
            target = target.backdrop(unsafe { backdrop.source() }?);
        }
        Ok(self.paint.channel().map_or(target, |channel| target.channel(channel)))
    }
}
