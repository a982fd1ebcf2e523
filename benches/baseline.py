#!/usr/bin/env python3
"""Time one build of glownet beside an earlier one, on models whose inputs have fixed shapes.

  baseline.py GLOWNET BASELINE MODEL... [--backends compute,fragment] [--rounds N]

Times are in milliseconds, with the driver's shader cache off and glownet's too. Each is the least of the rounds.

  resident  the median time of a run whose data stays on the GPU
  first     from opening the model to its first result
  error     the relative L2 distance between the two builds' outputs, for noise in 0..1

The means of the ratios are geometric. The exit status is 1 if a run fails or the outputs differ.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from litert_gl import distance
from numpy.typing import NDArray

TOLERANCE = 1e-3
FIGURES = {"resident": "resident_ms", "first": "first_result_ms"}


def call(binary: str, *words: str | Path) -> str:
    environment = os.environ | {"__GL_SHADER_DISK_CACHE": "0", "MESA_SHADER_CACHE_DISABLE": "true"}
    command = [binary, *map(str, words), "--no-cache"]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


def outputs_of(binary: str, model: Path, backend: str) -> NDArray[Any]:
    ports = json.loads(call(binary, "inspect", model, "--json"))["inputs"]
    noise = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        flags = []
        for index, port in enumerate(ports):
            np.save(f"{folder}/{index}.npy", noise.random(port["shape"], np.float32))
            flags += ["--input", f"{folder}/{index}.npy"]
        call(binary, "run", model, *flags, "--output", folder, "--backend", backend)
        return np.concatenate([np.load(path).ravel() for path in sorted(Path(folder).glob("output_*.npy"))])


def disagreement(builds: list[str], model: Path, backend: str) -> float:
    return distance(*(outputs_of(binary, model, backend) for binary in builds))


def times(builds: list[str], model: Path, backend: str, rounds: int) -> dict[str, list[float]]:
    """For each figure, that of each build. The builds take turns, so that a busy moment does not favour one."""
    reports = [
        [json.loads(call(binary, "bench", model, "--backend", backend, "--json")) for binary in builds]
        for _ in range(rounds)
    ]
    return {
        name: [min(report[key] for report in of_build) for of_build in zip(*reports, strict=True)]
        for name, key in FIGURES.items()
    }


def compare(builds: list[str], models: list[Path], backend: str, rounds: int) -> bool:
    """Prints one back end's rows, and gives whether all outputs agree."""
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        errors = list(threads.map(lambda model: disagreement(builds, model, backend), models))
    ratios: dict[str, list[float]] = {name: [] for name in FIGURES}
    for model, error in zip(models, errors, strict=True):
        cells = []
        for name, (ours, earlier) in times(builds, model, backend, rounds).items():
            ratios[name].append(ours / earlier)
            cells.append(f"{name} {ours:8.3f} of {earlier:8.3f}, {ours / earlier:.2f}")
        print(f"{model.stem:30}{backend:9}{' | '.join(cells)} | error {error:.0e}", flush=True)
    means = [f"{name} {statistics.geometric_mean(each):.2f}" for name, each in ratios.items()]
    print(f"{'mean':30}{backend:9}{' | '.join(means)}", flush=True)
    return all(error <= TOLERANCE for error in errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("glownet", help="the built command")
    parser.add_argument("baseline", help="an earlier build of it")
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--backends", default="compute,fragment")
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    builds, backends = [arguments.glownet, arguments.baseline], arguments.backends.split(",")
    agreements = [compare(builds, arguments.models, backend, arguments.rounds) for backend in backends]
    if not all(agreements):
        sys.exit(f"error: the outputs of the two builds differ by more than {TOLERANCE}")


if __name__ == "__main__":
    main()
