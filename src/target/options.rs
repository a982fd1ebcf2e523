//! How a network is to run.

use std::fmt;

use crate::base::cache::Cache;
use crate::base::names::named;
use crate::target::{Api, Family, Limits};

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
        f.pad(self.name())
    }
}

/// Which numbers have 16 bits. Statistics, coordinates and long sums always have 32.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// All numbers have 32 bits.
    #[default]
    F32,
    /// Feature maps are stored in 16 bits, and saturate at 65,504: half the memory and traffic.
    F16,
    /// As `F16`, and convolutions also have 16-bit weights and multiply in 16 bits.
    Fast,
}

named!(Api, "api", "gles" => Gles, "gl" => Gl);
named!(Backend, "backend", "compute" => Compute, "fragment" => Fragment);
named!(Precision, "precision", "f32" => F32, "f16" => F16, "fast" => Fast);
named!(
    Family, "family", "adreno" => Adreno, "mali" => Mali, "powervr" => PowerVr, "apple" => Apple,
    "videocore" => VideoCore, "integrated" => Integrated, "desktop" => Desktop, "software" => Software,
    "unknown" => Unknown
);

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
    /// `None` takes compute shaders where the device has them, and fragment shaders if its driver refuses those.
    pub backend: Option<Backend>,
    /// Which numbers have 16 bits.
    pub precision: Precision,
    /// Further limits to keep to, beside the device's own.
    pub limits: Option<Limits>,
    /// Where to keep compiled programs and the tuner's choices between processes.
    pub cache: Option<Cache>,
    /// Plans for this family in place of the device's own, so that its kernels can be checked on any driver.
    pub family: Option<Family>,
}
