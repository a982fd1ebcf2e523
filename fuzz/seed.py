#!/usr/bin/env python3
"""Writes the fuzzers' first inputs to fuzz/corpus: ONNX's node cases, and the project's own cases and shaders."""

import importlib
import json
import re
import sys
from pathlib import Path

import onnx
from onnx import numpy_helper

HERE = Path(__file__).parent
CASES = Path(onnx.__file__).parent / "backend/test/data/node"
TFLITE = HERE.parent / "tests/tflite"
MAX_BYTES = 4096


def model_seeds() -> dict[str, bytes]:
    """Each case with its later inputs as constants, as shapes need, and with all of them, for constant folding."""
    seeds = {case.parent.name: case.read_bytes() for case in (HERE.parent / "tests/cases").glob("*/model.onnx")}
    for case in sorted(CASES.glob("*/model.onnx")):
        for first in (0, 1):
            model = onnx.load(case)
            if len(model.graph.node) > 8 or not all(port.type.HasField("tensor_type") for port in model.graph.input):
                continue
            for index, port in list(enumerate(model.graph.input))[first:]:
                array = numpy_helper.to_array(onnx.load_tensor(case.parent / f"test_data_set_0/input_{index}.pb"))
                model.graph.initializer.append(numpy_helper.from_array(array, port.name))
            del model.graph.input[first:]
            seeds[f"{case.parent.name}_{first}"] = model.SerializeToString()
    return seeds


def tflite_seeds() -> dict[str, bytes]:
    """Each operator's cases, one to a file, and the project's other small files."""
    sys.path.append(str(HERE.parent))
    seeds: dict[str, bytes] = dict(importlib.import_module("scripts.fixtures.make_tflite").single_operators())
    seeds["described"] = (HERE.parent / "tests/data/described.tflite").read_bytes()
    return seeds | {f"{path.parent.name}-{path.stem}": path.read_bytes() for path in TFLITE.glob("**/*.tflite")}


def template_seeds() -> dict[str, bytes]:
    seeds = {}
    for path in sorted((HERE / "glsl").glob("**/*.*")):
        text = "#version 310 es\n#if A\n#extension B : enable\n#endif\n" + path.read_text()
        values = [f"{name}\0a\nb" for name in sorted(set(re.findall(r"<%(\w+)%>", text)))]
        seeds[path.name] = "\0".join([text, "0:12(3): error\n0(7) : error", *values]).encode()
    return seeds


def description_seeds() -> dict[str, bytes]:
    """Ultralytics' properties, or a folder's two files, with a zero byte between them."""
    ultralytics = [repr({0: "caf\x85", 1: "it's"}), "32", "[64, 96]", "(17, 3)", "False", "{'nms': None}", "pose"]
    sizes = {
        "size": {"shortest_edge": 224, "longest_edge": 400},
        "crop_size": 200,
        "do_center_crop": True,
        "crop_pct": 0.9,
    }
    colours = {"image_mean": [0.5, 0.4, 0.3], "image_std": 0.2, "rescale_factor": 0.004, "resample": 2}
    kind = {"image_processor_type": "ConvNextImageProcessor", "keep_aspect_ratio": True, "ensure_multiple_of": 14}
    timm = {"input_size": [3, 64, 64], "mean": [0, 0, 0], "std": [1, 1, 1], "crop_pct": 0.9, "crop_mode": "squash"}
    texts = {
        "ultralytics": ultralytics,
        "transformers": [json.dumps(sizes | colours | kind), json.dumps({"id2label": {"0": "a", "2": "b"}})],
        "timm": ["{}", json.dumps({"pretrained_cfg": timm, "label_names": ["a", "b"]})],
    }
    return {name: "\0".join(parts).encode() for name, parts in texts.items()}


MAKERS = {"model": model_seeds, "tflite": tflite_seeds, "template": template_seeds, "description": description_seeds}

for target, make_seeds in MAKERS.items():
    folder = HERE / "corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in make_seeds().items():
        if len(content) <= MAX_BYTES:
            (folder / name).write_bytes(content)
