//! Files of pictures and of labels, and the ffmpeg that reads some pictures.
//!
//! The functions of this file are in the API. Its modules are public for glownet's own command.

pub mod ffmpeg;
mod labels;
pub mod photo;

use std::path::Path;

use crate::base::error::Error;
use crate::picture::Frame;

type Failure = Box<dyn std::error::Error>;
type Result<T> = std::result::Result<T, Failure>;

impl Frame {
    /// Reads a JPEG, PNG, WebP, GIF, BMP or TIFF file, or with ffmpeg on the PATH a HEIC or AVIF one. The picture is
    /// turned upright and converted to sRGB, and keeps its depth. This needs the cargo feature `files`.
    ///
    /// ```
    /// assert_eq!(glownet::Frame::open("examples/photos/chelsea.png")?.size(), [451, 300]);
    /// # Ok::<(), glownet::Error>(())
    /// ```
    pub fn open(path: impl AsRef<Path>) -> crate::Result<Self> {
        let frame = photo::read(path.as_ref()).and_then(photo::Photo::into_srgb).and_then(photo::to_frame);
        frame.map_err(|error| typed(error).within(path.as_ref().display()))
    }

    /// The same RGBA picture in sRGB, if its colours are those of this ICC profile. It treats the profile as
    /// [`Self::open`] treats a file's. This needs the cargo feature `files`.
    pub fn into_srgb(self, profile: &[u8]) -> crate::Result<Self> {
        let convert = || {
            let pixels = photo::grey_if_colourless(photo::from_frame(self, true)?);
            photo::to_frame(photo::profile::attach(pixels, Some(profile.into()))?.into_srgb()?)
        };
        convert().map_err(typed)
    }
}

/// Reads a text file that has a label on each line, in UTF-8 or in UTF-16 with a byte order mark. This needs the cargo
/// feature `files`.
pub fn read_labels(path: impl AsRef<Path>) -> crate::Result<Vec<String>> {
    labels::read(path.as_ref()).map_err(|error| typed(error).within(path.as_ref().display()))
}

fn typed(error: Failure) -> Error {
    let kind = if error.is::<std::io::Error>() { Error::Io } else { Error::InvalidInput };
    kind(error.to_string())
}
