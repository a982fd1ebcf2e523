//! A photo on the canvas of a style network, so that brush strokes are not stretched even if its size is fixed.

use image::RgbaImage;
use image::imageops::{self, FilterType};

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
    pub fn around(self, photo: RgbaImage, paint: impl FnOnce(RgbaImage) -> Result<RgbaImage>) -> Result<RgbaImage> {
        let (width, height) = photo.dimensions();
        if self.size_for(width, height) == [width, height] {
            return paint(photo);
        }
        let small = photo::shrink_to_fit(photo.into(), self.width.unwrap_or(width), self.height.unwrap_or(height));
        let padded_size = self.size_for(small.width(), small.height());
        photo::check_size(padded_size[0].into(), padded_size[1].into())?;
        let painting = paint(mirror_padded(&small.to_rgba8(), padded_size))?;
        let cropped = imageops::crop_imm(&painting, 0, 0, small.width(), small.height()).to_image();
        Ok(imageops::resize(&cropped, width, height, FilterType::CatmullRom))
    }

    fn size_for(self, width: u32, height: u32) -> [u32; 2] {
        [self.width.unwrap_or(width.max(LEAST_SIDE)), self.height.unwrap_or(height.max(LEAST_SIDE))]
    }
}

/// Fills the size with the photo and its mirror images, which keep its statistics for instance normalisation.
fn mirror_padded(photo: &RgbaImage, [width, height]: [u32; 2]) -> RgbaImage {
    let mirror = |position: u32, extent: u32| {
        let folded = position % (2 * extent);
        folded.min(2 * extent - 1 - folded)
    };
    RgbaImage::from_fn(width, height, |x, y| photo[(mirror(x, photo.width()), mirror(y, photo.height()))])
}
