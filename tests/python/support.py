"""Models, pictures and onnxruntime's results."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from PIL import Image

ROOT = Path(__file__).parents[2]
WAVE = ROOT / "examples/styles/wave.onnx"
ASTRONAUT = ROOT / "examples/photos/astronaut.jpg"
MODELS = ROOT / "tests/data/cli/models"
PHOTOS = ROOT / "tests/data/cli/photos"
TFLITE = ROOT / "tests/tflite"


def mediapipe(name):
    return Path(os.environ["GLOWNET_MEDIAPIPE"], name)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def photo(width=24, height=16):
    return np.array(Image.open(ASTRONAUT).resize((width, height)))


def model(graph, **weights):
    """The bytes of an ONNX file, from a graph in ONNX's text format."""
    parsed = onnx.parser.parse_model('<ir_version: 8, opset_import: ["": 17]>' + graph)
    parsed.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in weights.items())
    return parsed.SerializeToString()


def expected(file, **inputs):
    # Importing it starts a thread, which makes a forked process crash as it exits.
    import onnxruntime

    return onnxruntime.InferenceSession(file).run(None, inputs)


def styled(pixels):
    """onnxruntime's picture of the bundled style."""
    (planes,) = expected(WAVE, image=pixels.transpose(2, 0, 1)[None].astype(np.float32))
    return planes[0].transpose(1, 2, 0).clip(0, 255)


def python_command(program):
    return [sys.executable, "-c", "import glownet, numpy as np\nfrom support import *\n" + textwrap.dedent(program)]


def in_new_process(program, **environment):
    """Runs a program that has glownet, numpy and this module imported, and gives what it prints."""
    options = {"cwd": Path(__file__).parent, "env": {**os.environ, **environment}, "timeout": 200}
    finished = subprocess.run(python_command(program), capture_output=True, text=True, check=False, **options)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout
