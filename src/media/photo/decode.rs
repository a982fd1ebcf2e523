//! Reading a picture by its content, whatever its name.

use std::fs::{self, File};
use std::io::{Cursor, Read};
use std::path::Path;

use image::codecs::gif::GifDecoder;
use image::codecs::webp::WebPDecoder;
use image::metadata::Orientation;
use image::{AnimationDecoder, DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};

use super::pixels::check_size;
use super::{Photo, heif, profile, tiff};
use crate::media::Result;

const FORMATS: &str = "JPEG, PNG, WebP, GIF, BMP, TIFF, HEIC or AVIF";
/// Enough to tell a picture's format.
const SIGNATURE_BYTES: u64 = 64;
/// Picture formats that cannot be read. In a folder they are reported as failures, rather than skipped like other
/// files.
const UNREAD_EXTENSIONS: [&str; 14] =
    ["arw", "cr2", "cr3", "dng", "heic", "heif", "jp2", "jxl", "nef", "orf", "pef", "psd", "raf", "rw2"];

fn signature(path: &Path) -> Vec<u8> {
    let mut signature = Vec::new();
    // Whoever reads the file next reports why that fails.
    let _ = File::open(path).and_then(|file| file.take(SIGNATURE_BYTES).read_to_end(&mut signature));
    signature
}

/// Whether its name or its content says that a file is a picture. A video is not read whole to find out.
pub fn seems_to_be_one(path: &Path) -> bool {
    let has_extension = |known: &&str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(known));
    let signature = signature(path);
    ImageFormat::from_path(path).is_ok()
        || UNREAD_EXTENSIONS.iter().any(has_extension)
        || image::guess_format(&signature).is_ok()
        || heif::is_one(&signature)
}

/// Whether a file has a format that holds no timed frames.
pub fn is_still_format(path: &Path) -> bool {
    let signature = signature(path);
    let is_still = matches!(image::guess_format(&signature), Ok(ImageFormat::Tiff | ImageFormat::Bmp));
    is_still || (heif::is_one(&signature) && !heif::is_sequence(&signature))
}

pub fn is_animation(path: &Path) -> bool {
    fs::read(path).is_ok_and(|bytes| is_animated(&bytes, image::guess_format(&bytes).ok()).unwrap_or(false))
}

pub fn read(path: &Path) -> Result<Photo> {
    let bytes = fs::read(path)?;
    if bytes.is_empty() {
        return Err("the file is empty".into());
    }
    let format = image::guess_format(&bytes).ok();
    if is_animated(&bytes, format)? {
        return Err("this is an animation, and a picture holds one frame".into());
    }
    let (pixels, profile) = match format {
        _ if heif::is_one(&bytes) => heif::decode(path, &bytes)?,
        // The decoder would fill in what is missing with grey.
        Some(ImageFormat::Jpeg) if !jpeg_ends(&bytes) => return Err("the JPEG file is cut short".into()),
        Some(ImageFormat::Png) => (decode(&bytes, ImageFormat::Png)?.0, profile::of_png(png_reader(&bytes)?.info())?),
        Some(ImageFormat::Tiff) => tiff::decode(&bytes, || Ok(decode(&bytes, ImageFormat::Tiff)?.0))?,
        Some(format) if format.reading_enabled() => decode(&bytes, format)?,
        _ => return Err(format!("this is not a {FORMATS} picture").into()),
    };
    profile::attach(pixels, profile)
}

/// An upright picture, and its profile.
fn decode(bytes: &[u8], format: ImageFormat) -> Result<(DynamicImage, Option<Vec<u8>>)> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.no_limits();
    let mut decoder = reader.into_decoder().map_err(|error| match error {
        ImageError::Unsupported(_) => format!("this way of storing colours cannot be read; save it as PNG ({error})"),
        _ => error.to_string(),
    })?;
    let (width, height) = decoder.dimensions();
    check_size(width, height)?;
    let (orientation, profile) = (decoder.orientation().unwrap_or(Orientation::NoTransforms), decoder.icc_profile()?);
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok((picture, profile))
}

fn png_reader(bytes: &[u8]) -> Result<png::Reader<Cursor<&[u8]>>> {
    Ok(png::Decoder::new(Cursor::new(bytes)).read_info()?)
}

fn is_animated(bytes: &[u8], format: Option<ImageFormat>) -> Result<bool> {
    fn has_second_frame<'a>(decoder: impl AnimationDecoder<'a> + ImageDecoder) -> Result<bool> {
        let (width, height) = decoder.dimensions();
        check_size(width, height)?;
        Ok(decoder.into_frames().nth(1).is_some())
    }
    match format {
        Some(ImageFormat::Png) => Ok(png_reader(bytes)?.info().animation_control.is_some_and(|all| all.num_frames > 1)),
        Some(ImageFormat::Gif) => has_second_frame(GifDecoder::new(Cursor::new(bytes))?),
        Some(ImageFormat::WebP) => {
            let decoder = WebPDecoder::new(Cursor::new(bytes))?;
            Ok(decoder.has_animation() && has_second_frame(decoder)?)
        }
        _ => Ok(heif::is_sequence(bytes)),
    }
}

/// Whether an end marker follows the first scan. The segments before it may hold a thumbnail with its own.
fn jpeg_ends(bytes: &[u8]) -> bool {
    let mut rest = &bytes[2..];
    while let [0xff, 0xc0..=0xcf | 0xdb..=0xfe, high, low, ..] = *rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    rest.windows(2).any(|marker| marker == [0xff, 0xd9])
}
