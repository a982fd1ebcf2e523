//! Video. ffmpeg makes each source and reads each result, so these tests run in CI's step `video` only.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::{Desk, model};

/// Twelve smooth frames that differ, with no two sides alike.
const PICTURES: &str = "-f lavfi -i color=size=48x32:rate=30000/1001:duration=0.4,format=gbrp,\
                        geq=r=40+3*X:g=40+5*Y:b=30+15*N";
const SOUND: &str = "-f lavfi -i sine=duration=0.4";
const LOSSLESS: [&str; 2] = ["--encode", "-qp 0"];

#[track_caller]
fn tool(desk: &Desk, program: &str, words: &str) -> Vec<u8> {
    let mut command = Command::new(program);
    let output = command.args(["-v", "error"]).args(words.split_whitespace()).current_dir(desk.path(".")).output();
    let output = output.expect("this test needs ffmpeg and ffprobe");
    assert!(output.status.success(), "{program} {words}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[track_caller]
pub fn ffmpeg(desk: &Desk, words: &str) -> Vec<u8> {
    tool(desk, "ffmpeg", &format!("-y {words}"))
}

/// What ffprobe says of each stream of a kind, `v` or `a`.
#[track_caller]
fn streams(desk: &Desk, name: &str, kind: char, fields: &str) -> Value {
    let words = format!("-count_frames -select_streams {kind} -show_entries stream={fields} -of json {name}");
    serde_json::from_slice::<Value>(&tool(desk, "ffprobe", &words)).unwrap()["streams"].take()
}

#[track_caller]
fn frame_times(desk: &Desk, name: &str) -> Vec<f64> {
    let words = format!("-select_streams v -show_entries frame=pts_time -of default=nk=1:nw=1 {name}");
    String::from_utf8(tool(desk, "ffprobe", &words)).unwrap().lines().map(|time| time.parse().unwrap()).collect()
}

/// Compares every frame as a player shows it. Halving the chroma twice accounts for the bound.
#[track_caller]
fn assert_looks_the_same(desk: &Desk, ours: &str, source: &str) {
    let words = "-fps_mode passthrough -sws_flags bilinear+accurate_rnd+full_chroma_int -pix_fmt rgb24 -f rawvideo -";
    let [ours, expected] = [ours, source].map(|name| ffmpeg(desk, &format!("-i {name} {words}")));
    assert_eq!(ours.len(), expected.len(), "{source}");
    let mean = ours.iter().zip(&expected).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / ours.len() as f64;
    assert!(mean < 1.5, "{source} has changed by {mean:.2} levels");
}

#[track_caller]
fn unchanged(desk: &Desk, input: &str, output: &str, flags: &[&str]) -> String {
    desk.remarks(0, &[&["apply", &model("unchanged"), input, "-o", output], flags].concat())
}

#[test]
fn with_no_ffmpeg_it_says_how_to_get_one() {
    let desk = Desk::new();
    fs::write(desk.path("in.mp4"), "a video").unwrap();
    let output = desk.command(&["style", "in.mp4", "-o", "out.mp4"]).env("PATH", desk.path(".")).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.contains("apt-get install ffmpeg"), "{message}");
    assert_eq!(desk.files(), ["in.mp4"]);
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_styled_mp4_keeps_its_frames_its_rate_and_its_sound() {
    let desk = Desk::new();
    ffmpeg(&desk, &format!("{PICTURES} {SOUND} -pix_fmt yuv420p in.mp4"));
    assert!(desk.succeeds(&["style", "in.mp4", "-o", "out.mp4"]).contains("12 frames"));
    let fields = "codec_name,pix_fmt,width,height,nb_read_frames,r_frame_rate,avg_frame_rate,start_time,duration";
    for kind in ['v', 'a'] {
        assert_eq!(streams(&desk, "out.mp4", kind, fields), streams(&desk, "in.mp4", kind, fields));
    }
    let [ours, source] = ["out.mp4", "in.mp4"].map(|name| ffmpeg(&desk, &format!("-i {name} -f s16le -")));
    assert!(ours == source && !ours.is_empty(), "the sound has changed");
    assert_eq!(desk.files(), ["in.mp4", "out.mp4"]);
}

#[test]
#[ignore = "needs ffmpeg"]
fn videos_are_read_however_they_were_saved() {
    let desk = Desk::new();
    let ways = [
        ("plain.mp4", "-pix_fmt yuv420p"),
        ("hd.mp4", "-vf scale=out_color_matrix=bt709 -colorspace bt709 -pix_fmt yuv420p"),
        ("full.avi", "-c:v mjpeg -q:v 1 -pix_fmt yuvj420p"),
        ("deep.mkv", "-pix_fmt yuv422p10le"),
        ("rgb.mov", "-c:v png"),
        ("odd.webm", "-vf crop=47:31 -pix_fmt yuv420p"),
        ("wide_pixels.mp4", "-vf setsar=4/3 -pix_fmt yuv420p"),
    ];
    for (name, options) in ways {
        ffmpeg(&desk, &format!("{PICTURES} {options} {name}"));
        assert_eq!(unchanged(&desk, name, "out.mp4", &LOSSLESS), "");
        assert_looks_the_same(&desk, "out.mp4", name);
    }
    assert_eq!(streams(&desk, "out.mp4", 'v', "sample_aspect_ratio")[0]["sample_aspect_ratio"], "4:3");
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_phones_video_stays_upright_and_keeps_the_time_of_each_frame() {
    let desk = Desk::new();
    let uneven = "-vf settb=1/90000,setpts=N*3000+N*N*170 -fps_mode passthrough -enc_time_base 1/90000";
    ffmpeg(&desk, &format!("{PICTURES} {uneven} -pix_fmt yuv420p in.mp4"));
    // ffmpeg's versions set a rotation in different ways, so the matrix in the track's header is written here.
    let mut bytes = fs::read(desk.path("in.mp4")).unwrap();
    let matrix = bytes.windows(4).rposition(|name| name == b"tkhd").unwrap() + 44;
    let quarter_turn = [0, 1 << 16, 0, -1 << 16, 0].map(i32::to_be_bytes);
    bytes[matrix..][..20].copy_from_slice(quarter_turn.as_flattened());
    fs::write(desk.path("in.mp4"), bytes).unwrap();

    unchanged(&desk, "in.mp4", "out.mp4", &LOSSLESS);
    assert_eq!(streams(&desk, "out.mp4", 'v', "width")[0]["width"], 32);
    assert_looks_the_same(&desk, "out.mp4", "in.mp4");
    assert_eq!(frame_times(&desk, "out.mp4"), frame_times(&desk, "in.mp4"));
}

#[test]
#[ignore = "needs ffmpeg"]
fn recordings_that_were_joined_play_one_after_the_other() {
    let desk = Desk::new();
    let parts = ["48x32", "32x32"].map(|size| ffmpeg(&desk, &format!("{PICTURES} -s {size} -c:v libx264 -f mpegts -")));
    fs::write(desk.path("joined.ts"), parts.concat()).unwrap();
    unchanged(&desk, "joined.ts", "out.mp4", &[]);
    let frame_numbers = frame_times(&desk, "out.mp4").into_iter().map(|time| (time * 30000.0 / 1001.0).round() as u32);
    assert_eq!(frame_numbers.collect::<Vec<_>>(), (0..24).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs ffmpeg"]
fn every_sound_track_is_kept_in_step_and_encoded_anew_only_if_it_must_be() {
    let desk = Desk::new();
    let tracks = "-map 0 -map 1 -map 2 -c:a:0 pcm_s16le -c:a:1 alac";
    ffmpeg(&desk, &format!("-itsoffset 0.2 {PICTURES} {SOUND} {SOUND} {tracks} -fps_mode passthrough in.mkv"));
    assert!(unchanged(&desk, "in.mkv", "out.mp4", &[]).contains("pcm_s16le"));
    let sounds = streams(&desk, "out.mp4", 'a', "codec_name,start_time");
    assert_eq!([&sounds[0]["codec_name"], &sounds[1]["codec_name"]], ["aac", "alac"]);
    assert_eq!(sounds[1]["start_time"], "0.000000");
    assert_eq!(frame_times(&desk, "out.mp4"), frame_times(&desk, "in.mkv"));
}

#[test]
#[ignore = "needs ffmpeg"]
fn the_size_follows_max_side_and_the_models_scale_in_each_container() {
    let desk = Desk::new();
    ffmpeg(&desk, &format!("{PICTURES} -pix_fmt yuv420p in.mp4"));
    fs::rename(desk.path("in.mp4"), desk.path("-é: 100%d.mp4")).unwrap();
    for output in ["out.MOV", "out.mkv", "out.webm"] {
        let flags = ["-o", output, "--max-side", "24", "--value", "scales=1,1,3,3", "--", "-é: 100%d.mp4"];
        desk.succeeds(&[&["apply", &model("scaled_by")], &flags[..]].concat());
        let video = streams(&desk, output, 'v', "width,height,nb_read_frames")[0].take();
        assert!(video["width"] == 72 && video["height"] == 48 && video["nb_read_frames"] == "12", "{output}: {video}");
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_video_that_is_cut_short_gives_its_frames_and_a_warning() {
    let desk = Desk::new();
    ffmpeg(&desk, &format!("{PICTURES} -c:v ffv1 whole.mkv"));
    let whole = fs::read(desk.path("whole.mkv")).unwrap();
    fs::write(desk.path("cut.mkv"), &whole[..whole.len() * 2 / 3]).unwrap();
    assert!(unchanged(&desk, "cut.mkv", "out.mkv", &[]).contains("cut.mkv is damaged"));
    assert_eq!(frame_times(&desk, "out.mkv"), frame_times(&desk, "cut.mkv"));
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_bad_video_or_flag_is_named_and_the_old_output_stays() {
    let (desk, model) = (Desk::new(), model("unchanged"));
    ffmpeg(&desk, &format!("{PICTURES} -pix_fmt yuv420p in.mp4"));
    ffmpeg(&desk, &format!("{SOUND} sound.mp4"));
    fs::write(desk.path("empty.mp4"), "").unwrap();
    fs::write(desk.path("page.mp4"), "<!doctype html>").unwrap();
    fs::write(desk.path("out.mp4"), "old").unwrap();
    let cases: [(&[&str], &[&str]); 7] = [
        (&["missing.mp4"], &["missing.mp4"]),
        (&["empty.mp4"], &["empty.mp4", "is empty"]),
        (&["page.mp4"], &["page.mp4", "not a video"]),
        (&["sound.mp4"], &["sound.mp4", "no video"]),
        (&["out.mp4"], &["this is the input"]),
        (&["in.mp4", "--encode", "-c:v nonesuch"], &["out.mp4", "nonesuch"]),
        (&["in.mp4", "--paint", "cutout"], &["--backdrop"]),
    ];
    for (more, causes) in cases {
        desk.refuses(&[&["apply", &model, "-o", "out.mp4"], more].concat(), causes);
    }
    desk.refuses(&["apply", &model, "in.mp4", "-o", "out.png"], &["this is a video", ".mp4"]);
    assert_eq!(fs::read(desk.path("out.mp4")).unwrap(), b"old");
}
