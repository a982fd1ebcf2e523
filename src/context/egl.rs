//! Linux, Android and the BSDs.

use std::ffi::{CStr, c_void};
use std::sync::{LazyLock, OnceLock};

use glutin::api::egl::{context::PossiblyCurrentContext, device::Device, display::Display};
use glutin::error::{ErrorKind, Result};
use glutin::prelude::GlDisplay;
use raw_window_handle::AndroidDisplayHandle;

use super::common;
use crate::Api;

pub(super) const ADVICE: &str = "Install your GPU's driver, or Mesa, which also runs without a GPU. On Debian and \
    Ubuntu: sudo apt-get install libegl1 libegl-mesa0 libgles2 libgl1-mesa-dri";

/// An EGL device, or the default display.
struct Candidate {
    device: Option<Device>,
    /// Never closed: EGL has one display for each device, shared by the whole process.
    display: OnceLock<Result<Display>>,
}

/// Real GPUs, then software devices, then the default display.
static CANDIDATES: LazyLock<Vec<Candidate>> = LazyLock::new(|| {
    let mut devices: Vec<Device> = Device::query_devices().into_iter().flatten().collect();
    devices.sort_by_key(|device| device.extensions().contains("EGL_MESA_device_software"));
    devices.into_iter().map(Some).chain([None]).map(|device| Candidate { device, display: OnceLock::new() }).collect()
});

impl Candidate {
    fn open(&self, api: Api) -> Result<Headless> {
        // SAFETY: neither call is given a pointer to a native display.
        let display = self.display.get_or_init(|| unsafe {
            match &self.device {
                Some(device) => Display::with_device(device, None),
                // glutin's name for EGL_DEFAULT_DISPLAY, on any system.
                None => Display::new(AndroidDisplayHandle::new().into()),
            }
        });
        let display = display.clone()?;
        let context = common::newest_context(&display, api, None)?.make_current_surfaceless()?;
        Ok(Headless { context, display })
    }
}

/// Owns a context, which belongs to the thread that made it.
pub(crate) struct Headless {
    context: PossiblyCurrentContext,
    display: Display,
}

impl Headless {
    /// The first context that can be made, or why the best candidate gave none.
    pub(super) fn open(api: Api) -> Result<Self> {
        let mut first_failure = None;
        for candidate in CANDIDATES.iter() {
            match candidate.open(api) {
                Ok(opened) => return Ok(opened),
                Err(error) => {
                    log::debug!("skipping an EGL device: {error}");
                    first_failure.get_or_insert(error);
                }
            }
        }
        Err(first_failure.unwrap_or_else(|| ErrorKind::NotFound.into()))
    }

    pub(super) fn address(&self, name: &CStr) -> *const c_void {
        self.display.get_proc_address(name)
    }

    pub fn make_current(&self) -> crate::Result<()> {
        common::make_current(&self.context, || self.context.make_current_surfaceless())
    }
}

impl Drop for Headless {
    fn drop(&mut self) {
        common::release(&self.context);
    }
}
