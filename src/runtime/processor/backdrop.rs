//! The picture behind a processor's cutouts.

use std::rc::Rc;

use crate::base::error::Result;
use crate::gl::{FrameTextures, Gl, ImageSource};
use crate::picture::{Crop, Frame};

pub(super) struct BackdropTexture {
    source: ImageSource,
    size: [u32; 2],
    _textures: FrameTextures,
}

impl BackdropTexture {
    pub fn new(gl: &Rc<Gl>, picture: &Frame) -> Result<Self> {
        let textures = FrameTextures::new(gl, picture.format(), picture.size())?;
        Ok(Self { source: textures.load(picture)?, size: picture.size(), _textures: textures })
    }

    /// The part that lies behind a window of a frame, when the backdrop covers the whole frame.
    pub fn behind(&self, frame: [u32; 2], origin: [usize; 2], window: [u32; 2]) -> ImageSource {
        let [own, frame, window] = [self.size, frame, window].map(|size| size.map(|side| side as f32));
        let scale = (own[0] / frame[0]).min(own[1] / frame[1]);
        let off_centre = |axis: usize| origin[axis] as f32 + (window[axis] - frame[axis]) / 2.0;
        let centre = [0, 1].map(|axis| own[axis] / 2.0 + scale * off_centre(axis));
        self.source.crop(Crop::new(centre, window.map(|side| side * scale)))
    }
}
