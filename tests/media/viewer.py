"""Pictures as a viewer shows them."""

import io
import subprocess
from pathlib import Path

import numpy as np
from command import ASTRONAUT, PHOTOS
from PIL import Image, ImageCms, ImageOps


def p3_profile():
    return Image.open(PHOTOS / "p3.jpg").info["icc_profile"]


def astronaut(width=64, height=48):
    return Image.open(ASTRONAUT).resize((width, height))


def levels(path):
    return np.asarray(Image.open(path)).astype(np.float64)


def shown(path):
    """Upright sRGB that is multiplied by its alpha, and that alpha."""
    # Pillow turns a TIFF file wrongly if it can map it into memory.
    picture = ImageOps.exif_transpose(Image.open(io.BytesIO(Path(path).read_bytes())))
    if picture.mode.startswith("I;16"):
        picture = Image.fromarray((np.asarray(picture) / 257).round().astype(np.uint8))
    profile, picture = picture.info.get("icc_profile"), picture.convert("RGBA")
    if profile:
        picture = ImageCms.profileToProfile(picture, io.BytesIO(profile), ImageCms.createProfile("sRGB"))
    rgba = np.asarray(picture).astype(np.float64)
    return np.dstack([rgba[..., :3] * rgba[..., 3:] / 255, rgba[..., 3]])


def difference(ours, expected):
    ours, expected = shown(ours), shown(expected)
    assert ours.shape == expected.shape
    return np.abs(ours - expected)


def deep_levels(path):
    """RGBA in 16 bits, which Pillow does not read."""
    raw = subprocess.check_output(["ffmpeg", "-v", "error", "-i", path, "-pix_fmt", "rgba64le", "-f", "rawvideo", "-"])
    return np.frombuffer(raw, "<u2").astype(int)


def write_deep(path, rgba):
    size = f"{rgba.shape[1]}x{rgba.shape[0]}"
    command = ["ffmpeg", "-v", "error", "-f", "rawvideo", "-pix_fmt", "rgba64le", "-s", size, "-i", "-", path]
    subprocess.run(command, input=rgba.astype("<u2").tobytes(), check=True)
