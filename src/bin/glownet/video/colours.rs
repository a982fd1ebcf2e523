//! How a video holds its colours, and ffmpeg's filters between that and the frames that the GPU gets.

use glownet::{PixelFormat, Yuv};
use serde_json::Value;

use crate::Result;
use crate::ffmpeg::EXACT_SCALING;

/// Players take an untagged video above the size of standard television for BT.709.
const LARGEST_BT601: [u64; 2] = [1279, 576];
/// Those that ffmpeg's scaler converts, as ffprobe names them.
const MATRICES: [&str; 6] = ["bt709", "smpte170m", "bt470bg", "bt2020nc", "smpte240m", "fcc"];

#[derive(Clone)]
pub struct Colours {
    /// One of [`MATRICES`]. For an RGB video, it is the one that a result gets.
    matrix: &'static str,
    is_full_range: bool,
    pub primaries: Option<String>,
    pub transfer: Option<String>,
    /// The bits of a component.
    pub depth: u64,
    /// How often chroma is halved, across and down. An RGB video has none.
    halvings: Option<[u64; 2]>,
    /// Where a chroma sample lies among its pixels, as ffprobe names it.
    siting: String,
    /// The pixel format has an alpha channel, though every frame may be opaque.
    pub has_alpha: bool,
}

pub fn tag(stream: &Value, name: &str) -> Option<String> {
    stream[name].as_str().filter(|tag| !["unknown", "reserved", "unspecified"].contains(tag)).map(str::to_owned)
}

impl Colours {
    /// From ffprobe's reports on a stream and on its pixel format.
    pub fn new(stream: &Value, format: &Value) -> Result<Self> {
        let has = |flag: &str| format["flags"][flag] == 1;
        let is_rgb = has("rgb") || has("palette");
        let side = |name: &str| stream[name].as_u64().unwrap_or(0);
        let is_large = side("width") > LARGEST_BT601[0] || side("height") > LARGEST_BT601[1];
        let matrix = match tag(stream, "color_space").filter(|_| !is_rgb) {
            None if is_rgb || is_large => "bt709",
            None => "smpte170m",
            Some(name) => MATRICES.into_iter().find(|known| *known == name).ok_or_else(|| {
                format!("its colours are stored as {name}, which ffmpeg's scaler cannot convert to RGB")
            })?,
        };
        let is_full_range = stream["color_range"] == "pc" && !is_rgb;
        let is_like_jpeg = is_full_range && matrix != "bt709";
        // Grey video has no chroma, and is treated as 4:2:0.
        let halvings = ["log2_chroma_w", "log2_chroma_h"].map(|name| format[name].as_u64().unwrap_or(1));
        Ok(Self {
            matrix,
            is_full_range,
            primaries: tag(stream, "color_primaries"),
            transfer: tag(stream, "color_transfer"),
            depth: format["components"][0]["bit_depth"].as_u64().unwrap_or(8),
            halvings: (!is_rgb).then_some(halvings),
            siting: tag(stream, "chroma_location").unwrap_or(if is_like_jpeg { "center" } else { "left" }.into()),
            has_alpha: has("alpha"),
        })
    }

    /// The closest YUV matrix that the library can convert on the GPU.
    pub fn yuv(&self) -> Yuv {
        match (["smpte170m", "bt470bg"].contains(&self.matrix), self.is_full_range) {
            (true, false) => Yuv::Bt601,
            (true, true) => Yuv::Bt601Full,
            (false, false) => Yuv::Bt709,
            (false, true) => Yuv::Bt709Full,
        }
    }

    /// RGBA with all of the video's depth.
    pub fn rgba(&self) -> PixelFormat {
        if self.depth > 8 { PixelFormat::Rgba16 } else { PixelFormat::Rgba }
    }

    /// The smallest format that loses nothing but alpha. Ordinary video goes to the GPU as it is.
    pub fn opaque_format(&self) -> PixelFormat {
        let is_ordinary = self.depth <= 8 && self.halvings == Some([1, 1]) && MATRICES[..3].contains(&self.matrix);
        if is_ordinary && self.siting == siting_of(self.yuv()) { PixelFormat::I420(self.yuv()) } else { self.rgba() }
    }

