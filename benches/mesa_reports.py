"""Reads what Mesa's shader compilers print of each program."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from math import prod

from mesa_drivers import Gpu

# The environment variables that make each compiler print.
REPORTING = {
    "IR3_SHADER_DEBUG": "cs,fs",
    "AGX_MESA_DEBUG": "shaderdb",
    "BIFROST_MESA_DEBUG": "shaderdb",
    "V3D_DEBUG": "shaderdb",
}
# What each compiler reports for a program that leaves room for all threads.
MOST_THREADS = {"freedreno": 16, "asahi": 1024, "panfrost": 2, "v3d": 4}
# What glownet's planner charges, in multiply-adds: `STEP_COST` for a fetch, and in `Layer::cost` for writing a texel.
FETCH_COST = 32
TEXEL_COST = 4 * FETCH_COST


@dataclass(frozen=True)
class Work:
    """Issue slots: those that multiply and add, those that fetch a texel, and all."""

    products: float = 0
    fetches: float = 0
    slots: float = 0

    def __add__(self, other: "Work") -> "Work":
        return Work(self.products + other.products, self.fetches + other.fetches, self.slots + other.slots)

    def __mul__(self, times: float) -> "Work":
        return Work(self.products * times, self.fetches * times, self.slots * times)

    @property
    def density(self) -> float:
        return self.products / self.slots

    @property
    def is_dense(self) -> bool:
        """Whether it multiplies matrices: at least a 4x4 one, and using each fetched number more than once."""
        return self.products >= 16 and self.products > 4 * self.fetches

    @property
    def cost(self) -> float:
        """As the planner counts it."""
        return self.products if self.is_dense else FETCH_COST * self.fetches


@dataclass(frozen=True)
class Code:
    """What one thread of an Adreno program does."""

    # Every instruction once, and one turn of the innermost loop that costs most.
    once: Work
    turn: Work
    texels_written: int
    # A workgroup's threads, or 1 for a fragment.
    unit_threads: int

    def run(self, units: int, unit_cost: int) -> Work:
        """Estimates a pass. A loop's bounds are uniforms, so its turns are as many as use up the planner's cost."""
        left = unit_cost / self.unit_threads
        if self.turn.is_dense:
            left -= self.once.products + TEXEL_COST * self.texels_written
        else:
            left -= FETCH_COST * self.once.fetches
        further_turns = max(0, left / self.turn.cost) if self.turn.cost else 0
        return (self.once + self.turn * further_turns) * (units * self.unit_threads)


@dataclass(frozen=True)
class Program:
    instructions: int
    spills: int
    # The share of the GPU's threads that its registers leave room for.
    threads: float
    code: Code | None = None


@dataclass(frozen=True)
class Loop:
    first_line: int
    last_line: int

    def contains(self, other: "Loop") -> bool:
        return self.first_line < other.first_line < self.last_line and other.last_line <= self.last_line


def number(pattern: str, text: str) -> int:
    found = re.search(pattern, text)
    if not found:
        raise SystemExit(f"error: the compiler's report has changed, and has nothing like {pattern}")
    return int(found[1])


def innermost_loops(lines: list[str]) -> list[Loop]:
    """In Adreno's assembly, a loop is a jump back to a label."""
    labels: dict[str, int] = {}
    loops = []
    for index, line in enumerate(lines):
        if label := re.fullmatch(r"(l\d+):", line.strip()):
            labels[label[1]] = index
        elif (jump := re.search(r"#(l\d+)", line)) and jump[1] in labels:
            loops.append(Loop(labels[jump[1]], index))
    return [loop for loop in loops if not any(loop.contains(other) for other in loops)]


def work_of(lines: Iterable[str]) -> Work:
    total = Work()
    for line in lines:
        if line.strip().endswith(":") or line.startswith((";", "@")):
            continue
        issues = 1 + sum(map(int, re.findall(r"\(rpt(\d)\)", line)))
        idle = sum(map(int, re.findall(r"\(nop(\d)\)", line)))
        products = issues if re.search(r"\bmad\.f(16|32)", line) else 0
        total += Work(products, 1 if re.search(r"\bi?sam\b", line) else 0, issues + idle)
    return total


def thread_lines(assembly: str) -> list[str]:
    """Leaves out the preamble, which runs once for a whole pass, and the padding after the end."""
    lines = assembly.splitlines()[1:]
    start = next((index + 1 for index, line in enumerate(lines) if re.search(r"\bshpe\b", line)), 0)
    end = max(index for index, line in enumerate(lines) if re.search(r"\bend$", line))
    return lines[start : end + 1]


def code_of(nir: str, assembly: str) -> Code:
    lines = thread_lines(assembly)
    turns = [work_of(lines[loop.first_line : loop.last_line + 1]) for loop in innermost_loops(lines)]
    busiest = max(turns, key=lambda turn: (turn.is_dense, turn.cost), default=Work())
    workgroup = re.search(r"workgroup_size: (\d+), (\d+), (\d+)", nir)
    texels_written = len(re.findall(r"\bstib\.|\(FRAG_RESULT_DATA", assembly))
    return Code(work_of(lines), busiest, texels_written, prod(map(int, workgroup.groups())) if workgroup else 1)


def adreno_programs(log: str) -> list[Program]:
    """In the order in which they were created, which is that of the plan, and without the driver's own."""
    programs = []
    for section in log.replace("MESA: info: ", "").split("NIR (final form) for ")[1:]:
        if not (name := re.match(r"\w+ shader GLSL(\d+)", section)):
            continue
        nir, _, assembly = section.partition("Native code for ")
        waves = number(r"(\d+) max_waves", assembly) * (1 + number(r"(\d) double_threadsize", assembly))
        threads = min(1, waves / MOST_THREADS["freedreno"])
        spills = len(re.findall(r"\bstp\.", assembly))
        program = Program(number(r"(\d+) instr,", assembly), spills, threads, code_of(nir, assembly))
        programs.append((int(name[1]), program))
    return [program for _, program in sorted(programs, key=lambda named: named[0])]


def shader_db_programs(log: str, most_threads: int) -> list[Program]:
    """The other compilers print one line of figures for each program."""
    programs = []
    for line in log.splitlines():
        threads, spills = re.search(r"(\d+) threads", line), re.search(r"(\d+):\d+ spills:fills", line)
        if threads and spills and re.search(r"CS|FS|COMPUTE|FRAGMENT", line):
            programs.append(Program(number(r"(\d+) inst", line), int(spills[1]), int(threads[1]) / most_threads))
    return programs


def read_programs(gpu: Gpu, log: str) -> list[Program]:
    if gpu.shim == "freedreno":
        return adreno_programs(log)
    return shader_db_programs(log, MOST_THREADS[gpu.shim]) if gpu.shim else []
