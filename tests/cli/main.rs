//! The command, as a user meets it. `scripts/fixtures/make_styles.py` writes the files that these tests read.

mod apply;
#[cfg(target_os = "linux")]
mod bad_models;
mod folders;
#[cfg(unix)]
mod interrupt;
mod reports;
mod run;
mod style;
mod tflite;
mod video;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use image::RgbaImage;
use tempfile::TempDir;

/// An empty working folder.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn files(&self) -> Vec<String> {
        self.files_in(".")
    }

    fn files_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_glownet"));
        command.args(args).current_dir(self.0.path());
        command
    }

    #[track_caller]
    fn exits(&self, status: i32, args: &[&str]) -> Output {
        let output = self.command(args).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        output
    }

    /// What the command printed.
    #[track_caller]
    fn succeeds(&self, args: &[&str]) -> String {
        String::from_utf8(self.exits(0, args).stdout).unwrap()
    }

    /// What the command wrote to stderr.
    #[track_caller]
    fn remarks(&self, status: i32, args: &[&str]) -> String {
        String::from_utf8(self.exits(status, args).stderr).unwrap()
    }

    /// Checks that the command fails, names each of the causes, and leaves no new file.
    #[track_caller]
    fn refuses(&self, args: &[&str], causes: &[&str]) {
        let before = self.files();
        let message = self.remarks(1, args);
        assert!(causes.iter().all(|cause| message.contains(cause)), "{args:?} should name {causes:?}: {message}");
        assert_eq!(self.files(), before);
    }
}

fn in_project(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

fn model(name: &str) -> String {
    in_project(&format!("tests/data/cli/models/{name}.onnx"))
}

fn photo(name: &str) -> String {
    in_project(&format!("tests/data/cli/photos/{name}"))
}

/// A pixel that is wholly transparent has no colour.
fn pixels(path: impl AsRef<Path>) -> RgbaImage {
    let mut picture = image::open(path).unwrap().into_rgba8();
    picture.pixels_mut().filter(|pixel| pixel[3] == 0).for_each(|pixel| pixel.0 = [0; 4]);
    picture
}

#[test]
fn wrong_usage_exits_with_2() {
    let cases: [&[&str]; 14] = [
        &[],
        &["paint"],
        &["style", "a.png"],
        &["style", "a.png", "-o", "b.png", "--style", "cubist"],
        &["style", "a.png", "-o", "b.png", "--style", "wave", "--model", "m.onnx"],
        &["style", "a.png", "-o", "b.png", "--max-side", "0"],
        &["apply", "m.onnx", "-o", "b.png"],
        &["apply", "m.onnx", "a.png", "-o", "b.png", "--mean", "1,2"],
        &["apply", "m.onnx", "a.png", "-o", "b.png", "--fill", "green"],
        &["apply", "m.onnx", "a.png", "-o", "b.png", "--carry", "state"],
        &["apply", "m.onnx", "a.png", "-o", "b.png", "--output-range", "1,1"],
        &["inspect", "m.onnx", "--value", "scales=twice"],
        &["bench", "m.onnx", "--shape", "input=1x3xtall"],
        &["info", "--backend", "vulkan"],
    ];
    for args in cases {
        assert!(!Desk::new().exits(2, args).stderr.is_empty());
    }
}

#[test]
fn closed_pipes_change_no_exit_status() {
    for (args, status) in [(&["info"][..], 0), (&["--help"], 0), (&["inspect", "missing.onnx"], 1)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let exit = Desk::new().command(args).stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert_eq!(exit.code(), Some(status), "{args:?}");
    }
}
