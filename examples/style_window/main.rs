//! A style, any picture-to-picture model or a predictor, live in a window: `cargo run --release --example style_window`.
#![allow(unsafe_code)]

mod arguments;
mod decoder;
mod demo;
mod planes;
mod player;
mod predictor;
mod recipe;
mod runner;
mod scene;
mod window;

use std::process::ExitCode;

use arguments::Arguments;
use clap::Parser;
use demo::Demo;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::WindowId;

type Failure = Box<dyn std::error::Error>;
type Result<T, E = Failure> = std::result::Result<T, E>;
/// Width and height.
type Size = [u32; 2];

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
