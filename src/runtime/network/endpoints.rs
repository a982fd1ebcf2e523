//! Where a run's inputs come from, and where its outputs go.

use super::Network;
use super::frames::FrameSource;
use crate::base::tensor::Tensor;
use crate::gl::{ImageSource, ImageTarget};

/// Where one of a run's inputs comes from.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "it is Copy, and a run has few")]
pub enum Input<'a> {
    /// An array in host memory.
    Tensor(&'a Tensor),
    /// A float32 array in your own memory: its shape, and its elements in row-major order. It saves the copy into a
    /// [`Tensor`], in every run but the first of its shape.
    #[cfg(not(target_arch = "wasm32"))]
    Floats(&'a [usize], &'a [f32]),
    /// One of your application's textures. If the model needs a width and height that are multiples of some number, the
    /// picture is mirror-padded on the right and at the bottom, and outputs of the same aspect ratio are cropped back.
    Image(ImageSource),
    /// An output of another network on the same device, by its index in that network's model. It is copied on the GPU.
    ///
    /// The other network's run must have been issued, with [`Output::Tensor`] or [`Output::Kept`] for this output. To
    /// prepare this network, it is enough that the other has been prepared.
    Output(&'a Network, usize),
    /// An array that holds a picture, which is padded as a texture would be.
    Picture(&'a Tensor),
    /// A picture in host memory, which is fitted, encoded and padded as a texture would be.
    Frame(FrameSource<'a>),
}

/// Where one of a run's outputs goes.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "it is Copy, and a run has few")]
pub enum Output {
    /// It stays on the GPU until [`Network::poll`] or [`Network::wait`] asks for it.
    Tensor,
    /// It stays on the GPU for other networks, until the next run. [`Network::poll`] and [`Network::wait`] leave it out.
    /// A model with a step on the host cannot keep an output.
    Kept,
    /// It is drawn to one of your application's textures or framebuffers.
    Image(ImageTarget),
    /// It is not needed, so it is not computed unless it is [carried](Network::carry).
    Unread,
}
