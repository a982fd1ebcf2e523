"""Hold the host memory that planning takes against the size of the model's file.

It makes int8 and float16 models of each size, and measures the peak resident memory of `glownet inspect` on each, with
no driver loaded. The exit status is 1 if any is past its bound, or cannot be planned.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

INT8_BOUND = 7
FLOAT16_BOUND = 4
WIDTH = 1024
CHANNELS = 256
TOKENS = 16

# A child's peak starts at its parent's size, so a fresh interpreter, which holds no model, starts the command.
MEASURE = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(status)
"""


class Graph:
    def __init__(self, shape: list[int], dtype: type[np.floating[Any]] = np.float32) -> None:
        self.shape, self.dtype = shape, dtype
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.random = np.random.default_rng(1)
        self.bytes = 0

    def constant(self, values: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(values, f"c{len(self.constants)}"))
        self.bytes += values.nbytes
        return self.constants[-1].name

    def int8(self, *shape: int) -> str:
        return self.constant(self.random.integers(-127, 128, shape, np.int8))

    def positive(self, *shape: int) -> str:
        return self.constant(np.asarray(self.random.random(shape, np.float32) / 100 + 0.01, self.dtype))

    def weights(self, *shape: int, output_axis: int) -> str:
        if self.dtype == np.float16:
            return self.positive(*shape)
        return self.node("DequantizeLinear", self.int8(*shape), self.positive(shape[output_axis]), axis=output_axis)

    def node(self, operator: str, *inputs: str, outputs: int = 1, **attributes: Any) -> str:
        """Its first output. Each further one has a prime more."""
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name + "'" * i for i in range(outputs)], **attributes))
        return name

    def save(self, path: Path) -> None:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(self.dtype))
        x = helper.make_tensor_value_info("x", element, self.shape)
        y = helper.make_tensor_value_info(self.nodes[-1].output[0], element, None)
        graph = helper.make_graph(self.nodes, "layers", [x], [y], self.constants)
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10), path)


def convolutions(size: int, dtype: type[np.floating[Any]]) -> Graph:
    """Each has a scale after it, which goes into its weights."""
    graph, x = Graph([1, CHANNELS, 8, 8], dtype), "x"
    while graph.bytes < size:
        x = graph.node("Conv", x, graph.weights(CHANNELS, CHANNELS, 3, 3, output_axis=0), pads=[1] * 4)
        x = graph.node("Relu", graph.node("Mul", x, graph.positive(CHANNELS, 1, 1)))
    return graph


def projections(size: int, dtype: type[np.floating[Any]]) -> Graph:
    """Their weights are transposed, and joined in threes."""
    graph, x = Graph([1, TOKENS, WIDTH], dtype), "x"
    while graph.bytes < size:
        query, key, value = (graph.node("MatMul", x, graph.weights(WIDTH, WIDTH, output_axis=1)) for _ in range(3))
        x = graph.node("MatMul", graph.node("MatMul", query, graph.node("Transpose", key, perm=[0, 2, 1])), value)
    return graph


def one_layer(size: int, dtype: type[np.floating[Any]]) -> Graph:
    """It has so many inputs that it is cut into parts."""
    inputs = 16 * WIDTH
    graph = Graph([1, inputs], dtype)
    outputs = math.ceil(size / inputs / (2 if dtype == np.float16 else 1))
    graph.node("MatMul", "x", graph.weights(inputs, outputs, output_axis=1))
    return graph


def dynamic(size: int) -> Graph:
    graph, x = Graph([1, TOKENS, WIDTH]), "x"
    while graph.bytes < size:
        x = graph.node("DynamicQuantizeLinear", x, outputs=3)
        sums = graph.node("MatMulInteger", x, graph.int8(WIDTH, WIDTH), f"{x}''", graph.int8())
        unit = graph.node("Mul", f"{x}'", graph.positive())
        x = graph.node("Mul", graph.node("Cast", sums, to=onnx.TensorProto.FLOAT), unit)
    return graph


def qoperator(size: int) -> Graph:
    graph = Graph([1, CHANNELS, 8, 8])
    grid = [graph.positive(), graph.int8()]
    x = graph.node("QuantizeLinear", "x", *grid)
    while graph.bytes < size:
        weights = [graph.int8(CHANNELS, CHANNELS, 3, 3), graph.positive(CHANNELS), graph.int8(CHANNELS)]
        x = graph.node("QLinearConv", x, *grid, *weights, *grid, pads=[1] * 4)
    graph.node("DequantizeLinear", x, *grid)
    return graph


@dataclass(frozen=True)
class Kind:
    name: str
    make: Callable[[int], Graph]
    bound: int


KINDS = [
    Kind("int8 convolutions", lambda size: convolutions(size, np.float32), INT8_BOUND),
    Kind("int8 projections", lambda size: projections(size, np.float32), INT8_BOUND),
    Kind("int8, one layer", lambda size: one_layer(size, np.float32), INT8_BOUND),
    Kind("int8, dynamic", dynamic, INT8_BOUND),
    Kind("int8, QOperator", qoperator, INT8_BOUND),
    Kind("float16 convolutions", lambda size: convolutions(size, np.float16), FLOAT16_BOUND),
    Kind("float16 projections", lambda size: projections(size, np.float16), FLOAT16_BOUND),
    Kind("float16, one layer", lambda size: one_layer(size, np.float16), FLOAT16_BOUND),
]


def peak_bytes(binary: str, model: Path) -> int:
    command = [binary, "inspect", str(model), "--json", "--limits", "minimum"]
    done = subprocess.run([sys.executable, "-c", MEASURE, *command], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"exit status {done.returncode}: {done.stderr.strip()}")
    report, peak = done.stdout.splitlines()
    if json.loads(report)["passes"] is None:
        raise RuntimeError("there is no plan")
    return int(peak)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("glownet", help="the built command")
    parser.add_argument("--megabytes", type=int, nargs="+", default=[20, 200], help="default: 20 200")
    args = parser.parse_args()

    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model.onnx")
        for megabytes in args.megabytes:
            for kind in KINDS:
                kind.make(megabytes * 10**6).save(model)
                size = model.stat().st_size
                try:
                    ratio = peak_bytes(args.glownet, model) / size
                    passed, detail = ratio <= kind.bound, f"{ratio:.1f} times the file, bound {kind.bound}"
                except RuntimeError as failure:
                    passed, detail = False, str(failure)
                failures += not passed
                print(f"{'ok' if passed else 'FAILED':8}{kind.name:22}{size / 1e6:5.0f} MB  {detail}", flush=True)
    print(f"{failures} of {len(args.megabytes) * len(KINDS)} models failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