    fn range(&self) -> &'static str {
        if self.is_full_range { "pc" } else { "tv" }
    }

    /// The matrix as the `scale` filter of every version names it.
    fn scaler_matrix(&self) -> &'static str {
        match self.matrix {
            "bt2020nc" => "bt2020",
            "bt470bg" => "smpte170m",
            matrix => matrix,
        }
    }

    /// The filters from the decoded video to frames of this format. `size` has the options of a `scale` filter.
    pub fn filters_to(&self, format: PixelFormat, size: &str) -> String {
        let (matrix, range, name) = (self.scaler_matrix(), self.range(), name_of(format));
        let options = match format {
            PixelFormat::I420(Yuv::Bt601 | Yuv::Bt601Full) => format!("out_color_matrix=smpte170m:out_range={range}"),
            PixelFormat::I420(_) => format!("out_color_matrix=bt709:out_range={range}"),
            _ => {
                let across = if self.siting.ends_with("left") { ":in_h_chr_pos=0" } else { "" };
                let down = if self.siting.starts_with("top") { ":in_v_chr_pos=0" } else { "" };
                format!("flags={EXACT_SCALING}{across}{down}")
            }
        };
        format!("scale={size}:in_color_matrix={matrix}:{options},format={name}")
    }

    /// The filter that tags frames with what a raw stream does not say.
    pub fn tagging_filter(&self, format: PixelFormat) -> String {
        let [primaries, transfer] = [&self.primaries, &self.transfer].map(|tag| tag.as_deref().unwrap_or("unknown"));
        let of_planes = match format {
            PixelFormat::I420(_) => format!(":colorspace={}:range={}", self.matrix, self.range()),
            _ => String::new(),
        };
        format!("setparams=color_primaries={primaries}:color_trc={transfer}{of_planes}")
    }

    /// The filters from frames of this format to the pixel format that the encoder takes.
    pub fn filters_from(&self, format: PixelFormat) -> String {
        let (matrix, range) = (self.scaler_matrix(), self.range());
        match format {
            // A user's filter may have changed the matrix, and has then changed the tag too.
            PixelFormat::I420(_) => format!("scale=out_range={range}"),
            _ => format!(
                "setparams=colorspace={},scale=out_color_matrix={matrix}:out_range={range}:out_h_chr_pos=0:flags={EXACT_SCALING}",
                self.matrix
            ),
        }
    }

    /// ffmpeg's pixel format with this video's depth and chroma. Codecs have no odd sides with halved chroma.
    pub fn pixel_format(&self, size: [u32; 2], has_alpha: bool) -> String {
        let Some([across, down]) = self.halvings else {
            return [["rgb24", "rgba"], ["rgb48le", "rgba64le"]][usize::from(self.depth > 8)][usize::from(has_alpha)]
                .into();
        };
        let chroma = match (across, down) {
            (1.., 1..) if size.iter().all(|side| side % 2 == 0) => "420",
            (1.., 0) if size[0].is_multiple_of(2) => "422",
            _ => "444",
        };
        let depth = match self.depth {
            ..=8 => "",
            9..=10 => "10le",
            11..=12 if !has_alpha || chroma != "420" => "12le",
            _ => "16le",
        };
        format!("yuv{}{chroma}p{depth}", if has_alpha { "a" } else { "" })
    }

    /// The same with 4:2:0 chroma if it has 8 bits, since many players show nothing else.
    pub fn for_any_player(&self) -> Self {
        Self { halvings: if self.depth <= 8 { Some([1, 1]) } else { self.halvings }, ..self.clone() }
    }
}

/// Where the chroma of a result in this format lies, as ffmpeg names it.
pub fn siting_of(yuv: Yuv) -> &'static str {
    if yuv == Yuv::Bt601Full { "center" } else { "left" }
}

/// As ffmpeg names it.
pub fn name_of(format: PixelFormat) -> &'static str {
    match format {
        PixelFormat::I420(_) => "yuv420p",
        PixelFormat::Rgba => "rgba",
        _ => "rgba64le",
    }
}
