//! How a run's pictures lie on each other.

use std::ffi::c_char;

use super::runs::GlownetNetwork;
use super::status::{GlownetStatus, guard};
use super::{on_thread, result, text};
use crate::Mapping;
use crate::base::error::Error;

/// Where a model's input lies in its source, for boxes and landmarks. A matrix `m` takes the point (x, y), in pixels,
/// to (m[0] * x + m[1] * y + m[2], m[3] * x + m[4] * y + m[5]).
#[derive(Default)]
#[repr(C)]
pub struct GlownetMapping {
    /// The width and height of the model's input, with any padding.
    pub input_size: [u32; 2],
    pub to_source: [f32; 6],
    pub to_input: [f32; 6],
}

fn matrix(affine: impl Fn([f32; 2]) -> [f32; 2]) -> [f32; 6] {
    // A step of one pixel would lose most of its digits beside the offset.
    const STEP: f32 = 4096.0;
    let [origin, right, down] = [[0.0, 0.0], [STEP, 0.0], [0.0, STEP]].map(affine);
    let row = |axis: usize| [(right[axis] - origin[axis]) / STEP, (down[axis] - origin[axis]) / STEP, origin[axis]];
    bytemuck::cast([row(0), row(1)])
}

impl GlownetMapping {
    pub(super) fn of(mapping: &Mapping) -> Self {
        Self {
            input_size: mapping.input_size(),
            to_source: matrix(|point| mapping.to_source(point)),
            to_input: matrix(|point| mapping.to_input(point)),
        }
    }
}

/// The mapping of the first picture among the inputs of the run that was last begun or prepared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_mapping(
    network: *const GlownetNetwork,
    mapping: *mut GlownetMapping,
) -> GlownetStatus {
    guard(|| unsafe {
        let mapping = result(mapping, GlownetMapping::default())?;
        let latest = on_thread::get(network, "network")?.network.mapping();
        let latest = latest.ok_or_else(|| Error::InvalidInput("the latest run has no picture as an input".into()))?;
        *mapping = GlownetMapping::of(&latest);
        Ok(())
    })
}

/// The size of an output that the run last begun or prepared draws, before it is resized to its target.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_drawn_size(
    network: *const GlownetNetwork,
    output: *const c_char,
    width: *mut u32,
    height: *mut u32,
) -> GlownetStatus {
    guard(|| unsafe {
        let size = on_thread::get(network, "network")?.drawn_size(text(output, "output")?)?;
        result(width, size[0])?;
        result(height, size[1]).map(drop)
    })
}
