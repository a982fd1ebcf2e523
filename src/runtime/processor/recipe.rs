//! What a processor is to do with each frame.

use crate::base::error::{Result, bail};
use crate::gl::{FrameTextures, ImageSource, ImageTarget};
use crate::picture::{
    Backdrop, Channels, DrawOptions, DrawSettings, Encoding, Fit, Frame, Paint, PictureAxes, Preparation, Range,
    check_colour,
};
use crate::runtime::model::Model;
use crate::runtime::network::{Network, Output};

/// The most that an output's proportions may differ from the input's. They differ a little if a model trims its edges.
const MAX_DISTORTION: f64 = 1.5;

/// How a frame goes into a model, and how the model's output becomes a picture.
///
/// ```
/// let mut recipe = glownet::Recipe::default();
/// recipe.input = glownet::Encoding::IMAGENET;
/// recipe.paint = glownet::Paint::ColourMap(glownet::Palette::HEAT);
/// recipe.range = Some(glownet::Range::Auto);
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Recipe {
    /// How the model wants its colours. The default is [`Encoding::AUTO`].
    pub input: Encoding,
    /// How the model gives its colours. The default is [`Encoding::AUTO`]. If both encodings are left at that, a result
    /// that does not fit its range is an error, which names the range that does.
    pub output: Encoding,
    /// The output to draw. With none, it is the first that is a picture.
    pub output_name: Option<String>,
    /// For a model of fixed size. With none, a frame is stretched, unless the model is an upscaler: then it is cut into
    /// tiles of the model's size.
    pub fit: Option<Fit>,
    /// See [`ImageSource::fill`].
    pub fill: [f32; 3],
    /// See [`ImageTarget::paint`].
    pub paint: Paint,
    /// A picture to put behind a cutout, scaled to cover each frame. With it, the paint is a cutout. It cannot be I420.
    pub backdrop: Option<Frame>,
    /// See [`ImageTarget::channel`].
    pub channel: Option<u32>,
    /// See [`ImageTarget::range`]. With none, it is as the output's encoding says.
    pub range: Option<Range>,
    /// The bytes of GPU memory that a frame may take. A frame that needs more is cut into tiles, or refused if it cannot
    /// be. With none, tiles begin at 768 MiB, or at 4 GiB on a software driver and where they would not be exact.
    pub memory: Option<u64>,
    /// Has every frame cut into tiles of about this many pixels a side, their margins not counted.
    pub tile: Option<u32>,
    /// Set if the model takes any size, and its folder or metadata says which one it was trained for.
    pub(super) preparation: Option<Preparation>,
}

impl Recipe {
    /// Sets the output's encoding, the paint, the channel and the range, with defaults for what the options leave out.
    pub fn draw(&mut self, options: &DrawOptions) -> Result<()> {
        self.paint = options.resolved_paint()?;
        self.output = options.resolved_encoding(self.paint);
        self.channel = options.channel;
        self.range = Some(options.resolved_range());
        Ok(())
    }

    /// [`Self::draw`], with the defaults that depend on a network's ports. Carry or fix its other inputs first.
    ///
    /// The drawn output is never a carried one, unless [`output_name`](Self::output_name) says so. The options'
    /// `colour_encoding` is used only if that output [has the input's colours](crate::Port::has_colours_of). A grey
    /// input is given luma.
    pub fn draw_for(&mut self, network: &Network, options: &DrawOptions) -> Result<()> {
        let (info, input, carried) = (network.model().info(), network.picture_input()?, network.carried_outputs());
        let output = &info.outputs[info.picture_output(self.output_name.as_deref(), &carried)?];
        // Without a name the processor chooses by shape, and state can have a picture's shape.
        if !carried.is_empty() {
            self.output_name = Some(output.name.clone());
        }
        self.input = input.photo_encoding(self.input);
        let colour_encoding = options.colour_encoding.filter(|_| output.has_colours_of(input));
        self.draw(&DrawOptions { colour_encoding, ..*options })
    }

    /// Gives a source this recipe's input encoding, fit and fill, for a run on textures without a processor.
    pub fn source(&self, mut source: ImageSource) -> ImageSource {
        if let Some(preparation) = self.preparation {
            source.framing.resized = preparation.framing(source.framing).resized;
        }
        source.encoding(self.input).fit(self.fit.unwrap_or_default()).fill(self.fill)
    }

