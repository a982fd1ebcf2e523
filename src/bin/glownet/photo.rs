//! Writing a picture with as much of its depth and its colours as the format holds. The library reads them.

use std::io::{Seek, Write};
use std::path::Path;

pub use glownet::media::photo::*;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::codecs::tiff::TiffEncoder;
use image::codecs::webp::WebPEncoder;
use image::{ColorType, DynamicImage, ImageEncoder, ImageFormat, Rgba, RgbaImage, imageops};

use crate::output::Destination;
use crate::{Result, about, tell};

const FORMATS: [ImageFormat; 5] =
    [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::WebP, ImageFormat::Bmp, ImageFormat::Tiff];
const JPEG_QUALITY: u8 = 92;

/// The format that an output's extension asks for.
pub fn format_for(path: &Path) -> Result<ImageFormat> {
    let format = ImageFormat::from_path(path).ok().filter(|format| FORMATS.contains(format));
    format.ok_or_else(|| about(path, "the name must end in .png, .jpg, .webp, .bmp or .tif"))
}

pub fn write(photo: Photo, path: &Path) -> Result<()> {
    let format = format_for(path)?;
    Destination::check(path)?.draft(|file| encode(photo, format, file))?.publish()
}

fn encode(photo: Photo, format: ImageFormat, writer: impl Write + Seek) -> Result<()> {
    if format == ImageFormat::Bmp {
        // Viewers ignore a profile in a BMP file.
        return Ok(as_held_by(format, photo.into_srgb()?).write_to(writer, format)?);
    }
    let photo = Photo { pixels: as_held_by(format, photo.pixels), ..photo };
    match format {
        ImageFormat::Jpeg => encode_with(JpegEncoder::new_with_quality(writer, JPEG_QUALITY), photo),
        ImageFormat::WebP => encode_with(WebPEncoder::new_lossless(writer), photo),
        ImageFormat::Tiff => encode_with(TiffEncoder::new(writer), photo),
        _ => encode_with(PngEncoder::new(writer), photo),
    }
}

fn encode_with(mut encoder: impl ImageEncoder, Photo { pixels, profile }: Photo) -> Result<()> {
    profile.map_or(Ok(()), |profile| encoder.set_icc_profile(profile))?;
    Ok(pixels.write_with_encoder(encoder)?)
}

fn as_held_by(format: ImageFormat, picture: DynamicImage) -> DynamicImage {
    use ColorType::*;
    let kind = match (format, picture.color()) {
        (ImageFormat::Png, Rgb32F) => Rgb16,
        (ImageFormat::Png, Rgba32F) | (ImageFormat::Tiff, La16) => Rgba16,
        (ImageFormat::Tiff, La8) => Rgba8,
        (ImageFormat::Png | ImageFormat::Tiff, kind) => kind,
        (ImageFormat::Jpeg, kind) if kind.has_alpha() => return on_white(picture.into_rgba8()),
        (ImageFormat::Jpeg, L8 | L16) => L8,
        (_, kind) if kind.has_alpha() => Rgba8,
        _ => Rgb8,
    };
    with_type(picture, kind)
}

fn on_white(layer: RgbaImage) -> DynamicImage {
    if layer.pixels().any(|pixel| pixel[3] < u8::MAX) {
        tell("note: JPEG has no transparency, so the picture is laid on white; PNG would keep it");
    }
    let mut page = RgbaImage::from_pixel(layer.width(), layer.height(), Rgba([u8::MAX; 4]));
    imageops::overlay(&mut page, &layer, 0, 0);
    with_type(page.into(), ColorType::Rgb8)
}
