//! Contexts with no window, for programs that have none of their own.
#![allow(unsafe_code)]

#[cfg_attr(target_os = "macos", path = "cgl.rs")]
#[cfg_attr(windows, path = "wgl.rs")]
#[cfg_attr(not(any(target_os = "macos", windows)), path = "egl.rs")]
mod platform;

use std::sync::{Mutex, PoisonError};

use glutin::config::{self, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{ContextApi, ContextAttributesBuilder, GlProfile, Version};
use glutin::error::ErrorKind;
use glutin::prelude::{GlDisplay, PossiblyCurrentGlContext};
use raw_window_handle::RawWindowHandle;

use crate::Api;
use crate::error::{Error, Result};

/// Owns a context, which belongs to the thread that made it.
pub(crate) struct Headless {
    context: platform::Context,
}

impl Headless {
    /// Makes a context on the best device, and leaves it current.
    pub fn new(api: Api) -> Result<(Self, glow::Context)> {
        // Drivers do not all survive being started from two threads at once.
        static STARTING: Mutex<()> = Mutex::new(());
        let _alone = STARTING.lock().unwrap_or_else(PoisonError::into_inner);
        let (context, display) = platform::open(api).map_err(|cause| {
            let wanted = if api == Api::Gles { "OpenGL ES 3.0" } else { "OpenGL 3.3" };
            Error::Context(format!("no {wanted} context could be made ({cause}). {}", platform::ADVICE))
        })?;
        // SAFETY: `open` left the context current, and the functions come from its display.
        let gl = unsafe { glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name)) };
        Ok((Self { context }, gl))
    }

    /// Makes this the thread's context. It costs little if it already is.
    pub fn make_current(&self) -> Result<()> {
        if self.context.is_current() {
            return Ok(());
        }
        self.context.make_current_surfaceless().map_err(|error| match error.error_kind() {
            ErrorKind::ContextLost => Error::ContextLost,
            _ => Error::Context(format!("the context could not be made current: {error}")),
        })
    }
}

impl Drop for Headless {
    fn drop(&mut self) {
        // A driver frees nothing while the context is current.
        if self.context.is_current() {
            let _ = self.context.make_not_current_in_place();
        }
    }
}

/// Makes a context of the newest version that the display has.
fn newest_context<D: GlDisplay>(
    display: &D,
    api: Api,
    window: Option<RawWindowHandle>,
) -> glutin::error::Result<D::NotCurrentContext> {
    let (kind, versions): (_, &[(u8, u8)]) = match api {
        Api::Gles => (config::Api::GLES3, &[(3, 2), (3, 1), (3, 0)]),
        Api::Gl => (config::Api::OPENGL, &[(4, 6), (4, 5), (4, 3), (4, 1), (3, 3)]),
    };
    let template = ConfigTemplateBuilder::new().with_api(kind).with_depth_size(0).with_stencil_size(0);
    let template = match window {
        Some(window) => template.compatible_with_native_window(window),
        None => template.with_surface_type(ConfigSurfaceTypes::empty()),
    };
    // SAFETY: the window, if there is one, outlives the context.
    let config = unsafe { display.find_configs(template.build()) }?.next().ok_or(ErrorKind::BadConfig)?;
    let mut context = Err(ErrorKind::NotFound.into());
    for &(major, minor) in versions {
        let (attributes, version) = (ContextAttributesBuilder::new(), Some(Version::new(major, minor)));
        let attributes = match api {
            Api::Gles => attributes.with_context_api(ContextApi::Gles(version)),
            Api::Gl => attributes.with_context_api(ContextApi::OpenGl(version)).with_profile(GlProfile::Core),
        };
        // SAFETY: as above, and no context is shared.
        context = context.or_else(|_| unsafe { display.create_context(&config, &attributes.build(window)) });
    }
    context
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use glow::HasContext;

    use super::*;

    #[test]
    fn contexts_of_both_kinds_alternate_on_many_threads() {
        let alternate = || {
            let contexts = [Api::Gles, Api::Gl].map(|api| (api, Headless::new(api).unwrap()));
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
