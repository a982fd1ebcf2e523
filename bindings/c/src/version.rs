//! The version of the header, and that of the library.
// Only the header uses the constants. tests/hosts/interface.c checks that they agree with `glownet_version`.
#![allow(dead_code)]

use std::ffi::c_char;

/// The version that this header belongs to.
pub const GLOWNET_VERSION_MAJOR: u32 = 0;
pub const GLOWNET_VERSION_MINOR: u32 = 1;
pub const GLOWNET_VERSION_PATCH: u32 = 0;

/// The version of the library that is linked, such as "0.1.0". It can be newer than the header's.
#[unsafe(no_mangle)]
pub extern "C" fn glownet_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
