//! Networks and their runs.

use std::ffi::c_char;
use std::ptr::null_mut;
use std::time::Duration;

use glownet::{Network, Options};
use glownet_bindings::HostNetwork;

use crate::handles::{GlownetDevice, GlownetNetwork};
use crate::image::GlownetImage;
use crate::lists::{GlownetInput, GlownetNamedInput, GlownetNamedOutput, by_name, in_order};
use crate::model::GlownetModel;
use crate::on_thread;
use crate::options::GlownetOptions;
use crate::pointers::{array, report_left, required, result, text};
use crate::status::{GlownetStatus, guard};
use crate::tensor::GlownetTensor;

/// Makes a network, which allocates no GPU memory until its first run. `options` may be null.
#[unsafe(export_name = "glownet_network_new_v2")]
pub unsafe extern "C" fn glownet_network_new(
    device: *const GlownetDevice,
    model: *const GlownetModel,
    options: *const GlownetOptions,
    network: *mut *mut GlownetNetwork,
) -> GlownetStatus {
    guard(|| unsafe {
        let (handle, model) = (result(network, null_mut())?, &required(model, "model")?.model);
        let options = options.as_ref().map_or(Ok(Options::default()), |options| options.read())?;
        let host = HostNetwork::new(&on_thread::get(device, "device")?.device, model, options)?;
        *handle = on_thread::give(GlownetNetwork { host });
        Ok(())
    })
}

/// Runs a model from a texture, and draws its first output. Nothing is read back or waited for. Any other inputs must
/// be carried or fixed.
#[unsafe(export_name = "glownet_network_render_v2")]
pub unsafe extern "C" fn glownet_network_render(
    network: *mut GlownetNetwork,
    source: *const GlownetImage,
    target: *const GlownetImage,
) -> GlownetStatus {
    guard(|| unsafe {
        let image = required(source, "source")?;
        let input = GlownetInput { image, ..GlownetInput::default() };
        in_order(network, &[input], &[required(target, "target")?], |handle, run| handle.start(run, Network::submit))
    })
}

/// Starts a run, and abandons any that is under way. `inputs` are in the model's order, without those that are carried
/// or fixed, and are read during this call. The run's last step draws output `i` to `targets[i]`. An output whose
/// target is null or missing is kept for reading instead, unless it is carried and is not the model's first output.
#[unsafe(export_name = "glownet_network_begin_v2")]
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

/// Starts compiling the shaders for a run with these lists, without waiting for the driver's compiler. Call it again
/// until `*ready` is true.
#[unsafe(export_name = "glownet_network_prepare_v2")]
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
#[unsafe(export_name = "glownet_network_begin_named_v2")]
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

/// `glownet_network_prepare` with the lists of `glownet_network_begin_named`.
#[unsafe(export_name = "glownet_network_prepare_named_v2")]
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

/// Spends about `milliseconds` on timing variants of the shaders for inputs of these sizes, the slowest layers first,
/// and keeps the fastest. `left`, which may be null, receives the number of variants still to try: call it again,
/// between frames for instance, until that is 0. No texture is read, and a run that is under way is not disturbed. With
/// a cache folder, later networks start from the results so far.
#[unsafe(export_name = "glownet_network_tune_v2")]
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

/// Issues up to `passes` more of the run's passes, each of which is a draw or a dispatch. `SIZE_MAX` issues all.
/// `left`, which may be null, receives the number that remain.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_step(
    network: *mut GlownetNetwork,
    passes: usize,
    left: *mut usize,
) -> GlownetStatus {
    guard(|| unsafe { report_left(left, on_thread::get_mut(network, "network")?.host.network.step(passes)?) })
}

/// Issues the rest of the run, and says whether its outputs have arrived. It never waits for the GPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_poll(network: *mut GlownetNetwork, arrived: *mut bool) -> GlownetStatus {
    guard(|| unsafe {
        let arrived = result(arrived, false)?;
        *arrived = on_thread::get_mut(network, "network")?.host.poll()?;
        Ok(())
    })
}

/// Issues the rest of the run, and waits for its outputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_wait(network: *mut GlownetNetwork) -> GlownetStatus {
    guard(|| unsafe { on_thread::get_mut(network, "network") }?.host.wait())
}

/// One of the model's outputs, after `glownet_network_wait` or `_poll` has fetched it. The tensor points into the
/// network's memory, and is valid until the next run is begun or prepared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_output(
    network: *const GlownetNetwork,
    index: usize,
    tensor: *mut GlownetTensor,
) -> GlownetStatus {
    guard(|| unsafe {
        let output = on_thread::get(network, "network")?.host.output(index)?;
        result(tensor, GlownetTensor::view(output)).map(drop)
    })
}

/// Waits for one kept or carried output of the latest run, and reads no other back. The tensor is valid until the
/// next run is begun or prepared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_read(
    network: *mut GlownetNetwork,
    output: *const c_char,
    tensor: *mut GlownetTensor,
) -> GlownetStatus {
    guard(|| unsafe {
        let output = on_thread::get_mut(network, "network")?.host.read(text(output, "output")?)?;
        result(tensor, GlownetTensor::view(output)).map(drop)
    })
}

/// Frees a network and its OpenGL objects, or nothing if it is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_network_free(network: *mut GlownetNetwork) -> GlownetStatus {
    guard(|| unsafe { on_thread::free(network, "network", |handle| &handle.host.device) })
}
