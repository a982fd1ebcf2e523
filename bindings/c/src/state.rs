//! Inputs that last from one run to the next.

use std::ffi::c_char;

use super::runs::GlownetNetwork;
use super::status::{GlownetStatus, guard};
use super::tensor::GlownetTensor;
use super::{on_thread, required, text};

/// Feeds an output of each run to an input of the next, on the GPU. The first run is given `start`, or zeros if that
/// is null. The input is left out of the lists of runs from now on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_carry(
    network: *mut GlownetNetwork,
    output: *const c_char,
    input: *const c_char,
    start: *const GlownetTensor,
) -> GlownetStatus {
    guard(|| unsafe {
        let start = start.as_ref().map(|start| start.read()).transpose()?;
        on_thread::get_mut(network, "network")?.carry(text(output, "output")?, text(input, "input")?, start)
    })
}

/// Gives an input one value for all runs. It is left out of their lists from now on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_fix(
    network: *mut GlownetNetwork,
    input: *const c_char,
    value: *const GlownetTensor,
) -> GlownetStatus {
    guard(|| unsafe {
        let value = required(value, "value")?.read()?;
        on_thread::get_mut(network, "network")?.fix(text(input, "input")?, value)
    })
}

/// Starts the carried inputs over, as at a cut in a video.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_reset(network: *mut GlownetNetwork) -> GlownetStatus {
    guard(|| unsafe { on_thread::get_mut(network, "network") }.map(|handle| handle.network.reset()))
}
