//! `glownet style`: a photo in, a painting of the same size out.

use std::fs;
use std::path::PathBuf;

use glownet::{DType, Device, Error, Model, Network, Tensor};
use image::imageops::{self, FilterType};
use image::{DynamicImage, Rgb, RgbImage};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output::Destination;
use crate::settings::Settings;
use crate::{Failure, Result, about, photo, ports};

/// A network that halves its input n times needs sides that are multiples of 2^n. These are tried in turn.
const SIDE_MULTIPLES: [usize; 7] = [4, 8, 16, 32, 64, 128, 256];
/// Reflect padding needs a few pixels even at the network's coarsest level.
const COARSEST_SIDE: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// A JPEG, PNG, WebP, BMP or TIFF picture
    photo: PathBuf,
    /// The picture to write; its extension chooses the format
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// One of the bundled styles
    #[arg(long, default_value = "starry", ignore_case = true)]
    style: Style,
    /// Another ONNX style network, which takes and gives [1, 3, height, width] RGB in 0..255
    #[arg(long, value_name = "FILE", conflicts_with = "style")]
    model: Option<PathBuf>,
    /// First scale the photo down, so that its longer side is at most this
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u32).range(1..))]
    max_side: Option<u32>,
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
    let destination = Destination::check(&args.output)?;
    let format = photo::format_for(&args.output)?;
    let model = match &args.model {
        Some(path) => Model::open(path)?,
        None => Model::from_onnx(args.style.onnx())?,
    };
    let read = || photo::decode(&fs::read(&args.photo)?);
    let max_side = args.max_side.unwrap_or(u32::MAX);
    let photo = photo::shrink_to_fit(read().map_err(|error| about(&args.photo, error))?, max_side, max_side);
    let (width, height) = (photo.width(), photo.height());

    let painter = Painter { device: settings.device()?, settings: settings.clone(), model };
    let painting = painter.paint(&photo).map_err(|failure| match failure.downcast_ref() {
        Some(Error::TooLarge(_) | Error::OutOfMemory(_)) => {
            let smaller = (width.max(height) / 2).clamp(1, 2048);
            format!("{width}x{height} is too large for this device; try --max-side {smaller} ({failure})").into()
        }
        _ => failure,
    })?;
    destination.draft(|file| photo::encode(with_alpha_of(&photo, painting), format, file))?.publish()?;
    Ok(format!("Wrote {} ({width}x{height})", args.output.display()))
}

struct Painter {
    device: Device,
    settings: Settings,
    model: Model,
}

impl Painter {
    fn paint(&self, photo: &DynamicImage) -> Result<RgbImage> {
        let inputs = &self.model.info().inputs;
        let [input] = &inputs[..] else { return Err(self.not_a_style()) };
        let [None | Some(1), None | Some(3), fixed_height, fixed_width] =
            ports::fixed_extents(input).unwrap_or(vec![None; 4])[..]
        else {
            return Err(self.not_a_style());
        };

        let bound = |fixed: Option<usize>| fixed.and_then(|side| side.try_into().ok()).unwrap_or(u32::MAX);
        let source = photo::shrink_to_fit(photo.to_rgb8().into(), bound(fixed_width), bound(fixed_height)).into_rgb8();
        let shape = self.padded_shape(&source, fixed_height, fixed_width)?;
        let styled = self.run(mirror_padded(&source, shape)?.cast(input.dtype.unwrap_or(DType::F32)))?;
        let painting = cropped(&styled, shape, source.width(), source.height()).ok_or_else(|| self.not_a_style())?;
        if painting.dimensions() == (photo.width(), photo.height()) {
            return Ok(painting);
        }
        Ok(imageops::resize(&painting, photo.width(), photo.height(), FilterType::CatmullRom))
    }

