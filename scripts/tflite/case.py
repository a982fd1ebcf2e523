"""One operator with its operands, which can be put into a file in floats or quantised."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import litert
import numpy as np
from litert import Array

from tflite.builder import Builder, Grid


@dataclass(frozen=True)
class X:
    """Real numbers, which a quantised model holds as it does its feature maps."""

    shape: Sequence[int]
    low: float = -2
    high: float = 2
    is_constant: bool = False


@dataclass(frozen=True)
class Weights:
    shape: Sequence[int]
    # That of the output channels, if LiteRT can quantise along it.
    axis: int | None = 0


@dataclass(frozen=True)
class Bias:
    count: int


@dataclass(frozen=True)
class Variable:
    shape: Sequence[int]


@dataclass(frozen=True)
class Plain:
    """An input that is never quantised. A bare array or list is such a constant."""

    array: Array


@dataclass
class Case:
    operator: str
    operands: Sequence[Any]
    options: Any = None
    # None stands for real numbers.
    outputs: Sequence[str | None] = (None,)
    kinds: Sequence[str] = ("float", "int8", "uint8")
    # Whether all real operands and results share one quantisation.
    moves: bool = False
    # The scale that LiteRT demands of a result of 8 bits, and its zero point as uint8.
    result_grid: tuple[float, int] | None = None
    # With these, LiteRT's default kernels are the oracle. They have MediaPipe's operators, but size no results.
    shapes: Sequence[Sequence[int]] | None = None
    # For one that LiteRT's package lacks altogether.
    oracle: Callable[..., list[Array]] | None = None
    # The one operator of the subgraph that merges two numbers. With an empty name, that subgraph gives the second.
    merge: str | None = None
    name: str = ""


@dataclass
class Made:
    """The arrays of a file's ports, in glownet's order."""

    inputs: list[Array] = field(default_factory=list)
    outputs: list[Array] = field(default_factory=list)
    states: list[Array] = field(default_factory=list)
    next_states: list[Array] = field(default_factory=list)


def numbers(case: Case) -> list[Any]:
    """An array for each operand."""
    random = np.random.default_rng(zlib.crc32(case.name.encode()))

    def array(operand: Any) -> Any:
        match operand:
            case None:
                return None
            case X(shape, low, high):
                return np.asarray(random.uniform(low, high, shape), np.float32)
            case Weights(shape) | Variable(shape):
                return np.asarray(random.uniform(-0.6, 0.6, shape), np.float32)
            case Bias(count):
                return np.asarray(random.uniform(-1, 1, count), np.float32)
            case Plain(array):
                return array
        return operand if isinstance(operand, np.ndarray) else np.array(operand, np.int32)

    return [array(operand) for operand in case.operands]


def grids(case: Case, kind: str, arrays: list[Any], floats: list[Array]) -> tuple[list[Grid | None], list[Grid | None]]:
    """Those of the operands and of the results. The kind "dynamic" quantises nothing but weights."""
    if kind == "float":
        return [None] * len(arrays), [None] * len(floats)
    reals = [array for array, operand in zip(arrays, case.operands, strict=True) if isinstance(operand, X)]
    shared = [*reals, *(array for array, dtype in zip(floats, case.outputs, strict=True) if not dtype)]

    def of_map(array: Array) -> Grid | None:
        return None if kind == "dynamic" else Grid.around(kind, shared if case.moves else [array])

    own: list[Grid | None] = []
    for operand, array in zip(case.operands, arrays, strict=True):
        match operand:
            case X():
                own.append(of_map(array))
            case Weights() if kind == "uint8":
                own.append(Grid.around(kind, [array]))
            case Weights(axis=axis):
                own.append(Grid.per_channel(array.reshape(1, -1) if axis is None else array, axis or 0))
            case Bias() if kind != "dynamic":
                x, weights = (
                    next(grid for grid, other in zip(own, case.operands, strict=False) if grid and type(other) is role)
                    for role in (X, Weights)
                )
                dtype = "int64" if kind == "int16" else "int32"
                own.append(Grid(dtype, x.scales * weights.scales, np.zeros_like(weights.zeros)))
            case _:
                own.append(None)
    if case.result_grid:
        scale, zero = case.result_grid
        return own, [Grid.of(kind, scale, zero + np.iinfo(kind).min)]
    return own, [None if dtype else of_map(array) for array, dtype in zip(floats, case.outputs, strict=True)]


def add_merge(builder: Builder, operator: str, dtype: str) -> int:
    """Gives the place of the new subgraph."""
    outer, builder.graph = builder.graph, builder.subgraph()
    inputs = [builder.input("", dtype, []) for _ in range(2)]
    if operator:
        builder.operator(operator, inputs, [builder.output("", dtype, [])])
    else:
        builder.graph.outputs.append(inputs[1])
    builder.graph = outer
    return len(builder.model.subgraphs) - 1


def add(builder: Builder, case: Case, arrays: list[Any], grids: Sequence[Any], shapes: Sequence[Any]) -> Made:
    """Adds the operator. `grids` has those of the operands and those of the results."""
    made, inputs = Made(), []
    for index, (operand, array, grid) in enumerate(zip(case.operands, arrays, grids[0], strict=True)):
        name, array = f"{case.name}.in{index}", grid.integers(array) if grid else array
        if operand is None:
            inputs.append(-1)
        elif isinstance(operand, Variable):
            inputs.append(builder.tensor(name, "float32", array.shape, is_variable=True))
            made.states.append(array)
        elif isinstance(operand, Plain) or isinstance(operand, X) and not operand.is_constant:
            inputs.append(builder.input(name, array.dtype.name, array.shape, grid))
            made.inputs.append(array)
        else:
            inputs.append(builder.constant(array, grid))
    outputs = [
        builder.output(f"{case.name}.{index}", dtype or (grid.dtype if grid else "float32"), shape, grid)
        for index, (dtype, grid, shape) in enumerate(zip(case.outputs, grids[1], shapes, strict=True))
    ]
    if case.merge is not None:
        field = "bodySubgraphIndex" if hasattr(case.options, "bodySubgraphIndex") else "updateComputationSubgraphIndex"
        setattr(case.options, field, add_merge(builder, case.merge, case.outputs[0] or "float32"))
    builder.operator(case.operator, inputs, outputs, case.options)
    return made


def evaluate(case: Case, arrays: list[Any], grids: Sequence[Any]) -> Made:
    builder = Builder()
    made = add(builder, case, arrays, grids, case.shapes or [[]] * len(case.outputs))
    if case.oracle:
        made.outputs = case.oracle(*arrays)
        return made
    runner = litert.interpreter(builder.finish(), reference=not case.shapes)
    runner.allocate_tensors()
    variables = [index for index, tensor in enumerate(builder.graph.tensors) if tensor.isVariable]
    for index, array in zip([*builder.graph.inputs, *variables], [*made.inputs, *made.states], strict=True):
        runner.set_tensor(index, array)
    runner.invoke()
    made.outputs, made.next_states = ([*map(runner.get_tensor, each)] for each in (builder.graph.outputs, variables))
    return made


def include(builder: Builder, case: Case, kind: str) -> Made:
    """Adds the case to a file of many, and gives what LiteRT makes of it alone."""
    arrays = numbers(case)
    none = [None] * len(arrays), [None] * len(case.outputs)
    chosen = grids(case, kind, arrays, evaluate(case, arrays, none).outputs)
    if kind == "dynamic":
        # LiteRT's CPU kernels round the input to 8 bits too. Its GPU delegate does not, and neither does glownet.
        rounded = [g.reals(g.integers(array)) if g else array for array, g in zip(arrays, chosen[0], strict=True)]
        made = evaluate(case, rounded, none)
    else:
        made = evaluate(case, arrays, chosen)
    add(builder, case, arrays, chosen, [array.shape for array in made.outputs])
    return made
