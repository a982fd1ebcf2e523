//! A photo on the canvas of a style network, so that brush strokes are not stretched even if its size is fixed.

use image::imageops::FilterType;
use image::{DynamicImage, Rgba32FImage};

use crate::{Result, photo};

/// A style needs a few pixels even at its network's coarsest level.
const LEAST_SIDE: u32 = 32;

/// The sides that a model does not leave free.
#[derive(Clone, Copy)]
pub struct Canvas {
    pub width: Option<u32>,
    pub height: Option<u32>,
}

impl Canvas {
    /// Shrinks and pads the photo to this canvas for `paint`, and undoes both on its result.
    pub fn around(
        self,
        photo: DynamicImage,
        paint: impl FnOnce(DynamicImage) -> Result<DynamicImage>,
    ) -> Result<DynamicImage> {
        let (width, height, kind) = (photo.width(), photo.height(), photo.color());
        if self.size_for(width, height) == [width, height] {
            return paint(photo);
        }
        let small = photo::shrink_to_fit(photo.clone(), self.width.unwrap_or(width), self.height.unwrap_or(height));
        let [padded_width, padded_height] = self.size_for(small.width(), small.height());
        photo::check_size(padded_width, padded_height)?;
        let padded = mirror_padded(&small.to_rgba32f(), [padded_width, padded_height]);
        let painting = paint(photo::with_type(padded.into(), kind))?.crop_imm(0, 0, small.width(), small.height());
        let painting = painting.resize_exact(width, height, FilterType::CatmullRom);
        if !kind.has_alpha() {
            return Ok(painting);
        }
        // The photo's own alpha is sharper than that of its small copy.
        let (kind, mut painting) = (painting.color(), painting.into_rgba32f());
        painting.pixels_mut().zip(photo.into_rgba32f().pixels()).for_each(|(pixel, own)| pixel[3] = own[3]);
        Ok(photo::with_type(painting.into(), kind))
    }

    fn size_for(self, width: u32, height: u32) -> [u32; 2] {
        [self.width.unwrap_or(width.max(LEAST_SIDE)), self.height.unwrap_or(height.max(LEAST_SIDE))]
    }
}

/// Fills the size with the photo and its mirror images, which keep its statistics for instance normalisation.
fn mirror_padded(photo: &Rgba32FImage, [width, height]: [u32; 2]) -> Rgba32FImage {
    let mirror = |position: u32, extent: u32| {
        let folded = position % (2 * extent);
        folded.min(2 * extent - 1 - folded)
    };
    Rgba32FImage::from_fn(width, height, |x, y| photo[(mirror(x, photo.width()), mirror(y, photo.height()))])
}
