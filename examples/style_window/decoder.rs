//! Frames from ffmpeg, which writes them to a pipe as Y4M: a line about the video, and then a line before each frame.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use glownet::{Frame, PixelFormat, Yuv};

use crate::Result;
use crate::scene::LONGEST_SIDE;

/// What ffmpeg's filters convert every video to.
const FORMAT: PixelFormat = PixelFormat::I420(Yuv::Bt709);
const QUEUED_FRAMES: usize = 4;

pub struct TimedFrame {
    pub frame: Frame,
    /// When it is shown, counted from the start of the video.
    pub time: Duration,
}

/// A running ffmpeg. Dropping it ends the process.
pub struct Decoder {
    ffmpeg: Child,
    /// It closes at the end of the video, or when ffmpeg fails.
    pub frames: Receiver<TimedFrame>,
}

impl Decoder {
    /// `input` is ffmpeg's options up to and including `-i` and the name.
    pub fn start(input: &[OsString], is_live: bool) -> Result<Self> {
        // Deinterlacing holds a frame back, which would make a camera lag.
        let deinterlace = if is_live { "" } else { "bwdif=mode=send_frame:deint=interlaced," };
        let size =
            format!("w='min(iw,{LONGEST_SIDE})':h='min(ih,{LONGEST_SIDE})':force_original_aspect_ratio=decrease");
        let colours = "out_color_matrix=bt709:out_range=tv:flags=bicubic+accurate_rnd";
        // Y4M has no timestamps, so a file's frames are brought to a constant rate.
        let timing = if is_live { "passthrough" } else { "cfr" };
        let mut ffmpeg = Command::new("ffmpeg")
            .args(["-hide_banner", "-loglevel", "error"])
            .args(input)
            .args(["-map", "0:V:0", "-vf", &format!("{deinterlace}scale={size}:{colours},format=yuv420p")])
            .args(["-fps_mode", timing, "-f", "yuv4mpegpipe", "pipe:1"])
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("video needs ffmpeg on PATH, from https://ffmpeg.org ({error})"))?;
        let mut pipe = BufReader::new(ffmpeg.stdout.take().ok_or("stdout is no pipe")?);
        let (sender, frames) = mpsc::sync_channel(QUEUED_FRAMES);
        let decoder = Self { ffmpeg, frames };

        let header = Header::read(&mut pipe).ok_or("this is not a video that ffmpeg can read")?;
        thread::spawn(move || {
            let mut time = Duration::ZERO;
            while let Some(frame) = header.read_frame(&mut pipe)
                && sender.send(TimedFrame { frame, time }).is_ok()
            {
                time += header.frame_time;
            }
        });
        Ok(decoder)
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.ffmpeg.kill().and_then(|()| self.ffmpeg.wait());
    }
}

struct Header {
    width: u32,
    height: u32,
    frame_time: Duration,
}

impl Header {
    /// Its line begins like `YUV4MPEG2 W640 H480 F30000:1001`.
    fn read(pipe: &mut impl BufRead) -> Option<Self> {
        let line = pipe.lines().next()?.ok()?;
        let field = |letter: char| line.split(' ').find_map(|word| word.strip_prefix(letter));
        let (frames, seconds) = field('F')?.split_once(':')?;
        let frame_time = Duration::from_secs(seconds.parse().ok()?).checked_div(frames.parse().ok()?)?;
        Some(Self { width: field('W')?.parse().ok()?, height: field('H')?.parse().ok()?, frame_time })
    }

    fn read_frame(&self, pipe: &mut BufReader<impl Read>) -> Option<Frame> {
        pipe.skip_until(b'\n').ok()?;
        let mut bytes = vec![0; FORMAT.bytes(self.width, self.height)];
        pipe.read_exact(&mut bytes).ok()?;
        Frame::new(FORMAT, self.width, self.height, bytes).ok()
    }
}
