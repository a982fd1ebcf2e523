//! What EGL and WGL have in common, through glutin.

use glutin::config::{self, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{ContextApi, ContextAttributesBuilder, GlProfile, Robustness, Version};
use glutin::error::ErrorKind;
use glutin::prelude::{GlDisplay, PossiblyCurrentGlContext};
use raw_window_handle::RawWindowHandle;

use crate::Api;
use crate::base::error::{Error, Result};

/// Makes a context of the newest version that the display has, for surfaces of those types.
pub(super) fn newest_context<D: GlDisplay>(
    display: &D,
    api: Api,
    surfaces: ConfigSurfaceTypes,
    window: Option<RawWindowHandle>,
) -> glutin::error::Result<D::NotCurrentContext> {
    let (kind, versions): (_, &[(u8, u8)]) = match api {
        Api::Gles => (config::Api::GLES3, &[(3, 2), (3, 1), (3, 0)]),
        Api::Gl => (config::Api::OPENGL, &[(4, 6), (4, 5), (4, 3), (4, 1), (3, 3)]),
    };
    let template = ConfigTemplateBuilder::new().with_api(kind).with_depth_size(0).with_stencil_size(0);
    let template = template.with_surface_type(surfaces);
    let template = match window {
        Some(window) => template.compatible_with_native_window(window),
        None => template,
    };
    // SAFETY: the window, if there is one, outlives the context.
    let config = unsafe { display.find_configs(template.build()) }?.next().ok_or(ErrorKind::BadConfig)?;
    let mut context = Err(ErrorKind::NotFound.into());
    // Only a robust context reports a reset of the GPU. Another gives wrong results, or ends the process.
    let kinds = [Robustness::RobustLoseContextOnReset, Robustness::NotRobust];
    for (&(major, minor), robustness) in versions.iter().flat_map(|version| kinds.map(|kind| (version, kind))) {
        let attributes = ContextAttributesBuilder::new().with_robustness(robustness);
        let version = Some(Version::new(major, minor));
        let attributes = match api {
            Api::Gles => attributes.with_context_api(ContextApi::Gles(version)),
            Api::Gl => attributes.with_context_api(ContextApi::OpenGl(version)).with_profile(GlProfile::Core),
        };
        // SAFETY: as above, and no context is shared.
        context = context.or_else(|_| unsafe { display.create_context(&config, &attributes.build(window)) });
    }
    context
}

/// Calls `switch`, unless the context is current already.
pub(super) fn make_current(
    context: &impl PossiblyCurrentGlContext,
    switch: impl FnOnce() -> glutin::error::Result<()>,
) -> Result<()> {
    if context.is_current() {
        return Ok(());
    }
    switch().map_err(|error| match error.error_kind() {
        ErrorKind::ContextLost => Error::ContextLost,
        _ => Error::Context(format!("the context could not be made current: {error}")),
    })
}

/// Makes the context not current, because a driver frees nothing while it is.
pub(super) fn release(context: &impl PossiblyCurrentGlContext) {
    if context.is_current() {
        let _ = context.make_not_current_in_place();
    }
}
