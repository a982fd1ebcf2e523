//! Shows prior boxes and ROI pooling: it decodes an SSD's priors into boxes, and pools a patch of features for each.
//! To get a detector's boxes with no decoding of your own, see `predict.rs`.
//!
//! `cargo run --release --example detect -- MODEL.onnx examples/photos/astronaut.jpg patches.png`
//!
//! The model is a Caffe-style SSD without its last layer. It takes BGR less the ImageNet mean, at a fixed size, and
//! gives each prior's offsets, each prior's scores with the background first, and the priors with their variances.

use glownet::{
    DType, Device, Dim, Encoding, Frame, FrameSource, GraphBuilder, Input, Model, Network, Options, Output,
    PixelFormat, Tensor,
};
use image::{Rgb, RgbImage};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
/// Left, top, right and bottom, as fractions of the photo.
type Corners = [f32; 4];

const MEAN_BGR: [f32; 3] = [103.94, 116.78, 123.68];
const MAX_BOXES: i64 = 50;
const MAX_OVERLAP: f32 = 0.3;
const MIN_SCORE: f32 = 0.5;
/// The side of the picture that features are made from.
const FEATURE_SIDE: usize = 256;
/// The bins along each side of a patch, and the pixels that a bin is drawn with.
const BINS: u32 = 16;
const BIN_PIXELS: u32 = 8;

fn floats(tensor: &Tensor) -> &[f32] {
    tensor.as_f32().unwrap_or_default()
}

/// Runs a model on the photo. The GPU resizes it to the model's input, puts blue first, and subtracts the mean.
fn run_on_photo(device: &Device, model: &Model, photo: &Frame) -> Result<Vec<Tensor>> {
    let mut source = FrameSource::new(photo);
    source.encoding = Encoding::BYTES.bgr().normalised(MEAN_BGR, [1.0; 3]);
    let mut network = Network::new(device, model, Options::default())?;
    network.submit(&[Input::Frame(source)], &vec![Output::Tensor; model.info().outputs.len()])?;
    Ok(network.wait()?)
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

/// The boxes that score well, without those that overlap a better one.
fn best_boxes(device: &Device, outputs: &[Tensor]) -> Result<Vec<Corners>> {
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
    let by_class = (count..classes * count).map(|i| scores[i % count * classes + i / count]).collect();

    let mut graph = GraphBuilder::new();
    let inputs = [
        Tensor::from_f32(&[1, count, 4], boxes.concat())?,
        Tensor::from_f32(&[1, classes - 1, count], by_class)?,
        Tensor::from_i64(&[], vec![MAX_BOXES])?,
        Tensor::from_f32(&[], vec![MAX_OVERLAP])?,
        Tensor::from_f32(&[], vec![MIN_SCORE])?,
    ];
    let inputs = inputs.map(|tensor| graph.constant(tensor));
    let kept = graph.node("NonMaxSuppression", &inputs, &[]);
    graph.output("kept", kept);
    let kept = Network::new(device, &graph.build()?, Options::default())?.run(&[])?.remove(0);
    Ok(kept.as_i64().unwrap_or_default().chunks(3).map(|row| boxes[row[2] as usize]).collect())
}

/// A patch of features for each box. The SSD gives no feature map of its own, so this one is a 2x2 convolution's: the
/// slope across, the brightness, and the slope down.
fn pool(device: &Device, photo: &Frame, boxes: &[Corners]) -> Result<Tensor> {
    let filters = [[-0.5, 0.5, -0.5, 0.5], [1.0 / 12.0; 4], [-0.5, -0.5, 0.5, 0.5]];
    let weights = Tensor::from_f32(&[3, 3, 2, 2], filters.iter().flat_map(|filter| filter.repeat(3)).collect())?;
    // A region starts with the index of its picture in the batch.
    let regions = boxes.iter().flat_map(|b| [0.0, b[0], b[1], b[2], b[3]].map(|side| side * FEATURE_SIDE as f32));
    let regions = Tensor::from_f32(&[boxes.len(), 5], regions.collect())?;

    let mut graph = GraphBuilder::new();
    let picture = graph.input("photo", DType::F32, &[1, 3, FEATURE_SIDE, FEATURE_SIDE].map(Dim::from));
    let (weights, regions) = (graph.constant(weights), graph.constant(regions));
    let features = graph.node("Conv", &[picture, weights], &[]);
    let patches = graph.node("MaxRoiPool", &[features, regions], &[("pooled_shape", [i64::from(BINS); 2].into())]);
    graph.output("patches", patches);
    Ok(run_on_photo(device, &graph.build()?, photo)?.remove(0))
}

/// The patches side by side, with their three features as red, green and blue.
fn draw(patches: &Tensor) -> RgbImage {
    let side = BINS * BIN_PIXELS;
    RgbImage::from_fn(side * patches.shape()[0] as u32, side, |x, y| {
        let (patch, column, row) = (x / side, x % side / BIN_PIXELS, y / BIN_PIXELS);
        let value = |feature| floats(patches)[(((3 * patch + feature) * BINS + row) * BINS + column) as usize];
        Rgb([0, 1, 2].map(|feature| (110.0 + value(feature)) as u8))
    })
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [model, photo, output] = &arguments[..] else { return Err("usage: detect MODEL.onnx PHOTO OUT.png".into()) };
    let (device, model, photo) = (Device::headless()?, Model::open(model)?, image::open(photo)?.into_rgba8());
    let photo = Frame::new(PixelFormat::Rgba, photo.width(), photo.height(), photo.into_raw())?;

    let boxes = best_boxes(&device, &run_on_photo(&device, &model, &photo)?)?;
    println!("{} found: {boxes:.3?}", boxes.len());
    if !boxes.is_empty() {
        draw(&pool(&device, &photo, &boxes)?).save(output)?;
    }
    Ok(())
}
