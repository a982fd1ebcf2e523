//! The tuner, which times each layer's kernel variants on this device and picks the fastest, a little at a time.

mod tuned_layer;
mod variant_search;

use std::time::{Duration, Instant};

use tuned_layer::TunedLayer;
use variant_search::{Step, TrialContext, VariantSearch};

use super::runner::Runner;
use super::{Input, Network, Progress};
use crate::base::error::Result;
use crate::base::tensor::Tensor;
use crate::compile::Choices;
use crate::gl::Resources;
use crate::plan::{InputSpec, Plan};
use crate::target::Target;

/// How long to sleep before asking again whether the compiler is done.
const PAUSE: Duration = Duration::from_millis(1);

/// Tuning that is under way, for one shape of the inputs.
pub(super) struct Tuner {
    /// The plan whose layers are tuned.
    plan: Plan,
    /// The inputs with their elements, which making a plan needs but the plan does not keep.
    input_specs: Vec<InputSpec>,
    target: Target,
    /// The choices that made `plan`. The network's own change whenever it runs at another shape.
    choices: Choices,
    /// The most expensive first.
    layers: Vec<TunedLayer>,
    /// Separate from the network's, so that the programs of slower variants are neither kept nor cached.
    resources: Resources,
    /// The search for the first layer that is not yet tuned.
    search: Option<VariantSearch>,
}

impl Tuner {
    fn new(runner: &mut Runner, input_specs: Vec<InputSpec>) -> Result<Self> {
        let target = runner.fallback_policy.target;
        let plan = Plan::new(&runner.graph, &input_specs, &runner.request, target, &mut runner.choices)?;
        let choices = runner.choices.clone();
        let layers = TunedLayer::list(&choices, &target);
        let resources = runner.resources.borrow().with_the_same_programs();
        Ok(Self { plan, input_specs, target, choices, layers, resources, search: None })
    }

    fn is_for(&self, runner: &Runner, input_specs: &[InputSpec]) -> bool {
        self.plan.fits(input_specs)
            && self.target == runner.fallback_policy.target
            && self.choices.fallback == runner.choices.fallback
    }

    fn progress(&self) -> Progress {
        Progress {
            done: self.layers.iter().map(TunedLayer::candidates_tried).sum(),
            total: self.layers.iter().map(TunedLayer::candidates).sum(),
        }
    }

    /// Does one small piece of work, unless it would have to wait for the compiler.
    fn advance(&mut self, network: &mut Network) -> Result<Step> {
        let Some(layer) = self.layers.iter_mut().find(|layer| !layer.is_tuned()) else { return Ok(Step::Worked) };
        let runner = &mut network.runner;
        let mut context = TrialContext {
            gl: &network.gl,
            graph: &runner.graph,
            input_specs: &self.input_specs,
            request: &self.plan.request,
            target: self.target,
            choices: &self.choices,
            resources: &mut self.resources,
        };
        let before = layer.tuning_state;
        let search = self.search.get_or_insert_default();
        let step = search.advance(&mut context, layer)?;
        if layer.tuning_state != before {
            runner.choices.record(&layer.first_use.problem, &layer.variants, &self.target, layer.tuning_state);
        }
        if layer.tuning_state.best != before.best {
            if let Some(fastest) = search.fastest() {
                fastest.share_trial_programs(&mut runner.resources.borrow_mut());
            }
            runner.outdate_plans();
        }
        if layer.is_tuned() {
            self.search = None;
        }
        Ok(step)
    }
}

impl Network {
    /// Calls [`Self::tune_for`] until tuning is done, which can take minutes. A run that is under way is abandoned.
    pub fn tune(&mut self, inputs: &[Tensor]) -> Result<()> {
        self.abandon_run();
        self.request_output_modes(&self.default_outputs(), &[])?;
        self.tune_for(&inputs.iter().map(Input::Tensor).collect::<Vec<_>>(), Duration::MAX).map(drop)
    }

    /// Spends about `budget` on timing kernel variants on this device, for the most expensive layers first. Later runs
    /// use the fastest variants found so far. Call it again, between frames for instance, until `done` equals `total`.
    ///
    /// Only the inputs' sizes matter: no texture is read, and a run that is under way is not disturbed. Each call does
    /// at least one piece of work and finishes what it has begun, so it can overrun by one compilation or a few runs of
    /// a layer. A variant is skipped if the driver refuses it, or if its result differs from the default's.
    ///
    /// With [`Options::cache`](crate::Options::cache), later networks use these choices automatically, and their tuning
    /// continues from where this stopped.
    ///
    /// ```
    /// # use glownet::{Device, Input, Model, Network, Options, Tensor};
    /// # let (device, model) = (Device::headless()?, Model::open("examples/styles/starry.onnx")?);
    /// # let picture = Tensor::from_f32(&[1, 3, 16, 24], vec![128.0; 3 * 16 * 24])?;
    /// let mut network = Network::new(&device, &model, Options::default())?;
    /// let tuning = network.tune_for(&[Input::Tensor(&picture)], std::time::Duration::from_millis(4))?;
    /// println!("{} of {} variants have been tried", tuning.done, tuning.total);
    /// # Ok::<(), glownet::Error>(())
    /// ```
    pub fn tune_for(&mut self, inputs: &[Input], budget: Duration) -> Result<Progress> {
        let (start, input_specs) = (Instant::now(), self.input_specs(&self.resolve_inputs(inputs)?)?);
        self.enter(|network| {
            // After a failure the tuner is dropped, and the next call continues from the recorded tuning states.
            let mut tuner = match network.tuner.take().filter(|tuner| tuner.is_for(&network.runner, &input_specs)) {
                Some(tuner) => tuner,
                None => Tuner::new(&mut network.runner, input_specs)?,
            };
            let progress = loop {
                let step = tuner.advance(network)?;
                let progress = tuner.progress();
                if progress.done == progress.total || start.elapsed().saturating_add(PAUSE) > budget {
                    break progress;
                }
                if step == Step::AwaitsCompiler {
                    std::thread::sleep(PAUSE);
                }
            };
            if progress.done == progress.total {
                tuner.resources = Resources::default();
            }
            network.tuner = Some(tuner);
            Ok(progress)
        })
    }
}
