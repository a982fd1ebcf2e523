"""Runs `glownet predict`, and compares its objects with an oracle's."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

Json = dict[str, Any]


def predict(binary: str | Path, *arguments: str | Path) -> list[Json]:
    done = subprocess.run([binary, "predict", *arguments, "--json"], capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return [json.loads(line) for line in done.stdout.splitlines()]


def overlap(a: Sequence[float], b: Sequence[float]) -> float:
    """The intersection over the union. Each box is grown by half a pixel, so that one with no area can match."""
    both = max(0, min(a[2], b[2]) - max(a[0], b[0]) + 1) * max(0, min(a[3], b[3]) - max(a[1], b[1]) + 1)
    return both / (sum((box[2] - box[0] + 1) * (box[3] - box[1] + 1) for box in (a, b)) - both)


def clipped(box: Sequence[float], result: Json) -> list[float]:
    return [float(side) for side in np.clip(box, 0, [result["width"], result["height"]] * 2)]


def match_boxes(result: Json, expected: list[Json], least: float, slack: float) -> list[tuple[Json, Json]]:
    """Pairs each of the oracle's objects with ours, which must overlap it by 0.9 and have its score within `slack`.

    An object whose score is within `slack` of the least may be missing on either side.
    """
    left, pairs = list(result["objects"]), []
    for wanted in expected:
        box = clipped(wanted["box"], result)
        alike = [own for own in left if own["label"] == wanted["label"] and overlap(own["box"], box) >= 0.9]
        best = min(alike, key=lambda own: abs(own["score"] - wanted["score"]), default=None)
        if best is None:
            assert wanted["score"] < least + slack, f"{result['source']}: {wanted} is not among {result['objects']}"
            continue
        assert abs(best["score"] - wanted["score"]) <= slack, f"{result['source']}: {best} for {wanted}"
        left.remove(best)
        pairs.append((best, wanted))
    assert all(own["score"] < least + slack for own in left), f"{result['source']}: {left} should not be there"
    return pairs


def point_error(found: Json, expected: Json) -> float:
    """The mean distance between two objects' points, as a share of the diagonal of the expected points' box."""
    ours, theirs = (np.array(own["points"])[:, :2] for own in (found, expected))
    return float(np.linalg.norm(ours - theirs, axis=1).mean() / np.linalg.norm(np.ptp(theirs, axis=0)))
