//! Processors, which turn one picture in host memory into another.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::time::Duration;

use super::frame::{GlownetFrame, GlownetRecipe};
use super::runs::GlownetNetwork;
use super::status::{GlownetStatus, guard};
use super::{null, on_thread, report_left, required, result};
use crate::{Device, Frame, Processor, Progress, Recipe};

/// A network with a recipe, for pictures of any size in host memory.
pub struct GlownetProcessor {
    processor: Processor,
    device: Device,
    /// The result that the host has a view of.
    latest: Option<Frame>,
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
    /// Whether the result equals that of the whole frame. If not, the tiles overlap and are blended.
    pub is_exact: bool,
    /// For later versions.
    pub reserved: [u64; 4],
}

/// Is told how far a frame has come. It must call neither glownet nor OpenGL.
pub type GlownetProgress = Option<unsafe extern "C" fn(done: usize, total: usize, user: *mut c_void)>;

/// Turns a network into a processor; carry and fix its inputs first. `recipe` may be null. The network is used up and
/// `*network` set to null, which can also happen when the call fails, so it is always right to free `*network` later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_processor_new(
    network: *mut *mut GlownetNetwork,
    recipe: *const GlownetRecipe,
    processor: *mut *mut GlownetProcessor,
) -> GlownetStatus {
    guard(|| unsafe {
        let (handle, owner) = (result(processor, null_mut())?, network.as_mut().ok_or_else(|| null("network"))?);
        let recipe = recipe.as_ref().map_or(Ok(Recipe::default()), |recipe| recipe.read())?;
        let GlownetNetwork { network, device, .. } = on_thread::take(*owner, "network")?;
        *owner = null_mut();
        let processor = Processor::new(network, recipe)?;
        *handle = on_thread::give(GlownetProcessor { processor, device, latest: None });
        Ok(())
    })
}

/// Works out the size and the tiles for a frame, and runs nothing.
#[unsafe(no_mangle)]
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

/// Runs the model on a frame, in tiles if need be, and waits for the picture. That has the frame's format, and its size
/// times the model's scale unless it is a cutout. The view lasts until the processor gives its next picture. `progress`
/// may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_processor_apply(
    processor: *mut GlownetProcessor,
    frame: *const GlownetFrame,
    progress: GlownetProgress,
    user: *mut c_void,
    picture: *mut GlownetFrame,
) -> GlownetStatus {
    guard(|| unsafe {
        // The frame is read first, since the picture may take its place.
        let frame = required(frame, "frame")?.read()?;
        let (picture, handle) =
            (result(picture, GlownetFrame::default())?, on_thread::get_mut(processor, "processor")?);
        let tell = |Progress { done, total }| progress.into_iter().for_each(|progress| progress(done, total, user));
        *picture = GlownetFrame::view(handle.latest.insert(handle.processor.apply(&frame, tell)?));
        Ok(())
    })
}

/// Hands the GPU a frame of a video. To keep it busy, send the next frame before you receive this one's picture.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_processor_send(
    processor: *mut GlownetProcessor,
    frame: *const GlownetFrame,
) -> GlownetStatus {
    guard(|| unsafe { on_thread::get_mut(processor, "processor")?.processor.send(&required(frame, "frame")?.read()?) })
}

/// Waits for the picture of the oldest frame that was sent, as a view like that of `glownet_processor_apply`. If no
/// frame is pending, its `data` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_processor_receive(
    processor: *mut GlownetProcessor,
    picture: *mut GlownetFrame,
) -> GlownetStatus {
    guard(|| unsafe {
        let (picture, handle) =
            (result(picture, GlownetFrame::default())?, on_thread::get_mut(processor, "processor")?);
        if let Some(frame) = handle.processor.receive()? {
            *picture = GlownetFrame::view(handle.latest.insert(frame));
        }
        Ok(())
    })
}

/// `glownet_network_tune` for frames like this one.
#[unsafe(no_mangle)]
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

/// Starts the carried inputs over, as at a cut in a video.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_processor_reset(processor: *mut GlownetProcessor) -> GlownetStatus {
    guard(|| unsafe { on_thread::get_mut(processor, "processor") }.map(|handle| handle.processor.network().reset()))
}

/// Frees a processor and its OpenGL objects, or nothing if it is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_processor_free(processor: *mut GlownetProcessor) -> GlownetStatus {
    guard(|| unsafe { on_thread::free(processor, "processor", |handle| &handle.device) })
}
