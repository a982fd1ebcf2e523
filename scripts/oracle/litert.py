"""LiteRT as an oracle, and MediaPipe's trained models to hold against it."""

import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import NDArray

Array = NDArray[Any]

MEDIAPIPE = "mediapipe==0.10.14"
# It has three custom operators that LiteRT's package lacks, and so goes into a subfolder.
APART = Path("own_kernels/face_landmark_with_attention.tflite")


def interpreter(model: bytes, *, reference: bool) -> Interpreter:
    """The reference kernels define the quantised results. Only the default ones have MediaPipe's operators."""
    kind = OpResolverType.BUILTIN_REF if reference else OpResolverType.AUTO
    return Interpreter(model_content=model, experimental_op_resolver_type=kind)


def run(model: bytes, inputs: Sequence[Array], *, reference: bool = False) -> list[Array]:
    return run_in_turn(model, [inputs], reference=reference)[0]


def run_in_turn(model: bytes, runs: Sequence[Sequence[Array]], *, reference: bool = False) -> list[list[Array]]:
    """The outputs of each run of one interpreter, whose variables last from one to the next."""
    runner, results = interpreter(model, reference=reference), []
    for port, array in zip(runner.get_input_details(), runs[0], strict=True):
        if tuple(port["shape"]) != array.shape:
            runner.resize_tensor_input(port["index"], array.shape, strict=True)
    runner.allocate_tensors()
    for inputs in runs:
        for port, array in zip(runner.get_input_details(), inputs, strict=True):
            runner.set_tensor(port["index"], array)
        runner.invoke()
        results.append([runner.get_tensor(port["index"]) for port in runner.get_output_details()])
    return results


def input_shape(model: bytes) -> list[int]:
    graph = schema.ModelT.InitFromPackedBuf(model, 0).subgraphs[0]
    (port,) = graph.inputs
    return list(graph.tensors[port].shape)


def run_in_mediapipe(model: bytes, x: Array) -> list[Array]:
    """For the operators that only MediaPipe has. $MEDIAPIPE_PYTHON must be a Python that has its package."""
    graph = schema.ModelT.InitFromPackedBuf(model, 0).subgraphs[0]
    shapes = [graph.tensors[output].shape for output in graph.outputs]
    with tempfile.TemporaryDirectory() as scratch:
        file, given, found = (Path(scratch, name) for name in ("model.tflite", "input.npy", "outputs.npz"))
        file.write_bytes(model)
        np.save(given, x)
        script = Path(__file__).with_name("run_in_mediapipe.py")
        subprocess.run([os.environ["MEDIAPIPE_PYTHON"], script, file, given, str(len(shapes)), found], check=True)
        return [flat.reshape(shape) for flat, shape in zip(np.load(found).values(), shapes, strict=True)]


def fetch_models(folder: Path) -> None:
    """Takes the models out of MediaPipe's wheel, unless that has been done."""
    if (folder / APART).exists():
        return
    (folder / APART).parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        # The models are the same in every wheel, and some platforms have none.
        wheel = ["--platform", "manylinux2014_x86_64", "--python-version", "3.11", "--only-binary", ":all:"]
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check", "--no-deps"]
        subprocess.run([*pip, *wheel, "--dest", scratch, MEDIAPIPE], check=True)
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as archive:
            for name in archive.namelist():
                if name.endswith(".tflite"):
                    Path(archive.extract(name, scratch)).replace(folder / Path(name).name)
    (folder / APART.name).replace(folder / APART)


if __name__ == "__main__":
    fetch_models(Path(sys.argv[1]))
