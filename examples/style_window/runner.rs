//! Runs a model on the scene with glownet, at a size and in time slices that keep the window responsive.

use std::rc::Rc;
use std::time::{Duration, Instant};

use glownet::{
    Backend, Device, Frame, ImageSource, ImageTarget, Input, Model, Network, Options, Output, Paint, PixelFormat,
    Processor, Recipe, glow,
};

use crate::recipe::{self, RecipeFlags};
use crate::scene::{RenderTexture, Scene};
use crate::{Result, Size};

/// How long the network may keep the window from its events. A longer run is spread over frames.
const TIME_SLICE: Duration = Duration::from_millis(30);
/// The resolution is lowered until a run takes about this long, on a GPU and on a software driver.
const BUDGETS: [Duration; 2] = [Duration::from_millis(25), Duration::from_millis(200)];
/// Below this many pixels a style is not recognisable.
const MIN_PIXELS: f32 = 192.0 * 112.0;

/// A model, and how to show it.
#[derive(Clone)]
pub struct Effect {
    pub name: String,
    pub model: Model,
    /// A style network needs none.
    pub flags: Option<RecipeFlags>,
}

/// One run of the network.
#[derive(Clone, Copy)]
pub struct Run {
    /// The scene's clock.
    pub time: f32,
    /// The resolution that was asked for.
    size: Size,
    /// The resolution that the model ran at. It differs if the model has a fixed size, or needs padding.
    pub model_size: Size,
    pub took: Duration,
}

pub struct EffectRunner {
    gl: Rc<glow::Context>,
    pub device: Device,
    pub effect: Effect,
    pub network: Network,
    recipe: Recipe,
    /// A network's first run includes compiling, so its time says nothing.
    is_warm: bool,
    pub full_resolution: bool,
    pixels: f32,
    input: RenderTexture,
    /// The picture of `--backdrop`, for when the effect is a cutout.
    backdrop: Option<RenderTexture>,
    /// The run under way, and where it will draw.
    running: Option<Run>,
    next: RenderTexture,
    /// The last whole run, and what it drew.
    pub finished: Option<Run>,
    pub styled: RenderTexture,
}

fn set_up(device: &Device, effect: &Effect, backend: Option<Backend>) -> Result<(Network, Recipe)> {
    let mut options = Options::default();
    options.backend = backend;
    let mut network = Network::new(device, &effect.model, options)?;
    let recipe = match &effect.flags {
        Some(flags) => flags.set_up(&mut network)?,
        None => recipe::for_style(),
    };
    Ok((network, recipe))
}

/// A network draws any output, even one that is no picture. A processor refuses those as it plans, without a run.
fn check_gives_picture(device: &Device, effect: &Effect) -> Result<()> {
    let (network, recipe) = set_up(device, effect, None)?;
    let sample = Frame::new(PixelFormat::Rgba, 64, 64, vec![0; PixelFormat::Rgba.bytes(64, 64)])?;
    Processor::new(network, recipe)?.plan(&sample)?;
    Ok(())
}

impl EffectRunner {
    pub fn new(gl: &Rc<glow::Context>, effect: Effect, backend: Option<Backend>) -> Result<Self> {
        // SAFETY: the window's context is the only one, and outlives this.
        let device = unsafe { Device::from_glow(gl.clone()) }?;
        check_gives_picture(&device, &effect)?;
        let (network, recipe) = set_up(&device, &effect, backend)?;
        let mut backdrop = None;
        if let Some(path) = effect.flags.as_ref().and_then(RecipeFlags::backdrop_file) {
            backdrop.insert(RenderTexture::new(gl)?).load(gl, path)?;
        }
        Ok(Self {
            gl: gl.clone(),
            backdrop,
            pixels: if device.info().software { MIN_PIXELS } else { 1280.0 * 720.0 },
            device,
            effect,
            network,
            recipe,
            is_warm: false,
            full_resolution: false,
            input: RenderTexture::new(gl)?,
            running: None,
            next: RenderTexture::new(gl)?,
            finished: None,
            styled: RenderTexture::new(gl)?,
        })
    }

