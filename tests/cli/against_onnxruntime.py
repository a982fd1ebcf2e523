"""Holds `glownet apply` and `style` against onnxruntime.

Usage: against_onnxruntime.py GLOWNET recurrent | video | upscaler MODEL | mask MODEL
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
BACKENDS = ["compute", "fragment"]
FRAMES = 30
# As in a video matting model, the state has half the frame's size, and starts as one pixel that is broadcast.
RECURRENT = """<ir_version: 8, opset_import: ["": 17]>
recurrent (float[1,3,H,W] frame, float[1,4,A,B] before, float[1] gain) => (float[1,4,C,D] after, float[1,3,H,W] picture)
    <float[4] twice = {1,1,2,2}> {
    seen = Conv<pads = [1,1,1,1], strides = [2,2]>(frame, look)
    recalled = Conv<pads = [1,1,1,1]>(before, recall)
    kept = Mul(recalled, gain)
    both = Add(seen, kept)
    after = Tanh(both)
    large = Resize<mode = "linear">(after, , twice)
    shown = Conv<pads = [1,1,1,1]>(large, show)
    picture = Sigmoid(shown)
}"""


def run(*words: str | Path) -> None:
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)


def require(holds: bool | np.bool_, complaint: str) -> None:
    if not holds:
        sys.exit(f"error: {complaint}")


def require_within(levels: float, ours: Array, expected: Array, what: str) -> None:
    require(ours.shape == expected.shape, f"{what} has shape {ours.shape}, not {expected.shape}")
    error = np.abs(ours - expected.clip(0, 255)).max()
    require(error <= levels, f"{what} is off by {error:.2f} levels")


def planes(picture: Image.Image) -> Array:
    """As [1, 3, height, width] in 0..255."""
    return np.asarray(picture.convert("RGB"), np.float32).transpose(2, 0, 1)[None]


def astronaut(width: int, height: int) -> Image.Image:
    return Image.open(EXAMPLES / "photos/astronaut.jpg").resize((width, height))


def check_upscaler(glownet: str, scratch: Path, model: str) -> None:
    photo = astronaut(45, 37)
    photo.save(scratch / "photo.png")
    (expected,) = onnxruntime.InferenceSession(model).run(None, {"input": planes(photo) / 255})
    for flags in [["--backend", "compute"], ["--backend", "fragment"], ["--tile", "32"]]:
        run(glownet, "apply", model, scratch / "photo.png", "-o", scratch / "large.png", *flags)
        require_within(1, planes(Image.open(scratch / "large.png")), 255 * expected, f"the result with {flags}")


def check_mask(glownet: str, scratch: Path, model: str) -> None:
    """The photo is twice as wide as the model, so its letterbox has the means of 2x2 pixels."""
    photo = Image.new("RGB", (512, 256), (150, 160, 170))
    photo.paste(astronaut(256, 256), (224, 0))
    photo.save(scratch / "wide.png")
    letterbox = np.zeros((1, 3, 256, 256), np.float32)
    letterbox[:, :, 64:192] = planes(photo).reshape(1, 3, 128, 2, 256, 2).mean(axis=(3, 5)) / 255
    (mask,) = onnxruntime.InferenceSession(model).run(None, {"input": letterbox})
    expected = 255 * np.asarray(Image.fromarray(mask[0, 0, 64:192]).resize(photo.size, Image.Resampling.BILINEAR))
    for backend in BACKENDS:
        flags = ["--fit", "contain", "--backend", backend]
        run(glownet, "apply", model, scratch / "wide.png", "-o", scratch / "mask.png", *flags)
        ours = planes(Image.open(scratch / "mask.png"))[0, 0]
        require_within(1, ours, expected, f"the mask from {backend} shaders")
        face, chest, wall = ours[45:75, 325:345], ours[130:170, 300:350], ours[:, :200]
        require(min(face.min(), chest.min()) > 200 and wall.max() < 20, "the mask does not lie on the person")


def recurrent_model() -> onnx.ModelProto:
    model, random = onnx.parser.parse_model(RECURRENT), np.random.default_rng(1)
    for name, outputs, inputs in [("look", 4, 3), ("recall", 4, 4), ("show", 3, 4)]:
        weights = random.normal(0, 0.25, (outputs, inputs, 3, 3)).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, name))
    return model


def check_recurrent(glownet: str, scratch: Path) -> None:
    model, frames = scratch / "recurrent.onnx", scratch / "frames"
    onnx.save(recurrent_model(), model)
    frames.mkdir()
    session, zeros = onnxruntime.InferenceSession(model), np.zeros((1, 4, 1, 1), np.float32)
    state, expected = zeros, []
    for index in range(FRAMES):
        frame = astronaut(128, 128).crop((3 * index, index, 3 * index + 24, index + 16))
        frame.save(frames / f"{index}.png")
        given = {"frame": planes(frame) / 255, "gain": np.array([0.75], np.float32)}
        _, forgetful = session.run(None, {**given, "before": zeros})
        state, picture = session.run(None, {**given, "before": state})
        require(index == 0 or np.abs(picture - forgetful).max() > 0.05, "a lost state would not show")
        expected.append(255 * picture)
    for backend in BACKENDS:
        results = scratch / backend
        flags = ["--carry", "after=before", "--value", "gain=0.75", "--backend", backend]
        run(glownet, "apply", model, frames, "-o", results, *flags)
        for index, picture in enumerate(expected):
            require_within(1, planes(Image.open(results / f"{index}.png")), picture, f"frame {index} on {backend}")


def luma_planes(video: Path, width: int, height: int) -> Array:
    raw = subprocess.check_output(["ffmpeg", "-v", "error", "-i", video, "-f", "rawvideo", "-"])
    frames = np.frombuffer(raw, np.uint8).reshape(-1, height * 3 // 2, width)
    return frames[:, :height].astype(np.float32)


def check_video(glownet: str, scratch: Path) -> None:
    """Planes with their chroma on the left go to the GPU as they are. ffmpeg rounds others to 8-bit RGB first."""
    check_styled_video(glownet, scratch, "left", lambda grey: grey)
    check_styled_video(glownet, scratch, "center", np.round)


def check_styled_video(glownet: str, scratch: Path, siting: str, as_given: Callable[[Array], Array]) -> None:
    """The source is grey and luma is compared, so that nothing depends on how chroma is halved."""
    source, styled, size = scratch / f"{siting}.mp4", scratch / f"styled-{siting}.mp4", (48, 32)
    panning = ["-vf", "scale=128:128,crop=48:32:8*n:4*n,hue=s=0", "-frames:v", "6", "-pix_fmt", "yuv420p", "-qp", "0"]
    panning += ["-chroma_sample_location", siting]
    run("ffmpeg", "-v", "error", "-loop", "1", "-i", EXAMPLES / "photos/astronaut.jpg", *panning, source)
    run(glownet, "style", source, "-o", styled, "--style", "wave", "--encode", "-qp 0")
    session, expected = onnxruntime.InferenceSession(EXAMPLES / "styles/wave.onnx"), []
    for luma in luma_planes(source, *size):
        grey = as_given(((luma - 16) * 255 / 219).clip(0, 255))
        (painting,) = session.run(None, {"image": np.stack([grey] * 3)[None]})
        expected.append(16 + np.tensordot([0.299, 0.587, 0.114], painting[0].clip(0, 255), 1) * 219 / 255)
    require_within(1, luma_planes(styled, *size), np.stack(expected), "the styled video's luma")


def main(glownet: str, name: str, *models: str) -> None:
    checks: dict[str, Callable[..., None]] = {
        "recurrent": check_recurrent,
        "video": check_video,
        "upscaler": check_upscaler,
        "mask": check_mask,
    }
    with tempfile.TemporaryDirectory() as scratch:
        checks[name](glownet, Path(scratch), *models)
    print(f"{name}: as onnxruntime has it")


if __name__ == "__main__":
    main(*sys.argv[1:])
