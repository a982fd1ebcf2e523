#!/usr/bin/env python3
"""Time glownet beside PyTorch/cuDNN and ncnn/Vulkan on one GPU, in one run.

  peers.py stage DIR --zoo MODELS   copy this script, a photo and the models to DIR, and convert them (needs pnnx)
  python3 DIR/peers.py run DIR [--glownet BINARY] [--baseline BINARY] [--only torch,ncnn] [--models NAME,...]

MODELS is a folder with the ONNX files that this script's table names. DIR can then be taken to the machine with the
GPU, which needs numpy, pillow, onnx, onnxruntime, torch and ncnn.

Figures are medians in milliseconds, batch 1, on a photo.
  resident  input and output stay on the GPU; the clock stops once the GPU has finished
  host      float32 array in, float32 array out
  upload    ncnn only: the output is cropped to one pixel, so nearly nothing is downloaded
  first     from loading the model to the first result, with empty caches (ncnn's rows share NVIDIA's)
  cached    glownet only: the same in a second process, with the caches warm
  error     relative L2 distance from onnxruntime on the CPU
ncnn's weight files are rounded to float16 to keep the folder small, which shows in its error only.
PyTorch replays a CUDA graph. Its tf32 and f16 rows, and ncnn's f16 row, may use tensor cores.
"""

import argparse
import importlib.util
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rows = Iterator[tuple[str, dict[str, float]]]
Settings = list[tuple[str, str]]

# back end, precision
F32: Settings = [("compute", "f32"), ("fragment", "f32")]
ALL: Settings = [("compute", "f32"), ("compute", "f16"), ("compute", "fast"), ("fragment", "f32")]
DRIVER_CACHE = "__GL_SHADER_DISK_CACHE_PATH"

# name: input shape, input range
MODELS = {
    "fns_mosaic": ((1, 3, 720, 1280), (0, 255)),
    "realesr_animevideov3_x4": ((1, 3, 360, 640), (0, 1)),
    "mobilenetv2": ((1, 3, 224, 224), (-1, 1)),
    "selfie_segmentation": ((1, 3, 256, 256), (0, 1)),
}


def stage(folder: Path, zoo: Path, names: list[str]) -> None:
    package = importlib.util.find_spec("pnnx")
    if package is None or package.origin is None:
        raise SystemExit("staging needs ncnn's converter: pip install pnnx")
    pnnx = Path(package.origin).with_name("pnnx")
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(__file__, folder / "peers.py")
    shutil.copyfile(Path(__file__).resolve().parent.parent / "examples/photos/astronaut.jpg", folder / "photo.jpg")
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copyfile(zoo / f"{name}.onnx", f"{scratch}/{name}.onnx")
            size = ",".join(map(str, MODELS[name][0]))
            subprocess.run([pnnx, f"{name}.onnx", f"inputshape=[{size}]"], cwd=scratch, check=True, capture_output=True)
            for suffix in ("onnx", "ncnn.param", "ncnn.bin"):
                shutil.copyfile(f"{scratch}/{name}.{suffix}", folder / f"{name}.{suffix}")


def median_ms(work: Callable[[], object], runs: int = 20) -> float:
    times = []
    for _ in range(runs + 3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times[3:])) * 1e3


def error(ours: Array, reference: Array) -> float:
    return float(np.linalg.norm(ours.ravel() - reference.ravel()) / np.linalg.norm(reference))


