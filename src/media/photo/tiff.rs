//! What the `image` crate overlooks or refuses in a TIFF file: pages, premultiplied alpha, JPEG inside, and some floats.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer, Luma, Pixel};
use tiff::ColorType;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{CompressionMethod, ExtraSamples, PlanarConfiguration, SampleFormat, Tag};

use super::pixels::{check_size, unpremultiplied, with_type};
use crate::media::Result;

type Tiff<'a> = Decoder<Cursor<&'a [u8]>>;

/// The tag that only a camera's raw file has.
const DNG_VERSION: Tag = Tag::Unknown(50706);

/// `usually` decodes the file with the `image` crate, for the cases that it gets right. That crate drops the profile
/// of a small picture.
pub fn decode(bytes: &[u8], usually: impl FnOnce() -> Result<DynamicImage>) -> Result<(DynamicImage, Option<Vec<u8>>)> {
    let mut tiff = Decoder::new(Cursor::new(bytes))?.with_limits(Limits::unlimited());
    if is_preview(&mut tiff) || tiff.find_tag(DNG_VERSION)?.is_some() {
        return Err("this is a camera's raw file, of which only a preview could be read; develop it first".into());
    }
    if has_second_page(bytes)? {
        return Err("this TIFF file has several pages, and a picture holds one; save each page by itself".into());
    }
    let mut has = |tag: Tag, value: u16| tiff.get_tag_u16_vec(tag).is_ok_and(|values| values.first() == Some(&value));
    let is_premultiplied = has(Tag::ExtraSamples, ExtraSamples::AssociatedAlpha.to_u16());
    let is_interleaved = !has(Tag::PlanarConfiguration, PlanarConfiguration::Planar.to_u16());
    let is_jpeg = has(Tag::Compression, CompressionMethod::ModernJPEG.to_u16());
    let has_floats = has(Tag::SampleFormat, SampleFormat::IEEEFP.to_u16());
    let is_ycbcr = matches!(tiff.colortype(), Ok(ColorType::YCbCr(8)));

    let profile = tiff.get_tag_u8_vec(Tag::IccProfile).ok();
    let picture =
        if is_interleaved && (has_floats || (is_jpeg && is_ycbcr)) { decode_samples(&mut tiff)? } else { usually()? };
    let kind = picture.color();
    Ok((if is_premultiplied { with_type(unpremultiplied(picture), kind) } else { picture }, profile))
}

fn is_preview(tiff: &mut Tiff) -> bool {
    tiff.get_tag_u32(Tag::NewSubfileType).is_ok_and(|flags| flags & 1 == 1)
}

/// Thumbnails do not count as pages.
fn has_second_page(bytes: &[u8]) -> Result<bool> {
    let mut tiff = Decoder::new(Cursor::new(bytes))?;
    while tiff.more_images() {
        tiff.next_image()?;
        if !is_preview(&mut tiff) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn decode_samples(tiff: &mut Tiff) -> Result<DynamicImage> {
    let (width, height) = tiff.dimensions()?;
    check_size(width, height)?;
    let picture = match (tiff.colortype()?, tiff.read_image()?) {
        (ColorType::YCbCr(_), DecodingResult::U8(samples)) => {
            let colours = samples.as_chunks().0.iter().copied().flat_map(rgb_of_ycbcr).collect();
            ImageBuffer::from_raw(width, height, colours).map(DynamicImage::ImageRgb8)
        }
        (kind, DecodingResult::F16(halves)) => {
            of_floats(kind, width, height, halves.into_iter().map(f32::from).collect())
        }
        (kind, DecodingResult::F32(floats)) => of_floats(kind, width, height, floats),
        _ => None,
    };
    let mut picture = picture.ok_or("this way of storing colours cannot be read; save it as PNG")?;
    let orientation = tiff.get_tag_unsigned(Tag::Orientation).ok().and_then(Orientation::from_exif);
    picture.apply_orientation(orientation.unwrap_or(Orientation::NoTransforms));
    Ok(picture)
}

fn of_floats(kind: ColorType, width: u32, height: u32, floats: Vec<f32>) -> Option<DynamicImage> {
    match kind {
        ColorType::Gray(_) => {
            let colours = floats.into_iter().flat_map(|level| Luma([level]).to_rgb().0).collect();
            ImageBuffer::from_raw(width, height, colours).map(DynamicImage::ImageRgb32F)
        }
        ColorType::RGB(_) => ImageBuffer::from_raw(width, height, floats).map(DynamicImage::ImageRgb32F),
        ColorType::RGBA(_) => ImageBuffer::from_raw(width, height, floats).map(DynamicImage::ImageRgba32F),
        _ => None,
    }
}

/// Converts YCbCr to RGB with JPEG's matrix and full range.
fn rgb_of_ycbcr(samples: [u8; 3]) -> [u8; 3] {
    let [luma, blue, red] = samples.map(f32::from);
    let (blue, red) = (blue - 128.0, red - 128.0);
    [luma + 1.402 * red, luma - 0.344_136 * blue - 0.714_136 * red, luma + 1.772 * blue]
        .map(|level| level.round() as u8)
}
