//! Where a picture comes from, and which part of it a model sees.

use crate::base::error::{Result, bail};
use crate::ir::Planes;
use crate::picture::{Affine, Channels, Crop, Encoding, Filter, Fit, Framing, Mapping, Yuv, check_colour};

const IDENTITY: [f32; 16] = [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1.];

/// One of the host's textures, as a model's input. glownet neither owns it nor changes it or its parameters.
///
/// By default the whole texture is stretched over the model's input. The row at `v = 0` is the picture's top, as it is
/// for a picture that was uploaded from a file.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ImageSource {
    /// Those past the number of planes repeat the last.
    textures: [glow::Texture; 3],
    pub(crate) planes: Planes,
    /// From the planes' values to RGB, if there are several.
    to_rgb: [[f32; 4]; 3],
    chroma_shift: f32,
    pub(crate) framing: Framing,
    pub(crate) encoding: Encoding,
    filter: Filter,
    fill: [f32; 3],
    transform: [f32; 16],
    flipped: bool,
    pub(super) linear: bool,
    premultiplied: bool,
}

impl ImageSource {
    /// A `TEXTURE_2D` of a normalised or float format. Where the model takes any size, it runs at `width` by
    /// `height`, which need not be the texture's own size. A fit and a crop take it for the picture's size.
    ///
    /// # Safety
    ///
    /// Whenever a network is given this, or profiles a run on it, `texture` must be a live texture of that network's
    /// context.
    pub unsafe fn texture(texture: glow::Texture, width: u32, height: u32) -> Self {
        Self {
            textures: [texture; 3],
            planes: Planes::Rgba,
            to_rgb: [[0.0; 4]; 3],
            chroma_shift: 0.0,
            framing: Framing::whole([width, height]),
            encoding: Encoding::AUTO,
            filter: Filter::Auto,
            fill: [0.0; 3],
            transform: IDENTITY,
            flipped: false,
            linear: false,
            premultiplied: false,
        }
    }

    /// A `TEXTURE_EXTERNAL_OES`, such as a camera frame on Android. The size is as for [`Self::texture`].
    ///
    /// # Safety
    ///
    /// As for [`Self::texture`].
    pub unsafe fn external(texture: glow::Texture, width: u32, height: u32) -> Self {
        Self { planes: Planes::External, ..unsafe { Self::texture(texture, width, height) } }
    }

    /// A video frame in three R8 textures: Y, U and V. The last two have half the width and height, rounded up.
    ///
    /// # Safety
    ///
    /// As for [`Self::texture`], for each of them.
    pub unsafe fn i420(textures: [glow::Texture; 3], width: u32, height: u32, yuv: Yuv) -> Self {
        let source = unsafe { Self::texture(textures[0], width, height) };
        Self { textures, planes: Planes::Three, to_rgb: yuv.to_rgb(), chroma_shift: yuv.chroma_shift(), ..source }
    }

    /// A video frame in an R8 texture of luma, and an RG8 one of half the width and height with U and V.
    ///
    /// # Safety
    ///
    /// As for [`Self::texture`], for each of them.
    pub unsafe fn nv12(luma: glow::Texture, chroma: glow::Texture, width: u32, height: u32, yuv: Yuv) -> Self {
        Self { planes: Planes::Two, ..unsafe { Self::i420([luma, chroma, chroma], width, height, yuv) } }
    }

    /// [`Self::nv12`] with V before U, as Android's cameras have it.
    ///
    /// # Safety
    ///
    /// As for [`Self::texture`], for each of them.
    pub unsafe fn nv21(luma: glow::Texture, chroma: glow::Texture, width: u32, height: u32, yuv: Yuv) -> Self {
        let mut source = unsafe { Self::nv12(luma, chroma, width, height, yuv) };
        source.to_rgb.iter_mut().for_each(|row| row.swap(1, 2));
        source
    }

    /// What to do if the picture, or its crop, has other proportions than the model's input.
    #[must_use]
    pub fn fit(self, fit: Fit) -> Self {
        Self { framing: Framing { fit, ..self.framing }, ..self }
    }

