"""Hold a built glownet command against onnxruntime on random graphs of 64-bit integers and doubles.

Their inputs and constants have any number of bits. Integers must be equal, and doubles agree to twelve digits.
The same seed gives the same graphs. The exit status is 1 if any element differs, or if any run fails.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import onnx
import onnxruntime

from scripts.oracle.compare_operators import Array

SHAPE = (3, 3)
FLOAT, INT32, INT64, DOUBLE = (
    onnx.TensorProto.FLOAT,
    onnx.TensorProto.INT32,
    onnx.TensorProto.INT64,
    onnx.TensorProto.DOUBLE,
)


class Graph:
    """A graph that grows by one random step at a time. Every value has the same shape."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.proto = onnx.GraphProto(name="wide")
        self.feeds: dict[str, Array] = {}
        self.count = 0
        self.values = [self.input(self.integers(SHAPE)), self.input(self.integers(SHAPE))]
        floats = self.input((self.integers(SHAPE, most_bits=45) / 4).astype(np.float32))
        self.values.append(self.whole(self.node("Neg", floats)))

    def name(self) -> str:
        self.count += 1
        return f"v{self.count}"

    def integers(self, shape: tuple[int, ...], most_bits: int = 62) -> Array:
        bits = min(self.rng.choice([2, 4, 8, 12, 16, 20, 30, 31, 32, 40, 62]), most_bits)
        return np.random.default_rng(self.rng.getrandbits(32)).integers(-(2**bits), 2**bits, shape)

    def input(self, array: Array) -> str:
        name, kind = self.name(), onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        self.proto.input.append(onnx.helper.make_tensor_value_info(name, kind, array.shape))
        self.feeds[name] = array
        return name

    def constant(self, values: Any) -> str:
        self.proto.initializer.append(onnx.numpy_helper.from_array(np.asarray(values), self.name()))
        return str(self.proto.initializer[-1].name)

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        self.proto.node.append(onnx.helper.make_node(operator, inputs, [self.name()], **attributes))
        return str(self.proto.node[-1].output[0])

    def operand(self) -> str:
        return self.rng.choice(self.values[-4:]) if self.rng.random() < 0.6 else self.constant(self.integers(()))

    def spread(self, x: str) -> str:
        return self.node("Expand", x, self.constant(SHAPE))

    def whole(self, real: str) -> str:
        # onnxruntime would join the cast with one that follows it, and change the result.
        return self.node("Transpose", self.node("Cast", real, to=INT64))

    def in_doubles(self, x: str) -> str:
        # A remainder keeps the result within int64, where the cast back is defined.
        real = self.node("Cast", self.node("Mod", x, self.constant(2 ** self.rng.choice([8, 20, 40]))), to=DOUBLE)
        for _ in range(self.rng.randint(1, 3)):
            number = self.rng.choice([0.1, 3.0, 0.5, 100.25])
            real = self.node(self.rng.choice(["Add", "Sub", "Mul", "Max"]), real, self.constant(number))
        if self.rng.random() < 0.5:
            self.proto.output.append(onnx.helper.make_empty_tensor_value_info(real))
        return self.whole(real)

    def step(self) -> str:
        rng, x = self.rng, self.rng.choice(self.values[-3:])
        divisor = abs(int(self.integers(()))) + 2
        steps = [
            lambda: self.node(rng.choice(["Add", "Sub", "Mul"]), x, self.operand()),
            lambda: self.node(rng.choice(["Add", "Sub", "Mul"]), x, self.operand()),
            lambda: self.node(rng.choice(["BitwiseAnd", "BitwiseOr", "BitwiseXor"]), x, self.operand()),
            lambda: self.node(rng.choice(["Div", "Mod"]), x, self.constant(rng.choice([divisor, -divisor]))),
            lambda: self.node(rng.choice(["Neg", "Abs", "Sign", "BitwiseNot", "Transpose"]), x),
            lambda: self.node("Where", self.node(rng.choice(["Less", "Equal"]), x, self.operand()), x, self.operand()),
            lambda: self.node(rng.choice(["Max", "Min"]), x, self.operand()),
            lambda: self.node("Cast", self.node("Cast", x, to=INT32), to=INT64),
            lambda: self.node("CumSum", x, self.constant(1)),
            lambda: self.node("MatMul", x, rng.choice(self.values)),
            lambda: self.spread(self.node(rng.choice(["ArgMax", "ArgMin"]), x, axis=1)),
            lambda: self.node("GatherElements", rng.choice(self.values), self.node("Mod", x, self.constant(3))),
            lambda: self.in_doubles(x),
        ]
        return rng.choice(steps)()

    def model(self) -> onnx.ModelProto:
        for _ in range(self.rng.randint(1, 7)):
            self.values.append(self.step())
        self.proto.output.append(onnx.helper.make_empty_tensor_value_info(self.values[-1]))
        return onnx.helper.make_model(self.proto, opset_imports=[onnx.helper.make_opsetid("", 21)], ir_version=10)


def is_right(ours: Array, expected: Array) -> bool:
    if (ours.dtype, ours.shape) != (expected.dtype, expected.shape):
        return False
    return bool(np.allclose(ours, expected, rtol=1e-12, atol=0) if ours.dtype.kind == "f" else (ours == expected).all())


def fault_of(binary: str, seed: int, folder: Path) -> str | None:
    graph, path = Graph(Random(seed)), folder / "model.onnx"
    onnx.save(graph.model(), path)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    expected = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"]).run(None, graph.feeds)
    command: list[str | Path] = [binary, "run", path, "--no-cache", "-o", folder]
    command += ["--backend", ["compute", "fragment"][seed % 2]]
    for name, array in graph.feeds.items():
        np.save(folder / name, array)
        command += ["-i", f"{name}={folder / name}.npy"]
    result = subprocess.run(command, check=False, capture_output=True, text=True)
    if result.returncode != 0:
        return result.stderr
    for index, wanted in enumerate(expected):
        if not is_right(ours := np.load(folder / f"output_{index}.npy"), wanted):
            return f"output {index} is\n{ours}, not\n{wanted}\n{onnx.printer.to_text(graph.proto)}\n{graph.feeds}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("glownet", help="the built command")
    parser.add_argument("--cases", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1, help="that of the first graph")
    args = parser.parse_args()
    onnxruntime.set_default_logger_severity(3)
    failures = 0
    for seed in range(args.seed, args.seed + args.cases):
        with tempfile.TemporaryDirectory() as folder:
            if fault := fault_of(args.glownet, seed, Path(folder)):
                print(f"graph {seed}: {fault}", flush=True)
                failures += 1
    print(f"{failures} of {args.cases} graphs differ")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
