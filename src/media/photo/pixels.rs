//! Pictures at their own depth: as the library's frames, and at another size.

use image::imageops::FilterType;
use image::{ColorType, DynamicImage, ImageBuffer};

use crate::media::Result;
use crate::picture::{Frame, PixelFormat};

/// Above any camera's photos, and low enough to refuse a wild header before it takes all memory.
const MAX_PIXELS: u64 = 1 << 28;

pub fn check_size(width: u32, height: u32) -> Result<()> {
    if !(1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
        return Err(format!("a picture must have 1 to {MAX_PIXELS} pixels, not {width}x{height}").into());
    }
    Ok(())
}

/// The bytes of one channel of one pixel.
pub fn depth(picture: &DynamicImage) -> u8 {
    picture.color().bytes_per_pixel() / picture.color().channel_count()
}

pub fn to_frame(picture: DynamicImage) -> Result<Frame> {
    let (width, height) = (picture.width(), picture.height());
    let (format, bytes) = match depth(&picture) {
        1 => (PixelFormat::Rgba, picture.into_rgba8().into_raw()),
        2 => (PixelFormat::Rgba16, picture.into_rgba16().iter().flat_map(|level| level.to_le_bytes()).collect()),
        _ => (PixelFormat::RgbaF32, picture.into_rgba32f().iter().flat_map(|level| level.to_le_bytes()).collect()),
    };
    Ok(Frame::new(format, width, height, bytes)?)
}

/// It has an alpha channel only if the frame is transparent somewhere, or `with_alpha` says so.
pub fn from_frame(frame: Frame, with_alpha: bool) -> Result<DynamicImage> {
    let ([width, height], has_alpha) = (frame.size(), with_alpha || !frame.is_opaque());
    let (picture, without_alpha) = match frame.format() {
        PixelFormat::Rgba => {
            (ImageBuffer::from_raw(width, height, frame.into_bytes()).map(DynamicImage::ImageRgba8), ColorType::Rgb8)
        }
        PixelFormat::Rgba16 => {
            let levels = frame.bytes().as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
            (ImageBuffer::from_raw(width, height, levels).map(DynamicImage::ImageRgba16), ColorType::Rgb16)
        }
        PixelFormat::RgbaF32 => {
            let levels = frame.bytes().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
            (ImageBuffer::from_raw(width, height, levels).map(DynamicImage::ImageRgba32F), ColorType::Rgb32F)
        }
        _ => (None, ColorType::Rgb8),
    };
    let picture = picture.ok_or("the frame is not RGBA")?;
    Ok(if has_alpha { picture } else { with_type(picture, without_alpha) })
}

/// An RGBA picture of integers, as grey and alpha if no pixel has a colour. Only then does a grey profile apply to it.
pub fn grey_if_colourless(picture: DynamicImage) -> DynamicImage {
    fn is_grey<T: PartialEq>(levels: &[T]) -> bool {
        levels.as_chunks().0.iter().all(|[red, green, blue, _]| red == green && green == blue)
    }
    match &picture {
        DynamicImage::ImageRgba8(levels) if is_grey(levels) => with_type(picture, ColorType::La8),
        DynamicImage::ImageRgba16(levels) if is_grey(levels) => with_type(picture, ColorType::La16),
        _ => picture,
    }
}

pub fn with_type(picture: DynamicImage, kind: ColorType) -> DynamicImage {
    match kind {
        ColorType::L8 => picture.into_luma8().into(),
        ColorType::La8 => picture.into_luma_alpha8().into(),
        ColorType::Rgb8 => picture.into_rgb8().into(),
        ColorType::Rgba8 => picture.into_rgba8().into(),
        ColorType::L16 => picture.into_luma16().into(),
        ColorType::La16 => picture.into_luma_alpha16().into(),
        ColorType::Rgb16 => picture.into_rgb16().into(),
        ColorType::Rgba16 => picture.into_rgba16().into(),
        ColorType::Rgb32F => picture.into_rgb32f().into(),
        _ => picture.into_rgba32f().into(),
    }
}

/// Changes each pixel's red, green and blue by a function of its alpha. All four are in 0..1.
fn scale_colours(picture: DynamicImage, factor: impl Fn(f32) -> f32) -> DynamicImage {
    let mut floats = picture.into_rgba32f();
    for pixel in floats.pixels_mut() {
        let factor = factor(pixel[3]);
        pixel.0[..3].iter_mut().for_each(|level| *level *= factor);
    }
    floats.into()
}

/// The result has floats.
pub fn unpremultiplied(picture: DynamicImage) -> DynamicImage {
    scale_colours(picture, |alpha| if alpha > 0.0 { alpha.recip() } else { 0.0 })
}

/// Scales a picture down, keeping its proportions, if it is wider or taller than this.
pub fn shrink_to_fit(picture: DynamicImage, width: u32, height: u32) -> DynamicImage {
    let (kind, shrunk) =
        (picture.color(), |picture: DynamicImage| picture.resize(width, height, FilterType::CatmullRom));
    if picture.width() <= width && picture.height() <= height {
        picture
    } else if kind.has_alpha() {
        // Otherwise the colour under transparent pixels would mix into the outline.
        with_type(unpremultiplied(shrunk(scale_colours(picture, |alpha| alpha))), kind)
    } else {
        shrunk(picture)
    }
}
