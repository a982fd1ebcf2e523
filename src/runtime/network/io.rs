//! Runs whose inputs and outputs can be textures, frames and other networks' results.

use super::routing::ResolvedInput;
use super::{Input, Network, Output, Progress, ranges};
use crate::base::error::{Result, bail};
use crate::base::tensor::Tensor;
use crate::gl::{ImageSource, ImageTarget, InputData};
use crate::picture::Mapping;
use crate::plan::{InputSpec, OutputMode};

impl Network {
    /// Runs a model of one input on a texture, and draws its first output. It reads nothing back, and does not wait.
    ///
    /// Textures, transforms and encodings can differ in each call at no cost.
    ///
    /// ```
    /// use glownet::{Encoding, ImageSource, ImageTarget, Network, glow};
    ///
    /// /// Styles a frame that OpenGL rendered into a window of 1280x720.
    /// unsafe fn show(network: &mut Network, frame: glow::Texture) -> glownet::Result<()> {
    ///     let source = unsafe { ImageSource::texture(frame, 640, 360) }.flipped(true);
    ///     let window = unsafe { ImageTarget::framebuffer(None, 1280, 720) }.flipped(true);
    ///     network.render(&source.encoding(Encoding::BYTES), &window.encoding(Encoding::BYTES))
    /// }
    /// ```
    pub fn render(&mut self, source: &ImageSource, target: &ImageTarget) -> Result<()> {
        let mut outputs = self.default_outputs();
        outputs.iter_mut().take(1).for_each(|first| *first = Output::Image(*target));
        self.submit(&[Input::Image(*source)], &outputs)
    }

    /// Issues a whole run to the driver. `inputs` has an entry for each of the model's inputs that is neither
    /// [carried](Self::carry) nor [fixed](Self::fix), and `outputs` has one for each of its outputs.
    ///
    /// [`Self::poll`] or [`Self::wait`] then gives each [`Output::Tensor`], in order.
    ///
    /// ```
    /// # use glownet::{Device, Model, Network, Options, Tensor};
    /// # let (device, model) = (Device::headless()?, Model::open("examples/styles/starry.onnx")?);
    /// # let picture = Tensor::from_f32(&[1, 3, 16, 24], vec![128.0; 3 * 16 * 24])?;
    /// use glownet::{Input, Output};
    ///
    /// let mut first = Network::new(&device, &model, Options::default())?;
    /// let mut second = Network::new(&device, &model, Options::default())?;
    /// first.submit(&[Input::Tensor(&picture)], &[Output::Tensor])?;
    /// second.submit(&[Input::Output(&first, 0)], &[Output::Tensor])?;
    /// let styled_twice = second.wait()?;
    /// assert_eq!(styled_twice, second.run(&first.wait()?)?);
    /// # Ok::<(), glownet::Error>(())
    /// ```
    pub fn submit(&mut self, inputs: &[Input], outputs: &[Output]) -> Result<()> {
        self.enter(|network| {
            network.begin_with(inputs, outputs)?;
            network.step(usize::MAX).map(drop)
        })
    }

