//! `glownet style`: a photo, a folder or a video in, and paintings of the same size out.

use std::path::PathBuf;

use glownet::{Encoding, Model, Network, Recipe};

use crate::Result;
use crate::conversion::Conversion;
use crate::files::FileFlags;
use crate::processor::CommandProcessor;
use crate::settings::Settings;
use crate::style_input::{StyleSize, not_a_style};
use crate::transform::Mode;

#[derive(clap::Args)]
pub struct Args {
    /// A picture, a folder of pictures, or a video
    input: PathBuf,
    /// One of the bundled styles
    #[arg(long, default_value = "starry", ignore_case = true)]
    style: Style,
    /// Another style network, ONNX or .tflite, which takes and gives RGB in 0..255
    #[arg(long, value_name = "FILE", conflicts_with = "style")]
    model: Option<PathBuf>,
    #[command(flatten)]
    files: FileFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Style {
    Starry,
    Wave,
    Scream,
    Composition,
}

impl Style {
    fn onnx(self) -> &'static [u8] {
        match self {
            Self::Starry => include_bytes!("../../../examples/styles/starry.onnx"),
            Self::Wave => include_bytes!("../../../examples/styles/wave.onnx"),
            Self::Scream => include_bytes!("../../../examples/styles/scream.onnx"),
            Self::Composition => include_bytes!("../../../examples/styles/composition.onnx"),
        }
    }
}

pub fn execute(args: &Args, settings: &Settings) -> Result<String> {
    let conversion = Conversion::check(&args.input, args.model.as_deref().as_slice(), &args.files)?;
    let model = match &args.model {
        Some(path) => Model::open(path)?,
        None => Model::from_bytes(args.style.onnx())?,
    };
    let info = model.info();
    let size = match (&info.inputs[..], &info.outputs[..]) {
        ([input], [output, ..]) => StyleSize::of(output).and(StyleSize::of(input)),
        _ => None,
    };
    let mode = Mode::Style { size: size.ok_or_else(|| not_a_style(&model))?, is_bundled: args.model.is_none() };
    let network = Network::new(&settings.device()?, &model, settings.options())?;
    let mut recipe = Recipe::default();
    (recipe.input, recipe.output) = (Encoding::BYTES.real(), Encoding::BYTES.real());
    conversion.run(&mut CommandProcessor::new(network, recipe, mode, false, &args.files, settings)?)
}
