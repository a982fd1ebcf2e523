//! The C interface. cbindgen makes `include/glownet.h` from this module, comments included.
//!
//! Every function is unsafe for one reason, which the header states once: each pointer is null or valid.
#![allow(unsafe_code)]

mod device;
mod encoding;
mod frame;
mod image;
/// cbindgen:ignore
#[cfg(feature = "jni")]
mod java;
mod lists;
mod mapping;
mod model;
mod network;
mod on_thread;
mod options;
mod paint;
mod processor;
mod runs;
mod settings;
mod state;
mod status;
mod tensor;
mod version;

use crate::Progress;
use crate::base::error::{Error, Result};

fn null(name: &str) -> Error {
    Error::InvalidInput(format!("{name} is null"))
}

unsafe fn required<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

/// Where a result goes. It holds `empty` if the call then fails.
unsafe fn result<'a, T>(pointer: *mut T, empty: T) -> Result<&'a mut T> {
    if pointer.is_null() {
        return Err(null("the pointer for the result"));
    }
    unsafe {
        pointer.write(empty);
        Ok(&mut *pointer)
    }
}

/// Says how much is still to do, unless `left` is null.
unsafe fn report_left(left: *mut usize, progress: Progress) -> Result<()> {
    if left.is_null() { Ok(()) } else { unsafe { result(left, progress.total - progress.done) }.map(drop) }
}

unsafe fn array<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if pointer.is_null() => Err(null(name)),
        _ if count > isize::MAX as usize / size_of::<T>() => Err(Error::InvalidInput(format!("{name} is too long"))),
        _ => Ok(unsafe { std::slice::from_raw_parts(pointer, count) }),
    }
}

unsafe fn text<'a>(pointer: *const std::ffi::c_char, name: &str) -> Result<&'a str> {
    unsafe { required(pointer, name) }?;
    let text = unsafe { std::ffi::CStr::from_ptr(pointer) }.to_str();
    text.map_err(|_| Error::InvalidInput(format!("{name} is not UTF-8")))
}

/// What one of a list of constants stands for. A struct holds it as a number, since C may put anything in an enum.
fn choice<T: Copy>(number: u32, choices: &[T], name: &str) -> Result<T> {
    choices.get(number as usize).copied().ok_or_else(|| Error::InvalidInput(format!("there is no {name} {number}")))
}

/// Whatever is refused today can be given a meaning later.
fn check_reserved(words: &[u64]) -> Result<()> {
    if words.iter().any(|&word| word != 0) {
        return Err(Error::InvalidInput("a struct's reserved field is not all zeros".into()));
    }
    Ok(())
}
