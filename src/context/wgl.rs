//! Windows, where even a context that draws to no window is made through one.

use std::ffi::{c_char, c_void};
use std::num::NonZeroIsize;
use std::ptr::null;

pub(super) use glutin::api::wgl::context::PossiblyCurrentContext as Context;
use glutin::api::wgl::display::Display;
use glutin::error::{ErrorKind, Result};
use raw_window_handle::{RawWindowHandle, Win32WindowHandle, WindowsDisplayHandle};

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

pub(super) fn open(api: Api) -> Result<(Context, Display)> {
    let window: RawWindowHandle = WINDOW.with(|window| *window).ok_or(ErrorKind::BadNativeWindow)?.into();
    // SAFETY: the window lives as long as this thread, which the context cannot leave.
    let display = unsafe { Display::new(WindowsDisplayHandle::new().into(), Some(window)) }?;
    let context = super::newest_context(&display, api, Some(window))?;
    Ok((context.make_current_surfaceless()?, display))
}
