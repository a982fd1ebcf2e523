//! Finds the current context and its loader, for a host that has given glownet no loader.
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

/// A context, and the window system that it belongs to.
#[derive(Clone, Copy)]
pub(crate) struct PlatformContext {
    system: &'static WindowSystem,
    handle: *const c_void,
}

impl WindowSystem {
    fn current_context(&self) -> *const c_void {
        type CurrentContext = Option<unsafe extern "system" fn() -> *const c_void>;
        let address = loaded_symbol(self.library, self.current_context);
        unsafe { transmute::<*const c_void, CurrentContext>(address).map_or(null(), |function| function()) }
    }
}

impl PlatformContext {
    pub fn current() -> Option<Self> {
        let mut contexts = WINDOW_SYSTEMS.iter().map(|system| Self { system, handle: system.current_context() });
        contexts.find(|context| !context.handle.is_null())
    }

    pub fn is_current(self) -> bool {
        self.system.current_context() == self.handle
    }

    /// The address of one of its functions, or null.
    pub fn function(self, name: &CStr) -> *const c_void {
        type GetProcAddress = Option<unsafe extern "system" fn(*const c_char) -> *const c_void>;
        let symbol = |name| loaded_symbol(self.system.library, name);
        let address = unsafe {
            let get_proc_address = transmute::<*const c_void, GetProcAddress>(symbol(self.system.get_proc_address));
            get_proc_address.map_or(null(), |get_proc_address| get_proc_address(name.as_ptr()))
        };
        // `wglGetProcAddress` does not return the oldest functions, which the library exports directly.
        if address.is_null() { symbol(name) } else { address }
    }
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
