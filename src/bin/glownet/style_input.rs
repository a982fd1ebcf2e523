//! Fits a photo to a style network by shrinking and padding it, since stretching would distort the brush strokes.

use glownet::{Model, Port};
use image::DynamicImage;
use image::imageops::FilterType;

use crate::{Result, photo, ports};

/// A style network halves its input twice, and its layers need a few pixels after that.
const MIN_SIDE: u32 = 32;

/// The size of a style network's input. A side that the model leaves free is `None`.
#[derive(Clone, Copy)]
pub struct StyleSize {
    width: Option<u32>,
    height: Option<u32>,
}

impl StyleSize {
    /// It is `None` unless the port can be [1, 3, height, width] or [1, height, width, 3].
    pub fn of(port: &Port) -> Option<Self> {
        let has_batch_axis = port.shape.as_ref().is_none_or(|shape| shape.len() == 4);
        let layout =
            port.picture_layout().filter(|layout| has_batch_axis && matches!(layout.channels, None | Some(3)))?;
        let side = |extent: Option<usize>| extent.and_then(|extent| extent.try_into().ok());
        Some(Self { width: side(layout.width), height: side(layout.height) })
    }

    /// Shrinks and pads the photo to this size, runs `process` on it, and undoes both on the result.
    pub fn process_fitted(
        self,
        photo: DynamicImage,
        process: impl FnOnce(DynamicImage) -> Result<DynamicImage>,
    ) -> Result<DynamicImage> {
        let (width, height, kind) = (photo.width(), photo.height(), photo.color());
        if self.size_for(width, height) == [width, height] {
            return process(photo);
        }
        let small = photo::shrink_to_fit(photo.clone(), self.width.unwrap_or(width), self.height.unwrap_or(height));
        let [padded_width, padded_height] = self.size_for(small.width(), small.height());
        photo::check_size(padded_width, padded_height)?;
        let padded = photo::to_frame(small.clone())?.mirror_padded(padded_width, padded_height)?;
        let padded = photo::with_type(photo::from_frame(padded, true)?, kind);
        let painting = process(padded)?.crop_imm(0, 0, small.width(), small.height());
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
        [self.width.unwrap_or(width.max(MIN_SIDE)), self.height.unwrap_or(height.max(MIN_SIDE))]
    }
}

pub fn not_a_style(model: &Model) -> String {
    let (takes, gives) = (ports::describe_all(&model.info().inputs), ports::describe_all(&model.info().outputs));
    let rule = "a style network takes [1, 3, height, width] or [1, height, width, 3] and gives the same shape";
    let others = "`glownet apply` runs other picture-to-picture models, and `glownet run` any model";
    format!("{rule}, but this model takes {takes} and gives {gives}; {others}")
}
