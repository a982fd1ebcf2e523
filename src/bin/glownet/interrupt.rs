//! Ctrl-C, `kill` and a terminal that closes, after which no ffmpeg runs on and no unfinished file stays.

use std::io;
use std::process;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::{ffmpeg, output};

const CHECK_EVERY: Duration = Duration::from_millis(50);

/// The signal that has come, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// A thread of its own does the watching, since the main one can be in the driver for minutes.
pub fn watch() -> io::Result<()> {
    let watch_for = |signal: i32| signal_hook::flag::register_usize(signal, SIGNAL.clone(), signal as usize);
    watch_for(SIGINT)?;
    watch_for(SIGTERM)?;
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGHUP, SIGQUIT, SIGXFSZ};
        watch_for(SIGQUIT)?;
        // `nohup` has a program ignore SIGHUP, and takes its output off the terminal.
        if !is_ignored(SIGHUP).unwrap_or(!io::IsTerminal::is_terminal(&io::stderr())) {
            watch_for(SIGHUP)?;
        }
        // With a handler installed, writing past the limit on file size is an ordinary error rather than fatal.
        if is_ignored(SIGXFSZ) != Some(true) {
            signal_hook::flag::register(SIGXFSZ, Arc::default())?;
        }
    }
    thread::spawn(|| {
        loop {
            thread::sleep(CHECK_EVERY);
            end_if_signalled();
        }
    });
    Ok(())
}

/// Whether this process inherited a signal as ignored. Without `unsafe`, that can be found out only on Linux.
#[cfg(unix)]
fn is_ignored(signal: i32) -> Option<bool> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    Some(u64::from_str_radix(mask.trim(), 16).ok()? >> (signal - 1) & 1 == 1)
}

pub fn end_if_signalled() {
    let signal = SIGNAL.load(Ordering::SeqCst) as i32;
    if signal == 0 {
        return;
    }
    // ffmpeg is killed first, since it has one of the temporary files open.
    let _no_more_processes = ffmpeg::kill_all();
    let _no_more_drafts = output::remove_drafts();
    // Dying of the signal, and not exiting, is what stops a shell's loop too.
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    process::exit(128 + signal);
}
