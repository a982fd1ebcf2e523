//! An output that is drawn to one of the app's textures.

use super::TextureId;

/// An output that is kept in a texture, with the program that draws it.
#[derive(Debug, Clone)]
pub(crate) struct Picture {
    /// What it reads, by texture unit.
    pub sources: Vec<TextureId>,
    /// The input whose picture it samples from the app's textures, on the units after `sources`.
    pub image: Option<usize>,
    /// It reads a backdrop's texture, on the last unit.
    pub reads_backdrop: bool,
    pub program: usize,
    pub params: Vec<[i32; 4]>,
    /// As NCHW.
    pub shape: [usize; 4],
}

impl Picture {
    /// The width and the height.
    pub fn sides(&self) -> [usize; 2] {
        [self.shape[3], self.shape[2]]
    }
}
