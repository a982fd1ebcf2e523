//! Frames into a video file, which ffmpeg encodes behind their making and joins with the source's sound.

use std::io::{self, Write};
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use super::container::Container;
use super::decoder::TimedFrame;
use super::ffmpeg::{self, Process};
use super::matroska;
use super::probe::{Ratio, VideoInfo};
use crate::{Result, tell};

const QUEUED_FRAMES: usize = 4;

/// The file to make.
pub struct Target<'a> {
    pub path: &'a Path,
    pub container: Container,
    pub size: [u32; 2],
    pub pixel_aspect: Option<Ratio>,
    /// ffmpeg's options for the codec and its quality.
    pub options: &'a str,
}

pub struct Encoder {
    process: Process,
    frames: SyncSender<TimedFrame>,
    writer: JoinHandle<io::Result<()>>,
}

impl Encoder {
    pub fn start(source: &Path, info: &VideoInfo, target: &Target) -> Result<Self> {
        let mut command = ffmpeg::command("ffmpeg");
        // The stream's header says all that there is to know, so ffmpeg need not collect frames to study.
        command.args(["-y", "-probesize", "32", "-f", "matroska", "-i", "pipe:0"]);
        command.args(info.clock_options()).arg("-i").arg(ffmpeg::file(source));
        command.args(["-map", "0:v", "-vf", &filters(info, target), "-fps_mode", "passthrough"]);
        command.args(["-enc_time_base:v", &info.time_base.to_string()]);
        add_sound(&mut command, info, target.container);
        command.args(target.options.split_whitespace());
        command.args(["-f", target.container.muxer()]).arg(ffmpeg::file(target.path));

        let mut process = Process::start(command.stdin(Stdio::piped()))?;
        let pipe = process.stdin.take().ok_or("stdin is no pipe")?;
        let header = matroska::stream_header(target.size, info.frame_time());
        let (frames, queue) = mpsc::sync_channel(QUEUED_FRAMES);
        let writer = thread::spawn(move || write_all(pipe, &header, queue));
        Ok(Self { process, frames, writer })
    }

    /// Waits for room in the queue. False if ffmpeg takes no more; [`Self::finish`] then says why.
    #[must_use]
    pub fn send(&self, frame: TimedFrame) -> bool {
        self.frames.send(frame).is_ok()
    }

    /// Waits until the file is whole.
    pub fn finish(self) -> Result<()> {
        drop(self.frames);
        let written = self.writer.join().map_err(|_| "the frames could not be sent to ffmpeg")?;
        // Some versions of ffmpeg exit with 0 when the disk is full, and only this message tells.
        if let Some(complaints) = self.process.finish()?.filter(|text| text.contains("Error")) {
            return Err(format!("ffmpeg failed: {complaints}").into());
        }
        Ok(written.map_err(|error| format!("ffmpeg stopped before the last frame ({error})"))?)
    }
}

fn write_all(mut pipe: ChildStdin, header: &[u8], frames: Receiver<TimedFrame>) -> io::Result<()> {
    pipe.write_all(header)?;
    for TimedFrame { frame, time } in frames {
        pipe.write_all(&matroska::frame_header(time, frame.bytes().len()))?;
        pipe.write_all(frame.bytes())?;
    }
    Ok(())
}

/// Tags the frames with what the raw stream does not say.
fn filters(info: &VideoInfo, target: &Target) -> String {
    let (matrix, range) = (info.colours.matrix(), info.colours.range());
    let [primaries, transfer] = [&info.primaries, &info.transfer].map(|tag| tag.as_deref().unwrap_or("unknown"));
    let mut filters =
        format!("setparams=colorspace={matrix}:range={range}:color_primaries={primaries}:color_trc={transfer}");
    if let Some(aspect) = target.pixel_aspect {
        filters += &format!(",setsar={aspect}:max=65535");
    }
    // H.264 has no odd sides with halved chroma.
    if target.size.iter().any(|side| side % 2 == 1) {
        filters += &format!(",scale=in_range={range}:out_range={range},format=yuv444p");
    }
    filters
}

fn add_sound(command: &mut Command, info: &VideoInfo, container: Container) {
    for (track, codec) in info.sound_codecs.iter().enumerate() {
        if codec.is_empty() {
            tell(format_args!("warning: sound track {} is left out, since ffmpeg does not know its codec", track + 1));
            continue;
        }
        command.args(["-map", &format!("1:a:{track}")]);
        if container.holds(codec) {
            let kept_before = info.sound_codecs[..track].iter().filter(|codec| !codec.is_empty()).count();
            command.args([&format!("-c:a:{kept_before}"), "copy"]);
        } else {
            tell(format_args!("note: {} does not hold {codec} sound, so it is encoded anew", container.muxer()));
        }
    }
}
