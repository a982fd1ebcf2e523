"""Time `Processor.apply` on a style network beside the Rust library, from a frame in host memory to another.

  cargo bench --bench processor --no-run    prints the path of PROCESSOR
  python benches/python_processor.py PROCESSOR MODEL PHOTO

MODEL is fns_mosaic. It needs glownet's Python package, onnx, and PyTorch with CUDA. Rust has an RGBA frame, and Python
an RGBA and an RGB array. They take turns, and each time is the least of those turns' medians, in milliseconds. The
error is the largest difference from PyTorch's picture, in levels of 255. The exit status is 1 if it is above 1.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import glownet
import numpy as np
import torch
from peers import as_torch
from PIL import Image


def rust_ms(command: str, model: str, frame: Image.Image, runs: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "frame.bmp")
        frame.save(path)
        return float(subprocess.check_output([command, model, path, "bytes", f"--runs={runs}"]))


def python_ms(processor: glownet.Processor, frame: Any, runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        processor.apply(frame)
        times.append(time.perf_counter() - start)
    return 1e3 * float(np.median(times))


def expected_picture(model: str, rgb: Any) -> Any:
    """It is computed in doubles, since onnxruntime's instance norm loses a level at 1920x1080."""
    planes = torch.tensor(rgb).to("cuda", torch.double).permute(2, 0, 1).unsqueeze(0)
    return as_torch(Path(model), torch.double)(planes)[0].permute(1, 2, 0).clamp(0, 255).cpu().numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("processor", help="the built benches/processor.rs")
    parser.add_argument("model")
    parser.add_argument("photo")
    parser.add_argument("--sizes", nargs="+", default=["640x480", "1280x720", "1920x1080"])
    parser.add_argument("--runs", type=int, default=60)
    parser.add_argument("--turns", type=int, default=3)
    args = parser.parse_args()
    processor = glownet.Processor(args.model, encoding="bytes")
    print("| Frame size | Rust | Python, RGBA | Python, RGB | Error |")
    is_right = True
    for size in args.sizes:
        width, height = map(int, size.split("x"))
        frame = Image.open(args.photo).convert("RGB").resize((width, height))
        rgba, rgb = np.array(frame.convert("RGBA")), np.array(frame)
        expected = expected_picture(args.model, rgb)
        error = max(np.abs(processor.apply(array)[..., :3] - expected).max() for array in (rgba, rgb))
        is_right &= bool(error <= 1)
        turns = []
        for _ in range(args.turns):
            rust = rust_ms(args.processor, args.model, frame, args.runs)
            turns.append([rust, python_ms(processor, rgba, args.runs), python_ms(processor, rgb, args.runs)])
        rust, *python = np.min(turns, axis=0)
        figures = " | ".join(f"{each:.2f} ({100 * (each / rust - 1):+.1f}%)" for each in python)
        print(f"| {size} | {rust:.2f} | {figures} | {error:.2f} |", flush=True)
    sys.exit(not is_right)


if __name__ == "__main__":
    main()
