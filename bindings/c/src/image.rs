//! The app's textures and framebuffers.

use std::num::NonZeroU32;

use glownet::{Encoding, ImageSource, ImageTarget, Result, glow};

use crate::encoding::{GlownetEncoding, yuv};
use crate::framing::{GlownetCrop, filter, fit};
use crate::paint::GlownetPaint;
use crate::pointers::invalid;

/// A `GL_TEXTURE_2D` of a normalised or float format.
pub const GLOWNET_TEXTURE: u32 = 0;
/// A `GL_TEXTURE_EXTERNAL_OES`. It can only be a source.
pub const GLOWNET_EXTERNAL_TEXTURE: u32 = 1;
/// A framebuffer with one draw buffer, where 0 is the window. It can only be a target.
pub const GLOWNET_FRAMEBUFFER: u32 = 2;
/// A source of two planes: `name` is an R8 texture of Y, and `chroma[0]` an RG8 texture of U and V.
pub const GLOWNET_NV12: u32 = 3;
/// As `GLOWNET_NV12`, with V before U.
pub const GLOWNET_NV21: u32 = 4;
/// A source of three R8 textures: `name` has Y, and `chroma` have U and V.
pub const GLOWNET_I420: u32 = 5;

/// A `GL_TEXTURE_2D` to put behind a cutout. It is scaled to cover the source. The fields mean what they do in a
/// `GlownetImage`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct GlownetBackdrop {
    /// OpenGL's name for the texture, or 0 for no backdrop.
    pub name: u32,
    pub width: u32,
    pub height: u32,
    pub flipped: bool,
    pub linear_light: bool,
    pub premultiplied: bool,
    pub crop: GlownetCrop,
    pub is_cropped: bool,
}

/// One of the app's textures or framebuffers, either as the source of an input or as the target that an output is drawn
/// to. It holds no pointer, so it can be copied and kept freely. Start from `glownet_image`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct GlownetImage {
    /// `GLOWNET_TEXTURE`, or one of the constants that follow it.
    pub kind: u32,
    /// OpenGL's name for the texture or framebuffer.
    pub name: u32,
    /// For a target, the corner of the rectangle to draw to, as in `glViewport`.
    pub x: i32,
    pub y: i32,
    /// For a target, the size of that rectangle. For a source, the size of the texture. A model that takes pictures of
    /// any size runs at the source's size, unless `resized` or `crop` is set.
    pub width: u32,
    pub height: u32,
    /// Row 0 is the bottom of the picture, as it is in anything that OpenGL has rendered.
    pub flipped: bool,
    /// The colours are linear, as in many float textures, and not gamma-encoded. glownet detects an sRGB format by
    /// itself, except in an external texture.
    pub linear_light: bool,
    /// The colours are multiplied by alpha.
    pub premultiplied: bool,
    /// For a source, a column-major matrix from (u, v, 0, 1) to texture coordinates.
    pub transform: [f32; 16],
    /// A `GlownetAxes`. This field and the next four are those of a `GlownetEncoding`.
    pub axes: u32,
    /// A `GlownetChannels`.
    pub channels: u32,
    /// `number = (colour * scale - mean) / std`. A scale of 0 lets glownet choose.
    pub scale: f32,
    pub mean: [f32; 3],
    pub std: [f32; 3],
    /// For a source, a `GlownetFit`.
    pub fit: u32,
    /// For a source, the colour around the picture with `GLOWNET_FIT_CONTAIN`: red, green and blue in 0..1.
    pub fill: [f32; 3],
    /// For a source, a `GlownetFilter`.
    pub filter: u32,
    /// For a source, the part to use, if `is_cropped` is set.
    pub crop: GlownetCrop,
    pub is_cropped: bool,
    /// For a source, the width and height to run at, if the model takes pictures of any size. With zeros, it runs at
    /// the size of the crop, or else of the source.
    pub resized: [u32; 2],
    /// For a source in NV12, NV21 or I420, the textures of U and V.
    pub chroma: [u32; 2],
    /// For a source in NV12, NV21 or I420, a `GlownetYuv`.
    pub yuv: u32,
    /// For a target. By default the source's fit and crop are undone, so that the output lines up with the whole
    /// source. With this set, the output is drawn as the model gave it.
    pub is_unmapped: bool,
    /// For a target, how the output is drawn.
    pub paint: GlownetPaint,
    /// For a target, a texture to put behind a cutout. Setting it makes the paint a cutout.
    pub backdrop: GlownetBackdrop,
}