    /// Changes the effect or the back end. If that fails, the old network stays.
    pub fn switch(&mut self, effect: Effect, backend: Backend, window: Size) -> Result<()> {
        check_gives_picture(&self.device, &effect)?;
        let (mut network, recipe) = set_up(&self.device, &effect, Some(backend))?;
        let (inputs, outputs) = self.inputs_and_outputs(&effect.model, &recipe, self.resolution(window))?;
        network.prepare_with(&inputs, &outputs)?;
        (self.effect, self.network, self.recipe) = (effect, network, recipe);
        (self.is_warm, self.running) = (false, None);
        Ok(())
    }

    /// Whether the next call of [`Self::advance`] reads the scene.
    pub fn is_between_runs(&self) -> bool {
        self.running.is_none()
    }

    /// Has a model with state start from zeros again.
    pub fn forget_earlier_frames(&mut self) {
        self.network.reset();
        self.running = None;
    }

    fn resolution(&self, window: Size) -> Size {
        let scale = if self.full_resolution { 1.0 } else { (self.pixels / (window[0] * window[1]) as f32).sqrt() };
        window.map(|side| (side as f32 * scale.min(1.0)).ceil() as u32)
    }

    /// The source has the window's size whatever the model runs at, so that a cutout stays sharp.
    fn inputs_and_outputs(
        &self,
        model: &Model,
        recipe: &Recipe,
        [width, height]: Size,
    ) -> Result<([Input<'static>; 1], Vec<Output>)> {
        // SAFETY: these textures are never deleted.
        let source = unsafe { ImageSource::texture(self.input.texture, self.input.size[0], self.input.size[1]) };
        let target = unsafe { ImageTarget::texture(self.next.texture, self.next.size[0], self.next.size[1]) };

        let source = recipe.source(source).flipped(true).resized(width, height);
        let mut target = recipe.target(target).flipped(true);
        if let Some(RenderTexture { texture, size }) = self.backdrop.as_ref().filter(|_| recipe.paint != Paint::Colours)
        {
            target = target.backdrop(unsafe { ImageSource::texture(*texture, size[0], size[1]) });
        }
        let mut outputs = vec![Output::Unread; model.info().outputs.len()];
        outputs[model.info().picture_output(recipe.output_name.as_deref(), &[])?] = Output::Image(target);
        Ok(([Input::Image(source)], outputs))
    }

    /// Does one time slice of the work, and says whether that finished a run.
    pub fn advance(&mut self, scene: &Scene, window: Size, time: f32) -> Result<bool> {
        let mut run = match self.running.take() {
            Some(run) => run,
            None => {
                let size = self.resolution(window);
                if self.finished.is_some_and(|last| last.size != size) {
                    self.forget_earlier_frames();
                }
                self.input.resize(&self.gl, window);
                self.next.resize(&self.gl, window);
                let (inputs, outputs) = self.inputs_and_outputs(&self.effect.model, &self.recipe, size)?;
                if !self.network.prepare_with(&inputs, &outputs)? {
                    return Ok(false);
                }
                scene.draw_to(&self.input, window, time);
                self.network.begin_with(&inputs, &outputs)?;
                let model_size = self.network.mapping().map_or(size, |mapping| mapping.input_size());
                Run { time, size, model_size, took: Duration::ZERO }
            }
        };
        let is_quick =
            self.is_warm && self.finished.is_some_and(|last| last.took < TIME_SLICE && last.size == run.size);
        let start = Instant::now();
        let is_done = loop {
            let progress = self.network.step(if is_quick { usize::MAX } else { 1 })?;
            // Only to time the run. An app that just draws the result need not wait.
            self.device.finish()?;
            if progress.done == progress.total || start.elapsed() > TIME_SLICE {
                break progress.done == progress.total;
            }
        };
        run.took += start.elapsed();
        if is_done {
            std::mem::swap(&mut self.styled, &mut self.next);
            self.finished = Some(run);
            self.adapt(run);
        } else {
            self.running = Some(run);
        }
        Ok(is_done)
    }

    /// Each new size allocates, so the resolution changes only when the time is well off.
    fn adapt(&mut self, run: Run) {
        let slack = BUDGETS[usize::from(self.device.info().software)].div_duration_f32(run.took);
        if std::mem::replace(&mut self.is_warm, true) && !(0.8..1.6).contains(&slack) {
            self.pixels = ((run.size[0] * run.size[1]) as f32 * slack.clamp(0.25, 2.0)).max(MIN_PIXELS);
        }
    }
}
