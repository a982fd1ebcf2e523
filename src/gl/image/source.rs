//! Where a picture comes from, and which part of it a model sees.

use crate::base::error::{Result, bail};
use crate::picture::{
    Affine, Channels, Crop, Encoding, Filter, Fit, Framing, Mapping, Planes, Weighting, Yuv, check_colour,
};

const IDENTITY: [f32; 16] = [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1.];

/// One of your application's textures, as a model's input. glownet does not own it, and changes neither its contents
/// nor its parameters.
///
/// By default the whole texture is stretched over the model's input. The row at `v = 0` is the picture's top, as it is
/// for a picture that was uploaded from a file.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ImageSource {
    /// A texture for each plane. Unused entries repeat the last.
    textures: [glow::Texture; 3],
    pub(crate) planes: Planes,
    /// The matrix from YUV to RGB, for a source with several planes.
    to_rgb: [[f32; 4]; 3],
    chroma_shift: f32,
    pub(crate) framing: Framing,
    pub(crate) encoding: Encoding,
    filter: Filter,
    pub(crate) weighting: Weighting,
    fill: [f32; 3],
    /// A crop's part outside the picture repeats the picture's edge, and does not have the fill colour.
    pub(crate) repeats_edges: bool,
    /// The picture is sampled as OpenCV warps it, which lines up the first pixels' centres and not their edges.
    pub(crate) aligns_first_centres: bool,
    transform: [f32; 16],
    flipped: bool,
    pub(super) linear: bool,
    premultiplied: bool,
}

impl ImageSource {
    /// A `TEXTURE_2D` of a normalised or float format.
    ///
    /// `width` and `height` count as the picture's size, and need not be the texture's own. A fit and a crop are
    /// measured against them, and a model that takes any size runs at that size.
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
            weighting: Weighting::Box,
            fill: [0.0; 3],
            repeats_edges: false,
            aligns_first_centres: false,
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

    /// A video frame in two textures: Y in R8, and U and V in RG8 at half the width and height.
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

    /// Sets what to do if the picture, or its crop, has a different aspect ratio from the model's input.
    #[must_use]
    pub fn fit(self, fit: Fit) -> Self {
        Self { framing: Framing { fit, ..self.framing }, ..self }
    }

    /// Sets the part of the picture that the model sees. It can change in each frame at no cost.
    ///
    /// The exception is a model that takes any size: it runs at the crop's size, and each new size needs a new plan.
    /// Use [`Self::resized`] to keep the size constant.
    #[must_use]
    pub fn crop(self, crop: Crop) -> Self {
        Self { framing: Framing { crop: Some(crop), ..self.framing }, ..self }
    }

    /// Sets the size to run at, for a model that takes any size. By default it is the picture's or the crop's size.
    #[must_use]
    pub fn resized(self, width: u32, height: u32) -> Self {
        Self { framing: Framing { resized: Some([width, height]), ..self.framing }, ..self }
    }

    /// Sets the colour of a letterbox's bars, and of any part of a crop outside the picture: red, green and blue in
    /// 0..1. The default is black.
    #[must_use]
    pub fn fill(self, fill: [f32; 3]) -> Self {
        Self { fill, ..self }
    }

    /// Sets the filter for scaling the picture down.
    #[must_use]
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Says whether the colours are premultiplied by alpha. If so, they are divided by it before the model sees them.
    #[must_use]
    pub fn premultiplied(self, premultiplied: bool) -> Self {
        Self { premultiplied, ..self }
    }

    /// Sets how colours become the model's input numbers. The default is [`Encoding::AUTO`].
    #[must_use]
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// Says whether the row at `v = 0` is the picture's bottom, as in a texture that OpenGL rendered or in Android's
    /// `SurfaceTexture`.
    #[must_use]
    pub fn flipped(self, flipped: bool) -> Self {
        Self { flipped, ..self }
    }

    /// Sets a column-major matrix from `(u, v, 0, 1)` to texture coordinates, such as the one from
    /// `SurfaceTexture.getTransformMatrix`.
    ///
    /// The transformed texture counts as the picture. The matrix applies after the flip, and coordinates outside the
    /// texture are clamped to its edge.
    #[must_use]
    pub fn transform(self, transform: [f32; 16]) -> Self {
        Self { transform, ..self }
    }

    /// Says whether the texture holds linear light, as a renderer's float texture may. If so, its values are converted
    /// to sRGB for the model.
    ///
    /// A texture of an sRGB format is detected, and this setting then has no effect. Detection does not work for an
    /// external texture.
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

    /// The last two vectors of `draw_params` in `glsl/image/draw.frag`, for a backdrop that covers a picture of size
    /// `covered`.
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

    /// The values of the uniform `image_params` in `glsl/image/source.glsl`.
    pub(super) fn params(&self, mapping: &Mapping) -> [[f32; 4]; 13] {
        let [u, mut v, mut origin] = [0, 4, 12].map(|column| [0, 1, 3, 3].map(|row| self.transform[column + row]));
        if self.flipped {
            origin = [0, 1, 2, 3].map(|i| origin[i] + v[i]);
            v = v.map(|entry| -entry);
        }
        let [gain, bias] = self.encoding.to_numbers();
        let (channels, is_linear) = (self.encoding.channels, self.linear && self.planes.count() == 1);
        let flags = [is_linear, channels == Channels::Bgr, channels == Channels::Luma, self.premultiplied];
        // The shrink factor from which the area filter is used. 2.999 and 1.001 allow for rounding in that factor.
        let area_from = match self.filter {
            Filter::Auto => 2.999,
            Filter::Bilinear => f32::MAX,
            Filter::Area => 1.001,
        };
        let ([mut x, mut y], [red, green, blue]) = (mapping.to_picture.origin, self.fill);
        if self.aligns_first_centres {
            let corner = mapping.to_picture.apply(mapping.size.map(|side| -0.5 / f64::from(side)));
            [x, y] = [0, 1].map(|axis| corner[axis] + 0.5 / f64::from(mapping.source[axis]));
        }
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
            [red, green, blue, self.repeats_edges.into()],
            self.to_rgb[0],
            self.to_rgb[1],
            self.to_rgb[2],
        ]
    }
}
