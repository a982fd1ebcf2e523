//! What textures in and out, with the host's state saved, add to a run whose data stays on the GPU.
//!
//! `cargo bench --bench texture_overhead -- [MODEL] [--size 1280x720] [--frames 10000]`
#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
#[allow(dead_code)]
#[path = "../tests/suite/driver_lock.rs"]
mod driver_lock;
#[cfg(target_os = "linux")]
#[allow(dead_code)]
#[path = "../tests/suite/embedding/faults.rs"]
mod faults;
#[cfg(target_os = "linux")]
#[allow(dead_code)]
#[path = "../tests/suite/embedding/host.rs"]
mod host;
#[cfg(target_os = "linux")]
#[path = "texture_overhead/measure.rs"]
mod measure;
#[cfg(target_os = "linux")]
#[allow(dead_code)]
#[path = "../tests/suite/embedding/spy.rs"]
mod spy;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    #[cfg(target_os = "linux")]
    return measure::main();
    #[cfg(not(target_os = "linux"))]
    Err("this benchmark makes its context with EGL, on Linux".into())
}
