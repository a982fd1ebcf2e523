#!/usr/bin/env python3
"""Time glownet beside LiteRT's GPU accelerator (ML Drift, on WebGPU over Vulkan), on the same .tflite files.

  pip install ai-edge-litert==2.4.1 pillow
  litert_webgpu.py GLOWNET MODEL.tflite... [--precisions f32,fast] [--runs N]

LiteRT needs Vulkan's loader too. Each model must take one float32 picture, and gets a photo with colours in 0..1.
`python -m scripts.oracle.litert FOLDER` fetches MediaPipe's models. Times are in milliseconds.

  host   the median from an array to the arrays of all outputs
  first  from opening the model to its first result, in a new process, with the driver's shader cache off and glownet's
         too. LiteRT opens its device in that time, while glownet's is open already.
  error  the relative L2 distance of all outputs together from LiteRT's CPU interpreter
  ratio  glownet's time over LiteRT's

Beside `fast`, LiteRT may use 16-bit numbers. The exit status is 1 if a run fails or either library's result is wrong.
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.gpu_options import GpuOptions
from ai_edge_litert.hardware_accelerator import HardwareAccelerator
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.options import Options
from litert_gl import DRIVER_SETTINGS, Measurement, ask, distance, outputs_of
from numpy.typing import NDArray
from PIL import Image

PHOTO = Path(__file__).resolve().parent.parent / "examples/photos/astronaut.jpg"
# The largest error of a right result, for each precision.
TOLERANCES = {"f32": 1e-3, "fast": 5e-2}


@dataclass(frozen=True)
class Case:
    """A model, its input, and the CPU's outputs for that."""

    model: Path
    picture: NDArray[np.float32]
    expected: list[NDArray[Any]]


def case_of(model: Path) -> Case:
    oracle = Interpreter(str(model))
    oracle.allocate_tensors()
    (port,) = oracle.get_input_details()
    _, height, width, _ = port["shape"]
    picture = np.asarray(Image.open(PHOTO).resize((width, height)), np.float32)[None] / np.float32(255)
    oracle.set_tensor(port["index"], picture)
    oracle.invoke()
    return Case(model, picture, [oracle.get_tensor(port["index"]).ravel() for port in oracle.get_output_details()])


def measure_litert(case: Case, precision: str, runs: int) -> tuple[Measurement, bool]:
    """Also gives whether the whole model ran on the GPU."""
    marks = [time.perf_counter()]
    gpu = GpuOptions(enforce_f32=precision == "f32", hint_waiting_for_completion=True)
    model = CompiledModel.from_file(str(case.model), options=Options(HardwareAccelerator.GPU, gpu_options=gpu))
    inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)
    for _ in range(runs + 1):
        inputs[0].write(case.picture)
        model.run_by_index(0, inputs, outputs)
        found = [output.read(like.size, np.float32) for output, like in zip(outputs, case.expected, strict=True)]
        marks.append(time.perf_counter())
    first, *later = np.diff(marks) * 1e3
    return Measurement(float(np.median(later)), float(first), np.concatenate(found)), model.is_fully_accelerated()


def measure_glownet(glownet: str, case: Case, precision: str) -> Measurement:
    times = ask(glownet, "bench", case.model, "--precision", precision)
    found = outputs_of(glownet, case.model, case.picture, precision)
    return Measurement(times["host_ms"], times["first_result_ms"], np.concatenate(found))


def compare(glownet: str, case: Case, precision: str, runs: int) -> list[str]:
    """Prints one row, and gives what is wrong with it."""
    # A process of its own keeps LiteRT from reusing the device and the programs of the row before.
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        peer, all_on_gpu = process.submit(measure_litert, case, precision, runs).result()
    ours = measure_glownet(glownet, case, precision)
    cells, faults = [], []
    for name, found in (("LiteRT", peer), ("glownet", ours)):
        error = distance(found.output, np.concatenate(case.expected))
        cells.append(f"{name} host {found.median_ms:6.2f}  first {found.first_ms:5.0f}  error {error:.0e}")
        # Written this way round so that NaN fails.
        if not error <= TOLERANCES[precision]:
            faults.append(f"{name}'s error is {error:.1e}, and may be {TOLERANCES[precision]:.0e} at most")
    cells.append(f"ratio host {ours.median_ms / peer.median_ms:.2f}  first {ours.first_ms / peer.first_ms:.2f}")
    if not all_on_gpu:
        cells.append("LiteRT ran partly on the CPU")
    print(f"{case.model.stem:34}{precision:5}{' | '.join(cells)}", flush=True)
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("glownet", help="the built command")
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--precisions", default=",".join(TOLERANCES))
    parser.add_argument("--runs", type=int, default=300, help="LiteRT's; `glownet bench` chooses its own number")
    arguments = parser.parse_args()
    precisions = arguments.precisions.split(",")
    if not set(precisions) <= set(TOLERANCES):
        parser.error(f"the precisions are: {', '.join(TOLERANCES)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    for variable, value in DRIVER_SETTINGS.items():
        os.environ.setdefault(variable, value)

    complaints = []
    for model in arguments.models:
        for precision in precisions:
            try:
                faults = compare(arguments.glownet, case_of(model), precision, arguments.runs)
            except (RuntimeError, ValueError, subprocess.CalledProcessError) as failure:
                faults = [str(failure)]
            complaints += [f"error: {model.stem} in {precision}: {fault}" for fault in faults]
    if complaints:
        sys.exit("\n".join(complaints))


if __name__ == "__main__":
    main()
