//! The kinds of video file that can be written.

use std::path::Path;

pub const EXTENSIONS: &str = ".mp4, .mov, .mkv or .webm";

#[derive(Clone, Copy, PartialEq)]
pub enum Container {
    Mp4,
    QuickTime,
    Matroska,
    WebM,
}

impl Container {
    /// The one that a name's extension asks for.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "mp4" | "m4v" => Some(Self::Mp4),
            "mov" => Some(Self::QuickTime),
            "mkv" => Some(Self::Matroska),
            "webm" => Some(Self::WebM),
            _ => None,
        }
    }

    /// As ffmpeg's `-f` spells it.
    pub fn muxer(self) -> &'static str {
        match self {
            Self::Mp4 => "mp4",
            Self::QuickTime => "mov",
            Self::Matroska => "matroska",
            Self::WebM => "webm",
        }
    }

    /// The encoder for a video with alpha, if it holds one.
    pub fn transparent_video(self) -> Option<&'static str> {
        match self {
            Self::Mp4 => None,
            Self::QuickTime => Some("prores_ks"),
            Self::Matroska => Some("ffv1"),
            Self::WebM => Some("libvpx-vp9"),
        }
    }

    /// The encoder for subtitles that are text.
    pub fn text_subtitles(self) -> &'static str {
        match self {
            Self::Mp4 | Self::QuickTime => "mov_text",
            Self::Matroska => "srt",
            Self::WebM => "webvtt",
        }
    }

    /// Whether subtitles in this codec can be copied into it.
    pub fn holds_subtitles(self, codec: &str) -> bool {
        let held: &[&str] = match self {
            Self::Mp4 => &["dvd_subtitle", "mov_text"],
            Self::QuickTime => &["mov_text"],
            Self::Matroska => &["ass", "dvb_subtitle", "dvd_subtitle", "hdmv_pgs_subtitle", "subrip", "webvtt"],
            Self::WebM => &["webvtt"],
        };
        held.contains(&codec)
    }

    /// Whether sound in this codec, with this many samples a second, can be copied into it.
    pub fn holds_sound(self, codec: &str, sample_rate: u32) -> bool {
        let is_standard_mp3 = codec == "mp3" && (sample_rate >= 16_000 || self == Self::Matroska);
        let is_mpeg = is_standard_mp3 || ["aac", "ac3", "alac", "eac3"].contains(&codec);
        let is_pcm = ["pcm_f32le", "pcm_s16be", "pcm_s16le", "pcm_s24be", "pcm_s24le", "pcm_s32le"].contains(&codec);
        let is_open = ["opus", "vorbis"].contains(&codec);
        match self {
            Self::Mp4 => is_mpeg || codec == "opus",
            Self::QuickTime => is_mpeg || is_pcm,
            Self::Matroska => is_mpeg || is_pcm || is_open || ["dts", "flac", "mp2", "truehd"].contains(&codec),
            Self::WebM => is_open,
        }
    }
}
