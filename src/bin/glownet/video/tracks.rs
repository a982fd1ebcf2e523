//! What a result takes from its source besides the frames: sound, subtitles, fonts, a cover, chapters and tags.

use std::path::Path;

use serde_json::Value;

use super::container::Container;
use super::probe::{VideoInfo, stream_tag};
use crate::{ffmpeg, tell};

/// The layouts that AAC, Opus and Vorbis all take. ffmpeg chooses the nearest.
const USUAL_LAYOUTS: &str = "aformat=channel_layouts=mono|stereo|3.0|quad|5.0|5.1|6.1|7.1";
const TEXT_SUBTITLES: [&str; 6] = ["ass", "mov_text", "ssa", "subrip", "text", "webvtt"];

/// One of the source's streams that the result gets.
struct Track {
    index: u64,
    /// ffmpeg's letter for its kind.
    kind: char,
    /// ffmpeg's name of an encoder, or `copy`. With none, ffmpeg chooses.
    codec: Option<&'static str>,
}

#[derive(Default)]
pub struct Tracks {
    kept: Vec<Track>,
    /// The options for tags and chapters.
    metadata: Vec<String>,
}

impl Tracks {
    /// Tells the user of each stream that is changed or left out.
    pub fn choose(source: &Path, info: &VideoInfo, container: Container) -> Self {
        let kept = info.others.iter().filter_map(|stream| track_for(source, stream, container)).collect();
        let mut metadata: Vec<String> = ["-map_metadata", "1", "-map_chapters", "1"].map(Into::into).into();
        for name in ["language", "title"] {
            let tag = stream_tag(&info.stream, name).map(|value| ["-metadata:s:v:0".into(), format!("{name}={value}")]);
            metadata.extend(tag.into_iter().flatten());
        }
        // Phones name their tags like com.apple.quicktime.model, and MP4 has those only in a form of their own.
        let has_phones_tags = info.tags.as_object().is_some_and(|tags| tags.keys().any(|name| name.contains('.')));
        if has_phones_tags && matches!(container, Container::Mp4 | Container::QuickTime) {
            metadata.extend(["-movflags", "+use_metadata_tags"].map(Into::into));
        }
        Self { kept, metadata }
    }

    /// The options that copy these tracks from ffmpeg's second input. The user's options come later, and override them.
    pub fn options(&self) -> Vec<String> {
        let mut options = self.metadata.clone();
        for (place, Track { index, kind, codec }) in self.kept.iter().enumerate() {
            let number = self.kept[..place].iter().filter(|other| other.kind == *kind).count();
            options.extend(["-map".into(), format!("1:{index}")]);
            match (kind, codec) {
                ('v', _) => {}
                (_, Some(codec)) => options.extend([format!("-c:{kind}:{number}"), codec.to_string()]),
                (_, None) => options.extend([format!("-filter:{kind}:{number}"), USUAL_LAYOUTS.into()]),
            }
        }
        options
    }

    /// The options that follow the user's, whose video codec is not meant for a cover.
    pub fn cover_options(&self) -> Vec<String> {
        let covers = self.kept.iter().filter(|track| track.kind == 'v').zip(1..);
        covers.flat_map(|(_, number)| [format!("-c:v:{number}"), "copy".into()]).collect()
    }

    /// The options of an output that reads the video and these tracks from the input with this index, and drops them.
    ///
    /// ffmpeg finds a file's start, and mends a clock that jumps, from the streams that it reads. With this output, the
    /// ffmpeg that decodes the frames and the one that copies the sound read the same ones, and so agree.
    pub fn clock_options(&self, input: usize) -> Vec<String> {
        let timed = self.kept.iter().filter(|track| ['a', 's'].contains(&track.kind));
        let mut options: Vec<String> =
            timed.flat_map(|track| ["-map".into(), format!("{input}:{}", track.index)]).collect();
        if !options.is_empty() {
            options.extend(["-map", &format!("{input}:V:0"), "-c", "copy", "-f", "null", "-"].map(Into::into));
        }
        options
    }
}

fn track_for(source: &Path, stream: &Value, container: Container) -> Option<Track> {
    let (index, name, muxer) =
        (stream["index"].as_u64()?, stream["codec_name"].as_str().unwrap_or("unknown"), container.muxer());
    let track = |kind: char, codec: Option<&'static str>| Some(Track { index, kind, codec });
    let left_out = |what: &str, why: &str| {
        tell(format_args!("note: stream {index} ({name} {what}) is left out, since {why}"));
        None
    };
    let is_not_held = format!("{muxer} does not hold it");
    match stream["codec_type"].as_str()? {
        "audio" if container.holds_sound(name, stream["sample_rate"].as_str()?.parse().ok()?) => {
            track('a', Some("copy"))
        }
        "audio" if !can_decode(source, index) => left_out("sound", "this ffmpeg cannot decode it"),
        "audio" => {
            tell(format_args!("note: {muxer} does not hold this {name} sound, so it is encoded anew"));
            track('a', None)
        }
        "subtitle" if container.holds_subtitles(name) => track('s', Some("copy")),
        "subtitle" if TEXT_SUBTITLES.contains(&name) => track('s', Some(container.text_subtitles())),
        "subtitle" => left_out("subtitles", &is_not_held),
        "attachment" if container == Container::Matroska => track('t', Some("copy")),
        "attachment" => left_out("attachment", &is_not_held),
        "video" if stream["disposition"]["attached_pic"] != 1 => {
            left_out("video", "only the first goes through the model")
        }
        "video" if container == Container::Mp4 && ["mjpeg", "png"].contains(&name) => track('v', Some("copy")),
        "video" => left_out("cover", &format!("ffmpeg writes none to {muxer}")),
        // Timecodes, chapter texts and sensors' data.
        _ => None,
    }
}

fn can_decode(source: &Path, index: u64) -> bool {
    let mut command = ffmpeg::command("ffmpeg");
    command.arg("-i").arg(ffmpeg::file(source)).args([
        "-map",
        &format!("0:{index}"),
        "-frames:a",
        "1",
        "-f",
        "null",
        "-",
    ]);
    ffmpeg::output(&mut command).is_ok()
}
