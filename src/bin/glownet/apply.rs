//! `glownet apply`: any picture-to-picture model on a picture, a folder or a video.

use std::path::{Path, PathBuf};

use glownet::{Model, Network};

use crate::Result;
use crate::conversion::Conversion;
use crate::files::FileFlags;
use crate::processor::CommandProcessor;
use crate::recipe::RecipeFlags;
use crate::settings::Settings;
use crate::transform::Mode;

#[derive(clap::Args)]
pub struct Args {
    /// An ONNX or .tflite file, or a Hugging Face folder with an ONNX file
    model: PathBuf,
    /// A picture, a folder of pictures, or a video
    input: PathBuf,
    #[command(flatten)]
    files: FileFlags,
    #[command(flatten)]
    recipe: RecipeFlags,
}

pub fn execute(args: &Args, settings: &Settings) -> Result<String> {
    let also_read: Vec<&Path> = [&*args.model].into_iter().chain(args.recipe.backdrop_file()).collect();
    let conversion = Conversion::check(&args.input, &also_read, &args.files)?;
    let model = Model::open(&args.model)?;
    let mut network = Network::new(&settings.device()?, &model, settings.options())?;
    let mut recipe = args.recipe.set_up(&mut network)?;
    if let Some(path) = args.recipe.backdrop_file() {
        recipe.backdrop = Some(glownet::Frame::open(path)?);
    }
    conversion.run(&mut CommandProcessor::new(
        network,
        recipe,
        Mode::Apply,
        args.recipe.carries(),
        &args.files,
        settings,
    )?)
}
