//! Java's `Frame`, `FrameSource` and `Recipe`. A field that is null leaves the library's default in place.

use glownet::{Error, Frame, PixelFormat, Recipe};
use glownet_bindings::FrameInput;
use jni::objects::{JByteBuffer, JObject};
use jni::{Env, jni_sig, jni_str};

use crate::call::Result;
use crate::encoding::encoding;
use crate::enums::{FIT, YUV, unknown_constant};
use crate::fields::{Fields, null};
use crate::images::{Painting, crop, painting};
use crate::tensors::{filled, optional_string};

pub fn frame(fields: &mut Fields) -> Result<Frame> {
    let format = match fields.constant_name("format", "Frame$Format")?.unwrap_or_default().as_str() {
        "RGBA" => PixelFormat::Rgba,
        "RGBA16" => PixelFormat::Rgba16,
        "RGBA_F32" => PixelFormat::RgbaF32,
        "I420" => PixelFormat::I420(fields.constant("yuv", &YUV)?.ok_or_else(|| null("yuv"))?),
        other => return Err(unknown_constant("Frame$Format", other)),
    };
    // SAFETY: the frame keeps its buffer alive while the bytes are copied.
    let bytes = unsafe { &*fields.buffer("bytes")? }.to_vec();
    Ok(Frame::new(format, fields.unsigned("width")?, fields.unsigned("height")?, bytes)?)
}

pub fn new_frame<'a>(env: &mut Env<'a>, frame: &Frame) -> Result<JObject<'a>> {
    let (format, yuv) = match frame.format() {
        PixelFormat::Rgba => ("RGBA", None),
        PixelFormat::Rgba16 => ("RGBA16", None),
        PixelFormat::RgbaF32 => ("RGBA_F32", None),
        PixelFormat::I420(yuv) => ("I420", Some(YUV.name(yuv)?)),
        other => return Err(Error::Unsupported(format!("Java has no pixel format {other:?}")).into()),
    };
    let (format, yuv) = (env.new_string(format)?, optional_string(env, yuv)?);
    let [width, height] = frame.size().map(u32::cast_signed);
    let bytes = filled(env, JByteBuffer::default(), frame.bytes())?;
    let arguments = [(&format).into(), (&yuv).into(), width.into(), height.into(), (&bytes).into()];
    let signature = jni_sig!("(Ljava/lang/String;Ljava/lang/String;IILjava/nio/ByteBuffer;)V");
    Ok(env.new_object(jni_str!("glownet/Frame"), signature, &arguments)?)
}

pub fn frame_source(fields: &mut Fields) -> Result<FrameInput> {
    Ok(FrameInput {
        frame: fields.object("frame", "Frame", frame)?,
        encoding: fields.optional("encoding", "Encoding", encoding)?,
        fit: fields.constant("fit", &FIT)?,
        fill: fields.floats("fill")?,
        crop: crop(fields)?,
    })
}

pub fn recipe(fields: &mut Fields) -> Result<Recipe> {
    let mut recipe = Recipe::default();
    recipe.input = fields.optional("input", "Encoding", encoding)?.unwrap_or(recipe.input);
    recipe.output = fields.optional("output", "Encoding", encoding)?.unwrap_or(recipe.output);
    recipe.output_name = fields.text("outputName")?;
    recipe.fit = fields.constant("fit", &FIT)?;
    recipe.fill = fields.floats("fill")?.unwrap_or(recipe.fill);
    recipe.backdrop = fields.optional("backdrop", "Frame", frame)?;
    if let Some(Painting { paint, channel, range }) = fields.optional("paint", "Paint", painting)? {
        recipe.paint = paint;
        recipe.channel = channel;
        recipe.range = range;
    }
    // Java's setters refuse 0, so it means that none was called.
    let (memory, tile) = (fields.long("memory")?.cast_unsigned(), fields.unsigned("tile")?);
    recipe.memory = (memory > 0).then_some(memory);
    recipe.tile = (tile > 0).then_some(tile);
    Ok(recipe)
}
