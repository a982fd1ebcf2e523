//! The library's one error type.

use std::borrow::Cow;

/// The result of anything in glownet that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be loaded, planned or run. The kind is stable, and the message is for people.
///
/// ```
/// use glownet::{Error, Model};
///
/// let result = Model::from_bytes(b"<html>Not found</html>");
/// assert!(matches!(result, Err(Error::InvalidModel(_))));
/// ```
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error("{0}")]
    Io(String),
    /// The model is damaged or contradicts itself.
    #[error("{0}")]
    InvalidModel(String),
    /// The model uses operators that glownet does not have. All of them are listed.
    #[error("unsupported operators: {}", .0.join(", "))]
    UnsupportedOperators(Vec<String>),
    /// The model or the device needs something else that glownet does not have.
    #[error("{0}")]
    Unsupported(String),
    /// An argument does not fit the model or the call.
    #[error("{0}")]
    InvalidInput(String),
    /// The work is past one of glownet's limits, or the device's.
    #[error("{0}")]
    TooLarge(String),
    /// A template has an unfilled placeholder, or the driver refused a shader.
    #[error("{0}")]
    Shader(String),
    /// No OpenGL context could be had, or the one given is too old.
    #[error("{0}")]
    Context(String),
    /// The driver ran out of memory. The device still works.
    #[error("out of GPU memory: {0}")]
    OutOfMemory(String),
    /// The context was lost. Make a new device and a new network from the same model.
    #[error("the OpenGL context was lost")]
    ContextLost,
    /// The driver reported an error.
    #[error("OpenGL error: {0}")]
    Gl(String),
}

impl Error {
    /// Prefixes the message with where the error arose, and keeps its kind.
    pub(crate) fn within(mut self, place: impl std::fmt::Display) -> Self {
        use Error::*;
        match &mut self {
            Io(text) | InvalidModel(text) | Unsupported(text) | InvalidInput(text) | TooLarge(text) => {
                *text = format!("{place}: {}", abridged(text, MESSAGE_BYTES));
            }
            Shader(text) => *text = format!("{place}: {text}"),
            _ => {}
        }
        self
    }
}

/// Longer messages are shortened, since one may quote a list or a name of any length from a model.
const MESSAGE_BYTES: usize = 1000;

/// Cuts the middle out of a text that is longer than `bytes`.
pub(crate) fn abridged(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let [head, tail] = [bytes / 2, text.len() - bytes / 2].map(|index| text.floor_char_boundary(index));
    format!("{}...{}", &text[..head], &text[tail..]).into()
}

/// Returns an error with a formatted message: `bail!(Unsupported, "mode {mode}")`.
///
/// Messages show no floats, since the code that spells them would add 8 KB to the wasm.
macro_rules! bail {
    ($kind:ident, $($message:tt)+) => {
        return Err($crate::base::error::Error::$kind(format!($($message)+)))
    };
}

/// Returns [`Error::InvalidModel`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::base::error::Error::InvalidModel(format!($($message)+)));
        }
    }};
}

pub(crate) use {bail, ensure};
