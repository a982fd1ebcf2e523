//! The GL side of [`crate::custom`].

mod buffer;
mod interface;
mod kernel;
mod texture;

pub use buffer::Buffer;
pub use interface::Argument;
pub use kernel::Kernel;
pub use texture::{Extent, Format, Texture};
