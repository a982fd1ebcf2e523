//! From the library's errors to the exceptions of `glownet.errors`.

use glownet::Error;
use pyo3::prelude::*;

/// Lets `?` pass on both the library's errors and Python's.
pub struct Failure(PyErr);

pub type Result<T> = std::result::Result<T, Failure>;

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let class = match error {
            Error::Io(_) => "FileError",
            Error::InvalidModel(_) => "InvalidModelError",
            Error::UnsupportedOperators(_) => "UnsupportedOperatorsError",
            Error::Unsupported(_) => "UnsupportedError",
            Error::InvalidInput(_) => "InvalidInputError",
            Error::TooLarge(_) => "TooLargeError",
            Error::Shader(_) => "ShaderError",
            Error::Context(_) => "ContextError",
            Error::OutOfMemory(_) => "OutOfMemoryError",
            Error::ContextLost => "ContextLostError",
            Error::Gl(_) => "GlError",
            _ => "Error",
        };
        Python::attach(|py| {
            let exception = || {
                let exception = py.import("glownet.errors")?.call_method1(class, (error.to_string(),))?;
                if let Error::UnsupportedOperators(operators) = &error {
                    exception.setattr("operators", operators)?;
                }
                Ok(PyErr::from_value(exception))
            };
            Self(exception().unwrap_or_else(|other| other))
        })
    }
}

pub fn invalid(cause: impl ToString) -> Error {
    Error::InvalidInput(cause.to_string())
}
