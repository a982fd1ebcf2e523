//! A network.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use glownet::Tensor;
use glownet_bindings::MappingMatrices;
use pyo3::prelude::*;

use crate::arrays::{Array, NewArray, new_arrays};
use crate::device::Device;
use crate::endpoints::{Inputs, Outputs, Run};
use crate::error::Result;
use crate::executor::Handle;
use crate::model::Model;
use crate::objects::{Key, abandoned};
use crate::settings::GivenOptions;
use crate::tuning::tune;

/// After a run that took longer, the next one is issued a pass at a time, so that it can stop early.
const QUICK_RUN: Duration = Duration::from_millis(200);

/// A pass's description, its nodes, and its tensors by name.
type PassFields = (String, Vec<String>, Vec<(String, NewArray)>);

#[pyclass(frozen)]
pub struct Network {
    handle: Handle<glownet::Network>,
    was_quick: AtomicBool,
}

impl Network {
    fn arguments(&self, inputs: Inputs, outputs: Outputs) -> Run {
        Run { executor: self.handle.executor.clone(), inputs, outputs }
    }
}

#[pymethods]
impl Network {
    #[new]
    fn new(py: Python, device: &Device, model: &Model, options: GivenOptions) -> Result<Self> {
        let (model, options) = (model.0.clone(), options.resolve()?);
        let handle = Handle::new(py, &device.0, move |device| glownet::Network::new(device, &model, options))?;
        Ok(Self { handle, was_quick: AtomicBool::new(false) })
    }

    #[getter]
    fn key(&self) -> Key {
        self.handle.key
    }

    fn backend(&self, py: Python) -> Result<&'static str> {
        self.handle.call(py, |network| Ok(network.backend().name()))
    }

    /// Gives the outputs that are read back, in the model's order.
    fn run(&self, py: Python, inputs: Inputs, outputs: Outputs, progress: Option<Py<PyAny>>) -> Result<Vec<NewArray>> {
        let (run, start) = (self.arguments(inputs, outputs), Instant::now());
        let is_whole = self.was_quick.load(Ordering::Relaxed) && progress.is_none();
        let arrays = self.handle.call_with(py, progress.as_ref(), move |network, objects, report| {
            run.with(network, objects, |network, inputs, outputs| {
                network.begin_with(inputs, outputs)?;
                loop {
                    let progress = network.step(if is_whole { usize::MAX } else { 1 })?;
                    if !is_whole && !report(Some(progress)) {
                        return Err(abandoned());
                    }
                    if progress.done == progress.total {
                        return network.wait().map(new_arrays);
                    }
                }
            })
        });
        self.was_quick.store(start.elapsed() < QUICK_RUN, Ordering::Relaxed);
        arrays
    }

    fn submit(&self, py: Python, inputs: Inputs, outputs: Outputs) -> Result<()> {
        let run = self.arguments(inputs, outputs);
        self.handle.call_with(py, None, move |network, objects, _| run.with(network, objects, glownet::Network::submit))
    }

    fn begin(&self, py: Python, inputs: Inputs, outputs: Outputs) -> Result<()> {
        let run = self.arguments(inputs, outputs);
        self.handle
            .call_with(py, None, move |network, objects, _| run.with(network, objects, glownet::Network::begin_with))
    }

    fn prepare(&self, py: Python, inputs: Inputs, outputs: Outputs) -> Result<bool> {
        let run = self.arguments(inputs, outputs);
        self.handle
            .call_with(py, None, move |network, objects, _| run.with(network, objects, glownet::Network::prepare_with))
    }

    fn step(&self, py: Python, passes: usize) -> Result<(usize, usize)> {
        self.handle.call(py, move |network| network.step(passes).map(|progress| (progress.done, progress.total)))
    }

    fn poll(&self, py: Python) -> Result<Option<Vec<NewArray>>> {
        self.handle.call(py, |network| Ok(network.poll()?.map(new_arrays)))
    }

    fn wait(&self, py: Python) -> Result<Vec<NewArray>> {
        self.handle.call(py, |network| network.wait().map(new_arrays))
    }

    fn read(&self, py: Python, output: String) -> Result<NewArray> {
        self.handle.call(py, move |network| network.read(&output).map(NewArray::from))
    }

    fn carry(&self, py: Python, output: String, input: String, start: Option<Array>) -> Result<()> {
        let start = start.as_ref().map(Array::tensor).transpose()?;
        self.handle.call(py, move |network| network.carry(&output, &input, start))
    }

    fn fix(&self, py: Python, input: String, value: Array) -> Result<()> {
        self.handle.call(py, move |network| network.fix(&input, value.tensor()?))
    }

    fn reset(&self, py: Python) -> Result<()> {
        self.handle.call(py, |network| {
            network.reset();
            Ok(())
        })
    }

    /// The two rows of the matrix from the pixels of the model's input to those of the source.
    fn to_source(&self, py: Python) -> Result<Option<[f32; 6]>> {
        self.handle.call(py, |network| Ok(network.mapping().map(|mapping| MappingMatrices::of(&mapping).to_source)))
    }

    fn tune(&self, py: Python, inputs: Inputs, seconds: Option<f64>, progress: Option<Py<PyAny>>) -> Result<bool> {
        let run = self.arguments(inputs, None);
        self.handle.call_with(py, progress.as_ref(), move |network, objects, report| {
            run.with(network, objects, |network, inputs, outputs| {
                network.prepare_with(inputs, outputs)?;
                tune(seconds, report, |budget| network.tune_for(inputs, budget))
            })
        })
    }

    fn profile(&self, py: Python) -> Result<Vec<(String, f64)>> {
        let times = self.handle.call(py, |network| network.profile())?;
        Ok(times.into_iter().map(|(pass, time)| (pass, time.as_secs_f64())).collect())
    }

    fn pass_results(&self, py: Python, inputs: Vec<Array>) -> Result<Vec<PassFields>> {
        self.handle.call(py, move |network| {
            let inputs = inputs.iter().map(Array::tensor).collect::<glownet::Result<Vec<Tensor>>>()?;
            let fields = |pass: glownet::PassResult| {
                let tensors = pass.tensors.into_iter().map(|(name, tensor)| (name, tensor.into()));
                (pass.description, pass.nodes, tensors.collect())
            };
            Ok(network.pass_results(&inputs)?.into_iter().map(fields).collect())
        })
    }

    fn close(&self) {
        self.handle.close();
    }
}
