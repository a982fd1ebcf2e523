//! Writes frames to a video file. ffmpeg encodes them while the next are made, and adds the source's other tracks.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use glownet::PixelFormat;

use super::colours::siting_of;
use super::container::Container;
use super::decoder::TimedFrame;
use super::matroska;
use super::probe::{Ratio, VideoInfo};
use super::tracks::Tracks;
use crate::Result;
use crate::ffmpeg::{self, Process};

const QUEUED_FRAMES: usize = 4;
/// A last frame that is held for this much longer than usual is repeated at its end.
const LONG_HOLD: Duration = Duration::from_millis(50);
/// MP4 takes its length from the last decoding time, which B-frames put two frames behind.
const REPEATS: u32 = 3;
const FILTER_OPTIONS: [&str; 3] = ["-vf", "-filter:v", "-filter:v:0"];
/// MPEG-4 part 2 counts time in at most 65,535 steps a second.
const FINEST_MPEG4: Ratio = Ratio { numerator: 1, denominator: 60_000 };

/// The file to make.
pub struct Target<'a> {
    pub path: &'a Path,
    pub container: Container,
    /// The pixel format of the frames that are sent.
    pub format: PixelFormat,
    pub size: [u32; 2],
    pub pixel_aspect: Option<Ratio>,
    pub is_transparent: bool,
    /// The time of the first frame.
    pub start: Duration,
    /// The user's options for the codec and its quality.
    pub options: Vec<&'a str>,
}

impl Target<'_> {
    /// The user's filters come between ours, since ffmpeg takes only the last list that it is given.
    fn filters(&self, info: &VideoInfo) -> String {
        let mut filters = vec![info.colours.tagging_filter(self.format)];
        filters.extend(self.pixel_aspect.map(|aspect| format!("setsar={aspect}:max=65535")));
        filters
            .extend(self.options.windows(2).rfind(|pair| FILTER_OPTIONS.contains(&pair[0])).map(|pair| pair[1].into()));
        filters.push(info.colours.filters_from(self.format));
        filters.join(",")
    }

    fn options_without_filters(&self) -> impl Iterator<Item = &str> {
        let is_filter = |index: usize| {
            self.options[index.saturating_sub(1)..=index].iter().any(|word| FILTER_OPTIONS.contains(word))
        };
        (0..self.options.len()).filter(move |&index| !is_filter(index)).map(|index| self.options[index])
    }

    fn time_base(&self, info: &VideoInfo) -> Option<Ratio> {
        let names = |codecs: [&str; 2]| self.options.iter().any(|word| codecs.contains(word));
        if names(["mpeg1video", "mpeg2video"]) {
            // These codecs allow only a few frame rates, so ffmpeg is left to pick one.
            None
        } else if names(["mpeg4", "libxvid"]) && info.time_base.denominator > FINEST_MPEG4.denominator {
            Some(FINEST_MPEG4)
        } else {
            Some(info.time_base)
        }
    }

    fn video_options(&self, info: &VideoInfo) -> Vec<String> {
        let is_for_any_player = self.options.is_empty() && !self.is_transparent;
        let colours = if is_for_any_player { info.colours.for_any_player() } else { info.colours.clone() };
        let pixel_format = match self.container {
            // This is the only pixel format in which ffmpeg's VP9 encoder keeps alpha.
            Container::WebM if self.is_transparent => "yuva420p".into(),
            _ => colours.pixel_format(self.size, self.is_transparent),
        };
        let siting = if let PixelFormat::I420(yuv) = self.format { siting_of(yuv) } else { "left" };
        let mut options: Vec<String> = ["-map", "0:v", "-fps_mode:v:0", "passthrough"].map(Into::into).into();
        options.extend(["-filter:v:0".into(), self.filters(info), "-pix_fmt:v:0".into(), pixel_format]);
        options.extend(["-chroma_sample_location".into(), siting.into()]);
        if let Some(time_base) = self.time_base(info) {
            options.extend(["-enc_time_base:v:0".into(), time_base.to_string()]);
        }
        if let Some(codec) = self.container.transparent_video().filter(|_| self.is_transparent) {
            options.extend(["-c:v:0".into(), codec.into()]);
        }
        options
    }
}

