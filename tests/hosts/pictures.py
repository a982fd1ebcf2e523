"""Checks what the examples drew against onnxruntime. Usage: pictures.py JOB FILE.

The jobs `photo` and `portrait` write an input, and `astronaut` writes one as raw RGBA. `styled`, `split`, `embed` and
`scene` check a result, as does `blurred FILE SEGMENTER.onnx`.
"""

import sys
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image, ImageFilter

Pixels = NDArray[np.float32]
# Half the width of the window demo's handle, which covers both sides of the split.
HANDLE = 11
# The deviation that the blur examples ask for.
BLUR = 12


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


def portrait() -> Image.Image:
    """At half its size, it fits the segmenter's 256x256 between two bars of 32 rows."""
    return Image.open("examples/photos/astronaut.jpg").convert("RGB").resize((512, 512)).crop((0, 0, 512, 384))


def check_blurred(drawn: Pixels, segmenter: str) -> None:
    photo = portrait()
    letterbox = np.pad(pixels(photo).reshape(192, 2, 256, 2, 3).mean(axis=(1, 3)), [(32, 32), (0, 0), (0, 0)])
    (output,) = onnxruntime.InferenceSession(segmenter).run(None, {"input": letterbox.transpose(2, 0, 1)[None] / 255})
    mask = np.asarray(Image.fromarray(output[0, 0, 32:-32]).resize(photo.size, Image.Resampling.BILINEAR))
    person = mask > 0.999
    require(person.mean() > 0.1 and (mask < 0.01).mean() > 0.3, "the mask should have a person and a background")
    require_equal(drawn[person], pixels(photo)[person], "the person")
    # glownet blurs a small copy and Pillow repeats a box, so each only comes near a Gaussian.
    background = pixels(photo.filter(ImageFilter.GaussianBlur(BLUR)))
    error = np.abs(drawn - background - mask[..., None] * (pixels(photo) - background)).mean()
    require(error < 1, f"the blurred photo is off by {error:.2f} levels on average")


def main(job: str, path: str, segmenter: str = "") -> None:
    photo = Image.open("examples/photos/chelsea.png").convert("RGB").resize((192, 128))
    if job in ("photo", "portrait"):
        (photo if job == "photo" else portrait()).save(path)
        return
    if job == "astronaut":
        Path(path).write_bytes(Image.open("examples/photos/astronaut.jpg").convert("RGBA").tobytes())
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
    elif job == "blurred":
        check_blurred(drawn, segmenter)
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
