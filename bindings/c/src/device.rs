//! Devices.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use super::status::{GlownetStatus, guard};
use super::{null, on_thread, required, result};
use crate::{Device, Error, Options, Result};

/// The host's OpenGL context.
pub struct GlownetDevice {
    pub(super) device: Device,
}

/// Gives the address of an OpenGL function, or null, as `eglGetProcAddress` does.
pub type GlownetLoader = Option<unsafe extern "C" fn(name: *const c_char, user: *mut c_void) -> *mut c_void>;

/// A device on the current context: OpenGL ES 3.0 or OpenGL 3.3, or newer. `loader` is used in this call only.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_device_new(
    loader: GlownetLoader,
    user: *mut c_void,
    device: *mut *mut GlownetDevice,
) -> GlownetStatus {
    guard(|| unsafe {
        let (handle, loader) = (result(device, null_mut())?, loader.ok_or_else(|| null("loader"))?);
        *handle = on_thread::give(GlownetDevice { device: Device::from_loader(|name| loader(name.as_ptr(), user))? });
        Ok(())
    })
}

/// Whether each call gives the host its OpenGL state back, which it does unless this turns that off.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_device_set_state_saving(device: *mut GlownetDevice, saves: bool) -> GlownetStatus {
    guard(|| unsafe { on_thread::get(device, "device") }.map(|handle| handle.device.set_state_saving(saves)))
}

/// `Device::self_test` as one error, whose message is a bug report.
pub(super) fn self_test(device: &Device) -> Result<()> {
    let checks = device.self_test(&Options::default())?.into_iter();
    let failures: String =
        checks.filter_map(|check| Some(format!("\n{} {}: {}", check.backend, check.name, check.failure?))).collect();
    if failures.is_empty() {
        return Ok(());
    }
    Err(Error::Gl(format!("glownet {} fails its self-test on {device:?}{failures}", env!("CARGO_PKG_VERSION"))))
}

/// Checks every family of kernels on this driver against the CPU, in seconds. If any fails, the status is
/// `GLOWNET_STATUS_GL`, and `glownet_last_error` has what a bug report needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_device_self_test(device: *mut GlownetDevice) -> GlownetStatus {
    guard(|| self_test(&unsafe { on_thread::get(device, "device") }?.device))
}

/// Says that the context is gone. Its networks then fail with `GLOWNET_STATUS_CONTEXT_LOST`, and freeing them calls no
/// OpenGL function. Any thread may call this and then free them, once the device's own thread is done with them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_device_mark_lost(device: *mut GlownetDevice) -> GlownetStatus {
    guard(|| unsafe { required(device, "device") }.map(|handle| handle.device.mark_lost()))
}

/// Frees a device, or nothing if it is null. Its networks go on working, but can no longer be marked lost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_device_free(device: *mut GlownetDevice) -> GlownetStatus {
    guard(|| unsafe { on_thread::free(device, "device", |handle| &handle.device) })
}