pub struct Encoder {
    process: Process,
    path: PathBuf,
    frames: SyncSender<TimedFrame>,
    writer: JoinHandle<io::Result<()>>,
}

impl Encoder {
    pub fn start(source: &Path, info: &VideoInfo, tracks: &Tracks, target: &Target) -> Result<Self> {
        let mut command = ffmpeg::command("ffmpeg");
        // The stream's header says all that there is to know, so ffmpeg need not collect frames to study.
        command.args(["-y", "-itsoffset", &format!("{}us", target.start.as_micros())]);
        command.args(["-probesize", "32", "-f", "matroska", "-i", "pipe:0", "-i"]).arg(ffmpeg::file(source));
        command.args(target.video_options(info)).args(tracks.options());
        command.args(target.options_without_filters()).args(tracks.cover_options());
        command.args(["-f", target.container.muxer()]).arg(ffmpeg::file(target.path)).args(tracks.clock_options(1));

        let mut process = Process::start(command.stdin(Stdio::piped()))?;
        let pipe = process.stdin.take().ok_or("stdin is no pipe")?;
        let writer = Writer { pipe, start: target.start, frame_time: info.frame_time() };
        let header = matroska::stream_header(target.format, target.size, info.frame_time());
        let (frames, queue) = mpsc::sync_channel(QUEUED_FRAMES);
        let writer = thread::spawn(move || writer.write_all(&header, queue));
        Ok(Self { process, path: target.path.to_owned(), frames, writer })
    }

    /// Waits for room in the queue. False if ffmpeg takes no more; [`Self::finish`] then says why.
    #[must_use]
    pub fn send(&self, frame: TimedFrame) -> bool {
        self.frames.send(frame).is_ok()
    }

    /// Waits until the file is whole. Gives ffmpeg's complaints about the source's other tracks.
    pub fn finish(self) -> Result<Option<String>> {
        drop(self.frames);
        let written = self.writer.join().map_err(|_| "the frames could not be sent to ffmpeg")?;
        let warnings = self.process.finish()?;
        // ffmpeg 5 exits with 0 if the disk fills up at the end, and only a message that names the file tells.
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        if let Some(warnings) = warnings.as_ref().filter(|warnings| warnings.contains(&*name)) {
            return Err(format!("ffmpeg failed: {warnings}").into());
        }
        written.map_err(|error| format!("ffmpeg stopped before the last frame ({error})"))?;
        Ok(warnings)
    }
}

struct Writer {
    pipe: ChildStdin,
    start: Duration,
    frame_time: Duration,
}

impl Writer {
    fn write_all(mut self, header: &[u8], frames: Receiver<TimedFrame>) -> io::Result<()> {
        self.pipe.write_all(header)?;
        let mut last = None;
        for frame in frames {
            self.write(frame.time, frame.frame.bytes())?;
            last = Some(frame);
        }
        // Not every version of ffmpeg hands a frame's own duration through an encoder.
        let Some(TimedFrame { frame, time, end }) = last else { return Ok(()) };
        if end > time + self.frame_time + LONG_HOLD {
            let repeats = (1..=REPEATS).rev().map(|count| end.saturating_sub(count * self.frame_time));
            for repeat in Vec::from_iter(repeats.filter(|&repeat| repeat >= time + self.frame_time / 2)) {
                self.write(repeat, frame.bytes())?;
            }
        }
        Ok(())
    }

    fn write(&mut self, time: Duration, bytes: &[u8]) -> io::Result<()> {
        self.pipe.write_all(&matroska::frame_header(time.saturating_sub(self.start), bytes.len()))?;
        self.pipe.write_all(bytes)
    }
}
