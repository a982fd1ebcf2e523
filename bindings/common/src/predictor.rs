//! A predictor's arguments, once they have been copied out of the host language's memory.

use std::time::Duration;

use glownet::{Error, Frame, ImageSource, Result};

/// A [`glownet::Source`] that owns its frame.
#[allow(missing_docs)]
pub enum PredictorSource {
    Image(Box<ImageSource>),
    Frame(Frame),
}

impl<'a> From<&'a PredictorSource> for glownet::Source<'a> {
    fn from(source: &'a PredictorSource) -> Self {
        match source {
            PredictorSource::Image(image) => Self::Image(**image),
            PredictorSource::Frame(frame) => Self::Frame(frame),
        }
    }
}

/// The time of a video's frame.
pub fn frame_time(milliseconds: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(milliseconds / 1000.0).map_err(|_| {
        Error::InvalidInput(format!("a frame's time must be finite and not negative, but is {milliseconds:?} ms"))
    })
}
