#!/usr/bin/env python3
"""Time glownet's web package beside MediaPipe's, in Chromium on a GPU.

  benches/browser_gpu/pack web/dist FOLDER        where there is a network
  tar xf browser.tar && ./unpack && ./drive.py    where there is a GPU; this needs only Python and dpkg

site/lib is a copy of web/dist/lib, and can be replaced by another. A second one at site/baseline is timed too.

Each row is a new Chromium with its shader caches off. Times are in milliseconds.
  run    the median from an ImageBitmap to results in JavaScript; the runs alternate between two pictures
  first  from importing the library, from a local server, to its first result
  error  how far glownet's results are from the right ones, as said below
  ratio  the time over that of MediaPipe on the GPU

In the jobs that end in -task, both libraries do the whole task in video mode: they follow one face, hand or body, or
read a mask of the picture's size. `--jobs tasks` chooses these. The error is from MediaPipe's results on the GPU, once
each picture has been held still: the mean distance of the points as a share of their diagonal, or the mean difference
of the masks.

In the other jobs glownet runs only the network, and the error is the largest relative L2 distance of any run's outputs
from those of LiteRT on the CPU. MediaPipe does its whole task, and only the number of its results is checked.

The exit status is 1 if a run fails or a result is wrong.
"""

import argparse
import http.server
import json
import math
import os
import queue
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

Report = dict[str, Any]

HERE = Path(__file__).resolve().parent
CHROMIUM = HERE / "usr/lib/chromium/chromium-headless-shell"
# Each with the largest error of a right result.
TASKS = {"face-task": 0.01, "hand-task": 0.02, "pose-task": 0.02, "selfie-task": 0.02}
if not (HERE / "site/thumb.0.png").exists():
    del TASKS["hand-task"]
JOBS = ["selfie", "faces", "mesh", "palms", *TASKS]
PEER = "mediapipe-GPU"
ENGINES = [PEER, "mediapipe-CPU", "glownet-f32", "glownet-fast", "baseline-f32", "baseline-fast"]
FLAGS = [
    "--enable-gpu",
    "--use-gl=angle",
    "--ignore-gpu-blocklist",
    "--disable-gpu-shader-disk-cache",
    # Without this, the browser exits once the page has loaded.
    "--remote-debugging-port=0",
    # MediaPipe reports its use to its makers. This rule and the page's policy each keep that from leaving.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
reports: queue.Queue[Report] = queue.Queue()


class Site(http.server.SimpleHTTPRequestHandler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments, directory=str(HERE / "site"))

    def end_headers(self) -> None:
        self.send_header("Content-Security-Policy", "connect-src 'self'")
        # An isolated page gets a finer clock.
        self.send_header("Cross-Origin-Opener-Policy", "same-origin")
        self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
        super().end_headers()

    def do_POST(self) -> None:
        report = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(204)
        self.end_headers()
        reports.put(report)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass


def await_report(browser: subprocess.Popen[bytes], log: Path, seconds: float) -> Report:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            return reports.get(timeout=0.5)
        except queue.Empty:
            if browser.poll() is not None:
                return {"failure": f"Chromium exited: {log.read_text(errors='replace').strip()[-400:]}"}
    return {"failure": f"there was no report within {seconds:g} seconds"}


def visit(address: str, angle: str, seconds: float) -> Report:
    environment = os.environ | {
        "LD_LIBRARY_PATH": ":".join(filter(None, [f"{HERE}/libs", os.environ.get("LD_LIBRARY_PATH")])),
        "MESA_SHADER_CACHE_DISABLE": "true",
        "__GL_SHADER_DISK_CACHE": "0",
    }
    # Chromium refuses to start its sandbox as root.
    flags = [*FLAGS, "--no-sandbox"] if os.geteuid() == 0 else FLAGS
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile, open(f"{profile}/log", "wb") as log:
        command = [str(CHROMIUM), *flags, f"--use-angle={angle}", f"--user-data-dir={profile}", address]
        browser = subprocess.Popen(command, env=environment, stderr=log, start_new_session=True)
        try:
            return await_report(browser, Path(log.name), seconds)
        finally:
            if browser.poll() is None:
                os.killpg(browser.pid, signal.SIGKILL)
                browser.wait()


def difference(found: Report, wanted: Report) -> float:
    if "mask" in wanted:
        return statistics.fmean(abs(a - b) for a, b in zip(found["mask"], wanted["mask"], strict=True))
    # A model only guesses at the points outside the picture.
    pairs = zip(found["points"], wanted["points"], strict=True)
    inside = [(own, (x, y)) for own, (x, y) in pairs if 0 <= x <= wanted["width"] and 0 <= y <= wanted["height"]]
    diagonal = math.hypot(*(max(axis) - min(axis) for axis in zip(*wanted["points"], strict=True)))
    return statistics.fmean(math.dist(*pair) for pair in inside) / diagonal


def row(report: Report, peer: Report | None) -> str:
    text = f"run {report['median']:7.2f}  fastest {report['fastest']:7.2f}  first {report['first']:5.0f}"
    if "error" in report:
        text += f"  error {report['error']:.1e}"
        if peer:
            text += f" | ratio run {report['median'] / peer['median']:.2f}  first {report['first'] / peer['first']:.2f}"
    return text


def parse_arguments() -> argparse.Namespace:
    engines = [name for name in ENGINES if not name.startswith("baseline") or (HERE / "site/baseline").is_dir()]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--jobs", default=",".join(JOBS), help="default: %(default)s")
    parser.add_argument("--engines", default=",".join(engines), help="default: %(default)s")
    parser.add_argument("--angle", default="gles-egl", help="ANGLE's back end; default: %(default)s")
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--timeout", type=float, default=60, help="the seconds that one row may take")
    arguments = parser.parse_args()
    arguments.jobs = arguments.jobs.replace("tasks", ",".join(TASKS))
    for option, known in (("jobs", JOBS), ("engines", engines)):
        chosen = getattr(arguments, option).split(",")
        if not set(chosen) <= set(known):
            parser.error(f"the {option} are: {', '.join(known)}")
        # This order puts the peer before the rows that are compared with it.
        setattr(arguments, option, [name for name in known if name in chosen])
    if PEER not in arguments.engines and set(arguments.jobs) & set(TASKS):
        parser.error(f"the results of a task are checked against those of {PEER}, so that must be one of the engines")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if not CHROMIUM.exists():
        parser.error("run the copy of this script that is in browser.tar, after ./unpack")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Site)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    complaints, renderer = [], None
    for job in arguments.jobs:
        done: dict[str, Report] = {}
        for engine in arguments.engines:
            address = f"http://127.0.0.1:{server.server_port}/?job={job}&engine={engine}&runs={arguments.runs}"
            report = visit(address, arguments.angle, arguments.timeout)
            if "failure" in report:
                complaints.append(f"error: {job} with {engine}: {report['failure']}")
                print(f"{job:13}{engine:15}failed", flush=True)
                continue
            if report["renderer"] != renderer:
                renderer = report["renderer"]
                print(renderer)
            if job in TASKS and PEER in done and not engine.startswith("mediapipe"):
                errors = list(map(difference, report["settled"], done[PEER]["settled"]))
                report["error"] = max(errors)
                if not all(error <= TASKS[job] for error in errors):
                    complaints.append(f"error: {job} with {engine}: the results are {errors} from MediaPipe's")
            done[engine] = report
            print(f"{job:13}{engine:15}{row(report, done.get(PEER))}", flush=True)
    if complaints:
        sys.exit("\n".join(complaints))


if __name__ == "__main__":
    main()
