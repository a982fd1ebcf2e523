//! The functions of a native context that glow lacks, or knows only under their desktop names.

use std::ffi::{CStr, CString, c_void};

use glow::HasContext;

use super::Indexed;
use crate::gl::capabilities::Capabilities;
use crate::target::Api;

/// Gives the address of one of the context's functions, or null.
pub(crate) type Loader<'a> = &'a mut dyn FnMut(&CStr) -> *const c_void;

/// Each field is set only if the context has the feature, and the loader found all of its functions.
#[derive(Default)]
pub(crate) struct ExtraFunctions {
    draw_buffers: Option<DrawBuffers>,
    viewports: Option<Viewports>,
    polygon_mode: Option<unsafe extern "system" fn(u32, u32)>,
    clamp_colour: Option<unsafe extern "system" fn(u32, u32)>,
    pixel_transfer: Option<unsafe extern "system" fn(u32, f32)>,
}

struct IndexedSwitches {
    enable: unsafe extern "system" fn(u32, u32),
    disable: unsafe extern "system" fn(u32, u32),
    is_enabled: unsafe extern "system" fn(u32, u32) -> u8,
}

struct DrawBuffers {
    switches: IndexedSwitches,
    colour_mask: unsafe extern "system" fn(u32, u8, u8, u8, u8),
    get_integers: unsafe extern "system" fn(u32, u32, *mut i32),
}

struct Viewports {
    switches: IndexedSwitches,
    viewport: unsafe extern "system" fn(u32, f32, f32, f32, f32),
    scissor: unsafe extern "system" fn(u32, i32, i32, i32, i32),
}

/// `F` must be the function's type.
unsafe fn find<F: Copy>(loader: Loader, name: &str, suffix: &str) -> Option<F> {
    let address = loader(&CString::new(format!("{name}{suffix}")).ok()?);
    (!address.is_null()).then(|| unsafe { std::mem::transmute_copy::<*const c_void, F>(&address) })
}

impl IndexedSwitches {
    unsafe fn load(loader: Loader, suffix: &str) -> Option<Self> {
        unsafe {
            Some(Self {
                enable: find(loader, "glEnablei", suffix)?,
                disable: find(loader, "glDisablei", suffix)?,
                is_enabled: find(loader, "glIsEnabledi", suffix)?,
            })
        }
    }
}

impl DrawBuffers {
    unsafe fn load(loader: Loader, suffix: &str) -> Option<Self> {
        unsafe {
            Some(Self {
                switches: IndexedSwitches::load(loader, suffix)?,
                colour_mask: find(loader, "glColorMaski", suffix)?,
                get_integers: find(loader, "glGetIntegeri_v", "")?,
            })
        }
    }
}

impl Viewports {
    unsafe fn load(loader: Loader, suffix: &str) -> Option<Self> {
        unsafe {
            Some(Self {
                switches: IndexedSwitches::load(loader, suffix)?,
                viewport: find(loader, "glViewportIndexedf", suffix)?,
                scissor: find(loader, "glScissorIndexed", suffix)?,
            })
        }
    }
}

const CLAMP_FRAGMENT_COLOR: u32 = 0x891b;
/// `MAP_COLOR`, and then the scale and the bias of red, green, blue and alpha, each with its default.
const PIXEL_TRANSFER: [(u32, f32); 9] = [
    (0x0d10, 0.0),
    (0x0d14, 1.0),
    (0x0d15, 0.0),
    (0x0d18, 1.0),
    (0x0d19, 0.0),
    (0x0d1a, 1.0),
    (0x0d1b, 0.0),
    (0x0d1c, 1.0),
    (0x0d1d, 0.0),
];

/// A piece of GL state, with a value, that only these functions can set.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ExtraSetting {
    BlendOf(u32, bool),
    ColourMaskOf(u32, [bool; 4]),
    /// For the first viewport, which is the only one that glownet draws in.
    ScissorTest(bool),
    PolygonMode(u32),
    ClampColour(u32, u32),
    PixelTransfer(u32, f32),
}

impl ExtraFunctions {
    /// Loads the functions that `capabilities` lists. A loader may return an address even for one that is unsupported.
    ///
    /// # Safety
    ///
    /// `loader` must give the context's function of each name, or null.
    pub unsafe fn load(capabilities: &Capabilities, loader: Loader) -> Self {
        let desktop = (capabilities.info.api == Api::Gl).then_some("");
        let compatibility = capabilities.compatibility_profile.then_some("");
        unsafe {
            Self {
                draw_buffers: capabilities.indexed_draw_buffers.and_then(|suffix| DrawBuffers::load(loader, suffix)),
                viewports: capabilities.viewport_arrays.and_then(|suffix| Viewports::load(loader, suffix)),
                polygon_mode: capabilities.polygon_mode.and_then(|suffix| find(loader, "glPolygonMode", suffix)),
                clamp_colour: desktop.and_then(|suffix| find(loader, "glClampColor", suffix)),
                pixel_transfer: compatibility.and_then(|suffix| find(loader, "glPixelTransferf", suffix)),
            }
        }
    }

    /// Which state is set separately for each draw buffer or viewport, and so is covered by [`Self::required`].
    pub(super) fn indexed(&self) -> Indexed {
        let (buffers, viewports) = (self.draw_buffers.is_some(), self.viewports.is_some());
        Indexed { blending: buffers, colour_mask: buffers, scissor_test: viewports }
    }

