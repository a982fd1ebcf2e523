//! Picture files, and the ffmpeg that reads some of them.
//!
//! [`Frame::open`] is the only part that is in the API. The rest is public for glownet's own command.

pub mod ffmpeg;
pub mod photo;

use std::path::Path;

use crate::base::error::Error;
use crate::picture::Frame;

type Failure = Box<dyn std::error::Error>;
type Result<T> = std::result::Result<T, Failure>;

impl Frame {
    /// Reads a JPEG, PNG, WebP, GIF, BMP or TIFF file, or with ffmpeg on the PATH a HEIC or AVIF one. The picture is
    /// turned upright and converted to sRGB, and keeps its depth. This needs the cargo feature `photos`.
    ///
    /// ```
    /// assert_eq!(glownet::Frame::open("examples/photos/chelsea.png")?.size(), [451, 300]);
    /// # Ok::<(), glownet::Error>(())
    /// ```
    pub fn open(path: impl AsRef<Path>) -> crate::Result<Self> {
        let frame = photo::read(path.as_ref()).and_then(photo::Photo::into_srgb).and_then(photo::to_frame);
        frame.map_err(|error| {
            let kind = if error.is::<std::io::Error>() { Error::Io } else { Error::InvalidInput };
            kind(error.to_string()).within(path.as_ref().display())
        })
    }
}
