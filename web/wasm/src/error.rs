//! Errors as JavaScript's `Error`, named after their kind.

use glownet::Error;
use wasm_bindgen::JsValue;

pub type Result<T> = std::result::Result<T, Thrown>;

pub struct Thrown(Error);

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<Thrown> for JsValue {
    fn from(Thrown(error): Thrown) -> Self {
        let thrown = js_sys::Error::new(&error.to_string());
        thrown.set_name(match error {
            Error::InvalidModel(_) => "InvalidModelError",
            Error::UnsupportedOperators(_) | Error::Unsupported(_) => "UnsupportedError",
            Error::InvalidInput(_) => "InvalidInputError",
            Error::TooLarge(_) => "TooLargeError",
            Error::OutOfMemory(_) => "OutOfMemoryError",
            Error::Context(_) => "ContextError",
            Error::ContextLost => "ContextLostError",
            Error::Shader(_) | Error::Gl(_) => "DriverError",
            _ => "Error",
        });
        thrown.into()
    }
}
