//! Tracks hands and blurs the background of a video, in an eframe app.
//!
//! `cargo run --release -- hand_landmarker.task selfie_segmentation.tflite VIDEO [SCREENSHOT]`
//!
//! VIDEO is whatever ffmpeg reads: a video, a photo, or a camera such as `/dev/video0`. With SCREENSHOT, the app saves
//! its window as a PNG file after a few frames, and ends.

mod effects;
mod video;

use std::error::Error;
use std::sync::mpsc::Receiver;

use effects::Effects;
use eframe::egui::{self, ViewportBuilder, ViewportCommand};
use video::{HEIGHT, WIDTH};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const CONTROLS_HEIGHT: f32 = 32.0;
const FRAMES_BEFORE_SCREENSHOT: usize = 3;

struct App {
    /// `None` once the window closes, since glownet's objects must be dropped while the context is current.
    effects: Option<Effects>,
    frames: Receiver<Vec<u8>>,
    picture: Option<egui::TextureId>,
    blur: f32,
    status: String,
    shown_frames: usize,
    screenshot: Option<String>,
}

impl App {
    /// eframe's context is current whenever it calls the app.
    fn show_next_frame(&mut self, frame: &mut eframe::Frame) {
        let (Some(effects), Ok(pixels)) = (&mut self.effects, self.frames.try_recv()) else { return };
        self.status = match effects.apply(&pixels, self.blur) {
            Ok(hands) => format!("Hands: {}", hands.join(", ")),
            Err(error) => error.to_string(),
        };
        self.picture.get_or_insert_with(|| frame.register_native_glow_texture(effects.result));
        self.shown_frames += 1;
    }

    fn save_and_close(&self, context: &egui::Context, path: String) {
        println!("{}", self.status);
        let closing = context.clone();
        context.request_screenshot(move |picture| {
            let [width, height] = picture.resolution().map(|side| side as u32);
            if let Err(error) = image::save_buffer(&path, picture.as_raw(), width, height, image::ColorType::Rgba8) {
                eprintln!("{path}: {error}");
            }
            closing.send_viewport_cmd(ViewportCommand::Close);
        });
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        self.show_next_frame(frame);
        if let Some(picture) = self.picture {
            ui.image((picture, egui::vec2(WIDTH as f32, HEIGHT as f32)));
        }
        ui.horizontal(|ui| {
            ui.add(egui::Slider::new(&mut self.blur, 0.0..=30.0).text("Blur"));
            ui.label(&self.status);
        });
        if let Some(path) = self.screenshot.take_if(|_| self.shown_frames >= FRAMES_BEFORE_SCREENSHOT) {
            self.save_and_close(ui.ctx(), path);
        }
        ui.ctx().request_repaint();
    }

    fn on_exit(&mut self, _: Option<&eframe::glow::Context>) {
        self.effects = None;
    }
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [hands, selfie, video, screenshot @ ..] = &arguments[..] else {
        return Err("the arguments are HAND_BUNDLE SELFIE_MODEL VIDEO [SCREENSHOT]".into());
    };
    let frames = video::play(video)?;
    let viewport = ViewportBuilder::default().with_inner_size([WIDTH as f32, HEIGHT as f32 + CONTROLS_HEIGHT]);
    let make_app = |creation: &eframe::CreationContext| -> Result<Box<dyn eframe::App>> {
        let gl = creation.gl.clone().ok_or("eframe is not using OpenGL")?;
        Ok(Box::new(App {
            effects: Some(Effects::new(gl, hands, selfie)?),
            frames,
            picture: None,
            blur: 8.0,
            status: String::new(),
            shown_frames: 0,
            screenshot: screenshot.first().cloned(),
        }))
    };
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    Ok(eframe::run_native("glownet", options, Box::new(make_app)).map_err(|error| error.to_string())?)
}
