//! A headless context on Windows, through WGL, which needs a hidden window.

use std::ffi::{CStr, c_char, c_void};
use std::num::{NonZeroIsize, NonZeroU32};
use std::ptr::null;

use glutin::api::wgl::{context::PossiblyCurrentContext, display::Display, surface::Surface};
use glutin::config::{ConfigSurfaceTypes, GetGlConfig};
use glutin::error::{ErrorKind, Result};
use glutin::prelude::{GlDisplay, NotCurrentGlContext, PossiblyCurrentGlContext};
use glutin::surface::{SurfaceAttributesBuilder, WindowSurface};
use raw_window_handle::{RawWindowHandle, Win32WindowHandle, WindowsDisplayHandle};

use super::common;
use crate::Api;

pub(super) const ADVICE: &str = "Install the driver from your GPU's maker.";

#[link(name = "kernel32")]
unsafe extern "system" {
    fn GetModuleHandleA(name: *const c_char) -> Option<NonZeroIsize>;
}

#[link(name = "user32")]
unsafe extern "system" {
    fn CreateWindowExA(
        extended_style: u32,
        class: *const c_char,
        title: *const c_char,
        style: u32,
        x: i32,
        y: i32,
        width: i32,
        height: i32,
        parent: isize,
        menu: isize,
        instance: Option<NonZeroIsize>,
        parameter: *const c_void,
    ) -> Option<NonZeroIsize>;
}

thread_local! {
    /// Never shown. Windows destroys it when its thread ends.
    static WINDOW: Option<Win32WindowHandle> = {
        // SAFETY: the class is a built-in one, and the other pointers may be null.
        let instance = unsafe { GetModuleHandleA(null()) };
        let window = unsafe { CreateWindowExA(0, c"STATIC".as_ptr(), null(), 0, 0, 0, 1, 1, 0, 0, instance, null()) };
        window.zip(instance).map(|(window, instance)| {
            let mut handle = Win32WindowHandle::new(window);
            handle.hinstance = Some(instance);
            handle
        })
    };
}

/// Owns a context, which belongs to the thread that made it.
pub(crate) struct Headless {
    context: PossiblyCurrentContext,
    /// Windows makes no context current without one.
    surface: Surface<WindowSurface>,
    display: Display,
}

impl Headless {
    pub(super) fn open(api: Api) -> Result<Self> {
        let window: RawWindowHandle = WINDOW.with(|window| *window).ok_or(ErrorKind::BadNativeWindow)?.into();
        // SAFETY: the window lives as long as this thread, which the context cannot leave.
        let display = unsafe { Display::new(WindowsDisplayHandle::new().into(), Some(window)) }?;
        let context = common::newest_context(&display, api, ConfigSurfaceTypes::WINDOW, Some(window))?;
        let attributes =
            SurfaceAttributesBuilder::<WindowSurface>::new().build(window, NonZeroU32::MIN, NonZeroU32::MIN);
        // SAFETY: as above.
        let surface = unsafe { display.create_window_surface(&context.config(), &attributes) }?;
        Ok(Self { context: context.make_current(&surface)?, surface, display })
    }

    pub(super) fn address(&self, name: &CStr) -> *const c_void {
        self.display.get_proc_address(name)
    }

    pub fn make_current(&self) -> crate::Result<()> {
        common::make_current(&self.context, || self.context.make_current(&self.surface))
    }
}

impl Drop for Headless {
    fn drop(&mut self) {
        common::release(&self.context);
    }
}
