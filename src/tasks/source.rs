//! The kinds of picture that a predictor takes.

use std::rc::Rc;

use crate::base::error::Result;
use crate::gl::{FrameTextures, Gl, ImageSource};
use crate::picture::Frame;

/// A picture to look at. A reference to a [`Frame`] or to an [`ImageSource`] converts to this.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "it is Copy, and a call has one")]
pub enum Source<'a> {
    /// One of your application's textures. Its crop, if it has one, is the region that is searched. Its fit, fill, filter
    /// and encoding are replaced by those that the model wants.
    Image(ImageSource),
    /// A picture in host memory.
    Frame(&'a Frame),
    /// A picture in host memory, in a layout of your own.
    #[cfg(not(target_arch = "wasm32"))]
    Pixels(&'a dyn crate::picture::Pixels),
}

impl From<&ImageSource> for Source<'_> {
    fn from(source: &ImageSource) -> Self {
        Self::Image(*source)
    }
}

impl<'a> From<&'a Frame> for Source<'a> {
    fn from(frame: &'a Frame) -> Self {
        Self::Frame(frame)
    }
}

impl Source<'_> {
    /// The source as textures. A frame is uploaded to `textures`, which are made anew if they do not fit it.
    pub(super) fn on_gpu(self, gl: &Rc<Gl>, textures: &mut Option<FrameTextures>) -> Result<ImageSource> {
        match self {
            Self::Image(source) => source.check().map(|()| source),
            Self::Frame(frame) => {
                let fitting = FrameTextures::reused(textures.take(), gl, frame.format(), frame.size())?;
                textures.insert(fitting).load(frame)
            }
            #[cfg(not(target_arch = "wasm32"))]
            Self::Pixels(pixels) => {
                let (format, size) = (crate::picture::PixelFormat::Rgba, pixels.size());
                crate::picture::check_size(size)?;
                let fitting = FrameTextures::reused(textures.take(), gl, format, size)?;
                textures.insert(fitting).load_written(|bytes| pixels.write_rgba(bytes))
            }
        }
    }
}
