#!/usr/bin/env python3
"""Time glownet beside LiteRT's OpenGL ES delegate, as MediaPipe 0.10.14 ships it, on the same .tflite files.

  pip install --no-deps --target SITE mediapipe==0.10.14 'protobuf<5' && : > SITE/mediapipe/__init__.py
  PYTHONPATH=SITE litert_gl.py GLOWNET MODEL.tflite... [--runs N] [--modes f32,f16]

The wheel's own models are under SITE/mediapipe/modules. Each must take one square picture. Times are in milliseconds.

LiteRT's `host` is the median from a picture to floats, and `bare` is the same pipeline with no network in it. So
`host - bare` is the least that its network can have cost, and `ratio` is glownet's `resident` time over that.
`first` is the time to a first result, with the driver's shader cache off and glownet's too.
`error` is the relative L2 distance of the first output from LiteRT's CPU path.
"""

import argparse
import importlib
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Set before MediaPipe loads the driver, unless the caller has set them.
DRIVER_SETTINGS = {"EGL_PLATFORM": "surfaceless", "__GL_SHADER_DISK_CACHE": "0", "MESA_SHADER_CACHE_DISABLE": "true"}
# Importing these registers the options that the graphs below name.
CALCULATORS = ("image.image_clone", "tensor.image_to_tensor", "tensor.inference")

GL = "gpu { use_advanced_gpu_api: true api: OPENGL allow_precision_loss: %s }"
DELEGATES = {"f32": GL % "false", "f16": GL % "true", "cpu": "xnnpack {}"}
# What glownet calls the same.
PRECISIONS = {"f32": "f32", "f16": "fast"}
PIPELINE = """input_stream: "image" output_stream: "out"
node { calculator: "ImageCloneCalculator" input_stream: "image" output_stream: "texture"
  options { [mediapipe.ImageCloneCalculatorOptions.ext] { output_on_gpu: true } } }
node { calculator: "ImageToTensorCalculator" input_stream: "IMAGE:texture" output_stream: "TENSORS:x"
  options { [mediapipe.ImageToTensorCalculatorOptions.ext] {
    output_tensor_width: %(side)d output_tensor_height: %(side)d output_tensor_float_range { min: 0 max: 1 } } } }
node { calculator: "TensorsToFloatsCalculator" input_stream: "TENSORS:%(result)s" output_stream: "FLOATS:out" }"""
NETWORK = """
node { calculator: "TfLiteCustomOpResolverCalculator" output_side_packet: "OP_RESOLVER:resolver" }
node { calculator: "InferenceCalculator" input_side_packet: "OP_RESOLVER:resolver"
  input_stream: "TENSORS:x" output_stream: "TENSORS:y"
  options { [mediapipe.InferenceCalculatorOptions.ext] { model_path: "%(model)s" delegate { %(delegate)s } } } }"""


@dataclass(frozen=True)
class Measurement:
    median_ms: float
    first_ms: float
    output: NDArray[np.float64]


def bare_graph(side: int) -> str:
    return PIPELINE % {"side": side, "result": "x"}


def network_graph(side: int, model: Path, mode: str) -> str:
    return PIPELINE % {"side": side, "result": "y"} + NETWORK % {"model": model, "delegate": DELEGATES[mode]}


def ramps(side: int) -> NDArray[np.uint8]:
    """An opaque RGBA picture, with a diagonal ramp of another slope in each colour."""
    diagonal = np.add.outer(np.arange(side), np.arange(side))
    colours = diagonal[..., None] * [1, 2, 3, 0] % 256
    return np.asarray(colours + [0, 0, 0, 255], dtype=np.uint8)


def measure(graph: str, side: int, runs: int) -> Measurement:
    import mediapipe.python as mp
    from google.protobuf import text_format
    from mediapipe.framework import calculator_pb2
    from mediapipe.python._framework_bindings import task_runner

    for calculator in CALCULATORS:
        importlib.import_module(f"mediapipe.calculators.{calculator}_calculator_pb2")

    picture = mp.Image(image_format=mp.ImageFormat.SRGBA, data=ramps(side))
    marks = [time.perf_counter()]
    runner = task_runner.TaskRunner.create(text_format.Parse(graph, calculator_pb2.CalculatorGraphConfig()))
    for _ in range(runs + 1):
        result = runner.process({"image": mp.packet_creator.create_image(picture)})
        marks.append(time.perf_counter())
    first, *later = np.diff(marks) * 1e3
    return Measurement(float(np.median(later)), float(first), np.array(mp.packet_getter.get_float_list(result["out"])))


def ask(glownet: str, *arguments: object) -> Any:
    return json.loads(subprocess.check_output([glownet, *map(str, arguments), "--json", "--no-cache"]))


def outputs_of(glownet: str, model: Path, picture: NDArray[Any], precision: str) -> list[NDArray[Any]]:
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/input.npy", picture.astype(np.float32))
        run = [glownet, "run", str(model), "-i", f"{folder}/input.npy", "-o", folder, "--precision", precision]
        subprocess.run([*run, "--no-cache"], check=True, stdout=subprocess.DEVNULL)
        count = len(list(Path(folder).glob("output_*.npy")))
        return [np.load(f"{folder}/output_{index}.npy").ravel() for index in range(count)]


def distance(found: NDArray[Any], expected: NDArray[Any]) -> float:
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def measure_glownet(glownet: str, model: Path, picture: NDArray[np.float64], mode: str) -> Measurement:
    times = ask(glownet, "bench", model, "--precision", PRECISIONS[mode])
    output = outputs_of(glownet, model, picture, PRECISIONS[mode])[0]
    return Measurement(times["resident_ms"], times["first_result_ms"], output)


def compare(glownet: str, model: Path, runs: int, modes: list[str]) -> None:
    side = ask(glownet, "inspect", model, "--limits", "minimum")["inputs"][0]["shape"][1]
    expected = measure(network_graph(side, model, "cpu"), side, 1).output
    bare = measure(bare_graph(side), side, runs)
    # The pipeline flips and rounds its picture, so glownet gets what comes out of it.
    picture = bare.output.reshape(1, side, side, 3)

    def rest(found: Measurement) -> str:
        return f"first {found.first_ms:5.0f}  error {distance(found.output, expected):.0e}"

    for mode in modes:
        peer, ours = (
            measure(network_graph(side, model, mode), side, runs),
            measure_glownet(glownet, model, picture, mode),
        )
        theirs = f"LiteRT host {peer.median_ms:6.2f}  bare {bare.median_ms:5.2f}  {rest(peer)}"
        own = f"glownet resident {ours.median_ms:6.2f}  {rest(ours)}"
        ratio = ours.median_ms / (peer.median_ms - bare.median_ms)
        print(f"{model.stem:34}{mode:4} {theirs} | {own} | ratio {ratio:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("glownet", help="the built command")
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--modes", default="f32,f16")
    arguments = parser.parse_args()
    for variable, value in DRIVER_SETTINGS.items():
        os.environ.setdefault(variable, value)
    for model in arguments.models:
        compare(arguments.glownet, model, arguments.runs, arguments.modes.split(","))


if __name__ == "__main__":
    main()
