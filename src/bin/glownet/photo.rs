//! Reading and writing pictures.

use std::io::{Cursor, Seek, Write};
use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Rgba, RgbaImage, imageops};

use crate::{Result, about, tell};

const FORMATS: &str = "JPEG, PNG, WebP, BMP or TIFF";
/// Above any camera's photos, and low enough to refuse a wild header before it takes all memory.
const MAX_PIXELS: u64 = 1 << 28;
const JPEG_QUALITY: u8 = 92;

/// Decodes a picture by its content, whatever its name, and turns it upright.
pub fn decode(bytes: &[u8]) -> Result<DynamicImage> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    match reader.format() {
        _ if bytes.is_empty() => return Err("the file is empty".into()),
        // The decoder would fill in what is missing with grey.
        Some(ImageFormat::Jpeg) if !jpeg_ends(bytes) => return Err("the JPEG file is cut short".into()),
        Some(format) if format.reading_enabled() => reader.no_limits(),
        _ => return Err(format!("this is not a {FORMATS} picture").into()),
    }
    let mut decoder = reader.into_decoder().map_err(|error| match error {
        ImageError::Unsupported(_) => format!("this way of storing colours cannot be read; save it as PNG ({error})"),
        _ => error.to_string(),
    })?;
    let (width, height) = decoder.dimensions();
    check_size(width.into(), height.into())?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}

pub fn check_size(width: u64, height: u64) -> Result<()> {
    if !(1..=MAX_PIXELS).contains(&width.saturating_mul(height)) {
        return Err(format!("a picture must have 1 to {MAX_PIXELS} pixels, not {width}x{height}").into());
    }
    Ok(())
}

/// Whether an end marker follows the first scan. The segments before it may hold a thumbnail with its own.
fn jpeg_ends(bytes: &[u8]) -> bool {
    let mut rest = &bytes[2..];
    while let [0xff, 0xc0..=0xcf | 0xdb..=0xfe, high, low, ..] = *rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    rest.windows(2).any(|marker| marker == [0xff, 0xd9])
}

/// The format that an output's extension asks for.
pub fn format_for(path: &Path) -> Result<ImageFormat> {
    let format = ImageFormat::from_path(path).ok().filter(ImageFormat::writing_enabled);
    format.ok_or_else(|| about(path, "the name must end in .png, .jpg, .webp, .bmp or .tif"))
}

pub fn encode(picture: DynamicImage, format: ImageFormat, writer: impl Write + Seek) -> Result<()> {
    if format != ImageFormat::Jpeg {
        return Ok(picture.write_to(writer, format)?);
    }
    let mut opaque = picture;
    if let Some(layer) = opaque.as_rgba8().filter(|layer| layer.pixels().any(|pixel| pixel[3] < u8::MAX)) {
        tell("note: JPEG has no transparency, so the picture is laid on white; PNG would keep it");
        let mut page = RgbaImage::from_pixel(layer.width(), layer.height(), Rgba([u8::MAX; 4]));
        imageops::overlay(&mut page, layer, 0, 0);
        opaque = page.into();
    }
    Ok(opaque.into_rgb8().write_with_encoder(JpegEncoder::new_with_quality(writer, JPEG_QUALITY))?)
}

/// Scales a picture down, keeping its proportions, if it is wider or taller than this.
pub fn shrink_to_fit(picture: DynamicImage, width: u32, height: u32) -> DynamicImage {
    if picture.width() <= width && picture.height() <= height {
        return picture;
    }
    picture.resize(width, height, imageops::FilterType::CatmullRom)
}
