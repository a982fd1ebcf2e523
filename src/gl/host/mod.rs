//! Saves the GL state of the host (the application that owns the context) before each call, and restores it after.

mod bindings;
#[cfg_attr(target_arch = "wasm32", path = "web_functions.rs")]
mod functions;
#[cfg(not(target_arch = "wasm32"))]
mod native;
#[cfg(not(target_arch = "wasm32"))]
mod platform;
mod settings;
#[cfg(target_arch = "wasm32")]
mod web;

pub(crate) use bindings::{Binding, SavedBindings, TEXTURE_EXTERNAL_OES};
pub(super) use functions::ExtraFunctions;
use glow::HasContext;
#[cfg(not(target_arch = "wasm32"))]
pub(super) use platform::PlatformContext;
use settings::Setting;

use super::capabilities::Capabilities;

/// Which state the context keeps for each draw buffer or viewport, so that glownet saves it index by index.
struct Indexed {
    blending: bool,
    colour_mask: bool,
    scissor_test: bool,
}

/// The bindings that any call may change. Other texture units and indices are saved when a call first uses them.
const ALWAYS: [Binding; 10] = [
    Binding::Program,
    Binding::VertexArray,
    Binding::Framebuffer(glow::DRAW_FRAMEBUFFER),
    Binding::Framebuffer(glow::READ_FRAMEBUFFER),
    Binding::Buffer(glow::PIXEL_PACK_BUFFER),
    Binding::Buffer(glow::PIXEL_UNPACK_BUFFER),
    Binding::Buffer(glow::UNIFORM_BUFFER),
    Binding::IndexedBuffer(glow::UNIFORM_BUFFER, 0),
    Binding::Texture(glow::TEXTURE_2D_ARRAY, 0),
    Binding::Sampler(0),
];
const FOR_COMPUTE: [Binding; 3] = [
    Binding::Buffer(glow::SHADER_STORAGE_BUFFER),
    Binding::IndexedBuffer(glow::SHADER_STORAGE_BUFFER, 0),
    Binding::Image(0),
];

/// The host's state, as saved for the current call.
pub(super) struct HostState {
    /// Without saving, settings stay as glownet needs them and the bindings that it used are left empty.
    pub saves: bool,
    /// The settings that glownet needs.
    required: Vec<Setting>,
    compute: bool,
    /// The host's values of the settings that glownet had to change.
    changed: Vec<Setting>,
    /// The bindings that this call has taken over, in order.
    borrowed: Vec<Binding>,
    saved: Box<dyn SavedBindings>,
    active_unit: u32,
    viewport: [f32; 4],
    scissor: [i32; 4],
}

impl HostState {
    pub fn new(capabilities: &Capabilities, saved: Box<dyn SavedBindings>, functions: &ExtraFunctions) -> Self {
        Self {
            saves: true,
            required: settings::required(capabilities, functions),
            compute: capabilities.limits.compute,
            changed: Vec::new(),
            borrowed: Vec::new(),
            saved,
            active_unit: glow::TEXTURE0,
            viewport: [0.0; 4],
            scissor: [0; 4],
        }
    }

    /// Saves the host's state, and sets the state that glownet needs.
    pub fn save(&mut self, gl: &glow::Context, functions: &ExtraFunctions) {
        for &wanted in &self.required {
            if self.saves {
                let current = wanted.current(gl, functions);
                if current != wanted {
                    self.changed.push(current);
                }
                if current != wanted || wanted.is_queried_from_first_buffer() {
                    wanted.apply(gl, functions);
                }
            } else if wanted != Setting::Capturing(false) {
                wanted.apply(gl, functions);
            }
        }
        self.active_unit = glow::TEXTURE0;
        unsafe {
            if self.saves {
                self.active_unit = gl.get_parameter_i32(glow::ACTIVE_TEXTURE) as u32;
                self.viewport = functions.viewport(gl);
                gl.get_parameter_i32_slice(glow::SCISSOR_BOX, &mut self.scissor);
            }
            gl.active_texture(glow::TEXTURE0);
        }
        let for_compute = if self.compute { &FOR_COMPUTE[..] } else { &[] };
        ALWAYS.iter().chain(for_compute).for_each(|&binding| self.borrow_binding(gl, binding));
    }

    /// Saves a binding, unless it is saved already, so that glownet can change it until [`Self::restore`].
    pub fn borrow_binding(&mut self, gl: &glow::Context, binding: Binding) {
        if self.borrowed.contains(&binding) {
            return;
        }
        self.borrowed.push(binding);
        if self.saves {
            self.saved.push(gl, binding);
        }
        // A bound sampler or pixel buffer changes what other calls do, so the host's are unbound.
        if let Binding::Sampler(_) | Binding::Buffer(glow::PIXEL_PACK_BUFFER | glow::PIXEL_UNPACK_BUFFER) = binding {
            binding.clear(gl);
        }
    }

    /// Gives the host its state back.
    pub fn restore(&mut self, gl: &glow::Context, functions: &ExtraFunctions) {
        while let Some(binding) = self.borrowed.pop() {
            if let Binding::Texture(_, unit) = binding {
                unsafe { gl.active_texture(glow::TEXTURE0 + unit) };
            }
            if self.saves { self.saved.pop(gl, binding) } else { binding.clear(gl) }
        }
        unsafe { gl.active_texture(self.active_unit) };
        if self.saves {
            functions.set_viewport(gl, self.viewport);
            functions.set_scissor(gl, self.scissor);
        }
        // Settings come last, because transform feedback can resume only once the host's program is current again.
        self.changed.drain(..).for_each(|setting| setting.apply(gl, functions));
    }
}
