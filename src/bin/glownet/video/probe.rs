//! What ffprobe says of a video file.

use std::fmt;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::colours::{Colours, tag};
use crate::{Result, ffmpeg};

const FALLBACK_RATE: Ratio = Ratio { numerator: 25, denominator: 1 };
/// A mean rate below this is more likely that of a video with pauses than its usual one.
const LEAST_MEAN_RATE: f64 = 10.0;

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

pub struct VideoInfo {
    /// ffprobe's report on the video stream.
    pub stream: Value,
    /// Those on the file's other streams.
    pub others: Vec<Value>,
    /// The file's own tags.
    pub tags: Value,
    /// Frames a second, once any interlacing is undone.
    rate: f64,
    /// A unit in which each frame's time is whole, in seconds.
    pub time_base: Ratio,
    /// An estimate, for the progress bar.
    pub frames: Option<u64>,
    pub colours: Colours,
    pub is_interlaced: bool,
    /// The decoder to ask for, if ffmpeg's usual one would drop the video's alpha.
    pub decoder: Option<&'static str>,
}

impl VideoInfo {
    pub fn read(path: &Path) -> Result<Self> {
        let mut report = probe(path)?;
        let mut others = report["streams"].as_array().cloned().unwrap_or_default();
        let is_video = |stream: &Value| stream["codec_type"] == "video" && stream["disposition"]["attached_pic"] != 1;
        let stream = others.remove(others.iter().position(is_video).ok_or("this file has no video")?);

        let mut formats = report["pixel_formats"].as_array().into_iter().flatten();
        let format = formats.find(|format| format["name"] == stream["pix_fmt"]);
        let mut colours = Colours::new(&stream, format.ok_or("this ffmpeg cannot decode the video")?)?;
        let has_alpha_beside = stream_tag(&stream, "alpha_mode") == Some("1");
        let decoder =
            [("vp8", "libvpx"), ("vp9", "libvpx-vp9")].into_iter().find(|(codec, _)| stream["codec_name"] == *codec);
        let decoder = decoder.filter(|_| has_alpha_beside).map(|(_, decoder)| decoder);
        colours.has_alpha |= decoder.is_some();

        let is_interlaced = tag(&stream, "field_order").is_some_and(|order| order != "progressive");
        let fields = if is_interlaced { 2 } else { 1 };
        let ratio = |name: &str| Ratio::parse(stream[name].as_str()?);
        let (mean, usual) = (ratio("avg_frame_rate"), ratio("r_frame_rate"));
        let rate = mean.filter(|mean| mean.value() >= LEAST_MEAN_RATE).or(usual).or(mean).unwrap_or(FALLBACK_RATE);
        let mut time_base = ratio("time_base").ok_or("this video has no timestamps")?;
        if time_base.value() * rate.value() > 0.1 {
            time_base.denominator = time_base.denominator.saturating_mul(fields);
        }
        let number = |value: &Value| value.as_str()?.parse::<f64>().ok();
        let seconds = number(&stream["duration"]).or(number(&report["format"]["duration"]));
        let frames = seconds.map(|seconds| (seconds * mean.unwrap_or(rate).value() * f64::from(fields)).round() as u64);
        let (rate, tags) = (rate.value() * f64::from(fields), report["format"]["tags"].take());
        Ok(Self { stream, others, tags, rate, time_base, frames, colours, is_interlaced, decoder })
    }

    pub fn frame_time(&self) -> Duration {
        Duration::from_secs_f64(self.rate.recip())
    }
}

/// Containers differ in the case of a tag's name.
pub fn stream_tag<'a>(stream: &'a Value, name: &str) -> Option<&'a str> {
    stream["tags"].as_object()?.iter().find(|(own, _)| own.eq_ignore_ascii_case(name))?.1.as_str()
}

fn probe(path: &Path) -> Result<Value> {
    // ffprobe and both ffmpegs each read it from the start, which a pipe does not allow.
    if !path.metadata()?.is_file() {
        return Err("this is not a regular file".into());
    }
    if File::open(path)?.metadata()?.len() == 0 {
        return Err("the file is empty".into());
    }
    let report = ffmpeg::probe(path, "-show_streams -show_format -show_pixel_formats");
    Ok(report.map_err(|error| format!("this is not a video that can be read ({error})"))?)
}
