#!/usr/bin/env python3
"""Time `glownet style` on a video beside ffmpeg alone and the network alone, and watch its memory.

The exit status is 1 if the whole runs at less than 0.8 of the slower of the two, or if its memory grows.
It reads /proc, so it needs Linux. GPU memory is shown where nvidia-smi is on PATH.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

MODEL = Path(__file__).resolve().parent.parent / "examples/styles/starry.onnx"
RATE = 30
LEAST_SHARE = 0.8
# The source repeats a clip of this many frames, and ffmpeg alone is timed on at most so many.
CLIP_FRAMES = 150
FFMPEG_FRAMES = 1200
SECONDS_A_SAMPLE = 0.25
# Memory is flat if it grows by no more than this many MiB: a few frames in a queue, but not one for every hundred.
MOST_GROWTH = 16


@dataclass(frozen=True)
class Sample:
    """Memory in MiB."""

    glownet: float
    ffmpeg: float
    gpu: float | None


def ffmpeg(*arguments: str | int | Path) -> float:
    """Gives the seconds that it took."""
    start = time.monotonic()
    subprocess.run(["ffmpeg", "-nostdin", "-y", "-loglevel", "error", *map(str, arguments)], check=True)
    return time.monotonic() - start


def make_source(path: Path, size: str, frames: int) -> None:
    clip = path.with_name("clip.mp4")
    ffmpeg("-f", "lavfi", "-i", f"testsrc2=size={size}:rate={RATE}", "-frames:v", min(frames, CLIP_FRAMES), clip)
    sound = ["-f", "lavfi", "-t", str(frames / RATE), "-i", "sine"]
    ffmpeg("-stream_loop", (frames - 1) // CLIP_FRAMES, "-i", clip, *sound, "-c:v", "copy", "-frames:v", frames, path)


def count_frames(path: Path) -> int:
    entries = ["-select_streams", "v", "-show_entries", "stream=nb_frames", "-of", "csv=p=0"]
    return int(subprocess.check_output(["ffprobe", "-loglevel", "error", *entries, path], text=True).strip(",\n"))


def resident_memory(process: int) -> tuple[float, float]:
    """That of a process, and that of its children together."""
    own = children = 0.0
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            fields = dict(line.split(":", 1) for line in status.read_text().splitlines())
        except OSError:
            continue  # The process has ended.
        mebibytes = int(fields.get("VmRSS", "0").split()[0]) / 1024
        own += mebibytes if int(fields["Pid"]) == process else 0
        children += mebibytes if int(fields["PPid"]) == process else 0
    return own, children


def gpu_memory() -> float | None:
    if not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(float, subprocess.check_output(query, text=True).split()))


def watch(command: list[str]) -> tuple[float, list[Sample]]:
    """Gives the seconds that it took, and its memory along the way."""
    samples = []
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.returncode is None:
            try:
                process.wait(SECONDS_A_SAMPLE)
            except subprocess.TimeoutExpired:
                samples.append(Sample(*resident_memory(process.pid), gpu_memory()))
    if process.returncode != 0:
        sys.exit(f"error: glownet ended with status {process.returncode}")
    return time.monotonic() - start, samples


def report_memory(samples: list[Sample]) -> bool:
    """Compares the second fifth of the run, when the queues have filled, with the fourth. Says whether it is flat."""
    fifth = len(samples) // 5
    if fifth == 0:
        sys.exit("error: the run was too short to watch its memory; give more --frames")
    print(f"\n{'Memory, MiB':34}{'early':>9}{'late':>9}")
    is_flat = True
    for label, field in [("glownet", "glownet"), ("both ffmpegs", "ffmpeg"), ("GPU", "gpu")]:
        values = [getattr(sample, field) for sample in samples]
        if None not in values:
            early, late = (statistics.median(values[part * fifth : (part + 1) * fifth]) for part in (1, 3))
            print(f"{label:34}{early:9.0f}{late:9.0f}")
            is_flat &= late - early <= MOST_GROWTH or field == "ffmpeg"
    return is_flat


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("glownet", help="the built command")
    parser.add_argument("ffmpeg", nargs="?", type=Path, help="with ffprobe beside it; default: those on PATH")
    parser.add_argument("--frames", type=int, default=3000)
    parser.add_argument("--size", default="1280x720")
    parser.add_argument("--precision", choices=["f32", "f16", "fast"], default="f32")
    parser.add_argument("--encode", default="", help="ffmpeg's options, as in --encode='-preset veryfast'")
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    if args.ffmpeg:
        os.environ["PATH"] = f"{args.ffmpeg.absolute().parent}{os.pathsep}{os.environ['PATH']}"
    for program in ("ffmpeg", "ffprobe"):
        if not shutil.which(program):
            sys.exit(f"error: {program} was not found")
    width, height = args.size.split("x")
    glownet = [args.glownet, "--precision", args.precision]
    bench = [*glownet, "bench", str(MODEL), "--shape", f"1x3x{height}x{width}", "--json"]
    network = json.loads(subprocess.check_output(bench))

    with tempfile.TemporaryDirectory() as scratch:
        source, styled, again = (Path(scratch, f"{name}.mp4") for name in ("source", "styled", "again"))
        make_source(source, args.size, args.frames)
        frames = count_frames(source)
        style = [*glownet, "style", str(source), "-o", str(styled), "--model", str(MODEL), f"--encode={args.encode}"]
        seconds, samples = watch(style)
        if count_frames(styled) != frames:
            sys.exit(f"error: {frames} frames went in, and {count_frames(styled)} came out")
        # Brush strokes take longer to encode than the source does, so ffmpeg alone is given the styled frames.
        part = min(frames, FFMPEG_FRAMES)
        ffmpeg_rate = part / ffmpeg("-i", styled, "-frames:v", part, "-c:a", "copy", *args.encode.split(), again)

    network_rate, whole_rate = 1000 / network["resident_ms"], frames / seconds
    share = whole_rate / min(ffmpeg_rate, network_rate)
    print(f"{frames} frames of {args.size} in {args.precision}, {network['renderer']}, {os.cpu_count()} cores\n")
    print(f"{'':34}{'frames/s':>9}")
    print(f"{'ffmpeg alone, on the styled frames':34}{ffmpeg_rate:9.1f}")
    print(f"{'the network alone':34}{network_rate:9.1f}")
    print(f"{'the whole, with its start':34}{whole_rate:9.1f}   {share:.2f} of the slower")
    return 0 if report_memory(samples) and share >= LEAST_SHARE else 1


if __name__ == "__main__":
    sys.exit(main())
