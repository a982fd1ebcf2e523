//! Colour profiles. `moxcms` does the arithmetic.

use image::{DynamicImage, ImageBuffer};
use moxcms::{
    Chromaticity, CicpProfile, ColorPrimaries, ColorProfile, Layout, MatrixCoefficients, TransformOptions,
    curve_from_gamma,
};

use super::Photo;
use super::pixels::{depth, with_type};
use crate::media::Result;

/// The code points of H.273 for BT.709's primaries, which sRGB shares, and for "unspecified".
const SRGB_PRIMARIES: [u8; 2] = [1, 2];
/// Those of the transfer curves that viewers show as sRGB: its own, "unspecified", and those of video before HDR.
const SRGB_TRANSFERS: [u8; 6] = [13, 2, 1, 6, 14, 15];
const SRGB_GAMMA: f32 = 1.0 / 2.2;
/// White, red, green and blue.
const SRGB_CHROMATICITIES: [[f32; 2]; 4] = [[0.3127, 0.329], [0.64, 0.33], [0.3, 0.6], [0.15, 0.06]];

/// A picture with its colour profile. Results are RGB, so only an RGB profile can be kept.
pub fn attach(pixels: DynamicImage, profile: Option<Vec<u8>>) -> Result<Photo> {
    const COLOUR_SPACE: std::ops::Range<usize> = 16..20;
    match profile.as_deref().and_then(|profile| Some((profile.get(COLOUR_SPACE)?, profile))) {
        Some((b"RGB ", _)) => Ok(Photo { pixels, profile }),
        Some((b"GRAY", grey)) if !pixels.color().has_color() => {
            Ok(Photo { pixels: grey_to_srgb(pixels, grey)?, profile: None })
        }
        Some((b"CMYK", _)) => {
            Err("its colours are inks with a printer's profile, which cannot be kept; save it as RGB".into())
        }
        _ => Ok(Photo { pixels, profile: None }),
    }
}

fn parse(profile: &[u8]) -> Result<ColorProfile> {
    Ok(ColorProfile::new_from_slice(profile).map_err(|error| format!("its colour profile cannot be read ({error})"))?)
}

pub fn to_srgb(picture: DynamicImage, profile: &[u8]) -> Result<DynamicImage> {
    let (profile, srgb, options) = (parse(profile)?, ColorProfile::new_srgb(), TransformOptions::default());
    let (width, height, has_alpha) = (picture.width(), picture.height(), picture.has_alpha());
    let (converted, without_alpha): (DynamicImage, _) = match depth(&picture) {
        1 => {
            let (transform, mut result) = (
                profile.create_transform_8bit(Layout::Rgba, &srgb, Layout::Rgba, options)?,
                ImageBuffer::new(width, height),
            );
            transform.transform(&picture.into_rgba8(), &mut result)?;
            (DynamicImage::ImageRgba8(result), image::ColorType::Rgb8)
        }
        _ => {
            let (transform, mut result) = (
                profile.create_transform_16bit(Layout::Rgba, &srgb, Layout::Rgba, options)?,
                ImageBuffer::new(width, height),
            );
            transform.transform(&picture.into_rgba16(), &mut result)?;
            (DynamicImage::ImageRgba16(result), image::ColorType::Rgb16)
        }
    };
    Ok(if has_alpha { converted } else { with_type(converted, without_alpha) })
}

fn grey_to_srgb(picture: DynamicImage, profile: &[u8]) -> Result<DynamicImage> {
    let (srgb, layout, kind) = (ColorProfile::new_srgb(), Layout::GrayAlpha, picture.color());
    let transform = parse(profile)?.create_transform_16bit(layout, &srgb, layout, TransformOptions::default())?;
    let mut result = ImageBuffer::new(picture.width(), picture.height());
    transform.transform(&picture.into_luma_alpha16(), &mut result)?;
    Ok(with_type(DynamicImage::ImageLumaA16(result), kind))
}

/// An sRGB profile to be modified. Its name is removed, since viewers would otherwise treat it as sRGB.
fn nameless_srgb() -> ColorProfile {
    let mut profile = ColorProfile::new_srgb();
    (profile.description, profile.cicp) = (None, None);
    profile
}

/// The profile for two code points of H.273, as video, HEIF and PNG give them. sRGB needs none.
pub fn of_code_points(primaries: u8, transfer: u8) -> Result<Option<Vec<u8>>> {
    let [has_srgb_primaries, has_srgb_curve] =
        [SRGB_PRIMARIES.contains(&primaries), SRGB_TRANSFERS.contains(&transfer)];
    if has_srgb_primaries && has_srgb_curve {
        return Ok(None);
    }
    let mut profile = nameless_srgb();
    profile.update_rgb_colorimetry_from_cicp(CicpProfile {
        color_primaries: if has_srgb_primaries { SRGB_PRIMARIES[0] } else { primaries }.try_into()?,
        transfer_characteristics: if has_srgb_curve { SRGB_TRANSFERS[0] } else { transfer }.try_into()?,
        matrix_coefficients: MatrixCoefficients::Identity,
        full_range: true,
    });
    Ok(Some(profile.encode()?))
}

/// The profile that a PNG file has, or that stands for its other chunks about colour.
pub fn of_png(info: &png::Info) -> Result<Option<Vec<u8>>> {
    if info.icc_profile.is_some() || info.srgb.is_some() {
        return Ok(info.icc_profile.as_deref().map(Vec::from));
    }
    if let Some(points) = info.coding_independent_code_points {
        return of_code_points(points.color_primaries, points.transfer_function);
    }
    let gamma = info
        .gama_chunk
        .map(|gamma| gamma.into_value())
        .filter(|gamma| *gamma > 0.0 && (gamma - SRGB_GAMMA).abs() > 0.01);
    let corners = info.chrm_chunk.map(|all| [all.white, all.red, all.green, all.blue]);
    let corners = corners.map(|corners| corners.map(|(x, y)| [x.into_value(), y.into_value()])).filter(|corners| {
        corners
            .as_flattened()
            .iter()
            .zip(SRGB_CHROMATICITIES.as_flattened())
            .any(|(own, srgb)| (own - srgb).abs() > 0.002)
    });
    if gamma.is_none() && corners.is_none() {
        return Ok(None);
    }
    let mut profile = nameless_srgb();
    if let Some(gamma) = gamma {
        let curve = Some(curve_from_gamma(gamma.recip()));
        (profile.red_trc, profile.green_trc, profile.blue_trc) = (curve.clone(), curve.clone(), curve);
    }
    if let Some([white, red, green, blue]) = corners.map(|corners| corners.map(|[x, y]| Chromaticity::new(x, y))) {
        profile.update_rgb_colorimetry(white.to_xyyb(), ColorPrimaries { red, green, blue });
    }
    Ok(Some(profile.encode()?))
}
