//! How a network is to run.

use std::fmt;

use crate::cache::Cache;
use crate::limits::Limits;

/// The kind of shader that does the work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Compute shaders: OpenGL ES 3.1 or OpenGL 4.3.
    Compute,
    /// Fragment shaders in several passes: OpenGL ES 3.0, WebGL2 or OpenGL 3.3.
    Fragment,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(if *self == Self::Compute { "compute" } else { "fragment" })
    }
}

/// How feature maps are stored between passes. Sums and statistics have 32 bits either way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// 32-bit floats.
    #[default]
    F32,
    /// 16-bit floats, which saturate at 65,504: half the memory and traffic.
    F16,
}

/// Options for [`Network::new`](crate::Network::new). Start from the default and set fields.
///
/// ```
/// use glownet::{Backend, Limits, Options, Precision};
///
/// let mut as_on_an_old_phone = Options::default();
/// as_on_an_old_phone.backend = Some(Backend::Fragment);
/// as_on_an_old_phone.precision = Precision::F16;
/// as_on_an_old_phone.limits = Some(Limits::minimum());
/// ```
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// `None` takes compute shaders where the device has them.
    pub backend: Option<Backend>,
    /// How feature maps are stored.
    pub precision: Precision,
    /// Further limits to keep to, beside the device's own.
    pub limits: Option<Limits>,
    /// Where to keep compiled programs and the tuner's choices between processes.
    pub cache: Option<Cache>,
}
