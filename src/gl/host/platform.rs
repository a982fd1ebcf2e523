//! Finds the loader of the current context, for a host that has given glownet only a `glow::Context`.
//!
//! It looks only among the libraries that the process has loaded already.

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::ptr::null;

/// A library that makes contexts, with the names of its `GetCurrentContext` and `GetProcAddress` functions.
struct WindowSystem {
    library: &'static CStr,
    current_context: &'static CStr,
    get_proc_address: &'static CStr,
}

const fn egl(library: &'static CStr) -> WindowSystem {
    WindowSystem { library, current_context: c"eglGetCurrentContext", get_proc_address: c"eglGetProcAddress" }
}

const fn glx(library: &'static CStr) -> WindowSystem {
    WindowSystem { library, current_context: c"glXGetCurrentContext", get_proc_address: c"glXGetProcAddressARB" }
}

const WINDOW_SYSTEMS: &[WindowSystem] = if cfg!(windows) {
    &[
        egl(c"libEGL.dll"),
        WindowSystem {
            library: c"opengl32.dll",
            current_context: c"wglGetCurrentContext",
            get_proc_address: c"wglGetProcAddress",
        },
    ]
} else if cfg!(target_vendor = "apple") {
    &[
        egl(c"libEGL.dylib"),
        // CGL has no `GetProcAddress`: the framework exports every function.
        WindowSystem {
            library: c"/System/Library/Frameworks/OpenGL.framework/OpenGL",
            current_context: c"CGLGetCurrentContext",
            get_proc_address: c"",
        },
    ]
} else {
    &[egl(c"libEGL.so.1"), egl(c"libEGL.so"), glx(c"libGLX.so.0"), glx(c"libGL.so.1")]
};

/// The address of one of the current context's functions, or null.
pub(super) fn function(name: &CStr) -> *const c_void {
    type CurrentContext = Option<unsafe extern "system" fn() -> *const c_void>;
    type GetProcAddress = Option<unsafe extern "system" fn(*const c_char) -> *const c_void>;
    for system in WINDOW_SYSTEMS {
        let symbol = |name| loaded_symbol(system.library, name);
        unsafe {
            let current_context = transmute::<*const c_void, CurrentContext>(symbol(system.current_context));
            if current_context.is_none_or(|current_context| current_context().is_null()) {
                continue;
            }
            let get_proc_address = transmute::<*const c_void, GetProcAddress>(symbol(system.get_proc_address));
            let address = get_proc_address.map_or(null(), |get_proc_address| get_proc_address(name.as_ptr()));
            // `wglGetProcAddress` does not return the oldest functions, which the library exports directly.
            return if address.is_null() { symbol(name) } else { address };
        }
    }
    null()
}

#[cfg(unix)]
fn loaded_symbol(library: &CStr, name: &CStr) -> *const c_void {
    unsafe {
        let handle = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if handle.is_null() {
            return null();
        }
        let address = libc::dlsym(handle, name.as_ptr());
        libc::dlclose(handle);
        address
    }
}

#[cfg(windows)]
fn loaded_symbol(library: &CStr, name: &CStr) -> *const c_void {
    use std::num::NonZeroIsize;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleA(name: *const c_char) -> Option<NonZeroIsize>;
        fn GetProcAddress(module: NonZeroIsize, name: *const c_char) -> *const c_void;
    }
    let module = unsafe { GetModuleHandleA(library.as_ptr()) };
    module.map_or(null(), |module| unsafe { GetProcAddress(module, name.as_ptr()) })
}

#[cfg(not(any(unix, windows)))]
fn loaded_symbol(_: &CStr, _: &CStr) -> *const c_void {
    null()
}
