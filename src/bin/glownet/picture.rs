//! One picture from its file through a model.

use std::path::Path;

use glownet::Progress;
use image::{ColorType, DynamicImage};

use crate::photo::{self, Photo};
use crate::transform::{Mode, Transform};
use crate::video::container::{self, Container};
use crate::{Result, about};

pub fn read(path: &Path, max_side: Option<u32>) -> Result<Photo> {
    if Container::of(path).is_some() && path.is_file() && !photo::seems_to_be_one(path) {
        let ways = format!("OUT must end in {}, or be a folder", container::EXTENSIONS);
        return Err(about(path, format!("this is a video, so {ways}")));
    }
    let photo = photo::read(path).map_err(|error| {
        let ways = "to keep every frame, write it as a video (-o NAME.webm) or as a folder of pictures (-o FOLDER/)";
        about(path, if photo::is_animation(path) { format!("{error}; {ways}") } else { error.to_string() })
    })?;
    let max_side = max_side.unwrap_or(u32::MAX);
    Ok(Photo { pixels: photo::shrink_to_fit(photo.pixels, max_side, max_side), ..photo })
}

/// The result has the photo's depth. It has alpha if the photo has, or if the model made some.
pub fn process(photo: Photo, transform: &mut dyn Transform, mut progress: impl FnMut(Progress)) -> Result<Photo> {
    let Photo { pixels, profile } =
        if transform.properties().keeps_colours { photo } else { Photo { pixels: photo.into_srgb()?, profile: None } };
    let (kind, mode) = (pixels.color(), transform.mode());
    let with_alpha =
        transform.properties().makes_alpha || (kind.has_alpha() && !transform.properties().fills_background);
    let mut through_model = |source: DynamicImage| -> Result<DynamicImage> {
        photo::from_frame(transform.apply(&photo::to_frame(source)?, &mut progress)?, with_alpha)
    };
    let result = match mode {
        Mode::Apply => through_model(pixels)?,
        Mode::Style { size, .. } => size.process_fitted(pixels, through_model)?,
    };
    let may_be_grey = !kind.has_color() && profile.is_none();
    Ok(Photo { pixels: if may_be_grey { in_grey_if_it_is(result) } else { result }, profile })
}

fn in_grey_if_it_is(picture: DynamicImage) -> DynamicImage {
    let grey = match picture.color() {
        ColorType::Rgb8 => ColorType::L8,
        ColorType::Rgba8 => ColorType::La8,
        ColorType::Rgb16 => ColorType::L16,
        ColorType::Rgba16 => ColorType::La16,
        _ => return picture,
    };
    let as_grey = photo::with_type(picture.clone(), grey);
    if photo::with_type(as_grey.clone(), picture.color()) == picture { as_grey } else { picture }
}
