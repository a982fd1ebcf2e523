"""A case as a page can fetch it: model.onnx, case.json, and a file of raw elements for each tensor.

The model has that name in either format, since its content tells which.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from scripts.oracle.compare_models import EXAMPLES, STYLE, ZOO, Array, Feed, reference


def write_case(folder: Path, model: bytes, inputs: Sequence[Array], outputs: Sequence[Array], **facts: object) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.onnx").write_bytes(model)

    def save(kind: str, arrays: Sequence[Array]) -> list[dict[str, object]]:
        for index, array in enumerate(arrays):
            # The package hands float16 over in a Float32Array.
            (array.astype(np.float32) if array.dtype == np.float16 else array).tofile(folder / f"{kind}_{index}.bin")
        return [
            {"file": f"{kind}_{index}.bin", "type": array.dtype.name, "shape": array.shape}
            for index, array in enumerate(arrays)
        ]

    case = {"inputs": save("input", inputs), "outputs": save("output", outputs), **facts}
    (folder / "case.json").write_text(json.dumps(case))


def write_photo_case(folder: Path, path: Path, size: tuple[int, int] | None = None) -> Array:
    """The case that scripts/oracle/compare_models.py makes of a model that takes a picture. Returns its input."""
    feed = STYLE if path.resolve().parent == EXAMPLES / "styles" else ZOO.get(path.stem, Feed())
    image, outputs = reference(path, feed, size)
    write_case(folder, path.read_bytes(), [image], outputs)
    return image
