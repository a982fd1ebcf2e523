//! What the demo shows, and what keys, drags and dropped files do to it.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use glownet::{Backend, Model};
use image::ImageReader;
use winit::event::{ElementState, KeyEvent, MouseButton, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::keyboard::{Key, NamedKey};

use crate::Result;
use crate::arguments::{Arguments, CONTROLS, STYLES};
use crate::planes::Planes;
use crate::player::{DueFrame, Player};
use crate::predictor::LivePredictor;
use crate::recipe::RecipeFlags;
use crate::runner::{Effect, EffectRunner};
use crate::scene::Scene;
use crate::window::GlWindow;

/// Without this wait, a model that is quicker than the video would keep a core busy.
const WAIT_FOR_VIDEO: Duration = Duration::from_millis(2);

fn bundled(style: usize) -> Result<Effect> {
    let (name, onnx) = STYLES[style];
    Ok(Effect { name: name.into(), model: Model::from_bytes(onnx)?, flags: None })
}

fn name_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

fn effect_from(path: &Path, flags: Option<RecipeFlags>) -> Result<Effect> {
    Ok(Effect { name: name_of(path), model: Model::open(path)?, flags })
}

pub struct Demo {
    // Before the window, so that the networks are dropped while their context is there.
    runner: EffectRunner,
    /// If there is one, it is shown in place of the effect.
    live: Option<LivePredictor>,
    planes: Planes,
    scene: Scene,
    pub window: GlWindow,
    player: Option<Player>,
    /// The scene has a frame of the video that no run has read.
    has_new_frame: bool,
    /// The outcome of the last key press or dropped file, shown until the next.
    notice: String,
    split: f32,
    pointer: f32,
    is_dragging: bool,
    /// The window has to be drawn again, even if no run finishes.
    is_stale: bool,
    started: Instant,
    styled_frames: u32,
}

impl Demo {
    pub fn open(events: &ActiveEventLoop, arguments: &Arguments) -> Result<Self> {
        let window = GlWindow::open(events, arguments.size)?;
        let effect = match &arguments.model {
            Some(path) => effect_from(path, Some(arguments.recipe.clone()))?,
            None => bundled(STYLES.iter().position(|(name, _)| *name == arguments.style).ok_or("no such style")?)?,
        };
        let runner = EffectRunner::new(&window.gl, effect, arguments.fragment.then_some(Backend::Fragment))?;
        let mut live = None;
        if let Some(path) = &arguments.predict {
            let live = live.insert(LivePredictor::new(&window.gl, &runner.device, path, runner.network.backend())?);
            arguments.recipe.blur.map_or(Ok(()), |pixels| live.blur_by(pixels))?;
        }
        let mut demo = Self {
            planes: Planes::new(&window.gl, &runner.device)?,
            runner,
            split: if live.is_some() { 0.0 } else { 0.5 },
            live,
            scene: Scene::new(&window.gl)?,
            window,
            player: arguments.camera.as_ref().map(|name| Player::camera(name.as_deref())).transpose()?,
            has_new_frame: false,
            notice: String::new(),
            pointer: 0.5,
            is_dragging: false,
            is_stale: true,
            started: Instant::now(),
            styled_frames: 0,
        };
        demo.runner.full_resolution = arguments.full_resolution;
        arguments.files.iter().try_for_each(|path| demo.load(path))?;
        println!("{}\n{CONTROLS}", demo.runner.device.info().renderer);
        Ok(demo)
    }

    fn set_effect(&mut self, effect: Effect) -> Result<()> {
        self.runner.switch(effect, self.runner.network.backend(), self.window.size())?;
        self.live = None;
        Ok(())
    }

    fn forget_earlier_frames(&mut self) {
        self.runner.forget_earlier_frames();
        if let Some(live) = &mut self.live {
            live.predictor.reset();
        }
    }

    fn load(&mut self, path: &Path) -> Result<()> {
        let loaded = if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("onnx")) {
            self.set_effect(effect_from(path, None)?)
        } else {
            self.show(path)
        };
        loaded.map_err(|error| format!("{}: {error}", path.display()).into())
    }

    /// Whatever is not a picture is tried as a video.
    fn show(&mut self, path: &Path) -> Result<()> {
        if ImageReader::open(path)?.with_guessed_format()?.format().is_some_and(|format| format.reading_enabled()) {
            self.scene.load_picture(path)?;
            self.player = None;
        } else {
            self.player = Some(Player::file(path)?);
        }
        self.forget_earlier_frames();
        Ok(())
    }

    /// Puts the video's latest frame in the scene. The left of the split and the run then have the same one.
    fn play(&mut self, every_frame: bool) -> Result<()> {
        let Some(player) = &mut self.player else { return Ok(()) };
        if let Some(DueFrame { frame, is_cut }) = player.advance(every_frame)? {
            self.scene.draw_picture(frame.size(), |canvas| self.planes.draw(&frame, canvas))?;
            self.has_new_frame = true;
            if is_cut {
                self.forget_earlier_frames();
            }
        }
        Ok(())
    }

    /// [`Self::play`] for a demo that goes on if that fails: an unplugged camera leaves its last frame.
    fn play_on(&mut self, every_frame: bool) -> Result<()> {
        match self.play(every_frame) {
            Err(error) if !every_frame => {
                self.player = None;
                self.tell(error.to_string());
                Ok(())
            }
            played => played,
        }
    }

    /// Keeps the predictor at work on the newest frame, and says whether results have come. A video does not wait for
    /// them, unless `every_frame` is set.
    fn advance_predictor(&mut self, time: f32, every_frame: bool) -> Result<bool> {
        if !(every_frame && self.live.as_ref().is_some_and(|live| live.predictor.is_busy())) {
            self.play_on(every_frame)?;
        }
        let Some(live) = &mut self.live else { return Ok(false) };
        if !live.predictor.is_busy() && (self.player.is_none() || std::mem::take(&mut self.has_new_frame)) {
            live.begin(&self.scene, self.window.size(), time)?;
        }
        let has_arrived = live.poll()?;
        if live.latency.is_some() {
            live.draw(&self.scene, self.window.size(), time, every_frame)?;
        }
        self.is_stale = true;
        Ok(has_arrived)
    }

    /// Does one time slice of the work, and says whether that finished a run.
    fn advance(&mut self, time: f32, every_frame: bool) -> Result<bool> {
        if self.player.is_some() && self.runner.is_between_runs() && !self.has_new_frame {
            self.play_on(every_frame)?;
            if !self.has_new_frame {
                thread::sleep(WAIT_FOR_VIDEO);
                return Ok(false);
            }
        }
        let is_finished = self.runner.advance(&self.scene, self.window.size(), time)?;
        self.has_new_frame &= !is_finished;
        Ok(is_finished)
    }

    fn press(&mut self, key: &str) -> Result<()> {
        match key {
            "1" | "2" | "3" | "4" => self.set_effect(bundled(key.parse::<usize>()? - 1)?)?,
            "b" => {
                let is_compute = self.runner.network.backend() == Backend::Compute;
                let other = if is_compute { Backend::Fragment } else { Backend::Compute };
                self.runner.switch(self.runner.effect.clone(), other, self.window.size())?;
                self.live.as_mut().map_or(Ok(()), |live| live.switch(other))?;
            }
            "m" => self.live.as_mut().ok_or("blurring the background needs --predict")?.toggle_blur()?,
            "f" => self.runner.full_resolution ^= true,
            "a" => (self.scene.shows_picture, self.player) = (false, None),
            "s" => self.save()?,
            _ => {}
        }
        Ok(())
    }

    /// Saves the result without the split, under a name that is not taken.
    fn save(&mut self) -> Result<()> {
        let result = match &self.live {
            Some(live) => live.drawn(),
            None => self.runner.finished.map(|_| &self.runner.styled),
        };
        self.scene.present(self.window.size(), 0.0, Some((result.ok_or("nothing is drawn yet")?, -100.0)));
        let picture = self.scene.screenshot(self.window.size());
        for name in (1..).map(|number| format!("glownet-{number}.png")) {
            let mut file = match File::create_new(&name) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                file => BufWriter::new(file?),
            };
            picture.write_to(&mut file, image::ImageFormat::Png)?;
            file.flush()?;
            self.tell(format!("saved {name}"));
            break;
        }
        Ok(())
    }

    fn tell(&mut self, notice: String) {
        eprintln!("{notice}");
        self.notice = format!(" | {notice}");
    }

    /// A key or a file that fails is reported, and the demo goes on.
    fn attempt(&mut self, action: impl FnOnce(&mut Self) -> Result<()>) {
        self.notice.clear();
        if let Err(error) = action(self) {
            self.tell(error.to_string());
        }
    }

    /// Draws a frame, and says whether it was the last.
    fn frame(&mut self, arguments: &Arguments) -> Result<bool> {
        let size = self.window.size();
        // Counted frames show the same scene on any machine.
        let time = arguments.frames.map_or(self.started.elapsed().as_secs_f32(), |_| self.styled_frames as f32 / 30.0);
        let advance = if self.live.is_some() { Self::advance_predictor } else { Self::advance };
        let is_finished = advance(self, time, arguments.frames.is_some())?;
        self.styled_frames += u32::from(is_finished);
        self.window.window.request_redraw();
        // On a software driver, drawing the same frame again would take the network's time.
        if !std::mem::take(&mut self.is_stale) && !is_finished && self.runner.finished.is_some() {
            return Ok(false);
        }
        let status = match (&self.live, self.runner.finished) {
            (Some(live), _) => {
                self.scene.present(size, time, live.drawn().map(|drawn| (drawn, self.split)));
                live.latency
                    .map_or("compiling".into(), |took| format!("results after {:.1} ms", took.as_secs_f32() * 1e3))
            }
            (None, Some(run)) => {
                self.scene.present(size, run.time, Some((&self.runner.styled, self.split)));
                format!("{}x{}, {:.1} ms a frame", run.model_size[0], run.model_size[1], run.took.as_secs_f32() * 1e3)
            }
            (None, None) => {
                self.scene.present(size, time, None);
                "compiling".into()
            }
        };
        let name = self.live.as_ref().map_or_else(|| self.runner.effect.name.clone(), |live| name_of(&live.path));
        let backend = self.runner.network.backend();
        let title = format!("glownet: {name}, {backend}, {status}{}", self.notice);
        self.window.window.set_title(&title);
        if arguments.frames == Some(self.styled_frames) {
            println!("{title}");
            if let Some(path) = &arguments.screenshot {
                self.scene.screenshot(size).save(path).map_err(|error| format!("{}: {error}", path.display()))?;
            }
            return Ok(true);
        }
        self.window.swap()?;
        Ok(false)
    }

    /// Says whether to exit.
    pub fn handle(&mut self, event: WindowEvent, arguments: &Arguments) -> Result<bool> {
        match event {
            WindowEvent::CloseRequested => return Ok(true),
            WindowEvent::RedrawRequested => return self.frame(arguments),
            WindowEvent::Resized(_) => self.window.resized(),
            WindowEvent::DroppedFile(path) => self.attempt(|demo| demo.load(&path)),
            WindowEvent::CursorMoved { position, .. } => {
                self.pointer = position.x as f32 / self.window.size()[0] as f32
            }
            WindowEvent::MouseInput { button: MouseButton::Left, state, .. } => self.is_dragging = state.is_pressed(),
            WindowEvent::KeyboardInput {
                event: KeyEvent { logical_key, state: ElementState::Pressed, repeat: false, .. },
                is_synthetic: false,
                ..
            } => match logical_key {
                Key::Named(NamedKey::Escape) => return Ok(true),
                Key::Character(key) => self.attempt(|demo| demo.press(&key.to_lowercase())),
                _ => {}
            },
            _ => {}
        }
        self.is_stale = true;
        if self.is_dragging {
            self.split = self.pointer.clamp(0.0, 1.0);
        }
        Ok(false)
    }
}
