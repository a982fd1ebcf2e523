//! Runs a predictor on the scene without ever waiting for it, and draws its latest results over the current frame.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use glownet::{Backdrop, Backend, Device, ImageSource, ImageTarget, Paint, PredictOptions, Predictor, glow};

use crate::scene::{RenderTexture, Scene};
use crate::{Result, Size};

/// The deviation of the blur that the key turns on, in pixels of the window.
const BLUR: f32 = 12.0;

pub struct LivePredictor {
    gl: Rc<glow::Context>,
    device: Device,
    pub path: PathBuf,
    pub predictor: Predictor,
    /// If it is set, the background is blurred by this much in place of drawing the results.
    blur: Option<f32>,
    /// The frame of the prediction that is under way, which can read it again at any poll.
    watched: RenderTexture,
    /// The frame that the window shows, which may be a later one.
    current: RenderTexture,
    drawn: RenderTexture,
    has_drawn: bool,
    began: Instant,
    /// How long the latest prediction took from its start to its results.
    pub latency: Option<Duration>,
}

fn open(device: &Device, path: &Path, backend: Backend) -> Result<Predictor> {
    let mut options = PredictOptions::default();
    options.network.backend = Some(backend);
    // The mask is only drawn, so it can stay on the GPU.
    options.reads_mask = false;
    Ok(Predictor::open(device, path, options)?)
}

fn as_source(RenderTexture { texture, size }: &RenderTexture) -> ImageSource {
    // SAFETY: the demo's textures are never deleted.
    unsafe { ImageSource::texture(*texture, size[0], size[1]) }.flipped(true)
}

impl LivePredictor {
    pub fn new(gl: &Rc<glow::Context>, device: &Device, path: &Path, backend: Backend) -> Result<Self> {
        Ok(Self {
            gl: gl.clone(),
            device: device.clone(),
            path: path.into(),
            predictor: open(device, path, backend)?,
            blur: None,
            watched: RenderTexture::new(gl)?,
            current: RenderTexture::new(gl)?,
            drawn: RenderTexture::new(gl)?,
            has_drawn: false,
            began: Instant::now(),
            latency: None,
        })
    }

    /// Changes the back end. If that fails, the old predictor stays.
    pub fn switch(&mut self, backend: Backend) -> Result<()> {
        (self.predictor, self.latency) = (open(&self.device, &self.path, backend)?, None);
        Ok(())
    }

    pub fn blur_by(&mut self, pixels: f32) -> Result<()> {
        if !self.predictor.has_mask() {
            return Err("this model gives no mask, so it cannot blur the background".into());
        }
        self.blur = Some(pixels);
        Ok(())
    }

    pub fn toggle_blur(&mut self) -> Result<()> {
        if self.blur.take().is_some() { Ok(()) } else { self.blur_by(BLUR) }
    }

    /// Starts a prediction on the scene as it is now.
    pub fn begin(&mut self, scene: &Scene, window: Size, time: f32) -> Result<()> {
        self.watched.resize(&self.gl, window);
        scene.draw_to(&self.watched, window, time);
        self.began = Instant::now();
        Ok(self.predictor.begin(&as_source(&self.watched), Some(Duration::from_secs_f32(time)))?)
    }

    /// Says whether new results have come. An app would use them here; the predictor keeps them for drawing.
    pub fn poll(&mut self) -> Result<bool> {
        let has_arrived = self.predictor.is_busy() && self.predictor.poll()?.is_some();
        if has_arrived {
            self.latency = Some(self.began.elapsed());
        }
        Ok(has_arrived)
    }

    /// Draws the scene as it is now with the latest results. Unless it `waits`, it may leave that to a later frame.
    pub fn draw(&mut self, scene: &Scene, window: Size, time: f32, waits: bool) -> Result<()> {
        self.current.resize(&self.gl, window);
        self.drawn.resize(&self.gl, window);
        scene.draw_to(&self.current, window, time);
        let paint = self.blur.map_or(Paint::Colours, |pixels| Paint::Cutout(Backdrop::Blur(pixels)));
        // SAFETY: as for a source.
        let target = unsafe { ImageTarget::texture(self.drawn.texture, window[0], window[1]) };
        let (source, target) = (as_source(&self.current), target.flipped(true).paint(paint));
        if waits {
            self.predictor.draw(&source, &target)?;
        }
        self.has_drawn = waits || self.predictor.try_draw(&source, &target)?;
        Ok(())
    }

    /// What [`Self::draw`] drew, if it did.
    pub fn drawn(&self) -> Option<&RenderTexture> {
        self.has_drawn.then_some(&self.drawn)
    }
}
