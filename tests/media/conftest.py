"""Photos and videos through the command. Pillow and plain ffmpeg make the files and read the results."""

import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["compute", "fragment"])
def backend(request):
    return f"--backend={request.param}"
