//! `glownet apply`: any picture-to-picture model on a picture, a folder or a video.

use std::path::PathBuf;

use glownet::{Model, Network};

use crate::job::{Job, JobFlags};
use crate::painter::{Painter, Purpose};
use crate::recipe::RecipeFlags;
use crate::settings::Settings;
use crate::{Result, tell};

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
    let job = Job::check(&args.input, &args.job)?;
    let model = Model::open(&args.model)?;
    let mut network = Network::new(&settings.device()?, &model, settings.options())?;
    let recipe = args.recipe.set_up(&mut network)?;
    let mut painter = Painter::new(network, recipe, Purpose::Apply, &args.job, settings)?;
    let report = job.run(&mut painter)?;
    if let Some(shade) = painter.blank_results() {
        tell(format_args!(
            "hint: the result is all {shade}. The model may want another --range (unit, bytes, signed or imagenet), \
             or give other numbers than it takes: try --output-range auto"
        ));
    }
    Ok(report)
}
