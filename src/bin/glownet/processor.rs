//! The library's processor, with advice in terms of the command's flags.

use std::time::Duration;

use glownet::{Backdrop, Error, Frame, Network, OutputKind, Paint, Processor, Progress, Recipe};

use crate::files::FileFlags;
use crate::settings::Settings;
use crate::style_input::not_a_style;
use crate::transform::{Mode, ResultProperties, Transform, UnsuitableModel};
use crate::{Failure, Result, tell};

const RANGE_ADVICE: &str = "Give it as --range if the model takes that range too, and otherwise as --output-range, \
                            which can also be BLACK,WHITE or auto";

impl ResultProperties {
    fn new(network: &Network, recipe: &Recipe, mode: Mode, has_state: bool) -> Result<Self> {
        let info = network.model().info();
        let kind = info.guess_kind(&info.outputs[info.picture_output(recipe.output_name.as_deref(), &[])?]);
        let draws_colours = recipe.paint.draws_colours(recipe.channel);
        let is_mask = kind == Some(OutputKind::Mask);
        let is_painting = matches!(mode, Mode::Style { is_bundled: true, .. });
        let fills_background = recipe
            .backdrop
            .as_ref()
            .map_or(matches!(recipe.paint, Paint::Cutout(Backdrop::Colour(_))), Frame::is_opaque);
        let keeps_colours = match recipe.paint {
            Paint::Cutout(_) => !fills_background && recipe.backdrop.is_none(),
            _ => draws_colours && !is_mask && !is_painting,
        };
        let is_cutout = recipe.paint == Paint::Cutout(Backdrop::Transparent) && !fills_background;
        let adds_alpha = draws_colours && kind == Some(OutputKind::Cutout);
        Ok(Self { keeps_colours, makes_alpha: is_cutout || adds_alpha, fills_background, has_state })
    }
}

/// The sizes of a frame and of its result.
#[derive(Clone, Copy)]
struct Sizes {
    source: [u32; 2],
    result: [u32; 2],
}

pub struct CommandProcessor<'a> {
    processor: Processor,
    mode: Mode,
    properties: ResultProperties,
    settings: &'a Settings,
    prepared: Option<Sizes>,
    has_warned_of_tiles: bool,
    has_warned_of_range: bool,
}

impl<'a> CommandProcessor<'a> {
    pub fn new(
        network: Network,
        mut recipe: Recipe,
        mode: Mode,
        has_state: bool,
        flags: &FileFlags,
        settings: &'a Settings,
    ) -> Result<Self> {
        recipe.tile = flags.tile;
        recipe.memory = flags.memory.map(|mebibytes| u64::from(mebibytes) << 20);
        Ok(Self {
            properties: ResultProperties::new(&network, &recipe, mode, has_state)?,
            processor: Processor::new(network, recipe)?,
            mode,
            settings,
            prepared: None,
            has_warned_of_tiles: false,
            has_warned_of_range: false,
        })
    }
}

impl Transform for CommandProcessor<'_> {
    fn mode(&self) -> Mode {
        self.mode
    }

    fn properties(&self) -> ResultProperties {
        self.properties
    }

    fn prepare(&mut self, frame: &Frame) -> Result<[u32; 2]> {
        if let Some(sizes) = self.prepared.filter(|sizes| sizes.source == frame.size()) {
            return Ok(sizes.result);
        }
        // A model's state has the size of the earlier frames, so it must start again.
        self.processor.network().reset();
        let plan = self.processor.plan(frame).map_err(|error| self.with_advice(error, frame))?;
        if matches!(self.mode, Mode::Style { .. }) && plan.size != frame.size() {
            return Err(UnsuitableModel(not_a_style(self.processor.network().model())).into());
        }
        if !plan.is_exact && !std::mem::replace(&mut self.has_warned_of_tiles, true) {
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

    fn apply(&mut self, frame: &Frame, progress: &mut dyn FnMut(Progress)) -> Result<Frame> {
        self.prepare(frame)?;
        let result = self.processor.apply(frame, progress).map_err(|error| self.with_advice(error, frame))?;
        self.check_range().map(|()| result)
    }

    fn send(&mut self, frame: &Frame, _: Duration) -> Result<()> {
        self.processor.send(frame).map_err(|error| self.with_advice(error, frame))
    }

    fn receive(&mut self, source: &Frame) -> Result<Frame> {
        let result = self.processor.receive().map_err(|error| self.with_advice(error, source))?;
        let result = result.ok_or("no frame was sent")?;
        self.check_range().map(|()| result)
    }
}

impl CommandProcessor<'_> {
    /// The library only warns of a result that misses a stated range. `style` states one on the user's behalf, so for a
    /// model of the user's own the warning becomes an error.
    fn check_range(&mut self) -> Result<()> {
        match (self.processor.range_warning(), self.mode) {
            (Some(mismatch), Mode::Style { is_bundled: false, .. }) => {
                let way = "`glownet apply` takes a model with other ranges, as --range and --output-range";
                return Err(format!("{mismatch}, but a style network takes and gives 0..255. {way}").into());
            }
            (Some(mismatch), Mode::Apply) if !std::mem::replace(&mut self.has_warned_of_range, true) => {
                tell(format_args!("warning: {mismatch}. {RANGE_ADVICE}"));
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
                UnsuitableModel(match self.mode {
                    Mode::Style { .. } => not_a_style(model),
                    Mode::Apply => with_other_ways(&cause, model.info().outputs.len()),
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
