//! The log.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use glownet_bindings::{LogSink, set_log_sink};
use log::{Level, LevelFilter};

use crate::pointers::choice;
use crate::status::{GlownetStatus, c_string, guard};

/// How serious a message of the log is.
#[repr(C)]
pub enum GlownetLogLevel {
    Error = 0,
    /// glownet carries on, but less well: with slower shaders because the driver refused the first choice, for example.
    Warning,
    Info,
    Debug,
    /// It includes the source of every shader.
    Trace,
}

/// Receives a message in UTF-8, which lasts until this returns. `level` is a `GlownetLogLevel`. It is called during a
/// call to glownet, on that call's thread, and must call neither glownet nor OpenGL.
pub type GlownetLog = Option<unsafe extern "C" fn(level: u32, message: *const c_char, user: *mut c_void)>;

fn level_number(level: Level) -> u32 {
    let level = match level {
        Level::Error => GlownetLogLevel::Error,
        Level::Warn => GlownetLogLevel::Warning,
        Level::Info => GlownetLogLevel::Info,
        Level::Debug => GlownetLogLevel::Debug,
        Level::Trace => GlownetLogLevel::Trace,
    };
    level as u32
}

/// Sends the log of the whole process to `receiver`: the messages of `level`, which is a `GlownetLogLevel`, and all
/// more serious ones. A null receiver turns the log off, as it is at the start. `user` is kept and passed to the
/// receiver. It must stay valid until the receiver has been replaced and the calls then under way on other threads have
/// returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_set_log(level: u32, receiver: GlownetLog, user: *mut c_void) -> GlownetStatus {
    guard(|| {
        let levels = [LevelFilter::Error, LevelFilter::Warn, LevelFilter::Info, LevelFilter::Debug, LevelFilter::Trace];
        // A closure that holds a pointer cannot be shared between threads, so it holds the address as a number.
        let user = user.expose_provenance();
        let sink = receiver.map(|receiver| -> LogSink {
            Arc::new(move |level, message| unsafe {
                receiver(level_number(level), c_string(message).as_ptr(), std::ptr::with_exposed_provenance_mut(user))
            })
        });
        set_log_sink(choice(level, &levels, "log level")?, sink);
        Ok(())
    })
}
