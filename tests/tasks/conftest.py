"""`glownet predict` with trained models. The step `predict` of .ci/run sets the variables that name what it needs."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["compute", "fragment"])
def backend(request):
    return f"--backend={request.param}"


@pytest.fixture(scope="session")
def mediapipe():
    """A function from a kind of task, a model and pictures to MediaPipe's results."""
    command = [os.environ["MEDIAPIPE_PYTHON"], ROOT / "scripts/oracle/mediapipe_results.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as oracle:

        def results(kind, model, pictures, video=False):
            job = {"kind": kind, "model": str(model), "pictures": [str(p.absolute()) for p in pictures], "video": video}
            print(json.dumps(job), file=oracle.stdin, flush=True)
            return json.loads(oracle.stdout.readline())

        yield results