/// An image with the default settings: not flipped, not transformed, and with an encoding that glownet chooses.
#[unsafe(export_name = "glownet_image_v2")]
pub extern "C" fn glownet_image(kind: u32, name: u32, width: u32, height: u32) -> GlownetImage {
    let GlownetEncoding { axes, channels, scale, mean, std } = GlownetEncoding::automatic();
    let identity = std::array::from_fn(|index| f32::from(index / 4 == index % 4));
    GlownetImage {
        kind,
        name,
        x: 0,
        y: 0,
        width,
        height,
        flipped: false,
        linear_light: false,
        premultiplied: false,
        transform: identity,
        axes,
        channels,
        scale,
        mean,
        std,
        fit: 0,
        fill: glownet::Recipe::default().fill,
        filter: 0,
        crop: GlownetCrop::default(),
        is_cropped: false,
        resized: [0; 2],
        chroma: [0; 2],
        yuv: 0,
        is_unmapped: false,
        paint: GlownetPaint::default(),
        backdrop: GlownetBackdrop::default(),
    }
}

fn texture(name: u32) -> Result<glow::NativeTexture> {
    NonZeroU32::new(name).map(glow::NativeTexture).ok_or_else(|| invalid("a plane must be a texture, not name 0"))
}

impl GlownetBackdrop {
    unsafe fn source(&self) -> Option<ImageSource> {
        let source = unsafe { ImageSource::texture(texture(self.name).ok()?, self.width, self.height) };
        let source = source.flipped(self.flipped).linear_light(self.linear_light).premultiplied(self.premultiplied);
        Some(if self.is_cropped { source.crop(self.crop.read()) } else { source })
    }
}

impl GlownetImage {
    fn encoding(&self) -> Result<Encoding> {
        let Self { axes, channels, scale, mean, std, .. } = *self;
        GlownetEncoding { axes, channels, scale, mean, std }.read()
    }

    pub(crate) unsafe fn source(&self) -> Result<ImageSource> {
        let Self { kind, name, width, height, chroma: [second, third], .. } = *self;
        let yuv = yuv(self.yuv)?;
        let mut source = unsafe {
            match (kind, texture(name)) {
                (GLOWNET_TEXTURE, Ok(first)) => ImageSource::texture(first, width, height),
                (GLOWNET_EXTERNAL_TEXTURE, Ok(first)) => ImageSource::external(first, width, height),
                (GLOWNET_NV12, Ok(first)) => ImageSource::nv12(first, texture(second)?, width, height, yuv),
                (GLOWNET_NV21, Ok(first)) => ImageSource::nv21(first, texture(second)?, width, height, yuv),
                (GLOWNET_I420, Ok(first)) => {
                    ImageSource::i420([first, texture(second)?, texture(third)?], width, height, yuv)
                }
                _ => return Err(invalid(format!("a source must be a texture, not name {name} of kind {kind}"))),
            }
        };
        source = source.flipped(self.flipped).linear_light(self.linear_light).premultiplied(self.premultiplied);
        source = source.transform(self.transform).encoding(self.encoding()?);
        source = source.fit(fit(self.fit)?.unwrap_or_default()).fill(self.fill).filter(filter(self.filter)?);
        if self.is_cropped {
            source = source.crop(self.crop.read());
        }
        if self.resized != [0, 0] {
            source = source.resized(self.resized[0], self.resized[1]);
        }
        Ok(source)
    }

    pub(crate) unsafe fn target(&self) -> Result<ImageTarget> {
        let Self { kind, name, width, height, .. } = *self;
        let mut target = match (kind, NonZeroU32::new(name)) {
            (GLOWNET_TEXTURE, Some(name)) => unsafe { ImageTarget::texture(glow::NativeTexture(name), width, height) },
            (GLOWNET_FRAMEBUFFER, name) => unsafe {
                ImageTarget::framebuffer(name.map(glow::NativeFramebuffer), width, height)
            },
            _ => {
                let given = format!("name {name} of kind {kind}");
                return Err(invalid(format!("a target must be a 2D texture or a framebuffer, not {given}")));
            }
        };
        target = target.flipped(self.flipped).linear_light(self.linear_light).premultiplied(self.premultiplied);
        target = target.at(self.x, self.y).encoding(self.encoding()?).maps_back(!self.is_unmapped);
        target = target.paint(self.paint.paint()?).range(self.paint.range()?);
        if let Some(backdrop) = unsafe { self.backdrop.source() } {
            target = target.backdrop(backdrop);
        }
        if let Some(channel) = self.paint.channel() {
            target = target.channel(channel);
        }
        Ok(target)
    }
}
