//! Calls on a device that the languages make in the same way.

use glownet::{Device, Error, Options, Result};

/// `Device::headless`, or an error in a build without the `headless` feature. So every build has the same functions.
pub fn headless_device() -> Result<Device> {
    #[cfg(feature = "headless")]
    return Device::headless();
    #[cfg(not(feature = "headless"))]
    Err(Error::Unsupported("this build of glownet lacks the cargo feature `headless`".into()))
}

/// Runs the device's self-test. All failures go into one error, whose message can be sent as a bug report.
pub fn self_test(device: &Device) -> Result<()> {
    let mut failures = String::new();
    for check in device.self_test(&Options::default())? {
        if let Some(failure) = check.failure {
            failures += &format!("\n{} {}: {failure}", check.backend, check.name);
        }
    }
    if failures.is_empty() {
        return Ok(());
    }
    Err(Error::Gl(format!("glownet {} fails its self-test on {device:?}{failures}", env!("CARGO_PKG_VERSION"))))
}
