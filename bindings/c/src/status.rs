//! Turns errors and panics into a status and a message.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use glownet::{Error, Result};

/// How a call ended. `glownet_last_error` has the details. Later versions may add kinds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
pub enum GlownetStatus {
    Ok = 0,
    /// A file could not be read.
    Io,
    /// The model is damaged or contradicts itself.
    InvalidModel,
    /// The model or the device needs something that glownet does not have.
    Unsupported,
    /// An argument does not fit the model or the call.
    InvalidInput,
    /// The work is past one of glownet's limits, or the device's.
    TooLarge,
    /// The driver refused a shader.
    Shader,
    /// No context is current, it is too old, or it is another thread's.
    Context,
    /// The driver ran out of memory. The device still works.
    OutOfMemory,
    /// The context is gone. Make a new device and a new network from the same model.
    ContextLost,
    /// The driver reported an error.
    Gl,
    /// A fault in glownet.
    Internal,
}

impl GlownetStatus {
    fn of(error: &Error) -> Self {
        match error {
            Error::Io(_) => Self::Io,
            Error::InvalidModel(_) => Self::InvalidModel,
            Error::UnsupportedOperators(_) | Error::Unsupported(_) => Self::Unsupported,
            Error::InvalidInput(_) => Self::InvalidInput,
            Error::TooLarge(_) => Self::TooLarge,
            Error::Shader(_) => Self::Shader,
            Error::Context(_) => Self::Context,
            Error::OutOfMemory(_) => Self::OutOfMemory,
            Error::ContextLost => Self::ContextLost,
            Error::Gl(_) => Self::Gl,
            _ => Self::Internal,
        }
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// Runs the body of a C function. It catches panics, which must not unwind into C.
pub(crate) fn guard(work: impl FnOnce() -> Result<()>) -> GlownetStatus {
    let (status, message) = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => return GlownetStatus::Ok,
        Ok(Err(error)) => (GlownetStatus::of(&error), error.to_string()),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            (GlownetStatus::Internal, format!("a fault in glownet: {}", text.unwrap_or("no message")))
        }
    };
    // A C++ destructor may call glownet while its thread is ending, when the thread-local is already gone.
    let _ = LAST_ERROR.try_with(|last| last.replace(c_string(&message)));
    status
}

/// Why this thread's last failed call failed, in UTF-8. It is never null, and lasts until the thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn glownet_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_message() {
        assert_eq!(guard(|| panic!("the {} thing", "wrong")), GlownetStatus::Internal);
        assert_eq!(unsafe { std::ffi::CStr::from_ptr(glownet_last_error()) }, c"a fault in glownet: the wrong thing");
    }
}
