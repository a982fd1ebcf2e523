//! macOS.

pub(super) use glutin::api::cgl::context::PossiblyCurrentContext as Context;
use glutin::api::cgl::display::Display;
use glutin::error::Result;
use raw_window_handle::AppKitDisplayHandle;

use crate::Api;

pub(super) const ADVICE: &str = "macOS has desktop OpenGL only.";

pub(super) fn open(api: Api) -> Result<(Context, Display)> {
    // SAFETY: this kind of handle holds no pointer.
    let display = unsafe { Display::new(AppKitDisplayHandle::new().into()) }?;
    let context = super::newest_context(&display, api, None)?;
    Ok((context.make_current_surfaceless()?, display))
}
