//! One photo on its way through a model, in tiles if need be.

use std::cell::Cell;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use glownet::{Frame, Network, PixelFormat, Processor, Recipe};
use wasm_bindgen::prelude::*;

use crate::device::{Device, options};
use crate::error::Result;
use crate::model::Model;
use crate::picture::{Source, Target};

#[wasm_bindgen]
extern "C" {
    /// What `../src/apply.ts` has checked.
    #[wasm_bindgen(typescript_type = "object")]
    pub type Settings;
    #[wasm_bindgen(method, getter)]
    fn source(this: &Settings) -> Source;
    #[wasm_bindgen(method, getter)]
    fn target(this: &Settings) -> Target;
    #[wasm_bindgen(method, getter)]
    fn output(this: &Settings) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn tile(this: &Settings) -> Option<u32>;
    #[wasm_bindgen(method, getter)]
    fn memory(this: &Settings) -> Option<f64>;
    #[wasm_bindgen(method, getter)]
    fn precision(this: &Settings) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn backdrop(this: &Settings) -> Option<Pixels>;

    /// A picture's RGBA bytes.
    #[wasm_bindgen(typescript_type = "object")]
    pub type Pixels;
    #[wasm_bindgen(method, getter)]
    fn width(this: &Pixels) -> u32;
    #[wasm_bindgen(method, getter)]
    fn height(this: &Pixels) -> u32;
    #[wasm_bindgen(method, getter)]
    fn bytes(this: &Pixels) -> Vec<u8>;
}

impl Pixels {
    fn frame(&self) -> glownet::Result<Frame> {
        Frame::new(PixelFormat::Rgba, self.width(), self.height(), self.bytes())
    }
}

impl Settings {
    fn recipe(&self) -> Result<Recipe> {
        let mut recipe = self.source().recipe()?;
        recipe.draw(&self.target().draw_options()?)?;
        recipe.output_name = self.output();
        (recipe.tile, recipe.memory) = (self.tile(), self.memory().map(|bytes| bytes as u64));
        recipe.backdrop = self.backdrop().map(|pixels| pixels.frame()).transpose()?;
        Ok(recipe)
    }
}

#[wasm_bindgen]
pub struct Processing {
    work: Pin<Box<dyn Future<Output = glownet::Result<Frame>>>>,
    done: Rc<Cell<f64>>,
    size: [u32; 2],
}

#[wasm_bindgen]
impl Processing {
    #[wasm_bindgen(constructor)]
    pub fn new(device: &Device, model: &Model, settings: &Settings, photo: &Pixels) -> Result<Self> {
        let network = Network::new(&device.device, &model.0, options(settings.precision())?)?;
        let (mut processor, frame) = (Processor::new(network, settings.recipe()?)?, photo.frame()?);
        let (size, done) = (processor.plan(&frame)?.size, Rc::new(Cell::new(0.0)));
        let share = done.clone();
        let work = async move {
            processor
                .apply_async((&frame).into(), |progress| share.set(progress.done as f64 / progress.total as f64))
                .await
        };
        Ok(Self { work: Box::pin(work), done, size })
    }

    /// Works until it would have to wait for the GPU or the compiler, and gives the pixels if it has finished.
    /// After it has finished or failed, it must not be called again.
    pub fn advance(&mut self) -> Result<Option<Vec<u8>>> {
        match self.work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(frame) => Ok(Some(frame?.into_bytes())),
            Poll::Pending => Ok(None),
        }
    }

    /// From 0 to 1.
    pub fn done(&self) -> f64 {
        self.done.get()
    }

    /// The width of the result.
    pub fn width(&self) -> u32 {
        self.size[0]
    }
}