    /// The values that glownet needs for the state that these functions set. `buffers` is the most draw buffers it
    /// uses.
    pub(super) fn required(&self, capabilities: &Capabilities, buffers: u32) -> Vec<ExtraSetting> {
        let mut extras = Vec::new();
        if self.draw_buffers.is_some() {
            extras.extend(
                (0..buffers).flat_map(|i| [ExtraSetting::BlendOf(i, false), ExtraSetting::ColourMaskOf(i, [true; 4])]),
            );
        }
        if self.viewports.is_some() {
            extras.push(ExtraSetting::ScissorTest(false));
        }
        if self.polygon_mode.is_some() || capabilities.info.api == Api::Gl {
            extras.push(ExtraSetting::PolygonMode(glow::FILL));
        }
        if self.clamp_colour.is_some() {
            extras.push(ExtraSetting::ClampColour(glow::CLAMP_READ_COLOR, glow::FIXED_ONLY));
            if capabilities.compatibility_profile {
                extras.push(ExtraSetting::ClampColour(CLAMP_FRAGMENT_COLOR, glow::FIXED_ONLY));
            }
        }
        if self.pixel_transfer.is_some() {
            extras.extend(PIXEL_TRANSFER.map(|(name, value)| ExtraSetting::PixelTransfer(name, value)));
        }
        extras
    }

    /// The first viewport. It is in floats, since a context with viewport arrays keeps fractions of a pixel.
    pub fn viewport(&self, gl: &glow::Context) -> [f32; 4] {
        let mut viewport = [0.0; 4];
        unsafe { gl.get_parameter_f32_slice(glow::VIEWPORT, &mut viewport) };
        viewport
    }

    /// Sets the first viewport only.
    pub fn set_viewport(&self, gl: &glow::Context, [x, y, width, height]: [f32; 4]) {
        match &self.viewports {
            Some(viewports) => unsafe { (viewports.viewport)(0, x, y, width, height) },
            None => unsafe { gl.viewport(x as i32, y as i32, width as i32, height as i32) },
        }
    }

    /// Sets the first scissor box only.
    pub fn set_scissor(&self, gl: &glow::Context, [x, y, width, height]: [i32; 4]) {
        match &self.viewports {
            Some(viewports) => unsafe { (viewports.scissor)(0, x, y, width, height) },
            None => unsafe { gl.scissor(x, y, width, height) },
        }
    }

    /// Sets the first viewport's scissor test only.
    pub fn set_scissor_test(&self, gl: &glow::Context, is_on: bool) {
        match &self.viewports {
            Some(viewports) => viewports.switches.set(glow::SCISSOR_TEST, 0, is_on),
            None => unsafe { if is_on { gl.enable(glow::SCISSOR_TEST) } else { gl.disable(glow::SCISSOR_TEST) } },
        }
    }
}

impl IndexedSwitches {
    fn set(&self, name: u32, index: u32, is_on: bool) {
        unsafe { if is_on { (self.enable)(name, index) } else { (self.disable)(name, index) } }
    }
}

impl ExtraSetting {
    /// The same piece of state, with the value that it has now.
    pub fn current(self, gl: &glow::Context, functions: &ExtraFunctions) -> Self {
        let mut values = [0; 4];
        unsafe {
            match (self, &functions.draw_buffers) {
                (Self::BlendOf(i, _), Some(buffers)) => {
                    Self::BlendOf(i, (buffers.switches.is_enabled)(glow::BLEND, i) != 0)
                }
                (Self::ColourMaskOf(i, _), Some(buffers)) => {
                    (buffers.get_integers)(glow::COLOR_WRITEMASK, i, values.as_mut_ptr());
                    Self::ColourMaskOf(i, values.map(|is_on| is_on != 0))
                }
                (Self::BlendOf(..) | Self::ColourMaskOf(..), None) => self,
                (Self::ScissorTest(_), _) => Self::ScissorTest(gl.is_enabled(glow::SCISSOR_TEST)),
                (Self::PolygonMode(_), _) => {
                    gl.get_parameter_i32_slice(glow::POLYGON_MODE, &mut values);
                    Self::PolygonMode(values[0] as u32)
                }
                (Self::ClampColour(name, _), _) => Self::ClampColour(name, gl.get_parameter_i32(name) as u32),
                (Self::PixelTransfer(name, _), _) => Self::PixelTransfer(name, gl.get_parameter_f32(name)),
            }
        }
    }

    pub fn apply(self, gl: &glow::Context, functions: &ExtraFunctions) {
        let buffers = functions.draw_buffers.iter();
        unsafe {
            match self {
                Self::BlendOf(i, is_on) => buffers.for_each(|buffers| buffers.switches.set(glow::BLEND, i, is_on)),
                Self::ColourMaskOf(i, mask) => {
                    let [red, green, blue, alpha] = mask.map(u8::from);
                    buffers.for_each(|buffers| (buffers.colour_mask)(i, red, green, blue, alpha))
                }
                Self::ScissorTest(is_on) => functions.set_scissor_test(gl, is_on),
                Self::PolygonMode(mode) => match functions.polygon_mode {
                    Some(set) => set(glow::FRONT_AND_BACK, mode),
                    None => gl.polygon_mode(glow::FRONT_AND_BACK, mode),
                },
                Self::ClampColour(name, clamp) => functions.clamp_colour.iter().for_each(|set| set(name, clamp)),
                Self::PixelTransfer(name, value) => functions.pixel_transfer.iter().for_each(|set| set(name, value)),
            }
        }
    }
}
