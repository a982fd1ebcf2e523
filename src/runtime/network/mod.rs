//! [`Network`], a model on a device. This folder decides when to plan, load and run, and holds carried state, the
//! fallbacks for a driver that refuses a plan, and the tuner.

#[cfg(not(target_arch = "wasm32"))]
mod borrowed;
mod endpoints;
mod estimate;
mod fallback;
mod flow;
mod frame_upload;
mod frames;
mod io;
#[cfg(not(target_arch = "wasm32"))]
mod pass_results;
#[cfg(not(target_arch = "wasm32"))]
mod profile;
mod ranges;
mod recent_plans;
mod routing;
mod runner;
mod stage_executor;
mod state;
#[cfg(not(target_arch = "wasm32"))]
mod tune;

use std::rc::Rc;

pub use endpoints::{Input, Output};
pub(crate) use estimate::{PictureSizes, RunEstimate};
use fallback::FallbackPolicy;
pub use frames::FrameSource;
#[cfg(not(target_arch = "wasm32"))]
pub use pass_results::PassResult;
use routing::ResolvedInput;
use runner::Runner;
use stage_executor::{RenderTargets, StageExecutor};
use state::State;

use crate::base::error::{Error, Result, bail};
use crate::base::tensor::Tensor;
use crate::compile::Choices;
use crate::gl::{Device, Gl};
use crate::picture::Mapping;
use crate::plan::InputSpec;
use crate::runtime::model::Model;
use crate::target::{Backend, Options, Target};

/// The progress of a run, counted in passes issued to the driver, or of tuning, counted in kernel variants.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The passes issued, or the variants tried, so far.
    pub done: usize,
    /// The number of passes or variants in all.
    pub total: usize,
}

/// A model on a device, ready to run.
///
/// The first run with given input shapes makes a plan, allocates textures and compiles shaders. Further runs with the
/// same shapes do none of that.
pub struct Network {
    gl: Rc<Gl>,
    model: Model,
    /// Runs the first stage, which is the whole model unless it has a step on the host.
    runner: Runner,
    stages: StageExecutor,
    /// Set from [`Self::begin`] until the outputs are taken.
    progress: Option<Progress>,
    /// All of the latest run has been issued, so its outputs can be read.
    is_issued: bool,
    /// Where the latest run's outputs go.
    outputs: Vec<Output>,
    /// How the run's first picture input, without its padding, maps to its source.
    mapping: Option<Mapping>,
    state: State,
    /// See [`ranges::repeatable_inputs`].
    repeatable_inputs: Option<Vec<InputSpec>>,
    /// For each [`Input::Frame`] of the latest run.
    frame_textures: Vec<crate::gl::FrameTextures>,
    #[cfg(not(target_arch = "wasm32"))]
    tuner: Option<tune::Tuner>,
}

impl Network {
    /// Makes a network. Nothing is allocated or compiled until the shapes of the inputs are known.
    pub fn new(device: &Device, model: &Model, options: Options) -> Result<Self> {
        Ok(Self::for_target(device, model, Target::new(&options, device.limits())?, options))
    }

    /// Like [`Self::new`], with the target for `options` given by the caller, who may have set its switches.
    pub(crate) fn for_target(device: &Device, model: &Model, target: Target, options: Options) -> Self {
        let (fallback_policy, info) = (FallbackPolicy::new(target, &options), device.info());
        let cache = options.cache.map(|cache| cache.for_driver([&info.vendor, &info.renderer, &info.version]));
        Self {
            gl: device.gl.clone(),
            model: model.clone(),
            stages: StageExecutor::new(fallback_policy),
            runner: Runner::new(model.graph.clone(), fallback_policy, cache),
            progress: None,
            is_issued: false,
            outputs: Vec::new(),
            mapping: None,
            repeatable_inputs: None,
            state: State::new(&model.graph),
            frame_textures: Vec::new(),
            #[cfg(not(target_arch = "wasm32"))]
            tuner: None,
        }
    }

