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

/// Has this process end without running the exit handlers that it has inherited. NVIDIA's waits for a thread that a
/// forked process lacks. Python's own handlers have run by then.
pub fn skip_exit_handlers() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use std::ffi::{c_int, c_void};

        unsafe extern "C" {
            /// Unlike `atexit`, it passes the exit status on. The handler that is added last runs first.
            fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
            fn fflush(stream: *mut c_void) -> c_int;
            fn _exit(status: c_int) -> !;
        }

        extern "C" fn end(status: c_int, _: *mut c_void) {
            // SAFETY: a null stream stands for all of them.
            unsafe {
                fflush(std::ptr::null_mut());
                _exit(status)
            }
        }

        // SAFETY: Python never unloads an extension, so the handler stays valid.
        unsafe { on_exit(end, std::ptr::null_mut()) };
    }
}
