#!/usr/bin/env python3
"""Time what fusion costs the driver's compiler, and how planning grows with a graph.

  compiling.py BINARY [MODEL...]

BINARY is a release build with `--features audit`, which can leave fusion out. Each model, and a few graphs that fuse
into deep shaders, is timed to its first result with empty caches: as usual, and with a pass for each primitive. Then
chains of 2,000 and 20,000 nodes are planned.

The exit status is 1 if fusion more than doubles the time of a MODEL, or if ten times the nodes take over 15 times as
long to plan.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

MOST_FUSION_RATIO = 2.0
MOST_GROWTH = 15.0
SHAPE = [1, 8, 8, 8]


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def constant(self, values: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(values, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def node(self, operator: str, *inputs: str, **attributes: int | list[int]) -> str:
        self.nodes.append(
            helper.make_node(operator, inputs, [f"v{len(self.nodes)}"], None, None, None, None, **attributes)
        )
        return str(self.nodes[-1].output[0])

    def places(self, x: str, axis: int, start: int, end: int) -> str:
        return self.node("Slice", x, *(self.constant(np.array([number])) for number in (start, end, axis)))


Step = Callable[[Graph, str], str]


def shifted(graph: Graph, x: str) -> str:
    """A concatenation that no rule turns into anything simpler."""
    joined = graph.node("Concat", graph.places(x, 1, 1, 8), graph.places(x, 1, 2, 3), axis=1)
    return graph.node("Mean", joined, x)


def diamond(graph: Graph, x: str) -> str:
    return graph.node("Div", graph.node("Tanh", x), graph.node("Softplus", x))


def turned(graph: Graph, x: str) -> str:
    return graph.node("Add", graph.node("Transpose", x, perm=[0, 2, 3, 1]), x)


def layer(graph: Graph, x: str) -> str:
    """Five nodes that give every round of rules something to do."""
    weights = np.random.default_rng(len(graph.nodes)).standard_normal((8, 8), dtype=np.float32)
    product = graph.node("MatMul", graph.node("Transpose", x, perm=[0, 2, 3, 1]), graph.constant(weights))
    scaled = graph.node("Mul", product, graph.constant(weights[0]))
    return graph.node("Transpose", graph.node("Relu", scaled), perm=[0, 3, 1, 2])


def plain(graph: Graph, x: str) -> str:
    return graph.node("Tanh", x)


def save_chain(step: Step, nodes: int, folder: Path) -> Path:
    graph, x = Graph(), "x"
    while len(graph.nodes) < nodes:
        x = step(graph, x)
    ports = [[helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, SHAPE)] for name in ("x", x)]
    proto = helper.make_graph(graph.nodes, "chain", ports[0], ports[1], graph.constants)
    path = folder / f"{step.__name__}_{nodes}.onnx"
    onnx.save(helper.make_model(proto, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path


def first_result_ms(binary: str, model: Path, backend: str, without: str) -> float:
    cold = {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0", "GLOWNET_WITHOUT": without}
    command = [binary, "bench", str(model), "--json", "--no-cache", "--backend", backend]
    return float(json.loads(subprocess.check_output(command, env=os.environ | cold))["first_result_ms"])


def planning_ms(binary: str, model: Path, repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        subprocess.check_output([binary, "inspect", str(model), "--json", "--limits", "minimum"])
    return (time.perf_counter() - start) * 1e3 / repeats


def growth_ms(binary: str, short: Path, long: Path) -> tuple[float, float]:
    """The round with the median ratio. Its halves last about as long, so that both meet the machine's busy spells."""
    rounds = [(planning_ms(binary, short, 10), planning_ms(binary, long, 1)) for _ in range(7)]
    return sorted(rounds, key=lambda times: times[1] / times[0])[len(rounds) // 2]


def report(name: str, base: float, other: float, limit: float) -> bool:
    print(f"{name:36}{base:10.0f}{other:10.0f}{other / base:8.2f}", flush=True)
    return other <= limit * base


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("models", nargs="*", type=Path)
    arguments = parser.parse_args()
    verdicts = []
    with tempfile.TemporaryDirectory() as scratch:
        print(f"{'first result, ms':36}{'unfused':>10}{'fused':>10}{'ratio':>8}")
        for model in [*arguments.models, *(save_chain(step, 24, Path(scratch)) for step in (shifted, diamond, turned))]:
            name = model.parent.name if model.stem == "model" else model.stem
            for backend in ("compute", "fragment"):
                times = [first_result_ms(arguments.binary, model, backend, without) for without in ("fusion", "")]
                is_quick = report(f"{name}, {backend}", times[0], times[1], MOST_FUSION_RATIO)
                verdicts.append(is_quick or model not in arguments.models)
        print(f"{'planning, ms':36}{'2,000':>10}{'20,000':>10}{'ratio':>8}")
        for step in (plain, layer, shifted):
            chains = [save_chain(step, nodes, Path(scratch)) for nodes in (2_000, 20_000)]
            verdicts.append(report(step.__name__, *growth_ms(arguments.binary, *chains), MOST_GROWTH))
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
