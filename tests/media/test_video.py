"""A video looks and sounds as it did, or is refused with the cause."""

import os
from pathlib import Path

import numpy as np
import pytest
from clips import (
    LOSSLESS,
    duration,
    ffmpeg,
    frame_times,
    frames,
    mean_difference,
    planes,
    probe,
    smooth,
    sound,
    sound_lead,
    streams,
    video,
)
from command import IDENTITY, VIDEO, affine, apply, enlarger, redness, refuses
from PIL import Image
from viewer import levels

COLOUR_TAGS = ["pix_fmt", "color_space", "color_range", "color_primaries", "color_transfer"]
SOUND = "-f lavfi -i sine=duration=0.4"


def colour_tags(path):
    stream = video(path)
    return [stream.get(name) for name in COLOUR_TAGS]


@pytest.mark.parametrize("result", ["out.mp4", "out.mkv"])
@pytest.mark.parametrize("name", ["late_video.ts", "late_sound.ts"])
def test_sound_stays_in_step(name, result):
    assert apply(VIDEO / name, result) == ""
    assert abs(sound_lead(VIDEO / name)) > 0.25
    assert sound_lead(result) == pytest.approx(sound_lead(VIDEO / name), abs=0.025)


@pytest.mark.parametrize("name", ["joined.ts", "clock_wraps.ts", "clock_jumps_on.ts", "clock_jumps_back.ts"])
def test_a_broken_clock_is_mended_as_by_plain_ffmpeg(name):
    assert apply(VIDEO / name, "out.mp4") == ""
    ffmpeg(f"-i {VIDEO / name} -fps_mode passthrough -enc_time_base:v 1/90000 -c:a copy plain.mp4")
    assert frame_times("out.mp4") == pytest.approx(frame_times("plain.mp4"), abs=0.002)
    assert frame_times("out.mp4", "a") == pytest.approx(frame_times("plain.mp4", "a"), abs=0.002)
    assert np.array_equal(sound("out.mp4"), sound("plain.mp4"))
    assert duration("out.mp4") < 4.1


@pytest.mark.parametrize("result", ["out.mp4", "out.mov", "out.webm"])
def test_a_track_that_cannot_be_decoded_is_left_out(result):
    assert "stream 2" in apply(VIDEO / "undecodable_track.mov", result)
    assert len(streams(result, "a")) == 1 and len(frame_times(result)) == 50


def test_a_bad_sound_packet_is_a_warning():
    assert "is damaged" in apply(VIDEO / "cut_at_a_sector.mpg", "out.mp4")
    assert len(frame_times("out.mp4")) == len(frame_times(VIDEO / "cut_at_a_sector.mpg"))
    assert len(sound("out.mp4")) > 3.8 * 8000


@pytest.mark.parametrize(
    ("name", "result", "channels"), [("surround.mkv", "a.webm", 6), ("mp3_at_8khz.avi", "a.mp4", 1)]
)
def test_sound_that_does_not_fit_is_encoded_anew(name, result, channels):
    assert "encoded anew" in apply(VIDEO / name, result)
    assert streams(result, "a")[0]["channels"] == channels
    assert len(sound(result)) == pytest.approx(len(sound(VIDEO / name)), abs=1200)


@pytest.mark.parametrize("codec", ["mpeg4", "mpeg2video"])
def test_codecs_with_a_coarse_clock(codec):
    apply(VIDEO / "late_sound.ts", "out.mp4", "--encode", f"-c:v {codec}")
    assert video("out.mp4")["codec_name"] == codec
    assert np.diff(frame_times("out.mp4")) == pytest.approx([0.04] * 49, abs=0.001)


def test_hdr_keeps_its_colour_space(backend):
    apply(VIDEO / "hlg.mp4", "out.mp4", backend)
    assert colour_tags("out.mp4") == colour_tags(VIDEO / "hlg.mp4")
    assert mean_difference("out.mp4", VIDEO / "hlg.mp4") < 4


@pytest.mark.parametrize("matrix", ["bt709", "bt2020nc"])
def test_each_of_10_bits_is_kept(matrix, backend):
    ramp = "color=size=512x16:duration=0.08,format=yuv420p10le,geq=lum=300+X:cb=480+Y:cr=540"
    ffmpeg(f"-f lavfi -i {ramp} -vf setparams=colorspace={matrix}:range=tv -c:v ffv1 in.mkv")
    apply("in.mkv", "out.mkv", "--encode", "-c:v ffv1", backend)
    ours, expected = (np.frombuffer(planes(name, "yuv420p10le"), "<u2").astype(int) for name in ["out.mkv", "in.mkv"])
    assert colour_tags("out.mkv") == colour_tags("in.mkv")
    assert np.abs(ours - expected).max() <= 1


