#!/usr/bin/env python3
"""Time glownet beside PyTorch on today's vision architectures, on one GPU, in one run.

  architectures.py BINARY [--baseline BINARY] [--models NAME,...] [--keep FOLDER] [--flags "--precision f16"]
  architectures.py --export-only --keep FOLDER [--models NAME,...]

Each network has random weights and is exported to ONNX before any timing, so nothing needs downloading. The script
needs torch, torchvision, timm, transformers and onnx. Exporting needs no GPU.

Times are medians in milliseconds, batch 1, with the data on the GPU.
  baseline  another build of glownet, given the same flags
  f32, f16  PyTorch replaying a CUDA graph; f32 has tensor cores off
  ratio     glownet's time over PyTorch's in f32
  MiB       the memory that glownet plans for
  first     from loading the model to the first result, with empty caches
  error     the relative L2 distance from PyTorch's result in f32

The exit status is 1 if a model fails, if a result is not finite, or if an error in f32 is 1e-4 or more.
"""

import argparse
import json
import math
import multiprocessing
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

Array = NDArray[Any]

F32_BOUND = 1e-4
DRIVER_CACHE = "__GL_SHADER_DISK_CACHE_PATH"


class Field(nn.Module):
    """One named output of a network that returns several."""

    def __init__(self, network: nn.Module, name: str) -> None:
        super().__init__()
        self.network, self.name = network, name

    def forward(self, x: Tensor) -> Tensor:
        return self.network(x)[self.name]


def unit(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2), nn.SiLU())


class Stage(nn.Module):
    """A split, residual blocks, and a concatenation of every step, as one-stage detectors have them."""

    def __init__(self, inputs: int, outputs: int, depth: int) -> None:
        super().__init__()
        half = outputs // 2
        self.first, self.last = unit(inputs, outputs, 1), unit((2 + depth) * half, outputs, 1)
        self.blocks = nn.ModuleList(nn.Sequential(unit(half, half), unit(half, half)) for _ in range(depth))

    def forward(self, x: Tensor) -> Tensor:
        parts = list(self.first(x).chunk(2, 1))
        for block in self.blocks:
            parts.append(parts[-1] + block(parts[-1]))
        return self.last(torch.cat(parts, 1))


class Detector(nn.Module):
    """A small one-stage detector with a two-way feature pyramid and three heads."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(unit(3, 16, 3, 2), unit(16, 32, 3, 2), Stage(32, 32, 1))
        self.down = nn.ModuleList(
            nn.Sequential(unit(width, 2 * width, 3, 2), Stage(2 * width, 2 * width, depth))
            for width, depth in ((32, 2), (64, 2), (128, 1))
        )
        self.up = nn.ModuleList([Stage(384, 128, 1), Stage(192, 64, 1)])
        self.shrink = nn.ModuleList([unit(64, 64, 3, 2), unit(128, 128, 3, 2)])
        self.again = nn.ModuleList([Stage(192, 128, 1), Stage(384, 256, 1)])
        self.heads = nn.ModuleList(
            nn.Sequential(unit(width, 80), unit(80, 80), nn.Conv2d(80, 84, 1)) for width in (64, 128, 256)
        )

    def forward(self, x: Tensor) -> Tensor:
        double = partial(nn.functional.interpolate, scale_factor=2)
        fine = self.down[0](self.stem(x))
        middle = self.down[1](fine)
        coarse = self.down[2](middle)
        middle = self.up[0](torch.cat([double(coarse), middle], 1))
        fine = self.up[1](torch.cat([double(middle), fine], 1))
        middle = self.again[0](torch.cat([self.shrink[0](fine), middle], 1))
        coarse = self.again[1](torch.cat([self.shrink[1](middle), coarse], 1))
        levels = zip(self.heads, (fine, middle, coarse), strict=True)
        return torch.cat([head(y).flatten(2) for head, y in levels], 2).sigmoid()


# These libraries take seconds to import, which a run that finds everything kept does not spend.
def from_timm(name: str) -> nn.Module:
    import timm

    return timm.create_model(name)


def lraspp() -> nn.Module:
    from torchvision.models.segmentation import lraspp_mobilenet_v3_large

    return Field(lraspp_mobilenet_v3_large(weights_backbone=None), "out")


def segformer() -> nn.Module:
    from transformers import SegformerConfig, SegformerForSemanticSegmentation

    return Field(SegformerForSemanticSegmentation(SegformerConfig()), "logits")


def depth_anything() -> nn.Module:
    from transformers import DepthAnythingConfig, DepthAnythingForDepthEstimation

    return Field(DepthAnythingForDepthEstimation(DepthAnythingConfig()), "predicted_depth")


# name: how to make it, the side of its input
MODELS: dict[str, tuple[Callable[[], nn.Module], int]] = {
    "resnet50": (partial(from_timm, "resnet50"), 224),
    "efficientnet_b0": (partial(from_timm, "efficientnet_b0"), 224),
    "convnext_tiny": (partial(from_timm, "convnext_tiny"), 224),
    "detector": (Detector, 640),
    "lraspp": (lraspp, 512),
    "mobilevit_s": (partial(from_timm, "mobilevit_s"), 256),
    "vit_small": (partial(from_timm, "vit_small_patch16_224"), 224),
    "swin_tiny": (partial(from_timm, "swin_tiny_patch4_window7_224"), 224),
    "segformer_b0": (segformer, 512),
    "depth_anything_s": (depth_anything, 518),
}


class Files:
    """What is kept of one model. The export and the times are each written last, and so mark their step as done."""

    def __init__(self, folder: Path, name: str) -> None:
        self.input, self.model = folder / f"{name}.x.npy", folder / f"{name}.onnx"
        self.expected, self.times = folder / f"{name}.y.npy", folder / f"{name}.times.json"


@dataclass(frozen=True)
class Row:
    """One model's figures."""

    glownet_ms: float
    baseline_ms: float | None
    torch_f32_ms: float
    torch_f16_ms: float
    ratio: float
    passes: int
    programs: int
    peak_bytes: int
    first_result_ms: float
    precision: str
    error: float
    profile: list[dict[str, Any]]

    def is_right(self) -> bool:
        return self.error < (F32_BOUND if self.precision == "f32" else math.inf)


