"""Conversions between every two types that LiteRT converts between, and weights that are quantised by blocks."""

from collections.abc import Iterator

import litert
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from litert import Array

from tflite.builder import Builder, Grid, table
from tflite.operators import options
from tflite.storage import Network

RANDOM = np.random.default_rng(6)


def over_its_range(dtype: str) -> Array:
    """Both ends of an integer type, and numbers of every size between them."""
    limits = np.iinfo(dtype)
    sizes = RANDOM.uniform(limits.min, limits.max, 30) * np.logspace(0, -np.log10(limits.max), 30)
    return np.array([limits.min, limits.max, *sizes]).astype(dtype)


def requantisations() -> Network:
    builder = Builder()
    inputs: list[Array] = []

    def add(x: Array, source: Grid | None, dtype: str, result: Grid | None) -> None:
        name = f"{x.dtype} to {dtype} {len(inputs)}"
        inputs.append(x)
        ends = [
            builder.input(f"{name}.in", x.dtype.name, x.shape, source),
            builder.output(name, dtype, x.shape, result),
        ]
        builder.operator("QUANTIZE" if result else "DEQUANTIZE", ends[:1], ends[1:])

    for source, result in [("int8", "int8"), ("uint8", "uint8"), ("int16", "int16"), ("uint8", "int16")]:
        zeros = [{"int8": -7, "uint8": 131, "int16": 0}[dtype] for dtype in (source, result)]
        add(over_its_range(source), Grid.of(source, 0.02, zeros[0]), result, Grid.of(result, 0.013, zeros[1]))
    # With the second scale, the results have more digits than a float.
    for scale in [1e-5, 3.1e-8, 0.0137]:
        add(over_its_range("int16"), Grid.of("int16", 1e-3, 0), "int32", Grid.of("int32", scale, 0))
    for dtype, scale, zero in [("int16", 1e-3, 0), ("int16", 0.7, 0), ("int8", 0.05, 11)]:
        add(over_its_range("int32"), Grid.of("int32", 1e-5, 0), dtype, Grid.of(dtype, scale, zero))

    floats = np.asarray(RANDOM.uniform(-3, 3, (4, 3)), np.float32)
    by_column = Grid("int8", np.array([0.01, 0.03, 0.2], np.float32), np.array([0, -20, 5]), axis=1)
    add(floats, None, "int8", by_column)
    add(by_column.integers(floats), by_column, "float32", None)
    add(floats.astype(np.float16), None, "float32", None)

    # Four bits hold less than these floats need.
    inputs.append(floats)
    narrow = builder.tensor("narrow", "int4", floats.shape, Grid.of("int8", 0.25, 0))
    builder.operator("QUANTIZE", [builder.input("to int4.in", "float32", floats.shape)], [narrow])
    builder.operator("DEQUANTIZE", [narrow], [builder.output("through int4", "float32", floats.shape)])

    # This product takes no notice of scales or zero points.
    factors = [RANDOM.integers(-128, 128, shape, np.int8) for shape in [(2, 3, 40), (2, 4, 40)]]
    inputs += factors
    operands = [builder.input(f"factor{i}", "int8", x.shape, Grid.of("int8", 0.1, 3)) for i, x in enumerate(factors)]
    product = builder.output("int32 product", "int32", [2, 3, 4])
    builder.operator("BATCH_MATMUL", operands, [product], options("BatchMatMul", adj_y=True))

    file = builder.finish()
    return "requantised", file, inputs, litert.run(file, inputs, reference=True)


def blocks() -> Network:
    builder, rows, columns, size = Builder(), 5, 96, 32
    integers = RANDOM.integers(-8, 8, (rows, columns), np.int8)
    # LiteRT's layer keeps only 8 bits of a scale.
    scales = (RANDOM.integers(20, 200, (rows, columns // size)) / 2048).astype(np.float16)
    nibbles = integers.ravel().astype(np.uint8) & 15
    weights = builder.tensor(
        "weights", "int4", integers.shape, buffer=builder.buffer((nibbles[::2] | nibbles[1::2] << 4).tobytes())
    )
    details = table("BlockwiseQuantization", scales=builder.constant(scales), zero_points=-1, block_size=size)
    kind = schema.QuantizationDetails.BlockwiseQuantization
    builder.graph.tensors[weights].quantization = table("QuantizationParameters", details_type=kind, details=details)

    # LiteRT rounds a layer's input to 8 bits, which leaves these numbers as they are.
    x = RANDOM.integers(-127, 128, (2, columns)).astype(np.float32) / 64
    x[:, :2] = [127 / 64, -2]
    indices = np.array([4, 0, 2], np.int32)
    operands = [builder.input("x", "float32", x.shape), weights, builder.constant(np.arange(rows, dtype=np.float32))]
    builder.operator(
        "FULLY_CONNECTED", operands, [builder.output("y", "float32", [2, rows])], options("FullyConnected")
    )
    operands = [builder.input("indices", "int32", [3]), weights]
    builder.operator("EMBEDDING_LOOKUP", operands, [builder.output("rows", "float32", [3, columns])])
    file = builder.finish()
    return "blocks", file, [x, indices], litert.run(file, [x, indices])


def networks() -> Iterator[Network]:
    yield from [requantisations(), blocks()]
