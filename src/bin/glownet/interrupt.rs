//! Ctrl-C and `kill`, after which no ffmpeg runs on and no unfinished file stays.

use std::io;
use std::process;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::output;
use crate::video::ffmpeg;

const CHECK_EVERY: Duration = Duration::from_millis(50);

/// The signal that has come, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// A thread of its own does the watching, since the main one can be in the driver for minutes.
pub fn watch() -> io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(signal, SIGNAL.clone(), signal as usize)?;
    }
    thread::spawn(|| {
        loop {
            thread::sleep(CHECK_EVERY);
            end_if_signalled();
        }
    });
    Ok(())
}

pub fn end_if_signalled() {
    let signal = SIGNAL.load(Ordering::SeqCst) as i32;
    if signal == 0 {
        return;
    }
    // In this order, since ffmpeg has a draft open.
    let _no_more_processes = ffmpeg::kill_all();
    let _no_more_drafts = output::remove_drafts();
    // Dying of the signal, and not exiting, is what stops a shell's loop too.
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    process::exit(128 + signal);
}
