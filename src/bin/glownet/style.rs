//! `glownet style`: a photo, a folder or a video in, and paintings of the same size out.

use std::path::PathBuf;

use glownet::{Model, Network, Port};

use crate::canvas::Canvas;
use crate::job::{Job, JobFlags};
use crate::painter::{Painter, Purpose};
use crate::settings::Settings;
use crate::{Result, ports, recipe};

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
    job: JobFlags,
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
    let job = Job::check(&args.input, args.model.as_deref().as_slice(), &args.job)?;
    let model = match &args.model {
        Some(path) => Model::open(path)?,
        None => Model::from_bytes(args.style.onnx())?,
    };
    let info = model.info();
    let canvas = match (&info.inputs[..], &info.outputs[..]) {
        ([input], [output, ..]) => canvas_of(output).and(canvas_of(input)),
        _ => None,
    };
    let purpose =
        Purpose::Style { canvas: canvas.ok_or_else(|| not_a_style(&model))?, is_bundled: args.model.is_none() };
    let network = Network::new(&settings.device()?, &model, settings.options())?;
    job.run(&mut Painter::new(network, recipe::for_style(), purpose, false, &args.job, settings)?)
}

/// The sides that a port fixes, if it can be [1, 3, height, width] or [1, height, width, 3].
fn canvas_of(port: &Port) -> Option<Canvas> {
    let side = |extent: Option<usize>| extent.and_then(|extent| extent.try_into().ok());
    match ports::fixed_extents(port).unwrap_or(vec![None; 4])[..] {
        [None | Some(1), height @ (None | Some(5..)), width, Some(3)]
        | [None | Some(1), None | Some(3), height, width] => Some(Canvas { width: side(width), height: side(height) }),
        _ => None,
    }
}

pub fn not_a_style(model: &Model) -> String {
    let (takes, gives) = (ports::describe_all(&model.info().inputs), ports::describe_all(&model.info().outputs));
    let rule = "a style network takes [1, 3, height, width] or [1, height, width, 3] and gives the same shape";
    let others = "`glownet apply` runs other picture-to-picture models, and `glownet run` any model";
    format!("{rule}, but this model takes {takes} and gives {gives}; {others}")
}
