//! Linux, Android and the BSDs.

use std::sync::{LazyLock, OnceLock};

pub(super) use glutin::api::egl::context::PossiblyCurrentContext as Context;
use glutin::api::egl::{device::Device, display::Display};
use glutin::error::{ErrorKind, Result};
use raw_window_handle::AndroidDisplayHandle;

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
    fn open(&self, api: Api) -> Result<(Context, Display)> {
        // SAFETY: neither call is given a pointer to a native display.
        let display = self.display.get_or_init(|| unsafe {
            match &self.device {
                Some(device) => Display::with_device(device, None),
                // glutin's name for EGL_DEFAULT_DISPLAY, on any system.
                None => Display::new(AndroidDisplayHandle::new().into()),
            }
        });
        let display = display.clone()?;
        let context = super::newest_context(&display, api, None)?;
        Ok((context.make_current_surfaceless()?, display))
    }
}

/// The first context that can be made, or why the best candidate gave none.
pub(super) fn open(api: Api) -> Result<(Context, Display)> {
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
