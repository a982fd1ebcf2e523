//! Where an output is drawn, and how.

use super::ImageSource;
use crate::base::error::{Result, bail};
use crate::ir::BLUR_TEXELS;
use crate::picture::{
    Affine, Backdrop, Channels, DrawSettings, Encoding, Mapping, Paint, Range, Rectangle, Sampled, check_size,
};
use crate::plan::{Drawing, FrameDrawing, Picture, Style};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Surface {
    Texture(glow::Texture),
    Framebuffer(Option<glow::Framebuffer>),
}

/// The width and height of the probe: a small texture of samples from an output, from which a processor detects
/// clipping.
pub(crate) const PROBE_SIZE: [u32; 2] = [32, 96];

/// The extra settings of a target that a processor reads back as a frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct FrameTarget {
    /// See [`FrameDrawing`].
    pub input_channels: usize,
    pub as_bits: bool,
    /// The source has no transparency to keep.
    pub is_opaque: bool,
    /// A texture of [`PROBE_SIZE`], in the target's format, which is drawn to as well.
    pub probe: glow::Texture,
}

/// A rectangle in one of your application's textures or framebuffers. A model's output is resized to it, and replaces
/// its contents.
///
/// The rectangle corresponds to the whole source picture. The output is mapped back through the source's fit and crop,
/// and any part that the model did not see is transparent black. The picture's top goes to the row at `y = 0`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ImageTarget {
    pub(super) surface: Surface,
    origin: [i32; 2],
    pub(crate) size: [u32; 2],
    pub(crate) draw_settings: DrawSettings,
    flipped: bool,
    pub(super) linear: bool,
    premultiplied: bool,
    maps_back: bool,
    backdrop: Option<ImageSource>,
    pub(crate) frame: Option<FrameTarget>,
}

impl ImageTarget {
    fn new(surface: Surface, size: [u32; 2]) -> Self {
        let draw_settings = DrawSettings::default();
        Self {
            surface,
            origin: [0, 0],
            size,
            draw_settings,
            flipped: false,
            linear: false,
            premultiplied: false,
            maps_back: true,
            backdrop: None,
            frame: None,
        }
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

    /// A framebuffer with one draw buffer. `None` is the window, for which you usually need [`Self::flipped`].
    ///
    /// # Safety
    ///
    /// As for [`Self::texture`].
    pub unsafe fn framebuffer(framebuffer: Option<glow::Framebuffer>, width: u32, height: u32) -> Self {
        Self::new(Surface::Framebuffer(framebuffer), [width, height])
    }

    /// Sets the rectangle's corner, as for `glViewport`. The default is (0, 0).
    #[must_use]
    pub fn at(self, x: i32, y: i32) -> Self {
        Self { origin: [x, y], ..self }
    }

    /// Sets how the model's output numbers become colours. The default is [`Encoding::AUTO`].
    #[must_use]
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { draw_settings: DrawSettings { encoding, ..self.draw_settings }, ..self }
    }

    /// Sets how the output is shown: as colours, a colour map, classes or a cutout.
    ///
    /// ```
    /// use glownet::{Backdrop, ImageSource, ImageTarget, Network, Paint};
    ///
    /// fn blur_background(segmenter: &mut Network, camera: ImageSource, screen: ImageTarget) -> glownet::Result<()> {
    ///     segmenter.render(&camera, &screen.paint(Paint::Cutout(Backdrop::Blur(12.0))))
    /// }
    /// ```
    #[must_use]
    pub fn paint(self, paint: Paint) -> Self {
        Self { draw_settings: DrawSettings { paint, ..self.draw_settings }, ..self }
    }

    /// Draws a cutout over `picture`, as a virtual background. `picture` is scaled to cover the source, whatever its
    /// own `fit`.
    ///
    /// It must be a plain [texture](ImageSource::texture) with no transform, and stay alive until the run's last step.
    /// A later call to [`Self::paint`] removes it, unless that paint is a transparent cutout.
    #[must_use]
    pub fn backdrop(self, picture: ImageSource) -> Self {
        Self { backdrop: Some(picture), ..self.paint(Paint::Cutout(Backdrop::Transparent)) }
    }

    /// Shows only this channel of the output, which may have any number of them. By default, a colour map and a cutout
    /// use the first.
    #[must_use]
    pub fn channel(self, channel: u32) -> Self {
        Self { draw_settings: DrawSettings { channel: Some(channel), ..self.draw_settings }, ..self }
    }

    /// Sets which output numbers are shown as black and as white.
    #[must_use]
    pub fn range(self, range: Range) -> Self {
        Self { draw_settings: DrawSettings { range, ..self.draw_settings }, ..self }
    }

    /// Sets whether the colours are written premultiplied by alpha.
    #[must_use]
    pub fn premultiplied(self, premultiplied: bool) -> Self {
        Self { premultiplied, ..self }
    }

    /// Sets whether the output is mapped back through the source's fit and crop. It is by default, and a cutout always
    /// is.
    ///
    /// With `false`, the output fills the target as the model gives it: a rotated crop is upright, and a letterbox
    /// keeps its bars.
    #[must_use]
    pub fn maps_back(self, maps_back: bool) -> Self {
        Self { maps_back, ..self }
    }

    /// Sets whether the picture's bottom goes to the row at `y = 0`, which is OpenGL's convention for rendering.
    #[must_use]
    pub fn flipped(self, flipped: bool) -> Self {
        Self { flipped, ..self }
    }

