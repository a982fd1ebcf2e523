//! The host's textures and framebuffers, as a network's inputs and outputs.

use crate::encoding::{Channels, Encoding};
use crate::error::{Result, bail};

/// No device has a texture or a viewport with a longer side, and a float counts half pixels exactly up to here.
const MAX_SIDE: u32 = 1 << 16;
const IDENTITY: [f32; 16] = [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1.];

fn check_size([width, height]: [u32; 2]) -> Result<()> {
    if !(1..=MAX_SIDE).contains(&width) || !(1..=MAX_SIDE).contains(&height) {
        bail!(InvalidInput, "a picture's sides must be 1 to {MAX_SIDE} pixels, not {width}x{height}");
    }
    Ok(())
}

/// One of the host's textures, as a model's input. glownet neither owns it nor changes it or its parameters.
///
/// The whole texture is resized bilinearly to the model's input. The row at `v = 0` is the picture's top, as it is
/// for a picture that was uploaded from a file.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ImageSource {
    pub(super) texture: glow::Texture,
    pub(crate) external: bool,
    pub(crate) size: [u32; 2],
    pub(crate) encoding: Encoding,
    transform: [f32; 16],
    flipped: bool,
    linear: bool,
}

impl ImageSource {
    /// A `TEXTURE_2D` of a normalised or float format. Where the model takes any size, it runs at `width` by
    /// `height`, which need not be the texture's own size.
    ///
    /// # Safety
    ///
    /// Whenever a network is given this, or profiles a run on it, `texture` must be a live texture of that network's
    /// context.
    pub unsafe fn texture(texture: glow::Texture, width: u32, height: u32) -> Self {
        let (size, encoding) = ([width, height], Encoding::UNIT);
        Self { texture, external: false, size, encoding, transform: IDENTITY, flipped: false, linear: false }
    }

    /// A `TEXTURE_EXTERNAL_OES`, such as a camera frame on Android. The size is as for [`Self::texture`].
    ///
    /// # Safety
    ///
    /// As for [`Self::texture`].
    pub unsafe fn external(texture: glow::Texture, width: u32, height: u32) -> Self {
        Self { external: true, ..unsafe { Self::texture(texture, width, height) } }
    }

    /// How the model wants its colours.
    #[must_use]
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// Whether the row at `v = 0` is the picture's bottom, as in whatever OpenGL rendered and in a `SurfaceTexture`.
    #[must_use]
    pub fn flipped(self, flipped: bool) -> Self {
        Self { flipped, ..self }
    }

    /// A column-major matrix from `(u, v, 0, 1)` to texture coordinates, as `SurfaceTexture.getTransformMatrix`
    /// gives. It can also crop and rotate. It applies after the flip, and outside the texture the edge repeats.
    #[must_use]
    pub fn transform(self, transform: [f32; 16]) -> Self {
        Self { transform, ..self }
    }

    /// Whether sampling gives linear light, as it does from an sRGB format. The model is then given sRGB values.
    #[must_use]
    pub fn linear_light(self, linear: bool) -> Self {
        Self { linear, ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if !self.transform.iter().all(|entry| entry.is_finite()) {
            bail!(InvalidInput, "a texture's transform must be finite: {:?}", self.transform);
        }
        check_size(self.size).and(self.encoding.check())
    }

    /// `image_params` of `glsl/image/sample.glsl`.
    pub(super) fn params(&self) -> [[f32; 4]; 6] {
        let [u, mut v, mut origin] = [0, 4, 12].map(|column| [0, 1, 3, 3].map(|row| self.transform[column + row]));
        if self.flipped {
            origin = [0, 1, 2, 3].map(|i| origin[i] + v[i]);
            v = v.map(|entry| -entry);
        }
        let [gain, bias] = self.encoding.to_numbers();
        let channels = self.encoding.channels;
        let flags = [self.linear, channels == Channels::Bgr, channels == Channels::Luma, false];
        [u, v, origin, gain, bias, flags.map(f32::from)]
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Surface {
    Texture(glow::Texture),
    Framebuffer(Option<glow::Framebuffer>),
}

/// A rectangle of one of the host's textures or framebuffers, which a model's output is resized to and replaces.
///
/// One channel is drawn as grey, and alpha is 1 unless there are four. The picture's top goes to the row at `y = 0`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ImageTarget {
    pub(super) surface: Surface,
    origin: [i32; 2],
    size: [u32; 2],
    pub(crate) encoding: Encoding,
    flipped: bool,
    pub(super) linear: bool,
}

impl ImageTarget {
    fn new(surface: Surface, size: [u32; 2]) -> Self {
        Self { surface, origin: [0, 0], size, encoding: Encoding::UNIT, flipped: false, linear: false }
    }

    /// Level 0 of a `TEXTURE_2D` of a normalised or float format that the device renders to.
    ///
    /// # Safety
    ///
    /// Until a run that is given this has been issued or abandoned, `texture` must be a live texture of that
    /// network's context.
    pub unsafe fn texture(texture: glow::Texture, width: u32, height: u32) -> Self {
        Self::new(Surface::Texture(texture), [width, height])
    }

    /// A framebuffer with one draw buffer. `None` is the window, which wants [`Self::flipped`].
    ///
    /// # Safety
    ///
    /// As for [`Self::texture`].
    pub unsafe fn framebuffer(framebuffer: Option<glow::Framebuffer>, width: u32, height: u32) -> Self {
        Self::new(Surface::Framebuffer(framebuffer), [width, height])
    }

    /// The rectangle's corner, as for `glViewport`.
    #[must_use]
    pub fn at(self, x: i32, y: i32) -> Self {
        Self { origin: [x, y], ..self }
    }

    /// How the model gives its colours.
    #[must_use]
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// Whether the picture's bottom goes to the row at `y = 0`, as in whatever OpenGL renders.
    #[must_use]
    pub fn flipped(self, flipped: bool) -> Self {
        Self { flipped, ..self }
    }

    /// Whether the target takes linear light, as an sRGB format does. The model's sRGB values are then converted.
    #[must_use]
    pub fn linear_light(self, linear: bool) -> Self {
        Self { linear, ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        // Drivers clamp a viewport's corner to 16 bits.
        if self.origin.iter().any(|&edge| i16::try_from(edge).is_err()) {
            bail!(InvalidInput, "a target's corner {:?} is outside every framebuffer", self.origin);
        }
        check_size(self.size).and(self.encoding.check())
    }

    pub(super) fn viewport(&self) -> [i32; 4] {
        [self.origin[0], self.origin[1], self.size[0] as i32, self.size[1] as i32]
    }

    /// `image_params` of `glsl/image/draw.frag`, for an output of this width and height.
    pub(super) fn params(&self, picture: [usize; 2]) -> [[f32; 4]; 4] {
        let [x, y, width, height] = self.viewport().map(|value| value as f32);
        let (top, down) = if self.flipped { (y + height, -height) } else { (y, height) };
        let step = [picture[0] as f32 / width, picture[1] as f32 / down];
        let [gain, bias] = self.encoding.to_colours();
        let is_resized = picture != self.size.map(|side| side as usize);
        let flags = [self.linear, self.encoding.channels == Channels::Bgr, is_resized, false];
        [[step[0], step[1], -x * step[0], -top * step[1]], gain, bias, flags.map(f32::from)]
    }
}
