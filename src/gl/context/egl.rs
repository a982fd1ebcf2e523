//! A headless context through EGL, on Linux, Android and the BSDs.

use std::ffi::{CStr, c_void};
use std::num::NonZeroU32;
use std::sync::{LazyLock, OnceLock};

use glutin::api::egl::{context::PossiblyCurrentContext, device::Device, display::Display, surface::Surface};
use glutin::config::{ConfigSurfaceTypes, GetGlConfig};
use glutin::display::GetDisplayExtensions;
use glutin::error::{ErrorKind, Result};
use glutin::prelude::{GlDisplay, NotCurrentGlContext, PossiblyCurrentGlContext};
use glutin::surface::{PbufferSurface, SurfaceAttributesBuilder};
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
        Headless::surfaceless(&display, api).or_else(|error| {
            log::debug!("trying a pbuffer, as there is no context without a surface: {error}");
            Headless::on_pbuffer(&display, api)
        })
    }
}

/// Owns a context, which belongs to the thread that made it.
pub(crate) struct Headless {
    context: PossiblyCurrentContext,
    /// Never drawn to. PowerVR and older Android drivers may make no context current without a surface.
    pbuffer: Option<Surface<PbufferSurface>>,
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

    fn surfaceless(display: &Display, api: Api) -> Result<Self> {
        if !display.extensions().contains("EGL_KHR_surfaceless_context") {
            return Err(ErrorKind::NotSupported("EGL_KHR_surfaceless_context is missing").into());
        }
        let context = common::newest_context(display, api, ConfigSurfaceTypes::empty(), None)?;
        #[cfg(all(test, target_os = "linux"))]
        if tests::NEEDS_A_SURFACE.get() {
            return Err(ErrorKind::BadMatch.into());
        }
        Ok(Self { context: context.make_current_surfaceless()?, pbuffer: None, display: display.clone() })
    }

    fn on_pbuffer(display: &Display, api: Api) -> Result<Self> {
        let context = common::newest_context(display, api, ConfigSurfaceTypes::PBUFFER, None)?;
        let attributes = SurfaceAttributesBuilder::<PbufferSurface>::new().build(NonZeroU32::MIN, NonZeroU32::MIN);
        // SAFETY: the configuration is this display's, and a pbuffer has no native handle.
        let pbuffer = unsafe { display.create_pbuffer_surface(&context.config(), &attributes) }?;
        Ok(Self { context: context.make_current(&pbuffer)?, pbuffer: Some(pbuffer), display: display.clone() })
    }

    pub(super) fn address(&self, name: &CStr) -> *const c_void {
        self.display.get_proc_address(name)
    }

    pub fn make_current(&self) -> crate::Result<()> {
        common::make_current(&self.context, || match &self.pbuffer {
            Some(pbuffer) => self.context.make_current(pbuffer),
            None => self.context.make_current_surfaceless(),
        })
    }
}

impl Drop for Headless {
    fn drop(&mut self) {
        common::release(&self.context);
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::cell::Cell;

    use glow::HasContext;

    use crate::{Api, DType, Device, GraphBuilder, Network, Options, Tensor};

    thread_local! {
        /// Stands in for a driver that refuses to make a context current without a surface.
        pub static NEEDS_A_SURFACE: Cell<bool> = const { Cell::new(false) };
    }

    /// Whether the device's context, which must be current, has a default framebuffer.
    fn has_a_surface(device: &Device) -> bool {
        unsafe {
            device.gl.bind_framebuffer(glow::FRAMEBUFFER, None);
            device.gl.check_framebuffer_status(glow::FRAMEBUFFER) == glow::FRAMEBUFFER_COMPLETE
        }
    }

    #[test]
    fn a_driver_that_needs_a_surface_computes_on_a_pbuffer() {
        let mut graph = GraphBuilder::new();
        let x = graph.input("x", DType::F32, &[3.into()]);
        let y = graph.node("Relu", &[x], &[]);
        graph.output("y", y);
        let model = graph.build().unwrap();
        let inputs = [Tensor::from_f32(&[3], vec![-1.0, 2.0, 3.0]).unwrap()];

        for api in [Api::Gles, Api::Gl] {
            // Each context displaces the other, so both are made current a second time.
            let devices = [true, false].map(|needs_a_surface| {
                NEEDS_A_SURFACE.set(needs_a_surface);
                (needs_a_surface, Device::headless_with(api).unwrap())
            });
            for (needs_a_surface, device) in &devices {
                let outputs = Network::new(device, &model, Options::default()).unwrap().run(&inputs).unwrap();
                assert_eq!(outputs[0].as_f32().unwrap(), [0.0, 2.0, 3.0]);
                assert_eq!(has_a_surface(device), *needs_a_surface, "{api:?}");
            }
        }
    }
}