def build(name: str) -> tuple[nn.Module, Tensor]:
    """The network and its input, which are the same in every process."""
    make, side = MODELS[name]
    torch.manual_seed(0)
    network, x = make().eval(), torch.rand(1, 3, side, side)
    # Fresh networks have zero biases and gains, which would hide whole branches.
    for weights in network.parameters():
        weights.data += 0.02 * torch.rand_like(weights) * (weights.ndim < 2)
    return network, x


def export(name: str, folder: Path) -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    files = Files(folder, name)
    network, x = build(name)
    files.times.unlink(missing_ok=True)
    np.save(files.input, x.numpy())
    unfinished = files.model.with_suffix(".part")
    torch.onnx.export(network, x, unfinished, opset_version=17, dynamo=False)
    unfinished.replace(files.model)


def export_missing(names: list[str], folder: Path) -> dict[str, str]:
    """Exports, a process each, the models that the folder lacks. Returns the reason for each that failed."""
    missing = [name for name in names if not Files(folder, name).model.exists()]
    # PyTorch's threads do not survive a fork.
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        jobs = {name: pool.submit(export, name, folder) for name in missing}
    return {name: f"the export failed: {job.exception()!r}" for name, job in jobs.items() if job.exception()}


def time_torch(network: nn.Module, x: Tensor) -> tuple[float, Array]:
    with torch.no_grad():
        for _ in range(3):
            y = network(x)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            network(x)
    times = []
    for _ in range(25):
        start = time.perf_counter()
        graph.replay()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[5:]) * 1e3, y.float().cpu().numpy()


def record_torch(name: str, files: Files) -> None:
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    network, x = build(name)
    if not np.array_equal(x.numpy(), np.load(files.input)):
        raise RuntimeError(f"{files.model} was made from other random numbers; delete it")
    f32, expected = time_torch(network.cuda(), x.cuda())
    f16, _ = time_torch(network.half(), x.cuda().half())
    np.save(files.expected, expected)
    files.times.write_text(json.dumps({"f32": f32, "f16": f16}))


