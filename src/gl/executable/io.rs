//! A run's inputs and outputs: uploading the inputs, and drawing, retaining or reading back the outputs.

use std::rc::Rc;

use glow::HasContext;

use super::Executable;
use crate::base::error::{Result, bail};
use crate::base::tensor::{DType, Tensor};
use crate::gl::fence::Fence;
use crate::gl::image::{self, ImageSource, ImageTarget};
use crate::gl::transfer::{Download, SharedOutput};
use crate::picture::Mapping;
use crate::plan::{InputLocation, InputSpec, Output, OutputUse, Work};

/// Where an input's elements are.
#[derive(Clone)]
pub(crate) enum InputData<'a> {
    Tensor(&'a Tensor),
    #[cfg(not(target_arch = "wasm32"))]
    Floats(&'a [f32]),
    Image(&'a ImageSource, Mapping),
    Retained(RetainedTensor),
}

/// A tensor that is kept for a later run or stage, on the GPU or in host memory. It outlives the plan that made it.
#[derive(Clone)]
pub(crate) struct RetainedTensor {
    pub input_spec: InputSpec,
    /// The texture that holds the elements. If there is none, they are in `input_spec`.
    shared: Option<Rc<SharedOutput>>,
}

impl Default for RetainedTensor {
    fn default() -> Self {
        Self::on_host(InputSpec::shaped(DType::F32, &[0]))
    }
}

impl RetainedTensor {
    pub fn on_host(input_spec: InputSpec) -> Self {
        Self { input_spec, shared: None }
    }

    /// The same tensor, but not marked as a constant, so that a plan does not depend on its values.
    pub fn as_variable(&self) -> Self {
        match &self.input_spec.elements {
            Some(tensor) if self.input_spec.place == InputLocation::Constant => Self::on_host(InputSpec::of(tensor)),
            _ => self.clone(),
        }
    }
}

impl Executable {
    /// Sets a run's inputs, which must match the plan. Tensors are uploaded or copied now, and images are read later.
    pub fn set_inputs(&mut self, inputs: &[InputData]) -> Result<()> {
        self.fence = None;
        let is_idle = std::mem::take(&mut self.is_read);
        // The last run's outputs must have been read before this one overwrites them.
        self.barrier(glow::SHADER_IMAGE_ACCESS_BARRIER_BIT);
        for ((input, _), upload) in self.plan.uploads.iter().zip(&self.uploads) {
            let tensor = match &inputs[*input] {
                InputData::Tensor(tensor) => Some(*tensor),
                InputData::Retained(RetainedTensor { input_spec, shared }) => {
                    if let Some(shared) = shared {
                        upload.copy(&self.gl, &shared.borrow());
                    }
                    input_spec.elements.as_ref()
                }
                #[cfg(not(target_arch = "wasm32"))]
                InputData::Floats(elements) => {
                    upload.send(bytemuck::cast_slice(elements), is_idle)?;
                    None
                }
                InputData::Image(..) => None,
            };
            if let Some(tensor) = tensor {
                upload.send(&tensor.words().map_err(|error| error.within(format_args!("input {input}")))?, is_idle)?;
            }
        }
        for (input, reader) in &mut self.readers {
            reader.source =
                if let InputData::Image(source, mapping) = inputs[*input] { Some((*source, mapping)) } else { None };
        }
        Ok(())
    }

    /// Draws each picture among the outputs to its target.
    pub fn draw(&self, targets: &[ImageTarget], mapping: Option<&Mapping>) -> Result<()> {
        let Some(target_framebuffer) = &self.target_framebuffer else { return Ok(()) };
        for (picture, target) in self.plan.pictures().zip(targets) {
            let uniforms = self.programs[picture.program].bind()?;
            unsafe { self.gl.uniform_4_i32_slice(uniforms.params.as_ref(), picture.params.as_flattened()) };
            picture.sources.iter().enumerate().for_each(|(unit, &source)| self.textures[source].bind(unit));
            let reader = picture.image.map(|input| &self.readers[&input]);
            if let Some(reader) = reader {
                reader.check_source_is_not(target)?;
                reader.bind(picture.sources.len(), uniforms)?;
            }
            let last_unit = picture.sources.len() + reader.map_or(0, |reader| reader.units());
            let backdrop = self.backdrop_reader.as_ref().filter(|_| picture.reads_backdrop);
            let target = backdrop.map_or(Ok(*target), |backdrop| backdrop.bind_backdrop(target, last_unit));
            let drawn = target.and_then(|target| {
                let mut both = [target].into_iter().chain(target.probe());
                both.try_for_each(|target| {
                    image::draw(&self.gl, target_framebuffer, &target, picture, mapping, uniforms)
                })
            });
            reader.inspect(|reader| reader.unbind(picture.sources.len()));
            backdrop.inspect(|backdrop| backdrop.unbind(last_unit));
            drawn?;
        }
        Ok(())
    }

    /// Retains an output of the issued run on the GPU. It stays valid until the next run is issued.
    pub fn retain_output(&self, output: usize) -> Result<RetainedTensor> {
        let input_spec = self.plan.input_spec_from(output)?;
        self.barrier(glow::FRAMEBUFFER_BARRIER_BIT);
        Ok(RetainedTensor { input_spec, shared: self.downloads[output].as_ref().map(Download::share) })
    }

    /// Copies each output that is still retained, so that the next run does not overwrite it. A loop needs this for the
    /// outputs of its earlier iterations.
    pub fn copy_shared_outputs(&self) -> Result<()> {
        self.downloads.iter().flatten().try_for_each(|download| download.copy_if_shared(&self.gl))
    }

    /// Whether [`Self::stage_outputs`] would return without waiting. It starts the read-back if need be.
    pub fn has_stage_outputs(&mut self) -> Result<bool> {
        if !(0..self.downloads.len()).any(|output| self.is_read_back(output)) {
            return Ok(true);
        }
        self.request_outputs()?;
        Ok(self.has_outputs())
    }

    /// Every output of a stage. Those that the host needs are read back, and the rest stay on the GPU.
    pub fn stage_outputs(&mut self) -> Result<Vec<RetainedTensor>> {
        if (0..self.downloads.len()).any(|output| self.is_read_back(output)) {
            self.await_outputs()?;
        }
        let retained = |output: usize| match &self.plan.outputs[output] {
            Output::Known(tensor) => {
                Ok(RetainedTensor::on_host(InputSpec { place: InputLocation::Constant, ..InputSpec::of(tensor) }))
            }
            Output::Packed { .. } if !self.is_read_back(output) => self.retain_output(output),
            _ => match self.receive(output)? {
                Some(tensor) => Ok(RetainedTensor::on_host(InputSpec::of(&tensor))),
                None => Ok(RetainedTensor::default()),
            },
        };
        (0..self.downloads.len()).map(retained).collect()
    }

    /// Outputs that are carried as state stay on the GPU, as do those that only a later stage needs.
    fn is_read_back(&self, output: usize) -> bool {
        let is_kept =
            self.plan.boundary.as_ref().is_some_and(|boundary| boundary.output_uses[output] == OutputUse::Kept)
                || self.plan.request.kept_outputs.contains(&output);
        self.downloads[output].is_some() && output < self.plan.own_outputs() && !is_kept
    }

    /// Retains the output of a state binding, as the next run's input.
    ///
    /// If it matches its input's type and shape, it is copied there now, so that a later run that is abandoned cannot
    /// spoil it. Otherwise the next run needs another plan, so nothing overwrites this output.
    pub fn carry(&self, binding: usize) -> Result<RetainedTensor> {
        let input = self.plan.request.bindings[binding].input;
        let mut retained = self.retain_output(self.plan.own_outputs() + binding)?;
        let upload = self.plan.uploads.iter().position(|upload| upload.0 == input).map(|index| &self.uploads[index]);
        if let (Some(upload), Some(shared)) = (upload, &retained.shared)
            && retained.input_spec.is_like(&self.plan.input_specs[input])
        {
            upload.copy(&self.gl, &shared.borrow());
            retained.shared = upload.readable.clone().map(|readable| Rc::new(SharedOutput::new(readable)));
        }
        Ok(retained)
    }

    /// Calls `glMemoryBarrier` if the plan has compute passes. Other plans need none, and their context may lack it.
    pub(super) fn barrier(&self, bits: u32) {
        if self.plan.passes.iter().chain(&self.plan.setup).any(|pass| matches!(pass.work, Work::Dispatches(_))) {
            unsafe { self.gl.memory_barrier(bits) };
        }
    }

    /// Starts reading the outputs back, unless that has begun.
    pub fn request_outputs(&mut self) -> Result<()> {
        if self.fence.is_none() {
            self.start_downloads()?;
            self.fence = Some(Fence::new(&self.gl)?);
        }
        Ok(())
    }

    fn start_downloads(&mut self) -> Result<()> {
        self.request_ranges()?;
        self.barrier(glow::FRAMEBUFFER_BARRIER_BIT);
        for output in (0..self.downloads.len()).filter(|&output| self.is_read_back(output)) {
            self.downloads[output].iter().for_each(|download| download.start(&self.gl));
        }
        Ok(())
    }

    /// Whether [`Self::outputs`] would return without waiting.
    pub fn has_outputs(&self) -> bool {
        self.fence.as_ref().is_some_and(Fence::is_reached)
    }

    /// Waits for the outputs and reads them back, except those that are drawn, kept or unread.
    pub fn outputs(&mut self) -> Result<Vec<Tensor>> {
        self.await_outputs()?;
        let wanted = (0..self.plan.own_outputs()).filter(|output| !self.plan.request.kept_outputs.contains(output));
        wanted.filter_map(|output| self.receive(output).transpose()).collect()
    }

    fn await_outputs(&mut self) -> Result<()> {
        if self.fence.take().is_none() {
            self.start_downloads()?;
            self.gl.throttle.flush(&self.gl);
        }
        self.is_read = true;
        // The query waits for the browser's GPU process, and only the first run allocates.
        if !self.has_checked_memory {
            self.gl.check_browser_memory("running a network")?;
            self.has_checked_memory = true;
        }
        Ok(())
    }

    /// Reads one output back, and waits for it.
    pub fn output(&self, output: usize) -> Result<Tensor> {
        self.barrier(glow::FRAMEBUFFER_BARRIER_BIT);
        self.downloads[output].iter().for_each(|download| download.start(&self.gl));
        let Some(tensor) = self.receive(output)? else { bail!(InvalidInput, "it was drawn or left unread, not kept") };
        Ok(tensor)
    }

    fn receive(&self, output: usize) -> Result<Option<Tensor>> {
        match (&self.plan.outputs[output], &self.downloads[output]) {
            (Output::Known(tensor), _) => Ok(Some(tensor.clone())),
            (Output::Packed { dtype, shape, .. }, Some(download)) => download.receive(*dtype, shape).map(Some),
            _ => Ok(None),
        }
    }
}
