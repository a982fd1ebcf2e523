//! Headless OpenGL contexts, for programs that have no context of their own. There is a file for each platform.
#![allow(unsafe_code)]

#[cfg(not(target_os = "macos"))]
mod common;
#[cfg_attr(target_os = "macos", path = "cgl.rs")]
#[cfg_attr(windows, path = "wgl.rs")]
#[cfg_attr(not(any(target_os = "macos", windows)), path = "egl.rs")]
mod platform;

pub(crate) use platform::Headless;

use crate::Api;
use crate::base::error::{Error, Result};
use crate::gl::driver_lock::DriverLock;

/// Makes a context on the best device, and leaves it current.
pub(crate) fn open(api: Api) -> Result<(Headless, glow::Context)> {
    // Drivers do not all survive being started from two threads at once.
    let _lock = DriverLock::take();
    let headless = Headless::open(api).map_err(|cause| {
        let wanted = if api == Api::Gles { "OpenGL ES 3.0" } else { "OpenGL 3.3" };
        Error::Context(format!("no {wanted} context could be made ({cause}). {}", platform::ADVICE))
    })?;
    // SAFETY: the context is current, and the functions are its own.
    let gl = unsafe { glow::Context::from_loader_function_cstr(|name| headless.address(name)) };
    Ok((headless, gl))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use glow::HasContext;

    use super::*;

    #[test]
    fn contexts_of_both_kinds_alternate_on_many_threads() {
        let alternate = || {
            let contexts = [Api::Gles, Api::Gl].map(|api| (api, open(api).unwrap()));
            for (api, (headless, gl)) in contexts.iter().cycle().take(6) {
                headless.make_current().unwrap();
                let version = unsafe { gl.get_parameter_string(glow::VERSION) };
                assert_eq!(version.starts_with("OpenGL ES"), *api == Api::Gles, "{version}");
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(alternate);
            }
        });
    }
}
