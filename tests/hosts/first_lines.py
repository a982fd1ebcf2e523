"""The manual's first lines of Python, in an environment that has nothing but glownet and numpy.

Usage: first_lines.py CHECKOUT FACE_BUNDLE
"""

import sys
from pathlib import Path

import glownet
import numpy as np


def main(checkout: str, face_bundle: str) -> None:
    photo, models = Path(checkout, "examples/photos/astronaut.jpg"), Path(checkout, "tests/data/cli/models")
    assert not Path(glownet.__file__).is_relative_to(checkout), glownet.__file__

    (face,) = glownet.Predictor(face_bundle).predict(photo).objects
    # The tip of her nose.
    assert np.abs(face.points[1, :2] - [224, 131]).max() < 5, face.points[1]
    large = glownet.Processor(models / "scaled_by.onnx", values={"scales": [1, 1, 2, 2]}).apply(photo)
    assert np.array_equal(large[::2, ::2], glownet.read_picture(photo))
    array = np.linspace(-1, 1, 48, dtype=np.float32).reshape(1, 3, 4, 4)
    (output,) = glownet.InferenceSession(models / "unchanged.onnx").run(None, {"x": array})
    assert np.array_equal(output, np.maximum(array, 0))
    print("Python: as expected")


if __name__ == "__main__":
    main(*sys.argv[1:])
