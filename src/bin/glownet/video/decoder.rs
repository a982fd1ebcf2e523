//! Upright I420 frames with their times, which ffmpeg decodes ahead of their use.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{ChildStdout, Stdio};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;
use std::time::Duration;

use glownet::{Frame, PixelFormat};

use super::ffmpeg::{self, Process};
use super::probe::{Colours, Ratio, VideoInfo};
use crate::Result;

const QUEUED_FRAMES: usize = 4;
/// Raw frames have no times, so these filters print each one's on stderr, in microseconds, before it is sent.
const PRINT_TIMES: &str =
    r"settb=AVTB,metadata=add:key=glownet:value=frame,metadata=print:key=glownet:direct=1:file='pipe\:2'";
/// A frame's time is printed before the frame, so this passes only if ffmpeg prints none.
const TIME_PATIENCE: Duration = Duration::from_secs(10);

pub struct TimedFrame {
    pub frame: Frame,
    pub time: Duration,
}

/// What ffmpeg is to read.
pub struct Source {
    /// Its options up to and including `-i` and the name.
    pub options: Vec<OsString>,
    pub colours: Colours,
    /// The usual time from one frame to the next.
    pub frame_time: Duration,
}

impl Source {
    pub fn file(path: &Path, info: &VideoInfo) -> Self {
        let mut options: Vec<OsString> = info.clock_options().map(Into::into).into();
        options.extend(["-i".into(), ffmpeg::file(path)]);
        Self { options, colours: info.colours, frame_time: info.frame_time() }
    }
}

/// What the first line of a YUV4MPEG stream says.
#[derive(Clone, Copy)]
struct Header {
    width: u32,
    height: u32,
    pixel_aspect: Option<Ratio>,
}

impl Header {
    fn parse(line: &str) -> Option<Self> {
        let field = |letter: char| line.split_whitespace().skip(1).find_map(|word| word.strip_prefix(letter));
        Some(Self {
            width: field('W')?.parse().ok()?,
            height: field('H')?.parse().ok()?,
            pixel_aspect: Ratio::parse(field('A')?),
        })
    }
}

pub struct Decoder {
    process: Process,
    /// It closes at the end of the video, or when ffmpeg fails. [`Self::finish`] tells which.
    pub frames: Receiver<Result<TimedFrame, String>>,
    /// A pixel's width over its height, if the video says.
    pub pixel_aspect: Option<Ratio>,
}

impl Decoder {
    /// Frames with a side above `max_side` are scaled down.
    pub fn start(source: &Source, max_side: Option<u32>) -> Result<Self> {
        let mut command = ffmpeg::command("ffmpeg");
        command.args(&source.options).args(["-map", "0:V:0", "-vf", &filters(source.colours, max_side)]);
        command.args(["-fps_mode", "passthrough", "-enc_time_base", "1:1000000", "-f", "yuv4mpegpipe", "pipe:1"]);
        let (time_sender, times) = mpsc::channel();
        let mut process =
            Process::start_with(command.stdout(Stdio::piped()), move |line| send_time(line, &time_sender))?;

        let mut pipe = BufReader::new(process.stdout.take().ok_or("stdout is no pipe")?);
        let mut line = String::new();
        pipe.read_line(&mut line)?;
        let Some(header) = Header::parse(&line) else {
            drop(pipe);
            return Err(process.finish()?.unwrap_or("the video has no frames".into()).into());
        };
        let format = PixelFormat::I420(source.colours.yuv());
        let reader = Reader { pipe, times, header, format, frame_time: source.frame_time, last_time: None };
        let (sender, frames) = mpsc::sync_channel(QUEUED_FRAMES);
        thread::spawn(move || reader.send_all(&sender));
        Ok(Self { process, frames, pixel_aspect: header.pixel_aspect })
    }

    /// Call it after the last frame. Gives ffmpeg's complaints about a damaged video that it got through.
    pub fn finish(self) -> Result<Option<String>> {
        self.process.finish()
    }
}

fn filters(colours: Colours, max_side: Option<u32>) -> String {
    let size = match max_side {
        // Most players need even sides.
        Some(side) => {
            let factor = format!("{side}/max(iw,ih)");
            let scaled = |old: &str| format!("'if(lt({factor},1),max(1,2*floor({old}*{factor}/2+1e-6)),{old})'");
            format!("w={}:h={}", scaled("iw"), scaled("ih"))
        }
        None => "w=iw:h=ih".into(),
    };
    let (matrix, range) = (colours.matrix(), colours.range());
    let source_matrix = if colours.is_assumed { matrix } else { "auto" };
    let colour = format!("in_color_matrix={source_matrix}:out_color_matrix={matrix}:out_range={range}");
    format!("scale={size}:{colour},format=yuv420p,{PRINT_TIMES}")
}

/// Says whether the line came from [`PRINT_TIMES`]. A frame may have no time.
fn send_time(line: &str, times: &Sender<Option<Duration>>) -> bool {
    let Some((before, _)) = line.split_once(" pts_time:") else { return line.contains("glownet=frame") };
    let microseconds = before.rsplit_once("pts:").and_then(|(_, number)| number.trim().parse().ok());
    // The reader leaves when the frames are no longer wanted.
    let _ = times.send(microseconds.map(Duration::from_micros));
    true
}

struct Reader {
    pipe: BufReader<ChildStdout>,
    times: Receiver<Option<Duration>>,
    header: Header,
    format: PixelFormat,
    frame_time: Duration,
    last_time: Option<Duration>,
}

impl Reader {
    fn send_all(mut self, frames: &SyncSender<Result<TimedFrame, String>>) {
        while let Some(frame) = self.read().map_err(|error| error.to_string()).transpose() {
            let has_failed = frame.is_err();
            if frames.send(frame).is_err() || has_failed {
                return;
            }
        }
    }

    fn read(&mut self) -> Result<Option<TimedFrame>> {
        let Header { width, height, .. } = self.header;
        // Each frame follows a line that says FRAME.
        self.pipe.skip_until(b'\n')?;
        let length = self.format.bytes(width, height);
        let mut bytes = Vec::with_capacity(length);
        if self.pipe.by_ref().take(length as u64).read_to_end(&mut bytes)? < length {
            return Ok(None);
        }
        Ok(Some(TimedFrame { frame: Frame::new(self.format, width, height, bytes)?, time: self.next_time()? }))
    }

    /// A frame whose time is missing, or runs backwards, follows the one before it at the usual distance.
    fn next_time(&mut self) -> Result<Duration> {
        let printed = self.times.recv_timeout(TIME_PATIENCE).map_err(|_| "ffmpeg gave a frame without its time")?;
        let time = match self.last_time {
            Some(last) => printed.filter(|&time| time > last).unwrap_or(last + self.frame_time),
            None => printed.unwrap_or_default(),
        };
        Ok(*self.last_time.insert(time))
    }
}
