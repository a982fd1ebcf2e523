//! A run's inputs, once they have been copied out of the host language's memory.

use glownet::{Crop, Encoding, Fit, Frame, FrameSource, ImageSource, Input, Network, Tensor};

/// An [`Input`] that owns its data. The variants are those of `Input`.
#[allow(missing_docs)]
pub enum Source<'a> {
    Tensor(Tensor),
    Picture(Tensor),
    Image(Box<ImageSource>),
    Frame(Box<FrameInput>),
    Output(&'a Network, usize),
}

/// A [`FrameSource`] that owns its frame. A setting that is `None` keeps the library's default.
#[allow(missing_docs)]
pub struct FrameInput {
    pub frame: Frame,
    pub encoding: Option<Encoding>,
    pub fit: Option<Fit>,
    pub fill: Option<[f32; 3]>,
    pub crop: Option<Crop>,
}

impl FrameInput {
    fn source(&self) -> FrameSource<'_> {
        let mut source = FrameSource::new(&self.frame);
        source.encoding = self.encoding.unwrap_or(source.encoding);
        source.fit = self.fit.unwrap_or(source.fit);
        source.fill = self.fill.unwrap_or(source.fill);
        source.crop = self.crop;
        source
    }
}

impl Source<'_> {
    pub(crate) fn input(&self) -> Input<'_> {
        match self {
            Self::Tensor(tensor) => Input::Tensor(tensor),
            Self::Picture(tensor) => Input::Picture(tensor),
            Self::Image(source) => Input::Image(**source),
            Self::Frame(frame) => Input::Frame(frame.source()),
            Self::Output(network, output) => Input::Output(network, *output),
        }
    }
}
