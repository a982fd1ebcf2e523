//! A video's frames through a model. Decoding, the GPU and whatever takes the results each work on a different frame.

use std::path::Path;

use super::decoder::{Decoder, Source, TimedFrame};
use super::probe::{Ratio, VideoInfo};
use crate::progress::Bar;
use crate::transform::Transform;
use crate::{Result, about, tell};

pub struct Pipeline<'a> {
    input: &'a Path,
    decoder: Decoder,
    /// The frame that goes to the GPU next.
    pub first: TimedFrame,
    bar: Bar,
}

impl<'a> Pipeline<'a> {
    pub fn start(input: &'a Path, info: &VideoInfo, source: &Source) -> Result<Self> {
        if info.is_interlaced {
            tell(format_args!("note: {} is interlaced, so each of its fields becomes a frame", input.display()));
        }
        let begin = || -> Result<_> {
            let decoder = Decoder::start(source)?;
            match decoder.next_frame()? {
                Some(first) => Ok((decoder, first)),
                None => Err(decoder.finish()?.unwrap_or("the video has no frames".into()).into()),
            }
        };
        let (decoder, first) = begin().map_err(|error| about(input, error))?;
        Ok(Self { input, decoder, first, bar: Bar::of_frames(info.frames)? })
    }

    pub fn pixel_aspect(&self) -> Option<Ratio> {
        self.decoder.pixel_aspect
    }

    /// Passes each frame to `look`. Returns ffmpeg's warnings.
    pub fn for_each(self, mut look: impl FnMut(&TimedFrame) -> Result<()>) -> Result<Option<String>> {
        let (mut next, mut count) = (Some(self.first), 0);
        while let Some(frame) = next {
            look(&frame)?;
            count += 1;
            self.bar.show_frames(count);
            next = self.decoder.next_frame().map_err(|error| about(self.input, error))?;
        }
        self.decoder.finish().map_err(|error| about(self.input, error))
    }

    /// Passes each result to `take`, until that returns false. Returns the number of frames, and ffmpeg's warnings.
    pub fn run(
        self,
        transform: &mut dyn Transform,
        mut take: impl FnMut(TimedFrame) -> Result<bool>,
    ) -> Result<(u64, Option<String>)> {
        transform.prepare(&self.first.frame)?;
        transform.send(&self.first.frame, self.first.time)?;
        let (mut on_gpu, mut count) = (Some(self.first), 0);
        while let Some(source) = on_gpu {
            // Each frame goes to the GPU before the one ahead of it is read back.
            on_gpu = self.decoder.next_frame().map_err(|error| about(self.input, error))?;
            if let Some(next) = &on_gpu {
                transform.send(&next.frame, next.time)?;
            }
            if !take(TimedFrame { frame: transform.receive(&source.frame)?, ..source })? {
                return Ok((count, None));
            }
            count += 1;
            self.bar.show_frames(count);
        }
        Ok((count, self.decoder.finish().map_err(|error| about(self.input, error))?))
    }
}

pub fn warn_of_damage(input: &Path, warnings: Option<String>) {
    if let Some(warnings) = warnings {
        tell(format_args!("warning: {} is damaged, and parts of it may be missing: {warnings}", input.display()));
    }
}
