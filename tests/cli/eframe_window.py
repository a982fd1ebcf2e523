"""Checks that the eframe example shows what `glownet predict` draws: a blurred background, and two hands over it.

Usage: eframe_window.py GLOWNET MEDIAPIPE PHOTO_OF_HANDS FOLDER EXAMPLE...
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
from against_onnxruntime import planes, run
from PIL import Image, ImageOps

SIZE = (640, 480)


def main(glownet: str, mediapipe: str, hands_photo: str, folder: str, *example: str) -> None:
    photo, blurred, marked, window = (Path(folder, f"{name}.png") for name in ["photo", "blurred", "marked", "window"])
    hands, selfie = f"{mediapipe}/hand.task", f"{mediapipe}/selfie_segmentation.tflite"
    ImageOps.pad(Image.open(hands_photo), SIZE, color="grey").save(photo)
    printed = subprocess.run([*example, hands, selfie, photo, window], check=True, stdout=subprocess.PIPE, text=True)
    assert "Left" in printed.stdout and "Right" in printed.stdout, printed.stdout

    run(glownet, "predict", selfie, photo, "--no-cache", "--blur", "8", "-o", blurred)
    run(glownet, "predict", hands, photo, "--no-cache", "-o", marked)
    plain, soft, lines, shown = (
        planes(Image.open(path).crop((0, 0, *SIZE))) for path in (photo, blurred, marked, window)
    )
    is_marked = np.broadcast_to(np.abs(lines - plain).max(axis=1) > 60, plain.shape)
    change, error = np.abs(soft - plain)[~is_marked].mean(), np.median(np.abs(shown - soft)[np.abs(soft - plain) > 10])
    assert change > 1 and error <= 1, f"the blur changes the photo by {change:.2f} levels, but is off by {error:.2f}"
    assert np.abs(shown - lines)[is_marked].mean() < np.abs(plain - lines)[is_marked].mean() / 2, "no hands are drawn"
    print("eframe: as expected")


if __name__ == "__main__":
    main(*sys.argv[1:])
