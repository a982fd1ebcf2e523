"""Videos as plain ffmpeg makes and reads them."""

import json
import subprocess

import numpy as np

EXACT = "bicubic+accurate_rnd+full_chroma_int+full_chroma_inp"
LOSSLESS = ["--encode", "-c:v libx264 -qp 0 -preset ultrafast"]


def smooth(seconds=0.4, rate=25, size="48x32", alpha="255"):
    """ffmpeg's options for an input of smooth frames that differ."""
    colours = f"geq=r=40+3*X:g=40+5*Y:b=128+90*sin(N/3):a='{alpha}'"
    return f"-f lavfi -i color=size={size}:rate={rate}:duration={seconds},format=gbrap,{colours}"


def ffmpeg(words, level="error"):
    done = subprocess.run(["ffmpeg", "-y", "-v", level, *words.split()], capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def probe(path, words):
    return json.loads(subprocess.check_output(["ffprobe", "-v", "quiet", "-of", "json", *words.split(), path]))


def streams(path, kind):
    return probe(path, f"-select_streams {kind} -show_streams")["streams"]


def video(path):
    return streams(path, "V")[0]


def duration(path):
    return float(probe(path, "-show_format")["format"]["duration"])


def frame_times(path, kind="V"):
    frames = probe(path, f"-select_streams {kind}:0 -show_entries frame=best_effort_timestamp_time")["frames"]
    return np.array([float(frame.get("best_effort_timestamp_time", "nan")) for frame in frames])


def sound_lead(path):
    """How long before the first frame the sound starts."""
    return frame_times(path)[0] - frame_times(path, "a")[0]


def sound(path):
    return np.frombuffer(ffmpeg(f"-i {path} -map 0:a:0 -ac 1 -ar 8000 -f f32le -"), "<f4")


def planes(path, pixel_format):
    return ffmpeg(f"-i {path} -map 0:V:0 -fps_mode passthrough -pix_fmt {pixel_format} -f rawvideo -")


def frames(path):
    """As [frame, y, x, RGBA] in 0..255, with the colours multiplied by alpha."""
    stream = video(path)
    decoder = "-c:v libvpx-vp9" if stream["codec_name"] == "vp9" else ""
    # Versions of ffmpeg differ in how they widen 8 bits, so those stay as they are.
    is_deep = any(depth in stream["pix_fmt"] for depth in ["p10", "p12", "p16", "48", "64"])
    name, kind, white = ("rgba64le", "<u2", 65535) if is_deep else ("rgba", "u1", 255)
    # Players put untagged chroma of limited range on the left, while older versions of ffmpeg centre all chroma.
    siting = stream.get("chroma_location", "center" if stream.get("color_range") == "pc" else "left")
    scale = f"scale=flags={EXACT}" + (":in_h_chr_pos=0" if siting.endswith("left") else "")
    raw = ffmpeg(f"{decoder} -i {path} -fps_mode passthrough -vf {scale} -pix_fmt {name} -f rawvideo -")
    rgba = np.frombuffer(raw, kind).reshape(-1, stream["height"], stream["width"], 4) / white
    return 255 * np.concatenate([rgba[..., :3] * rgba[..., 3:], rgba[..., 3:]], axis=3)


def mean_difference(ours, expected):
    ours, expected = frames(ours), frames(expected)
    assert ours.shape == expected.shape
    return np.abs(ours - expected).mean(axis=(0, 1, 2)).max()
