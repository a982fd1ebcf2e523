"""Threads, the garbage collector, Ctrl-C and forks."""

import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import glownet
import numpy as np
import pytest
from support import WAVE, expected, in_new_process, model, noise, photo, python_command

SECONDS = float(os.environ.get("GLOWNET_THREAD_SECONDS", 4))
LAYER = model(
    "g (float[1,4,H,W] x) => (float[1,4,H,W] y) { c = Conv<pads=[1,1,1,1]>(x, w) y = Relu(c) }", w=noise(4, 4, 3, 3)
)


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@pytest.mark.parametrize("sharing", ["one session", "own sessions", "own devices"])
def test_eight_threads_get_their_own_results_in_flat_memory(sharing):
    inputs = [noise(1, 4, 64, 64 + index % 2, seed=index) for index in range(8)]
    outputs = [expected(LAYER, x=array)[0] for array in inputs]
    shared = glownet.InferenceSession(LAYER)
    devices = [glownet.Device() if sharing == "own devices" else None for _ in inputs]
    sessions = [
        shared if sharing == "one session" else glownet.InferenceSession(LAYER, device=each) for each in devices
    ]

    def work(index, seconds):
        runs, end = 0, time.monotonic() + seconds
        while runs < 3 or time.monotonic() < end:
            (result,) = sessions[index].run(None, {"x": inputs[index]})
            assert np.abs(result - outputs[index]).max() < 1e-4
            runs += 1
        return runs

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8), [SECONDS / 4] * 8))
        before = resident_bytes()
        runs = sum(pool.map(work, range(8), [SECONDS] * 8))
        growth = resident_bytes() - before
    print(f"{sharing}: {runs} runs, and memory grew by {growth >> 10} KiB")
    assert growth < 4 << 20


def test_objects_that_other_threads_drop_are_freed():
    def churn():
        sessions = [glownet.InferenceSession(LAYER)]
        sessions[0].run(None, {"x": np.zeros((1, 4, 512, 512), np.float32)})
        dropper = threading.Thread(target=sessions.clear)
        dropper.start()
        dropper.join()
        glownet.Network(LAYER).close()
        return resident_bytes()

    sizes = [churn() for _ in range(12)]
    assert max(sizes[8:]) - max(sizes[:4]) < 32 << 20


def test_other_threads_run_while_the_gpu_works():
    processor, pixels, ticks = glownet.Processor(WAVE, encoding="bytes"), photo(256, 256), []
    worker = threading.Thread(target=processor.apply, args=[pixels])
    worker.start()
    while worker.is_alive():
        ticks.append(time.monotonic())
        time.sleep(0.001)
    assert np.diff(ticks).max() < (ticks[-1] - ticks[0]) / 2


def test_ctrl_c_stops_a_long_job_and_the_processor_still_works():
    program = """
        import signal
        # A job in the background inherits an order to ignore the signal.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        processor = glownet.Processor(MODELS / "unchanged.onnx", tile=8)
        reports = []
        def report(done, total):
            reports.append(done / total)
            if len(reports) == 1:
                print("started", flush=True)
        try:
            processor.apply(photo(2048, 2048), progress=report)
        except KeyboardInterrupt:
            print(reports[-1] < 0.1, (processor.apply(photo()) == photo()).all())
    """
    with subprocess.Popen(
        python_command(program), stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parent
    ) as child:
        try:
            assert child.stdout.readline() == "started\n"
            child.send_signal(signal.SIGINT)
            assert (child.communicate(timeout=120)[0], child.returncode) == ("True True\n", 0)
        finally:
            child.kill()


def test_a_fork_gets_an_error_unless_it_came_first():
    program = """
        def in_fork(work):
            if os.fork() == 0:
                try:
                    work()
                    print("worked")
                except glownet.ContextError as error:
                    print("spawn" in str(error))
                sys.exit(3)
            assert os.waitstatus_to_exitcode(os.wait()[1]) == 3

        file = model("g (float[1] x) => (float[1] y) { y = Neg(x) }")
        in_fork(lambda: glownet.Network(file).run([1]))
        network = glownet.Network(file)
        for work in [lambda: network.run([1]), lambda: glownet.Network(file), glownet.Device]:
            in_fork(work)
        print(network.run([1]))
    """
    assert in_new_process(program).split("\n") == [
        "worked",
        "True",
        "True",
        "True",
        "[array([-1.], dtype=float32)]",
        "",
    ]


def test_the_process_exits_cleanly_while_a_daemon_thread_is_in_a_run():
    program = """
        import threading
        network, started = glownet.Network(WAVE), threading.Event()
        def work():
            while True:
                network.run(noise(1, 3, 64, 64), progress=lambda *_: started.set())
        threading.Thread(target=work, daemon=True).start()
        print(started.wait())
    """
    assert in_new_process(program) == "True\n"
