"""Branches, loops, resource variables and complex numbers: what takes several operators to show."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from tflite.builder import Builder
from tflite.operators import options
from tflite.storage import Network, several_runs

RANDOM = np.random.default_rng(5)
ROW = [2, 3]


def floats(*shape: int) -> Any:
    return np.asarray(RANDOM.uniform(0.2, 1, shape), np.float32)


class Program(Builder):
    def apply(self, operator: str, *inputs: Any, own: Any = None, dtype: str = "", shape: Any = None) -> int:
        """An input is a tensor or an array. The result is like the first, unless it is told otherwise."""
        tensors = [one if isinstance(one, int) else self.constant(one) for one in inputs]
        result = self.like(tensors[0], dtype, shape)
        self.operator(operator, tensors, [result], own)
        return result

    def like(self, tensor: int, dtype: str = "", shape: Any = None) -> int:
        model = self.graph.tensors[tensor]
        result = self.tensor(f"t{len(self.graph.tensors)}", dtype or "float32", model.shape if shape is None else shape)
        if not dtype:
            self.graph.tensors[result].type = model.type
        return result

    def gives(self, *tensors: int) -> None:
        self.graph.outputs += tensors

    @contextmanager
    def function(self, *parameters: tuple[str, Sequence[int]]) -> Iterator[list[int]]:
        """Within it, operators go to a new subgraph."""
        outer, self.graph = self.graph, self.subgraph()
        yield [self.input("", dtype, shape) for dtype, shape in parameters]
        self.graph = outer

    def latest(self) -> int:
        return len(self.model.subgraphs) - 1

    def total(self, x: int) -> int:
        return self.apply("SUM", x, np.array([0, 1], np.int32), own=options("Reducer"), shape=[])

    def less(self, x: int, bound: Any) -> int:
        return self.apply("LESS", x, bound, dtype="bool")

    def branch(self, condition: int, inputs: list[int], results: list[int], then: int, otherwise: int) -> list[int]:
        own = options("If", then_subgraph_index=then, else_subgraph_index=otherwise)
        self.operator("IF", [condition, *inputs], results, own)
        return results

    def repeat(self, inputs: list[int], condition: int, body: int) -> list[int]:
        results = [self.like(tensor) for tensor in inputs]
        self.operator(
            "WHILE", inputs, results, options("While", cond_subgraph_index=condition, body_subgraph_index=body)
        )
        return results

    def handle(self, name: str) -> int:
        result = self.tensor(name, "resource", [])
        self.operator("VAR_HANDLE", [], [result], options("VarHandle", container="", shared_name=name))
        return result

    def read(self, handle: int, dtype: str = "float32", shape: Sequence[int] = ROW) -> int:
        return self.apply("READ_VARIABLE", handle, dtype=dtype, shape=shape)

    def assign(self, handle: int, value: int) -> None:
        self.operator("ASSIGN_VARIABLE", [handle, value], [])

    @contextmanager
    def initialiser(self) -> Iterator[None]:
        with self.function():
            yield
        self.operator("CALL_ONCE", [], [], options("CallOnce", init_subgraph_index=self.latest()))


def int32(numbers: Any) -> Any:
    return np.array(numbers, np.int32)


def three_runs(name: str, program: Program) -> Network:
    """The sum of the input is about 4, 14 and 1."""
    return several_runs(name, program.finish(), [[floats(*ROW) * scale] for scale in (1, 4, 0.3)])


def counted_loop() -> Network:
    """Its count is a constant, and one of its tensors grows."""
    p = Program()
    x = p.input("x", "float32", ROW)
    parameters = [("int32", []), ("float32", ROW), ("float32", ROW)]
    with p.function(*parameters) as (count, _, _):
        p.gives(p.less(count, int32(3)))
    with p.function(*parameters) as (count, last, history):
        new = p.apply("TANH", p.apply("FULLY_CONNECTED", last, floats(3, 3), floats(3), own=options("FullyConnected")))
        p.gives(
            p.apply("ADD", count, int32(1)), new, p.apply("CONCATENATION", history, new, own=options("Concatenation"))
        )
    _, last, history = p.repeat([p.constant(int32(0)), x, x], 1, 2)
    p.graph.tensors[history].shapeSignature = [-1, 3]
    p.gives(last, history)
    return three_runs("control-counted", p)


def data_decides() -> Network:
    """A loop that runs until its sum is large, and in one run not at all, with a branch inside it."""
    p = Program()
    x = p.input("x", "float32", ROW)
    with p.function(("float32", ROW)) as (y,):
        p.gives(p.apply("MUL", y, np.array(2, np.float32)))
    with p.function(("float32", ROW)) as (y,):
        p.gives(p.apply("ADD", y, floats(*ROW)))
    with p.function(("float32", ROW), ("int32", [])) as (y, _):
        p.gives(p.less(p.total(y), np.array(10, np.float32)))
    with p.function(("float32", ROW), ("int32", [])) as (y, count):
        is_small = p.less(p.total(y), np.array(3, np.float32))
        p.gives(*p.branch(is_small, [y], [p.like(y)], 1, 2), p.apply("ADD", count, int32(1)))
    p.gives(*p.repeat([x, p.constant(int32(0))], 3, 4))
    return three_runs("control-data", p)


def variables() -> Network:
    """One variable is a sum, one never changes, one starts from a computed value, and one is only scratch space."""
    p = Program()
    x = p.input("x", "float32", ROW)
    with p.initialiser():
        p.assign(p.handle("sum"), p.constant(floats(*ROW)))
        p.assign(p.handle("weights"), p.constant(floats(3, 3)))
        p.assign(p.handle("last"), p.apply("DEQUANTIZE", floats(*ROW).astype(np.float16), dtype="float32"))
    with p.function(("int32", []), ("resource", [])) as (count, _):
        p.gives(p.less(count, int32(2)))
    with p.function(("int32", []), ("resource", [])) as (count, passed):
        p.assign(passed, p.apply("ADD", p.read(p.handle("sum")), p.read(p.handle("scratch"))))
        p.gives(p.apply("ADD", count, int32(1)), passed)
    weights = p.read(p.handle("weights"), shape=[3, 3])
    p.assign(p.handle("scratch"), p.apply("FULLY_CONNECTED", x, weights, floats(3), own=options("FullyConnected")))
    _, total = p.repeat([p.constant(int32(0)), p.handle("sum")], 2, 3)
    p.gives(p.read(total), p.apply("SUB", x, p.read(p.handle("last"))))
    p.assign(p.handle("last"), x)
    return three_runs("variables", p)


def variables_and_the_host() -> Network:
    """A branch that the data decides assigns one variable, and another says where a slice begins."""
    p = Program()
    x = p.input("x", "float32", ROW)
    with p.initialiser():
        p.assign(p.handle("sum"), p.constant(floats(*ROW)))
        p.assign(p.handle("place"), p.constant(int32([0, 0])))
    with p.function(("float32", ROW)) as (y,):
        p.assign(p.handle("sum"), p.apply("ADD", p.read(p.handle("sum")), y))
        p.gives(p.apply("NEG", y))
    with p.function(("float32", ROW)) as (y,):
        p.gives(p.apply("SQRT", y))
    (y,) = p.branch(p.less(p.total(x), np.array(8, np.float32)), [x], [p.like(x)], 2, 3)
    place = p.read(p.handle("place"), "int32", [2])
    p.gives(y, p.read(p.handle("sum")), p.apply("SLICE", x, place, int32([2, 1]), shape=[2, 1]))
    p.assign(p.handle("place"), p.apply("ADD", place, int32([0, 1])))
    return three_runs("variables-host", p)


def spectra() -> Network:
    p = Program()
    x = p.input("x", "float32", [2, 3, 12])

    def spectrum(rows: int, columns: int) -> int:
        return p.apply("RFFT2D", x, int32([rows, columns]), dtype="complex64", shape=[2, rows, columns // 2 + 1])

    def give_parts(z: int) -> None:
        p.gives(*(p.apply(operator, z, dtype="float32") for operator in ("REAL", "IMAG", "COMPLEX_ABS")))

    give_parts(spectrum(4, 8))
    give_parts(spectrum(2, 16))
    row = p.apply("RESHAPE", spectrum(1, 16), int32([2, 9]), shape=[2, 9])
    turned = p.apply("MUL", row, (floats(9) + 1j * floats(9)).astype(np.complex64))
    give_parts(p.apply("MUL", turned, p.apply("CAST", floats(2, 1), dtype="complex64")))
    p.gives(
        p.apply("CAST", row, dtype="float32"),
        p.apply("SHAPE", row, own=options("Shape", out_type=2), dtype="int32", shape=[2]),
    )
    # The squares of these parts are past the range of a float.
    vast = p.apply("MUL", row, np.array(1e25, np.complex64))
    p.gives(p.apply("COMPLEX_ABS", vast, dtype="float32"))
    return several_runs("spectra", p.finish(), [[floats(2, 3, 12) - 0.6], [np.zeros((2, 3, 12), np.float32)]])


def unassigned_variable() -> bytes:
    p = Program()
    p.gives(p.apply("ADD", p.input("x", "float32", ROW), p.read(p.handle("never"))))
    return p.finish()


def branching_calls() -> bytes:
    """Each of 20 subgraphs calls the next from both sides of a branch."""
    p = Program()
    for level in range(20):
        x = p.input("x", "bool", [1])
        p.gives(*p.branch(x, [x], [p.like(x)], level + 1, level + 1))
        p.graph = p.subgraph()
    p.gives(p.input("x", "bool", [1]))
    return p.finish()


def refused() -> Iterator[tuple[str, bytes]]:
    yield from [("unassigned", unassigned_variable()), ("branching", branching_calls())]


def networks() -> Iterator[Network]:
    yield from [counted_loop(), data_decides(), variables(), variables_and_the_host(), spectra()]
