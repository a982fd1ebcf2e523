//! The `glownet` command.

mod apply;
mod bench;
mod conversion;
mod files;
mod folder;
mod info;
mod inspect;
mod interrupt;
mod npy;
mod originals;
mod output;
mod photo;
mod picture;
mod ports;
mod predict;
mod processor;
mod progress;
mod recipe;
mod run;
mod settings;
mod style;
mod style_input;
mod suggestion;
mod transform;
mod values;
mod video;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use glownet::media::ffmpeg;

type Failure = Box<dyn std::error::Error>;
type Result<T, E = Failure> = std::result::Result<T, E>;

/// Runs ONNX and TensorFlow Lite neural networks on OpenGL
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Device options")]
    settings: settings::Settings,
}

#[derive(Subcommand)]
enum Command {
    /// Find classes, boxes, masks or landmarks in a picture, a folder or a video
    Predict(Box<predict::Args>),
    /// Run a picture-to-picture model on a picture, a folder or a video
    Apply(Box<apply::Args>),
    /// Repaint a photo, a folder or a video with a style network
    Style(style::Args),
    /// Run a model on files, and save its outputs as .npy
    Run(run::Args),
    /// Time a model
    Bench(bench::Args),
    /// Show a model's inputs, outputs, operators and plan
    Inspect(inspect::Args),
    /// Show the OpenGL driver and its limits
    Info(info::Args),
}

fn main() -> ExitCode {
    env_logger::init_from_env("GLOWNET_LOG");
    let Cli { command, settings } = Cli::parse();
    let report = execute(&command, &settings);
    // Ctrl-C reaches ffmpeg too, and its end is then no failure to report.
    interrupt::end_if_signalled();
    match report.and_then(|report| print(&report)) {
        Ok(_) => ExitCode::SUCCESS,
        Err(failure) => {
            tell(format_args!("error: {failure}"));
            ExitCode::FAILURE
        }
    }
}

fn execute(command: &Command, settings: &settings::Settings) -> Result<String> {
    if let Command::Predict(_) | Command::Apply(_) | Command::Style(_) | Command::Run(_) = command {
        interrupt::watch()?;
    }
    match command {
        Command::Predict(args) => predict::execute(args, settings),
        Command::Apply(args) => apply::execute(args, settings),
        Command::Style(args) => style::execute(args, settings),
        Command::Run(args) => run::execute(args, settings),
        Command::Bench(args) => bench::execute(args, settings),
        Command::Inspect(args) => inspect::execute(args, settings),
        Command::Info(args) => info::execute(args, settings),
    }
}

/// Returns whether anyone still reads. A reader that has left, as `head` does, is no failure.
fn print(report: &str) -> Result<bool> {
    if report.is_empty() {
        return Ok(true);
    }
    match writeln!(io::stdout(), "{}", printable(report.trim_end())) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("standard output: {error}").into()),
        written => Ok(written.is_ok()),
    }
}

/// Writes a line to stderr. Unlike `eprintln!`, it does not panic when that is closed.
fn tell(message: impl Display) {
    progress::suspended(|| {
        let _ = writeln!(io::stderr(), "{}", printable(&message.to_string()));
    });
}

/// Names come from models, and must not drive the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

/// Says which file a failure is about.
fn about(path: &Path, cause: impl Display) -> Failure {
    format!("{}: {cause}", path.display()).into()
}