@pytest.mark.parametrize("result", ["out.mov", "out.webm", "out.mkv"])
def test_alpha_goes_in_and_out(result, backend):
    apply(VIDEO / "alpha.mov", result, backend)
    assert frames(VIDEO / "alpha.mov")[..., 3].min() < 200
    assert mean_difference(result, VIDEO / "alpha.mov") < 2
    apply(result, "again.mov")
    assert mean_difference("again.mov", result) < 2


def test_alpha_is_not_dropped_without_a_word():
    source = VIDEO / "alpha.mov"
    refuses("apply", IDENTITY, source, "-o", "out.mp4", saying=["transparent", ".webm"])
    refuses("apply", IDENTITY, source, "-o", "out.mov", "--encode", "-c:v libx264", saying=["no alpha"])
    apply(source, "out.mov", "--encode", "-c:v qtrle")
    assert mean_difference("out.mov", source) < 1
    ffmpeg(f"""{smooth(alpha="255*lt(N,5)")} -c:v png fades.mov""")
    refuses("apply", IDENTITY, "fades.mov", "-o", "out.mp4", saying=["transparent"])


def test_a_shrunk_transparent_video_gets_no_dark_rim():
    ffmpeg(f"-i {VIDEO / '../photos/sprite.png'} -c:v png in.mov")
    apply("in.mov", "out/", "--max-side", "14")
    result = levels("out/000001.png")
    assert result[result[..., 3] > 30][:, :3].min() >= 245


@pytest.mark.parametrize("result", ["out.mov", "out.webm"])
def test_a_cutout_is_a_transparent_video(result, backend):
    ffmpeg(f"{smooth()} -pix_fmt yuv420p in.mp4")
    apply("in.mp4", result, "--paint", "cutout", backend, model=redness())
    assert np.abs(frames(result)[..., 3] - frames("in.mp4")[..., 0]).mean() < 2


def test_a_virtual_background(backend):
    ffmpeg(f"{smooth()} -pix_fmt yuv420p in.mp4")
    Image.new("RGB", (10, 30), (30, 200, 90)).save("behind.png")
    apply("in.mp4", "out.mp4", "--backdrop", "behind.png", *LOSSLESS, backend, model=redness())
    source = frames("in.mp4")
    mask = source[..., :1] / 255
    assert np.abs(frames("out.mp4") - (mask * source + (1 - mask) * [30, 200, 90, 255])).mean() < 1.5


@pytest.mark.parametrize("result", ["out.mkv", "out.mp4", "out.mov", "out.webm"])
@pytest.mark.parametrize(("source", "subtitles"), [("in.mkv", "ass"), ("in.mp4", "mov_text")])
def test_subtitles_chapters_and_tags_are_copied(source, subtitles, result):
    Path("words.srt").write_text("1\n00:00:00,100 --> 00:00:00,300\nGrüße\n")
    Path("tags.txt").write_text(";FFMETADATA1\ntitle=Holiday\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=4\ntitle=Beach\n")
    inputs = f"{smooth()} {SOUND} -i words.srt -i tags.txt -map 0 -map 1 -map 2 -map_metadata 3 -map_chapters 3"
    ffmpeg(f"{inputs} -metadata:s language=ita -pix_fmt yuv420p -c:a aac -c:s {subtitles} {source}")
    apply(source, result)
    report = probe(result, "-show_format -show_chapters")
    assert report["format"]["tags"]["title"] == "Holiday"
    assert [chapter["tags"]["title"] for chapter in report["chapters"]] == ["Beach"]
    assert "Grüße" in ffmpeg(f"-i {result} -f srt -").decode()
    assert [streams(result, kind)[0]["tags"]["language"] for kind in "vas"] == ["ita"] * 3


def test_a_phones_tags_a_cover_and_fonts_are_copied():
    Image.new("RGB", (8, 8)).save("cover.jpg")
    ffmpeg(f"{smooth()} -i cover.jpg -map 0 -map 1 -pix_fmt yuv420p -c:v:1 copy -disposition:1 attached_pic in.mp4")
    apply("in.mp4", "out.mp4", *LOSSLESS)
    assert [stream["codec_name"] for stream in streams("out.mp4", "v")] == ["h264", "mjpeg"]
    tags = "-metadata com.apple.quicktime.model=iPhone -metadata creation_time=2020-02-03T04:05:06Z"
    ffmpeg(f"{smooth()} -pix_fmt yuv420p {tags} -movflags use_metadata_tags in.mov")
    apply("in.mov", "out.mov")
    tags = probe("out.mov", "-show_format")["format"]["tags"]
    assert tags["com.apple.quicktime.model"] == "iPhone" and tags["creation_time"].startswith("2020-02-03")
    ffmpeg(f"{smooth()} -pix_fmt yuv420p -attach cover.jpg -metadata:s:t mimetype=font/ttf in.mkv")
    apply("in.mkv", "out.mkv")
    assert len(streams("out.mkv", "t")) == 1
    assert "left out" in apply("in.mkv", "out.webm")


