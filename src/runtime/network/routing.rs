//! Turns the caller's inputs and outputs into the input specs and the request that a plan is made for.

use std::rc::Rc;

use super::{Input, Network, Output, Progress};
use crate::base::error::{Result, bail};
use crate::base::tensor::DType;
use crate::gl::{Executable, ImageSource, ImageTarget, InputData};
use crate::graph::Port;
use crate::picture::{Axes, Framing, Mapping, PictureAxes, Sampled};
use crate::plan::{InputSpec, OutputMode, Request};

/// One of the caller's inputs, with its shape and encoding worked out.
pub(crate) struct ResolvedInput {
    pub input_spec: InputSpec,
    /// Set for a picture. Its padding is not known yet.
    pub mapping: Option<Mapping>,
    /// Set for a texture. Its encoding is resolved to that of the model's input.
    source: Option<ImageSource>,
    /// It is a texture whose encoding the caller has left to the model.
    is_automatic: bool,
}

impl ResolvedInput {
    pub fn array(input_spec: InputSpec, mapping: Option<Mapping>) -> Self {
        Self { input_spec, mapping, source: None, is_automatic: false }
    }

    /// A texture input has the shape that the model declares, and takes any free side from the source's size.
    fn image(source: &ImageSource, input: usize, port: &Port) -> Result<Self> {
        let resolved = source.encoding(port.input_encoding(source.encoding));
        resolved.check()?;
        let (axes, shape) = picture_shape(port, source.encoding.axes, source.framing.natural_size())?;
        axes.planar(&shape, true)?;
        let (picture, sampled) =
            (Some(axes), Some(Sampled { input, planes: source.planes, weighting: source.weighting }));
        Ok(Self {
            input_spec: InputSpec { picture, sampled, ..InputSpec::shaped(port.dtype.unwrap_or(DType::F32), &shape) },
            mapping: Some(source.framing.mapping(axes.sides(&shape).map(|side| side as u32))),
            source: Some(resolved),
            is_automatic: source.encoding.is_automatic(),
        })
    }
}

impl Network {
    /// Forgets a run that is under way, and the outputs of one that has ended.
    pub(super) fn abandon_run(&mut self) {
        (self.progress, self.is_issued) = (None, false);
        self.stages.reset();
    }

    /// The outputs of [`Self::run`], which takes no list of them: all are tensors, but a carried one is unread unless it
    /// is first.
    pub fn default_outputs(&self) -> Vec<Output> {
        let mut outputs = vec![Output::Tensor; self.model.info().outputs.len()];
        for binding in self.state.bindings() {
            if (1..outputs.len()).contains(&binding.output) {
                outputs[binding.output] = Output::Unread;
            }
        }
        outputs
    }

    pub(super) fn check_count(&self, inputs: usize) -> Result<()> {
        let (count, all) = (self.state.given().count(), self.model.info().inputs.len());
        let beside = if count < all { " beside those that are carried or fixed" } else { "" };
        if inputs != count {
            bail!(InvalidInput, "the model takes {count} inputs{beside}, but {inputs} were given");
        }
        Ok(())
    }

    pub(super) fn resolve_inputs(&self, inputs: &[Input]) -> Result<Vec<ResolvedInput>> {
        self.check_count(inputs.len())?;
        let mut resolved_inputs = Vec::new();
        for (index, input) in self.state.given().zip(inputs) {
            let port = &self.model.info().inputs[index];
            let resolved = input.resolve(index, port);
            resolved_inputs.push(resolved.map_err(|error| error.within(format_args!("input {:?}", port.name)))?);
        }
        Ok(resolved_inputs)
    }

    /// Records where the next run's outputs go, in the request for its plan.
    pub(super) fn request_output_modes(&mut self, outputs: &[Output], resolved_inputs: &[ResolvedInput]) -> Result<()> {
        let info = self.model.info();
        let count = info.outputs.len();
        if outputs.len() != count {
            bail!(InvalidInput, "the model has {count} outputs, but {} were given", outputs.len());
        }
        let first_picture = resolved_inputs.iter().find(|resolved| resolved.mapping.is_some());
        let sampled = first_picture.and_then(|input| input.input_spec.sampled);
        self.mapping = first_picture.and_then(|input| input.mapping);
        let automatic = sampled.filter(|_| first_picture.is_some_and(|input| input.is_automatic));
        let automatic_input = automatic.map(|sampled| &info.inputs[sampled.input]);
        self.outputs = outputs.to_vec();
        let mut output_modes = Vec::new();
        for (output, port) in self.outputs.iter_mut().zip(&info.outputs) {
            output_modes.push(match output {
                Output::Tensor | Output::Kept => OutputMode::Packed,
                Output::Unread => OutputMode::Unread,
                Output::Image(target) => {
                    target.draw_settings = port.resolve_draw_settings(target.draw_settings, automatic_input);
                    target.check()?;
                    OutputMode::Drawn(target.drawing(sampled, self.mapping.as_ref())?)
                }
            });
        }
        output_modes.resize(self.model.graph.outputs.len(), OutputMode::Unread);
        self.runner.request = Request::default();
        self.runner.request.kept_outputs = (0..count).filter(|&index| matches!(outputs[index], Output::Kept)).collect();
        (self.runner.request.output_modes, self.runner.request.bindings) = (output_modes, self.state.bindings());
        Ok(())
    }

