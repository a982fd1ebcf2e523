//! The GL objects behind [`crate::custom`]: a user's own kernels, and the buffers and textures that they take.

mod buffer;
mod interface;
mod kernel;
mod texture;

pub use buffer::Buffer;
pub use interface::Argument;
pub use kernel::Kernel;
pub use texture::{Extent, Format, Texture};
