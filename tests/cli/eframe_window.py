"""Checks that the eframe example shows what `glownet predict` draws: a blurred background, and a hand over it.

Usage: eframe_window.py GLOWNET MEDIAPIPE PHOTO_OF_A_HAND FOLDER EXAMPLE...
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from against_onnxruntime import planes, run
from PIL import Image, ImageOps

SIZE = (640, 480)
REACH = 6


def main(glownet: str, mediapipe: str, hand_photo: str, folder: str, *example: str) -> None:
    photo, blurred, window = (Path(folder, f"{name}.png") for name in ["photo", "blurred", "window"])
    hands, selfie = f"{mediapipe}/hand.task", f"{mediapipe}/selfie_segmentation.tflite"
    ImageOps.pad(Image.open(hand_photo), SIZE, color="grey").save(photo)
    printed = subprocess.run([*example, hands, selfie, photo, window], check=True, stdout=subprocess.PIPE, text=True)
    video = Path(folder, "still.mkv")
    run("ffmpeg", "-loglevel", "error", "-y", "-loop", "1", "-i", photo, "-frames:v", "3", "-c:v", "ffv1", video)
    tracked = subprocess.check_output([glownet, "predict", hands, video, "--no-cache", "--json"])
    (hand,) = json.loads(tracked.splitlines()[-1])["objects"]
    assert printed.stdout == f"Hands: {hand['label']}\n", printed.stdout

    run(glownet, "predict", selfie, photo, "--no-cache", "--blur", "8", "-o", blurred)
    plain, soft, shown = (planes(Image.open(path).crop((0, 0, *SIZE)))[0] for path in (photo, blurred, window))
    is_blurred, off = np.abs(soft - plain) > 10, np.abs(shown - soft)
    assert is_blurred.mean() > 0.01 and np.median(off[is_blurred]) <= 1, "the background is not blurred"
    # The app's frames come at other times, and so are smoothed a little differently.
    is_marked = off.max(axis=0) > 60
    for x, y, _ in np.round(hand["points"]).astype(int):
        assert is_marked[y - REACH : y + REACH, x - REACH : x + REACH].any(), f"nothing is drawn at {x}, {y}"
    assert is_marked.mean() < 0.05, "more than a hand is drawn"
    print("eframe: as expected")


if __name__ == "__main__":
    main(*sys.argv[1:])
