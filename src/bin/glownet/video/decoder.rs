//! Upright, progressive frames with their times, which ffmpeg decodes ahead of their use.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{ChildStdout, Stdio};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::Duration;

use glownet::{Frame, PixelFormat};

use super::colours::{Colours, name_of};
use super::probe::{Ratio, VideoInfo};
use crate::Result;
use crate::ffmpeg::{self, Process};

const QUEUED_FRAMES: usize = 4;
/// Raw frames have no size and no times. So a second muxer writes to the same pipe: first lines about the stream, and
/// then a line before each frame.
const MUXERS: &str = "[f=framehash:hash=murmur3:flush_packets=1]pipe:1|[f=rawvideo:flush_packets=1]pipe:1";
/// A filter that repeats the last frame at its end time, since not every version of ffmpeg reports that time otherwise.
const MARK_THE_END: &str = "tpad=stop_mode=clone:stop=1";

pub struct TimedFrame {
    pub frame: Frame,
    pub time: Duration,
    /// When the next frame comes, or the video ends.
    pub end: Duration,
}

/// The input that ffmpeg decodes, and the frames that it should make of it.
pub struct Source {
    /// Its options up to and including `-i` and the name.
    pub options: Vec<OsString>,
    pub colours: Colours,
    pub format: PixelFormat,
    /// The usual time from one frame to the next.
    pub frame_time: Duration,
    pub is_interlaced: bool,
    /// Frames with a side above this are scaled down.
    pub max_side: Option<u32>,
    /// Frames whose pixels are not square are stretched until they are.
    pub has_square_pixels: bool,
    /// ffmpeg's options for a second output, which keeps this process's clock in step with the encoder's.
    pub beside: Vec<String>,
}

impl Source {
    pub fn file(path: &Path, info: &VideoInfo, format: PixelFormat) -> Self {
        let decoder = info.decoder.into_iter().flat_map(|decoder| ["-c:v".into(), decoder.into()]);
        Self {
            options: decoder.chain(["-i".into(), ffmpeg::file(path)]).collect(),
            colours: info.colours.clone(),
            format,
            frame_time: info.frame_time(),
            is_interlaced: info.is_interlaced,
            max_side: None,
            has_square_pixels: false,
            beside: Vec::new(),
        }
    }

    /// The options of a `scale` filter.
    fn size(&self) -> String {
        let (width, height) =
            if self.has_square_pixels { ("round(iw*max(sar,1))", "round(ih/min(sar,1))") } else { ("iw", "ih") };
        let Some(side) = self.max_side else { return format!("w='{width}':h='{height}'") };
        // Most players need even sides.
        let factor = format!("{side}/max({width},{height})");
        let scaled = |old: &str| format!("'if(lt({factor},1),max(1,2*floor({old}*{factor}/2+1e-6)),{old})'");
        format!("w={}:h={}", scaled(width), scaled(height))
    }

    fn filters(&self) -> String {
        let mut filters = Vec::new();
        if self.is_interlaced {
            filters.push("bwdif=mode=send_field:deint=interlaced".into());
        }
        if self.max_side.is_some() && self.colours.has_alpha && !matches!(self.format, PixelFormat::I420(_)) {
            // Otherwise the colour under transparent pixels would mix into the outline.
            filters.push(self.colours.filters_to(self.format, "w=iw:h=ih"));
            filters.push(format!("premultiply=inplace=1,scale={},unpremultiply=inplace=1", self.size()));
        }
        filters.push(self.colours.filters_to(self.format, &self.size()));
        filters.push(MARK_THE_END.into());
        filters.join(",")
    }
}

pub struct Decoder {
    process: Process,
    /// It closes at the end of the video, or when ffmpeg fails. [`Self::finish`] tells which.
    frames: Receiver<Result<TimedFrame, String>>,
    /// A pixel's width over its height, if the video says.
    pub pixel_aspect: Option<Ratio>,
}

impl Decoder {
    pub fn start(source: &Source) -> Result<Self> {
        let mut command = ffmpeg::command("ffmpeg");
        command.args(&source.options).args(["-map", "0:V:0", "-vf", &source.filters(), "-c:v", "rawvideo"]);
        command.args(["-pix_fmt", name_of(source.format)]);
        command.args(["-fps_mode", "passthrough", "-enc_time_base", "1:1000000", "-f", "tee", MUXERS]);
        let mut process = Process::start(command.args(&source.beside).stdout(Stdio::piped()))?;

        let mut pipe = BufReader::new(process.stdout.take().ok_or("stdout is no pipe")?);
        let mut header = String::new();
        while pipe.fill_buf()?.starts_with(b"#") {
            pipe.read_line(&mut header)?;
        }
        let field = |name: &str| header.lines().find_map(|line| line.strip_prefix(name));
        let sides = field("#dimensions 0: ").and_then(|size| size.split_once('x'));
        let Some((Ok(width), Ok(height))) = sides.map(|(width, height)| (width.parse(), height.parse())) else {
            drop(pipe);
            return Err(process.finish()?.unwrap_or("the video has no frames".into()).into());
        };
        let reader = Reader { pipe, size: [width, height], format: source.format, frame_time: source.frame_time };
        let (sender, frames) = mpsc::sync_channel(QUEUED_FRAMES);
        thread::spawn(move || {
            if let Err(error) = reader.send_all(&sender) {
                // The receiver leaves when the frames are no longer wanted.
                let _ = sender.send(Err(error.to_string()));
            }
        });
        Ok(Self { process, frames, pixel_aspect: field("#sar 0: ").and_then(Ratio::parse) })
    }

    /// The next frame, unless the video has ended.
    pub fn next_frame(&self) -> Result<Option<TimedFrame>> {
        Ok(self.frames.recv().ok().transpose()?)
    }

    /// Call it after the last frame. Gives ffmpeg's complaints about a damaged video that it got through.
    pub fn finish(self) -> Result<Option<String>> {
        self.process.finish()
    }
}

struct Reader {
    pipe: BufReader<ChildStdout>,
    size: [u32; 2],
    format: PixelFormat,
    frame_time: Duration,
}

impl Reader {
    fn send_all(mut self, frames: &SyncSender<Result<TimedFrame, String>>) -> Result<()> {
        let mut waiting: Option<TimedFrame> = None;
        while let Some(mut next) = self.read()? {
            if let Some(before) = waiting.take() {
                // ffmpeg moves a time that runs backwards to one tick after the last.
                if next.time <= before.time + Duration::from_micros(1) {
                    next.time = before.time + self.frame_time;
                }
                frames.send(Ok(TimedFrame { end: next.time, ..before }))?;
            }
            waiting = Some(next);
        }
        // What is still waiting is the copy that marks the end.
        Ok(())
    }

    fn read(&mut self) -> Result<Option<TimedFrame>> {
        let ([width, height], mut line) = (self.size, String::new());
        self.pipe.read_line(&mut line)?;
        let length = self.format.bytes(width, height);
        let mut bytes = Vec::with_capacity(length);
        if self.pipe.by_ref().take(length as u64).read_to_end(&mut bytes)? < length {
            return Ok(None);
        }
        // The line has the stream, the decoding time, the presentation time, and more.
        let microseconds: i64 = line.split(',').nth(2).ok_or("ffmpeg gave a frame without its time")?.trim().parse()?;
        let time = Duration::from_micros(microseconds.try_into().unwrap_or(0));
        Ok(Some(TimedFrame { frame: Frame::new(self.format, width, height, bytes)?, time, end: time }))
    }
}
