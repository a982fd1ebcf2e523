//! The two ends of a run: inputs that arrive, and outputs that are drawn, carried on or read back.

use std::rc::Rc;

use glow::HasContext;

use super::Executable;
use crate::base::error::{Result, bail};
use crate::base::tensor::{DType, Tensor};
use crate::gl::fence::Fence;
use crate::gl::image::{self, ImageSource, ImageTarget};
use crate::gl::transfer::{Download, Loan};
use crate::picture::Mapping;
use crate::plan::{InputSpec, Output, Place, Purpose, Work};

/// Where an input's elements are.
#[derive(Clone)]
pub(crate) enum Supply<'a> {
    Tensor(&'a Tensor),
    Image(&'a ImageSource, Mapping),
    Kept(Kept),
}

/// An output that can be another run's input. It outlives its plan.
#[derive(Clone)]
pub(crate) struct Kept {
    pub input_spec: InputSpec,
    /// Without it, the feed has the elements.
    loan: Option<Rc<Loan>>,
}

impl Default for Kept {
    fn default() -> Self {
        Self::on_host(InputSpec::shaped(DType::F32, &[0]))
    }
}

impl Kept {
    pub fn on_host(input_spec: InputSpec) -> Self {
        Self { input_spec, loan: None }
    }

    /// The same, but no constant.
    pub fn as_variable(&self) -> Self {
        let Some(tensor) = self.input_spec.elements.as_ref().filter(|_| self.input_spec.place == Place::Constant)
        else {
            return self.clone();
        };
        Self::on_host(InputSpec::of(tensor))
    }
}

impl Executable {
    /// Takes a run's inputs, which fit the plan.
    pub fn supply(&mut self, inputs: &[Supply]) -> Result<()> {
        self.fence = None;
        // The last run's outputs must have been read before this one overwrites them.
        self.barrier(glow::SHADER_IMAGE_ACCESS_BARRIER_BIT);
        for ((input, _), upload) in self.plan.uploads.iter().zip(&self.uploads) {
            let tensor = match &inputs[*input] {
                Supply::Tensor(tensor) => Some(*tensor),
                Supply::Kept(Kept { input_spec, loan }) => {
                    loan.iter().for_each(|loan| upload.copy(&self.gl, &loan.borrow()));
                    input_spec.elements.as_ref()
                }
                Supply::Image(..) => None,
            };
            if let Some(tensor) = tensor {
                upload.send(&self.gl, &tensor.words().map_err(|error| error.within(format_args!("input {input}")))?);
            }
        }
        for (input, reader) in &mut self.readers {
            reader.source =
                if let Supply::Image(source, mapping) = inputs[*input] { Some((*source, mapping)) } else { None };
        }
        Ok(())
    }

    /// Draws each picture among the outputs to its target.
    pub fn draw(&self, targets: &[ImageTarget], mapping: Option<&Mapping>) -> Result<()> {
        let Some(spare) = &self.spare else { return Ok(()) };
        for (picture, target) in self.plan.pictures().zip(targets) {
            let uniforms = self.programs[picture.program].bind()?;
            unsafe { self.gl.uniform_4_i32_slice(uniforms.params.as_ref(), picture.params.as_flattened()) };
            picture.sources.iter().enumerate().for_each(|(unit, &source)| self.textures[source].bind(unit));
            let reader = picture.image.map(|input| &self.readers[&input]);
            if let Some(reader) = reader {
                reader.check_is_not(target)?;
                reader.bind(picture.sources.len(), uniforms)?;
            }
            let last_unit = picture.sources.len() + reader.map_or(0, |reader| reader.units());
            let backdrop = self.backdrop_reader.as_ref().filter(|_| picture.reads_backdrop);
            let target = backdrop.map_or(Ok(*target), |backdrop| backdrop.bind_backdrop(target, last_unit));
            let drawn = target.and_then(|target| {
                let mut both = [target].into_iter().chain(target.probe());
                both.try_for_each(|target| image::draw(&self.gl, spare, &target, picture, mapping, uniforms))
            });
            reader.inspect(|reader| reader.unbind(picture.sources.len()));
            backdrop.inspect(|backdrop| backdrop.unbind(last_unit));
            drawn?;
        }
        Ok(())
    }

    /// One of the outputs of a run that has been issued. It holds until the next run is.
    pub fn keep(&self, output: usize) -> Result<Kept> {
        let input_spec = self.plan.input_spec_from(output)?;
        self.barrier(glow::FRAMEBUFFER_BARRIER_BIT);
        Ok(Kept { input_spec, loan: self.downloads[output].as_ref().map(Download::lend) })
    }

    /// Makes the outputs that are still held outlast the next run, as those of a loop's earlier iterations must.
    pub fn save_lent_outputs(&self) -> Result<()> {
        self.downloads.iter().flatten().try_for_each(|download| download.save_if_lent(&self.gl))
    }

    /// Whether [`Self::hand_on`] would not wait.
    pub fn is_ready_to_hand_on(&mut self) -> Result<bool> {
        if !(0..self.downloads.len()).any(|output| self.is_read_back(output)) {
            return Ok(true);
        }
        self.request_outputs()?;
        Ok(self.has_outputs())
    }

    /// Each output of a stage, in host memory if it is for the host, and else where it is.
    pub fn hand_on(&mut self) -> Result<Vec<Kept>> {
        if (0..self.downloads.len()).any(|output| self.is_read_back(output)) {
            self.await_outputs()?;
        }
        let kept = |output: usize| match &self.plan.outputs[output] {
            Output::Known(tensor) => Ok(Kept::on_host(InputSpec { place: Place::Constant, ..InputSpec::of(tensor) })),
            Output::Packed { .. } if !self.is_read_back(output) => self.keep(output),
            _ => Ok(self.receive(output)?.map_or_else(Kept::default, |tensor| Kept::on_host(InputSpec::of(&tensor)))),
        };
        (0..self.downloads.len()).map(kept).collect()
    }

    /// Those of ties stay on the GPU, as do those that only a later stage needs.
    fn is_read_back(&self, output: usize) -> bool {
        let is_kept = self.plan.boundary.as_ref().is_some_and(|boundary| boundary.purposes[output] == Purpose::Kept);
        self.downloads[output].is_some() && output < self.plan.own_outputs() && !is_kept
    }

    /// The output of the tie with this index. Where it fits its input it is copied there now, so that a later run that
    /// is abandoned cannot spoil it. Otherwise the next run has another plan, and this one's output stays as it is.
    pub fn carry(&self, binding: usize) -> Result<Kept> {
        let (input, mut kept) =
            (self.plan.request.bindings[binding].input, self.keep(self.plan.own_outputs() + binding)?);
        let upload = self.plan.uploads.iter().position(|upload| upload.0 == input).map(|index| &self.uploads[index]);
        if let (Some(upload), Some(loan)) = (upload, &kept.loan)
            && kept.input_spec.is_like(&self.plan.input_specs[input])
        {
            upload.copy(&self.gl, &loan.borrow());
            kept.loan = upload.pages.clone().map(|pages| Rc::new(Loan::new(pages)));
        }
        Ok(kept)
    }

    /// Only a plan that dispatches needs one, or may have one.
    pub(super) fn barrier(&self, bits: u32) {
        if self.plan.passes.iter().chain(&self.plan.setup).any(|pass| matches!(pass.work, Work::Dispatches(_))) {
            unsafe { self.gl.memory_barrier(bits) };
        }
    }

    /// Starts reading the outputs back, unless that has begun.
    pub fn request_outputs(&mut self) -> Result<()> {
        if self.fence.is_none() {
            self.request_ranges()?;
            self.barrier(glow::FRAMEBUFFER_BARRIER_BIT);
            for output in (0..self.downloads.len()).filter(|&output| self.is_read_back(output)) {
                self.downloads[output].iter().for_each(|download| download.start(&self.gl));
            }
            self.fence = Some(Fence::new(&self.gl)?);
        }
        Ok(())
    }

    /// Whether [`Self::outputs`] would not wait.
    pub fn has_outputs(&self) -> bool {
        self.fence.as_ref().is_some_and(Fence::is_reached)
    }

    /// The outputs that are neither pictures nor unread.
    pub fn outputs(&mut self) -> Result<Vec<Tensor>> {
        self.await_outputs()?;
        (0..self.plan.own_outputs()).filter_map(|output| self.receive(output).transpose()).collect()
    }

    fn await_outputs(&mut self) -> Result<()> {
        self.request_outputs()?;
        self.fence = None;
        self.gl.check_browser_memory("running a network")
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
