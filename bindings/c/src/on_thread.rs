//! Rust's types keep a device on its thread. A pointer does not, so each use checks.

use std::thread::{self, ThreadId};

use super::null;
use crate::Device;
use crate::base::error::{Result, bail};

/// What the pointer to a handle `T` really points at. The handle comes first, so that the two have one address.
#[repr(C)]
struct OnThread<T> {
    handle: T,
    thread: ThreadId,
}

pub(super) fn give<T>(handle: T) -> *mut T {
    Box::into_raw(Box::new(OnThread { handle, thread: thread::current().id() })).cast()
}

/// `pointer` is null or came from [`give`], here and below.
pub(super) unsafe fn get<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    let pointer = pointer.cast::<OnThread<T>>();
    if pointer.is_null() {
        return Err(null(name));
    }
    if unsafe { (*pointer).thread } != thread::current().id() {
        bail!(Context, "a {name} can only be used on the thread that made it");
    }
    Ok(unsafe { &(*pointer).handle })
}

pub(super) unsafe fn get_mut<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut T> {
    unsafe { get(pointer, name) }?;
    Ok(unsafe { &mut *pointer })
}

/// Frees the handle's memory, and keeps what it held.
pub(super) unsafe fn take<T>(pointer: *mut T, name: &str) -> Result<T> {
    unsafe { get(pointer, name) }?;
    Ok(unsafe { Box::from_raw(pointer.cast::<OnThread<T>>()) }.handle)
}

/// A lost context's thread may have ended with it, so then any thread will do.
pub(super) unsafe fn free<T>(pointer: *mut T, name: &str, device: fn(&T) -> &Device) -> Result<()> {
    let Some(handle) = (unsafe { pointer.as_ref() }) else { return Ok(()) };
    if !device(handle).is_lost() {
        unsafe { get(pointer, name) }?;
    }
    drop(unsafe { Box::from_raw(pointer.cast::<OnThread<T>>()) });
    Ok(())
}
