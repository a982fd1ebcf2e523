//! Reads picture files, with their depth and their colour profiles.

mod decode;
mod heif;
mod pixels;
pub mod profile;
mod tiff;

use image::DynamicImage;

pub use self::decode::{is_animation, is_still_format, read, seems_to_be_one};
pub(super) use self::pixels::grey_if_colourless;
pub use self::pixels::{check_size, from_frame, shrink_to_fit, to_frame, with_type};
use crate::media::Result;

/// An upright picture whose colours are not premultiplied.
pub struct Photo {
    pub pixels: DynamicImage,
    /// An ICC profile for RGB. With none, the colours are sRGB.
    pub profile: Option<Vec<u8>>,
}

impl Photo {
    /// The same picture in sRGB. Colours outside its gamut are clipped.
    pub fn into_srgb(self) -> Result<DynamicImage> {
        match self.profile {
            Some(profile) => profile::to_srgb(self.pixels, &profile),
            None => Ok(self.pixels),
        }
    }
}
