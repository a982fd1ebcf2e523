"""The layers for which PyTorch's converter writes operators that TensorFlow's does not."""

from collections.abc import Iterator

import litert
from convert_from_torch import convert

from tflite.storage import Network
from tflite.torch_layers import layers

NAMES = ["average_2d_without_padding", "max_3d", "strided_assignment", "scatter", "real_fourier"]


def networks() -> Iterator[Network]:
    for name in NAMES:
        file, x = convert(layers()[name])
        yield f"torch-{name}", file, [x], litert.run(file, [x])
