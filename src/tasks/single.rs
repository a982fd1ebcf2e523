//! A task that one model does: its picture is prepared, its network runs, and its head decodes the outputs.

use super::heads::{self, Found, Head, Inspection};
use super::masks::{MapOutput, Maps};
use super::options::{PredictOptions, Task};
use super::results::{Prediction, label};
use super::step::{Context, Step};
use crate::base::error::{Error, Result, bail};
use crate::base::tensor::{DType, Tensor};
use crate::gl::{FrameTextures, ImageSource};
use crate::graph::Dim;
use crate::import::description::Description;
use crate::picture::{Channels, Encoding, Filter, Fit, Mapping, PixelFormat, Preparation, Resize, Weighting};
use crate::runtime::model::Model;
use crate::runtime::network::{Input, Network};

/// The picture that a model's outputs are planned for, to see their shapes.
const SAMPLE_SIZE: [u32; 2] = [640, 480];

pub(super) struct Single {
    pub task: Task,
    pub labels: Vec<String>,
    step: Step,
    head: Head,
    preparation: Preparation,
    pub map: Option<MapOutput>,
    is_paged: bool,
    /// For the latest mask of objects.
    object_rows: Vec<[f32; 4]>,
}

/// A source as a model's makers would give it to the model.
fn prepared(mut source: ImageSource, preparation: &Preparation) -> ImageSource {
    source.framing = preparation.framing(source.framing);
    source.aligns_first_centres = preparation.resize == Resize::Square;
    source.weighting = preparation.weighting.unwrap_or(Weighting::Box);
    let filter = if preparation.weighting.is_some() { Filter::Area } else { Filter::Bilinear };
    source.encoding(preparation.encoding.unwrap_or_default()).fill(preparation.fill).filter(filter)
}

/// DETR also takes a mask of the pixels that are not padding, which here is all of them. It resizes that mask itself.
fn fix_pixel_mask(network: &mut Network) -> Result<()> {
    let Some(port) = network.model().info().inputs.iter().find(|port| port.name == "pixel_mask") else { return Ok(()) };
    let extent = |dim: &Dim| if let Dim::Fixed(extent) = *dim { extent } else { 1 };
    let shape: Vec<usize> = port.shape.as_ref().map_or(vec![1; 3], |shape| shape.iter().map(extent).collect());
    let ones = Tensor::from_fn(port.dtype.unwrap_or(DType::I64), &shape, |_| 1.0)?;
    network.fix("pixel_mask", ones)
}

fn encoding(network: &Network, preparation: &Preparation, options: &PredictOptions) -> Result<Encoding> {
    let port = network.picture_input()?;
    let stated = Some(options.encoding.real()).filter(|_| !options.encoding.is_automatic());
    let Some(mut encoding) = stated.or(port.known_encoding()).or(preparation.encoding) else {
        bail!(
            InvalidInput,
            "nothing that glownet can read says which numbers stand for colours; give the option `encoding`"
        );
    };
    if options.encoding.channels != Channels::Rgb {
        encoding.channels = options.encoding.channels;
    }
    Ok(port.photo_encoding(encoding))
}

fn output_shapes(network: &mut Network, preparation: &Preparation) -> Result<Vec<Vec<usize>>> {
    match network.output_shapes(prepared(FrameTextures::placeholder(PixelFormat::Rgba, SAMPLE_SIZE), preparation)) {
        // The model has a step on the host.
        Err(Error::Unsupported(_)) => {
            Ok(network.model().info().outputs.iter().map(|port| port.default_shape().unwrap_or_default()).collect())
        }
        planned => planned.map(|(shapes, _)| shapes),
    }
}

impl Single {
    pub fn new(context: &Context, model: &Model, options: &PredictOptions) -> Result<Self> {
        let description = model.description.as_ref().as_ref().map_err(Error::clone)?;
        let mut network = context.network(model)?;
        fix_pixel_mask(&mut network)?;
        let mut preparation = description.preparation().unwrap_or(Preparation::bilinear(Fit::Stretch));
        let own_labels = match description {
            Description::Bare => &[][..],
            Description::Tflite(metadata) => metadata.labels(),
            Description::Ultralytics(ultralytics) => &ultralytics.labels,
            Description::Hub(hub) => &hub.labels,
        };
        let labels = options.labels.as_deref().unwrap_or(own_labels);
        let shapes = output_shapes(&mut network, &preparation)?;
        let setup = heads::recognise(&Inspection { model, description, shapes, labels, options })?;
        if options.task.is_some_and(|task| task != setup.task) {
            bail!(InvalidInput, "the option `task` does not fit this model, whose task is {:?}", setup.task);
        }
        preparation.encoding = Some(encoding(&network, &preparation, options)?);
        if let Some(resize) =
            options.fit.map(Resize::Fit).or(description.preparation().is_none().then_some(setup.resize))
        {
            preparation.resize = resize;
        }
        let mut step = context.step(&setup.model, setup.map.map(|map| map.index))?;
        fix_pixel_mask(&mut step.network)?;
        Ok(Self {
            task: setup.task,
            labels: setup
                .label
                .filter(|_| labels.is_empty())
                .map_or_else(|| labels.to_vec(), |label| vec![label.into()]),
            step,
            head: setup.head,
            preparation,
            map: setup.map,
            is_paged: setup.is_paged,
            object_rows: Vec::new(),
        })
    }

    pub async fn start(&mut self, source: ImageSource) -> Result<()> {
        self.start_page(source, 0).await
    }

    async fn start_page(&mut self, source: ImageSource, skipped: usize) -> Result<()> {
        let skipped = Tensor::from_f32(&[1], vec![skipped as f32])?;
        let inputs = [Input::Image(prepared(source, &self.preparation)), Input::Tensor(&skipped)];
        self.step.start(&inputs[..1 + usize::from(self.is_paged)]).await
    }

    /// `source` is the one that the run was started with.
    pub async fn finish(&mut self, source: ImageSource) -> Result<Prediction> {
        let mut outputs = self.step.finish().await?;
        while self.is_paged && outputs.last().is_some_and(heads::is_full) {
            self.start_page(source, outputs.len() * outputs[0].shape()[0]).await?;
            outputs.extend(self.step.finish().await?);
        }
        let mapping = self.mapping()?;
        let input = mapping.input_size().map(|side| side as f32);
        let Found { mut classes, mut objects, mask_weights } = (self.head)(&outputs, input)?;
        self.object_rows.clear();
        for (object, weights) in objects.iter().zip(&mask_weights) {
            self.object_rows.push([0, 1, 2, 3].map(|side| object.bounds[side] / mapping.size[side % 2] as f32));
            let texel = |four: &[f32]| [0, 1, 2, 3].map(|lane| four.get(lane).copied().unwrap_or(0.0));
            self.object_rows.extend(weights.chunks(4).map(texel));
        }
        classes.iter_mut().for_each(|class| class.label = label(&self.labels, class.index));
        for object in &mut objects {
            object.label = label(&self.labels, object.index);
            object.map_to_source(&mapping);
        }
        Ok(Prediction { classes, objects, ..Prediction::default() })
    }

    fn mapping(&self) -> Result<Mapping> {
        self.step.network.mapping().ok_or_else(|| Error::InvalidModel("the model takes no picture".into()))
    }

    /// What the latest picture's mask is made from, if it has one.
    pub fn maps(&self) -> Option<Maps<'_>> {
        let output = self.map.filter(|_| self.task != Task::Detect || !self.object_rows.is_empty())?;
        Some(Maps {
            output,
            networks: vec![(&self.step.network, self.mapping().ok()?)],
            objects: self.object_rows.clone(),
        })
    }
}
