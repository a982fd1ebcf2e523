//! The GL state, other than bindings, that would change a result if it were left as the host set it.

use glow::HasContext;

use super::functions::{ExtraFunctions, ExtraSetting};
use crate::gl::capabilities::Capabilities;
use crate::target::{Api, MAX_TARGETS};

const SWITCHES: [u32; 7] = [
    glow::DEPTH_TEST,
    glow::STENCIL_TEST,
    glow::CULL_FACE,
    glow::RASTERIZER_DISCARD,
    glow::DITHER,
    glow::SAMPLE_ALPHA_TO_COVERAGE,
    glow::SAMPLE_COVERAGE,
];
const DESKTOP_SWITCHES: [u32; 3] = [glow::COLOR_LOGIC_OP, glow::POLYGON_SMOOTH, glow::SAMPLE_ALPHA_TO_ONE];
/// `ALPHA_TEST` and `POLYGON_STIPPLE`.
const COMPATIBILITY_SWITCHES: [u32; 2] = [0x0bc0, 0x0b42];

const PIXEL_STORE: [(u32, i32); 10] = [
    (glow::UNPACK_ALIGNMENT, 4),
    (glow::UNPACK_ROW_LENGTH, 0),
    (glow::UNPACK_IMAGE_HEIGHT, 0),
    (glow::UNPACK_SKIP_PIXELS, 0),
    (glow::UNPACK_SKIP_ROWS, 0),
    (glow::UNPACK_SKIP_IMAGES, 0),
    (glow::PACK_ALIGNMENT, 4),
    (glow::PACK_ROW_LENGTH, 0),
    (glow::PACK_SKIP_PIXELS, 0),
    (glow::PACK_SKIP_ROWS, 0),
];
const DESKTOP_PIXEL_STORE: [u32; 2] = [glow::UNPACK_SWAP_BYTES, glow::PACK_SWAP_BYTES];
/// `UNPACK_FLIP_Y_WEBGL` and `UNPACK_PREMULTIPLY_ALPHA_WEBGL`.
const WEB_PIXEL_STORE: [u32; 2] = [0x9240, 0x9241];

/// A piece of GL state, with a value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Setting {
    Switch(u32, bool),
    PixelStore(u32, i32),
    PixelStoreFlag(u32, bool),
    ColourMask([bool; 4]),
    Extra(ExtraSetting),
    /// Transform feedback is active and not paused, which forbids a change of program.
    Capturing(bool),
}

/// The settings that glownet's draws and transfers need, on this kind of context.
pub(super) fn required(capabilities: &Capabilities, functions: &ExtraFunctions) -> Vec<Setting> {
    let desktop = capabilities.info.api == Api::Gl;
    let mut switches = SWITCHES.to_vec();
    let mut settings = PIXEL_STORE.map(|(name, value)| Setting::PixelStore(name, value)).to_vec();
    if desktop {
        switches.extend(DESKTOP_SWITCHES);
        settings.extend(DESKTOP_PIXEL_STORE.map(|name| Setting::PixelStoreFlag(name, false)));
    }
    if capabilities.compatibility_profile {
        switches.extend(COMPATIBILITY_SWITCHES);
    }
    if cfg!(target_arch = "wasm32") {
        settings.extend(WEB_PIXEL_STORE.map(|name| Setting::PixelStoreFlag(name, false)));
    }
    switches.extend((0..capabilities.clip_distances).map(|index| glow::CLIP_DISTANCE0 + index));
    switches.extend((desktop || capabilities.limits.compute).then_some(glow::SAMPLE_MASK));
    switches.extend(capabilities.srgb_switch.then_some(glow::FRAMEBUFFER_SRGB));
    settings.extend(capabilities.pausable_feedback.then_some(Setting::Capturing(false)));
    let (indexed, buffers) = (functions.indexed(), capabilities.limits.draw_buffers.min(MAX_TARGETS) as u32);
    settings.extend((!indexed.blending).then_some(Setting::Switch(glow::BLEND, false)));
    settings.extend((!indexed.colour_mask).then_some(Setting::ColourMask([true; 4])));
    settings.extend((!indexed.scissor_test).then_some(Setting::Switch(glow::SCISSOR_TEST, false)));
    settings.extend(functions.required(capabilities, buffers).into_iter().map(Setting::Extra));
    settings.extend(switches.into_iter().map(|name| Setting::Switch(name, false)));
    settings
}

impl Setting {
    /// Whether setting it affects every draw buffer, while a query returns only the first one's value.
    pub fn is_queried_from_first_buffer(self) -> bool {
        matches!(self, Self::Switch(glow::BLEND, _) | Self::ColourMask(_))
    }

    /// The same piece of state, with the value that it has now.
    pub fn current(self, gl: &glow::Context, functions: &ExtraFunctions) -> Self {
        unsafe {
            match self {
                Self::Switch(name, _) => Self::Switch(name, gl.is_enabled(name)),
                Self::PixelStore(name, _) => Self::PixelStore(name, gl.get_parameter_i32(name)),
                Self::PixelStoreFlag(name, _) => Self::PixelStoreFlag(name, gl.get_parameter_bool(name)),
                Self::ColourMask(_) => Self::ColourMask(gl.get_parameter_bool_array(glow::COLOR_WRITEMASK)),
                Self::Extra(extra) => Self::Extra(extra.current(gl, functions)),
                Self::Capturing(_) => Self::Capturing(
                    gl.get_parameter_bool(glow::TRANSFORM_FEEDBACK_ACTIVE)
                        && !gl.get_parameter_bool(glow::TRANSFORM_FEEDBACK_PAUSED),
                ),
            }
        }
    }

    pub fn apply(self, gl: &glow::Context, functions: &ExtraFunctions) {
        unsafe {
            match self {
                Self::Switch(name, true) => gl.enable(name),
                Self::Switch(name, false) => gl.disable(name),
                Self::PixelStore(name, value) => gl.pixel_store_i32(name, value),
                Self::PixelStoreFlag(name, value) => gl.pixel_store_bool(name, value),
                Self::ColourMask([r, g, b, a]) => gl.color_mask(r, g, b, a),
                Self::Extra(extra) => extra.apply(gl, functions),
                Self::Capturing(true) => gl.resume_transform_feedback(),
                Self::Capturing(false) => gl.pause_transform_feedback(),
            }
        }
    }
}
