//! Passes the library's log to Python's. Messages wait in a queue, since a device's thread must never take the GIL.

use std::sync::{Arc, Mutex, PoisonError};

use log::{Level, LevelFilter};
use pyo3::prelude::*;

static QUEUE: Mutex<Vec<(Level, String)>> = Mutex::new(Vec::new());

/// Python's numbers for the levels.
const LEVELS: [(Level, u32); 5] =
    [(Level::Trace, 5), (Level::Debug, 10), (Level::Info, 20), (Level::Warn, 30), (Level::Error, 40)];

#[pyfunction]
pub fn set_log_level(least: u32) {
    let level = LEVELS.iter().find(|(_, number)| *number >= least);
    let sink =
        |level, message: &str| QUEUE.lock().unwrap_or_else(PoisonError::into_inner).push((level, message.into()));
    glownet_bindings::set_log_sink(
        level.map_or(LevelFilter::Off, |level| level.0.to_level_filter()),
        Some(Arc::new(sink)),
    );
}

pub fn flush(py: Python) -> PyResult<()> {
    let messages = std::mem::take(&mut *QUEUE.lock().unwrap_or_else(PoisonError::into_inner));
    for (level, message) in messages {
        let number = LEVELS.iter().find(|(own, _)| *own == level).map(|(_, number)| number);
        py.import("logging")?.call_method1("getLogger", ("glownet",))?.call_method1("log", (number, "%s", message))?;
    }
    Ok(())
}
