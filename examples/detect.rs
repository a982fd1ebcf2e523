//! Finds things in a photo with an SSD, draws their boxes, and pools a patch of features for each.
//!
//! `cargo run --release --example detect -- MODEL.onnx examples/photos/astronaut.jpg boxes.png`
//!
//! The model is a Caffe-style SSD without its last layer. It takes BGR less the ImageNet mean, at a fixed size, and
//! gives each prior's offsets, each prior's scores with the background first, and the priors with their variances.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use glownet::{
    Attribute, DType, Device, Dim, Encoding, Frame, FrameSource, GraphBuilder, Input, Model, Network, Options, Output,
    PixelFormat, Tensor,
};
use image::imageops::{self, FilterType};
use image::{DynamicImage, ImageDecoder, ImageReader, Rgb, RgbImage};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
/// Left, top, right and bottom, as fractions of the photo.
type Corners = [f32; 4];

const MEAN_BGR: [f32; 3] = [103.94, 116.78, 123.68];
const MOST_BOXES: i64 = 50;
/// The bins along each side of a patch, and the pixels that it is drawn with.
const BINS: u32 = 16;
const PATCH_PIXELS: u32 = 128;

/// Finds things in a photo with an SSD
#[derive(Parser)]
struct Arguments {
    model: PathBuf,
    photo: PathBuf,
    /// The picture to write: the photo with its boxes, and their patches below
    output: PathBuf,
    /// The least score of a box
    #[arg(long, default_value_t = 0.5)]
    threshold: f32,
}

fn floats(tensor: &Tensor) -> &[f32] {
    tensor.as_f32().unwrap_or_default()
}

/// Runs one operator by itself.
fn run_operator(device: &Device, name: &str, inputs: &[Tensor], attributes: &[(&str, Attribute)]) -> Result<Tensor> {
    let mut graph = GraphBuilder::new();
    let mut values = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        let shape: Vec<Dim> = input.shape().iter().map(|&extent| extent.into()).collect();
        values.push(graph.input(&index.to_string(), input.dtype(), &shape));
    }
    let output = graph.node(name, &values, attributes);
    graph.output("output", output);
    Ok(Network::new(device, &graph.build()?, Options::default())?.run(inputs)?.remove(0))
}

/// Runs a model on the photo. The GPU resizes it to the model's input, puts blue first, and subtracts the mean.
fn run_on_photo(device: &Device, model: &Model, photo: &Frame) -> Result<Vec<Tensor>> {
    let mut source = FrameSource::new(photo);
    source.encoding = Encoding::BYTES.bgr().normalised(MEAN_BGR, [1.0; 3]);
    let mut network = Network::new(device, model, Options::default())?;
    network.submit(&[Input::Frame(source)], &vec![Output::Tensor; model.info().outputs.len()])?;
    Ok(network.wait()?)
}

/// The width and the height of the model's input.
fn input_size(model: &Model) -> Result<[usize; 2]> {
    let layout = model.info().inputs.first().and_then(|port| port.picture_layout());
    match layout.map(|layout| [layout.channels, layout.width, layout.height]) {
        Some([Some(3), Some(width), Some(height)]) => Ok([width, height]),
        _ => Err("the model must take one colour picture of a fixed size".into()),
    }
}

/// Moves and scales a prior by the offsets that the model gave for it.
fn decode(offsets: &[f32], prior: &[f32], variance: &[f32]) -> Corners {
    [0, 1, 2, 3].map(|corner| {
        let axis = corner % 2;
        let size = prior[axis + 2] - prior[axis];
        let centre = prior[axis] + size * (0.5 + variance[axis] * offsets[axis]);
        centre + size * (variance[axis + 2] * offsets[axis + 2]).exp() * if corner < 2 { -0.5 } else { 0.5 }
    })
}

/// The class, the score and the box of each thing found.
fn detections(device: &Device, outputs: &[Tensor], threshold: f32) -> Result<Vec<(usize, f32, Corners)>> {
    let [offsets, scores, priors] = outputs.iter().map(floats).collect::<Vec<_>>()[..] else {
        return Err("the model must give offsets, scores and priors".into());
    };
    let count = offsets.len() / 4;
    if count == 0 || priors.len() != 8 * count || scores.len() < 2 * count {
        return Err("the model's offsets, scores and priors do not fit each other".into());
    }
    let boxes: Vec<Corners> =
        (0..count).map(|i| decode(&offsets[4 * i..], &priors[4 * i..], &priors[4 * (count + i)..])).collect();
    let classes = scores.len() / count;
    let score = |class: usize, prior: usize| scores[prior * classes + class];
    let by_class = (count..classes * count).map(|i| score(i / count, i % count)).collect();
    let inputs = [
        Tensor::from_f32(&[1, count, 4], boxes.concat())?,
        Tensor::from_f32(&[1, classes - 1, count], by_class)?,
        Tensor::from_i64(&[], vec![MOST_BOXES])?,
        Tensor::from_f32(&[], vec![0.3])?,
        Tensor::from_f32(&[], vec![threshold])?,
    ];
    let kept = run_operator(device, "NonMaxSuppression", &inputs, &[])?;
    let rows = kept.as_i64().unwrap_or_default().chunks(3).map(|row| (row[1] as usize + 1, row[2] as usize));
    Ok(rows.map(|(class, prior)| (class, score(class, prior), boxes[prior])).collect())
}

