//! Processors, which turn one picture in host memory into another.

use std::ffi::{CString, c_char, c_void};
use std::ptr::null_mut;
use std::time::Duration;

use glownet::{Device, Frame, Processor, Progress, Recipe};
use glownet_bindings::HostNetwork;

use crate::frame::GlownetFrame;
use crate::handles::GlownetNetwork;
use crate::on_thread;
use crate::pointers::{null, report_left, required, result};
use crate::recipe::GlownetRecipe;
use crate::status::{GlownetStatus, c_string, guard};

/// A network with a recipe, for pictures of any size in host memory.
pub struct GlownetProcessor {
    processor: Processor,
    device: Device,
    /// The latest picture, which C has a pointer into.
    latest: Option<Frame>,
    /// The latest range warning that C was given a pointer to.
    range_warning: Option<CString>,
}

/// What a processor would do with a frame.
#[derive(Default)]
#[repr(C)]
pub struct GlownetFramePlan {
    /// The result's width and height.
    pub size: [u32; 2],
    pub tiles: usize,
    /// All GPU memory, weights included.
    pub peak_bytes: u64,
    /// Whether the tiles give the same result as one run on the whole frame would. If not, they overlap and are
    /// blended.
    pub is_exact: bool,
}

/// Receives the progress on a frame: `done` of `total` steps. It must call neither glownet nor OpenGL.
pub type GlownetProgress = Option<unsafe extern "C" fn(done: usize, total: usize, user: *mut c_void)>;

/// Turns a network into a processor. Carry and fix the network's inputs first. `recipe` may be null for the defaults.
/// The processor takes the network over and sets `*network` to null. A call that fails may have done so too. Freeing a
/// null network does nothing, so it is always safe to free `*network` afterwards.
#[unsafe(export_name = "glownet_processor_new_v2")]
pub unsafe extern "C" fn glownet_processor_new(
    network: *mut *mut GlownetNetwork,
    recipe: *const GlownetRecipe,
    processor: *mut *mut GlownetProcessor,
) -> GlownetStatus {
    guard(|| unsafe {
        let (handle, owner) = (result(processor, null_mut())?, network.as_mut().ok_or_else(|| null("network"))?);
        let recipe = recipe.as_ref().map_or(Ok(Recipe::default()), |recipe| recipe.read())?;
        let HostNetwork { network, device, .. } = on_thread::take(*owner, "network")?.host;
        *owner = null_mut();
        let processor = Processor::new(network, recipe)?;
        *handle = on_thread::give(GlownetProcessor { processor, device, latest: None, range_warning: None });
        Ok(())
    })
}

/// Works out the size and the tiles for a frame, and runs nothing.
#[unsafe(export_name = "glownet_processor_plan_v2")]
pub unsafe extern "C" fn glownet_processor_plan(
    processor: *mut GlownetProcessor,
    frame: *const GlownetFrame,
    plan: *mut GlownetFramePlan,
) -> GlownetStatus {
    guard(|| unsafe {
        let (plan, frame) = (result(plan, GlownetFramePlan::default())?, required(frame, "frame")?.read()?);
        let found = on_thread::get_mut(processor, "processor")?.processor.plan(&frame)?;
        (plan.size, plan.tiles, plan.peak_bytes) = (found.size, found.tiles, found.peak_bytes);
        plan.is_exact = found.is_exact;
        Ok(())
    })
}

/// Runs the model on a frame, in tiles if need be, and waits for the picture. The picture has the frame's format. Its
/// size is the frame's times the model's scale factor, or the frame's own for a cutout. Its pixels belong to the
/// processor, and are valid until that gives its next picture. `progress` may be null.
#[unsafe(export_name = "glownet_processor_apply_v2")]
pub unsafe extern "C" fn glownet_processor_apply(
    processor: *mut GlownetProcessor,
    frame: *const GlownetFrame,
    progress: GlownetProgress,
    user: *mut c_void,
    picture: *mut GlownetFrame,
) -> GlownetStatus {
    guard(|| unsafe {
        // `frame` and `picture` may be the same struct, so the frame is copied before the picture is cleared.
        let frame = required(frame, "frame")?.read()?;
        let (picture, handle) =
            (result(picture, GlownetFrame::default())?, on_thread::get_mut(processor, "processor")?);
        let tell = |Progress { done, total, .. }| progress.into_iter().for_each(|progress| progress(done, total, user));
        *picture = GlownetFrame::view(handle.latest.insert(handle.processor.apply(&frame, tell)?))?;
        Ok(())
    })
}

/// Starts work on a frame of a video. To keep the GPU busy, send the next frame before you receive this one's picture.
#[unsafe(export_name = "glownet_processor_send_v2")]
pub unsafe extern "C" fn glownet_processor_send(
    processor: *mut GlownetProcessor,
    frame: *const GlownetFrame,
) -> GlownetStatus {
    guard(|| unsafe { on_thread::get_mut(processor, "processor")?.processor.send(&required(frame, "frame")?.read()?) })
}

/// Waits for the picture of the oldest frame that was sent. Its pixels are valid until the processor gives its next
/// picture. If no frame is pending, the picture's `data` is null.
#[unsafe(export_name = "glownet_processor_receive_v2")]
pub unsafe extern "C" fn glownet_processor_receive(
    processor: *mut GlownetProcessor,
    picture: *mut GlownetFrame,
) -> GlownetStatus {
    guard(|| unsafe {
        let (picture, handle) =
            (result(picture, GlownetFrame::default())?, on_thread::get_mut(processor, "processor")?);
        if let Some(frame) = handle.processor.receive()? {
            *picture = GlownetFrame::view(handle.latest.insert(frame))?;
        }
        Ok(())
    })
}

/// Says whether the latest picture looks as if the recipe's encodings were wrong: largely clipped, or all black.
/// `*warning` is null if it does not. Otherwise it is a message, which is valid until the next call of this function on
/// the processor. If the recipe sets no encoding, such a picture is an error of `glownet_processor_apply` instead.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_processor_range_warning(
    processor: *mut GlownetProcessor,
    warning: *mut *const c_char,
) -> GlownetStatus {
    guard(|| unsafe {
        let warning = result(warning, std::ptr::null())?;
        let handle = on_thread::get_mut(processor, "processor")?;
        handle.range_warning = handle.processor.range_warning().map(c_string);
        if let Some(message) = &handle.range_warning {
            *warning = message.as_ptr();
        }
        Ok(())
    })
}

/// `glownet_network_tune` for frames of this size and format.
#[unsafe(export_name = "glownet_processor_tune_v2")]
pub unsafe extern "C" fn glownet_processor_tune(
    processor: *mut GlownetProcessor,
    frame: *const GlownetFrame,
    milliseconds: u32,
    left: *mut usize,
) -> GlownetStatus {
    guard(|| unsafe {
        let (frame, budget) = (required(frame, "frame")?.read()?, Duration::from_millis(milliseconds.into()));
        report_left(left, on_thread::get_mut(processor, "processor")?.processor.tune_for(&frame, budget)?)
    })
}

/// Sets the carried inputs back to their starting values, as you would at a cut in a video.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_processor_reset(processor: *mut GlownetProcessor) -> GlownetStatus {
    guard(|| unsafe { on_thread::get_mut(processor, "processor") }.map(|handle| handle.processor.network().reset()))
}

/// Frees a processor and its OpenGL objects, or nothing if it is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_processor_free(processor: *mut GlownetProcessor) -> GlownetStatus {
    guard(|| unsafe { on_thread::free(processor, "processor", |handle| &handle.device) })
}