    /// Puts named inputs and outputs in the order that [`Self::submit`], [`Self::begin_with`] and
    /// [`Self::prepare_with`] take. An output that is not named becomes [`Output::Unread`].
    ///
    /// ```
    /// use glownet::{ImageSource, ImageTarget, Input, Network, Output};
    ///
    /// fn show_matte(network: &mut Network, camera: ImageSource, screen: ImageTarget) -> glownet::Result<()> {
    ///     let (inputs, outputs) =
    ///         network.by_name(&[("src", Input::Image(camera))], &[("pha", Output::Image(screen))])?;
    ///     network.submit(&inputs, &outputs)
    /// }
    /// ```
    pub fn by_name<'a>(
        &self,
        inputs: &[(&str, Input<'a>)],
        outputs: &[(&str, Output)],
    ) -> Result<(Vec<Input<'a>>, Vec<Output>)> {
        let info = self.model.info();
        let (mut sources, mut destinations) = (vec![None; info.inputs.len()], vec![None; info.outputs.len()]);
        for (name, input) in inputs {
            let index = info.input_index(name)?;
            if sources[index].replace(*input).is_some() || !self.state.given().any(|given| given == index) {
                bail!(InvalidInput, "input {name:?} is given twice, or is carried or fixed");
            }
        }
        for (name, output) in outputs {
            if destinations[info.output_index(name)?].replace(*output).is_some() {
                bail!(InvalidInput, "output {name:?} is given twice");
            }
        }
        if let Some(missing) = self.state.given().find(|&input| sources[input].is_none()) {
            bail!(InvalidInput, "input {:?} is not given", info.inputs[missing].name);
        }
        Ok((
            sources.into_iter().flatten().collect(),
            destinations.iter().map(|destination| destination.unwrap_or(Output::Unread)).collect(),
        ))
    }

    /// Like [`Self::prepare`], for the arguments of [`Self::submit`]. No texture is read or written.
    pub fn prepare_with(&mut self, inputs: &[Input], outputs: &[Output]) -> Result<bool> {
        self.abandon_run();
        self.prepare_for(&self.resolve_inputs(inputs)?, outputs)
    }

    pub(super) fn prepare_for(&mut self, resolved_inputs: &[ResolvedInput], outputs: &[Output]) -> Result<bool> {
        self.request_output_modes(outputs, resolved_inputs)?;
        let input_specs = self.input_specs(resolved_inputs)?;
        self.enter(|network| {
            network.runner.prepare(&network.gl, &input_specs).map_err(|error| network.state.explain(error))
        })
    }

    /// The width and height of a drawn output of the last or prepared run, before it is resized to its target.
    ///
    /// It is `None` if that output is not drawn, or if the model has a step on the host (the CPU).
    pub fn drawn_size(&self, output: usize) -> Option<[u32; 2]> {
        let crate::plan::Output::Picture(picture) = self.runner.executable.as_ref()?.plan.outputs.get(output)? else {
            return None;
        };
        let unpadded = self.mapping().map(|mapping| mapping.unpadded(picture.sides()).map(|side| side.ceil() as u32));
        Some(unpadded.unwrap_or(picture.sides().map(|side| side as u32)))
    }

    /// How the first picture input of the last or prepared run maps to its source, through the fit and the crop. In a
    /// chain of networks, it maps back to the first network's source.
    pub fn mapping(&self) -> Option<Mapping> {
        let padded = self.runner.executable.as_ref()?.plan.padded?.map(|side| side as u32);
        Some(Mapping { padded, ..self.mapping? })
    }

    /// Like [`Self::begin`], for the arguments of [`Self::submit`]. Source textures are read now, and the run's last
    /// step draws to the targets.
    pub fn begin_with(&mut self, inputs: &[Input], outputs: &[Output]) -> Result<()> {
        self.abandon_run();
        let inputs = &self.upload_frames(inputs)?;
        #[cfg(not(target_arch = "wasm32"))]
        if inputs.iter().any(|input| matches!(input, Input::Floats(..))) {
            return self.begin_borrowed(inputs, outputs);
        }
        let (resolved_inputs, input_specs) = self.request_run(inputs, outputs)?;
        self.start(inputs, &resolved_inputs, &input_specs, &[])
    }

    /// Records where the next run's outputs go, and works out what its plan is to be made for.
    pub(super) fn request_run(
        &mut self,
        inputs: &[Input],
        outputs: &[Output],
    ) -> Result<(Vec<ResolvedInput>, Vec<InputSpec>)> {
        let resolved_inputs = self.resolve_inputs(inputs)?;
        self.request_output_modes(outputs, &resolved_inputs)?;
        let input_specs = self.input_specs(&resolved_inputs)?;
        Ok((resolved_inputs, input_specs))
    }

    /// Begins a run, and issues the passes that read source textures. `extra_tensors` holds the tensors for any input
    /// specs beyond the model's own inputs.
    pub(super) fn start(
        &mut self,
        inputs: &[Input],
        resolved_inputs: &[ResolvedInput],
        input_specs: &[InputSpec],
        extra_tensors: &[Tensor],
    ) -> Result<()> {
        self.check_ranges(false)?;
        let mut repeatable_inputs = None;
        self.progress = Some(self.enter(|network| {
            let mut given = inputs.iter().zip(resolved_inputs);
            let mut input_data = Vec::new();
            for slot in &network.state.slots {
                let own = || given.next().map(|(input, resolved)| input.data(network, resolved));
                input_data.extend(slot.data().map(Ok).or_else(own).transpose()?);
            }
            input_data.extend(extra_tensors.iter().map(InputData::Tensor));
            let executable =
                network.runner.load(&network.gl, input_specs).map_err(|error| network.state.explain(error))?;
            executable.set_inputs(&input_data)?;
            let plan = &executable.plan;
            repeatable_inputs = ranges::repeatable_inputs(plan, input_specs);
            if let Some(boundary) = &plan.boundary {
                if !plan.request.kept_outputs.is_empty() {
                    bail!(Unsupported, "a model with a step on the host cannot keep an output on the GPU");
                }
                network.stages.begin(&network.model.graph, boundary.clone(), input_specs);
            }
            let done = plan.passes.iter().rposition(|pass| pass.image.is_some()).map_or(0, |last| last + 1);
            let has_last_step =
                plan.request.output_modes.iter().any(|output_mode| matches!(output_mode, OutputMode::Drawn(_)))
                    || !plan.request.bindings.is_empty();
            let total = plan.passes.len() + usize::from(has_last_step);
            if done > 0 {
                executable.issue(0..done)?;
            }
            Ok(Progress { done, total })
        })?);
        self.repeatable_inputs = repeatable_inputs;
        Ok(())
    }

    /// Issues the rest of the latest run, and reads back one output, waiting for it. That output must be an
    /// [`Output::Tensor`], or be kept or carried. The others stay on the GPU, and can still be read.
    pub fn read(&mut self, output: &str) -> Result<Tensor> {
        let index = self.model.info().output_index(output)?;
        if !self.is_issued {
            self.step(usize::MAX)?;
        }
        let is_kept = matches!(self.outputs[index], Output::Tensor | Output::Kept);
        let binding = self.runner.request.bindings.iter().position(|binding| binding.output == index);
        let Some(place) = is_kept.then_some(index).or(binding.map(|binding| self.model.graph.outputs.len() + binding))
        else {
            bail!(InvalidInput, "output {output:?} was drawn or left unread");
        };
        self.enter(|network| {
            if network.repeat_if_out_of_range()? {
                network.step(usize::MAX)?;
            }
            if !network.has_later_stages() {
                return network.runner.loaded()?.output(place);
            }
            let before = network.outputs[..index].iter().filter(|output| matches!(output, Output::Tensor)).count();
            Ok(network.finish_stages(true)?.unwrap_or_default().swap_remove(before))
        })
    }
}
