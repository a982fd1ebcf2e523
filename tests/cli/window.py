"""Checks that the window demo plays a video through a model with the flags of `glownet apply`.

Usage: window.py DEMO... --frames 2 --screenshot FILE
"""

import sys
from pathlib import Path

import numpy as np
from against_onnxruntime import planes, require_within, run
from PIL import Image

MODELS = Path(__file__).resolve().parent.parent / "data/cli/models"
FIRST, SECOND = np.array([40, 90, 20]), np.array([153, 60, 200])


def main(*demo: str) -> None:
    screenshot = Path(demo[-1])
    video = screenshot.with_name("video.mkv")
    for index, colour in enumerate([FIRST, SECOND, FIRST]):
        Image.new("RGB", (96, 64), tuple(colour.tolist())).save(video.with_name(f"frame{index}.png"))
    run("ffmpeg", "-v", "error", "-i", video.with_name("frame%d.png"), "-c:v", "png", video)

    mask = SECOND[0] / 255
    cases = [
        ("running_total", ["--carry", "total=before"], FIRST + SECOND),
        (
            "redness_8x8",
            ["--fit", "contain", "--backdrop", "00ff00"],
            mask * SECOND + (1 - mask) * np.array([0, 255, 0]),
        ),
    ]
    for model, flags, result in cases:
        run(*demo, "--size", "96x64", "--full-resolution", video, "--model", MODELS / f"{model}.onnx", *flags)
        shown = planes(Image.open(screenshot))[0]
        # Each frame has been rounded to I420 and back, and the total holds two.
        require_within(2, shown[:, 32, 16], SECOND, f"the video beside {model}")
        require_within(4, shown[:, 32, 80], result, f"the result of {model}")
    print("video: as expected")


if __name__ == "__main__":
    main(*sys.argv[1:])
