//! What pictures, folders and videos are put through: the processor of `apply` and `style`, or the predictor of `predict`.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use glownet::{Frame, Progress};

use crate::Result;
use crate::style_input::StyleSize;

#[derive(Clone, Copy)]
pub enum Mode {
    Apply,
    /// The result must have the size of its source.
    Style {
        size: StyleSize,
        is_bundled: bool,
    },
}

/// What a recipe's results are like, which decides how they are saved.
#[derive(Clone, Copy)]
pub struct ResultProperties {
    /// A result is in its source's colour space, and keeps the colour profile. Otherwise it is in sRGB.
    pub keeps_colours: bool,
    /// The model decides what is transparent.
    pub makes_alpha: bool,
    /// A result is opaque, even if its source is not.
    pub fills_background: bool,
    /// Each result depends on the frames before it.
    pub has_state: bool,
}

/// A failure that lies with the model, so that the rest of a folder is not tried.
#[derive(Debug)]
pub struct UnsuitableModel(pub String);

impl fmt::Display for UnsuitableModel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for UnsuitableModel {}

pub trait Transform {
    fn mode(&self) -> Mode;

    fn properties(&self) -> ResultProperties;

    /// Says which file the next pictures come from.
    fn begin_file(&mut self, _: &Path) {}

    /// Gets ready for frames of this size, and gives that of their results.
    fn prepare(&mut self, frame: &Frame) -> Result<[u32; 2]>;

    /// The result for a photo.
    fn apply(&mut self, frame: &Frame, progress: &mut dyn FnMut(Progress)) -> Result<Frame>;

    /// Starts on the frame of a video that has this time.
    fn send(&mut self, frame: &Frame, time: Duration) -> Result<()>;

    /// The result of the oldest frame that was sent. `source` is that frame, and is needed only for error messages.
    fn receive(&mut self, source: &Frame) -> Result<Frame>;
}
