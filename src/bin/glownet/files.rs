//! The files that `apply` and `style` read and write, and the flags that go with them.

use std::path::{Path, PathBuf};

#[derive(Default, clap::Args)]
pub struct FileFlags {
    /// The picture, folder or video to write; a file's extension chooses its format
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// Replace the files that a folder of results already has
    #[arg(long)]
    pub overwrite: bool,
    /// Keep the results that are there, and make only the others
    #[arg(long, conflicts_with = "overwrite")]
    pub skip_existing: bool,
    /// First scale the input down, so that its longer side is at most this
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_side: Option<u32>,
    /// Work in tiles with this side [default: only where --memory needs them]
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u32).range(1..))]
    pub tile: Option<u32>,
    /// The GPU memory to stay within, in MiB [default: 768; 4096 without a GPU, or if tiles would change the result]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..))]
    pub memory: Option<u32>,
    /// The format of a folder's results [default: that of each picture, or png for a video's frames]
    #[arg(long, value_parser = ["png", "jpg", "webp", "bmp", "tif"])]
    pub format: Option<String>,
    /// ffmpeg's options for a video's codec and quality, such as "-c:v libx265 -crf 20"
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    pub encode: Option<String>,
}

/// Where one call of the command reads and writes. Either path can be a picture, a folder or a video.
pub struct Files<'a> {
    pub input: &'a Path,
    pub output: PathBuf,
    pub flags: &'a FileFlags,
}

impl Files<'_> {
    /// Whether a result exists already, and `--skip-existing` says to keep it.
    pub fn skips(&self, result: &Path) -> bool {
        self.flags.skip_existing && result.exists()
    }

    /// The closing message for a folder of results.
    pub fn folder_report(&self, written: usize, kept: usize) -> String {
        let others = if kept > 0 { format!(", and kept {kept}") } else { String::new() };
        format!("Wrote {written} picture{} to {}{others}", if written == 1 { "" } else { "s" }, self.output.display())
    }
}
