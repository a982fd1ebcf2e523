"""Runs the glownet command that $GLOWNET names, and makes models for it."""

import os
import subprocess
from pathlib import Path

import onnx
import onnx.parser

HERE = Path(__file__).resolve().parent
GLOWNET = str(Path(os.environ.get("GLOWNET", HERE / "../../target/debug/glownet")).resolve())
PHOTOS, VIDEO = HERE / "photos", HERE / "video"
IDENTITY, DOUBLER = HERE / "identity.onnx", HERE / "doubler.onnx"
ASTRONAUT = HERE / "../../examples/photos/astronaut.jpg"


def glownet(*words, status=0, shell_setup=":"):
    """Gives what it wrote to stderr."""
    command = ["bash", "-c", f'{shell_setup}; exec "$@"', "bash", GLOWNET, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert status is None or done.returncode == status, done.stderr
    return done.stderr


def apply(source, result, *flags, model=IDENTITY, **options):
    return glownet("apply", model, source, "-o", result, *flags, **options)


def all_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refuses(*words, saying, **options):
    """It must fail, name each cause, and leave every file as it was."""
    before = all_files()
    message = glownet(*words, status=1, **options)
    assert all(cause in message for cause in saying), message
    assert all_files() == before


def model(name, body, constants="", channels=(3, 3), sides="h,w"):
    """Writes a model from x to y, in ONNX's text format."""
    ports = f"(float[1,{channels[0]},{sides}] x) => (float[1,{channels[1]},H,W] y)"
    text = f'<ir_version: 8, opset_import: ["": 17]> g {ports} {f"<{constants}>" if constants else ""} {{ {body} }}'
    onnx.save(onnx.parser.parse_model(text), f"{name}.onnx")
    return f"{name}.onnx"


def redness():
    """A mask that is the picture's red."""
    return model("redness", "y = Slice(x, zero, one, one)", "int64[1] zero = {0}, int64[1] one = {1}", (3, 1))


def affine(gain, bias):
    return model("affine", "t = Mul(x, a) y = Add(t, b)", f"float a = {{{gain}}}, float b = {{{bias}}}")


def enlarger(times, channels=3):
    body = 'y = Resize<mode = "linear">(x, , s)'
    return model("enlarger", body, f"float[4] s = {{1,1,{times},{times}}}", (channels, channels))
