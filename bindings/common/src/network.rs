//! A network that keeps the outputs of its latest run, so that the host language can ask for them one at a time.

use glownet::{Device, Error, ImageTarget, Input, Model, ModelInfo, Network, Options, Output, Port, Result, Tensor};

use crate::input::Source;
use crate::tensor::OutputTensor;

/// A [`Network`] with the outputs of its latest run.
pub struct HostNetwork {
    /// Carry and fix inputs, and start runs, through the methods here, which keep track of them.
    pub network: Network,
    /// The device that the network is on.
    pub device: Device,
    /// Where each of the model's inputs gets its values.
    origins: Vec<Origin>,
    /// Where each of the model's outputs goes in the latest run.
    outputs: Vec<Output>,
    /// For each of the model's outputs, its tensor once that has been read back.
    tensors: Vec<Option<OutputTensor>>,
    /// Whether every `Output::Tensor` of the latest run has been read back.
    has_arrived: bool,
}

/// Where an input gets its values.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// From the list of inputs that each run is given.
    Listed,
    Fixed,
    /// From the previous run's output with this index.
    CarriedFrom(usize),
}

/// The inputs and outputs of a run, in the model's order.
pub struct Run<'a> {
    /// Those that are neither carried nor fixed.
    pub inputs: Vec<Input<'a>>,
    outputs: Vec<Output>,
}

impl HostNetwork {
    /// See [`Network::new`].
    pub fn new(device: &Device, model: &Model, options: Options) -> Result<Self> {
        Ok(Self {
            network: Network::new(device, model, options)?,
            device: device.clone(),
            origins: vec![Origin::Listed; model.info().inputs.len()],
            outputs: Vec::new(),
            tensors: Vec::new(),
            has_arrived: false,
        })
    }

    /// The model's inputs and outputs.
    pub fn info(&self) -> &ModelInfo {
        self.network.model().info()
    }

    /// The inputs that each run must be given, in order: those that are neither carried nor fixed.
    pub fn listed_inputs(&self) -> impl Iterator<Item = &Port> {
        let inputs = self.info().inputs.iter().zip(&self.origins);
        inputs.filter(|(_, origin)| **origin == Origin::Listed).map(|(port, _)| port)
    }

    /// See [`Network::carry`].
    pub fn carry(&mut self, output: &str, input: &str, start: Option<Tensor>) -> Result<()> {
        self.network.carry(output, input, start)?;
        let (output, input) = (self.info().output_index(output)?, self.info().input_index(input)?);
        self.origins[input] = Origin::CarriedFrom(output);
        Ok(())
    }

    /// See [`Network::fix`].
    pub fn fix(&mut self, input: &str, value: Tensor) -> Result<()> {
        self.network.fix(input, value)?;
        let input = self.info().input_index(input)?;
        self.origins[input] = Origin::Fixed;
        Ok(())
    }

    /// A run from lists in the model's order. An output with no target is kept for reading. The exception is a carried
    /// output other than the model's first, which [`Network::run`] leaves out too.
    pub fn in_order<'a>(&self, sources: &'a [Source], targets: &[Option<ImageTarget>]) -> Result<Run<'a>> {
        let count = self.info().outputs.len();
        if targets.len() > count {
            let given = targets.len();
            return Err(Error::InvalidInput(format!("the model has {count} outputs, but {given} targets were given")));
        }
        let output = |index: usize| match targets.get(index) {
            Some(Some(target)) => Output::Image(*target),
            _ if index > 0 && self.origins.contains(&Origin::CarriedFrom(index)) => Output::Unread,
            _ => Output::Tensor,
        };
        Ok(Run { inputs: sources.iter().map(Source::input).collect(), outputs: (0..count).map(output).collect() })
    }

    /// A run from lists with names. An output with no target is kept for reading, and one that is not named is skipped.
    pub fn by_name<'a>(
        &self,
        sources: &'a [(String, Source)],
        targets: &[(String, Option<ImageTarget>)],
    ) -> Result<Run<'a>> {
        let output = |target: &Option<ImageTarget>| target.map_or(Output::Tensor, Output::Image);
        let inputs: Vec<_> = sources.iter().map(|(name, source)| (name.as_str(), source.input())).collect();
        let outputs: Vec<_> = targets.iter().map(|(name, target)| (name.as_str(), output(target))).collect();
        let (inputs, outputs) = self.network.by_name(&inputs, &outputs)?;
        Ok(Run { inputs, outputs })
    }

    /// Forgets the latest run's outputs, and hands a new run to `start`, which is a method of [`Network`].
    pub fn start<T>(
        &mut self,
        run: Run,
        start: impl FnOnce(&mut Network, &[Input], &[Output]) -> Result<T>,
    ) -> Result<T> {
        self.tensors = run.outputs.iter().map(|_| None).collect();
        self.outputs = run.outputs;
        self.has_arrived = false;
        start(&mut self.network, &run.inputs, &self.outputs)
    }

    /// The outputs that `poll` and `wait` read back, by index.
    pub fn kept(&self) -> Vec<usize> {
        (0..self.outputs.len()).filter(|&index| matches!(self.outputs[index], Output::Tensor)).collect()
    }

    fn keep(&mut self, tensors: Vec<Tensor>) {
        for (index, tensor) in self.kept().into_iter().zip(tensors) {
            // An output that `read` has already fetched must stay where it is, as C may hold a pointer to it.
            self.tensors[index].get_or_insert_with(|| OutputTensor::new(tensor));
        }
        self.has_arrived = true;
    }

    /// Whether the kept outputs have arrived. It does not wait for the GPU.
    pub fn poll(&mut self) -> Result<bool> {
        if !self.has_arrived
            && let Some(tensors) = self.network.poll()?
        {
            self.keep(tensors);
        }
        Ok(self.has_arrived)
    }

    /// Waits until the kept outputs have arrived.
    pub fn wait(&mut self) -> Result<()> {
        if !self.has_arrived {
            let tensors = self.network.wait()?;
            self.keep(tensors);
        }
        Ok(())
    }

    /// An output that has arrived, by its index in the model.
    pub fn output(&self, index: usize) -> Result<&OutputTensor> {
        let tensor = self.tensors.get(index).and_then(Option::as_ref);
        tensor.ok_or_else(|| Error::InvalidInput(format!("output {index} has not been read back")))
    }

    /// See [`Network::drawn_size`].
    pub fn drawn_size(&self, name: &str) -> Result<[u32; 2]> {
        let size = self.network.drawn_size(self.info().output_index(name)?);
        size.ok_or_else(|| Error::InvalidInput(format!("output {name:?} is not drawn by the latest run")))
    }

    /// One output by name. If it has not arrived yet, this waits for it and for no other.
    pub fn read(&mut self, name: &str) -> Result<&OutputTensor> {
        let index = self.info().output_index(name)?;
        let Some(place) = self.tensors.get_mut(index) else {
            return Err(Error::InvalidInput("no run has begun".into()));
        };
        match place {
            Some(tensor) => Ok(tensor),
            None => Ok(place.insert(OutputTensor::new(self.network.read(name)?))),
        }
    }
}
