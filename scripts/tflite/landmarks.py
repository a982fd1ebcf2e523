"""MediaPipe's operators for crops around landmarks, with the results of its own kernels."""

from collections.abc import Iterator
from typing import Any

import litert
import numpy as np
from flatbuffers import flexbuffers

from tflite.control import Program, int32
from tflite.storage import Network

RANDOM = np.random.default_rng(7)
MAP, COUNT = [1, 9, 11, 5], 300


def custom_options(fields: dict[str, Any]) -> bytes:
    """MediaPipe reads a list only if it is a typed one."""
    builder = flexbuffers.Builder()
    with builder.Map():
        for name, value in fields.items():
            builder.Key(name)
            (builder.TypedVectorFromElements if isinstance(value, list) else builder.Add)(value)
    return bytes(builder.Finish())


def crops() -> Network:
    """MediaPipe's graph feeds one tensor, so that holds the map and then the landmarks."""
    p, size = Program(), int(np.prod(MAP))
    x = np.concatenate([RANDOM.uniform(-1, 1, size), RANDOM.uniform(1, 8, 3 * COUNT)]).astype(np.float32)
    whole = p.input("x", "float32", x.shape)

    def part(start: int, shape: list[int]) -> int:
        count = int(np.prod(shape))
        flat = p.apply("SLICE", whole, int32([start]), int32([count]), shape=[count])
        return p.apply("RESHAPE", flat, int32(shape), shape=shape)

    features, landmarks = part(0, MAP), part(size, [1, COUNT, 3])
    # The second crop reaches past the map.
    for subset, scale, angle in [([4, 9, 17, 2], 0.7, 0.0), ([0, 299, 31, 140, 258], 2.5, 0.6)]:
        sides = {"output_height": 5, "output_width": 6}
        fields: dict[str, Any] = {"left_rotation_idx": subset[0], "right_rotation_idx": 77, "subset_idxs": subset}
        fields |= {"scale_x": scale, "scale_y": 1.2 * scale, "target_rotation_radians": angle}
        packed = [custom_options(own) for own in (fields | sides, sides)]
        matrix = p.apply("Landmarks2TransformMatrix", landmarks, own=packed[0], shape=[1, 4, 4])
        p.gives(matrix, p.apply("TransformTensorBilinear", features, matrix, own=packed[1], shape=[1, 5, 6, 5]))
        p.gives(*(p.apply("TransformLandmarks", part(size, [1, 4, axes]), matrix) for axes in (2, 3)))
    for code in p.model.operatorCodes:
        code.version = 2 if code.customCode else code.version
    file = p.finish()
    return "landmarks", file, [x], litert.run_in_mediapipe(file, x)


def networks() -> Iterator[Network]:
    yield crops()
