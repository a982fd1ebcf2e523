//! Checks and converts what C passes: pointers, arrays, strings and enum values.

use glownet::{Error, Progress, Result};

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::InvalidInput(message.into())
}

pub(crate) fn null(name: &str) -> Error {
    invalid(format!("{name} is null"))
}

pub(crate) unsafe fn required<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

/// Checks an out-parameter and writes `empty` to it, so that it has a defined value even if the call then fails.
pub(crate) unsafe fn result<'a, T>(pointer: *mut T, empty: T) -> Result<&'a mut T> {
    if pointer.is_null() {
        return Err(null("the pointer for the result"));
    }
    unsafe {
        pointer.write(empty);
        Ok(&mut *pointer)
    }
}

/// Writes the number of remaining steps to `left`, unless that is null.
pub(crate) unsafe fn report_left(left: *mut usize, progress: Progress) -> Result<()> {
    if left.is_null() { Ok(()) } else { unsafe { result(left, progress.total - progress.done) }.map(drop) }
}

pub(crate) unsafe fn array<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if pointer.is_null() => Err(null(name)),
        _ if count > isize::MAX as usize / size_of::<T>() => Err(invalid(format!("{name} is too long"))),
        _ => Ok(unsafe { std::slice::from_raw_parts(pointer, count) }),
    }
}

pub(crate) unsafe fn text<'a>(pointer: *const std::ffi::c_char, name: &str) -> Result<&'a str> {
    unsafe { required(pointer, name) }?;
    let text = unsafe { std::ffi::CStr::from_ptr(pointer) }.to_str();
    text.map_err(|_| invalid(format!("{name} is not UTF-8")))
}

/// The Rust value for a C enum's value. `choices` are in the enum's order. Structs hold such values as plain numbers,
/// because C may store any number, and a Rust enum with an unknown value is undefined behaviour.
pub(crate) fn choice<T: Copy>(number: u32, choices: &[T], name: &str) -> Result<T> {
    choices.get(number as usize).copied().ok_or_else(|| invalid(format!("there is no {name} {number}")))
}

/// A string that may be null.
pub(crate) unsafe fn optional_text<'a>(pointer: *const std::ffi::c_char, name: &str) -> Result<Option<&'a str>> {
    if pointer.is_null() { Ok(None) } else { unsafe { text(pointer, name) }.map(Some) }
}
