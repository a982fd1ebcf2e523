//! Where a model's input lies in its source picture, and the size of a drawn output.

use std::ffi::c_char;

use glownet_bindings::MappingMatrices;

use crate::handles::GlownetNetwork;
use crate::on_thread;
use crate::pointers::{invalid, result, text};
use crate::status::{GlownetStatus, guard};

/// Converts points, such as the corners of boxes and landmarks, between a model's input and its source picture. A
/// matrix `m` takes the point (x, y), in pixels, to (m[0] * x + m[1] * y + m[2], m[3] * x + m[4] * y + m[5]).
#[derive(Default)]
#[repr(C)]
pub struct GlownetMapping {
    /// The width and height of the model's input, with any padding.
    pub input_size: [u32; 2],
    pub to_source: [f32; 6],
    pub to_input: [f32; 6],
}

/// The mapping for the run that was last begun or prepared. If several inputs are pictures, it is for the first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_mapping(
    network: *const GlownetNetwork,
    mapping: *mut GlownetMapping,
) -> GlownetStatus {
    guard(|| unsafe {
        let mapping = result(mapping, GlownetMapping::default())?;
        let latest = on_thread::get(network, "network")?.host.network.mapping();
        let latest = latest.ok_or_else(|| invalid("the latest run has no picture as an input"))?;
        let MappingMatrices { to_source, to_input } = MappingMatrices::of(&latest);
        *mapping = GlownetMapping { input_size: latest.input_size(), to_source, to_input };
        Ok(())
    })
}

/// The size that a drawn output has before it is resized to its target, in the run that was last begun or prepared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_drawn_size(
    network: *const GlownetNetwork,
    output: *const c_char,
    width: *mut u32,
    height: *mut u32,
) -> GlownetStatus {
    guard(|| unsafe {
        let size = on_thread::get(network, "network")?.host.drawn_size(text(output, "output")?)?;
        result(width, size[0])?;
        result(height, size[1]).map(drop)
    })
}
