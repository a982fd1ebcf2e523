//! Reads back what each pass of a run has computed, to find where a result goes wrong.

use super::{Input, Network};
use crate::base::error::Result;
use crate::base::tensor::Tensor;
use crate::compile::{ProbedPlans, nodes_of_passes};
use crate::gl::{Executable, InputData};

/// One pass of a run, with the model's tensors that it has stored.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct PassResult {
    /// What the pass does, for people to read.
    pub description: String,
    /// The model's nodes that went into it, for people to read.
    pub nodes: Vec<String>,
    /// Each tensor's name in the model's file, and its elements in the file's shape. A quantised tensor of a `.tflite`
    /// file comes as the real numbers that it stands for, if the next layer reads those. There is no tensor if the pass
    /// stores only a step within an operator, or only packs an output for reading.
    pub tensors: Vec<(String, Tensor)>,
}

impl Network {
    /// Runs the model, and gives what each pass has computed. The passes are those of [`Self::run`], with the same
    /// fusion, kernels and precision. Carried state is read, and left as it is.
    ///
    /// For a model with a step on the host (the CPU), it gives the passes before that step.
    ///
    /// ```
    /// # use glownet::{Device, Model, Network, Options, Tensor};
    /// # let (device, model) = (Device::headless()?, Model::open("examples/styles/starry.onnx")?);
    /// # let picture = Tensor::from_f32(&[1, 3, 16, 24], vec![128.0; 3 * 16 * 24])?;
    /// let mut network = Network::new(&device, &model, Options::default())?;
    /// for pass in network.pass_results(&[picture])? {
    ///     println!("{}: {:?}", pass.description, pass.tensors);
    /// }
    /// # Ok::<(), glownet::Error>(())
    /// ```
    pub fn pass_results(&mut self, inputs: &[Tensor]) -> Result<Vec<PassResult>> {
        self.abandon_run();
        let given = Vec::from_iter(inputs.iter().map(Input::Tensor));
        let (_, input_specs) = self.request_run(&given, &self.default_outputs())?;
        self.enter(|Self { gl, model, runner, state, .. }| {
            let usual = runner.load(gl, &input_specs)?.plan.clone();
            let mut passes = Vec::new();
            for (pass, nodes) in usual.passes.iter().zip(nodes_of_passes(&model.graph, &usual)) {
                passes.push(PassResult { description: pass.label.to_string(), nodes, tensors: Vec::new() });
            }
            let mut given = inputs.iter().map(InputData::Tensor);
            let input_data: Vec<_> =
                state.slots.iter().filter_map(|slot| slot.data().or_else(|| given.next())).collect();

            let mut plans = ProbedPlans::new(&model.graph, &input_specs, &usual, &mut runner.choices)?;
            while let Some((plan, results)) = plans.next(&mut runner.choices)? {
                let (first_output, pass_count) = (plan.outputs.len() - results.len(), plan.passes.len());
                let mut executable = Executable::new(gl, plan, &mut runner.resources.borrow_mut(), None)?;
                executable.set_inputs(&input_data)?;
                executable.issue(0..pass_count)?;
                for (output, result) in (first_output..).zip(results) {
                    let stored = executable.output(output)?;
                    for probe in result.probes {
                        let name = model.graph.named_tensors()[probe.tensor].name.clone();
                        passes[result.pass].tensors.push((name, probe.evaluate(stored.clone())?));
                    }
                }
            }
            Ok(passes)
        })
    }
}
