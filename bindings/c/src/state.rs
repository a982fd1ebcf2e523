//! Inputs that last from one run to the next.

use std::ffi::c_char;

use crate::handles::GlownetNetwork;
use crate::on_thread;
use crate::pointers::{required, text};
use crate::status::{GlownetStatus, guard};
use crate::tensor::GlownetTensor;

/// Feeds an output of each run to an input of the next, on the GPU. The first run is given `start`, or zeros if that
/// is null. From now on, leave this input out of each run's list of inputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_carry(
    network: *mut GlownetNetwork,
    output: *const c_char,
    input: *const c_char,
    start: *const GlownetTensor,
) -> GlownetStatus {
    guard(|| unsafe {
        let start = start.as_ref().map(|start| start.read()).transpose()?;
        on_thread::get_mut(network, "network")?.host.carry(text(output, "output")?, text(input, "input")?, start)
    })
}

/// Gives an input one value for all runs. From now on, leave it out of each run's list of inputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_fix(
    network: *mut GlownetNetwork,
    input: *const c_char,
    value: *const GlownetTensor,
) -> GlownetStatus {
    guard(|| unsafe {
        let value = required(value, "value")?.read()?;
        on_thread::get_mut(network, "network")?.host.fix(text(input, "input")?, value)
    })
}

/// Sets the carried inputs back to their starting values, as you would at a cut in a video.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_reset(network: *mut GlownetNetwork) -> GlownetStatus {
    guard(|| unsafe { on_thread::get_mut(network, "network") }.map(|handle| handle.host.network.reset()))
}
