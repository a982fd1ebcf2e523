"""LiteRT as an oracle, and MediaPipe's trained models to hold against it."""

import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import NDArray

Array = NDArray[Any]

MEDIAPIPE = "mediapipe==0.10.14"
# It has three custom operators that neither LiteRT's package nor glownet has.
LEFT_OUT = "face_landmark_with_attention"


def interpreter(model: bytes, *, reference: bool) -> Interpreter:
    """The reference kernels define the quantised results. Only the default ones have MediaPipe's operators."""
    kind = OpResolverType.BUILTIN_REF if reference else OpResolverType.AUTO
    return Interpreter(model_content=model, experimental_op_resolver_type=kind)


def run(model: bytes, inputs: Sequence[Array], *, reference: bool = False) -> list[Array]:
    runner = interpreter(model, reference=reference)
    for port, array in zip(runner.get_input_details(), inputs, strict=True):
        if tuple(port["shape"]) != array.shape:
            runner.resize_tensor_input(port["index"], array.shape, strict=True)
    runner.allocate_tensors()
    for port, array in zip(runner.get_input_details(), inputs, strict=True):
        runner.set_tensor(port["index"], array)
    runner.invoke()
    return [runner.get_tensor(port["index"]) for port in runner.get_output_details()]


def fetch_models(folder: Path) -> None:
    """Takes the models out of MediaPipe's wheel, unless the folder is there."""
    if folder.is_dir():
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        # The models are the same in every wheel, and some platforms have none.
        wheel = ["--platform", "manylinux2014_x86_64", "--python-version", "3.11", "--only-binary", ":all:"]
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check", "--no-deps"]
        subprocess.run([*pip, *wheel, "--dest", scratch, MEDIAPIPE], check=True)
        models = Path(scratch, "models")
        models.mkdir()
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as archive:
            for name in map(Path, archive.namelist()):
                if name.suffix == ".tflite" and name.stem != LEFT_OUT:
                    (models / name.name).write_bytes(archive.read(name.as_posix()))
        models.rename(folder)


if __name__ == "__main__":
    fetch_models(Path(sys.argv[1]))
