//! The library's processor, with advice in terms of the command's flags.

use std::fmt;

use glownet::{Backdrop, Error, Frame, Network, Paint, Processor, Progress, Recipe};

use crate::canvas::Canvas;
use crate::job::JobFlags;
use crate::settings::Settings;
use crate::{Failure, Result, recipe, style, tell};

const RANGE_ADVICE: &str = "Give it as --range if the model takes that range too, and otherwise as --output-range, \
                            which can also be BLACK,WHITE or auto";

#[derive(Clone, Copy)]
pub enum Purpose {
    Apply,
    /// The result must have the size of its source.
    Style {
        canvas: Canvas,
        is_bundled: bool,
    },
}

/// What a recipe's results are like, which decides how they are saved.
#[derive(Clone, Copy)]
pub struct Traits {
    /// They have their sources' own colours, and so keep their profiles. Other colours are sRGB.
    pub keeps_colours: bool,
    /// The model decides what is transparent.
    pub cuts_out: bool,
    /// They are opaque, whatever their sources are.
    pub fills_background: bool,
    /// Each depends on those before it.
    pub has_state: bool,
}

impl Traits {
    fn new(network: &Network, recipe: &Recipe, purpose: Purpose, has_state: bool) -> Result<Self> {
        let info = network.model().info();
        let output = info.outputs[recipe::output_index(info, &recipe.output_name)?].picture_channels();
        let takes = |channels: usize| info.inputs.iter().any(|input| input.picture_channels() == Some(channels));
        let draws_colours = recipe.paint == Paint::Colours && recipe.channel.is_none();
        let is_mask = output == Some(1) && takes(3);
        let is_painting = matches!(purpose, Purpose::Style { is_bundled: true, .. });
        let fills_background = recipe
            .backdrop
            .as_ref()
            .map_or(matches!(recipe.paint, Paint::Cutout(Backdrop::Colour(_))), Frame::is_opaque);
        let keeps_colours = match recipe.paint {
            Paint::Cutout(_) => !fills_background && recipe.backdrop.is_none(),
            _ => draws_colours && !is_mask && !is_painting,
        };
        let is_cutout = recipe.paint == Paint::Cutout(Backdrop::Transparent) && !fills_background;
        let makes_alpha = draws_colours && output == Some(4) && takes(3);
        Ok(Self { keeps_colours, cuts_out: is_cutout || makes_alpha, fills_background, has_state })
    }
}

/// A failure that every other picture would meet too.
#[derive(Debug)]
pub struct UnfitModel(String);

impl fmt::Display for UnfitModel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for UnfitModel {}

/// The sizes of a frame and of its result.
#[derive(Clone, Copy)]
struct Sizes {
    source: [u32; 2],
    result: [u32; 2],
}

pub struct Painter<'a> {
    processor: Processor,
    pub purpose: Purpose,
    pub traits: Traits,
    settings: &'a Settings,
    prepared: Option<Sizes>,
    has_told_of_tiles: bool,
    has_told_of_range: bool,
}

impl<'a> Painter<'a> {
    pub fn new(
        network: Network,
        mut recipe: Recipe,
        purpose: Purpose,
        has_state: bool,
        flags: &JobFlags,
        settings: &'a Settings,
    ) -> Result<Self> {
        recipe.tile = flags.tile;
        recipe.memory = flags.memory.map(|mebibytes| u64::from(mebibytes) << 20);
        Ok(Self {
            traits: Traits::new(&network, &recipe, purpose, has_state)?,
            processor: Processor::new(network, recipe)?,
            purpose,
            settings,
            prepared: None,
            has_told_of_tiles: false,
            has_told_of_range: false,
        })
    }

    /// Gets ready for frames of this size, and gives that of their results.
    pub fn prepare(&mut self, frame: &Frame) -> Result<[u32; 2]> {
        if let Some(sizes) = self.prepared.filter(|sizes| sizes.source == frame.size()) {
            return Ok(sizes.result);
        }
        // What a model remembers of a picture of another size is of no use to this one.
        self.processor.network().reset();
        let plan = self.processor.plan(frame).map_err(|error| self.with_advice(error, frame))?;
        if matches!(self.purpose, Purpose::Style { .. }) && plan.size != frame.size() {
            return Err(UnfitModel(style::not_a_style(self.processor.network().model())).into());
        }
        if !plan.is_exact && !std::mem::replace(&mut self.has_told_of_tiles, true) {
            tell(format_args!(
                "note: {} tiles are blended where they meet, since this model has no exact ones that fit --memory",
                plan.tiles
            ));
        }
        if self.prepared.is_none() {
            self.settings.tune(|budget| self.processor.tune_for(frame, budget))?;
        }
        self.prepared = Some(Sizes { source: frame.size(), result: plan.size });
        Ok(plan.size)
    }

    pub fn apply(&mut self, frame: &Frame, progress: impl FnMut(Progress)) -> Result<Frame> {
        self.prepare(frame)?;
        let result = self.processor.apply(frame, progress).map_err(|error| self.with_advice(error, frame))?;
        self.check_range().map(|()| result)
    }

    pub fn send(&mut self, frame: &Frame) -> Result<()> {
        self.processor.send(frame).map_err(|error| self.with_advice(error, frame))
    }

    /// The result of the oldest frame that was sent, which is `source`.
    pub fn receive(&mut self, source: &Frame) -> Result<Frame> {
        let result = self.processor.receive().map_err(|error| self.with_advice(error, source))?;
        let result = result.ok_or("no frame was sent")?;
        self.check_range().map(|()| result)
    }

    /// The library refuses a result that does not fit a range which nobody has stated. To it, that of `style` is stated.
    fn check_range(&mut self) -> Result<()> {
        match (self.processor.range_warning(), self.purpose) {
            (Some(misfit), Purpose::Style { is_bundled: false, .. }) => {
                let way = "`glownet apply` takes a model with other ranges, as --range and --output-range";
                return Err(format!("{misfit}, but a style network takes and gives 0..255. {way}").into());
            }
            (Some(misfit), Purpose::Apply) if !std::mem::replace(&mut self.has_told_of_range, true) => {
                tell(format_args!("warning: {misfit}. {RANGE_ADVICE}"));
            }
            _ => {}
        }
        Ok(())
    }

    fn with_advice(&mut self, error: Error, frame: &Frame) -> Failure {
        let [width, height] = frame.size();
        let smaller = (width.max(height) / 2).clamp(1, 2048);
        match error {
            Error::TooLarge(_) => format!(
                "{width}x{height} is too large; try --max-side {smaller}, or another --tile or --memory ({error})"
            )
            .into(),
            Error::OutOfMemory(_) => format!("{error}; try a smaller --memory, or --max-side {smaller}").into(),
            Error::InvalidInput(cause) if cause.contains("its numbers run from") => {
                format!("{cause}. {RANGE_ADVICE}").into()
            }
            Error::InvalidInput(cause) if cause.contains("is not a picture") => {
                let model = self.processor.network().model();
                UnfitModel(match self.purpose {
                    Purpose::Style { .. } => style::not_a_style(model),
                    Purpose::Apply => with_other_ways(&cause, model.info().outputs.len()),
                })
                .into()
            }
            _ => error.into(),
        }
    }
}

fn with_other_ways(cause: &str, outputs: usize) -> String {
    let flags = if cause.contains("as classes") { " (--channel N, --paint classes)" } else { "" };
    let other_output = if outputs > 1 { "--output-name chooses another output, and " } else { "" };
    format!("{cause}{flags}. {other_output}`glownet run` saves any output as a .npy file")
}
