"""Checks that the window demo draws a predictor's results as `glownet predict` does.

Usage: window_predictor.py GLOWNET MEDIAPIPE DEMO... --frames 2 --screenshot FILE
"""

import sys
from pathlib import Path

import numpy as np
from against_onnxruntime import planes, run
from PIL import Image

# The handle of the split covers the window's left edge. The demo tracks, so the label above the face also has a number.
COMPARED = np.s_[..., 50:, 11:]


def main(glownet: str, mediapipe: str, *demo: str) -> None:
    screenshot = Path(demo[-1])
    photo, drawn = screenshot.with_name("astronaut.png"), screenshot.with_name("drawn.png")
    Image.open("examples/photos/astronaut.jpg").resize((256, 256)).save(photo)
    cases = [("face_detection_short_range", [], []), ("selfie_segmentation", ["--blur", "8"], ["--fragment"])]
    for name, flags, demo_flags in cases:
        model = f"{mediapipe}/{name}.tflite"
        run(glownet, "predict", model, photo, "--no-cache", "-o", drawn, *flags)
        run(*demo, "--size", "256x256", photo, "--predict", model, *flags, *demo_flags)
        plain, expected, shown = (planes(Image.open(path))[COMPARED] for path in (photo, drawn, screenshot))
        change, error = np.abs(expected - plain).mean(), np.abs(shown - expected).mean()
        assert error < change / 10, f"{name} changes the photo by {change:.2f} levels, but is off by {error:.2f}"
    print("predictors: as expected")


if __name__ == "__main__":
    main(*sys.argv[1:])