def call(binary: str, words: list[str | Path], flags: list[str], cache: Path) -> str:
    """Runs glownet with the driver's shader cache in that folder, and returns what it prints."""
    cache.mkdir(exist_ok=True)
    environment = os.environ | {DRIVER_CACHE: str(cache)}
    done = subprocess.run([binary, *words, *flags], env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{binary} {words[0]} gave exit status {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def measure(name: str, files: Files, args: argparse.Namespace, scratch: Path) -> Row:
    if not files.times.exists():
        record_torch(name, files)
    torch_ms, expected = json.loads(files.times.read_text()), np.load(files.expected)

    flags, cache = shlex.split(args.flags), scratch / "cache"
    glownet = partial(call, args.binary, flags=flags, cache=cache)
    plan = json.loads(glownet(["inspect", files.model, "--json"]))
    report = json.loads(glownet(["bench", files.model, "--json", "--profile", "--cache", cache]))
    glownet(["run", files.model, "-i", files.input, "-o", scratch, "--cache", cache])
    ours = np.load(scratch / "output_0.npy").astype(np.float64)
    if ours.shape != expected.shape:
        raise RuntimeError(f"the result has the shape {ours.shape}, not {expected.shape}")

    baseline_ms = None
    if args.baseline:
        cache = scratch / "baseline"
        printed = call(args.baseline, ["bench", files.model, "--json", "--cache", cache], flags, cache)
        baseline_ms = json.loads(printed)["resident_ms"]
    return Row(
        glownet_ms=report["resident_ms"],
        baseline_ms=baseline_ms,
        torch_f32_ms=torch_ms["f32"],
        torch_f16_ms=torch_ms["f16"],
        ratio=report["resident_ms"] / torch_ms["f32"],
        passes=plan["passes"],
        programs=plan["programs"],
        peak_bytes=plan["peak_bytes"],
        first_result_ms=report["first_result_ms"],
        precision=report["precision"].lower(),
        error=float(np.linalg.norm(ours - expected) / np.linalg.norm(expected.astype(np.float64))),
        profile=report["profile"],
    )


def print_line(name: str, cells: list[str]) -> None:
    print(f"{name:18}" + "".join(f"{cell:>9}" for cell in cells), flush=True)


def print_row(name: str, row: Row, dearest: int) -> None:
    figures = [row.glownet_ms, row.baseline_ms, row.torch_f32_ms, row.torch_f16_ms, row.ratio]
    counts = [row.passes, row.programs, row.peak_bytes >> 20, round(row.first_result_ms)]
    cells = [f"{figure:.2f}" for figure in figures if figure is not None]
    print_line(name, [*cells, *map(str, counts), f"{row.error:.0e}"])
    kinds: Counter[str] = Counter()
    for entry in row.profile:
        kinds[re.sub(r' ".*?"|, \[.*', "", entry["pass"])] += entry["ms"]
    for kind, ms in kinds.most_common(dearest):
        print(f"    {ms:7.2f}  {kind[:110]}", flush=True)


def compare(names: list[str], folder: Path, args: argparse.Namespace) -> dict[str, str]:
    """Prints the table. Returns the reason for each model that failed."""
    failures = export_missing(names, folder)
    builds = ["glownet", "baseline"] if args.baseline else ["glownet"]
    print_line("", [*builds, "f32", "f16", "ratio", "passes", "programs", "MiB", "first", "error"])
    rows: dict[str, Row] = {}
    for name in names:
        if name not in failures:
            try:
                with tempfile.TemporaryDirectory() as scratch:
                    rows[name] = measure(name, Files(folder, name), args, Path(scratch))
            except RuntimeError as problem:
                failures[name] = str(problem)
        if name in failures:
            print_line(name, ["failed"])
            continue
        print_row(name, rows[name], args.profile)
        if not rows[name].is_right():
            failures[name] = f"the error is {rows[name].error:.1e}"

    mean = statistics.geometric_mean(row.ratio for row in rows.values()) if rows else None
    if mean is not None:
        print(f"The geometric mean of the ratios is {mean:.2f}, over {len(rows)} of {len(names)} models.", flush=True)
    if args.json:
        models = {name: asdict(row) for name, row in rows.items()}
        args.json.write_text(json.dumps({"models": models, "geometric_mean": mean, "failures": failures}, indent=1))
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", nargs="?", help="the built command")
    parser.add_argument("--baseline", metavar="BINARY", help="another build, timed in the same run")
    parser.add_argument("--models", default=",".join(MODELS), metavar="NAME,...", help="default: all")
    parser.add_argument("--flags", default="", help="more flags for glownet")
    parser.add_argument("--profile", type=int, default=0, metavar="COUNT", help="list the dearest kinds of pass")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures and every pass's time there")
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="FOLDER",
        help="keep the exports and PyTorch's results and times there, and reuse them; the times hold for one machine",
    )
    parser.add_argument("--export-only", action="store_true", help="write NAME.onnx to the --keep folder, and stop")
    args = parser.parse_args()
    names = list(dict.fromkeys(args.models.split(",")))
    if not set(names) <= set(MODELS):
        parser.error(f"the models are: {', '.join(MODELS)}")
    if args.export_only and not args.keep:
        parser.error("--export-only needs --keep")
    if not args.export_only and not args.binary:
        parser.error("give the glownet binary to time")
    warnings.simplefilter("ignore")

    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        failures = export_missing(names, folder) if args.export_only else compare(names, folder, args)
    for name, reason in failures.items():
        print(f"error: {name}: {reason[:1000]}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
