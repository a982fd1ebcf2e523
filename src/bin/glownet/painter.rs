//! The library's processor, with advice in terms of the command's flags.

use std::fmt;

use glownet::{Backdrop, Error, Frame, Network, Paint, Processor, Progress, Recipe};

use crate::blank::Blankness;
use crate::canvas::Canvas;
use crate::job::JobFlags;
use crate::settings::Settings;
use crate::{Failure, Result, style, tell};

#[derive(Clone, Copy)]
pub enum Purpose {
    Apply,
    /// The result must have the size of its source.
    Style(Canvas),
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
    paint: Paint,
    settings: &'a Settings,
    prepared: Option<Sizes>,
    has_told_of_tiles: bool,
    blankness: Blankness,
}

impl<'a> Painter<'a> {
    pub fn new(
        network: Network,
        mut recipe: Recipe,
        purpose: Purpose,
        flags: &JobFlags,
        settings: &'a Settings,
    ) -> Result<Self> {
        recipe.tile = flags.tile;
        recipe.memory = flags.memory.map(|mebibytes| u64::from(mebibytes) << 20);
        Ok(Self {
            paint: recipe.paint,
            processor: Processor::new(network, recipe)?,
            purpose,
            settings,
            prepared: None,
            has_told_of_tiles: false,
            blankness: Blankness::default(),
        })
    }

    pub fn draws_the_source(&self) -> bool {
        matches!(self.paint, Paint::Cutout(_))
    }

    /// Whether the result's alpha is the whole point of it.
    pub fn cuts_out(&self) -> bool {
        self.paint == Paint::Cutout(Backdrop::Transparent)
    }

    /// "black" or "white", if every result has been that.
    pub fn blank_results(&self) -> Option<&'static str> {
        if let Blankness::All(shade) = self.blankness { Some(shade) } else { None }
    }

    /// Gets ready for frames of this size, and gives that of their results.
    pub fn prepare(&mut self, frame: &Frame) -> Result<[u32; 2]> {
        if let Some(sizes) = self.prepared.filter(|sizes| sizes.source == frame.size()) {
            return Ok(sizes.result);
        }
        // What a model remembers of a picture of another size is of no use to this one.
        self.processor.network().reset();
        let plan = self.processor.plan(frame).map_err(|error| self.with_advice(error, frame))?;
        if matches!(self.purpose, Purpose::Style(_)) && plan.size != frame.size() {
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
        self.blankness.note(frame, &result);
        Ok(result)
    }

    pub fn send(&mut self, frame: &Frame) -> Result<()> {
        self.processor.send(frame).map_err(|error| self.with_advice(error, frame))
    }

    /// The result of the oldest frame that was sent, which is `source`.
    pub fn receive(&mut self, source: &Frame) -> Result<Frame> {
        let result = self.processor.receive().map_err(|error| self.with_advice(error, source))?;
        let result = result.ok_or("no frame was sent")?;
        self.blankness.note(source, &result);
        Ok(result)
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
            Error::InvalidInput(cause) if cause.contains("is not a picture") => {
                let model = self.processor.network().model();
                UnfitModel(match self.purpose {
                    Purpose::Style(_) => style::not_a_style(model),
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
