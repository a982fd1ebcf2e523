//! Finds the fastest variant of one layer, by timing each against the best so far.

use std::rc::Rc;
use std::time::Duration;

use super::tuned_layer::{TunedLayer, VariantId};
use crate::base::error::{Error, Result};
use crate::base::tensor::Tensor;
use crate::compile::Choices;
use crate::gl::{Executable, Gl, Resources};
use crate::graph::Graph;
use crate::plan::{InputSpec, Plan, Request};
use crate::runtime::network::profile::time;
use crate::target::{Precision, Target};

/// A variant must beat the best so far by this factor, which is about the noise of the timing.
const MARGIN: f32 = 0.97;
/// A variant that takes this many times as long as the best is not timed again.
const GIVE_UP_RATIO: u32 = 2;

/// How many times each of two trials is timed.
const ROUNDS: usize = 2;

/// The outcome of one piece of tuning work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    Worked,
    /// Nothing could be done until the compiler finishes.
    AwaitsCompiler,
}

/// One variant, ready to run by itself.
struct Trial {
    variant: VariantId,
    executable: Executable,
}

/// What a trial is made from.
pub(super) struct TrialContext<'a> {
    pub gl: &'a Rc<Gl>,
    pub graph: &'a Graph,
    pub input_specs: &'a [InputSpec],
    pub request: &'a Request,
    pub target: Target,
    pub choices: &'a Choices,
    pub resources: &'a mut Resources,
}

impl TrialContext<'_> {
    /// Starts the compiler without waiting for it.
    fn load(&mut self, layer: &TunedLayer, variant: VariantId) -> Result<Trial> {
        let (io, kernel) = ((self.input_specs, self.request), layer.kernel(variant));
        let plan = Plan::for_benchmark(self.graph, io, self.target, self.choices, (layer.first_use, kernel))?;
        let executable = Executable::new(self.gl, plan, self.resources, self.choices.cache.as_ref())?;
        Ok(Trial { variant, executable })
    }
}

/// The default variant runs first, to give the expected result. Then the best so far is loaded, if that is another
/// variant, and then each untried one.
#[derive(Default)]
pub(super) struct VariantSearch {
    /// A sample of the default's result.
    expected: Option<Tensor>,
    fastest: Option<Executable>,
    /// The variant that is compiling, and runs next.
    loading: Option<Trial>,
}

impl VariantSearch {
    pub fn fastest(&self) -> Option<&Executable> {
        self.fastest.as_ref()
    }

    /// Loads a variant, or runs the one that was loaded.
    pub fn advance(&mut self, context: &mut TrialContext, layer: &mut TunedLayer) -> Result<Step> {
        if self.loading.as_ref().is_some_and(|trial| !trial.executable.is_compiled()) {
            return self.keep_gpu_busy(context.gl);
        }
        let variant = self.next_variant(layer);
        let outcome = match self.loading.take() {
            Some(trial) => self.check_and_time(context, layer, trial),
            None => context.load(layer, variant).map(|trial| self.loading = Some(trial)),
        };
        match outcome {
            Err(error @ (Error::Shader(_) | Error::Gl(_) | Error::TooLarge(_))) => {
                log::info!("tuning passes over {:?}: {error}", layer.kernel(variant));
                context.resources.keep_only_linked_programs();
                self.skip(layer, variant);
            }
            outcome => outcome?,
        }
        Ok(Step::Worked)
    }

    /// Runs the best variant while another compiles. An idle GPU slows its core clock severalfold, but not its memory,
    /// which would favour the wrong variants.
    fn keep_gpu_busy(&mut self, gl: &Gl) -> Result<Step> {
        let Some(fastest) = &mut self.fastest else { return Ok(Step::AwaitsCompiler) };
        fastest.issue(0..fastest.plan.passes.len())?;
        gl.wait_idle();
        Ok(Step::Worked)
    }

    fn next_variant(&self, layer: &TunedLayer) -> VariantId {
        if let Some(trial) = &self.loading {
            trial.variant
        } else if self.expected.is_none() {
            VariantId::DEFAULT
        } else if self.fastest.is_none() {
            layer.best()
        } else {
            layer.first_untried()
        }
    }

