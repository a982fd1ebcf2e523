//! Raw frames as a Matroska stream, which is the simplest way to hand ffmpeg a time with each.

use std::time::Duration;

use glownet::PixelFormat;

const EBML: u32 = 0x1a45_dfa3;
const DOC_TYPE: u32 = 0x4282;
const SEGMENT: u32 = 0x1853_8067;
const INFO: u32 = 0x1549_a966;
const TIMESTAMP_SCALE: u32 = 0x2a_d7b1;
const TRACKS: u32 = 0x1654_ae6b;
const TRACK_ENTRY: u32 = 0xae;
const TRACK_NUMBER: u32 = 0xd7;
const TRACK_TYPE: u32 = 0x83;
const LANGUAGE: u32 = 0x22_b59c;
const CODEC_ID: u32 = 0x86;
const DEFAULT_DURATION: u32 = 0x23_e383;
const VIDEO: u32 = 0xe0;
const PIXEL_WIDTH: u32 = 0xb0;
const PIXEL_HEIGHT: u32 = 0xba;
const UNCOMPRESSED_FOURCC: u32 = 0x2e_b524;
const CLUSTER: u32 = 0x1f43_b675;
const TIMESTAMP: u32 = 0xe7;
const SIMPLE_BLOCK: u32 = 0xa3;

const UNKNOWN_LENGTH: u64 = (1 << 56) - 1;
const VIDEO_TRACK: u64 = 1;
const NANOSECONDS_A_TICK: u64 = 1000;
/// Track 1, at the time of its cluster, and a key frame.
const BLOCK_HEADER: [u8; 4] = [0x81, 0, 0, 0x80];

/// What comes before the first frame.
pub fn stream_header(format: PixelFormat, [width, height]: [u32; 2], usual_duration: Duration) -> Vec<u8> {
    let fourcc = match format {
        PixelFormat::I420(_) => b"I420",
        PixelFormat::Rgba => b"RGBA",
        _ => b"RBA\x40",
    };
    let video =
        [number(PIXEL_WIDTH, width.into()), number(PIXEL_HEIGHT, height.into()), element(UNCOMPRESSED_FOURCC, fourcc)];
    let track = [
        number(TRACK_NUMBER, 1),
        number(TRACK_TYPE, VIDEO_TRACK),
        // Matroska's default language is English.
        element(LANGUAGE, b"und"),
        element(CODEC_ID, b"V_UNCOMPRESSED"),
        number(DEFAULT_DURATION, usual_duration.as_nanos() as u64),
        element(VIDEO, &video.concat()),
    ];
    [
        element(EBML, &element(DOC_TYPE, b"matroska")),
        start(SEGMENT, UNKNOWN_LENGTH),
        element(INFO, &number(TIMESTAMP_SCALE, NANOSECONDS_A_TICK)),
        element(TRACKS, &element(TRACK_ENTRY, &track.concat())),
    ]
    .concat()
}

/// What comes before a frame of this many bytes. Each has a cluster to itself.
pub fn frame_header(time: Duration, bytes: usize) -> Vec<u8> {
    let block = start(SIMPLE_BLOCK, (BLOCK_HEADER.len() + bytes) as u64);
    let contents = [number(TIMESTAMP, time.as_micros() as u64), block, BLOCK_HEADER.into()].concat();
    [start(CLUSTER, (contents.len() + bytes) as u64), contents].concat()
}

/// An element's ID and length. The length always takes eight bytes, the first of which marks that size.
fn start(id: u32, length: u64) -> Vec<u8> {
    let id_bytes = &id.to_be_bytes()[id.leading_zeros() as usize / 8..];
    [id_bytes, &(length | 1 << 56).to_be_bytes()].concat()
}

fn element(id: u32, contents: &[u8]) -> Vec<u8> {
    [&start(id, contents.len() as u64), contents].concat()
}

fn number(id: u32, value: u64) -> Vec<u8> {
    element(id, &value.to_be_bytes())
}