    /// Gives a target this recipe's output encoding, paint, channel and range. It sets no backdrop picture.
    pub fn target(&self, mut target: ImageTarget) -> ImageTarget {
        target.draw_settings = self.draw_settings();
        target
    }

    fn draw_settings(&self) -> DrawSettings {
        DrawSettings {
            encoding: self.output,
            paint: self.paint,
            channel: self.channel,
            range: self.range.unwrap_or_default(),
        }
    }

    /// Checks the recipe. A backdrop makes the paint a cutout, and an input of one channel is given luma.
    pub(super) fn completed(mut self, input_channels: usize) -> Result<Self> {
        if self.tile == Some(0) {
            bail!(InvalidInput, "a tile cannot have 0 pixels");
        }
        if let Some(backdrop) = &self.backdrop {
            let cutout = Paint::Cutout(Backdrop::Transparent);
            if backdrop.format().is_planar() || ![Paint::Colours, cutout].contains(&self.paint) {
                bail!(InvalidInput, "a backdrop must be RGBA, and goes with no other paint than a plain cutout");
            }
            self.paint = cutout;
        }
        if input_channels == 1 {
            self.input.channels = Channels::Luma;
        }
        self.input.check().and(self.draw_settings().check()).and(check_colour(self.fill)).map(|()| self)
    }

    /// Whether black and white are taken from the output's encoding. Only then can the result be clipped by a wrong
    /// guess.
    pub(super) fn has_encoded_range(&self) -> bool {
        self.draw_settings().range == Range::Encoded && !matches!(self.paint, Paint::Classes(_))
    }

    pub(super) fn states_numbers(&self) -> bool {
        !self.input.is_automatic() || !self.output.is_automatic()
    }

    /// The outputs of a run that draws the one with this index, and computes no other. For planning, the target has no
    /// backdrop texture yet, and is given a placeholder.
    pub(super) fn outputs(&self, network: &Network, drawn: usize, mut target: ImageTarget) -> Vec<Output> {
        target = self.target(target);
        if let Some(backdrop) = self.backdrop.as_ref().filter(|_| target.shown_backdrop().is_none()) {
            target = target.backdrop(FrameTextures::placeholder(backdrop.format(), backdrop.size()));
        }
        let output = |index: usize| if index == drawn { Output::Image(target) } else { Output::Unread };
        (0..network.model().info().outputs.len()).map(output).collect()
    }

    /// The index of the output to draw, from what [`Network::output_shapes`] has found.
    pub(super) fn choose_output(&self, model: &Model, shapes: Result<(Vec<Vec<usize>>, [usize; 2])>) -> Result<usize> {
        let named = self.output_name.as_ref().map(|name| model.info().output_index(name)).transpose()?;
        let first = named.unwrap_or(0);
        let Some(port) = model.info().outputs.get(first) else { bail!(InvalidInput, "the model has no output") };
        if model.info().operators.contains_key("NonMaxSuppression") {
            bail!(InvalidInput, "output {port} is not a picture: the model detects objects");
        }
        let (shapes, input) = shapes?;
        let mut candidates = (0..shapes.len()).filter(|&index| named.is_none_or(|named| named == index));
        if let Some(index) = candidates.find(|&index| self.reason_not_drawable(&shapes[index], input).is_none()) {
            return Ok(index);
        }
        let (name, shape) = (&port.name, &shapes[first]);
        let reason_not_drawable = self.reason_not_drawable(shape, input).unwrap_or_default();
        bail!(InvalidInput, "output {name:?} of shape {shape:?} is not a picture: {reason_not_drawable}")
    }

    /// Why an output cannot be drawn, for an input of this width and height.
    fn reason_not_drawable(&self, shape: &[usize], input: [usize; 2]) -> Option<String> {
        let axes = PictureAxes::of_output(shape, self.output.axes, Some(input));
        let Ok([_, channels, height, width]) = axes.and_then(|axes| axes.planar(shape, false)) else {
            return Some("it does not have one height and one width".into());
        };
        let distortion = (width * input[1]) as f64 / (height * input[0]) as f64;
        let is_point = width * height == 1 && input != [1, 1];
        if is_point || distortion.max(distortion.recip()) > MAX_DISTORTION {
            return Some(format!("it does not have the proportions of the input's {}x{} pixels", input[0], input[1]));
        }
        let is_too_deep = channels > 4 && self.paint.draws_colours(self.channel);
        is_too_deep.then(|| format!("it has {channels} channels; choose one, or paint them as classes"))
    }
}
