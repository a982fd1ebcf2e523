//! The demo's command line.

use std::path::PathBuf;

use clap::Parser;

use crate::Size;
use crate::recipe::{MODEL_ONLY, RecipeFlags};

pub const STYLES: [(&str, &[u8]); 4] = [
    ("starry", include_bytes!("../styles/starry.onnx")),
    ("wave", include_bytes!("../styles/wave.onnx")),
    ("scream", include_bytes!("../styles/scream.onnx")),
    ("composition", include_bytes!("../styles/composition.onnx")),
];
pub const CONTROLS: &str = "1-4 style | B back end | F full resolution | A animated scene | S save | Esc quit
With --predict, M blurs what is outside the mask.
Drag to move the split. Drop a picture, a video or an .onnx style network on the window.";

/// A style, any picture-to-picture model or a predictor, live in a window.
#[derive(Parser)]
#[command(after_help = CONTROLS)]
pub struct Arguments {
    /// A picture, a video or an .onnx style network, as if dropped on the window
    pub files: Vec<PathBuf>,
    /// The bundled style to start with
    #[arg(long, default_value = "starry", value_parser = STYLES.map(|(name, _)| name))]
    pub style: String,
    /// Any picture-to-picture model, shown as `glownet apply` would draw it
    #[arg(long, value_name = "FILE", group = "any_model", conflicts_with = "style")]
    pub model: Option<PathBuf>,
    /// A model that gives boxes, masks, landmarks or classes, shown as `glownet predict` would draw them; takes --blur
    #[arg(long, value_name = "MODEL", group = "any_model", conflicts_with = "style", conflicts_with_all = MODEL_ONLY)]
    pub predict: Option<PathBuf>,
    /// Show the first camera, or with --camera=NAME another
    #[arg(long, value_name = "NAME", require_equals = true)]
    pub camera: Option<Option<String>>,
    /// Start on the fragment back end
    #[arg(long)]
    pub fragment: bool,
    /// The window's size
    #[arg(long, default_value = "960x540", value_parser = parse_size)]
    pub size: Size,
    /// Never lower the resolution
    #[arg(long)]
    pub full_resolution: bool,
    /// Exit after this many frames; a video then skips none
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub frames: Option<u32>,
    /// Save the last of those frames
    #[arg(long, value_name = "FILE", requires = "frames")]
    pub screenshot: Option<PathBuf>,
    #[command(flatten)]
    pub recipe: RecipeFlags,
}

fn parse_size(text: &str) -> Result<Size, &'static str> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=8192).contains(side));
    let size = text.split_once('x').and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or("a size looks like 960x540, with sides up to 8192")
}
