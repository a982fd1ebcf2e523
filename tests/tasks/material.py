"""The models, pictures and commands that these tests share."""

import os
import subprocess
from pathlib import Path

from PIL import Image, ImageOps

from scripts.oracle import predictions

GLOWNET = os.environ["GLOWNET"]
TASKS = Path(os.environ["GLOWNET_TASKS"])
MEDIAPIPE = Path(os.environ["GLOWNET_MEDIAPIPE"])
ROOT = Path(__file__).parents[2]
ASTRONAUT = ROOT / "examples/photos/astronaut.jpg"
CAT = ROOT / "examples/photos/chelsea.png"
CELLS = ROOT / "tests/data/detectors/cells.onnx"


def predict(*arguments):
    return predictions.predict(GLOWNET, *arguments)


def refusal(*arguments):
    done = subprocess.run([GLOWNET, "predict", *arguments], capture_output=True, text=True, timeout=20)
    assert done.returncode == 1 and not done.stdout, done
    return done.stderr


def save_all(pictures, folder="pictures"):
    Path(folder).mkdir()
    paths = [Path(folder, f"{index:03}.png") for index in range(len(pictures))]
    for picture, path in zip(pictures, paths, strict=True):
        picture.save(path, compress_level=1)
    return paths


def changed(path):
    """The photo as it is, mirrored, turned, padded and shrunk, in the folder `pictures`."""
    photo = Image.open(path).convert("RGB")
    turned = [photo.rotate(25, Image.BICUBIC, expand=True), photo.rotate(-40, Image.BICUBIC)]
    return save_all(
        [photo, ImageOps.mirror(photo), *turned, ImageOps.expand(photo, (200, 20, 60, 90)), photo.reduce(2)]
    )


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", *arguments], check=True)


def as_video(folder="pictures"):
    """Without any loss, at 30 frames a second."""
    ffmpeg("-framerate", "30", "-i", f"{folder}/%03d.png", "-c:v", "ffv1", "-pix_fmt", "bgr0", f"{folder}.mkv")
    return f"{folder}.mkv"