    /// Says whether the target holds linear light. If so, the model's sRGB values are converted to it.
    ///
    /// A target of an sRGB format is detected, and this setting then has no effect.
    #[must_use]
    pub fn linear_light(self, linear: bool) -> Self {
        Self { linear, ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        // Drivers clamp a viewport's corner to 16 bits.
        if self.origin.iter().any(|&edge| i16::try_from(edge).is_err()) {
            bail!(InvalidInput, "a target's corner {:?} is outside every framebuffer", self.origin);
        }
        self.shown_backdrop().map_or(Ok(()), |backdrop| backdrop.check_as_backdrop())?;
        check_size(self.size).and(self.draw_settings.check())
    }

    pub(crate) fn shown_backdrop(&self) -> Option<ImageSource> {
        self.backdrop.filter(|_| self.draw_settings.paint == Paint::Cutout(Backdrop::Transparent))
    }

    /// A copy of this target that draws to the probe texture instead, if there is one.
    pub(in crate::gl) fn probe(&self) -> Option<Self> {
        let surface = Surface::Texture(self.frame?.probe);
        Some(Self { surface, size: PROBE_SIZE, ..*self })
    }

    fn is_probe(&self) -> bool {
        self.frame.is_some_and(|frame| self.surface == Surface::Texture(frame.probe))
    }

    pub(super) fn viewport(&self) -> [i32; 4] {
        [self.origin[0], self.origin[1], self.size[0] as i32, self.size[1] as i32]
    }

    /// The part of this target that a plan depends on. The arguments describe the run's first picture input.
    pub(crate) fn drawing(&self, sampled: Option<Sampled>, mapping: Option<&Mapping>) -> Result<Drawing> {
        let style = match (self.draw_settings.paint, sampled.zip(mapping)) {
            (Paint::Colours, _) if self.draw_settings.channel.is_some() => Style::Grey,
            (Paint::Colours, _) => Style::Colours,
            (Paint::ColourMap(_), _) => Style::ColourMap,
            (Paint::Classes(_), _) => Style::Classes,
            (Paint::Cutout(Backdrop::Blur(deviation)), Some((source, mapping))) => {
                let shrunk = |side: u32| (side as f32 * BLUR_TEXELS / deviation.max(BLUR_TEXELS)).ceil() as usize;
                Style::Cutout { source, blurred: Some(mapping.source.map(shrunk)), has_backdrop: false }
            }
            (Paint::Cutout(_), Some((source, _))) => {
                Style::Cutout { source, blurred: None, has_backdrop: self.shown_backdrop().is_some() }
            }
            (Paint::Cutout(_), None) => bail!(InvalidInput, "a cutout needs a run whose first picture is a texture"),
        };
        let content = mapping.map_or(Rectangle::UNIT, |mapping| mapping.content);
        let range_of = (self.draw_settings.range == Range::Auto).then_some(content);
        let frame = self.frame.zip(sampled).map(|(FrameTarget { input_channels, as_bits, .. }, source)| FrameDrawing {
            source,
            input_channels,
            as_bits,
        });
        Ok(Drawing { axes: self.draw_settings.encoding.axes, style, range_of, frame })
    }

    /// The values of the uniform `draw_params` in `glsl/image/draw.frag`.
    pub(super) fn params(&self, picture: &Picture, mapping: Option<&Mapping>) -> Result<[[f32; 4]; 20]> {
        let DrawSettings { encoding, paint, channel, .. } = self.draw_settings;
        let (channel, channels) = (channel.unwrap_or(0), picture.shape[1]);
        if channel as usize >= channels {
            bail!(InvalidInput, "there is no channel {channel} in an output of {channels}");
        }
        let [x, y, width, height] = self.viewport().map(f64::from);
        let (top, down) = if self.flipped { (y + height, -height) } else { (y, height) };
        let to_picture = Affine::onto([x, top], [width, down]).inverse();
        let sides =
            mapping.map_or(picture.sides().map(|side| side as f64), |mapping| mapping.unpadded(picture.sides()));
        // If the target has the output's size, rounded up, then pixels are copied one to one, even though the last may
        // lie partly on padding.
        let sides = if sides.map(|side| side.ceil() as u32) == self.size { [width, height] } else { sides };
        let (to_input, content) = match mapping.filter(|_| self.maps_back || picture.image.is_some()) {
            Some(mapping) => (mapping.to_picture.inverse(), mapping.content),
            None => (Affine::IDENTITY, Rectangle::UNIT),
        };
        let to_output = to_picture.then(&to_input).then(&Affine::scaling(sides));
        let seen = content.scaled(sides);
        let [[left, upper], [right, lower]] = seen.pixels();
        let [gain, bias] = self.draw_settings.gain_and_bias();
        let flags = [self.linear, encoding.channels == Channels::Bgr, !to_output.keeps_pixels(), self.premultiplied];

        let mut params = [[0.0; 4]; 20];
        params[..8].copy_from_slice(&[
            to_output.matrix(),
            [to_output.origin[0] as f32, to_output.origin[1] as f32, channel as f32, 0.0],
            gain,
            bias,
            flags.map(f32::from),
            seen.uniform(),
            [left, upper, right - 1, lower - 1].map(|texel| texel as f32),
            [to_picture.x[0], to_picture.y[1], to_picture.origin[0], to_picture.origin[1]].map(|entry| entry as f32),
        ]);
        match paint {
            Paint::ColourMap(palette) | Paint::Classes(palette) => {
                params[1][3] = palette.count().into();
                params[9..17].as_flattened_mut().copy_from_slice(&palette.packed());
            }
            Paint::Cutout(Backdrop::Colour([red, green, blue])) => params[8] = [red, green, blue, 1.0],
            _ => {}
        }
        params[17] = [self.frame.is_some_and(|frame| frame.is_opaque), self.is_probe(), false, false].map(f32::from);
        if let Some((backdrop, mapping)) = self.shown_backdrop().zip(mapping) {
            params[18..].copy_from_slice(&backdrop.backdrop_params(mapping.source));
        }
        Ok(params)
    }
}
