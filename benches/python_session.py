"""Time `InferenceSession.run` beside the Rust library and onnxruntime, from an array in host memory to another.

  python -m benches.python_session GLOWNET MODEL=1x3x224x224 MODEL=1x3x720x1280

GLOWNET is the command, whose `bench` gives Rust's time. The Python package must be installed. Rust and Python take
turns, and each time is the least of those turns' medians, in milliseconds. onnxruntime runs on the CPU, and on CUDA
if it has that. The exit status is 1 if glownet's result is not onnxruntime's.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import glownet
import numpy as np
import onnxruntime

LEAST_RUNS, LEAST_SECONDS = 5, 0.5
MAX_ERROR = 1e-3


def median_ms(session: Any, feed: dict[str, Any]) -> float:
    times: list[float] = []
    while len(times) < LEAST_RUNS or sum(times) < LEAST_SECONDS:
        start = time.perf_counter()
        session.run(None, feed)
        times.append(time.perf_counter() - start)
    return 1e3 * float(np.median(times))


def rust_ms(command: str, model: str, shape: str) -> float:
    report = subprocess.run([command, "bench", model, "--shape", shape, "--json"], stdout=subprocess.PIPE, check=True)
    return float(json.loads(report.stdout)["host_ms"])


def waves(shape: list[int]) -> Any:
    """The input of `glownet bench`, since a GPU's speed depends on its numbers."""
    y, x = np.divmod(np.arange(np.prod(shape)), shape[-1])
    return (0.5 + 0.3 * np.sin(0.05 * x + 0.02 * y) + 0.2 * np.cos(0.07 * y - 0.01 * x)).astype("f4").reshape(shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("glownet")
    parser.add_argument("cases", nargs="+", metavar="MODEL=SHAPE")
    parser.add_argument("--turns", type=int, default=5)
    args = parser.parse_args()
    providers = [name for name in onnxruntime.get_available_providers() if name.startswith(("CPU", "CUDA"))]
    print(f"| Model | Rust | Python | Added | {' | '.join(providers)} | Error |")
    is_right = True
    for model, shape in (case.rsplit("=", 1) for case in args.cases):
        session = glownet.InferenceSession(model)
        feed = {session.get_inputs()[0].name: waves([int(extent) for extent in shape.split("x")])}
        actual = session.run(None, feed)[0]
        turns = [(rust_ms(args.glownet, model, shape), median_ms(session, feed)) for _ in range(args.turns)]
        rust, python = np.min(turns, axis=0)

        peers = [onnxruntime.InferenceSession(model, providers=[provider]) for provider in providers]
        expected = peers[-1].run(None, feed)[0]
        error = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
        is_right &= bool(error < MAX_ERROR)
        added = f"{1e3 * (python - rust):.0f} µs, {100 * (python / rust - 1):.1f}%"
        others = " | ".join(f"{median_ms(peer, feed):.2f}" for peer in peers)
        print(
            f"| {Path(model).stem} {shape} | {rust:.3f} | {python:.3f} | {added} | {others} | {error:.0e} |", flush=True
        )
    sys.exit(not is_right)


if __name__ == "__main__":
    main()