def as_torch(path: Path, dtype: Any) -> Callable[[Any], Any]:
    """The four benchmark models as PyTorch functions; not a general ONNX importer."""
    import onnx
    import torch
    import torch.nn.functional as F

    graph = onnx.load(path).graph
    host = {t.name: onnx.numpy_helper.to_array(t) for t in graph.initializer}
    device = {k: torch.tensor(v).to("cuda", dtype) for k, v in host.items() if v.dtype == np.float32}

    # Each operator takes its inputs on the GPU (x), those of them that are constants (h), and its attributes (a).
    def conv(x: list[Any], h: list[Any], a: dict[str, Any]) -> Any:
        top, left, bottom, right = a.get("pads", [0] * 4)
        if (top, left) != (bottom, right):
            x[0], top, left = F.pad(x[0], (left, right, top, bottom)), 0, 0
        return F.conv2d(*x, stride=a.get("strides", 1), padding=(top, left), groups=a.get("group", 1))

    def resize(x: list[Any], h: list[Any], a: dict[str, Any]) -> Any:
        size = {"size": h[3][2:].tolist()} if len(h) > 3 else {"scale_factor": h[2][2:].tolist()}
        return F.interpolate(x[0], mode="bilinear" if a.get("mode") == b"linear" else "nearest", **size)

    ops: dict[str, Callable[[list[Any], list[Any], dict[str, Any]], Any]] = {
        "Add": lambda x, h, a: x[0] + x[1],
        "Clip": lambda x, h, a: x[0].clamp(float(h[1]), float(h[2])),
        "Conv": conv,
        "ConvTranspose": lambda x, h, a: F.conv_transpose2d(*x, stride=a["strides"]),
        "DepthToSpace": lambda x, h, a: F.pixel_shuffle(x[0], a["blocksize"]),
        "GlobalAveragePool": lambda x, h, a: x[0].mean((2, 3), keepdim=True),
        "HardSwish": lambda x, h, a: F.hardswish(x[0]),
        "InstanceNormalization": lambda x, h, a: F.instance_norm(
            x[0], weight=x[1], bias=x[2], eps=a.get("epsilon", 1e-5)
        ),
        "Mul": lambda x, h, a: x[0] * x[1],
        "PRelu": lambda x, h, a: F.prelu(x[0], x[1].flatten()),
        "Pad": lambda x, h, a: F.pad(x[0], h[1][[3, 7, 2, 6]].tolist(), a["mode"].decode()),
        "Relu": lambda x, h, a: x[0].relu(),
        "Reshape": lambda x, h, a: x[0].reshape(h[1].tolist()),
        "Resize": resize,
        "Sigmoid": lambda x, h, a: x[0].sigmoid(),
        "Softmax": lambda x, h, a: x[0].softmax(a.get("axis", -1)),
    }

    def forward(image: Any) -> Any:
        values = {**device, graph.input[0].name: image}
        for node in graph.node:
            attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
            tensors, constants = ([table.get(i) for i in node.input] for table in (values, host))
            values[node.output[0]] = ops[node.op_type](tensors, constants, attributes)
        return values[graph.output[0].name]

    return forward


def time_torch(path: Path, image: Array, reference: Array) -> Rows:
    import torch

    def replay(graph: Any) -> None:
        graph.replay()
        torch.cuda.synchronize()

    torch.backends.cudnn.benchmark = True
    for mode, dtype in (("f32", torch.float), ("tf32", torch.float), ("f16", torch.half)):
        torch.backends.cudnn.allow_tf32 = mode == "tf32"
        forward, x = as_torch(path, dtype), torch.tensor(image).to("cuda", dtype)
        forward(x)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            y = forward(x)
        resident = median_ms(partial(replay, graph))
        yield f"torch {mode}", {"resident": resident, "error": error(y.float().cpu().numpy(), reference)}


def extract(net: Any, x: Any, blob: str) -> Any:
    extractor = net.create_extractor()
    extractor.input("in0", x)
    status, y = extractor.extract(blob)
    assert status == 0
    return y


