//! HEIC and AVIF, which ffmpeg decodes. Older versions pass over parts of such a file without a word, so the result is
//! held against the properties that the file lists.

use std::path::Path;

use image::{DynamicImage, ImageFormat};
use serde_json::Value;

use super::pixels::{check_size, depth, with_type};
use super::profile;
use crate::media::{Result, ffmpeg};

const STILL_BRANDS: [&[u8]; 6] = [b"heic", b"heix", b"heim", b"heis", b"mif1", b"avif"];
const SEQUENCE_BRANDS: [&[u8]; 4] = [b"hevc", b"hevx", b"msf1", b"avis"];
const ALPHA_KINDS: [&[u8]; 2] = [b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha", b"urn:mpeg:hevc:2015:auxid:1\0"];
const ADVICE: &str = "install ffmpeg 8.1 or newer, or save the picture as PNG or JPEG";

fn has_brand(bytes: &[u8], brands: &[&[u8]]) -> bool {
    bytes.get(4..8) == Some(b"ftyp") && bytes.get(8..12).is_some_and(|brand| brands.contains(&brand))
}

pub fn is_one(bytes: &[u8]) -> bool {
    has_brand(bytes, &STILL_BRANDS) || is_sequence(bytes)
}

pub fn is_sequence(bytes: &[u8]) -> bool {
    has_brand(bytes, &SEQUENCE_BRANDS)
}

/// The contents of the first box with this name. A box starts with its length, in the four bytes before its name.
fn contents<'a>(bytes: &'a [u8], name: &[u8]) -> Option<&'a [u8]> {
    let start = bytes.windows(name.len()).position(|window| window == name)?.checked_sub(4)?;
    let length = u32::from_be_bytes(*bytes[start..].first_chunk()?);
    bytes[start..].get(4 + name.len()..length as usize)
}

fn mentions(bytes: &[u8], word: &[u8]) -> bool {
    bytes.windows(word.len()).any(|window| window == word)
}

/// An upright picture, and its profile.
pub fn decode(path: &Path, bytes: &[u8]) -> Result<(DynamicImage, Option<Vec<u8>>)> {
    let meta = contents(bytes, b"meta").ok_or("this HEIC or AVIF file is damaged")?;
    let picture = with_ffmpeg(path, meta).map_err(|error| format!("HEIC and AVIF are read by ffmpeg: {error}"))?;
    let profile = match (contents(meta, b"colrprof"), contents(meta, b"colrnclx")) {
        (Some(profile), _) => Some(profile.to_vec()),
        (None, Some(&[0, primaries, 0, transfer, ..])) => profile::of_code_points(primaries, transfer)?,
        _ => None,
    };
    Ok((picture, profile))
}

fn with_ffmpeg(path: &Path, meta: &[u8]) -> Result<DynamicImage> {
    let is_grid = mentions(meta, b"grid");
    let report = ffmpeg::probe(path, if is_grid { "-show_stream_groups" } else { "-show_streams" });
    let report = report.map_err(|error| format!("{error}; {ADVICE}"))?;
    let lacks = |what: &str| format!("this ffmpeg would not {what}; {ADVICE}");

    let is_turned = contents(meta, b"irot").is_some_and(|angle| angle != [0]) || mentions(meta, b"imir");
    let text = report.to_string();
    if is_turned && !text.contains("displaymatrix") {
        return Err(lacks("turn the picture upright").into());
    }
    if mentions(meta, b"clap") && !is_grid && !text.contains("crop_right") {
        return Err(lacks("crop the picture as its file says").into());
    }
    let whole = if is_grid { &report["stream_groups"][0]["components"][0] } else { &report["streams"][0] };
    let [width, height] = ["width", "height"].map(|side| whole[side].as_u64().unwrap_or(0) as u32);
    check_size(width, height)?;

    let picture = first_frame(path, &[])?;
    // ffmpeg drops an odd last row or column.
    if is_grid && picture.width() + picture.height() + 2 < width + height {
        return Err(lacks("join the picture's tiles").into());
    }
    if picture.has_alpha() || !ALPHA_KINDS.iter().any(|kind| mentions(meta, kind)) {
        return Ok(picture);
    }
    let is_grey = |stream: &Value| stream["pix_fmt"].as_str().is_some_and(|format| format.starts_with("gray"));
    let alpha =
        (is_grey(&report["streams"][1]) && !mentions(meta, b"prem")).then(|| first_frame(path, &["-map", "0:1"]));
    alpha.transpose()?.and_then(|alpha| with_alpha(picture, alpha)).ok_or_else(|| lacks("keep its transparency").into())
}

fn first_frame(path: &Path, options: &[&str]) -> Result<DynamicImage> {
    let mut command = ffmpeg::command("ffmpeg");
    command.arg("-i").arg(ffmpeg::file(path)).args(options).args(["-sws_flags", ffmpeg::EXACT_SCALING]);
    command.args(["-frames:v", "1", "-c:v", "png", "-compression_level", "0", "-f", "image2pipe", "pipe:1"]);
    let (png, warnings) = ffmpeg::output(&mut command)?;
    if let Some(warnings) = warnings {
        return Err(format!("the file is damaged ({warnings})").into());
    }
    let mut reader = image::ImageReader::with_format(std::io::Cursor::new(png), ImageFormat::Png);
    reader.no_limits();
    Ok(reader.decode()?)
}

fn with_alpha(picture: DynamicImage, alpha: DynamicImage) -> Option<DynamicImage> {
    let kind = if depth(&picture) == 1 { image::ColorType::Rgba8 } else { image::ColorType::Rgba16 };
    let (mut picture, alpha) = (picture.into_rgba16(), alpha.into_luma16());
    picture.pixels_mut().zip(alpha.iter()).for_each(|(pixel, &alpha)| pixel[3] = alpha);
    (picture.dimensions() == alpha.dimensions()).then(|| with_type(picture.into(), kind))
}
