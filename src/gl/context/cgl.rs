//! A headless context on macOS, through CGL. glutin is not used: it hands its context calls to the main thread, which
//! in a test or a server never answers.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use crate::Api;
use crate::base::error::{Result, bail};

pub(super) const ADVICE: &str = "macOS has desktop OpenGL only.";

/// `kCGLPFAOpenGLProfile`, `kCGLOGLPVersion_3_2_Core` (which gives the newest core version) and
/// `kCGLPFAAllowOfflineRenderers`.
const ATTRIBUTES: [i32; 4] = [99, 0x3200, 96, 0];
/// `RTLD_DEFAULT`.
const ANY_LIBRARY: isize = -2;

#[link(name = "OpenGL", kind = "framework")]
unsafe extern "C" {
    fn CGLChoosePixelFormat(attributes: *const i32, format: &mut *mut c_void, screens: &mut i32) -> i32;
    fn CGLReleasePixelFormat(format: *mut c_void);
    fn CGLCreateContext(format: *mut c_void, shared: *mut c_void, context: &mut *mut c_void) -> i32;
    fn CGLReleaseContext(context: *mut c_void);
    fn CGLSetCurrentContext(context: *mut c_void) -> i32;
    safe fn CGLGetCurrentContext() -> *mut c_void;
    fn dlsym(library: isize, name: *const c_char) -> *const c_void;
}

/// Owns a context, which belongs to the thread that made it.
pub(crate) struct Headless(*mut c_void);

fn check(code: i32) -> Result<()> {
    if code != 0 {
        bail!(Context, "CGL error {code}");
    }
    Ok(())
}

impl Headless {
    pub(super) fn open(api: Api) -> Result<Self> {
        if api != Api::Gl {
            bail!(Context, "CGL has none");
        }
        let (mut format, mut context) = (null_mut(), null_mut());
        // SAFETY: the list ends with a zero. CGL refuses a null format, which is what it gives if it finds none.
        unsafe {
            check(CGLChoosePixelFormat(ATTRIBUTES.as_ptr(), &mut format, &mut 0))?;
            let code = CGLCreateContext(format, null_mut(), &mut context);
            CGLReleasePixelFormat(format);
            check(code)?;
        }
        let headless = Self(context);
        headless.make_current().map(|()| headless)
    }

    pub(super) fn address(&self, name: &CStr) -> *const c_void {
        // SAFETY: the name ends with a zero.
        unsafe { dlsym(ANY_LIBRARY, name.as_ptr()) }
    }

    pub fn make_current(&self) -> Result<()> {
        // SAFETY: the context lives until `drop`.
        check(if CGLGetCurrentContext() == self.0 { 0 } else { unsafe { CGLSetCurrentContext(self.0) } })
    }
}

impl Drop for Headless {
    fn drop(&mut self) {
        // SAFETY: the context is this value's alone.
        unsafe {
            if CGLGetCurrentContext() == self.0 {
                CGLSetCurrentContext(null_mut());
            }
            CGLReleaseContext(self.0);
        }
    }
}
