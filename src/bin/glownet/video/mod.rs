//! A video through a model, into another video.

mod colours;
pub mod container;
mod decoder;
mod encoder;
mod matroska;
pub mod pictures;
mod pipeline;
mod probe;
mod tracks;

use std::path::Path;
use std::time::Duration;

use glownet::Frame;

use self::container::Container;
use self::decoder::{Decoder, Source, TimedFrame};
use self::encoder::{Encoder, Target};
use self::pipeline::{Pipeline, warn_of_damage};
use self::probe::VideoInfo;
use self::tracks::Tracks;
use crate::files::Files;
use crate::output::Destination;
use crate::transform::{ResultProperties, Transform};
use crate::{Result, about, tell};

pub fn process(files: &Files, container: Container, transform: &mut dyn Transform) -> Result<String> {
    let (input, output) = (files.input, &files.output);
    let destination = Destination::check(output)?;
    let info = VideoInfo::read(input).map_err(|error| about(input, error))?;
    let source_is_transparent = has_transparent_frame(input, &info).map_err(|error| about(input, error))?;
    let is_transparent =
        transform.properties().makes_alpha || (source_is_transparent && !transform.properties().fills_background);
    if is_transparent {
        check_holds_alpha(container, &info, transform.properties()).map_err(|error| about(output, error))?;
    }
    let tracks = Tracks::choose(input, &info, container);
    let format =
        if is_transparent || source_is_transparent { info.colours.rgba() } else { info.colours.opaque_format() };
    let mut source = Source::file(input, &info, format);
    (source.max_side, source.beside) = (files.flags.max_side, tracks.clock_options(0));
    let pipeline = Pipeline::start(input, &info, &source)?;

    let draft = destination.empty_draft()?;
    let target = Target {
        path: draft.path(),
        container,
        format,
        size: transform.prepare(&pipeline.first.frame)?,
        pixel_aspect: pipeline.pixel_aspect(),
        is_transparent,
        start: pipeline.first.time,
        options: files.flags.encode.as_deref().unwrap_or_default().split_whitespace().collect(),
    };
    if is_transparent && !target.options.is_empty() {
        check_codec_keeps_alpha(input, &info, &target).map_err(|error| about(output, error))?;
    }
    let encoder = Encoder::start(input, &info, &tracks, &target).map_err(|error| about(output, error))?;
    let (frames, warnings) = pipeline.run(transform, |result| Ok(encoder.send(result)))?;
    let about_tracks = encoder.finish().map_err(|error| about(output, error))?;
    warn_of_damage(input, warnings.or(about_tracks));
    draft.sync()?;
    let [width, height] = target.size;
    draft.publish()?;
    Ok(format!("Wrote {} ({width}x{height}, {frames} frames)", output.display()))
}

/// Shows each frame to `look`, with its time, and writes nothing.
pub fn for_each_frame(input: &Path, mut look: impl FnMut(&Frame, Duration) -> Result<()>) -> Result<()> {
    let info = VideoInfo::read(input).map_err(|error| about(input, error))?;
    let pipeline = Pipeline::start(input, &info, &Source::file(input, &info, info.colours.opaque_format()))?;
    warn_of_damage(input, pipeline.for_each(|next| look(&next.frame, next.time))?);
    Ok(())
}

/// GIF and ProRes 4444 have an alpha channel whether or not they use it, so only their frames can tell.
fn has_transparent_frame(input: &Path, info: &VideoInfo) -> Result<bool> {
    if !info.colours.has_alpha {
        return Ok(false);
    }
    // In 8 bits, since ffmpeg widens the opaque alpha of some deeper formats to a little less than 65,535.
    let decoder = Decoder::start(&Source::file(input, info, glownet::PixelFormat::Rgba))?;
    while let Some(next) = decoder.next_frame()? {
        if !next.frame.is_opaque() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn check_holds_alpha(container: Container, info: &VideoInfo, properties: ResultProperties) -> Result<()> {
    if container.transparent_video().is_none() {
        let other_way = if properties.makes_alpha { ", or give a cutout a --backdrop or a --blur" } else { "" };
        return Err(
            format!("the result is transparent, which MP4 cannot hold; write .webm, .mov or .mkv{other_way}").into()
        );
    }
    if container == Container::WebM && info.colours.depth > 8 {
        tell("note: a transparent WebM video has 8 bits; .mov and .mkv would keep the source's depth");
    }
    Ok(())
}

/// ffmpeg drops alpha without a word if a codec lacks it, so one frame is encoded to see.
fn check_codec_keeps_alpha(input: &Path, info: &VideoInfo, target: &Target) -> Result<()> {
    let ([width, height], encoder) = (target.size, Encoder::start(input, info, &Tracks::default(), target)?);
    let frame = Frame::new(target.format, width, height, vec![0; target.format.bytes(width, height)])?;
    // If ffmpeg does not take it, `finish` says why.
    let _ = encoder.send(TimedFrame { frame, time: target.start, end: target.start });
    encoder.finish()?;
    if !VideoInfo::read(target.path)?.colours.has_alpha {
        return Err("the result is transparent, but the codec or the pixel format of --encode has no alpha".into());
    }
    Ok(())
}
