"""Time glownet's predictor beside MediaPipe's Python package, from a frame in host memory to the results.

  cargo bench --bench predictor --no-run    prints the path of PREDICTOR
  python -m benches.mediapipe_tasks PREDICTOR --face BUNDLE PHOTO --hand BUNDLE PHOTO --selfie MODEL PHOTO

It needs glownet's Python package, and those of scripts/ci/requirements-mediapipe.txt. MediaPipe runs on the CPU, as it
does by default. Both libraries follow one face, hand or body through a video that goes to and fro between the photo and
a shifted copy. Both also give a face's blendshapes and matrix, and a body's mask. glownet is timed in Rust on RGBA
frames, and in Python on the RGB arrays that MediaPipe gets. Times are in milliseconds.

  frame  the median from a frame to its results, in the best of a few turns that the three take
  first  from opening the model to its first result, which for glownet includes compiling its shaders
  error  from MediaPipe's results for the photo held still: the mean distance of the points as a share of their
         diagonal, or the mean difference of the masks

The exit status is 1 if a result is wrong.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import glownet
import mediapipe
import numpy as np
from PIL import Image, ImageOps

from scripts.oracle.mediapipe_results import describe, open_task
from scripts.oracle.predictions import Json, point_error

# For each task, MediaPipe's kind, its options, and the largest error of a right result.
TASKS: dict[str, tuple[str, Json, float]] = {
    "face": ("face", {"num_faces": 1}, 0.01),
    "hand": ("hand", {"num_hands": 1}, 0.02),
    "pose": ("pose", {}, 0.02),
    "selfie": ("mask", {"output_category_mask": False}, 0.02),
}
SETTLING_FRAMES = 20


def measure_mediapipe(task: str, model: str, pictures: list[Path], runs: int) -> Json:
    kind, settings, _ = TASKS[task]
    frames = [np.array(Image.open(path)) for path in pictures]
    start = time.perf_counter()
    run = open_task(kind, model, True, **settings)
    video = [frames[0], *(frames[index % len(frames)] for index in range(runs)), *[frames[0]] * SETTLING_FRAMES]
    times = []
    for index, frame in enumerate(video):
        result = run(mediapipe.Image(mediapipe.ImageFormat.SRGB, frame), 33 * index)
        times.append((time.perf_counter() - start) * 1e3)
        start = time.perf_counter()
    found = describe(kind, result, str(pictures[0]), *frames[0].shape[1::-1])
    return found | {"first": times[0], "median": np.median(times[1 : 1 + runs])}


def measure_python(model: str, pictures: list[Path], runs: int) -> Json:
    frames = [np.array(Image.open(path)) for path in pictures]
    predictor = glownet.Predictor(model, max_objects=1, device=glownet.Device())
    video = [frames[0], *(frames[index % len(frames)] for index in range(runs)), *[frames[0]] * SETTLING_FRAMES]
    times, counts = [], []
    for index, frame in enumerate(video):
        start = time.perf_counter()
        found = predictor.track(frame, 0.033 * index)
        times.append((time.perf_counter() - start) * 1e3)
        counts.append(len(found.objects))
    return {
        "median": np.median(times[1 : 1 + runs]),
        "fewest_objects": min(counts),
        "objects": [{"points": each.points.tolist()} for each in found.objects],
        "mask": None if found.mask is None else found.mask.ravel(),
    }


def take_turn(predictor: str, task: str, model: str, pictures: list[Path], runs: int) -> list[Json]:
    """MediaPipe's measurements, and then glownet's in Rust and in Python."""
    theirs = measure_mediapipe(task, model, pictures, runs)
    command = [predictor, model, *map(str, pictures), "--max-objects=1", f"--runs={runs}"]
    rust = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return [theirs, rust, measure_python(model, pictures, runs)]


def error_of(ours: Json, theirs: Json, mask: Path) -> float:
    if "objects" not in theirs:
        return float(np.abs(np.load(mask).ravel() - ours["mask"]).mean())
    if ours["fewest_objects"] != 1:
        return np.inf
    return point_error(ours["objects"][0], theirs["objects"][0])


def write_frames(photo: str, size: str, folder: str) -> list[Path]:
    width, height = map(int, size.split("x"))
    frame = ImageOps.pad(Image.open(photo).convert("RGB"), (width, height), color="grey")
    paths = [Path(folder, "still.bmp"), Path(folder, "shifted.bmp")]
    frame.save(paths[0])
    frame.rotate(0, translate=(width // 200, 0)).save(paths[1])
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("predictor", help="the built benches/predictor.rs")
    for task in TASKS:
        parser.add_argument(f"--{task}", nargs=2, metavar=("MODEL", "PHOTO"))
    parser.add_argument("--sizes", nargs="+", default=["640x480", "1280x720"])
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--turns", type=int, default=3)
    args = parser.parse_args()
    print(
        "| Task | Frame size | MediaPipe | glownet in Rust | In Python | Ratio | First: MediaPipe | glownet | Error |"
    )
    is_right = True
    for task, (model, photo) in ((task, vars(args)[task]) for task in TASKS if vars(args)[task]):
        for size in args.sizes:
            with tempfile.TemporaryDirectory() as folder:
                pictures = write_frames(photo, size, folder)
                turns = [take_turn(args.predictor, task, model, pictures, args.runs) for _ in range(args.turns)]
                theirs, ours, python = turns[0]
                error = max(error_of(each, theirs, Path(f"{pictures[0]}.npy")) for each in (ours, python))
            is_right &= error <= TASKS[task][2]
            medians = np.min([[each["median"] for each in turn] for turn in turns], axis=0)
            frames = " | ".join(f"{figure:.2f}" for figure in [*medians, medians[2] / medians[0]])
            print(
                f"| {task} | {size} | {frames} | {theirs['first']:.0f} | {ours['first']:.0f} | {error:.4f} |",
                flush=True,
            )
    sys.exit(not is_right)


if __name__ == "__main__":
    main()
