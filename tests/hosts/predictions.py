"""Compares what a host program reads from a predictor with `glownet predict --json`, field by field.

Usage: predictions.py fields GLOWNET CASES TASKS PROGRAM...    for describe.c or Describe.java
       predictions.py example GLOWNET MODEL PHOTO < PRINTED    for one of the examples

CASES is the folder of predictor_cases.py. TASKS has the trained bundles, which are left out if it is missing.
"""

import json
import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

# The fields of an object that only a trained bundle fills in.
OF_BUNDLES = {"world_points", "handedness", "blendshapes", "matrix"}
OF_SMALL_MODELS = {"index", "label", "score", "box", "rotated", "points", "visibility"}


def printed(*command: str | Path) -> Any:
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def require_same(actual: Any, expected: Any, where: str) -> None:
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys(), f"{where} has {sorted(actual)}, not {sorted(expected)}"
        for key in expected:
            require_same(actual[key], expected[key], f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), f"{where} has {len(actual)} elements, not {len(expected)}"
        for index, element in enumerate(expected):
            require_same(actual[index], element, f"{where}[{index}]")
    elif isinstance(expected, float):
        # The command rounds to five places.
        assert math.isclose(actual, expected, rel_tol=1e-6, abs_tol=1e-5), f"{where} is {actual}, not {expected}"
    else:
        assert actual == expected, f"{where} is {actual!r}, not {expected!r}"


def without_empty(value: Any) -> Any:
    """The command leaves out what a model does not give, and the programs print null or an empty list."""
    if isinstance(value, dict):
        return {key: without_empty(field) for key, field in value.items() if field not in (None, [])}
    return [without_empty(element) for element in value] if isinstance(value, list) else value


def compare(glownet: str, program: list[str], model: Path, photo: Path, backend: str) -> set[str]:
    """Gives the fields that the objects had."""
    with Image.open(photo) as picture:
        width, height = picture.size
    actual = without_empty(printed(*program, backend, model, photo.with_suffix(".u8"), str(width), str(height)))
    mask = photo.with_name(f"{model.stem}-{backend}.npy")
    flags: list[str | Path] = ["--save-mask", mask] if "mask" in actual else []
    expected = printed(glownet, "predict", model, photo, "--json", "--backend", backend, "--no-cache", *flags)
    del expected["source"]
    if flags:
        # The command sums a mask up, and the programs print all of it.
        expected["mask"] = {"kind": expected["mask"]["kind"], "values": np.load(mask).ravel().tolist()}
    for found in expected.get("objects", []):
        found.pop("share", None)
    require_same(actual, expected, f"{model.name} with {backend} shaders")
    return {field for found in actual.get("objects", []) for field in found}


def small_copy(photo: Path, folder: Path) -> Path:
    """As a PNG file for the command, and as the same pixels for the programs."""
    picture = Image.open(photo).convert("RGBA")
    picture.thumbnail((256, 256))
    copy = folder / f"{photo.stem}.png"
    Image.frombytes("RGBA", picture.size, picture.tobytes()).save(copy)
    copy.with_suffix(".u8").write_bytes(picture.tobytes())
    return copy


def check_fields(glownet: str, cases: Path, tasks: Path, program: list[str]) -> None:
    runs, wanted = [], set(OF_SMALL_MODELS)
    if tasks.is_dir():
        # A bundle takes seconds in a debug build, so each runs on one back end.
        astronaut = small_copy(Path("examples/photos/astronaut.jpg"), cases)
        runs.append((tasks / "face_landmarker.task", astronaut, "compute"))
        runs.append((cases / "hand.task", small_copy(tasks / "thumb.jpg", cases), "fragment"))
        wanted |= OF_BUNDLES
    for model in ["classifier", "segmenter", "pose.onnx", "obb.onnx", "segment.onnx"]:
        runs += [(cases / model, cases / "scene.png", backend) for backend in ("compute", "fragment")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        seen = set().union(*pool.map(lambda run: compare(glownet, program, *run), runs))
    assert seen >= wanted, f"no object had {wanted - seen}"


def check_example(glownet: str, model: str, photo: str) -> None:
    (expected,) = printed(glownet, "predict", model, photo, "--json", "--no-cache")["objects"]
    label, score, _, *box = sys.stdin.read().split()
    assert label == expected["label"] and abs(float(score) - expected["score"]) < 0.01, f"it printed {label} {score}"
    assert np.abs(np.array(box, float) - expected["box"]).max() < 1, f"its box is {box}, not {expected['box']}"


def main(job: str, glownet: str, first: str, second: str, *program: str) -> None:
    if job == "fields":
        check_fields(glownet, Path(first), Path(second), list(program))
    elif job == "example":
        check_example(glownet, first, second)
    else:
        sys.exit(__doc__)
    print(f"the predictor's {job}: as expected")


if __name__ == "__main__":
    main(*sys.argv[1:])
