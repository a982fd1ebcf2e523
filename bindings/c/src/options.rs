//! How a network is to run.

use std::ffi::c_char;

use super::status::{GlownetStatus, guard};
use super::{check_reserved, null, text};
use crate::base::error::{Result, bail};
use crate::{Backend, Cache, Options, Precision};

/// Compute shaders where the context has them.
pub const GLOWNET_BACKEND_AUTO: u32 = 0;
pub const GLOWNET_BACKEND_COMPUTE: u32 = 1;
pub const GLOWNET_BACKEND_FRAGMENT: u32 = 2;

/// How a network is to run. All zeros are the defaults.
#[repr(C)]
pub struct GlownetOptions {
    /// A `GLOWNET_BACKEND_*`.
    pub backend: u32,
    /// Store feature maps in 16 bits.
    pub half_precision: bool,
    /// Where to keep compiled programs between processes, or null.
    pub cache_folder: *const c_char,
    /// For later versions. Start with all zeros, and change it only through the `glownet_options_` functions.
    pub reserved: [u64; 8],
}

/// A bit of `reserved[0]`. The array keeps its length, since programs name its elements.
const FAST_PRECISION: u64 = 1;

/// Whether convolutions have 16-bit weights and multiply in 16 bits. It implies `half_precision`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_options_set_fast_precision(options: *mut GlownetOptions, fast: bool) -> GlownetStatus {
    guard(|| {
        let flags = &mut unsafe { options.as_mut() }.ok_or_else(|| null("options"))?.reserved[0];
        *flags = if fast { *flags | FAST_PRECISION } else { *flags & !FAST_PRECISION };
        Ok(())
    })
}

pub(super) fn precision(half: bool, fast: bool) -> Precision {
    match (half, fast) {
        (_, true) => Precision::Fast,
        (true, false) => Precision::F16,
        (false, false) => Precision::F32,
    }
}

impl GlownetOptions {
    pub(super) unsafe fn read(&self) -> Result<Options> {
        let [flags, unused @ ..] = self.reserved;
        check_reserved(&[flags & !FAST_PRECISION])?;
        check_reserved(&unused)?;
        let backend = match self.backend {
            GLOWNET_BACKEND_AUTO => None,
            GLOWNET_BACKEND_COMPUTE => Some(Backend::Compute),
            GLOWNET_BACKEND_FRAGMENT => Some(Backend::Fragment),
            other => bail!(InvalidInput, "there is no back end {other}"),
        };
        let folder = (!self.cache_folder.is_null()).then(|| unsafe { text(self.cache_folder, "cache_folder") });
        let precision = precision(self.half_precision, flags & FAST_PRECISION != 0);
        Ok(Options { backend, precision, cache: folder.transpose()?.map(Cache::folder), ..Options::default() })
    }
}