    /// The least padded input shape that the model gives back unchanged. ONNX files do not state it, so the planner
    /// is asked.
    fn padded_shape(&self, source: &RgbImage, height: Option<usize>, width: Option<usize>) -> Result<[usize; 4]> {
        let mut failure = self.not_a_style();
        for multiple in SIDE_MULTIPLES {
            let pad = |side: u32| (side as usize).next_multiple_of(multiple).max(multiple * COARSEST_SIDE);
            let shape = [1, 3, height.unwrap_or(pad(source.height())), width.unwrap_or(pad(source.width()))];
            match self.model.plan(&[&shape], &self.settings.options(), self.device.limits()) {
                Ok(plan) if plan.output_shapes.first().is_some_and(|output| *output == shape) => return Ok(shape),
                Ok(_) => failure = self.not_a_style(),
                Err(error @ Error::TooLarge(_)) => return Err(error.into()),
                Err(error) => failure = error.into(),
            }
        }
        Err(failure)
    }

    fn run(&self, input: Tensor) -> Result<Tensor> {
        let look = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {elapsed}")?;
        let bar = ProgressBar::no_length().with_style(look).with_finish(ProgressFinish::AndClear);
        bar.set_message("Compiling shaders");
        let mut network = Network::new(&self.device, &self.model, self.settings.options())?;
        let inputs = [input];
        self.settings.tune(&mut network, &inputs)?;
        network.begin(&inputs)?;
        bar.set_message("Painting");
        loop {
            let progress = network.step(1)?;
            // Passes are only queued until now; without this the bar would be full before the work began.
            self.device.finish()?;
            bar.set_length(progress.total as u64);
            bar.set_position(progress.done as u64);
            if progress.done >= progress.total {
                return network.wait()?.into_iter().next().ok_or_else(|| self.not_a_style());
            }
        }
    }

    fn not_a_style(&self) -> Failure {
        let info = self.model.info();
        let (takes, gives) = (ports::describe_all(&info.inputs), ports::describe_all(&info.outputs));
        let rule = "a style network takes [1, 3, height, width] and gives the same shape";
        format!("{rule}, but this model takes {takes} and gives {gives}; `glownet run` runs any model").into()
    }
}

/// Fills the shape with the photo and its mirror images, which keep its statistics for instance normalisation.
fn mirror_padded(photo: &RgbImage, shape @ [_, channels, height, width]: [usize; 4]) -> Result<Tensor> {
    let mirror = |position: usize, extent: u32| {
        let folded = position as u32 % (2 * extent);
        folded.min(2 * extent - 1 - folded)
    };
    let mut samples = Vec::with_capacity(channels * height * width);
    for channel in 0..channels {
        for y in (0..height).map(|y| mirror(y, photo.height())) {
            samples.extend((0..width).map(|x| f32::from(photo[(mirror(x, photo.width()), y)][channel])));
        }
    }
    Ok(Tensor::from_f32(&shape, samples)?)
}

/// The top left corner of a tensor as a picture, if it has the expected shape.
fn cropped(tensor: &Tensor, shape @ [_, _, rows, columns]: [usize; 4], width: u32, height: u32) -> Option<RgbImage> {
    let tensor = tensor.cast(DType::F32);
    let samples = tensor.as_f32().filter(|_| tensor.shape() == shape && rows * columns > 0)?;
    let sample =
        |channel: usize, x: u32, y: u32| samples[(channel * rows + y as usize) * columns + x as usize].round() as u8;
    Some(RgbImage::from_fn(width, height, |x, y| Rgb([0, 1, 2].map(|channel| sample(channel, x, y)))))
}

fn with_alpha_of(photo: &DynamicImage, painting: RgbImage) -> DynamicImage {
    if !photo.has_alpha() {
        return painting.into();
    }
    let mut layer = photo.to_rgba8();
    for (pixel, paint) in layer.pixels_mut().zip(painting.pixels()) {
        pixel.0[..3].copy_from_slice(&paint.0);
    }
    layer.into()
}
