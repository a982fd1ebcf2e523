"""Tiny models for the demo's tests: one of each kind that a visitor may bring, with answers that are plain to see."""

import shutil
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper, parser

from scripts.oracle.compare_models import EXAMPLES

ANY_SIZE = "float[1,3,h,w] x"
FIXED_SIZE = "float[1,3,32,32] x"
RED = "r = Slice (x, zero, one, one)"

CONSTANTS = {
    "zero": "int64[1] {0}",
    "one": "int64[1] {1}",
    "three": "int64[1] {3}",
    "unit": "float {1}",
    "half": "float {0.5}",
    "quarter": "float {0.25}",
    "steep": "float {40}",
    "white": "float {255}",
    "twice": "float[4] {1, 1, 2, 2}",
    "eightfold": "float[4] {1, 1, 8, 8}",
    "square": "int64[4] {1, 3, 128, 128}",
    "planes": "int64[4] {1, 3, 1, 1}",
    "rows": "int64[3] {1, -1, 4}",
}

# Each has its inputs, its outputs and its nodes.
MODELS = {
    # These stand in for the bundled styles.
    "starry": (ANY_SIZE, "float[] y", "y = Sub (white, x)"),
    "wave": (ANY_SIZE, "float[] y", "y = Mul (x, half)"),
    "scream": (ANY_SIZE, "float[] y", "y = Mul (x, quarter)"),
    # A class for each channel, of which the brightest wins.
    "classifier": (FIXED_SIZE, "float[] y", "p = GlobalAveragePool (x) f = Flatten (p) y = Softmax (f)"),
    "detector": (FIXED_SIZE, "float[] boxes, float[] scores", "boxes = Reshape (x, rows) scores = Sigmoid (boxes)"),
    # It finds what is red.
    "segmenter": (FIXED_SIZE, "float[] y", f"{RED} c = Sub (r, half) s = Mul (c, steep) y = Sigmoid (s)"),
    "depth": (FIXED_SIZE, "float[] y", f"{RED} y = Mul (r, steep)"),
    "class_map": (FIXED_SIZE, "float[] y", "y = Concat <axis = 1> (x, x)"),
    # Each works in one range only.
    "upscaler_unit": (ANY_SIZE, "float[] y", "c = Min (x, unit) y = Resize (c, , twice)"),
    "upscaler_bytes": (ANY_SIZE, "float[] y", "c = Max (x, steep) y = Resize (c, , twice)"),
    # No range makes a picture of this.
    "no_range": (ANY_SIZE, "float[] y", "a = Abs (x) b = Add (a, white) y = Mul (b, steep)"),
    "with_gains": (f"{ANY_SIZE}, float[3] gains", "float[] y", "g = Reshape (gains, planes) y = Mul (x, g)"),
    "fixed_size": (FIXED_SIZE, "float[] y", "y = Resize (x, , twice)"),
    "grey": ("float[1,1,h,w] x", "float[] y", "y = Relu (x)"),
    "eights": (
        ANY_SIZE,
        "float[] y",
        "p = MaxPool <kernel_shape = [8, 8], strides = [8, 8]> (x) u = Resize (p, , eightfold) "
        "c = Concat <axis = 1> (x, u) y = Slice (c, zero, three, one)",
    ),
    # It loads, and then fails at any size over 128.
    "picky": (ANY_SIZE, "float[] y", "y = Reshape (x, square)"),
}


def build(inputs: str, outputs: str, nodes: str) -> onnx.ModelProto:
    constants = " ".join(f"{name} = Constant <value = {value}> ()" for name, value in CONSTANTS.items())
    graph = f"demo ({inputs}) => ({outputs}) {{ {constants} {nodes} }}"
    return parser.parse_model(f'<ir_version: 8, opset_import: ["" : 13]> {graph}')


def yolo() -> onnx.ModelProto:
    """As Ultralytics exports a detector. It finds one box, whose score is the picture's mean red."""
    score = "m = ReduceMean <keepdims = 0> (r) s = Mul (first, m)"
    model = build(FIXED_SIZE, "float[1,5,21] y", f"{RED} {score} y = Concat <axis = 1> (boxes, s)")
    arrays = {"boxes": np.full((1, 4, 21), 16, "f4"), "first": np.eye(1, 21, dtype="f4")[None]}
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in arrays.items())
    names = "{0: '<img src=x>'}"
    metadata = {"author": "Ultralytics", "task": "detect", "names": names, "imgsz": "[32, 32]", "stride": "32"}
    onnx.helper.set_model_props(model, metadata)
    return model


def write_demo_models(folder: Path) -> None:
    folder.mkdir(parents=True)
    for name, parts in MODELS.items():
        onnx.save(build(*parts), folder / f"{name}.onnx")
    onnx.save(yolo(), folder / "yolo.onnx")

    split = build(ANY_SIZE, "float[] y", "y = Mul (x, gains)")
    split.graph.initializer.append(numpy_helper.from_array(np.full((3, 1, 1), 0.75, "f4"), "gains"))
    onnx.save(split, folder / "split.onnx", save_as_external_data=True, location="split.weights", size_threshold=0)

    shutil.copy(EXAMPLES.parent / "tests/tflite/network-int8/model.tflite", folder / "quantised.tflite")