@pytest.mark.parametrize("result", ["out.mp4", "out.webm"])
def test_a_long_last_frame_lasts(result):
    apply(VIDEO / "long_last_frame.gif", result)
    assert duration(result) == pytest.approx(5.9, abs=0.011)


def test_interlaced_video_has_no_combs():
    assert "interlaced" in apply(VIDEO / "interlaced.mpg", "out.mp4", *LOSSLESS)
    ffmpeg(f"-i {VIDEO / 'interlaced.mpg'} -vf bwdif -qp 0 plain.mp4")
    assert video("out.mp4")["field_order"] == "progressive"
    assert frame_times("out.mp4") == pytest.approx(frame_times("plain.mp4"), abs=0.001)
    assert combing("out.mp4") < 1.1 * combing("plain.mp4") < 0.7 * combing(VIDEO / "interlaced.mpg")


def combing(path):
    luma = frames(path) @ [0.299, 0.587, 0.114, 0]
    return np.square(np.diff(luma, 2, axis=1)).mean()


def bar_centre(path):
    """Where the middle of a bar of another U lies, in pixels. A chroma sample lies on the first of its two."""
    stream = video(path)
    assert stream["chroma_location"] == "left"
    width, height = stream["width"], stream["height"]
    row = np.frombuffer(planes(path, "yuv420p"), np.uint8)[width * height :][: width // 2].astype(float)
    return np.average(2 * np.arange(width // 2) + 0.5, weights=row[0] - row)


@pytest.mark.parametrize("flags", [[], ["--tile", "32"]])
def test_colour_stays_on_its_edge(flags, backend):
    apply(VIDEO / "colour_edge.mp4", "out.mp4", *LOSSLESS, backend, *flags, model=enlarger(4))
    assert bar_centre("out.mp4") == pytest.approx(4 * bar_centre(VIDEO / "colour_edge.mp4"), abs=0.3)


def test_it_does_so_by_way_of_rgb_too():
    ffmpeg(f"-i {VIDEO / 'colour_edge.mp4'} -vf setparams=colorspace=bt2020nc -qp 0 in.mp4")
    apply("in.mp4", "out.mp4", *LOSSLESS, model=enlarger(4))
    assert bar_centre("out.mp4") == pytest.approx(4 * bar_centre("in.mp4"), abs=0.5)


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuv420p10le"])
def test_a_users_filter_keeps_the_colour_tags(pixel_format):
    tags = "setparams=colorspace=bt709:range=tv:color_primaries=bt709:color_trc=bt709"
    ffmpeg(f"{smooth()} -vf scale=out_color_matrix=bt709,format={pixel_format},{tags} -qp 0 in.mp4")
    apply("in.mp4", "out.mp4", "--encode", "-vf vflip -qp 0")
    assert colour_tags("out.mp4") == colour_tags("in.mp4")
    assert np.abs(frames("out.mp4")[:, ::-1] - frames("in.mp4")).mean() < 1


def test_a_video_becomes_a_folder_of_pictures():
    ffmpeg(f"{smooth()} -pix_fmt yuv444p in.mp4")
    apply("in.mp4", "frames")
    names = sorted(os.listdir("frames"))
    assert names == [f"{number:06}.png" for number in range(1, 11)]
    assert np.abs(np.stack([levels(f"frames/{name}") for name in names]) - frames("in.mp4")[..., :3]).max() <= 1
    refuses("apply", IDENTITY, "in.mp4", "-o", "frames", saying=["000001.png and 9 more", "--overwrite"])
    os.remove("frames/000007.png")
    Path("frames/000001.png").write_text("kept")
    apply("in.mp4", "frames", "--skip-existing")
    assert sorted(os.listdir("frames")) == names and Path("frames/000001.png").read_text() == "kept"


def test_its_pictures_have_square_pixels_and_its_colour_space():
    ffmpeg(f"{smooth(0.04)} -vf setsar=2 -pix_fmt yuv420p in.mp4")
    apply("in.mp4", "wide/", "--format", "jpg")
    assert Image.open("wide/000001.jpg").size == (96, 32)
    apply(VIDEO / "hlg.mp4", "hdr/")
    assert b"cicp" in Image.open("hdr/000001.png").info["icc_profile"]
    apply(VIDEO / "long_last_frame.gif", "animation/")
    assert len(os.listdir("animation")) == 10


def test_a_range_that_does_not_fit_shows_after_a_black_start():
    ffmpeg(f"{smooth()} -vf fade=in:5:2 -pix_fmt yuv420p in.mp4")
    refuses("apply", affine(255, 0), "in.mp4", "-o", "out.mp4", saying=["largely clipped", "--output-range"])
