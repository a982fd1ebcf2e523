//! The OpenGL context that networks run on.

use std::rc::Rc;

use super::{DeviceInfo, Gl};
use crate::base::error::Result;
#[cfg(feature = "headless")]
use crate::target::Api;
use crate::target::Limits;

/// An OpenGL context. Clones share it, and it stays on the thread that made it.
///
/// Neither it nor a [`Network`](crate::Network) can be sent to another thread:
///
/// ```compile_fail,E0277
/// fn on_another_thread(device: glownet::Device) {
///     std::thread::spawn(move || drop(device));
/// }
/// ```
#[derive(Clone)]
pub struct Device {
    pub(crate) gl: Rc<Gl>,
}

impl Device {
    /// Makes a context with no window: on a real GPU if there is one, or else on a software driver. It is OpenGL ES
    /// where the platform has that, and otherwise desktop OpenGL.
    ///
    /// Using or dropping anything made on this device makes its context current on the thread, and leaves it current.
    ///
    /// ```
    /// let device = glownet::Device::headless()?;
    /// println!("{}, with textures up to {}", device.info().renderer, device.limits().texture_size);
    /// # Ok::<(), glownet::Error>(())
    /// ```
    #[cfg(feature = "headless")]
    pub fn headless() -> Result<Self> {
        Self::headless_with(Api::Gles).or_else(|error| Self::headless_with(Api::Gl).map_err(|_| error))
    }

    /// Like [`Self::headless`], but only for the given API.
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

    /// Sets whether each call saves and restores the application's OpenGL state. It does by default.
    ///
    /// Results are the same either way. Without saving, a call unbinds every binding that it used, leaves its own
    /// viewport and scissor box set, and leaves blending and tests off and pixel-store values at their defaults.
    /// Transform feedback must then not be active.
    pub fn set_state_saving(&self, saves: bool) {
        self.gl.set_state_saving(saves);
    }

    /// Marks the context as lost. Call it when the window system reports the loss, as it does on Android.
    ///
    /// From then on its networks give [`Error::ContextLost`](crate::Error::ContextLost), and dropping them calls no
    /// OpenGL function, so that they cannot delete a new context's objects.
    pub fn mark_lost(&self) {
        self.gl.mark_lost();
    }

    /// Whether the driver has reported the context lost, or [`Self::mark_lost`] was called.
    pub fn is_lost(&self) -> bool {
        self.gl.is_lost()
    }

    /// Waits until the GPU has finished all commands issued so far (`glFinish`).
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
