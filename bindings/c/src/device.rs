//! Devices.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use glownet::Device;
use glownet_bindings::{headless_device, self_test};

use crate::handles::GlownetDevice;
use crate::on_thread;
use crate::pointers::{null, required, result};
use crate::status::{GlownetStatus, guard};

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

/// A device with a context of its own and no window, for a program that has no context. It uses a GPU if there is one,
/// and otherwise a software driver. Each call on it makes its context the thread's current one, and leaves it so.
/// A library that was built without the cargo feature `headless` returns `GLOWNET_STATUS_UNSUPPORTED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_device_headless(device: *mut *mut GlownetDevice) -> GlownetStatus {
    guard(|| {
        let handle = unsafe { result(device, null_mut()) }?;
        *handle = on_thread::give(GlownetDevice { device: headless_device()? });
        Ok(())
    })
}

/// By default, each call restores the OpenGL state that it changed. Pass false to skip that work.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_device_set_state_saving(device: *mut GlownetDevice, saves: bool) -> GlownetStatus {
    guard(|| unsafe { on_thread::get(device, "device") }.map(|handle| handle.device.set_state_saving(saves)))
}

/// Runs each kind of shader on this driver and compares its results with the CPU's, which takes some seconds. If any
/// differs, the status is `GLOWNET_STATUS_GL`, and `glownet_last_error` has what a bug report needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_device_self_test(device: *mut GlownetDevice) -> GlownetStatus {
    guard(|| self_test(&unsafe { on_thread::get(device, "device") }?.device))
}

/// Tells glownet that the context is gone. The device's networks then fail with `GLOWNET_STATUS_CONTEXT_LOST`, and
/// freeing them calls no OpenGL function. Once the device's own thread has stopped using them, any thread may call
/// this and then free them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_device_mark_lost(device: *mut GlownetDevice) -> GlownetStatus {
    guard(|| unsafe { required(device, "device") }.map(|handle| handle.device.mark_lost()))
}

/// Frees a device, or nothing if it is null. Its networks go on working, but can no longer be marked lost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_device_free(device: *mut GlownetDevice) -> GlownetStatus {
    guard(|| unsafe { on_thread::free(device, "device", |handle| &handle.device) })
}
