//! What C and Java share: a network that keeps the outputs of its latest run until the host asks for them.

use super::tensor::LentTensor;
use crate::base::error::{Error, Result, bail};
use crate::{Device, ImageSource, ImageTarget, Input, Model, ModelInfo, Network, Options, Output, Tensor};

/// A model on a device.
pub struct GlownetNetwork {
    pub(super) network: Network,
    pub(super) device: Device,
    /// For each of the model's inputs.
    origins: Vec<Origin>,
    /// Where each of the model's outputs goes in the latest run.
    outputs: Vec<Output>,
    /// Each of those outputs that has been read back.
    tensors: Vec<Option<LentTensor>>,
    /// Whether every `Output::Tensor` has.
    has_arrived: bool,
}

/// Where an input gets its values.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Listed,
    Fixed,
    CarriedFrom(usize),
}

/// An [`Input`] that owns its tensor.
pub(super) enum Source<'a> {
    Tensor(Tensor),
    Picture(Tensor),
    Image(Box<ImageSource>),
    Output(&'a Network, usize),
}

impl Source<'_> {
    pub fn input(&self) -> Input<'_> {
        match self {
            Self::Tensor(tensor) => Input::Tensor(tensor),
            Self::Picture(tensor) => Input::Picture(tensor),
            Self::Image(source) => Input::Image(**source),
            Self::Output(network, output) => Input::Output(network, *output),
        }
    }
}

/// The inputs and outputs of a run, in the model's order.
pub(super) struct Run<'a> {
    pub inputs: Vec<Input<'a>>,
    outputs: Vec<Output>,
}

impl GlownetNetwork {
    pub(super) fn new(device: &Device, model: &Model, options: Options) -> Result<Self> {
        Ok(Self {
            network: Network::new(device, model, options)?,
            device: device.clone(),
            origins: vec![Origin::Listed; model.info().inputs.len()],
            outputs: Vec::new(),
            tensors: Vec::new(),
            has_arrived: false,
        })
    }

    pub(super) fn info(&self) -> &ModelInfo {
        self.network.model().info()
    }

    /// The inputs that a run lists, in order.
    #[cfg(feature = "jni")]
    pub(super) fn listed_inputs(&self) -> impl Iterator<Item = &crate::Port> {
        let inputs = self.info().inputs.iter().zip(&self.origins);
        inputs.filter(|(_, origin)| **origin == Origin::Listed).map(|(port, _)| port)
    }

    pub(super) fn carry(&mut self, output: &str, input: &str, start: Option<Tensor>) -> Result<()> {
        self.network.carry(output, input, start)?;
        let (output, input) = (self.info().output_index(output)?, self.info().input_index(input)?);
        self.origins[input] = Origin::CarriedFrom(output);
        Ok(())
    }

    pub(super) fn fix(&mut self, input: &str, value: Tensor) -> Result<()> {
        self.network.fix(input, value)?;
        let input = self.info().input_index(input)?;
        self.origins[input] = Origin::Fixed;
        Ok(())
    }

    /// An output with no target is kept for reading. As in [`Network::run`], state is not, unless it comes first.
    pub(super) fn in_order<'a>(&self, sources: &'a [Source], targets: &[Option<ImageTarget>]) -> Result<Run<'a>> {
        let count = self.info().outputs.len();
        if targets.len() > count {
            bail!(InvalidInput, "the model has {count} outputs, but {} targets were given", targets.len());
        }
        let output = |index: usize| match targets.get(index) {
            Some(Some(target)) => Output::Image(*target),
            _ if index > 0 && self.origins.contains(&Origin::CarriedFrom(index)) => Output::Unread,
            _ => Output::Tensor,
        };
        Ok(Run { inputs: sources.iter().map(Source::input).collect(), outputs: (0..count).map(output).collect() })
    }

    /// An output with no target is kept for reading, and one that is not named is unread.
    pub(super) fn by_name<'a>(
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
    pub(super) fn start<T>(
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
    pub(super) fn kept(&self) -> Vec<usize> {
        (0..self.outputs.len()).filter(|&index| matches!(self.outputs[index], Output::Tensor)).collect()
    }

    fn keep(&mut self, tensors: Vec<Tensor>) {
        for (index, tensor) in self.kept().into_iter().zip(tensors) {
            // The host may have a view of one that it read alone.
            self.tensors[index].get_or_insert_with(|| LentTensor::new(tensor));
        }
        self.has_arrived = true;
    }

    pub(super) fn poll(&mut self) -> Result<bool> {
        if !self.has_arrived
            && let Some(tensors) = self.network.poll()?
        {
            self.keep(tensors);
        }
        Ok(self.has_arrived)
    }

    pub(super) fn wait(&mut self) -> Result<()> {
        if !self.has_arrived {
            let tensors = self.network.wait()?;
            self.keep(tensors);
        }
        Ok(())
    }

    pub(super) fn output(&self, index: usize) -> Result<&LentTensor> {
        let tensor = self.tensors.get(index).and_then(Option::as_ref);
        tensor.ok_or_else(|| Error::InvalidInput(format!("output {index} has not been read back")))
    }

    pub(super) fn drawn_size(&self, name: &str) -> Result<[u32; 2]> {
        let size = self.network.drawn_size(self.info().output_index(name)?);
        size.ok_or_else(|| Error::InvalidInput(format!("output {name:?} is not drawn by the latest run")))
    }

    /// Waits for one output, unless it has arrived.
    pub(super) fn read(&mut self, name: &str) -> Result<&LentTensor> {
        let index = self.info().output_index(name)?;
        let Some(place) = self.tensors.get_mut(index) else { bail!(InvalidInput, "no run has begun") };
        match place {
            Some(tensor) => Ok(tensor),
            None => Ok(place.insert(LentTensor::new(self.network.read(name)?))),
        }
    }
}
