//! Frames from ffmpeg.

use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, sync_channel};

use crate::Result;

pub const WIDTH: u32 = 640;
pub const HEIGHT: u32 = 480;

/// Gives RGBA frames at the video's own rate, and starts it again at its end.
pub fn play(video: &str) -> Result<Receiver<Vec<u8>>> {
    let cover = format!("scale={WIDTH}:{HEIGHT}:force_original_aspect_ratio=increase,crop={WIDTH}:{HEIGHT}");
    let mut ffmpeg = Command::new("ffmpeg")
        .args(["-nostdin", "-loglevel", "error", "-re", "-stream_loop", "-1", "-i", video, "-vf", &cover])
        .args(["-f", "rawvideo", "-pix_fmt", "rgba", "pipe:1"])
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|error| format!("ffmpeg could not be started: {error}"))?;
    let (mut pipe, (sender, frames)) = (ffmpeg.stdout.take().ok_or("ffmpeg has no pipe")?, sync_channel(0));
    std::thread::spawn(move || {
        let mut pixels = vec![0; 4 * (WIDTH * HEIGHT) as usize];
        while pipe.read_exact(&mut pixels).is_ok() && sender.send(pixels.clone()).is_ok() {}
        ffmpeg.kill().and_then(|()| ffmpeg.wait())
    });
    Ok(frames)
}
