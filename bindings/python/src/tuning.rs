//! Tunes in short spells, so that the caller hears of the progress and can interrupt.

use std::time::{Duration, Instant};

use glownet::{Progress, Result};

use crate::error::invalid;
use crate::objects::Report;

const SPELL: Duration = Duration::from_millis(250);

/// Calls `tune_for` until all is tuned or the time is up, and returns whether all is.
pub fn tune(
    seconds: Option<f64>,
    report: Report,
    mut tune_for: impl FnMut(Duration) -> Result<Progress>,
) -> Result<bool> {
    let budget = seconds.map_or(Ok(Duration::MAX), Duration::try_from_secs_f64);
    let (start, budget) = (Instant::now(), budget.map_err(|_| invalid("seconds must be finite and not negative"))?);
    loop {
        let progress = tune_for(budget.saturating_sub(start.elapsed()).min(SPELL))?;
        let is_done = progress.done == progress.total;
        if !report(Some(progress)) || is_done || start.elapsed() >= budget {
            return Ok(is_done);
        }
    }
}
