//! Where a run's inputs come from and where its outputs go, as C says it.

use std::ffi::c_char;

use super::image::GlownetImage;
use super::runs::{GlownetNetwork, Run, Source};
use super::status::{GlownetStatus, guard};
use super::tensor::GlownetTensor;
use super::{check_reserved, null, on_thread, text};
use crate::ImageTarget;
use crate::base::error::{Result, bail};

/// Where one of a run's inputs comes from. Exactly one of the three pointers is not null.
#[repr(C)]
pub struct GlownetInput {
    pub tensor: *const GlownetTensor,
    pub image: *const GlownetImage,
    /// Another network on the same device, whose run is issued and not yet read back. To prepare, it need only have
    /// been prepared.
    pub network: *const GlownetNetwork,
    /// Which of that network's outputs to copy, on the GPU.
    pub output: usize,
    /// For later versions. Start with all zeros, and change it only through `glownet_input_set_picture`.
    pub reserved: [u64; 2],
}

/// A bit of `reserved[0]`.
const PICTURE: u64 = 1;

/// Whether an input's tensor holds a picture. It is then padded, as an image is, if the model needs its sides in some
/// multiple, and the outputs are cropped again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_input_set_picture(input: *mut GlownetInput, is_picture: bool) -> GlownetStatus {
    guard(|| {
        let flags = &mut unsafe { input.as_mut() }.ok_or_else(|| null("input"))?.reserved[0];
        *flags = if is_picture { *flags | PICTURE } else { *flags & !PICTURE };
        Ok(())
    })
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
    /// As input `index` of the network `reader`.
    unsafe fn read<'a>(&self, index: usize, reader: *const GlownetNetwork) -> Result<Source<'a>> {
        let [flags, unused] = self.reserved;
        check_reserved(&[flags & !PICTURE, unused])?;
        Ok(match unsafe { (self.tensor.as_ref(), self.image.as_ref(), self.network.is_null()) } {
            (Some(tensor), None, true) if flags & PICTURE != 0 => Source::Picture(unsafe { tensor.read() }?),
            (Some(tensor), None, true) => Source::Tensor(unsafe { tensor.read() }?),
            (None, Some(image), true) => Source::Image(Box::new(unsafe { image.source() }?)),
            (None, None, false) if self.network != reader => {
                Source::Output(&unsafe { on_thread::get(self.network, "network") }?.network, self.output)
            }
            _ => bail!(InvalidInput, "input {index} needs exactly one of a tensor, an image and another network"),
        })
    }
}

unsafe fn target(image: *const GlownetImage) -> Result<Option<ImageTarget>> {
    unsafe { image.as_ref().map(|image| image.target()) }.transpose()
}

/// Reads a run's lists, which are in the model's order, and hands the run to `work`.
pub(super) unsafe fn in_order<T>(
    network: *mut GlownetNetwork,
    inputs: &[GlownetInput],
    images: &[*const GlownetImage],
    work: impl FnOnce(&mut GlownetNetwork, Run) -> Result<T>,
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
    let handle = unsafe { on_thread::get_mut(network, "network") }?;
    let run = handle.in_order(&sources, &targets)?;
    work(handle, run)
}

/// The same for lists with names.
pub(super) unsafe fn by_name<T>(
    network: *mut GlownetNetwork,
    inputs: &[GlownetNamedInput],
    outputs: &[GlownetNamedOutput],
    work: impl FnOnce(&mut GlownetNetwork, Run) -> Result<T>,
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
    let handle = unsafe { on_thread::get_mut(network, "network") }?;
    let run = handle.by_name(&sources, &targets)?;
    work(handle, run)
}