/// A feature map of the photo. The SSD gives none of its own, so this one is a 2x2 convolution's: the slope across,
/// the brightness, and the slope down.
fn features(device: &Device, photo: &Frame, [width, height]: [usize; 2]) -> Result<Tensor> {
    let filters = [[-0.5, 0.5, -0.5, 0.5], [1.0 / 12.0; 4], [-0.5, -0.5, 0.5, 0.5]];
    let weights = Tensor::from_f32(&[3, 3, 2, 2], filters.iter().flat_map(|filter| filter.repeat(3)).collect())?;
    let mut graph = GraphBuilder::new();
    let inputs = [graph.input("photo", DType::F32, &[1, 3, height, width].map(Dim::from)), graph.constant(weights)];
    let output = graph.node("Conv", &inputs, &[]);
    graph.output("features", output);
    Ok(run_on_photo(device, &graph.build()?, photo)?.remove(0))
}

/// A patch of features for each box.
fn patches(device: &Device, photo: &Frame, size: [usize; 2], boxes: &[Corners]) -> Result<Vec<RgbImage>> {
    let features = features(device, photo, size)?;
    let [width, height] = size.map(|side| side as f32);
    let regions = boxes.iter().flat_map(|b| [0.0, b[0] * width, b[1] * height, b[2] * width, b[3] * height]);
    let inputs = [features, Tensor::from_f32(&[boxes.len(), 5], regions.collect())?];
    let pooled = run_operator(device, "MaxRoiPool", &inputs, &[("pooled_shape", [i64::from(BINS); 2].into())])?;
    let picture = |patch: &[f32]| {
        let pixel =
            |x, y| Rgb([0, 1, 2].map(|feature| (110.0 + patch[((feature * BINS + y) * BINS + x) as usize]) as u8));
        imageops::resize(&RgbImage::from_fn(BINS, BINS, pixel), PATCH_PIXELS, PATCH_PIXELS, FilterType::Nearest)
    };
    Ok(floats(&pooled).chunks((3 * BINS * BINS) as usize).map(picture).collect())
}

fn draw(mut photo: RgbImage, boxes: &[Corners], patches: &[RgbImage]) -> RgbImage {
    let (width, height) = photo.dimensions();
    let line = (width.max(height) / 200).max(1);
    for corners in boxes {
        let [left, top, right, bottom] = [0, 1, 2, 3].map(|i| (corners[i] * [width, height][i % 2] as f32) as u32);
        for (x, y) in (top..bottom.min(height)).flat_map(|y| (left..right.min(width)).map(move |x| (x, y))) {
            if (x - left).min(y - top).min(right - 1 - x).min(bottom - 1 - y) < line {
                photo.put_pixel(x, y, Rgb([0, 255, 80]));
            }
        }
    }
    let columns = (width / PATCH_PIXELS).max(1);
    let rows = (patches.len() as u32).div_ceil(columns);
    let mut sheet = RgbImage::new(width.max(PATCH_PIXELS), height + rows * PATCH_PIXELS);
    imageops::replace(&mut sheet, &photo, 0, 0);
    for (index, patch) in (0..).zip(patches) {
        let (x, y) = (index % columns * PATCH_PIXELS, height + index / columns * PATCH_PIXELS);
        imageops::replace(&mut sheet, patch, x.into(), y.into());
    }
    sheet
}

fn upright_photo(path: &Path) -> Result<RgbImage> {
    let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
    let orientation = decoder.orientation()?;
    let mut photo = DynamicImage::from_decoder(decoder)?;
    photo.apply_orientation(orientation);
    Ok(photo.into_rgb8())
}

fn detect(arguments: &Arguments) -> Result<()> {
    let (device, model) = (Device::headless()?, Model::open(&arguments.model)?);
    let photo = upright_photo(&arguments.photo).map_err(|error| format!("{}: {error}", arguments.photo.display()))?;
    let size = input_size(&model)?;
    let pixels = DynamicImage::from(photo.clone()).into_rgba8().into_raw();
    let frame = Frame::new(PixelFormat::Rgba, photo.width(), photo.height(), pixels)?;
    let outputs = run_on_photo(&device, &model, &frame)?;
    let found = detections(&device, &outputs, arguments.threshold)?;
    println!("{} found", found.len());
    for (class, score, corners) in &found {
        println!("class {class}, score {score:.3}, at {corners:.3?}");
    }
    let boxes: Vec<Corners> = found.iter().map(|found| found.2).collect();
    Ok(draw(photo, &boxes, &patches(&device, &frame, size, &boxes)?).save(&arguments.output)?)
}

fn main() -> ExitCode {
    let outcome = detect(&Arguments::parse()).inspect_err(|error| eprintln!("error: {error}"));
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
