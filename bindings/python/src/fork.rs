//! A forked process has none of its parent's threads, and a driver that the parent has started hangs in it.

use std::sync::atomic::{AtomicU32, Ordering};

use glownet::{Error, Result};

/// The process that made the first device, or 0 before that.
static OWNER: AtomicU32 = AtomicU32::new(0);

pub fn has_happened() -> bool {
    ![0, std::process::id()].contains(&OWNER.load(Ordering::Relaxed))
}

/// Call this before any use of a driver.
pub fn check() -> Result<()> {
    let process = std::process::id();
    match OWNER.compare_exchange(0, process, Ordering::Relaxed, Ordering::Relaxed) {
        Err(owner) if owner != process => Err(Error::Context(
            "this process is a fork of one that had used the GPU, and OpenGL does not survive a fork. Start it with \
             multiprocessing's \"spawn\" method, or use glownet only after the fork"
                .into(),
        )),
        _ => Ok(()),
    }
}
