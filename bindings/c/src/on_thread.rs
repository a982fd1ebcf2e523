//! Handles that may only be used on the thread that made them. Rust's compiler enforces that for a device, but C can
//! pass a pointer to any thread, so each use checks.

use std::thread::{self, ThreadId};

use glownet::{Device, Error, Result};

use crate::pointers::null;

/// What the pointer to a handle `T` really points at. The handle comes first, so that the two have one address.
#[repr(C)]
struct OnThread<T> {
    handle: T,
    thread: ThreadId,
}

pub(crate) fn give<T>(handle: T) -> *mut T {
    Box::into_raw(Box::new(OnThread { handle, thread: thread::current().id() })).cast()
}

/// In this function and those below, `pointer` must be null or have come from [`give`].
pub(crate) unsafe fn get<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    let pointer = pointer.cast::<OnThread<T>>();
    if pointer.is_null() {
        return Err(null(name));
    }
    if unsafe { (*pointer).thread } != thread::current().id() {
        return Err(Error::Context(format!("a {name} can only be used on the thread that made it")));
    }
    Ok(unsafe { &(*pointer).handle })
}

pub(crate) unsafe fn get_mut<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut T> {
    unsafe { get(pointer, name) }?;
    Ok(unsafe { &mut *pointer })
}

/// Moves the value out of a handle, after which the pointer is no longer valid.
pub(crate) unsafe fn take<T>(pointer: *mut T, name: &str) -> Result<T> {
    unsafe { get(pointer, name) }?;
    Ok(unsafe { Box::from_raw(pointer.cast::<OnThread<T>>()) }.handle)
}

/// Once the device is lost, any thread may free the handle, because the thread that made it may have ended.
pub(crate) unsafe fn free<T>(pointer: *mut T, name: &str, device: fn(&T) -> &Device) -> Result<()> {
    let Some(handle) = (unsafe { pointer.as_ref() }) else { return Ok(()) };
    if !device(handle).is_lost() {
        unsafe { get(pointer, name) }?;
    }
    drop(unsafe { Box::from_raw(pointer.cast::<OnThread<T>>()) });
    Ok(())
}
