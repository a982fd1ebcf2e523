"""No job loses a file, or leaves part of one."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from clips import ffmpeg, smooth
from command import GLOWNET, IDENTITY, all_files, apply, glownet, refuses
from PIL import Image
from viewer import astronaut, levels


def fill(folder, names=("a.png", "b.png"), side=16):
    os.mkdir(folder)
    for name in names:
        astronaut(side, side).save(f"{folder}/{name}")


@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
@pytest.mark.parametrize(
    ("source", "result"),
    [
        ("in/a.png", "in/a.png"),
        ("in/a.png", "soft.png"),
        ("soft.png", "in/a.png"),
        ("in/a.png", "hard.png"),
        ("in", "in/new/.."),
        ("in", "new/../in"),
        ("in", "linked"),
        ("in", "links"),
        ("links", "in"),
    ],
)
def test_an_original_is_never_replaced(source, result, flags):
    fill("in")
    os.mkdir("links")
    os.symlink("in/a.png", "soft.png")
    os.link("in/a.png", "hard.png")
    os.symlink("in", "linked")
    os.symlink("../in/b.png", "links/b.png")
    refuses("style", source, "-o", result, *flags, saying=["this is the input"])
    assert not Path("in/new").exists() and not Path("new").exists()


def test_neither_is_a_backdrop_or_an_array():
    fill("in")
    refuses("apply", IDENTITY, "in/a.png", "-o", "in/b.png", "--backdrop", "in/b.png", saying=["this is the input"])
    np.save("in/output_0.npy", np.ones((1, 3, 2, 2), np.float32))
    refuses("run", IDENTITY, "-i", "in/output_0.npy", "-o", "in", saying=["this is the input"])


def test_swapped_folders_are_refused_before_any_work():
    fill("photos")
    fill("styled", ["0.png", "a.png", "b.png"], side=8)
    refuses("style", "styled", "-o", "photos", saying=["a.png and 1 more", "--overwrite", "--skip-existing"])
    apply("styled", "photos", "--skip-existing")
    assert [Image.open(f"photos/{name}.png").width for name in "0ab"] == [8, 16, 16]
    apply("styled", "photos", "--overwrite")
    assert [Image.open(f"photos/{name}.png").width for name in "0ab"] == [8, 8, 8]


def test_a_resumed_job_has_the_state_of_a_whole_one():
    os.mkdir("in")
    for index in range(3):
        Image.new("RGB", (4, 4), (20,) * 3).save(f"in/{index}.png")
    running_total = IDENTITY.parent / "../data/cli/models/running_total.onnx"
    apply("in", "out", "--carry", "total=before", model=running_total)
    os.remove("out/2.png")
    apply("in", "out", "--carry", "total=before", "--skip-existing", model=running_total)
    assert (levels("out/2.png") == 60).all()


@pytest.mark.parametrize("encoder", ["libx265", "libx264"])
def test_a_full_disk_is_named_and_the_earlier_video_stays(encoder):
    ffmpeg("-f lavfi -i color=gray:size=128x96:duration=1,noise=alls=80:allf=t -pix_fmt yuv420p in.mp4")
    Path("out.mp4").write_text("a good result")
    words = ["apply", IDENTITY, "in.mp4", "-o", "out.mp4", "--no-cache", "--encode", f"-c:v {encoder} -crf 20"]
    limit = "export MESA_SHADER_CACHE_DISABLE=true; trap '' XFSZ; ulimit -f 20"
    refuses(*words, saying=["File too large"], shell_setup=limit)


def test_a_picture_past_the_size_limit_leaves_nothing():
    astronaut(256, 256).save("in.png")
    limit = "export MESA_SHADER_CACHE_DISABLE=true; ulimit -f 20"
    refuses("apply", IDENTITY, "in.png", "-o", "out.png", "--no-cache", saying=["too large"], shell_setup=limit)


def hang_up(launcher):
    """Gives the exit status of a job whose terminal closes while it writes."""
    command = [*launcher, GLOWNET, "apply", IDENTITY, "in.mp4", "-o", "out.mkv", "--encode", "-flush_packets 1"]
    job = subprocess.Popen(command, start_new_session=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    while not any(path.exists() and path.stat().st_size for path in Path().glob(".glownet-*")):
        assert job.poll() is None, "it ended before its terminal could close"
        time.sleep(0.005)
    os.killpg(job.pid, signal.SIGHUP)
    return job.wait()


def test_a_closed_terminal_leaves_no_partial_file_and_nohup_still_works():
    ffmpeg(f"{smooth(seconds=60, size='16x16')} -pix_fmt yuv420p in.mp4")
    before = all_files()
    assert hang_up(["env", "--default-signal=HUP"]) == -signal.SIGHUP
    assert all_files() == before
    assert hang_up(["nohup"]) == 0
    assert glownet("apply", IDENTITY, "in.mp4", "-o", "out.mkv", "--skip-existing") == ""
