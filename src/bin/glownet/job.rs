//! What `apply` and `style` read and write: a picture, a folder or a video.

use std::fs;
use std::path::{Path, PathBuf};

use crate::output::Destination;
use crate::painter::Painter;
use crate::progress::Bar;
use crate::video::container::{self, Container};
use crate::{Result, about, folder, photo, picture, video};

#[derive(clap::Args)]
pub struct JobFlags {
    /// The picture, folder or video to write; a file's extension chooses its format
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// First scale the input down, so that its longer side is at most this
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_side: Option<u32>,
    /// Work in tiles with this side [default: only where --memory needs them]
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u32).range(1..))]
    pub tile: Option<u32>,
    /// The GPU memory to stay within, in MiB [default: 768; 4096 without a GPU, or if tiles would change the result]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..))]
    pub memory: Option<u32>,
    /// The format of a folder's results [default: that of each picture]
    #[arg(long, value_parser = ["png", "jpg", "webp", "bmp", "tif"])]
    pub format: Option<String>,
    /// ffmpeg's options for a video's codec and quality, such as "-c:v libx265 -crf 20"
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    pub encode: Option<String>,
}

enum Kind {
    Picture,
    Folder,
    Video(Container),
}

pub struct Job<'a> {
    pub input: &'a Path,
    pub output: &'a Path,
    pub flags: &'a JobFlags,
    kind: Kind,
}

impl<'a> Job<'a> {
    /// Fails now, rather than after a model is loaded, if the result could not be written.
    pub fn check(input: &'a Path, flags: &'a JobFlags) -> Result<Self> {
        let output = &flags.output;
        let kind = if input.is_dir() { Kind::Folder } else { kind_of_file(input, output)? };
        if flags.format.is_some() && !matches!(kind, Kind::Folder) {
            return Err("--format is for a folder; a file's format follows from the extension of OUT".into());
        }
        if flags.encode.is_some() && !matches!(kind, Kind::Video(_)) {
            return Err(format!("--encode is for a video, and OUT must then end in {}", container::EXTENSIONS).into());
        }
        let is_input =
            fs::canonicalize(output).is_ok_and(|output| fs::canonicalize(input).is_ok_and(|it| it == output));
        if is_input && !matches!(kind, Kind::Picture) {
            return Err(about(output, "this is the input, which the result would replace; choose another name"));
        }
        Ok(Self { input, output, flags, kind })
    }

    /// Gives the report.
    pub fn run(&self, painter: &mut Painter) -> Result<String> {
        match self.kind {
            Kind::Picture => {
                let photo = picture::read(self.input, self.flags.max_side)?;
                let bar = Bar::of_pictures(1)?;
                let result = picture::paint(photo, painter, |progress| bar.show_picture(0, progress))?;
                let (width, height) = (result.width(), result.height());
                picture::write(result, self.output)?;
                Ok(format!("Wrote {} ({width}x{height})", self.output.display()))
            }
            Kind::Folder => folder::paint(self, painter),
            Kind::Video(container) => video::paint(self, container, painter),
        }
    }
}

fn kind_of_file(input: &Path, output: &Path) -> Result<Kind> {
    Destination::check(output)?;
    match (Container::of(output), photo::format_for(output)) {
        (Some(container), _) => Ok(Kind::Video(container)),
        (None, Ok(_)) => Ok(Kind::Picture),
        // The user may have meant two folders.
        (None, Err(error)) if !input.exists() => Err(format!("{} does not exist; {error}", input.display()).into()),
        (None, Err(error)) => Err(format!("{error}, or for a video in {}", container::EXTENSIONS).into()),
    }
}
