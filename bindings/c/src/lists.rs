//! The lists that say where a run's inputs come from and where its outputs go.

use std::ffi::c_char;

use glownet::{ImageTarget, Result};
use glownet_bindings::{HostNetwork, Run, Source};

use crate::frame::GlownetFrameSource;
use crate::handles::GlownetNetwork;
use crate::image::GlownetImage;
use crate::on_thread;
use crate::pointers::{invalid, text};
use crate::tensor::GlownetTensor;

/// Where one of a run's inputs comes from. Set exactly one of the four pointers, and leave the others null.
#[derive(Default)]
#[repr(C)]
pub struct GlownetInput {
    /// An array in host memory.
    pub tensor: *const GlownetTensor,
    /// A texture.
    pub image: *const GlownetImage,
    /// Another network on the same device, one of whose outputs is copied on the GPU. All passes of its run must have
    /// been issued, and its outputs not yet read back. To prepare a run, it is enough that it has been prepared.
    pub network: *const GlownetNetwork,
    /// The index of that output.
    pub output: usize,
    /// A picture in host memory.
    pub frame: *const GlownetFrameSource,
    /// `tensor` holds a picture. If the model needs sides that are a multiple of some number, the tensor is then padded
    /// as a texture would be, and the outputs are cropped to match.
    pub is_picture: bool,
}

/// An input, with its name in the model.
#[repr(C)]
pub struct GlownetNamedInput {
    pub name: *const c_char,
    pub input: GlownetInput,
}

/// An output that is wanted, with its name in the model.
#[repr(C)]
pub struct GlownetNamedOutput {
    pub name: *const c_char,
    /// Where to draw it. If this is null, the output is kept for reading.
    pub target: *const GlownetImage,
}

impl GlownetInput {
    /// `reader` is the network that is to run, and `index` the input's place in the list, for messages.
    unsafe fn read<'a>(&self, index: usize, reader: *const GlownetNetwork) -> Result<Source<'a>> {
        unsafe {
            match (self.tensor.as_ref(), self.image.as_ref(), self.frame.as_ref(), self.network.is_null()) {
                (Some(tensor), None, None, true) if self.is_picture => Ok(Source::Picture(tensor.read()?)),
                (Some(tensor), None, None, true) => Ok(Source::Tensor(tensor.read()?)),
                (None, Some(image), None, true) => Ok(Source::Image(Box::new(image.source()?))),
                (None, None, Some(frame), true) => Ok(Source::Frame(Box::new(frame.read()?))),
                (None, None, None, false) if self.network != reader => {
                    Ok(Source::Output(&on_thread::get(self.network, "network")?.host.network, self.output))
                }
                _ => Err(invalid(format!(
                    "input {index} needs exactly one of a tensor, an image, a frame and another network"
                ))),
            }
        }
    }
}

unsafe fn target(image: *const GlownetImage) -> Result<Option<ImageTarget>> {
    unsafe { image.as_ref().map(|image| image.target()) }.transpose()
}

/// Reads a run's lists, which are in the model's order, and hands the run to `work`.
pub(crate) unsafe fn in_order<T>(
    network: *mut GlownetNetwork,
    inputs: &[GlownetInput],
    images: &[*const GlownetImage],
    work: impl FnOnce(&mut HostNetwork, Run) -> Result<T>,
) -> Result<T> {
    let (mut sources, mut targets) = (Vec::new(), Vec::new());
    unsafe {
        for (index, input) in inputs.iter().enumerate() {
            sources.push(input.read(index, network)?);
        }
        for &image in images {
            targets.push(target(image)?);
        }
    }
    let handle = &mut unsafe { on_thread::get_mut(network, "network") }?.host;
    let run = handle.in_order(&sources, &targets)?;
    work(handle, run)
}

/// Reads a run's lists, whose entries have names, and hands the run to `work`.
pub(crate) unsafe fn by_name<T>(
    network: *mut GlownetNetwork,
    inputs: &[GlownetNamedInput],
    outputs: &[GlownetNamedOutput],
    work: impl FnOnce(&mut HostNetwork, Run) -> Result<T>,
) -> Result<T> {
    let (mut sources, mut targets) = (Vec::new(), Vec::new());
    unsafe {
        for (index, named) in inputs.iter().enumerate() {
            sources.push((text(named.name, "an input's name")?.to_owned(), named.input.read(index, network)?));
        }
        for named in outputs {
            targets.push((text(named.name, "an output's name")?.to_owned(), target(named.target)?));
        }
    }
    let handle = &mut unsafe { on_thread::get_mut(network, "network") }?.host;
    let run = handle.by_name(&sources, &targets)?;
    work(handle, run)
}