    /// A spec for each of the model's inputs and variables.
    pub(super) fn input_specs(&mut self, resolved_inputs: &[ResolvedInput]) -> Result<Vec<InputSpec>> {
        let mut given = Vec::new();
        for (input, resolved) in self.state.given().zip(resolved_inputs) {
            self.model.check_input(input, &resolved.input_spec)?;
            given.push(resolved.input_spec.clone());
        }
        let input_specs = self.state.input_specs(&self.runner.graph, given, &self.runner.request)?;
        self.model.check(&input_specs[..self.model.info().inputs.len()]).map(|()| input_specs)
    }

    pub(super) fn targets(&self) -> Vec<ImageTarget> {
        let target = |output: &Output| if let Output::Image(target) = output { Some(*target) } else { None };
        self.outputs.iter().filter_map(target).collect()
    }

    /// The executable of the last run, or of the prepared one.
    fn planned(&self) -> Result<&Executable> {
        if self.has_later_stages() {
            bail!(Unsupported, "a model with a step on the host cannot feed another on the GPU; read its outputs");
        }
        let Some(executable) = &self.runner.executable else {
            bail!(InvalidInput, "the other network has no run that is prepared or issued")
        };
        Ok(executable)
    }

    /// The executable of a run that has been issued in full, and whose output has not been read back.
    fn issued(&self, output: usize) -> Result<&Executable> {
        match self.progress {
            _ if self.is_issued && matches!(self.outputs.get(output), Some(Output::Kept)) => self.planned(),
            Some(Progress { done, total }) if done == total => self.planned(),
            _ => bail!(InvalidInput, "the other network has no run that is issued and not yet read back"),
        }
    }
}

impl Input<'_> {
    pub(super) fn data<'a>(&'a self, reader: &Network, resolved: &'a ResolvedInput) -> Result<InputData<'a>> {
        Ok(match self {
            Self::Tensor(tensor) | Self::Picture(tensor) => InputData::Tensor(tensor),
            #[cfg(not(target_arch = "wasm32"))]
            Self::Floats(_, elements) => InputData::Floats(elements),
            Self::Output(network, _) if !Rc::ptr_eq(&network.gl, &reader.gl) => {
                bail!(InvalidInput, "a network can only be fed by another on the same device")
            }
            Self::Output(network, output) => InputData::Retained(network.issued(*output)?.retain_output(*output)?),
            _ => match (&resolved.source, resolved.mapping) {
                (Some(source), Some(mapping)) => InputData::Image(source, mapping),
                _ => bail!(InvalidInput, "the picture has no texture"),
            },
        })
    }

    fn resolve(&self, index: usize, port: &Port) -> Result<ResolvedInput> {
        let sides = |input_spec: &InputSpec| input_spec.sides().map(|sides| sides.map(|side| side as u32));
        match self {
            Self::Tensor(tensor) => Ok(ResolvedInput::array(InputSpec::of(tensor), None)),
            #[cfg(not(target_arch = "wasm32"))]
            Self::Floats(shape, elements) => {
                crate::base::tensor::check_count(shape, elements.len())?;
                Ok(ResolvedInput::array(InputSpec::shaped(DType::F32, shape), None))
            }
            Self::Picture(tensor) => {
                let axes = PictureAxes::of_output(tensor.shape(), Axes::Auto, None)?;
                if tensor.len() == 0 {
                    bail!(InvalidInput, "a picture cannot have the empty shape {:?}", tensor.shape());
                }
                let input_spec = InputSpec { picture: Some(axes), ..InputSpec::of(tensor) };
                let mapping = sides(&input_spec).map(|size| Framing::whole(size).mapping(size));
                Ok(ResolvedInput::array(input_spec, mapping))
            }
            Self::Image(source) => ResolvedInput::image(source, index, port),
            Self::Frame(source) => ResolvedInput::image(&source.placeholder(port), index, port),
            Self::Output(network, output) => {
                let plan = &network.planned()?.plan;
                if *output >= plan.own_outputs() {
                    bail!(InvalidInput, "the other network has no output {output}");
                }
                let mut input_spec = plan.input_spec_from(*output)?;
                input_spec.picture = network.mapping.and_then(|mapping| axes_on(&mapping, &input_spec.shape));
                let mapping = network.mapping.zip(sides(&input_spec));
                Ok(ResolvedInput::array(
                    input_spec,
                    mapping.map(|(mapping, size)| Mapping { size, padded: size, ..mapping }),
                ))
            }
        }
    }
}

/// The axes of an output, if it looks like a picture of the input's scene: the aspect ratios agree to within a pixel.
fn axes_on(mapping: &Mapping, shape: &[usize]) -> Option<PictureAxes> {
    let input @ [width, height] = mapping.size.map(|side| side as usize);
    let axes = PictureAxes::of_output(shape, Axes::Auto, Some(input)).ok().filter(|_| shape.len() > 2)?;
    let [across, down] = axes.sides(shape).map(|side| side as u64);
    let is_alike = (across * height as u64).abs_diff(down * width as u64) < width.max(height) as u64;
    (is_alike && across.min(down) > 1).then_some(axes)
}

/// The axes and the shape of a picture input. Free axes get this width and height, 3 channels, and otherwise 1.
pub(super) fn picture_shape(port: &Port, axes: Axes, [width, height]: [u32; 2]) -> Result<(PictureAxes, Vec<usize>)> {
    let declared = port.picture_extents();
    let axes = PictureAxes::of(&declared, axes)?;
    let open = |axis: usize| match axis {
        _ if axis == axes.height => height as usize,
        _ if axis == axes.height + 1 => width as usize,
        _ if Some(axis) == axes.channels => 3,
        _ => 1,
    };
    Ok((axes, declared.iter().enumerate().map(|(axis, extent)| extent.unwrap_or_else(|| open(axis))).collect()))
}
