//! Passes glownet's log, which goes through the `log` crate, to a function of the host language.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use log::{Level, LevelFilter, Log, Metadata, Record};

/// Receives a message with its level, on the thread that logged it.
pub type LogSink = Arc<dyn Fn(Level, &str) + Send + Sync>;

struct Logger {
    sink: Mutex<Option<LogSink>>,
}

static LOGGER: Logger = Logger { sink: Mutex::new(None) };

impl Logger {
    fn sink(&self) -> MutexGuard<'_, Option<LogSink>> {
        self.sink.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Log for Logger {
    /// Other crates are left out. The `jni` crate logs its own calls, so passing those on would never end.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("glownet")
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        // The lock is released before the sink runs, so that the sink may replace itself.
        let sink = self.sink().clone();
        if let Some(sink) = sink {
            sink(record.level(), &record.args().to_string());
        }
    }

    fn flush(&self) {}
}

/// Sends the messages of all threads to `sink`, up to `level` in detail. With no sink, they are dropped.
pub fn set_log_sink(level: LevelFilter, sink: Option<LogSink>) {
    // From the second call on this fails, because the logger is already in place.
    let _ = log::set_logger(&LOGGER);
    let previous = {
        let mut current = LOGGER.sink();
        log::set_max_level(if sink.is_some() { level } else { LevelFilter::Off });
        std::mem::replace(&mut *current, sink)
    };
    // Dropping a Java sink calls the JVM, which must not happen under the lock.
    drop(previous);
}
