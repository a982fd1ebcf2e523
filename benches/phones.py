#!/usr/bin/env python3
"""Run a program on the real Mesa drivers of phone and board GPUs, with no such GPU.

  phones.py run GPU COMMAND...                  any GL program; set the driver's debug variables yourself
  phones.py stats MODEL [GLOWNET FLAGS] --x86 BINARY [--arm BINARY] [--gpus NAME,...] [--each] [--json]
                  [--check] [--min-density SHARE]

Mesa's drm-shim stands in for the kernel driver. Limits, validation and the shader compiler are real, but nothing is
executed: results are garbage and times mean nothing. These are Mesa's compilers, not the makers' own.

Debian builds the Mali and VideoCore drivers for arm64 only. They need `qemu-user` and a binary for
aarch64-unknown-linux-gnu (that target's standard library, linked by Debian's gcc-aarch64-linux-gnu).
The first call unpacks Debian's Mesa into ~/.cache/glownet-phones, and installs nothing. It takes Debian with apt.

`stats` runs `glownet bench` and reads what the compiler says of each program:
  spilling   programs that keep values in memory for want of registers
  starved    programs that leave room for less than half of the GPU's threads
  density    Adreno only: multiply-adds as a share of the issue slots of a whole run, over every thread of every pass

The density is an estimate. The instructions and the numbers of threads are exact, but nothing reports how often a loop
turns. So a program's costliest innermost loop gets as many turns as use up the cost that `glownet inspect` gives for
the pass, which is too many where that cost includes function calls, as a reduction's does. All other code counts once
for each thread, outer loops and both sides of a branch included. Waiting for memory does not count at all. The figure
guards against worse code and is no target, since needless multiply-adds raise it.

With --each it lists the programs, on Adreno with their own densities and their shares of the run's slots.
With --check it exits with 1 if a run fails, a program spills or is starved, or the density is under --min-density,
which is 0.2 by default. With --min-density 0, a model whose density cannot be estimated passes too.
"""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from typing import Any

from mesa_drivers import AMD64, ARM64, GPUS, Gpu, launch_on
from mesa_reports import REPORTING, Program, Work, read_programs

MIN_THREADS = 0.5
# Under that of every model in docs/phones.md. CI has a closer bound for each of them.
MIN_DENSITY = 0.2


@dataclass(frozen=True)
class Measurement:
    """What one GPU's compiler made of a model, or why that is not known."""

    programs: list[Program]
    failure: str | None = None
    # For each program, what all its passes do in one run. It is empty where that is not known.
    work: list[Work] = field(default_factory=list)

    @property
    def spilling(self) -> int:
        return sum(program.spills > 0 for program in self.programs)

    @property
    def starved(self) -> int:
        return sum(program.threads < MIN_THREADS for program in self.programs)

    @property
    def total(self) -> Work:
        return sum(self.work, Work())

    @property
    def density(self) -> float | None:
        return round(self.total.density, 3) if self.total.slots else None

    def summary(self) -> dict[str, object]:
        if self.failure:
            return {"failure": self.failure}
        counts = {"programs": len(self.programs), "spilling": self.spilling, "starved": self.starved}
        return {**counts, "density": self.density}

    def describe(self, index: int) -> str:
        program = self.programs[index]
        text = f"instructions {program.instructions:5}  spills {program.spills}  threads {program.threads:.2f}"
        if self.work and (work := self.work[index]).slots:
            text += f"  density {work.density:.2f}  share {work.slots / self.total.slots:.3f}"
        return text

    def complaints(self, min_density: float) -> list[str]:
        if self.failure:
            return [f"the run failed: {self.failure}"]
        found = []
        if self.spilling:
            found.append(f"{self.spilling} of {len(self.programs)} programs spill")
        if self.starved:
            found.append(f"{self.starved} of {len(self.programs)} programs are starved")
        if self.density is not None and self.density < min_density:
            found.append(f"the density is {self.density}, under {min_density}")
        if self.density is None and min_density and self.programs[0].code:
            found.append("there is no density, since the compiled programs are not those of the plan")
        return found


def work_by_program(programs: list[Program], plan: Any) -> list[Work]:
    codes = [program.code for program in programs if program.code]
    # A fallback or a branch on the host changes what is compiled, and then the numbers do not match.
    if len(codes) != plan["programs"]:
        return []
    totals = [Work()] * len(codes)
    for work in filter(None, (step["work"] for step in plan["explanation"])):
        totals[work["program"]] += codes[work["program"]].run(work["units"], work["unit_cost"])
    return totals


def measure(gpu: Gpu, binary: str, flags: list[str]) -> Measurement:
    def call(*words: str) -> subprocess.CompletedProcess[str]:
        launch = launch_on(gpu, [binary, *words, *flags, "--no-cache", "--json"])
        environment = launch.environment | (REPORTING if words == ("bench",) else {})
        return subprocess.run(launch.command, env=environment, capture_output=True, errors="replace", check=True)

    try:
        bench = call("bench")
        programs = read_programs(gpu, bench.stderr + bench.stdout)
        if not programs:
            return Measurement([], "the compiler reported no program")
        if not programs[0].code:
            return Measurement(programs)
        return Measurement(programs, work=work_by_program(programs, json.loads(call("inspect", "--explain").stdout)))
    except subprocess.CalledProcessError as failure:
        return Measurement([], f"exit {failure.returncode}: {failure.stderr.strip()[-200:]}")


def report(name: str, measurement: Measurement, as_json: bool, each: bool) -> None:
    summary = measurement.summary()
    if as_json:
        print(json.dumps({"gpu": name, **summary}))
    else:
        print(f"{name:11}" + "  ".join(f"{key} {value}" for key, value in summary.items() if value is not None))
    if each:
        for index in range(len(measurement.programs)):
            print(f"{index:8}  {measurement.describe(index)}")
    sys.stdout.flush()


def stats(words: list[str]) -> None:
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    for flag in ("--x86", "--arm", "--gpus"):
        parser.add_argument(flag)
    for flag in ("--each", "--json", "--check"):
        parser.add_argument(flag, action="store_true")
    parser.add_argument("--min-density", type=float, default=MIN_DENSITY)
    arguments, bench_arguments = parser.parse_known_args(words)
    binaries = {AMD64: arguments.x86, ARM64: arguments.arm}
    possible = [name for name, gpu in GPUS.items() if gpu.shim and binaries[gpu.architecture]]
    if not possible:
        parser.error("give a glownet binary with --x86, --arm or both")
    names = arguments.gpus.split(",") if arguments.gpus else possible
    for name in names:
        if name not in possible:
            parser.error(f"with these binaries, the GPUs are {', '.join(possible)}, and not {name}")

    complaints = []
    for name in names:
        gpu = GPUS[name]
        measurement = measure(gpu, binaries[gpu.architecture], bench_arguments)
        report(name, measurement, arguments.json, arguments.each)
        complaints += [f"error: {name}: {complaint}" for complaint in measurement.complaints(arguments.min_density)]
    if arguments.check and complaints:
        sys.exit("\n".join(complaints))


def main() -> None:
    match sys.argv[1:]:
        case ["stats", *words]:
            stats(words)
        case ["run", name, *command] if name in GPUS and command:
            launch = launch_on(GPUS[name], command)
            os.execvpe(launch.command[0], launch.command, launch.environment)
        case _:
            sys.exit(f"{__doc__}\nGPUs: {', '.join(GPUS)}")


if __name__ == "__main__":
    main()
