//! A run's inputs and outputs, from Python's objects to the library's.

use std::cell::{Ref, RefCell};
use std::rc::Rc;

use glownet::{Crop, Encoding, Fit, Frame, FrameSource, ImageSource, ImageTarget, Input, Network, Output, Tensor};
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::error::invalid;
use crate::executor::Executor;
use crate::frames::PixelArray;
use crate::objects::{Key, Objects};
use crate::settings::{GivenDrawing, GivenEncoding, parsed};
use crate::textures::Surface;

#[derive(FromPyObject)]
pub enum GivenPicture {
    Pixels(PixelArray),
    Texture(Surface),
}

/// A `glownet.Source`.
#[derive(FromPyObject)]
pub struct GivenSource {
    picture: GivenPicture,
    encoding: GivenEncoding,
    fit: Option<String>,
    fill: Option<[f32; 3]>,
    /// The centre, the size and the angle.
    crop: Option<[f32; 5]>,
}

#[derive(FromPyObject)]
pub enum GivenInput {
    Array(Array),
    /// Another network's key, and the index of its output.
    Output(Key, usize),
    Source(GivenSource),
}

/// A `glownet.Target`.
#[derive(FromPyObject)]
pub struct GivenTarget {
    surface: Surface,
    drawing: GivenDrawing,
    backdrop: Option<Surface>,
}

impl GivenTarget {
    pub fn resolve(&self, executor: &Executor, colour_encoding: Option<Encoding>) -> glownet::Result<ImageTarget> {
        let target = self.drawing.recipe(colour_encoding)?.target(self.surface.target(executor)?);
        let backdrop = self.backdrop.as_ref().map(|backdrop| backdrop.source(executor)).transpose()?;
        Ok(backdrop.map_or(target, |backdrop| target.backdrop(backdrop)))
    }
}

/// How a picture goes into a model.
struct Fitting {
    encoding: Encoding,
    fit: Fit,
    fill: Option<[f32; 3]>,
    crop: Option<Crop>,
}

/// An input in the library's types, which an [`Input`] can borrow.
enum Held<'a> {
    Borrowed(Input<'a>),
    Tensor(Tensor),
    Frame(Frame, Fitting),
    Output(Rc<RefCell<Network>>, usize),
}

impl GivenSource {
    fn fitting(&self) -> glownet::Result<Fitting> {
        let crop = self.crop.map(|[x, y, width, height, angle]| Crop::new([x, y], [width, height]).rotated(angle));
        Ok(Fitting {
            encoding: self.encoding.resolve()?,
            fit: parsed(&self.fit)?.unwrap_or_default(),
            fill: self.fill,
            crop,
        })
    }
}

impl Fitting {
    fn of_texture(&self, source: ImageSource) -> ImageSource {
        let source = source.encoding(self.encoding).fit(self.fit);
        let source = self.fill.map_or(source, |fill| source.fill(fill));
        self.crop.map_or(source, |crop| source.crop(crop))
    }

    fn of_frame<'a>(&self, frame: &'a Frame) -> FrameSource<'a> {
        let mut source = FrameSource::new(frame);
        (source.encoding, source.fit, source.crop) = (self.encoding, self.fit, self.crop);
        source.fill = self.fill.unwrap_or(source.fill);
        source
    }
}

/// The inputs that a run is given, each with its index in the model, and in that order.
pub type Inputs = Vec<(usize, GivenInput)>;
/// The outputs that are wanted, by index. One without a target is read back. `None` stands for those of `Network::run`.
pub type Outputs = Option<Vec<(usize, Option<GivenTarget>)>>;

/// The arguments of a run.
pub struct Run {
    pub executor: std::sync::Arc<Executor>,
    pub inputs: Inputs,
    pub outputs: Outputs,
}

impl Run {
    /// Calls `start` with the inputs and outputs in the model's order.
    pub fn with<T>(
        &self,
        network: &mut Network,
        objects: &mut Objects,
        start: impl FnOnce(&mut Network, &[Input], &[Output]) -> glownet::Result<T>,
    ) -> glownet::Result<T> {
        let held = self.inputs.iter().map(|(_, input)| self.hold(input, objects));
        let held = held.collect::<glownet::Result<Vec<Held>>>()?;
        let mut others: Vec<Option<Ref<Network>>> = Vec::new();
        for input in &held {
            let other = if let Held::Output(other, _) = input { Some(other.try_borrow()) } else { None };
            others.push(other.transpose().map_err(|_| invalid("a network's own output comes back to it with carry"))?);
        }
        let inputs: Vec<Input> =
            held.iter().zip(&others).filter_map(|(input, other)| input.lend(other.as_deref())).collect();
        let outputs = self.outputs(network)?;
        let result = start(network, &inputs, &outputs);
        drop(others);
        for input in held {
            if let Held::Frame(frame, _) = input {
                objects.spare_bytes = frame.into_bytes();
            }
        }
        result
    }

    fn hold<'a>(&self, input: &'a GivenInput, objects: &mut Objects) -> glownet::Result<Held<'a>> {
        Ok(match input {
            GivenInput::Array(array) => match array.borrowed() {
                Some(input) => Held::Borrowed(input),
                None => Held::Tensor(array.tensor()?),
            },
            GivenInput::Output(key, index) => Held::Output(objects.get(*key)?, *index),
            GivenInput::Source(source) => match &source.picture {
                GivenPicture::Pixels(pixels) => {
                    Held::Frame(pixels.frame(std::mem::take(&mut objects.spare_bytes))?, source.fitting()?)
                }
                GivenPicture::Texture(texture) => {
                    Held::Borrowed(Input::Image(source.fitting()?.of_texture(texture.source(&self.executor)?)))
                }
            },
        })
    }

    fn outputs(&self, network: &Network) -> glownet::Result<Vec<Output>> {
        let Some(wanted) = &self.outputs else { return Ok(network.default_outputs()) };
        let info = network.model().info();
        let first_picture = self.inputs.iter().find_map(|(index, input)| match input {
            GivenInput::Source(source) => Some((info.inputs.get(*index)?, source)),
            _ => None,
        });
        let mut outputs = Vec::new();
        for (index, port) in info.outputs.iter().enumerate() {
            outputs.push(match wanted.iter().find(|(own, _)| *own == index) {
                None => Output::Unread,
                Some((_, None)) => Output::Tensor,
                Some((_, Some(target))) => {
                    let repainted = first_picture.filter(|(input, _)| port.has_colours_of(input));
                    let colour_encoding = repainted.map(|(_, source)| source.encoding.resolve()).transpose()?;
                    Output::Image(target.resolve(&self.executor, colour_encoding)?)
                }
            });
        }
        Ok(outputs)
    }
}

impl Held<'_> {
    /// `other` is the borrowed network of an output.
    fn lend<'a>(&'a self, other: Option<&'a Network>) -> Option<Input<'a>> {
        match self {
            Self::Borrowed(input) => Some(*input),
            Self::Tensor(tensor) => Some(Input::Tensor(tensor)),
            Self::Frame(frame, fitting) => Some(Input::Frame(fitting.of_frame(frame))),
            Self::Output(_, index) => Some(Input::Output(other?, *index)),
        }
    }
}
