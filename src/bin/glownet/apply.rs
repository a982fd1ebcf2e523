//! `glownet apply`: any picture-to-picture model on a picture, a folder or a video.

use std::path::{Path, PathBuf};

use glownet::{Model, Network};

use crate::job::{Job, JobFlags};
use crate::painter::{Painter, Purpose};
use crate::recipe::RecipeFlags;
use crate::settings::Settings;
use crate::{Result, about, photo};

#[derive(clap::Args)]
pub struct Args {
    /// An ONNX or .tflite file
    model: PathBuf,
    /// A picture, a folder of pictures, or a video
    input: PathBuf,
    #[command(flatten)]
    job: JobFlags,
    #[command(flatten)]
    recipe: RecipeFlags,
}

pub fn execute(args: &Args, settings: &Settings) -> Result<String> {
    let also_read: Vec<&Path> = [&*args.model].into_iter().chain(args.recipe.backdrop_file()).collect();
    let job = Job::check(&args.input, &also_read, &args.job)?;
    let model = Model::open(&args.model)?;
    let mut network = Network::new(&settings.device()?, &model, settings.options())?;
    let mut recipe = args.recipe.set_up(&mut network)?;
    if let Some(path) = args.recipe.backdrop_file() {
        let picture = photo::read(path).and_then(photo::Photo::into_srgb).and_then(photo::to_frame);
        recipe.backdrop = Some(picture.map_err(|error| about(path, error))?);
    }
    job.run(&mut Painter::new(network, recipe, Purpose::Apply, args.recipe.carries(), &args.job, settings)?)
}
