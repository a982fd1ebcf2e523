//! Rust's types keep a device on its thread. A pointer does not, so each use checks.

use std::thread::{self, ThreadId};

use super::null;
use crate::error::{Result, bail};

/// What the pointer to a handle `T` really points at. The handle comes first, so that the two have one address.
#[repr(C)]
struct OnThread<T> {
    handle: T,
    thread: ThreadId,
}

pub(super) fn give<T>(handle: T) -> *mut T {
    Box::into_raw(Box::new(OnThread { handle, thread: thread::current().id() })).cast()
}

/// `pointer` is null or came from [`give`].
pub(super) unsafe fn get<'a, T>(pointer: *const T, name: &str) -> Result<&'a mut T> {
    let pointer = pointer.cast_mut().cast::<OnThread<T>>();
    if pointer.is_null() {
        return Err(null(name));
    }
    if unsafe { (*pointer).thread } != thread::current().id() {
        bail!(Context, "a {name} can only be used on the thread that made it");
    }
    Ok(unsafe { &mut (*pointer).handle })
}

pub(super) unsafe fn free<T>(pointer: *mut T, name: &str) -> Result<()> {
    if !pointer.is_null() {
        unsafe { get(pointer, name) }?;
        drop(unsafe { Box::from_raw(pointer.cast::<OnThread<T>>()) });
    }
    Ok(())
}
