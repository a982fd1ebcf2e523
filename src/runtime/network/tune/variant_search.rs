//! The variants of one layer, each against the best so far.

use std::rc::Rc;
use std::time::Duration;

use super::tuned_layer::{Entry, VariantId};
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
/// One that takes this many times as long at first is not timed again.
const HOPELESS: u32 = 2;

/// How many times each of two trials is timed.
const ROUNDS: usize = 2;

/// What came of a call to go on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    Worked,
    /// There was nothing else to do.
    AwaitsCompiler,
}

/// One variant, ready to run by itself.
struct Trial {
    variant: VariantId,
    executable: Executable,
}

/// What a trial is made from.
pub(super) struct Ground<'a> {
    pub gl: &'a Rc<Gl>,
    pub graph: &'a Graph,
    pub input_specs: &'a [InputSpec],
    pub request: &'a Request,
    pub target: Target,
    pub choices: &'a Choices,
    pub resources: &'a mut Resources,
}

impl Ground<'_> {
    /// Starts the compiler without waiting for it.
    fn load(&mut self, entry: &Entry, variant: VariantId) -> Result<Trial> {
        let (io, kernel) = ((self.input_specs, self.request), entry.kernel(variant));
        let plan = Plan::trial(self.graph, io, self.target, self.choices, (entry.site, kernel))?;
        let executable = Executable::new(self.gl, plan, self.resources, self.choices.cache.as_ref())?;
        Ok(Trial { variant, executable })
    }
}

/// The default is loaded first, for its result. Then comes the best so far, if that is another, and then each untried one.
#[derive(Default)]
pub(super) struct VariantSearch {
    /// A sample of the default's result.
    expected: Option<Tensor>,
    champion: Option<Executable>,
    /// The next to be run.
    loading: Option<Trial>,
}

impl VariantSearch {
    pub fn champion(&self) -> Option<&Executable> {
        self.champion.as_ref()
    }

    /// Loads a variant, or runs the one that was loaded.
    pub fn advance(&mut self, ground: &mut Ground, entry: &mut Entry) -> Result<Step> {
        if self.loading.as_ref().is_some_and(|trial| !trial.executable.is_compiled()) {
            return self.keep_gpu_busy(ground.gl);
        }
        let variant = self.variant_in_turn(entry);
        let outcome = match self.loading.take() {
            Some(trial) => self.judge(ground, entry, trial),
            None => ground.load(entry, variant).map(|trial| self.loading = Some(trial)),
        };
        match outcome {
            Err(error @ (Error::Shader(_) | Error::Gl(_) | Error::TooLarge(_))) => {
                log::info!("tuning passes over {:?}: {error}", entry.kernel(variant));
                ground.resources.keep_only_linked_programs();
                self.pass_over(entry, variant);
            }
            outcome => outcome?,
        }
        Ok(Step::Worked)
    }

    /// An idle GPU slows its clock severalfold, but not its memory, which would favour the wrong variants.
    fn keep_gpu_busy(&mut self, gl: &Gl) -> Result<Step> {
        let Some(champion) = &mut self.champion else { return Ok(Step::AwaitsCompiler) };
        champion.issue(0..champion.plan.passes.len())?;
        gl.wait_idle();
        Ok(Step::Worked)
    }

    fn variant_in_turn(&self, entry: &Entry) -> VariantId {
        if let Some(trial) = &self.loading {
            trial.variant
        } else if self.expected.is_none() {
            VariantId::DEFAULT
        } else if self.champion.is_none() {
            entry.best()
        } else {
            entry.first_untried()
        }
    }

    fn pass_over(&mut self, entry: &mut Entry, variant: VariantId) {
        if variant == VariantId::DEFAULT {
            // There is nothing to hold the others against.
            entry.mark_all_tried();
        } else if variant == entry.best() {
            entry.set_best(VariantId::DEFAULT);
            self.expected = None;
        } else {
            entry.mark_one_tried();
        }
    }

    fn judge(&mut self, ground: &Ground, entry: &mut Entry, mut trial: Trial) -> Result<()> {
        let executable = &mut trial.executable;
        if let Some(refusal) = executable.refusal()? {
            return Err(refusal.error);
        }
        executable.issue(0..executable.plan.passes.len())?;
        let result = executable.outputs()?.pop();
        ground.gl.check("tuning")?;
        match (&self.expected, &result) {
            (Some(expected), Some(result)) if !agree(expected, result, ground.target.precision) => {
                log::warn!(
                    "tuning passes over {:?}: its result differs from the default's",
                    entry.kernel(trial.variant)
                );
                self.pass_over(entry, trial.variant);
                return Ok(());
            }
            (Some(_), Some(_)) => {}
            _ => self.expected = result,
        }
        self.challenge(ground.gl, entry, trial)
    }

    /// Keeps a trial whose result is right, if it is the fastest so far.
    fn challenge(&mut self, gl: &Gl, entry: &mut Entry, mut trial: Trial) -> Result<()> {
        let Some(champion) = &mut self.champion else {
            self.champion = (trial.variant == entry.best()).then_some(trial.executable);
            return Ok(());
        };
        let times = race(gl, champion, &mut trial.executable)?;
        log::debug!(
            "{:?}: {:?} takes {:?}, and the best so far {:?}",
            entry.site.problem,
            entry.kernel(trial.variant),
            times.challenger,
            times.champion
        );
        if times.challenger < times.champion.mul_f32(MARGIN) {
            entry.set_best(trial.variant);
            self.champion = Some(trial.executable);
        }
        entry.mark_one_tried();
        Ok(())
    }
}

/// The least that each took.
struct Times {
    champion: Duration,
    challenger: Duration,
}

/// The two take turns, so that both meet the same clock: a phone slows down as it warms.
fn race(gl: &Gl, champion: &mut Executable, challenger: &mut Executable) -> Result<Times> {
    let mut least = Times { champion: Duration::MAX, challenger: Duration::MAX };
    for _ in 0..ROUNDS {
        least.champion = least.champion.min(time_passes_on_trial(gl, champion)?);
        least.challenger = least.challenger.min(time_passes_on_trial(gl, challenger)?);
        if least.challenger > HOPELESS * least.champion {
            break;
        }
    }
    gl.check("tuning")?;
    Ok(least)
}

fn time_passes_on_trial(gl: &Gl, executable: &mut Executable) -> Result<Duration> {
    let passes = &executable.plan.passes;
    let on_trial: Vec<usize> = (0..passes.len()).filter(|&pass| passes[pass].is_on_trial()).collect();
    time(gl, executable, &on_trial)
}

/// Whether no element differs by more than rounding can explain, as a share of the largest.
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