    /// From now on it shares its compiled programs and its weights with every other network that is given these.
    #[cfg(feature = "tflite")]
    pub(crate) fn share(&mut self, resources: &Rc<std::cell::RefCell<crate::gl::Resources>>) {
        self.runner.resources = resources.clone();
    }

    /// The back end in use. Unless the options name one, it can change to fragment shaders when the network is first
    /// prepared or run, if the driver refuses its compute shaders.
    pub fn backend(&self) -> Backend {
        self.runner.fallback_policy.target.backend
    }

    /// The model that it runs.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The kernels chosen for the first stage's layers.
    pub(crate) fn choices(&mut self) -> &mut Choices {
        &mut self.runner.choices
    }

    /// Makes any refusal by the driver an error from now on.
    pub(crate) fn disable_fallbacks(&mut self) {
        self.runner.fallback_policy.is_enabled = false;
    }

    /// Runs work that calls GL. A failure ends the run that is under way.
    fn enter<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.gl.clone().enter(|| work(self)).inspect_err(|error| {
            self.abandon_run();
            // The driver does not say which call it dropped, so no texture's contents can be trusted.
            if let Error::OutOfMemory(_) | Error::Gl(_) = error {
                [&mut self.runner].into_iter().chain(self.stages.runners()).for_each(Runner::discard_gl_objects);
                self.state.reset();
            }
        })
    }

    /// Runs the model on a tensor for each input, and waits for its outputs.
    pub fn run(&mut self, inputs: &[Tensor]) -> Result<Vec<Tensor>> {
        self.enter(|network| {
            network.begin(inputs)?;
            network.wait()
        })
    }

    /// Plans, allocates and starts compiling for inputs of these shapes, and returns whether the shaders are ready.
    /// Call it again until they are.
    ///
    /// A native driver without `KHR_parallel_shader_compile` cannot report that, so there this returns `true` and the
    /// first run may wait. A browser always can. There each call does only a piece of the work, so let the page run
    /// between calls.
    pub fn prepare(&mut self, shapes: &[&[usize]]) -> Result<bool> {
        self.check_count(shapes.len())?;
        let resolved =
            |(input, shape): (usize, &&[usize])| ResolvedInput::array(self.model.input_spec_for(input, shape), None);
        let resolved_inputs: Vec<ResolvedInput> = self.state.given().zip(shapes).map(resolved).collect();
        self.abandon_run();
        self.prepare_for(&resolved_inputs, &self.default_outputs())
    }

    /// Starts a run by uploading its inputs. A run that is under way is abandoned.
    pub fn begin(&mut self, inputs: &[Tensor]) -> Result<()> {
        let inputs: Vec<Input> = inputs.iter().map(Input::Tensor).collect();
        self.begin_with(&inputs, &self.default_outputs())
    }

    /// Issues up to `passes` more passes of the run to the driver, so that a run can be spread over several frames.
    ///
    /// In a model with a step on the host (the CPU), only the passes before that step are counted, and [`Self::poll`]
    /// or [`Self::wait`] does the rest. But if such a run draws an output, or the model has variables, the last call to
    /// `step` does the rest and waits for the GPU.
    ///
    /// ```
    /// # use glownet::{Device, Model, Network, Options, Tensor};
    /// # let (device, model) = (Device::headless()?, Model::open("examples/styles/starry.onnx")?);
    /// # let picture = Tensor::from_f32(&[1, 3, 16, 24], vec![128.0; 3 * 16 * 24])?;
    /// let mut network = Network::new(&device, &model, Options::default())?;
    /// network.begin(&[picture])?;
    /// let outputs = loop {
    ///     // A frame of the app's own goes here.
    ///     let progress = network.step(8)?;
    ///     if progress.done == progress.total && let Some(outputs) = network.poll()? {
    ///         break outputs;
    ///     }
    /// };
    /// assert_eq!(outputs[0].shape(), [1, 3, 16, 24]);
    /// # Ok::<(), glownet::Error>(())
    /// ```
    pub fn step(&mut self, passes: usize) -> Result<Progress> {
        let progress = self.step_first_stage(passes)?;
        let has_effects = !self.targets().is_empty() || !self.model.graph.variables.is_empty();
        if self.is_issued && self.has_later_stages() && has_effects {
            self.enter(|network| network.finish_stages(true))?;
        }
        Ok(progress)
    }

    fn step_first_stage(&mut self, passes: usize) -> Result<Progress> {
        let Progress { done, total } =
            self.progress.take().ok_or_else(|| Error::InvalidInput("no run has begun".into()))?;
        let end = done.saturating_add(passes).min(total);
        self.enter(|network| {
            let passes = network.runner.loaded()?.plan.passes.len();
            network.runner.loaded()?.issue(done.min(passes)..end.min(passes))?;
            if done < end && end > passes { network.last_step() } else { Ok(()) }
        })?;
        self.is_issued = end == total;
        Ok(*self.progress.insert(Progress { done: end, total }))
    }

    /// Whether the last run, or the prepared one, has a step on the host.
    fn has_later_stages(&self) -> bool {
        self.runner.executable.as_ref().is_some_and(|executable| executable.plan.boundary.is_some())
    }

    fn finish_stages(&mut self, waits: bool) -> Result<Option<Vec<Tensor>>> {
        let render_targets = RenderTargets { targets: self.targets(), mapping: self.mapping() };
        let mut outputs = self.stages.advance(&self.gl, &mut self.runner, &render_targets, waits)?;
        if let Some(outputs) = &mut outputs {
            let own = outputs.len().saturating_sub(self.model.graph.variables.len());
            self.state.advance_on_host(&outputs.split_off(own));
        }
        Ok(outputs)
    }

    /// Draws the outputs to their targets, and keeps the carried outputs for the next run.
    fn last_step(&mut self) -> Result<()> {
        let (targets, mapping) = (self.targets(), self.mapping());
        let executable = self.runner.loaded()?;
        executable.draw(&targets, mapping.as_ref())?;
        if executable.plan.boundary.is_some() { Ok(()) } else { self.state.advance(executable) }
    }

    /// Issues the rest of the run, and gives its outputs if they have arrived. It never waits for the GPU.
    pub fn poll(&mut self) -> Result<Option<Vec<Tensor>>> {
        self.collect(false)
    }

    /// Issues the rest of the run, and waits for its outputs.
    pub fn wait(&mut self) -> Result<Vec<Tensor>> {
        Ok(self.collect(true)?.unwrap_or_default())
    }

    fn collect(&mut self, waits: bool) -> Result<Option<Vec<Tensor>>> {
        self.enter(|network| {
            let progress = network.step_first_stage(usize::MAX)?;
            let outputs = if network.has_later_stages() {
                network.finish_stages(waits)?
            } else {
                let executable = network.runner.loaded()?;
                if !waits {
                    executable.request_outputs()?;
                }
                let outputs = (waits || executable.has_outputs()).then(|| executable.outputs()).transpose()?;
                if outputs.is_some() && network.repeat_if_out_of_range()? {
                    return network.collect(waits);
                }
                outputs
            };
            network.progress = outputs.is_none().then_some(progress);
            Ok(outputs)
        })
    }

    /// Issues every pass again on the last inputs, with no upload, read-back or host step.
    ///
    /// It is for glownet's own benchmarks, and is not part of the API.
    #[doc(hidden)]
    pub fn replay(&mut self) -> Result<()> {
        self.check_not_mid_run()?;
        self.enter(|network| {
            let later = network.stages.runners().filter_map(|runner| runner.executable.as_mut());
            let mut executables = [network.runner.loaded()?].into_iter().chain(later);
            executables.try_for_each(|executable| executable.issue(0..executable.plan.passes.len()))
        })
    }

    /// Fails while a run is partly issued, since issuing other passes would overwrite textures that it still reads.
    fn check_not_mid_run(&self) -> Result<()> {
        if self.progress.is_some_and(|progress| progress.done < progress.total) {
            bail!(InvalidInput, "a run is under way; finish it first");
        }
        Ok(())
    }
}

impl std::fmt::Debug for Network {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Network").field("backend", &self.backend()).field("model", &self.model).finish_non_exhaustive()
    }
}
