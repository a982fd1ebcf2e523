//! Timing passes, and choosing each convolution's kernel by its time on this device.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::Network;
use super::runner::Runner;
use crate::error::Result;
use crate::gl::{Executable, Gl, Supply};
use crate::plan::conv::{Kernel, Layer};
use crate::plan::{Feed, Target};
use crate::tensor::Tensor;

/// Passes are timed in bursts of about this long, beside which the wait for the GPU counts for little.
const BURST: Duration = Duration::from_millis(1);
/// How long the GPU is kept busy before a round is timed, to bring its clock up.
const WARM_UP: Duration = Duration::from_millis(40);
/// A variant must beat the default by this factor, which is about the noise of the timing.
const MARGIN: f32 = 0.98;

/// The time of some passes, the best of a few bursts.
fn time(gl: &Gl, executable: &mut Executable, passes: &[usize]) -> Result<Duration> {
    let mut burst = |repeats: u32| -> Result<Duration> {
        gl.wait_idle();
        let start = Instant::now();
        (0..repeats).flat_map(|_| passes).try_for_each(|&pass| executable.issue(pass..pass + 1))?;
        gl.wait_idle();
        Ok(start.elapsed() / repeats)
    };
    let once = burst(1)?;
    if once > 20 * BURST {
        return Ok(once);
    }
    let repeats = (BURST.div_duration_f32(once).ceil() as u32).clamp(2, 50);
    Ok(burst(repeats)?.min(burst(repeats)?))
}

impl Runner {
    /// Each round gives every layer its next variant, so that their programs compile together.
    fn tune(&mut self, gl: &Rc<Gl>, inputs: &[Tensor], target: Target) -> Result<()> {
        let feeds: Vec<Feed> = inputs.iter().map(Feed::of).collect();
        self.load(gl, &feeds, target)?;
        let mut open: HashMap<Layer, (usize, Vec<Kernel>)> = HashMap::new();
        for (operator, layer) in
            self.choices.layers.iter().filter(|(_, layer)| !self.choices.picked.contains_key(layer))
        {
            open.insert(*layer, (*operator, layer.variants(&target)));
        }
        // A runner of its own, so that the programs that lose are neither kept nor cached.
        let mut trial = self.blank();
        trial.choices = self.choices.clone();
        trial.choices.cache = None;
        if !open.is_empty() {
            self.unload();
        }
        let mut best: HashMap<Layer, (Duration, Kernel)> = HashMap::new();
        let rounds = open.values().map(|(_, variants)| variants.len()).max().unwrap_or(0);
        // A GPU slows its clock severalfold while it waits for the compiler, so everything is compiled first.
        for (is_timed, round) in
            [false, true].into_iter().flat_map(|is_timed| (0..rounds).map(move |round| (is_timed, round)))
        {
            let tried: Vec<_> = open
                .iter()
                .filter_map(|(layer, (operator, variants))| Some((*layer, *operator, *variants.get(round)?)))
                .collect();
            trial.choices.picked.extend(tried.iter().map(|&(layer, _, kernel)| (layer, kernel)));
            trial.unload();
            let executable = trial.load(gl, &feeds, target)?;
            executable.supply(&inputs.iter().map(Supply::Tensor).collect::<Vec<_>>())?;
            let start = Instant::now();
            loop {
                executable.issue(0..executable.plan.passes.len())?;
                gl.wait_idle();
                if !is_timed || start.elapsed() > WARM_UP * if round == 0 { 20 } else { 1 } {
                    break;
                }
            }
            for (layer, operator, kernel) in tried.into_iter().filter(|_| is_timed) {
                let passes = &executable.plan.passes;
                let passes: Vec<usize> = (0..passes.len()).filter(|&pass| passes[pass].operator == operator).collect();
                let time = time(gl, executable, &passes)?;
                log::debug!("{layer:?}: {kernel:?} takes {time:?}");
                let score = if round == 0 { time.mul_f32(MARGIN) } else { time };
                if best.get(&layer).is_none_or(|(least, _)| score < *least) {
                    best.insert(layer, (score, kernel));
                }
            }
        }
        best.into_iter().for_each(|(layer, (_, kernel))| self.choices.pick(layer, kernel, &target));
        Ok(())
    }
}

impl Network {
    /// Times each variant of each convolution's kernel on this device, and uses the fastest from then on.
    ///
    /// It compiles hundreds of programs, so it can take minutes. With [`Options::cache`](crate::Options::cache) the
    /// choices are kept: later networks use them without being asked, and tuning them again takes no time.
    pub fn tune(&mut self, inputs: &[Tensor]) -> Result<()> {
        self.model.check(&inputs.iter().map(Feed::of).collect::<Vec<_>>())?;
        self.progress = None;
        self.runner.drawn.clear();
        self.enter(|network| network.runner.tune(&network.gl, inputs, network.target))
    }

    /// Runs each pass by itself on the last inputs, and gives its description and its time.
    ///
    /// The descriptions are for people to read, and can change between versions.
    ///
    /// ```
    /// # use glownet::{Device, Model, Network, Options, Tensor};
    /// # let (device, model) = (Device::headless()?, Model::open("examples/styles/starry.onnx")?);
    /// # let picture = Tensor::from_f32(&[1, 3, 16, 24], vec![128.0; 3 * 16 * 24])?;
    /// let mut network = Network::new(&device, &model, Options::default())?;
    /// network.run(&[picture])?;
    /// let slowest = network.profile()?.into_iter().max_by_key(|(_, time)| *time);
    /// println!("{slowest:?}");
    /// # Ok::<(), glownet::Error>(())
    /// ```
    pub fn profile(&mut self) -> Result<Vec<(String, Duration)>> {
        self.check_not_mid_run()?;
        self.enter(|network| {
            let executable = network.runner.loaded()?;
            let labels: Vec<String> = executable.plan.passes.iter().map(|pass| pass.label.to_string()).collect();
            labels
                .into_iter()
                .enumerate()
                .map(|(pass, label)| Ok((label, time(&network.gl, executable, &[pass])?)))
                .collect()
        })
    }
}
