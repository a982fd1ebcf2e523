"""Hold a built glownet command against onnxruntime and LiteRT on real networks.

It runs the bundled styles, and every model in the folder given by --zoo, on a photo. A .tflite file with a .npy file of
the same name takes that instead. The error is the relative L2 distance of the worst output. The exit status is 1 if
any is past its bound, or if any run fails.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

from scripts.oracle import litert

Array = NDArray[Any]

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
F32_BOUND = 5e-4
F16_BOUND = 3e-2
FAMILIES = ["adreno", "mali", "powervr", "apple", "videocore", "integrated", "desktop", "software", "unknown"]


@dataclass(frozen=True)
class Feed:
    """How a model wants its photo."""

    low: float = 0
    high: float = 1
    bgr: bool = False
    # Height and width where the model leaves them free, and what both must be a multiple of.
    size: tuple[int, int] = (76, 100)
    multiple: int = 4
    # For models that onnxruntime cannot run: a file beside the model, with its input and outputs by name.
    recorded: str | None = None
    # It has operators that LiteRT's package lacks.
    needs_mediapipe: bool = False


STYLE = Feed(high=255)
# Black and white, less ImageNet's mean and over its deviation.
IMAGENET = Feed(low=-2, high=2.4)
ZOO = {
    "blazeface_short": Feed(low=-1),
    "detr_resnet50": IMAGENET,
    "dinov2_small": IMAGENET,
    "face_detection_full_range_sparse": Feed(low=-1),
    "face_detection_short_range": Feed(low=-1),
    "face_landmark_with_attention": Feed(needs_mediapipe=True),
    "fns_mosaic": STYLE,
    "mobilenetv2": Feed(low=-1),
    "pose_detection": Feed(low=-1),
    "realesr_animevideov3_x4": Feed(size=(37, 50), multiple=1),
    "spirulae_unet1": Feed(high=0.69, multiple=8),
    "squeezenet_fp16": Feed(low=-115, high=140, bgr=True),
    "ultraface_rfb_320": Feed(low=-1),
    "yuface_ssd_priorbox": Feed(recorded="yuface_ssd_opencv_ref.npz"),
    "yunet_n_dynamic": Feed(high=255, bgr=True, size=(96, 160), multiple=32),
}


def models_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix in (".onnx", ".tflite"))


def photo(channels: int, height: int, width: int, feed: Feed) -> Array:
    picture = Image.open(EXAMPLES / "photos/astronaut.jpg").convert("L" if channels == 1 else "RGB")
    planes = np.atleast_3d(np.asarray(picture.resize((width, height)), np.float32)).transpose(2, 0, 1)
    return np.ascontiguousarray(planes[None, :: -1 if feed.bgr else 1] * ((feed.high - feed.low) / 255) + feed.low)


def litert_reference(path: Path, feed: Feed) -> tuple[Array, list[Array]]:
    model = path.read_bytes()
    if path.with_suffix(".npy").exists():
        given = np.load(path.with_suffix(".npy"))
        return given, litert.run(model, [given])
    _, height, width, channels = litert.input_shape(model)
    image = np.ascontiguousarray(photo(channels, height, width, feed).transpose(0, 2, 3, 1))
    return image, litert.run_in_mediapipe(model, image) if feed.needs_mediapipe else litert.run(model, [image])


def reference(path: Path, feed: Feed, size: tuple[int, int] | None = None) -> tuple[Array, list[Array]]:
    """The model's input, and the outputs expected for it."""
    if path.suffix == ".tflite":
        return litert_reference(path, feed)
    graph = onnx.load(path).graph
    weights = {tensor.name for tensor in graph.initializer}
    (port,) = (port for port in graph.input if port.name not in weights)
    if feed.recorded:
        arrays = np.load(path.with_name(feed.recorded))
        return arrays[port.name], [arrays[output.name] for output in graph.output]
    free = [3, *(-(-side // feed.multiple) * feed.multiple for side in size or feed.size)]
    declared = port.type.tensor_type
    channels, height, width = (dim.dim_value or other for dim, other in zip(declared.shape.dim[1:], free, strict=True))
    image = photo(channels, height, width, feed).astype(onnx.helper.tensor_dtype_to_np_dtype(declared.elem_type))
    return image, onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"]).run(None, {port.name: image})


def distance(ours: Array, expected: Array) -> float:
    ours, expected = ours.astype(np.float64).ravel(), expected.astype(np.float64).ravel()
    return float(np.linalg.norm(ours - expected) / max(float(np.linalg.norm(expected)), sys.float_info.min))


def run_glownet(binary: str, model: Path, image: Array, flags: list[str]) -> list[Array]:
    with tempfile.TemporaryDirectory() as scratch:
        file, folder = Path(scratch, "input.npy"), Path(scratch, "outputs")
        np.save(file, image)
        done = subprocess.run([binary, "run", model, "-i", file, "-o", folder, *flags], capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"exit status {done.returncode}: {done.stderr.strip()}")
        return [np.load(folder / f"output_{index}.npy") for index, _ in enumerate(folder.iterdir())]


def worst_error(ours: list[Array], expected: list[Array]) -> float:
    kinds = [[f"{array.dtype} {array.shape}" for array in arrays] for arrays in (ours, expected)]
    if kinds[0] != kinds[1]:
        raise RuntimeError(f"the outputs are {kinds[0]}, not {kinds[1]}")
    # Unlike Python's, NumPy's maximum keeps a NaN.
    return float(np.max(list(map(distance, ours, expected))))


def height_by_width(text: str) -> tuple[int, int]:
    height, width = map(int, text.split("x"))
    return height, width


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("glownet", help="the built command")
    parser.add_argument("--zoo", type=Path, help="a folder of more .onnx or .tflite models, each taking one picture")
    parser.add_argument("--no-styles", action="store_true", help="only the models of that folder")
    parser.add_argument("--models", help="only these, as names with commas between them")
    parser.add_argument("--backend", choices=["compute", "fragment"], help="default: both")
    parser.add_argument("--api", choices=["gles", "gl"], help="default: both")
    parser.add_argument("--precision", choices=["f32", "f16", "fast"], default="f32")
    parser.add_argument("--limits", choices=["native", "minimum"], default="native")
    parser.add_argument("--families", help="names with commas between them, or all; default: the device's own")
    parser.add_argument("--size", type=height_by_width, metavar="HxW", help="for models that leave it free")
    args = parser.parse_args()
    onnxruntime.set_default_logger_severity(3)

    models = {path.stem: (path, STYLE) for path in sorted(EXAMPLES.glob("styles/*.onnx"))}
    if args.zoo:
        zoo = {path.stem: (path, ZOO.get(path.stem, Feed())) for path in models_in(args.zoo)}
        if not zoo:
            parser.error(f"there are no models in {args.zoo}")
        models = zoo if args.no_styles else models | zoo
    names = args.models.split(",") if args.models else list(models)
    if not names or not set(names) <= set(models):
        parser.error(f"the models are: {', '.join(models)}")
    apis = [args.api] if args.api else ["gles", "gl"]
    backends = [args.backend] if args.backend else ["compute", "fragment"]
    families = FAMILIES if args.families == "all" else args.families.split(",") if args.families else [""]
    settings = list(itertools.product(apis, backends, families))

    failures = 0
    for name in names:
        path, feed = models[name]
        image, expected = reference(path, feed, args.size)
        bound = F16_BOUND if args.precision != "f32" or image.dtype == np.float16 else F32_BOUND
        for api, backend, family in settings:
            flags = ["--api", api, "--backend", backend, "--precision", args.precision, "--limits", args.limits]
            flags += ["--family", family] if family else []
            start = time.monotonic()
            try:
                error = worst_error(run_glownet(args.glownet, path, image, flags), expected)
                passed, detail = error <= bound, f"error {error:.1e}, bound {bound:.0e}"
            except RuntimeError as failure:
                passed, detail = False, str(failure)
            failures += not passed
            case = f"{name:34}{api:6}{backend:10}{family:11}{time.monotonic() - start:6.1f} s"
            print(f"{'ok' if passed else 'FAILED':8}{case}  {detail}", flush=True)
    print(f"{failures} of {len(names) * len(settings)} runs failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
