//! A model on a WebGL2 context.

use std::cell::RefCell;
use std::rc::Rc;

use glownet::{ImageSource, Input, Output};
use wasm_bindgen::prelude::*;

use crate::device::{Device, options};
use crate::error::Result;
use crate::model::Model;
use crate::picture::{Source, Target, Textures};
use crate::tensor::Tensor;

type Shared = Rc<RefCell<glownet::Network>>;

enum OwnedInput {
    Tensor(glownet::Tensor),
    Image(Box<ImageSource>),
    /// The output with this index, of another network than the one that runs.
    Output(Shared, usize),
}

/// The inputs and outputs of one run. An output is not computed unless it is kept or drawn.
#[wasm_bindgen]
pub struct RunArguments {
    inputs: Vec<OwnedInput>,
    outputs: Vec<Output>,
    textures: Textures,
}

#[wasm_bindgen]
impl RunArguments {
    #[wasm_bindgen(js_name = addTensor)]
    pub fn add_tensor(&mut self, tensor: Tensor) {
        self.inputs.push(OwnedInput::Tensor(tensor.0));
    }

    #[wasm_bindgen(js_name = addPicture)]
    pub fn add_picture(&mut self, source: &Source) -> Result<()> {
        self.inputs.push(OwnedInput::Image(Box::new(self.textures.source(source)?)));
        Ok(())
    }

    #[wasm_bindgen(js_name = addOutput)]
    pub fn add_output(&mut self, other: &Network, output: usize) {
        self.inputs.push(OwnedInput::Output(other.network.clone(), output));
    }

    pub fn keep(&mut self, output: usize) {
        self.outputs[output] = Output::Tensor;
    }

    pub fn draw(&mut self, output: usize, target: &Target) -> Result<()> {
        self.outputs[output] = Output::Image(self.textures.target(target)?);
        Ok(())
    }

    fn with_inputs<T>(&self, work: impl FnOnce(&[Input]) -> T) -> T {
        let others: Vec<_> = self
            .inputs
            .iter()
            .map(|given| if let OwnedInput::Output(other, _) = given { Some(other.borrow()) } else { None })
            .collect();
        let mut inputs = Vec::new();
        for (given, other) in self.inputs.iter().zip(&others) {
            inputs.extend(match given {
                OwnedInput::Tensor(tensor) => Some(Input::Tensor(tensor)),
                OwnedInput::Image(source) => Some(Input::Image(**source)),
                OwnedInput::Output(_, output) => other.as_ref().map(|other| Input::Output(other, *output)),
            });
        }
        work(&inputs)
    }
}

#[wasm_bindgen]
pub struct Network {
    network: Shared,
    gl: Rc<glow::Context>,
}

#[wasm_bindgen]
impl Network {
    #[wasm_bindgen(constructor)]
    pub fn new(device: &Device, model: &Model, precision: Option<String>) -> Result<Self> {
        let network = glownet::Network::new(&device.device, &model.0, options(precision)?)?;
        Ok(Self { network: Rc::new(RefCell::new(network)), gl: device.gl.clone() })
    }

    pub fn arguments(&self) -> RunArguments {
        let outputs = vec![Output::Unread; self.network.borrow().model().info().outputs.len()];
        RunArguments { inputs: Vec::new(), outputs, textures: Textures::new(&self.gl) }
    }

    /// Plans and starts compiling, and says whether the shaders are ready.
    pub fn prepare(&self, arguments: &RunArguments) -> Result<bool> {
        Ok(arguments.with_inputs(|inputs| self.network.borrow_mut().prepare_with(inputs, &arguments.outputs))?)
    }

    /// Issues the whole run, and reads nothing back.
    pub fn submit(&self, arguments: &RunArguments) -> Result<()> {
        Ok(arguments.with_inputs(|inputs| self.network.borrow_mut().submit(inputs, &arguments.outputs))?)
    }

    pub fn poll(&self) -> Result<Option<Vec<Tensor>>> {
        Ok(self.network.borrow_mut().poll()?.map(|outputs| outputs.into_iter().map(Tensor).collect()))
    }

    /// The width and height of an output that the prepared run draws, or nothing.
    #[wasm_bindgen(js_name = drawnSize)]
    pub fn drawn_size(&self, output: usize) -> Vec<u32> {
        self.network.borrow().drawn_size(output).map(Vec::from).unwrap_or_default()
    }

    /// The input's width and height, and where three of its corners lie on the source. Or nothing.
    pub fn mapping(&self) -> Vec<f32> {
        let Some(mapping) = self.network.borrow().mapping() else { return Vec::new() };
        let size @ [width, height] = mapping.input_size().map(|side| side as f32);
        let [origin, right, down] = [[0.0; 2], [width, 0.0], [0.0, height]].map(|corner| mapping.to_source(corner));
        [size, origin, right, down].as_flattened().to_vec()
    }

    pub fn carry(&self, output: &str, input: &str, start: Option<Tensor>) -> Result<()> {
        Ok(self.network.borrow_mut().carry(output, input, start.map(|start| start.0))?)
    }

    pub fn fix(&self, input: &str, value: Tensor) -> Result<()> {
        Ok(self.network.borrow_mut().fix(input, value.0)?)
    }

    pub fn reset(&self) {
        self.network.borrow_mut().reset();
    }
}