    /// The part of the picture that the model sees. It can change in each frame at no cost, unless the model takes any
    /// size and so would follow the crop's: then use [`Self::resized`].
    #[must_use]
    pub fn crop(self, crop: Crop) -> Self {
        Self { framing: Framing { crop: Some(crop), ..self.framing }, ..self }
    }

    /// The size that a model of any size runs at, in place of the picture's or the crop's.
    #[must_use]
    pub fn resized(self, width: u32, height: u32) -> Self {
        Self { framing: Framing { resized: Some([width, height]), ..self.framing }, ..self }
    }

    /// The colour of a letterbox's bars, and of where a crop leaves the picture: red, green and blue in 0..1. It is
    /// black unless set.
    #[must_use]
    pub fn fill(self, fill: [f32; 3]) -> Self {
        Self { fill, ..self }
    }

    /// How the picture is shrunk.
    #[must_use]
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Whether the colours have been multiplied by alpha. The model is then given them divided by it.
    #[must_use]
    pub fn premultiplied(self, premultiplied: bool) -> Self {
        Self { premultiplied, ..self }
    }

    /// How the model wants its colours. The default is [`Encoding::AUTO`].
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
    /// gives. What it gives counts as the picture. It applies after the flip, and outside the texture the edge repeats.
    #[must_use]
    pub fn transform(self, transform: [f32; 16]) -> Self {
        Self { transform, ..self }
    }

    /// Whether the texture holds linear light, as a float one from a renderer may. The model is then given sRGB values.
    ///
    /// An sRGB format is found out, and this then makes no difference. Only an external texture cannot be asked.
    #[must_use]
    pub fn linear_light(self, linear: bool) -> Self {
        Self { linear, ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if !self.transform.iter().all(|entry| entry.is_finite()) {
            bail!(InvalidInput, "a texture's transform must be finite");
        }
        self.framing.check().and(self.encoding.check()).and(check_colour(self.fill))
    }

    pub(super) fn check_as_backdrop(&self) -> Result<()> {
        if self.planes != Planes::Rgba || self.transform != IDENTITY {
            bail!(InvalidInput, "a backdrop must be a plain 2D texture, with no transform");
        }
        self.framing.check()
    }

    /// The last two of `draw_params` in `glsl/image/draw.frag`, to cover a picture of this size.
    pub(super) fn backdrop_params(&self, covered: [u32; 2]) -> [[f32; 4]; 2] {
        let mut placement = Framing { fit: Fit::Cover, ..self.framing }.mapping(covered).to_picture;
        if self.flipped {
            placement = placement.then(&Affine::onto([0.0, 1.0], [1.0, -1.0]));
        }
        let [x, y] = placement.origin.map(|coordinate| coordinate as f32);
        [placement.matrix(), [x, y, self.linear.into(), self.premultiplied.into()]]
    }

    pub(super) fn textures(&self) -> &[glow::Texture] {
        &self.textures[..self.planes.count()]
    }

    /// `image_params` of `glsl/image/source.glsl`.
    pub(super) fn params(&self, mapping: &Mapping) -> [[f32; 4]; 13] {
        let [u, mut v, mut origin] = [0, 4, 12].map(|column| [0, 1, 3, 3].map(|row| self.transform[column + row]));
        if self.flipped {
            origin = [0, 1, 2, 3].map(|i| origin[i] + v[i]);
            v = v.map(|entry| -entry);
        }
        let [gain, bias] = self.encoding.to_numbers();
        let (channels, is_linear) = (self.encoding.channels, self.linear && self.planes.count() == 1);
        let flags = [is_linear, channels == Channels::Bgr, channels == Channels::Luma, self.premultiplied];
        // Each leaves room for a rounding error in how much a picture shrinks.
        let area_from = match self.filter {
            Filter::Auto => 2.999,
            Filter::Bilinear => f32::MAX,
            Filter::Area => 1.001,
        };
        let ([x, y], [red, green, blue]) = (mapping.to_picture.origin, self.fill);
        [
            u,
            v,
            origin,
            gain,
            bias,
            flags.map(f32::from),
            mapping.to_picture.matrix(),
            [x as f32, y as f32, area_from, self.chroma_shift],
            mapping.content.uniform(),
            [red, green, blue, 1.0],
            self.to_rgb[0],
            self.to_rgb[1],
            self.to_rgb[2],
        ]
    }
}
