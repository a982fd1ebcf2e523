//! Pictures in host memory as a run's inputs.

use crate::gl::{FrameTextures, ImageSource};
use crate::graph::Port;
use crate::picture::{Crop, Encoding, Fit, Frame};

/// A picture in host memory, and how it goes into a model. It is uploaded, and then treated as a texture would be.
///
/// ```
/// use glownet::{Encoding, Fit, Frame, FrameSource, Input, Network, Output, Tensor};
///
/// fn classify(classifier: &mut Network, photo: &Frame) -> glownet::Result<Vec<Tensor>> {
///     let mut source = FrameSource::new(photo);
///     (source.encoding, source.fit) = (Encoding::IMAGENET, Fit::Cover);
///     classifier.submit(&[Input::Frame(source)], &[Output::Tensor])?;
///     classifier.wait()
/// }
/// ```
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct FrameSource<'a> {
    /// The picture.
    pub frame: &'a Frame,
    /// See [`ImageSource::encoding`]. An input of one channel is given luma, whatever `channels` says.
    pub encoding: Encoding,
    /// See [`ImageSource::fit`].
    pub fit: Fit,
    /// See [`ImageSource::fill`].
    pub fill: [f32; 3],
    /// See [`ImageSource::crop`]. With none, the whole picture is used.
    pub crop: Option<Crop>,
}

impl<'a> FrameSource<'a> {
    /// With the defaults of an [`ImageSource`].
    pub fn new(frame: &'a Frame) -> Self {
        Self { frame, encoding: Encoding::AUTO, fit: Fit::default(), fill: [0.0; 3], crop: None }
    }

    /// Gives these settings to the textures that hold the frame, for this input of the model.
    pub(super) fn applied_to(&self, textures: ImageSource, port: &Port) -> ImageSource {
        let source = textures.encoding(port.photo_encoding(self.encoding)).fit(self.fit).fill(self.fill);
        self.crop.map_or(source, |crop| source.crop(crop))
    }

    /// A source to plan with, which names no textures.
    pub(super) fn placeholder(&self, port: &Port) -> ImageSource {
        self.applied_to(FrameTextures::placeholder(self.frame.format(), self.frame.size()), port)
    }
}
