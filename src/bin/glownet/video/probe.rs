//! What ffprobe says of a video file.

use std::fmt;
use std::fs::File;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use glownet::Yuv;
use serde_json::Value;

use super::ffmpeg::{self, Process};
use crate::Result;

/// Players take an untagged video above the size of standard television for BT.709.
const LARGEST_BT601: [u64; 2] = [1279, 576];
const FALLBACK_RATE: Ratio = Ratio { numerator: 25, denominator: 1 };

/// A fraction above zero.
#[derive(Clone, Copy)]
pub struct Ratio {
    pub numerator: u32,
    pub denominator: u32,
}

impl Ratio {
    pub fn parse(text: &str) -> Option<Self> {
        let (numerator, denominator) = text.split_once(['/', ':'])?;
        let ratio = Self { numerator: numerator.parse().ok()?, denominator: denominator.parse().ok()? };
        (ratio.numerator > 0 && ratio.denominator > 0).then_some(ratio)
    }

    fn value(self) -> f64 {
        f64::from(self.numerator) / f64::from(self.denominator)
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.numerator, self.denominator)
    }
}

/// How frames hold their colours between ffmpeg and the GPU.
#[derive(Clone, Copy, Default)]
pub struct Colours {
    pub is_bt709: bool,
    pub is_full_range: bool,
    /// The source has a matrix that it does not name, and that is taken to be this one.
    pub is_assumed: bool,
}

impl Colours {
    fn of(stream: &Value) -> Self {
        let is_full_range = stream["color_range"] == "pc";
        let side = |name: &str| stream[name].as_u64().unwrap_or(0);
        let is_large = side("width") > LARGEST_BT601[0] || side("height") > LARGEST_BT601[1];
        match tag(stream, "color_space").as_deref() {
            None => Self { is_bt709: is_large, is_full_range, is_assumed: true },
            Some("bt470bg" | "smpte170m") => Self { is_bt709: false, is_full_range, is_assumed: false },
            Some("bt709") => Self { is_bt709: true, is_full_range, is_assumed: false },
            // ffmpeg converts RGB and the other matrices.
            Some(_) => Self { is_bt709: true, is_full_range: false, is_assumed: false },
        }
    }

    pub fn yuv(self) -> Yuv {
        match (self.is_bt709, self.is_full_range) {
            (false, false) => Yuv::Bt601,
            (false, true) => Yuv::Bt601Full,
            (true, false) => Yuv::Bt709,
            (true, true) => Yuv::Bt709Full,
        }
    }

    /// As ffmpeg's filters spell it.
    pub fn matrix(self) -> &'static str {
        if self.is_bt709 { "bt709" } else { "smpte170m" }
    }

    /// As ffmpeg's filters spell it.
    pub fn range(self) -> &'static str {
        if self.is_full_range { "pc" } else { "tv" }
    }
}

pub struct VideoInfo {
    /// Frames a second; the mean, if that varies.
    rate: Ratio,
    /// The unit of the file's timestamps, in seconds.
    pub time_base: Ratio,
    /// The time of the file's first picture or sound, in seconds.
    pub start: f64,
    /// An estimate, for the progress bar.
    pub frames: Option<u64>,
    pub colours: Colours,
    pub primaries: Option<String>,
    pub transfer: Option<String>,
    /// The codec of each sound track.
    pub sound_codecs: Vec<String>,
}

impl VideoInfo {
    pub fn read(path: &Path) -> Result<Self> {
        let report = probe(path)?;
        let streams = report["streams"].as_array().map_or(&[][..], Vec::as_slice);
        let is_video = |stream: &&Value| stream["codec_type"] == "video" && stream["disposition"]["attached_pic"] != 1;
        let video = streams.iter().find(is_video).ok_or("this file has no video")?;
        let sounds = streams.iter().filter(|stream| stream["codec_type"] == "audio");

        let ratio = |name: &str| Ratio::parse(video[name].as_str()?);
        let number = |value: &Value| value.as_str()?.parse::<f64>().ok();
        let rate = ratio("avg_frame_rate").or(ratio("r_frame_rate")).unwrap_or(FALLBACK_RATE);
        let seconds = number(&video["duration"]).or(number(&report["format"]["duration"]));
        Ok(Self {
            rate,
            time_base: ratio("time_base").ok_or("this video has no timestamps")?,
            start: number(&report["format"]["start_time"]).unwrap_or(0.0).max(0.0),
            frames: seconds.map(|seconds| (seconds * rate.value()).round() as u64),
            colours: Colours::of(video),
            primaries: tag(video, "color_primaries"),
            transfer: tag(video, "color_transfer"),
            sound_codecs: sounds.map(|sound| tag(sound, "codec_name").unwrap_or_default()).collect(),
        })
    }

    pub fn frame_time(&self) -> Duration {
        Duration::from_secs_f64(self.rate.value().recip())
    }

    /// ffmpeg's options for reading the file on one clock that starts at zero, whichever of its streams are used.
    pub fn clock_options(&self) -> [String; 3] {
        ["-copyts".into(), "-itsoffset".into(), format!("{:.6}", -self.start)]
    }
}

fn probe(path: &Path) -> Result<Value> {
    // ffprobe and both ffmpegs each read it from the start, which a pipe does not allow.
    if !path.metadata()?.is_file() {
        return Err("this is not a regular file".into());
    }
    if File::open(path)?.metadata()?.len() == 0 {
        return Err("the file is empty".into());
    }
    let mut command = ffmpeg::command("ffprobe");
    command.args(["-show_streams", "-show_format", "-of", "json"]).arg(ffmpeg::file(path));
    let mut process = Process::start(command.stdout(Stdio::piped()))?;
    let report = serde_json::from_reader(process.stdout.take().ok_or("stdout is no pipe")?);
    process.finish().map_err(|error| format!("this is not a video that can be read ({error})"))?;
    Ok(report?)
}

fn tag(stream: &Value, name: &str) -> Option<String> {
    stream[name].as_str().filter(|tag| !["unknown", "reserved"].contains(tag)).map(str::to_owned)
}
