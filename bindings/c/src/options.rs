//! How a network is to run.

use std::ffi::c_char;

use glownet::{Backend, Cache, Options, Precision, Result};

use crate::pointers::{choice, optional_text};

/// The values of `backend`: the kind of shader that a network runs in.
#[repr(C)]
#[allow(dead_code)]
pub enum GlownetBackend {
    /// Compute shaders if the context has them, and otherwise fragment shaders.
    Auto = 0,
    Compute,
    Fragment,
}

/// The values of `precision`: which numbers have 16 bits.
#[repr(C)]
#[allow(dead_code)]
pub enum GlownetPrecision {
    /// All numbers have 32 bits.
    F32 = 0,
    /// The tensors between layers are stored in 16 bits, which halves their memory.
    F16,
    /// As `F16`, and convolutions also have 16-bit weights and multiply in 16 bits.
    Fast,
}

/// How a network is to run. A struct of all zeros has the defaults.
#[derive(Default)]
#[repr(C)]
pub struct GlownetOptions {
    /// A `GlownetBackend`.
    pub backend: u32,
    /// A `GlownetPrecision`.
    pub precision: u32,
    /// A folder that keeps compiled shaders and the results of tuning for later processes, or null.
    pub cache_folder: *const c_char,
}

impl GlownetOptions {
    pub(crate) unsafe fn read(&self) -> Result<Options> {
        let mut options = Options::default();
        options.backend = choice(self.backend, &[None, Some(Backend::Compute), Some(Backend::Fragment)], "back end")?;
        options.precision = choice(self.precision, &[Precision::F32, Precision::F16, Precision::Fast], "precision")?;
        options.cache = unsafe { optional_text(self.cache_folder, "cache_folder") }?.map(Cache::folder);
        Ok(options)
    }
}
