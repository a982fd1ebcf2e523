//! One network of a predictor, run so that the same code serves a caller that waits and one that polls.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::base::error::Result;
use crate::base::tensor::Tensor;
use crate::gl::{Device, Resources};
use crate::runtime::model::Model;
use crate::runtime::network::{Input, Network, Output};
use crate::runtime::polling::yield_now;
use crate::target::{Options, Precision};

/// What all of a predictor's networks have in common.
#[derive(Clone)]
pub(super) struct Context {
    pub device: Device,
    options: Options,
    /// With these shared, a network for a second hand compiles and uploads nothing.
    resources: Rc<RefCell<Resources>>,
    /// Whether the caller waits for the result. If not, a step yields wherever it would block.
    pub waits: Rc<Cell<bool>>,
}

impl Context {
    pub fn new(device: &Device, options: &Options) -> Self {
        Self { device: device.clone(), options: options.clone(), resources: Rc::default(), waits: Rc::default() }
    }

    /// For the predictor's own small networks, which work on coordinates.
    pub fn in_32_bits(&self) -> Self {
        let mut precise = self.clone();
        precise.options.precision = Precision::F32;
        precise
    }

    pub fn network(&self, model: &Model) -> Result<Network> {
        let mut network = Network::new(&self.device, model, self.options.clone())?;
        network.share(&self.resources);
        Ok(network)
    }

    /// `kept` is the index of an output that stays on the GPU. All others are read.
    pub fn step(&self, model: &Model, kept: Option<usize>) -> Result<Step> {
        let output = |index| if kept == Some(index) { Output::Kept } else { Output::Tensor };
        let outputs = (0..model.info().outputs.len()).map(output).collect();
        Ok(Step { network: self.network(model)?, outputs, waits: self.waits.clone(), arrived: None })
    }
}

pub(super) struct Step {
    pub network: Network,
    outputs: Vec<Output>,
    waits: Rc<Cell<bool>>,
    /// The results of the latest run, if they were there at the first poll.
    arrived: Option<Vec<Tensor>>,
}

impl Step {
    /// Whether [`Self::submit`] can be called now. For a caller that polls, it must not wait for the compiler.
    pub fn is_ready(&mut self, inputs: &[Input]) -> Result<bool> {
        Ok(self.waits.get() || self.network.prepare_with(inputs, &self.outputs)?)
    }

    pub async fn until_ready(&mut self, inputs: &[Input<'_>]) -> Result<()> {
        while !self.is_ready(inputs)? {
            yield_now().await;
        }
        Ok(())
    }

    pub fn submit(&mut self, inputs: &[Input]) -> Result<()> {
        self.network.submit(inputs, &self.outputs)?;
        // The first poll starts the read-back, so that the results of several steps travel together.
        self.arrived = match self.outputs[..] {
            [Output::Kept] => Some(Vec::new()),
            _ if self.waits.get() => None,
            _ => self.network.poll()?,
        };
        Ok(())
    }

    /// The outputs of the submitted run, if they have arrived.
    pub fn poll(&mut self) -> Result<Option<Vec<Tensor>>> {
        match self.arrived.take() {
            None if self.waits.get() => self.network.wait().map(Some),
            None => self.network.poll(),
            arrived => Ok(arrived),
        }
    }

    pub async fn start(&mut self, inputs: &[Input<'_>]) -> Result<()> {
        self.until_ready(inputs).await?;
        self.submit(inputs)
    }

    pub async fn finish(&mut self) -> Result<Vec<Tensor>> {
        loop {
            if let Some(outputs) = self.poll()? {
                return Ok(outputs);
            }
            yield_now().await;
        }
    }

    /// Runs a model of one output on tensors.
    pub async fn run(&mut self, inputs: &[Tensor]) -> Result<Tensor> {
        self.start(&inputs.iter().map(Input::Tensor).collect::<Vec<_>>()).await?;
        Ok(self.finish().await?.swap_remove(0))
    }
}

/// The elements of an output. Every task's graph casts its outputs to floats.
pub(super) fn floats(tensor: &Tensor) -> &[f32] {
    tensor.as_f32().unwrap_or_default()
}
