//! Uploads the inputs of a run that are pictures in host memory.

use super::{Input, Network};
use crate::base::error::Result;
use crate::gl::FrameTextures;

impl Network {
    /// The same inputs, with each frame uploaded and replaced by its textures. The previous run's textures are
    /// used again where their format and size match.
    pub(super) fn upload_frames<'a>(&mut self, inputs: &[Input<'a>]) -> Result<Vec<Input<'a>>> {
        let mut earlier = std::mem::take(&mut self.frame_textures).into_iter();
        let mut inputs = inputs.to_vec();
        for (index, input) in self.state.given().zip(&mut inputs) {
            let Input::Frame(source) = *input else { continue };
            let textures = FrameTextures::reused(earlier.next(), &self.gl, source.frame.format(), source.frame.size())?;
            *input = Input::Image(source.applied_to(textures.load(source.frame)?, &self.model.info().inputs[index]));
            self.frame_textures.push(textures);
        }
        Ok(inputs)
    }
}
