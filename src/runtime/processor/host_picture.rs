//! The picture that a processor is given.

use std::borrow::Cow;

use crate::base::error::Result;
use crate::gl::{FrameStaging, ImageSource, ImageTarget};
#[cfg(not(target_arch = "wasm32"))]
use crate::picture::Pixels;
use crate::picture::{Frame, PixelFormat};

/// A picture in host memory, for [`Processor::apply_while`](super::Processor::apply_while).
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum HostPicture<'a> {
    /// A frame.
    Frame(&'a Frame),
    /// Pixels in a layout of your own. Their result is [`PixelFormat::Rgba`].
    #[cfg(not(target_arch = "wasm32"))]
    Pixels(&'a dyn Pixels),
}

impl<'a> From<&'a Frame> for HostPicture<'a> {
    fn from(frame: &'a Frame) -> Self {
        Self::Frame(frame)
    }
}

impl<'a> HostPicture<'a> {
    pub(super) fn format_and_size(self) -> (PixelFormat, [u32; 2]) {
        match self {
            Self::Frame(frame) => (frame.format(), frame.size()),
            #[cfg(not(target_arch = "wasm32"))]
            Self::Pixels(pixels) => (PixelFormat::Rgba, pixels.size()),
        }
    }

    /// The frame that the model is to see: with [colours under its invisible pixels](Frame::with_colours_bled).
    pub(super) fn bled(self) -> Result<Cow<'a, Frame>> {
        match self {
            Self::Frame(frame) => Ok(frame.with_colours_bled()),
            #[cfg(not(target_arch = "wasm32"))]
            Self::Pixels(pixels) => {
                let mut frame = Frame::blank(PixelFormat::Rgba, pixels.size())?;
                pixels.write_rgba(&mut frame.bytes);
                Ok(Cow::Owned(if frame.is_opaque() { frame } else { frame.with_colours_bled().into_owned() }))
            }
        }
    }

    /// [`FrameStaging::load`] for what the model is to see. An opaque picture is not copied on the way.
    pub(super) fn load(self, staging: &FrameStaging) -> Result<(ImageSource, ImageTarget)> {
        let source = match self {
            Self::Frame(frame) if frame.is_opaque() => staging.planes.load(frame)?,
            #[cfg(not(target_arch = "wasm32"))]
            Self::Pixels(pixels) if pixels.is_opaque() => {
                staging.planes.load_written(|bytes| pixels.write_rgba(bytes))?
            }
            _ => return staging.load(&*self.bled()?),
        };
        Ok((source, staging.target(true)))
    }
}
