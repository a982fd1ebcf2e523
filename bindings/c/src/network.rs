//! Networks and their runs.

use std::ffi::c_char;
use std::ptr::{null, null_mut};
use std::time::Duration;

use super::device::GlownetDevice;
use super::image::GlownetImage;
use super::lists::{GlownetInput, GlownetNamedInput, GlownetNamedOutput, by_name, in_order};
use super::model::GlownetModel;
use super::options::GlownetOptions;
use super::runs::GlownetNetwork;
use super::status::{GlownetStatus, guard};
use super::tensor::GlownetTensor;
use super::{array, on_thread, report_left, required, result, text};
use crate::{Network, Options};

/// A network, which allocates nothing until its first run. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_new(
    device: *const GlownetDevice,
    model: *const GlownetModel,
    options: *const GlownetOptions,
    network: *mut *mut GlownetNetwork,
) -> GlownetStatus {
    guard(|| unsafe {
        let (handle, model) = (result(network, null_mut())?, &required(model, "model")?.model);
        let options = options.as_ref().map_or(Ok(Options::default()), |options| options.read())?;
        *handle = on_thread::give(GlownetNetwork::new(&on_thread::get(device, "device")?.device, model, options)?);
        Ok(())
    })
}

/// Runs a model from a texture, and draws its first output. Nothing is read back or waited for. Any other inputs must
/// be carried or fixed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_render(
    network: *mut GlownetNetwork,
    source: *const GlownetImage,
    target: *const GlownetImage,
) -> GlownetStatus {
    guard(|| unsafe {
        let image = required(source, "source")?;
        let input = GlownetInput { tensor: null(), image, network: null(), output: 0, reserved: [0; 2] };
        in_order(network, &[input], &[required(target, "target")?], |handle, run| handle.start(run, Network::submit))
    })
}

/// Starts a run, and abandons any other. The inputs are read now; those that are carried or fixed are left out of the
/// list. Output `i` is drawn to `targets[i]` by the last step, unless that is null or past `target_count`. It is then
/// kept for reading, except for a carried output that is not the model's first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_begin(
    network: *mut GlownetNetwork,
    inputs: *const GlownetInput,
    input_count: usize,
    targets: *const *const GlownetImage,
    target_count: usize,
) -> GlownetStatus {
    guard(|| unsafe {
        let (inputs, targets) = (array(inputs, input_count, "inputs")?, array(targets, target_count, "targets")?);
        in_order(network, inputs, targets, |handle, run| handle.start(run, Network::begin_with))
    })
}

/// Gets ready for such a run without waiting for the compiler. Call it again until `*ready`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_prepare(
    network: *mut GlownetNetwork,
    inputs: *const GlownetInput,
    input_count: usize,
    targets: *const *const GlownetImage,
    target_count: usize,
    ready: *mut bool,
) -> GlownetStatus {
    guard(|| unsafe {
        let ready = result(ready, false)?;
        let (inputs, targets) = (array(inputs, input_count, "inputs")?, array(targets, target_count, "targets")?);
        *ready = in_order(network, inputs, targets, |handle, run| handle.start(run, Network::prepare_with))?;
        Ok(())
    })
}

/// `glownet_network_begin` with names, in any order. An output that is not listed is not read back, and not even
/// computed unless it is carried.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_begin_named(
    network: *mut GlownetNetwork,
    inputs: *const GlownetNamedInput,
    input_count: usize,
    outputs: *const GlownetNamedOutput,
    output_count: usize,
) -> GlownetStatus {
    guard(|| unsafe {
        let (inputs, outputs) = (array(inputs, input_count, "inputs")?, array(outputs, output_count, "outputs")?);
        by_name(network, inputs, outputs, |handle, run| handle.start(run, Network::begin_with))
    })
}

/// `glownet_network_prepare` for such a run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_prepare_named(
    network: *mut GlownetNetwork,
    inputs: *const GlownetNamedInput,
    input_count: usize,
    outputs: *const GlownetNamedOutput,
    output_count: usize,
    ready: *mut bool,
) -> GlownetStatus {
    guard(|| unsafe {
        let ready = result(ready, false)?;
        let (inputs, outputs) = (array(inputs, input_count, "inputs")?, array(outputs, output_count, "outputs")?);
        *ready = by_name(network, inputs, outputs, |handle, run| handle.start(run, Network::prepare_with))?;
        Ok(())
    })
}

/// Spends about `milliseconds` on finding the fastest kernels for inputs of these sizes, the dearest layers first. Call
/// it again, between frames for instance, until no variants are `left`, which may be null. No texture is read, and a
/// run that is under way goes on. With a cache folder, later networks use the choices and go on from there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_tune(
    network: *mut GlownetNetwork,
    inputs: *const GlownetInput,
    input_count: usize,
    milliseconds: u32,
    left: *mut usize,
) -> GlownetStatus {
    guard(|| unsafe {
        let (inputs, budget) = (array(inputs, input_count, "inputs")?, Duration::from_millis(milliseconds.into()));
        report_left(left, in_order(network, inputs, &[], |handle, run| handle.network.tune_for(&run.inputs, budget))?)
    })
}

/// Hands the driver up to `passes` more passes of the run: `SIZE_MAX` for all. `left` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_step(
    network: *mut GlownetNetwork,
    passes: usize,
    left: *mut usize,
) -> GlownetStatus {
    guard(|| unsafe { report_left(left, on_thread::get_mut(network, "network")?.network.step(passes)?) })
}

/// Issues the rest of the run, and says whether its outputs have arrived. It never waits for the GPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_poll(network: *mut GlownetNetwork, arrived: *mut bool) -> GlownetStatus {
    guard(|| unsafe {
        let arrived = result(arrived, false)?;
        *arrived = on_thread::get_mut(network, "network")?.poll()?;
        Ok(())
    })
}

/// Issues the rest of the run, and waits for its outputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_wait(network: *mut GlownetNetwork) -> GlownetStatus {
    guard(|| unsafe { on_thread::get_mut(network, "network") }?.wait())
}

/// One of the model's outputs, once it has arrived. The view lasts until the network's next run is begun or prepared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_output(
    network: *const GlownetNetwork,
    index: usize,
    tensor: *mut GlownetTensor,
) -> GlownetStatus {
    guard(|| unsafe { result(tensor, on_thread::get(network, "network")?.output(index)?.view()).map(drop) })
}

/// Waits for one kept or carried output of the latest run, and reads no other back. The view lasts as long as those of
/// `glownet_network_output`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_read(
    network: *mut GlownetNetwork,
    output: *const c_char,
    tensor: *mut GlownetTensor,
) -> GlownetStatus {
    guard(|| unsafe {
        let view = on_thread::get_mut(network, "network")?.read(text(output, "output")?)?.view();
        result(tensor, view).map(drop)
    })
}

/// Frees a network and its OpenGL objects, or nothing if it is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_free(network: *mut GlownetNetwork) -> GlownetStatus {
    guard(|| unsafe { on_thread::free(network, "network", |handle| &handle.device) })
}
