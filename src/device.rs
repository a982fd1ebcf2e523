//! The OpenGL context that networks run on.

use std::rc::Rc;

#[cfg(feature = "headless")]
use crate::api::Api;
use crate::error::Result;
use crate::gl::{DeviceInfo, Gl};
use crate::limits::Limits;

/// An OpenGL context. Clones share it, and it stays on the thread that made it.
#[derive(Clone)]
pub struct Device {
    pub(crate) gl: Rc<Gl>,
}

impl Device {
    /// A context of its own, with no window: on a real GPU if there is one, or else on a software driver.
    /// It is OpenGL ES where the platform has that.
    #[cfg(feature = "headless")]
    pub fn headless() -> Result<Self> {
        Self::headless_with(Api::Gles).or_else(|error| Self::headless_with(Api::Gl).map_err(|_| error))
    }

    /// [`Self::headless`] for one kind of OpenGL.
    #[cfg(feature = "headless")]
    pub fn headless_with(api: Api) -> Result<Self> {
        Ok(Self { gl: Gl::headless(api)? })
    }

    /// The driver's names and version.
    pub fn info(&self) -> &DeviceInfo {
        &self.gl.capabilities.info
    }

    /// What the context can do.
    pub fn limits(&self) -> &Limits {
        &self.gl.capabilities.limits
    }

    /// Waits until the GPU has done all that it was given (`glFinish`).
    pub fn finish(&self) -> Result<()> {
        self.gl.enter(|| {
            self.gl.wait_idle();
            Ok(())
        })
    }
}

impl std::fmt::Debug for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("Device").field(self.info()).finish()
    }
}
