//! Measures the time of a plan's passes, for profiling and tuning.

use std::time::{Duration, Instant};

use super::Network;
use crate::base::error::Result;
use crate::gl::{Executable, Gl};

/// Passes are repeated in bursts of about this long, so that the cost of waiting for the GPU counts for little.
const BURST: Duration = Duration::from_millis(1);

/// The time of some passes, the best of a few bursts.
pub(super) fn time(gl: &Gl, executable: &mut Executable, passes: &[usize]) -> Result<Duration> {
    let mut burst = |repeats: u32| -> Result<Duration> {
        gl.wait_idle();
        let start = Instant::now();
        for &pass in (0..repeats).flat_map(|_| passes) {
            executable.issue(pass..pass + 1)?;
            executable.keep_draws_apart();
        }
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

impl Network {
    /// Times each pass by itself on the last run's inputs, and returns a description and a time for each.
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
