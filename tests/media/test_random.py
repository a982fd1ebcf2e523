"""Through an identity model, a file looks and sounds as it did."""

import os
from random import Random

import numpy as np
import pytest
from clips import duration, ffmpeg, frame_times, mean_difference, smooth, sound, streams, video
from command import apply
from PIL import Image
from viewer import astronaut, difference, p3_profile

SEEDS = range(*map(int, os.environ.get("GLOWNET_MEDIA_SEEDS", "0..16").split("..")))

MODES = {
    "png": ["1", "L", "LA", "P", "RGB", "RGBA", "I;16"],
    "jpg": ["L", "RGB"],
    "webp": ["RGB", "RGBA"],
    "bmp": ["L", "P", "RGB"],
    "tif": ["1", "L", "RGB", "RGBA", "I;16"],
    "gif": ["P"],
}
H264 = ("libx264", ["yuv420p", "yuv420p", "yuvj420p", "yuv422p", "yuv444p", "yuv420p10le", "yuv422p10le"])
HEVC = ("libx265 -x265-params log-level=error", ["yuv420p", "yuv420p10le"])
MPEG2, MPEG4 = ("mpeg2video", ["yuv420p", "yuv422p"]), ("mpeg4", ["yuv420p"])
VP9 = ("libvpx-vp9", ["yuv420p", "yuv420p10le", "yuva420p"])
# Each container's video codecs with their pixel formats, and its sound codecs.
CONTAINERS = {
    "mp4": ([H264, HEVC, MPEG4], ["aac", "ac3"]),
    "mov": ([H264, ("prores_ks", ["yuv422p10le", "yuva444p10le"]), ("png", ["rgb24", "rgba"])], ["aac", "pcm_s16le"]),
    "mkv": ([H264, HEVC, VP9, ("ffv1", ["gray", "yuv411p", "yuv444p12le", "bgra"])], ["flac", "libvorbis", "ac3"]),
    "webm": ([VP9, ("libvpx", ["yuv420p"])], ["libopus", "libvorbis"]),
    "ts": ([H264, HEVC, MPEG2], ["aac", "mp2", "ac3"]),
    "mpg": ([MPEG2], ["mp2"]),
    "avi": ([MPEG4, ("mjpeg", ["yuvj420p", "yuvj422p"])], ["pcm_s16le", "libmp3lame"]),
}
LOSSLESS = {"mp4": "-qp 0", "mov": "-qp 0", "mkv": "-c:v ffv1", "webm": "-lossless 1"}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_picture(seed):
    random = Random(seed)
    extension = random.choice(list(MODES))
    mode, photo = random.choice(MODES[extension]), astronaut(random.randint(1, 90), random.randint(1, 90))
    if mode.endswith("A"):
        photo.putalpha(Image.linear_gradient("L").resize(photo.size))
    if mode == "I;16":
        photo = Image.fromarray(np.asarray(photo.convert("L")).astype(np.uint16) * 255)
    options = {}
    if extension in ["png", "jpg", "webp", "tif"] and mode.startswith("RGB"):
        options["exif"] = Image.Exif()
        options["exif"][274] = random.randint(1, 8)
        options["icc_profile"] = random.choice([None, p3_profile()])
    source, result = f"in.{extension}", f"out.{random.choice(['png', 'webp', 'tif', 'bmp'])}"
    if mode.endswith("A") and result == "out.bmp":
        result = "out.png"
    photo.convert(mode).save(source, **options)

    assert apply(source, result, "--backend", random.choice(["compute", "fragment"])) == ""
    # Two decoders of a lossy format differ in how they interpolate chroma, and two colour engines in how they round.
    if extension in ["jpg", "webp"] or (result == "out.bmp" and options.get("icc_profile")):
        assert difference(result, source).mean() < 1
    else:
        assert difference(result, source).max() == 0


@pytest.mark.parametrize("seed", SEEDS)
def test_a_clip(seed):
    random = Random(seed)
    container = random.choice(list(CONTAINERS))
    (codec, pixel_formats), sound_codec = map(random.choice, CONTAINERS[container])
    pixel_format, rate = random.choice(pixel_formats), random.choice(["24000/1001", "25", "30000/1001", "50", "60"])
    has_alpha = pixel_format in ["yuva420p", "yuva444p10le", "rgba", "bgra"]
    # AVI has no times, but only a rate.
    delays = [0 if container == "avi" else random.choice([0, 0, 0.2, 0.33]) for _ in range(2)]
    start = 0 if container == "avi" else random.choice([0, 0, 7.5, 5000] if container in ["ts", "mkv"] else [0, 1.5])
    picture = smooth(0.6, rate, random.choice(["64x36", "66x40", "64x42"]), "55+3*X" if has_alpha else "255")
    tone = f"-f lavfi -i aevalsrc=0.5*sin(3000*t)*gt(t\\,0.3):d=0.7:s={random.choice([32000, 44100, 48000])}"
    tracks = f"-c:v {codec} -pix_fmt {pixel_format} -c:a {sound_codec} -ac {random.choice([1, 2])}"
    if pixel_format.startswith("yuv") and "j" not in pixel_format and container != "avi":
        scaler, tag = random.choice([("bt601", "smpte170m"), ("bt709", "bt709"), ("bt2020", "bt2020nc")])
        tracks += f" -vf scale=out_color_matrix={scaler},setparams=colorspace={tag}" if codec != "libvpx" else ""
    source, kind = f"in.{container}", random.choice(["mov", "mkv", "webm"] + ["mp4"] * (not has_alpha))
    inputs = f"-itsoffset {delays[0]} {picture} -itsoffset {delays[1]} {tone}"
    ffmpeg(f"{inputs} {tracks} -fps_mode passthrough -output_ts_offset {start} {source}")

    result, encode = f"out.{kind}", "-c:v png" if has_alpha and kind == "mov" else LOSSLESS[kind]
    apply(source, result, "--encode", encode, "--backend", random.choice(["compute", "fragment"]))
    ffmpeg(f"-i {source} -fps_mode passthrough -enc_time_base:v 1/60000 -c:v ffv1 -c:a pcm_f32le plain.nut")

    assert mean_difference(result, source) < 1.5
    if "p1" in video(source)["pix_fmt"] and not has_alpha:
        assert "p1" in video(result)["pix_fmt"]
    ours, plain = frame_times(result), frame_times("plain.nut")
    assert ours - ours[0] == pytest.approx(plain - plain[0], abs=0.0015)
    assert onset(result) - ours[0] == pytest.approx(onset("plain.nut") - plain[0], abs=0.03)
    assert streams(result, "a")[0]["channels"] == streams(source, "a")[0]["channels"]
    assert np.linalg.norm(sound(result)) == pytest.approx(np.linalg.norm(sound(source)), rel=0.06)
    assert duration(result) == pytest.approx(duration("plain.nut"), abs=0.4)


def onset(path):
    """When the tone begins, on the file's clock."""
    return frame_times(path, "a")[0] + np.argmax(np.abs(sound(path)) > 0.1) / 8000
