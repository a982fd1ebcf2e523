//! A video through a model. Decoding, the GPU and encoding each work on a different frame.

pub mod container;
mod decoder;
mod encoder;
pub mod ffmpeg;
mod matroska;
mod probe;

use std::path::Path;

use self::container::Container;
use self::decoder::{Decoder, Source, TimedFrame};
use self::encoder::{Encoder, Target};
use self::probe::VideoInfo;
use crate::job::Job;
use crate::output::Destination;
use crate::painter::Painter;
use crate::progress::Bar;
use crate::{Result, about, tell};

pub fn paint(job: &Job, container: Container, painter: &mut Painter) -> Result<String> {
    let (input, output) = (&job.input, &job.output);
    let destination = Destination::check(output)?;
    if painter.cuts_out() {
        return Err("a video has no transparency, so a cutout needs --backdrop RRGGBB or --blur PIXELS".into());
    }
    let info = VideoInfo::read(input).map_err(|error| about(input, error))?;
    let decoder =
        Decoder::start(&Source::file(input, &info), job.flags.max_side).map_err(|error| about(input, error))?;
    let Some(first) = next_frame(&decoder, input)? else {
        let complaints = decoder.finish().map_err(|error| about(input, error))?;
        return Err(about(input, complaints.unwrap_or("the video has no frames".into())));
    };

    let bar = Bar::of_frames(info.frames)?;
    let size = painter.prepare(&first.frame)?;
    let draft = destination.empty_draft()?;
    let target = Target {
        path: draft.path(),
        container,
        size,
        pixel_aspect: decoder.pixel_aspect,
        options: job.flags.encode.as_deref().unwrap_or_default(),
    };
    let encoder = Encoder::start(input, &info, &target).map_err(|error| about(output, error))?;
    let frames = paint_frames(first, || next_frame(&decoder, input), painter, &encoder, &bar)?;

    // The encoder is asked first: if it failed, the decoder has not come to its end.
    encoder.finish().map_err(|error| about(output, error))?;
    if let Some(complaints) = decoder.finish().map_err(|error| about(input, error))? {
        tell(format_args!("warning: {} is damaged, and frames may be missing: {complaints}", input.display()));
    }
    draft.sync()?;
    draft.publish()?;
    Ok(format!("Wrote {} ({}x{}, {frames} frames)", output.display(), size[0], size[1]))
}

fn next_frame(decoder: &Decoder, input: &Path) -> Result<Option<TimedFrame>> {
    decoder.frames.recv().ok().transpose().map_err(|error| about(input, error))
}

/// Each frame goes to the GPU before the one ahead of it is read back. Gives their number.
fn paint_frames(
    first: TimedFrame,
    mut next_frame: impl FnMut() -> Result<Option<TimedFrame>>,
    painter: &mut Painter,
    encoder: &Encoder,
    bar: &Bar,
) -> Result<u64> {
    painter.send(&first.frame)?;
    let mut on_gpu = Some(first);
    let mut frames = 0;
    while let Some(source) = on_gpu {
        on_gpu = next_frame()?;
        if let Some(next) = &on_gpu {
            painter.send(&next.frame)?;
        }
        if !encoder.send(TimedFrame { frame: painter.receive(&source.frame)?, time: source.time }) {
            break;
        }
        frames += 1;
        bar.show_frames(frames);
    }
    Ok(frames)
}
