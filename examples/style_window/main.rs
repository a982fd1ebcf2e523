//! Live style transfer in a window: `cargo run --release --example style_window`.
#![allow(unsafe_code)]

mod scene;
mod stylist;
mod window;

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use glownet::{Backend, Model};
use scene::Scene;
use stylist::Stylist;
use window::GlWindow;
use winit::application::ApplicationHandler;
use winit::event::{ElementState, KeyEvent, MouseButton, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::WindowId;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
/// Width and height.
type Size = [u32; 2];

const STYLES: [(&str, &[u8]); 4] = [
    ("starry", include_bytes!("../styles/starry.onnx")),
    ("wave", include_bytes!("../styles/wave.onnx")),
    ("scream", include_bytes!("../styles/scream.onnx")),
    ("composition", include_bytes!("../styles/composition.onnx")),
];
const CONTROLS: &str = "1-4 style | B back end | F full resolution | A animated scene | S save | Esc quit
Drag to move the split. Drop a picture or an .onnx style network on the window.";

/// Live style transfer in a window.
#[derive(Parser)]
#[command(after_help = CONTROLS)]
struct Arguments {
    /// A picture or an .onnx style network, as if dropped on the window
    files: Vec<PathBuf>,
    /// The bundled style to start with
    #[arg(long, default_value = "starry", value_parser = STYLES.map(|(name, _)| name))]
    style: String,
    /// Start on the fragment back end
    #[arg(long)]
    fragment: bool,
    /// The window's size
    #[arg(long, default_value = "960x540", value_parser = parse_size)]
    size: Size,
    /// Never lower the resolution
    #[arg(long)]
    full_resolution: bool,
    /// Exit after styling this many frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    frames: Option<u32>,
    /// Save the last of those frames
    #[arg(long, value_name = "FILE", requires = "frames")]
    screenshot: Option<PathBuf>,
}

fn parse_size(text: &str) -> std::result::Result<Size, &'static str> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=8192).contains(side));
    let size = text.split_once('x').and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or("a size looks like 960x540, with sides up to 8192")
}

struct Demo {
    // Before the window, so that the network is dropped while its context is there.
    stylist: Stylist,
    scene: Scene,
    window: GlWindow,
    style: String,
    /// What the last key or dropped file came to, until the next.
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
    fn open(events: &ActiveEventLoop, arguments: &Arguments) -> Result<Self> {
        let window = GlWindow::open(events, arguments.size)?;
        let (_, onnx) = STYLES.iter().find(|(name, _)| *name == arguments.style).ok_or("no such style")?;
        let backend = arguments.fragment.then_some(Backend::Fragment);
        let mut demo = Self {
            stylist: Stylist::new(&window.gl, Model::from_onnx(onnx)?, backend)?,
            scene: Scene::new(&window.gl)?,
            window,
            style: arguments.style.clone(),
            notice: String::new(),
            split: 0.5,
            pointer: 0.5,
            is_dragging: false,
            is_stale: true,
            started: Instant::now(),
            styled_frames: 0,
        };
        demo.stylist.full_resolution = arguments.full_resolution;
        arguments.files.iter().try_for_each(|path| demo.load(path))?;
        println!("{}\n{CONTROLS}", demo.stylist.device.info().renderer);
        Ok(demo)
    }

    fn set_model(&mut self, name: &str, model: Model) -> Result<()> {
        self.stylist.switch(Some(model), self.stylist.network.backend(), self.window.size())?;
        self.style = name.into();
        Ok(())
    }

    fn load(&mut self, path: &Path) -> Result<()> {
        let loaded = if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("onnx")) {
            self.set_model(&path.file_stem().unwrap_or_default().to_string_lossy(), Model::open(path)?)
        } else {
            self.scene.load_picture(path)
        };
        loaded.map_err(|error| format!("{}: {error}", path.display()).into())
    }

    fn press(&mut self, key: &str) -> Result<()> {
        match key {
            "1" | "2" | "3" | "4" => {
                let (name, onnx) = STYLES[key.parse::<usize>()? - 1];
                self.set_model(name, Model::from_onnx(onnx)?)?;
            }
            "b" => {
                let is_compute = self.stylist.network.backend() == Backend::Compute;
                let other = if is_compute { Backend::Fragment } else { Backend::Compute };
                self.stylist.switch(None, other, self.window.size())?;
            }
            "f" => self.stylist.full_resolution ^= true,
            "a" => self.scene.shows_picture = false,
            "s" => self.save()?,
            _ => {}
        }
        Ok(())
    }

    /// Saves the styled frame without the split, under a name that is not taken.
    fn save(&mut self) -> Result<()> {
        self.stylist.finished.ok_or("nothing is styled yet")?;
        self.scene.present(self.window.size(), 0.0, Some((&self.stylist.styled, -100.0)));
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
        let is_finished = self.stylist.advance(&self.scene, size, time)?;
        self.styled_frames += u32::from(is_finished);
        self.window.window.request_redraw();
        // On a software driver, drawing the same frame again would take the network's time.
        if !std::mem::take(&mut self.is_stale) && !is_finished && self.stylist.finished.is_some() {
            return Ok(false);
        }
        let status = match self.stylist.finished {
            Some(run) => {
                self.scene.present(size, run.time, Some((&self.stylist.styled, self.split)));
                format!("{}x{}, {:.1} ms a frame", run.size[0], run.size[1], run.took.as_secs_f32() * 1e3)
            }
            None => {
                self.scene.present(size, time, None);
                "compiling".into()
            }
        };
        let title = format!("glownet: {}, {}, {status}{}", self.style, self.stylist.network.backend(), self.notice);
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
    fn handle(&mut self, event: WindowEvent, arguments: &Arguments) -> Result<bool> {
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

struct App {
    arguments: Arguments,
    demo: Option<Demo>,
    outcome: Result<()>,
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match Demo::open(events, &self.arguments) {
            Ok(demo) => self.demo.insert(demo).window.window.request_redraw(),
            Err(error) => {
                self.outcome = Err(error);
                events.exit();
            }
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(demo) = &mut self.demo else { return };
        let outcome = demo.handle(event, &self.arguments);
        if !matches!(outcome, Ok(false)) {
            (self.demo, self.outcome) = (None, outcome.map(drop));
            events.exit();
        }
    }
}

fn run() -> Result<()> {
    let mut app = App { arguments: Arguments::parse(), demo: None, outcome: Ok(()) };
    let events =
        EventLoop::new().map_err(|error| format!("no display; without a screen, use xvfb-run -a ({error})"))?;
    events.run_app(&mut app)?;
    app.outcome
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
