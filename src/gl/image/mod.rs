//! The host's textures and framebuffers, as a network's inputs and outputs.

mod objects;
mod source;
mod srgb;
mod target;

pub(super) use objects::{ImageReader, draw};
pub use source::ImageSource;
pub use target::ImageTarget;
pub(crate) use target::{FrameTarget, PROBE_SIZE};
