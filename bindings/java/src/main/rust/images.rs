//! Java's `Image` and `Paint`. A field that is null leaves the library's default in place.

use std::num::NonZeroU32;

use glownet::{Backdrop, Crop, ImageSource, ImageTarget, Paint, Palette, Range, glow};

use crate::call::{Result, invalid};
use crate::encoding::encoding;
use crate::enums::{FILTER, FIT, YUV, unknown_constant};
use crate::fields::{Fields, null};

/// What Java's `Paint` holds.
pub struct Painting {
    pub paint: Paint,
    pub channel: Option<u32>,
    pub range: Option<Range>,
}

fn palette(fields: &mut Fields) -> Result<Option<Palette>> {
    let mut colours = Vec::new();
    for colour in fields.ints("palette")? {
        let [_, red, green, blue] = colour.to_be_bytes();
        colours.push([red, green, blue]);
    }
    Ok((!colours.is_empty()).then(|| Palette::new(&colours)).transpose()?)
}

pub fn painting(fields: &mut Fields) -> Result<Painting> {
    let paint = match fields.constant_name("kind", "Paint$Kind")?.unwrap_or_default().as_str() {
        "COLOURS" => Paint::Colours,
        "COLOUR_MAP" => Paint::colour_map(palette(fields)?),
        "CLASSES" => Paint::classes(palette(fields)?),
        "CUTOUT" => Paint::Cutout(Backdrop::Transparent),
        "CUTOUT_OVER_COLOUR" => {
            Paint::Cutout(Backdrop::Colour(fields.floats("backdrop")?.ok_or_else(|| null("backdrop"))?))
        }
        "CUTOUT_OVER_BLUR" => Paint::Cutout(Backdrop::Blur(fields.float("blur")?)),
        other => return Err(unknown_constant("Paint$Kind", other)),
    };
    let range = match fields.constant_name("range", "Paint$Range")?.as_deref() {
        None => None,
        Some("GIVEN") => Some(Range::Given(fields.float("low")?, fields.float("high")?)),
        Some("AUTO") => Some(Range::Auto),
        Some(other) => return Err(unknown_constant("Paint$Range", other)),
    };
    let channel = fields.boolean("hasChannel")?.then_some(fields.unsigned("channel")?);
    Ok(Painting { paint, channel, range })
}

/// An object's field `crop`: the centre, the size and the angle.
pub fn crop(fields: &mut Fields) -> Result<Option<Crop>> {
    Ok(fields.floats("crop")?.map(|[x, y, width, height, angle]| Crop::new([x, y], [width, height]).rotated(angle)))
}

fn kind(fields: &mut Fields) -> Result<String> {
    fields.constant_name("kind", "Glownet$Image$Kind")?.ok_or_else(|| null("kind"))
}

/// The texture whose OpenGL name is in this field.
fn texture(fields: &mut Fields, field: &str) -> Result<glow::NativeTexture> {
    let name = NonZeroU32::new(fields.unsigned(field)?);
    name.map(glow::NativeTexture).ok_or_else(|| invalid("an image's plane must be a texture, not name 0"))
}

/// A source with its textures and its size, and no settings yet.
fn plain_source(fields: &mut Fields) -> Result<ImageSource> {
    let kind = kind(fields)?;
    if kind == "FRAMEBUFFER" {
        return Err(invalid("a source must be a texture, not a framebuffer"));
    }
    let (first, width, height) = (texture(fields, "name")?, fields.unsigned("width")?, fields.unsigned("height")?);
    // SAFETY: the app vouches for its textures, as it does in any call to OpenGL.
    unsafe {
        Ok(match (kind.as_str(), fields.constant("yuv", &YUV)?) {
            ("TEXTURE", _) => ImageSource::texture(first, width, height),
            ("EXTERNAL_TEXTURE", _) => ImageSource::external(first, width, height),
            ("NV12", Some(yuv)) => ImageSource::nv12(first, texture(fields, "secondPlane")?, width, height, yuv),
            ("NV21", Some(yuv)) => ImageSource::nv21(first, texture(fields, "secondPlane")?, width, height, yuv),
            ("I420", Some(yuv)) => {
                let planes = [first, texture(fields, "secondPlane")?, texture(fields, "thirdPlane")?];
                ImageSource::i420(planes, width, height, yuv)
            }
            (other, _) => return Err(unknown_constant("Glownet$Image$Kind", other)),
        })
    }
}

pub fn source(fields: &mut Fields) -> Result<ImageSource> {
    let mut source = plain_source(fields)?
        .encoding(fields.object("encoding", "Encoding", encoding)?)
        .flipped(fields.boolean("flipped")?)
        .linear_light(fields.boolean("linearLight")?)
        .premultiplied(fields.boolean("premultiplied")?);
    if let Some(transform) = fields.floats("transform")? {
        source = source.transform(transform);
    }
    if let Some(fit) = fields.constant("fit", &FIT)? {
        source = source.fit(fit);
    }
    if let Some(fill) = fields.floats("fill")? {
        source = source.fill(fill);
    }
    if let Some(filter) = fields.constant("filter", &FILTER)? {
        source = source.filter(filter);
    }
    if let Some(crop) = crop(fields)? {
        source = source.crop(crop);
    }
    let (width, height) = (fields.unsigned("resizedWidth")?, fields.unsigned("resizedHeight")?);
    if (width, height) != (0, 0) {
        source = source.resized(width, height);
    }
    Ok(source)
}

/// A target with its surface and its size, and no settings yet.
fn plain_target(fields: &mut Fields) -> Result<ImageTarget> {
    let (width, height) = (fields.unsigned("width")?, fields.unsigned("height")?);
    // SAFETY: the app vouches for its textures and framebuffers, as it does in any call to OpenGL.
    unsafe {
        match kind(fields)?.as_str() {
            "TEXTURE" => Ok(ImageTarget::texture(texture(fields, "name")?, width, height)),
            "FRAMEBUFFER" => {
                let framebuffer = NonZeroU32::new(fields.unsigned("name")?).map(glow::NativeFramebuffer);
                Ok(ImageTarget::framebuffer(framebuffer, width, height))
            }
            other => Err(invalid(format!("a target must be a 2D texture or a framebuffer, not {other}"))),
        }
    }
}

pub fn target(fields: &mut Fields) -> Result<ImageTarget> {
    let mut target = plain_target(fields)?
        .at(fields.int("x")?, fields.int("y")?)
        .encoding(fields.object("encoding", "Encoding", encoding)?)
        .flipped(fields.boolean("flipped")?)
        .linear_light(fields.boolean("linearLight")?)
        .premultiplied(fields.boolean("premultiplied")?);
    if fields.boolean("isUnmapped")? {
        target = target.maps_back(false);
    }
    if let Some(Painting { paint, channel, range }) = fields.optional("paint", "Paint", painting)? {
        target = target.paint(paint);
        target = channel.map_or(target, |channel| target.channel(channel));
        target = range.map_or(target, |range| target.range(range));
    }
    if let Some(backdrop) = fields.optional("backdrop", "Glownet$Image", source)? {
        target = target.backdrop(backdrop);
    }
    Ok(target)
}
