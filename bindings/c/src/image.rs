//! The host's textures and framebuffers.

use std::num::NonZeroU32;

use super::encoding::{GlownetEncoding, yuv};
use super::settings::GlownetImageSettings;
use super::status::{GlownetStatus, guard};
use super::{check_reserved, null};
use crate::base::error::{Error, Result, bail};
use crate::{Encoding, ImageSource, ImageTarget};

/// A `GL_TEXTURE_2D` of a normalised or float format.
pub const GLOWNET_TEXTURE: u32 = 0;
/// A `GL_TEXTURE_EXTERNAL_OES`. It can only be a source.
pub const GLOWNET_EXTERNAL_TEXTURE: u32 = 1;
/// A framebuffer with one draw buffer, where 0 is the window. It can only be a target.
pub const GLOWNET_FRAMEBUFFER: u32 = 2;
/// A source of two planes: `name` is an R8 texture of Y, and the settings' `chroma[0]` an RG8 texture of U and V.
pub const GLOWNET_NV12: u32 = 3;
/// As `GLOWNET_NV12`, with V before U.
pub const GLOWNET_NV21: u32 = 4;
/// A source of three R8 textures: `name` has Y, and the settings' `chroma` have U and V.
pub const GLOWNET_I420: u32 = 5;

/// One of the host's textures or framebuffers, and how the model's numbers stand for its colours in 0..1:
/// `number = (colour * scale - mean) / std`. Start from `glownet_image`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct GlownetImage {
    /// `GLOWNET_TEXTURE`, or one of the constants that follow it.
    pub kind: u32,
    /// OpenGL's name for it.
    pub name: u32,
    /// For a target, the corner of the rectangle to draw to.
    pub x: i32,
    pub y: i32,
    /// For a target, the rectangle's size. For a source, its own, which is also the size to run at if the model takes
    /// any.
    pub width: u32,
    pub height: u32,
    /// Row 0 is the picture's bottom, as in whatever OpenGL rendered.
    pub flipped: bool,
    /// It holds linear light, as a float texture may. An sRGB format is found out, except in an external texture.
    pub linear_light: bool,
    /// For a source, a column-major matrix from (u, v, 0, 1) to texture coordinates.
    pub transform: [f32; 16],
    /// A `GlownetAxes`.
    pub axes: u32,
    /// A `GlownetChannels`.
    pub channels: u32,
    /// 0 leaves the numbers to the model, as in a `GlownetEncoding`.
    pub scale: f32,
    pub mean: [f32; 3],
    pub std: [f32; 3],
    /// For later versions. Start with all zeros, and change it only through `glownet_image_attach`.
    pub reserved: [u64; 4],
}

/// An image with no flip and no transform, whose RGB numbers are left to the model.
#[unsafe(no_mangle)]
pub extern "C" fn glownet_image(kind: u32, name: u32, width: u32, height: u32) -> GlownetImage {
    let GlownetEncoding { axes, channels, scale, mean, std } = GlownetEncoding::automatic();
    GlownetImage {
        kind,
        name,
        x: 0,
        y: 0,
        width,
        height,
        flipped: false,
        linear_light: false,
        transform: std::array::from_fn(|i| f32::from(i % 5 == 0)),
        axes,
        channels,
        scale,
        mean,
        std,
        reserved: [0; 4],
    }
}

/// In `reserved[1]`, it says that `reserved[0]` is an address. Stray numbers are thus refused, and never followed.
const ATTACHED: u64 = u64::from_be_bytes(*b"settings");

/// Gives an image further settings, or none if they are null. They are not copied: they are read whenever the image,
/// or a copy of it, is given to a call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_image_attach(
    image: *mut GlownetImage,
    settings: *const GlownetImageSettings,
) -> GlownetStatus {
    guard(|| {
        let reserved = &mut unsafe { image.as_mut() }.ok_or_else(|| null("image"))?.reserved;
        reserved[0] = settings.expose_provenance() as u64;
        reserved[1] = ATTACHED;
        Ok(())
    })
}

fn texture(name: u32) -> Result<glow::NativeTexture> {
    let name = NonZeroU32::new(name).ok_or_else(|| Error::InvalidInput("a plane must be a texture, not name 0".into()));
    name.map(glow::NativeTexture)
}

impl GlownetImage {
    fn encoding(&self) -> Result<Encoding> {
        let Self { axes, channels, scale, mean, std, .. } = *self;
        GlownetEncoding { axes, channels, scale, mean, std }.read()
    }

    unsafe fn settings(&self) -> Result<GlownetImageSettings> {
        let [address, ATTACHED, unused @ ..] = self.reserved else {
            return check_reserved(&self.reserved).map(|()| GlownetImageSettings::default());
        };
        check_reserved(&unused)?;
        let settings = std::ptr::with_exposed_provenance::<GlownetImageSettings>(address as usize);
        Ok(unsafe { settings.as_ref() }.copied().unwrap_or_default())
    }

    pub(super) unsafe fn source(&self) -> Result<ImageSource> {
        unsafe { self.source_with(&self.settings()?) }
    }

    pub(super) unsafe fn target(&self) -> Result<ImageTarget> {
        unsafe { self.target_with(&self.settings()?) }
    }

    pub(super) unsafe fn source_with(&self, settings: &GlownetImageSettings) -> Result<ImageSource> {
        let Self { kind, name, width, height, .. } = *self;
        let ([second, third], yuv) = (settings.chroma, yuv(settings.yuv)?);
        let source = unsafe {
            match (kind, texture(name)) {
                (GLOWNET_TEXTURE, Ok(first)) => ImageSource::texture(first, width, height),
                (GLOWNET_EXTERNAL_TEXTURE, Ok(first)) => ImageSource::external(first, width, height),
                (GLOWNET_NV12, Ok(first)) => ImageSource::nv12(first, texture(second)?, width, height, yuv),
                (GLOWNET_NV21, Ok(first)) => ImageSource::nv21(first, texture(second)?, width, height, yuv),
                (GLOWNET_I420, Ok(first)) => {
                    ImageSource::i420([first, texture(second)?, texture(third)?], width, height, yuv)
                }
                _ => bail!(InvalidInput, "a source must be a texture, not name {name} of kind {kind}"),
            }
        };
        let source = source.transform(self.transform).flipped(self.flipped).linear_light(self.linear_light);
        settings.for_source(source.encoding(self.encoding()?))
    }

    pub(super) unsafe fn target_with(&self, settings: &GlownetImageSettings) -> Result<ImageTarget> {
        let Self { kind, name, width, height, .. } = *self;
        let target = match (kind, NonZeroU32::new(name)) {
            (GLOWNET_TEXTURE, Some(name)) => unsafe { ImageTarget::texture(glow::NativeTexture(name), width, height) },
            (GLOWNET_FRAMEBUFFER, name) => unsafe {
                ImageTarget::framebuffer(name.map(glow::NativeFramebuffer), width, height)
            },
            _ => bail!(InvalidInput, "a target must be a 2D texture or a framebuffer, not name {name} of kind {kind}"),
        };
        let target = target.at(self.x, self.y).flipped(self.flipped).linear_light(self.linear_light);
        unsafe { settings.for_target(target.encoding(self.encoding()?)) }
    }
}
