//! Java's `Image`, `Encoding`, `Paint`, `Recipe` and `Frame`, by way of the C structs.

use jni::objects::{JClass, JFloatArray, JObject};
use jni::{Env, EnvUnowned};

use super::fields::{self, Fields};
use super::{Result, call, tensors};
use crate::capi::encoding::GlownetEncoding;
use crate::capi::frame::{GlownetFrame, GlownetRecipe, glownet_recipe};
use crate::capi::image::GlownetImage;
use crate::capi::paint::GlownetPaint;
use crate::capi::settings::{GlownetCrop, GlownetImageSettings};
use crate::{Encoding, Frame, ImageSource, ImageTarget, Quantisation, Recipe};

fn encoding(fields: &mut Fields) -> Result<GlownetEncoding> {
    Ok(GlownetEncoding {
        axes: fields.unsigned("axes")?,
        channels: fields.unsigned("channels")?,
        scale: fields.float("scale")?,
        mean: fields.floats("mean")?,
        std: fields.floats("std")?,
    })
}

/// What Java's `Encoding.withNumbers` takes.
pub fn numbers<'a>(env: &mut Env<'a>, encoding: Encoding) -> Result<JFloatArray<'a>> {
    tensors::float_array(env, &[&[encoding.scale][..], &encoding.mean, &encoding.std].concat())
}

#[unsafe(no_mangle)]
extern "system" fn Java_glownet_Native_quantised<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    real: JObject,
    scale: f32,
    zero_point: i32,
) -> JFloatArray<'a> {
    call(env, |env| {
        let real = fields::read(env, &real, encoding)?.read()?;
        numbers(env, real.quantised(Some(Quantisation { scale, zero_point })))
    })
}

/// The paint points into `palette`, which this fills.
fn paint(fields: &mut Fields, palette: &mut Vec<[u8; 3]>) -> Result<GlownetPaint> {
    for colour in fields.ints("palette")? {
        let [_, red, green, blue] = colour.to_be_bytes();
        palette.push([red, green, blue]);
    }
    Ok(GlownetPaint {
        kind: fields.unsigned("kind")?,
        palette: palette.as_ptr().cast(),
        palette_colours: palette.len(),
        backdrop: fields.floats("backdrop")?,
        blur: fields.float("blur")?,
        channel: fields.unsigned("channel")?,
        has_channel: fields.boolean("hasChannel")?,
        range: fields.unsigned("range")?,
        low: fields.float("low")?,
        high: fields.float("high")?,
        ..GlownetPaint::default()
    })
}

fn image(fields: &mut Fields) -> Result<GlownetImage> {
    let GlownetEncoding { axes, channels, scale, mean, std } = fields.object("encoding", "Encoding", encoding)?;
    Ok(GlownetImage {
        kind: fields.unsigned("kind")?,
        name: fields.unsigned("name")?,
        x: fields.int("x")?,
        y: fields.int("y")?,
        width: fields.unsigned("width")?,
        height: fields.unsigned("height")?,
        flipped: fields.boolean("flipped")?,
        linear_light: fields.boolean("linearLight")?,
        transform: fields.floats("transform")?,
        axes,
        channels,
        scale,
        mean,
        std,
        reserved: [0; 4],
    })
}

pub fn source(fields: &mut Fields) -> Result<ImageSource> {
    let [x, y, width, height, angle] = fields.floats("crop")?;
    let settings = GlownetImageSettings {
        fit: fields.unsigned("fit")?,
        fill: fields.floats("fill")?,
        filter: fields.unsigned("filter")?,
        crop: GlownetCrop { centre: [x, y], size: [width, height], angle },
        is_cropped: fields.boolean("isCropped")?,
        resized: [fields.unsigned("resizedWidth")?, fields.unsigned("resizedHeight")?],
        chroma: [fields.unsigned("secondPlane")?, fields.unsigned("thirdPlane")?],
        yuv: fields.unsigned("yuv")?,
        premultiplied: fields.boolean("premultiplied")?,
        ..GlownetImageSettings::default()
    };
    Ok(unsafe { image(fields)?.source_with(&settings) }?)
}

pub fn target(fields: &mut Fields) -> Result<ImageTarget> {
    let mut palette = Vec::new();
    let settings = GlownetImageSettings {
        premultiplied: fields.boolean("premultiplied")?,
        is_unmapped: !fields.boolean("mapsBack")?,
        paint: fields.object("paint", "Paint", |fields| paint(fields, &mut palette))?,
        ..GlownetImageSettings::default()
    };
    let target = unsafe { image(fields)?.target_with(&settings) }?;
    Ok(fields.optional("backdrop", "Glownet$Image", source)?.map_or(target, |backdrop| target.backdrop(backdrop)))
}

pub fn recipe(fields: &mut Fields) -> Result<Recipe> {
    let mut palette = Vec::new();
    let recipe = GlownetRecipe {
        input: fields.object("input", "Encoding", encoding)?,
        output: fields.object("output", "Encoding", encoding)?,
        fit: fields.unsigned("fit")?,
        fill: fields.floats("fill")?,
        paint: fields.object("paint", "Paint", |fields| paint(fields, &mut palette))?,
        memory: fields.long("memory")?.cast_unsigned(),
        tile: fields.unsigned("tile")?,
        ..glownet_recipe()
    };
    let backdrop = fields.optional("backdrop", "Frame", frame)?;
    Ok(Recipe { output_name: fields.text("outputName")?, backdrop, ..unsafe { recipe.read() }? })
}

pub fn frame(fields: &mut Fields) -> Result<Frame> {
    let bytes = fields.buffer("bytes")?;
    let frame = GlownetFrame {
        format: fields.unsigned("format")?,
        yuv: fields.unsigned("yuvNumber")?,
        width: fields.unsigned("width")?,
        height: fields.unsigned("height")?,
        data: bytes.cast(),
        bytes: bytes.len(),
        reserved: [0; 4],
    };
    Ok(unsafe { frame.read() }?)
}
