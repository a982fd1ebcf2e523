//! The part that uses glownet: it styles the scene, at a resolution and in portions that keep the window responsive.

use std::rc::Rc;
use std::time::{Duration, Instant};

use glownet::{Backend, Device, Encoding, ImageSource, ImageTarget, Input, Model, Network, Options, Output, glow};

use crate::scene::{Canvas, Scene};
use crate::{Result, Size};

/// How long the network may keep the window from its events. A longer run is spread over frames.
const PORTION: Duration = Duration::from_millis(30);
/// The resolution is lowered until a run takes about this long, on a GPU and on a software driver.
const BUDGETS: [Duration; 2] = [Duration::from_millis(25), Duration::from_millis(200)];
/// Below this many pixels a style is not recognisable.
const FEWEST_PIXELS: f32 = 192.0 * 112.0;
/// Style networks halve their input a few times.
const SIDE_MULTIPLE: u32 = 16;

/// One run of the network.
#[derive(Clone, Copy)]
pub struct Run {
    /// The scene's clock.
    pub time: f32,
    pub size: Size,
    pub took: Duration,
}

pub struct Stylist {
    gl: Rc<glow::Context>,
    pub device: Device,
    model: Model,
    pub network: Network,
    /// A network's first run includes compiling, so its time says nothing.
    is_warm: bool,
    pub full_resolution: bool,
    pixels: f32,
    input: Canvas,
    /// The run under way, and where it will draw.
    running: Option<Run>,
    next: Canvas,
    /// The last whole run, and what it drew.
    pub finished: Option<Run>,
    pub styled: Canvas,
}

fn network(device: &Device, model: &Model, backend: Option<Backend>) -> Result<Network> {
    let mut options = Options::default();
    options.backend = backend;
    Ok(Network::new(device, model, options)?)
}

impl Stylist {
    pub fn new(gl: &Rc<glow::Context>, model: Model, backend: Option<Backend>) -> Result<Self> {
        // SAFETY: the window's context is the only one, and outlives this.
        let device = unsafe { Device::from_glow(gl.clone()) }?;
        Ok(Self {
            gl: gl.clone(),
            network: network(&device, &model, backend)?,
            pixels: if device.info().software { FEWEST_PIXELS } else { 1280.0 * 720.0 },
            device,
            model,
            is_warm: false,
            full_resolution: false,
            input: Canvas::new(gl)?,
            running: None,
            next: Canvas::new(gl)?,
            finished: None,
            styled: Canvas::new(gl)?,
        })
    }

    /// Changes the model or the back end. If that fails, the old network stays.
    pub fn switch(&mut self, model: Option<Model>, backend: Backend, window: Size) -> Result<()> {
        let model = model.unwrap_or_else(|| self.model.clone());
        let mut network = network(&self.device, &model, Some(backend))?;
        let (inputs, outputs) = self.ends(&model, self.resolution(window));
        network.prepare_with(&inputs, &outputs)?;
        (self.model, self.network, self.is_warm, self.running) = (model, network, false, None);
        Ok(())
    }

    fn resolution(&self, window: Size) -> Size {
        let scale = if self.full_resolution { 1.0 } else { (self.pixels / (window[0] * window[1]) as f32).sqrt() };
        window
            .map(|side| ((side as f32 * scale.min(1.0)) as u32).next_multiple_of(SIDE_MULTIPLE).max(2 * SIDE_MULTIPLE))
    }

    fn ends(&self, model: &Model, [width, height]: Size) -> ([Input<'static>; 1], Vec<Output>) {
        // SAFETY: a canvas is never deleted.
        let source = unsafe { ImageSource::texture(self.input.texture, width, height) };
        let target = unsafe { ImageTarget::texture(self.next.texture, self.next.size[0], self.next.size[1]) };
        let mut outputs = vec![Output::Image(target.encoding(Encoding::BYTES).flipped(true))];
        outputs.resize(model.info().outputs.len(), Output::Tensor);
        ([Input::Image(source.encoding(Encoding::BYTES).flipped(true))], outputs)
    }

    /// Does one frame's portion of the work, and says whether that finished a run.
    pub fn advance(&mut self, scene: &Scene, window: Size, time: f32) -> Result<bool> {
        let mut run = match self.running.take() {
            Some(run) => run,
            None => {
                let size = self.resolution(window);
                self.input.resize(&self.gl, size);
                self.next.resize(&self.gl, window);
                let (inputs, outputs) = self.ends(&self.model, size);
                if !self.network.prepare_with(&inputs, &outputs)? {
                    return Ok(false);
                }
                scene.draw_to(&self.input, window, time);
                self.network.begin_with(&inputs, &outputs)?;
                Run { time, size, took: Duration::ZERO }
            }
        };
        let is_quick = self.is_warm && self.finished.is_some_and(|last| last.took < PORTION && last.size == run.size);
        let start = Instant::now();
        let is_done = loop {
            let progress = self.network.step(if is_quick { usize::MAX } else { 1 })?;
            // Only to time the run. An app that just draws the result need not wait.
            self.device.finish()?;
            if progress.done == progress.total || start.elapsed() > PORTION {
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
            self.pixels = ((run.size[0] * run.size[1]) as f32 * slack.clamp(0.25, 2.0)).max(FEWEST_PIXELS);
        }
    }
}
