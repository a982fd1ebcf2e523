//! One picture from its file, through a model, to another file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use glownet::{Frame, PixelFormat, Progress};
use image::imageops::FilterType;
use image::{DynamicImage, GrayImage, RgbaImage};

use crate::output::Destination;
use crate::painter::{Painter, Purpose};
use crate::video::container::{self, Container};
use crate::{Result, about, photo};

/// Enough to tell a picture's format.
const SIGNATURE_BYTES: u64 = 64;

/// Whether its name or its content says that a file is a picture. A video is not read whole to find out.
pub fn seems_to_be_one(path: &Path) -> bool {
    let mut signature = Vec::new();
    let read = File::open(path).and_then(|file| file.take(SIGNATURE_BYTES).read_to_end(&mut signature));
    image::ImageFormat::from_path(path).is_ok() || read.is_ok() && image::guess_format(&signature).is_ok()
}

pub fn read(path: &Path, max_side: Option<u32>) -> Result<DynamicImage> {
    if Container::of(path).is_some() && path.is_file() && !seems_to_be_one(path) {
        return Err(about(path, format!("this is a video, so OUT must end in {}", container::EXTENSIONS)));
    }
    let decode = || photo::decode(&std::fs::read(path)?);
    let max_side = max_side.unwrap_or(u32::MAX);
    Ok(photo::shrink_to_fit(decode().map_err(|error| about(path, error))?, max_side, max_side))
}

pub fn write(picture: DynamicImage, path: &Path) -> Result<()> {
    let format = photo::format_for(path)?;
    Destination::check(path)?.draft(|file| photo::encode(picture, format, file))?.publish()
}

/// The result has an alpha channel if the photo has one that it keeps, or if the model made one.
pub fn paint(photo: DynamicImage, painter: &mut Painter, progress: impl FnMut(Progress)) -> Result<DynamicImage> {
    let keeps_alpha = photo.has_alpha() && !painter.draws_the_source();
    let photo = photo.into_rgba8();
    let alpha =
        keeps_alpha.then(|| GrayImage::from_fn(photo.width(), photo.height(), |x, y| [photo[(x, y)][3]].into()));

    let (purpose, is_cutout) = (painter.purpose, painter.cuts_out());
    let through_model = |source: RgbaImage| -> Result<RgbaImage> {
        let frame = Frame::new(PixelFormat::Rgba, source.width(), source.height(), source.into_raw())?;
        let result = painter.apply(&frame, progress)?;
        let [width, height] = result.size();
        Ok(RgbaImage::from_raw(width, height, result.into_bytes()).ok_or("the result is not RGBA")?)
    };
    let mut result = match purpose {
        Purpose::Apply => through_model(photo)?,
        Purpose::Style(canvas) => canvas.around(photo, through_model)?,
    };

    let is_opaque = !is_cutout && result.chunks_exact(4).all(|pixel| pixel[3] == u8::MAX);
    match alpha {
        Some(alpha) if is_opaque => set_alpha(&mut result, alpha),
        None if is_opaque => return Ok(DynamicImage::from(result).into_rgb8().into()),
        _ => {}
    }
    Ok(result.into())
}

fn set_alpha(picture: &mut RgbaImage, alpha: GrayImage) {
    let alpha = DynamicImage::from(alpha).resize_exact(picture.width(), picture.height(), FilterType::CatmullRom);
    for (pixel, &opacity) in picture.chunks_exact_mut(4).zip(alpha.as_bytes()) {
        pixel[3] = opacity;
    }
}
