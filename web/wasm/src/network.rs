//! A model on a WebGL2 context.

use std::rc::Rc;

use glownet::{Device, Error, ImageSource, Input, Options, Output, Precision};
use wasm_bindgen::prelude::*;
use web_sys::WebGl2RenderingContext;

use crate::error::Result;
use crate::model::Model;
use crate::picture::{Picture, Textures};
use crate::tensor::Tensor;

enum Given {
    Tensor(glownet::Tensor),
    Image(Box<ImageSource>),
}

/// The inputs and outputs of one run.
#[wasm_bindgen]
pub struct Job {
    inputs: Vec<Given>,
    outputs: Vec<Output>,
    textures: Textures,
}

#[wasm_bindgen]
impl Job {
    #[wasm_bindgen(js_name = addTensor)]
    pub fn add_tensor(&mut self, tensor: &Tensor) {
        self.inputs.push(Given::Tensor(tensor.0.clone()));
    }

    #[wasm_bindgen(js_name = addPicture)]
    pub fn add_picture(&mut self, picture: &Picture) -> Result<()> {
        let source = self.textures.source(picture).ok_or(Error::InvalidInput("a source needs a texture".into()))?;
        self.inputs.push(Given::Image(Box::new(source)));
        Ok(())
    }

    /// Draws the first output.
    #[wasm_bindgen(js_name = drawTo)]
    pub fn draw_to(&mut self, picture: &Picture) {
        self.outputs.iter_mut().take(1).for_each(|first| *first = Output::Image(self.textures.target(picture)));
    }

    fn inputs(&self) -> Vec<Input<'_>> {
        let inputs = self.inputs.iter().map(|given| match given {
            Given::Tensor(tensor) => Input::Tensor(tensor),
            Given::Image(source) => Input::Image(**source),
        });
        inputs.collect()
    }
}

#[wasm_bindgen]
pub struct Network {
    network: glownet::Network,
    gl: Rc<glow::Context>,
    outputs: usize,
}

#[wasm_bindgen]
impl Network {
    /// The context must not be lost.
    #[wasm_bindgen(constructor)]
    pub fn new(context: WebGl2RenderingContext, model: &Model, precision: &str, saves_state: bool) -> Result<Self> {
        let gl = Rc::new(glow::Context::from_webgl2_context(context.clone()));
        let device = Device::from_webgl2(context, gl.clone())?;
        device.set_state_saving(saves_state);
        let mut options = Options::default();
        options.precision = match precision {
            "f16" => Precision::F16,
            "fast" => Precision::Fast,
            _ => Precision::F32,
        };
        let network = glownet::Network::new(&device, &model.0, options)?;
        Ok(Self { network, gl, outputs: model.0.info().outputs.len() })
    }

    pub fn job(&self) -> Job {
        Job { inputs: Vec::new(), outputs: vec![Output::Tensor; self.outputs], textures: Textures::new(&self.gl) }
    }

    /// Says whether the compiler is done.
    pub fn prepare(&mut self, job: &Job) -> Result<bool> {
        Ok(self.network.prepare_with(&job.inputs(), &job.outputs)?)
    }

    /// The width and height of the output that the prepared job draws.
    #[wasm_bindgen(js_name = drawnSize)]
    pub fn drawn_size(&self) -> Vec<u32> {
        self.network.drawn_size(0).unwrap_or_default().to_vec()
    }

    /// Issues the whole job, and reads nothing back.
    pub fn submit(&mut self, job: &Job) -> Result<()> {
        Ok(self.network.submit(&job.inputs(), &job.outputs)?)
    }

    pub fn begin(&mut self, job: &Job) -> Result<()> {
        Ok(self.network.begin_with(&job.inputs(), &job.outputs)?)
    }

    pub fn poll(&mut self) -> Result<Option<Vec<Tensor>>> {
        Ok(self.network.poll()?.map(|outputs| outputs.into_iter().map(Tensor).collect()))
    }
}
