"""Checks what the examples drew against onnxruntime. Usage: pictures.py photo|styled|split|embed|scene FILE."""

import sys

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.float32]
# Half the width of the window demo's handle, which covers both sides of the split.
HANDLE = 11


def pixels(picture: Image.Image) -> Pixels:
    return np.asarray(picture.convert("RGB"), dtype=np.float32)


def styled(picture: Image.Image) -> Pixels:
    session = onnxruntime.InferenceSession("examples/styles/wave.onnx")
    (output,) = session.run(None, {"image": pixels(picture).transpose(2, 0, 1)[None]})
    return np.asarray(output[0].transpose(1, 2, 0).clip(0, 255), dtype=np.float32)


def require(holds: bool | np.bool_, complaint: str) -> None:
    if not holds:
        sys.exit(f"error: {complaint}")


def require_equal(actual: Pixels, expected: Pixels, what: str) -> None:
    require(actual.shape == expected.shape, f"{what} has shape {actual.shape}, not {expected.shape}")
    error = np.abs(actual - expected).max()
    require(error <= 1, f"{what} is off by {error:.1f} levels")


def main(job: str, path: str) -> None:
    photo = Image.open("examples/photos/chelsea.png").convert("RGB").resize((192, 128))
    if job == "photo":
        photo.save(path)
        return
    drawn = pixels(Image.open(path))
    middle = drawn.shape[1] // 2
    left, right = np.s_[:, : middle - HANDLE], np.s_[:, middle + HANDLE :]
    if job == "styled":
        require_equal(drawn, styled(photo), "the styled photo")
    elif job == "split":
        require_equal(drawn[left], pixels(photo)[left], "the left of the split")
        require_equal(drawn[right], styled(photo)[right], "the right of the split")
    elif job == "embed":
        # The example decodes and scales its photo in its own way, so the two only look alike.
        astronaut = Image.open("examples/photos/astronaut.jpg").resize(drawn.shape[1::-1], Image.Resampling.BOX)
        likeness = np.corrcoef(drawn.ravel(), styled(astronaut).ravel())[0, 1]
        require(likeness > 0.98, f"the styled astronaut correlates by only {likeness:.3f}")
    elif job == "scene":
        sky = drawn[: drawn.shape[0] // 10]
        red, _, blue = sky[left].mean(axis=(0, 1))
        require(blue > red + 50, "there is no blue sky at the top left")
        smooth, painted = (np.median(np.abs(np.diff(sky[side], axis=1))) for side in (left, right))
        require(smooth == 0 and painted > 0, "the sky should be smooth on the left, and have strokes on the right")
    else:
        sys.exit(__doc__)
    print(f"{job}: as expected")


if __name__ == "__main__":
    main(*sys.argv[1:])
