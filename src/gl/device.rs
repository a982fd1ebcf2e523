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
    /// A context of its own, with no window: on a real GPU if there is one, or else on a software driver.
    /// It is OpenGL ES where the platform has that.
    ///
    /// Using or dropping anything on it makes its context the thread's current one, and leaves it so.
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

    /// Whether each call gives the host its OpenGL state back, which it does unless this turns that off.
    ///
    /// Results are the same either way. Without saving, a call leaves the bindings that it used empty, its own
    /// viewport and scissor box, and blending, tests and pixel-store values off. Transform feedback must then not be active.
    pub fn set_state_saving(&self, saves: bool) {
        self.gl.set_state_saving(saves);
    }

    /// Says that the context is gone, for a host that learns so from its window system, as on Android.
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
