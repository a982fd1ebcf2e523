#!/usr/bin/env python3
"""Write tests/quantised again: a few tiny models that use every quantised operator, with onnxruntime's results.

Run it by hand, to add a case. Each is a folder in the layout of ONNX's test data. onnxruntime 1.32 made the files.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from oracle import Array

import onnx
from onnx import TensorProto, helper, numpy_helper

FOLDER = Path(__file__).resolve().parent.parent / "tests/quantised"


class Case:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.inputs: dict[str, Array] = {}
        self.outputs: list[str] = []
        self.random = np.random.default_rng(1)

    def input(self, values: Array) -> str:
        name = f"x{len(self.inputs)}"
        self.inputs[name] = values
        return name

    def constant(self, values: Array, element: int | None = None) -> str:
        """With a type, it is written as a list, and else as raw bytes."""
        name = f"c{len(self.constants)}"
        if element is None:
            self.constants.append(numpy_helper.from_array(values, name))
        else:
            self.constants.append(helper.make_tensor(name, element, values.shape, values.ravel().tolist()))
        return name

    def integers(self, *shape: int, dtype: type[np.integer[Any]] = np.uint8) -> Array:
        return np.asarray(self.random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True))

    def floats(self, *shape: int) -> Array:
        return self.random.standard_normal(shape, np.float32)

    def scale(self, about: float, *shape: int) -> str:
        return self.constant(np.asarray(about * self.random.uniform(0.8, 1.2, shape), np.float32))

    def grid(self, about: float, zero: int = 120, dtype: type[np.integer[Any]] = np.uint8) -> list[str]:
        return [self.scale(about), self.constant(np.array(zero, dtype))]

    def node(self, operator: str, inputs: Sequence[str], **attributes: Any) -> str:
        domain, _, name = operator.rpartition(".")
        result = f"{name} {len(self.nodes)}"
        self.nodes.append(helper.make_node(name, inputs, [result], domain=domain, **attributes))
        return result

    def output(self, operator: str, inputs: Sequence[str], **attributes: Any) -> None:
        self.outputs.append(self.node(operator, inputs, **attributes))

    def save(self, name: str) -> None:
        inputs = [
            helper.make_tensor_value_info(port, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
            for port, array in self.inputs.items()
        ]
        outputs = [helper.make_empty_tensor_value_info(port) for port in self.outputs]
        graph = helper.make_graph(self.nodes, name, inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        serialised = helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()

        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        session = onnxruntime.InferenceSession(serialised, options, providers=["CPUExecutionProvider"])
        results = session.run(None, self.inputs)

        data = FOLDER / name / "test_data_set_0"
        data.mkdir(parents=True)
        (FOLDER / name / "model.onnx").write_bytes(serialised)
        for kind, arrays in (("input", self.inputs.values()), ("output", results)):
            for index, array in enumerate(arrays):
                onnx.save_tensor(numpy_helper.from_array(array), data / f"{kind}_{index}.pb")


def convolutions(case: Case) -> None:
    x, grid = case.input(case.integers(1, 5, 4, 5)), case.grid(0.02)
    weights, zero = case.constant(case.integers(6, 5, 3, 3)), case.constant(np.array(131, np.uint8))
    bias = case.constant(case.random.integers(-9999, 9999, 6, np.int32))
    case.output("ConvInteger", [x, weights, grid[1], zero], pads=[1, 0, 2, 1], strides=[2, 1])
    rest = [*grid, weights, case.scale(0.01, 6), zero, *case.grid(0.1), bias]
    last = case.node("Transpose", [case.node("QLinearConv", [x, *rest], pads=[1] * 4)], perm=[0, 2, 3, 1])
    rest = [*grid, case.constant(case.integers(6, 1, 2, 2)), case.scale(0.01), zero, *case.grid(0.04)]
    layer = case.node("com.microsoft.QLinearConv", [last, *rest], group=6, channels_last=1)
    case.output("com.microsoft.NhwcMaxPool", [layer], kernel_shape=[2, 2])


def products(case: Case) -> None:
    a, grid = case.input(case.integers(3, 7)), case.grid(0.02)
    b, scales, zeros = case.constant(case.integers(7, 5)), case.scale(0.01, 5), case.constant(case.integers(5))
    bias, whole_bias = case.constant(case.floats(5)), case.constant(case.random.integers(-9999, 9999, 5, np.int32))
    case.output("MatMulInteger", [a, b, grid[1], zeros])
    middle = case.grid(0.1)
    y = case.node("QLinearMatMul", [a, *grid, b, scales, zeros, *middle])
    case.output("QLinearMatMul", [y, *middle, case.input(case.integers(2, 5, 3)), *case.grid(0.01), *case.grid(0.3)])
    y = case.node("com.microsoft.MatMulIntegerToFloat", [a, b, grid[0], scales, grid[1], zeros, bias])
    case.output("com.microsoft.DynamicQuantizeMatMul", [y, case.constant(case.integers(5, 5)), scales, zeros, bias])
    gemm = [a, *grid, case.constant(case.integers(5, 7)), scales, zeros, whole_bias]
    y = case.node("com.microsoft.QGemm", [*gemm, *middle], transB=1, alpha=0.7)
    gemm = [y, *middle, case.constant(case.integers(3, 5)), scales, zeros, whole_bias]
    case.output("com.microsoft.QGemm", gemm, transA=1)


def wrapped(case: Case) -> None:
    """Most are chained, since each output takes a program."""

    def grid(about: float, zero: int = -9) -> list[str]:
        return case.grid(about, zero, np.int8)

    def layer(name: str, inputs: list[str], result: list[str], **attributes: Any) -> list[str]:
        return [case.node(f"com.microsoft.QLinear{name}", [*inputs, *result], **attributes), *result]

    x = [case.input(case.integers(1, 3, 4, 5, dtype=np.int8)), *grid(0.03)]
    other = [case.constant(case.integers(1, 3, 4, 5, dtype=np.int8)), *grid(0.02, 30)]
    row = [case.constant(case.integers(5, dtype=np.int8)), *grid(0.02, 0)]
    y = layer("LeakyRelu", layer("Mul", layer("Add", x + row, grid(0.03)) + other, grid(0.05)), grid(0.03), alpha=0.2)
    y = layer("Where", [case.constant(case.floats(4, 5) > -0.5), *y, *other], grid(0.03))
    shares, joined = [case.constant(np.array(1 / 256, np.float32)), case.constant(np.array(-128, np.int8))], grid(0.02)
    softmax = layer("Softmax", x, shares, axis=2, opset=13)
    softmax = layer("Softmax", [softmax[0], *grid(0.01)], shares, axis=2, opset=12)
    parts = layer("Add", [*y, softmax[0], *grid(0.03, -128)], grid(0.03)) + layer("Sigmoid", x, shares)
    y = [case.node("com.microsoft.QLinearConcat", joined + parts, axis=3), *joined]
    case.outputs.append(y[0])
    y = layer("AveragePool", y, grid(0.02), kernel_shape=[3, 2], pads=[1, 0, 1, 0])
    y = layer("GlobalAveragePool", y, grid(0.011), channels_last=1)
    fine = case.grid(0.00005, 500, np.int16)
    case.output("com.microsoft.QuantizeLinear", [case.node("com.microsoft.DequantizeLinear", y), *fine])


def few_bits(case: Case) -> None:
    """The first two layers are large enough for their weights to be deferred."""
    inputs, blocks = 70, 3
    x = case.input(case.floats(1, 2, inputs))
    weights = case.constant(case.random.integers(-8, 8, (inputs, 61)), TensorProto.INT4)
    zeros = case.constant(case.random.integers(-2, 2, (blocks, 61)), TensorProto.INT4)
    weights = case.node("DequantizeLinear", [weights, case.scale(0.1, blocks, 61), zeros], axis=0, block_size=32)
    case.output("MatMul", [x, weights])
    for bits, outputs, zeros in [
        (4, 61, case.constant(case.integers(61, 2))),
        (4, 5, case.constant(case.floats(5, blocks) + 8)),
        (2, 5, case.constant(case.integers(5, 1))),
        (8, 5, ""),
    ]:
        packed, scales = case.constant(case.integers(outputs, blocks, 4 * bits)), case.scale(2**-bits, outputs, blocks)
        operands = [x, packed, scales, zeros, "", case.constant(case.floats(outputs))]
        case.output("com.microsoft.MatMulNBits", operands, K=inputs, N=outputs, bits=bits, block_size=32)
    for element in (TensorProto.INT4, TensorProto.UINT4):
        grid = [case.scale(0.1), case.constant(np.array(3), element)]
        case.output("DequantizeLinear", [case.node("QuantizeLinear", [x, *grid]), *grid])


def bfloat16(case: Case) -> None:
    ties = np.array([[1 + 2**-8, 1 + 3 * 2**-8, -(2**100) * (1 + 2**-8), 2**-100]], np.float32)
    x = case.input(np.concatenate([ties, case.floats(1, 4)]))
    case.output("Cast", [case.node("Cast", [x], to=TensorProto.BFLOAT16)], to=TensorProto.FLOAT)
    weights = case.constant(case.floats(4), TensorProto.BFLOAT16)
    case.output("Cast", [case.node("CastLike", [x, weights])], to=TensorProto.FLOAT)
    floats = case.node("Cast", [weights], to=TensorProto.FLOAT)
    case.output("Mul", [case.node("CastLike", [x, floats]), floats])


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    for build in (convolutions, products, wrapped, few_bits, bfloat16):
        case = Case()
        build(case)
        case.save(build.__name__.replace("_", "-"))


if __name__ == "__main__":
    main()
