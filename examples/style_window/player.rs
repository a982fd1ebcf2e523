//! A video file or a camera, whose frames ffmpeg decodes, at the pace at which they are meant to be seen.

use std::ffi::OsString;
use std::path::Path;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use glownet::Frame;

use crate::Result;
use crate::decoder::{Decoder, TimedFrame};

/// A video that is later than this goes on from where it is, and does not race to catch up.
const MAX_LAG: Duration = Duration::from_millis(500);
/// Long enough for ffmpeg to hand over the frames that piled up behind a slow run, so that a camera does not lag.
const FRAME_WAIT: Duration = Duration::from_millis(4);

/// ffmpeg's options for this system's cameras, and the first camera's name if there is a rule for it.
const CAMERAS: (&[&str], Option<&str>) = if cfg!(windows) {
    (&["-f", "dshow"], None)
} else if cfg!(target_os = "macos") {
    (&["-f", "avfoundation", "-framerate", "30"], Some("0"))
} else {
    (&["-f", "v4l2"], Some("/dev/video0"))
};

pub struct DueFrame {
    pub frame: Frame,
    /// It has nothing to do with the frame before it.
    pub is_cut: bool,
}

pub struct Player {
    /// ffmpeg's options that name the file or the camera.
    input: Vec<OsString>,
    is_live: bool,
    decoder: Decoder,
    /// A frame whose time has not come.
    early: Option<TimedFrame>,
    /// When the video's time 0 was, once a frame has been shown.
    origin: Option<Instant>,
}

impl Player {
    pub fn file(path: &Path) -> Result<Self> {
        // The prefix keeps ffmpeg from taking the name for an option or a protocol.
        let mut name = OsString::from("file:");
        name.push(path);
        Self::start(vec!["-i".into(), name], false)
    }

    pub fn camera(name: Option<&str>) -> Result<Self> {
        let (format, first) = CAMERAS;
        let name = name.or(first).ok_or("give the camera's name, from: ffmpeg -list_devices true -f dshow -i dummy")?;
        let input = if cfg!(windows) { format!("video={name}") } else { name.into() };
        let options = format.iter().copied().chain(["-i", &input]).map(Into::into).collect();
        Self::start(options, true).map_err(|error| format!("camera {name}: {error}").into())
    }

    fn start(input: Vec<OsString>, is_live: bool) -> Result<Self> {
        let decoder = Decoder::start(&input, is_live)?;
        Ok(Self { input, is_live, decoder, early: None, origin: None })
    }

    /// The latest frame that is due, if there is a new one. With `every_frame`, it is the next, whatever the time.
    pub fn advance(&mut self, every_frame: bool) -> Result<Option<DueFrame>> {
        let mut due = None;
        while let Some(next) = self.next_frame(every_frame || self.origin.is_none())? {
            let is_cut = self.origin.is_none();
            let now = Instant::now();
            let shown_at = self.origin.map_or(now, |origin| origin + next.time);
            if shown_at > now && !self.is_live && !every_frame {
                self.early = Some(next);
                break;
            }
            let is_late = now.duration_since(shown_at) > MAX_LAG;
            if is_cut || is_late {
                self.origin = now.checked_sub(next.time).or(Some(now));
            }
            due = Some(DueFrame { frame: next.frame, is_cut });
            if is_cut || every_frame {
                break;
            }
        }
        Ok(due)
    }

    /// A file starts again at its end.
    fn next_frame(&mut self, waits: bool) -> Result<Option<TimedFrame>> {
        if self.early.is_some() {
            return Ok(self.early.take());
        }
        match self.decoder.frames.recv_timeout(if waits { Duration::MAX } else { FRAME_WAIT }) {
            Ok(frame) => Ok(Some(frame)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) if self.is_live => Err("the camera has stopped".into()),
            Err(RecvTimeoutError::Disconnected) if self.origin.is_none() => Err("the video has no frames".into()),
            Err(RecvTimeoutError::Disconnected) => {
                (self.decoder, self.origin) = (Decoder::start(&self.input, false)?, None);
                self.next_frame(true)
            }
        }
    }
}