def time_ncnn(path: Path, image: Array, reference: Array) -> Rows:
    import ncnn

    assert ncnn.get_gpu_count() > 0, "ncnn finds no Vulkan device"
    magic, counts, *layers = path.with_suffix(".ncnn.param").read_text().splitlines()
    counts = " ".join(str(int(n) + 1) for n in counts.split())
    cropped = path.with_suffix(".cropped.param")
    cropped.write_text("\n".join([magic, counts, *layers, "Crop tail 1 1 out0 corner 3=1 4=1 5=-233\n"]))
    for mode in ("f32", "f16"):
        start = time.perf_counter()
        net = ncnn.Net()
        net.opt.use_vulkan_compute = True
        net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = mode == "f16"
        assert net.load_param(str(cropped)) == 0 and net.load_model(str(path.with_suffix(".ncnn.bin"))) == 0
        x = ncnn.Mat(image[0])
        y = np.array(extract(net, x, "out0"))
        first = (time.perf_counter() - start) * 1e3
        host, upload = (median_ms(partial(extract, net, x, blob)) for blob in ("out0", "corner"))
        yield f"ncnn {mode}", {"host": host, "upload": upload, "first": first, "error": error(y, reference)}
        net.clear()


def time_glownet(binary: str, name: str, settings: Settings, path: Path, image: Array, reference: Array) -> Rows:
    for backend, precision in settings:
        shape = "input=" + "x".join(map(str, image.shape))
        with tempfile.TemporaryDirectory() as scratch:
            flags = ["--backend", backend, "--precision", precision, "--cache", f"{scratch}/cache"]
            bench = [binary, "bench", str(path), "--shape", shape, "--json", *flags]
            environment = {**os.environ, DRIVER_CACHE: scratch}
            cold, warm = (json.loads(subprocess.check_output(bench, env=environment)) for _ in range(2))
            np.save(f"{scratch}/x.npy", image)
            subprocess.check_output([binary, "run", path, "-i", f"{scratch}/x.npy", "-o", scratch, *flags])
            figures = {"error": error(np.load(f"{scratch}/output_0.npy"), reference)}
        figures.update(resident=warm["resident_ms"], host=warm["host_ms"])
        figures.update(first=cold["first_result_ms"], cached=warm["first_result_ms"])
        yield f"{name} {backend} {precision}", figures


def run(args: argparse.Namespace) -> None:
    import onnxruntime
    from PIL import Image

    # Turning the driver's cache off would turn program binaries off too, so it gets an empty folder.
    driver_cache = tempfile.TemporaryDirectory()
    os.environ[DRIVER_CACHE] = driver_cache.name
    if args.glownet:
        subprocess.run([args.glownet, "info"], check=True)
    columns = ("resident", "upload", "host", "first", "cached", "error")
    for name in args.models.split(","):
        path = args.folder / f"{name}.onnx"
        shape, (low, high) = MODELS[name]
        photo = Image.open(args.folder / "photo.jpg").convert("RGB").resize((shape[3], shape[2]))
        image = np.asarray(photo, np.float32).transpose(2, 0, 1)[None].copy() / 255 * (high - low) + low
        reference = onnxruntime.InferenceSession(path).run(None, {"input": image})[0]
        rows = list(time_glownet(args.glownet, "glownet", ALL, path, image, reference)) if args.glownet else []
        if args.baseline:
            rows += time_glownet(args.baseline, "before", F32, path, image, reference)
        for peer, timer in (("torch", time_torch), ("ncnn", time_ncnn)):
            if peer in args.only.split(","):
                rows += timer(path, image, reference)
        print(f"\n{name} {shape}\n{'':22}" + "".join(f"{c:>10}" for c in columns))
        for label, figures in rows:
            print(
                f"{label:22}" + "".join(f"{figures[c]:10.4g}" if c in figures else " " * 10 for c in columns),
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("command", choices=["stage", "run"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--zoo", type=Path, help="stage: the folder with the models")
    parser.add_argument("--glownet", help="run: the built command")
    parser.add_argument("--baseline", help="run: an earlier version of it, for the f32 rows")
    parser.add_argument("--only", default="torch,ncnn")
    parser.add_argument("--models", default=",".join(MODELS))
    args = parser.parse_args()
    if not set(args.models.split(",")) <= set(MODELS):
        parser.error(f"the models are: {', '.join(MODELS)}")
    if args.command == "run":
        run(args)
    elif args.zoo:
        stage(args.folder, args.zoo, args.models.split(","))
    else:
        parser.error("stage needs --zoo")


if __name__ == "__main__":
    main()