    fn skip(&mut self, layer: &mut TunedLayer, variant: VariantId) {
        if variant == VariantId::DEFAULT {
            // Without the default's result, no other variant can be checked.
            layer.mark_all_tried();
        } else if variant == layer.best() {
            layer.set_best(VariantId::DEFAULT);
            self.expected = None;
        } else {
            layer.mark_one_tried();
        }
    }

    /// Runs a compiled variant, and times it if its result agrees with the default's.
    fn check_and_time(&mut self, context: &TrialContext, layer: &mut TunedLayer, mut trial: Trial) -> Result<()> {
        let executable = &mut trial.executable;
        if let Some(refusal) = executable.refusal()? {
            return Err(refusal.error);
        }
        executable.issue(0..executable.plan.passes.len())?;
        let result = executable.outputs()?.pop();
        context.gl.check("tuning")?;
        match (&self.expected, &result) {
            (Some(expected), Some(result)) if !agree(expected, result, context.target.precision) => {
                log::warn!(
                    "tuning passes over {:?}: its result differs from the default's",
                    layer.kernel(trial.variant)
                );
                self.skip(layer, trial.variant);
                return Ok(());
            }
            (Some(_), Some(_)) => {}
            _ => self.expected = result,
        }
        self.keep_if_faster(context.gl, layer, trial)
    }

    /// Keeps a trial whose result is right, if it is the fastest so far.
    fn keep_if_faster(&mut self, gl: &Gl, layer: &mut TunedLayer, mut trial: Trial) -> Result<()> {
        let Some(fastest) = &mut self.fastest else {
            self.fastest = (trial.variant == layer.best()).then_some(trial.executable);
            return Ok(());
        };
        let times = time_alternately(gl, fastest, &mut trial.executable)?;
        log::debug!(
            "{:?}: {:?} takes {:?}, and the best so far {:?}",
            layer.first_use.problem,
            layer.kernel(trial.variant),
            times.candidate,
            times.fastest
        );
        if times.candidate < times.fastest.mul_f32(MARGIN) {
            layer.set_best(trial.variant);
            self.fastest = Some(trial.executable);
        }
        layer.mark_one_tried();
        Ok(())
    }
}

/// The shortest time that each took.
struct Times {
    fastest: Duration,
    candidate: Duration,
}

/// Times the two alternately, so that both see the same clock speed: a phone slows down as it warms.
fn time_alternately(gl: &Gl, fastest: &mut Executable, candidate: &mut Executable) -> Result<Times> {
    let mut least = Times { fastest: Duration::MAX, candidate: Duration::MAX };
    for _ in 0..ROUNDS {
        least.fastest = least.fastest.min(time_passes_on_trial(gl, fastest)?);
        least.candidate = least.candidate.min(time_passes_on_trial(gl, candidate)?);
        if least.candidate > GIVE_UP_RATIO * least.fastest {
            break;
        }
    }
    gl.check("tuning")?;
    Ok(least)
}

fn time_passes_on_trial(gl: &Gl, executable: &mut Executable) -> Result<Duration> {
    let passes = &executable.plan.passes;
    let on_trial: Vec<usize> = (0..passes.len()).filter(|&pass| passes[pass].is_timed()).collect();
    time(gl, executable, &on_trial)
}

/// Whether no element differs by more than rounding can explain, relative to the largest magnitude.
fn agree(expected: &Tensor, result: &Tensor, precision: Precision) -> bool {
    let tolerance = match precision {
        Precision::F32 => 1e-4,
        Precision::F16 => 2e-3,
        Precision::Fast => 2e-2,
    };
    let largest =
        expected.values().filter(|value| value.is_finite()).fold(0.0, |largest, value| value.abs().max(largest));
    let is_close = |(a, b): (f64, f64)| (a - b).abs() <= tolerance * largest || !(a.is_finite() || b.is_finite());
    expected.values().zip(result.values()).all(is_close)
}
