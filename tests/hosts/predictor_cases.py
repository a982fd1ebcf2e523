"""Writes the models that the predictor's C and Java tests run, and what they must give: predictor_cases.py FOLDER.

The expected values come from NumPy. The files have the formats that cases.py describes.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

WIDTH, HEIGHT = 16, 8
# JNI's own form of UTF-8 differs from the standard one for a zero and for a character outside the first plane.
LABELS = ["nul\0inside", "\u732b \U0001f408", "plain"]


def model(
    path: Path, width: int, nodes: list[onnx.NodeProto], outputs: list[str], metadata: dict[str, str], **constants: Any
) -> None:
    """A model whose input is `picture`."""
    picture = helper.make_tensor_value_info("picture", TensorProto.FLOAT, [1, 3, HEIGHT, width])
    ports = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
    tensors = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, path.stem, [picture], ports, tensors)
    whole = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(whole, metadata)
    onnx.save(whole, path)


def hub_folder(folder: Path, width: int, nodes: list[onnx.NodeProto], output: str, labels: list[str]) -> None:
    folder.mkdir(exist_ok=True)
    model(folder / "model.onnx", width, nodes, [output], {})
    (folder / "config.json").write_text(json.dumps({"id2label": dict(enumerate(labels))}))
    preprocessor = {"size": {"height": HEIGHT, "width": width}, "do_normalize": False}
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessor))


def yolo(folder: Path, task: str, extras: list[list[float]], **metadata: str) -> None:
    """An end-to-end detector that finds the same two objects in any picture. Its prototypes are the picture itself."""
    boxes = [[1, 2, 7, 6], [9, 1, 14, 5]] if task != "obb" else [[5, 4, 4, 2], [11, 3, 3, 2]]
    rows = [[*boxes[0], 0.9, 1, *extras[0]], [*boxes[1], 0.6, 0, *extras[1]]]
    nodes = [
        helper.make_node("ReduceMean", ["picture"], ["mean"], keepdims=0),
        helper.make_node("Min", ["mean", "zero"], ["nothing"]),
        helper.make_node("Add", ["rows", "nothing"], ["table"]),
    ]
    if task == "segment":
        nodes.append(helper.make_node("Identity", ["picture"], ["prototypes"]))
    metadata |= {"task": task, "names": "{0: 'cat', 1: 'dog'}", "stride": "8", "imgsz": f"[{HEIGHT}, {WIDTH}]"}
    outputs = ["table", "prototypes"] if task == "segment" else ["table"]
    constants = {"rows": np.array([rows], np.float32), "zero": np.array(0, np.float32)}
    model(folder / f"{task}.onnx", WIDTH, nodes, outputs, metadata, **constants)


def scores(colours: NDArray[Any]) -> NDArray[Any]:
    powers = np.exp(colours.mean(axis=(0, 1)))
    return np.asarray(powers / powers.sum())


def main(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    # On the whole it has more red than green, and more green than blue, so the classes are ranked in their own order.
    rgb = (np.random.default_rng(7).random((HEIGHT, WIDTH, 3)) * [255, 180, 100]).astype(np.uint8)
    scene = Image.fromarray(rgb).convert("RGBA")
    scene.save(folder / "scene.png")
    (folder / "scene.u8").write_bytes(scene.tobytes())

    pooling = [
        helper.make_node("GlobalAveragePool", ["picture"], ["means"]),
        helper.make_node("Flatten", ["means"], ["logits"]),
    ]
    hub_folder(folder / "classifier", HEIGHT, pooling, "logits", LABELS)
    hub_folder(folder / "segmenter", WIDTH, [helper.make_node("Identity", ["picture"], ["logits"])], "logits", LABELS)
    model(
        folder / "brightest.onnx", WIDTH, [helper.make_node("ReduceMax", ["picture"], ["map"], axes=[1])], ["map"], {}
    )
    yolo(folder, "pose", [[2, 3, 0.8, 6, 5, 0.3], [10, 2, 0.7, 13, 4, 0.1]], kpt_shape="[2, 3]")
    yolo(folder, "obb", [[0.5], [-0.25]])
    yolo(folder, "segment", [[1, -1, 0], [0, 1, -1]])

    colours = rgb / 255
    mask = colours.max(axis=2, keepdims=True)
    expected = {
        "scores": scores(colours),
        "scores-of-middle": scores(colours[:, WIDTH // 4 : -WIDTH // 4]),
        "brightest": mask,
        "brightest-bytes": 255 * mask,
        "over-green": np.dstack([mask * colours + (1 - mask) * [0, 1, 0], np.ones_like(mask)]),
    }
    for name, values in expected.items():
        values.astype("<f4").tofile(folder / f"{name}.f32")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
