//! Devices.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use super::status::{GlownetStatus, guard};
use super::{null, on_thread, result};
use crate::Device;

/// The host's OpenGL context.
pub struct GlownetDevice {
    pub(super) device: Device,
}

/// Gives the address of an OpenGL function, or null, as `eglGetProcAddress` does.
pub type GlownetLoader = Option<unsafe extern "C" fn(name: *const c_char, user: *mut c_void) -> *mut c_void>;

/// A device on the current context: OpenGL ES 3.0 or OpenGL 3.3 core, or newer. `loader` is used in this call only.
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

/// Says that the context is gone. Its networks then fail with `GLOWNET_STATUS_CONTEXT_LOST`, and freeing them calls no
/// OpenGL function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_device_mark_lost(device: *mut GlownetDevice) -> GlownetStatus {
    guard(|| unsafe { on_thread::get(device, "device") }.map(|handle| handle.device.mark_lost()))
}

/// Frees a device, or nothing if it is null. Its networks go on working.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_device_free(device: *mut GlownetDevice) -> GlownetStatus {
    guard(|| unsafe { on_thread::free(device, "device") })
}
