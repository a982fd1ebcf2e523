"""Small networks for what no single operator shows: the ways to store weights, composites, and pictures."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import litert
import numpy as np
from flatbuffers import flexbuffers
from litert import Array

from tflite.builder import Builder, Grid, normalisation_metadata, table, with_buffers_after
from tflite.operators import SAME, VALID, mediapipe, options, sliding

RANDOM = np.random.default_rng(2)
# A folder's name, a file, its inputs and its outputs. The inputs and outputs of any later runs follow those outputs.
Network = tuple[str, bytes, list[Array], list[Array]]


def floats(*shape: int) -> Array:
    return np.asarray(RANDOM.uniform(-1, 1, shape), np.float32)


def several_runs(name: str, file: bytes, runs: list[list[Array]]) -> Network:
    results = litert.run_in_turn(file, runs, reference=True)
    later = [array for inputs, outputs in zip(runs[1:], results[1:], strict=True) for array in inputs + outputs]
    return name, file, runs[0], results[0] + later


def sparse(builder: Builder, dense: Array, order: Sequence[int], block: dict[int, int], listed: set[int]) -> int:
    """`block` has the side of a block for some axes, and `listed` the levels that are not dense."""
    split = dense.reshape(
        [n for axis, extent in enumerate(dense.shape) for n in (-(-extent // block.get(axis, 1)), block.get(axis, 1))]
    )
    axes = [2 * axis for axis in range(dense.ndim)] + [2 * axis + 1 for axis in block]
    ones = [axis for axis in range(split.ndim) if axis not in axes]
    arranged = split.transpose([axes[axis] for axis in order] + ones).squeeze(tuple(range(len(order), split.ndim)))
    parts, levels, widths = [arranged], [], itertools.cycle([(1, "Int32"), (2, "Uint16"), (3, "Uint8")])
    for level, extent in enumerate(arranged.shape):
        places = [[i for i in range(extent) if level not in listed or part[i].any()] for part in parts]
        fields: dict[str, Any] = {"format": int(level in listed), "dense_size": extent}
        lists = {"segments": np.cumsum([0, *map(len, places)]).tolist(), "indices": sum(places, [])}
        for name, values in lists.items() if level in listed else []:
            fields[f"array_{name}_type"], kind = next(widths)
            fields[f"array_{name}"] = table(f"{kind}Vector", values=values)
        levels.append(table("DimensionMetadata", **fields))
        parts = [part[i] for part, own in zip(parts, places, strict=True) for i in own]
    form = table("SparsityParameters", traversal_order=order, block_map=list(block), dim_metadata=levels)
    data = builder.buffer(np.array(parts, dense.dtype).tobytes())
    return builder.tensor("", dense.dtype.name, dense.shape, buffer=data, sparsity=form)


def sparse_weights() -> Network:
    builder = Builder()
    for index, (dtype, order, block, listed) in enumerate(
        [
            ("float32", [0, 1, 2], {}, {2}),
            ("float32", [2, 0, 1], {}, {0, 1, 2}),
            ("float16", [0, 1, 2, 3], {2: 4}, {2}),
            ("int8", [1, 0, 2, 3, 4], {0: 2, 2: 2}, {1, 2}),
        ]
    ):
        dense = (floats(4, 3, 8) * 99 * (floats(4, 3, 8) > 0.6)).astype(dtype)
        result = builder.output(f"dense{index}", dtype, dense.shape)
        builder.operator("DENSIFY", [sparse(builder, dense, order, block, listed)], [result])
    file = builder.finish()
    return "sparse", file, [], litert.run(file, [], reference=True)


def narrow_weights() -> Network:
    """4 bits, and the signed weights that the first converters called uint8."""
    builder, x = Builder(), floats(2, 7)
    source, weights = builder.input("x", "float32", x.shape), floats(3, 7)
    fours, eights = Grid.per_channel(weights, 0, most=7), Grid.per_channel(weights.reshape(1, -1), 0)
    nibbles = np.append(fours.integers(weights), 0).astype(np.uint8) & 15
    for dtype, grid, data in [
        ("int4", fours, nibbles[::2] | nibbles[1::2] << 4),
        ("uint8", eights, eights.integers(weights)),
    ]:
        stored = builder.tensor("", dtype, weights.shape, grid, buffer=builder.buffer(data.tobytes()))
        result = builder.output(dtype, "float32", [2, 3])
        builder.operator("FULLY_CONNECTED", [source, stored, -1], [result], options("FullyConnected"))
    file = builder.finish()
    expected = [x @ grid.reals(grid.integers(weights)).T for grid in (fours, eights)]
    # LiteRT rounds x to 8 bits, so it confirms only how the weights are read.
    np.testing.assert_allclose(litert.run(file, [x], reference=True), expected, atol=0.02)
    return "narrow", file, [x], expected


def conversions() -> Network:
    builder, inputs = Builder(), []
    grids = {"float32": None, "int8": Grid.of("int8", 0.01, -9), "uint8": Grid.of("uint8", 0.007, 140)}
    grids["int16"] = Grid.of("int16", 1e-4, 0)
    for source, result in itertools.permutations(grids, 2):
        if {source, result} != {"int16", "uint8"}:
            name, x, grid = f"{source} to {result}", floats(2, 9), grids[source]
            inputs.append(grid.integers(x) if grid else x)
            ends = [
                builder.input(f"{name}.in", source, x.shape, grid),
                builder.output(name, result, x.shape, grids[result]),
            ]
            builder.operator("DEQUANTIZE" if result == "float32" else "QUANTIZE", ends[:1], ends[1:])
    file = builder.finish()
    return "conversions", file, inputs, litert.run(file, inputs, reference=True)


def pool_and_unpool() -> Network:
    builder, x = Builder(), floats(1, 4, 6, 5)
    pooled = [builder.tensor(name, "float32", [1, 2, 3, 5]) for name in ("maxima", "places")]
    window = mediapipe(2, 2, 2, 2, 2, 0, 0, 0, 0, 0)
    builder.operator("MaxPoolingWithArgmax2D", [builder.input("x", "float32", x.shape)], pooled, window)
    builder.operator("MaxUnpooling2D", pooled, [builder.output("y", "float32", x.shape)], window)
    file = builder.finish()
    return "unpooling", file, [x], litert.run(file, [x])


def composite() -> Network:
    builder, x = Builder(), floats(2, 5)
    source, middle = builder.input("x", "float32", x.shape), builder.tensor("middle", "float32", x.shape)
    call = table("StableHLOCompositeOptions", name="example.tanh_of_product", decomposition_subgraph_index=1)
    call.compositeAttributes = np.frombuffer(flexbuffers.Dumps({}), np.uint8)
    builder.operator("STABLEHLO_COMPOSITE", [source, builder.constant(floats(2, 5))], [middle], call)
    builder.operator("STABLEHLO_COMPOSITE", [middle, source], [builder.output("y", "float32", x.shape)], call)
    builder.graph = builder.subgraph()
    product = builder.tensor("product", "float32", x.shape)
    builder.operator("MUL", [builder.input(name, "float32", x.shape) for name in "ab"], [product], options("Mul"))
    builder.operator("TANH", [product], [builder.output("c", "float32", x.shape)])
    file = builder.finish()
    return "composite", file, [x], litert.run(file, [x], reference=True)


def as_from_pytorch() -> Network:
    """Channels first at its ends, a padding in the layout of the layers, and a pixel shuffle that is spelt out."""
    builder, x = Builder(), floats(1, 3, 8, 8)
    last = builder.input("x", "float32", x.shape)
    strided, plain = sliding("Conv2D", VALID, 2, 2), sliding("Conv2D", SAME, 1, 1)
    steps: list[tuple[str, list[Any], Any, list[int]]] = [
        ("TRANSPOSE", [[0, 2, 3, 1]], None, [1, 8, 8, 3]),
        ("PAD", [[[0, 0], [1, 1], [1, 1], [0, 0]]], None, [1, 10, 10, 3]),
        ("CONV_2D", [floats(16, 3, 3, 3), floats(16)], strided, [1, 4, 4, 16]),
        ("RESHAPE", [[4, 4, 4, 2, 2]], None, [4, 4, 4, 2, 2]),
        ("TRANSPOSE", [[0, 3, 1, 4, 2]], None, [4, 2, 4, 2, 4]),
        ("RESHAPE", [[1, 8, 8, 4]], None, [1, 8, 8, 4]),
        ("CONV_2D", [floats(2, 3, 3, 4), floats(2)], plain, [1, 8, 8, 2]),
        ("TRANSPOSE", [[0, 3, 1, 2]], None, [1, 2, 8, 8]),
    ]
    for index, (operator, constants, own, shape) in enumerate(steps):
        arrays = [np.array(constant, np.int32) if isinstance(constant, list) else constant for constant in constants]
        result = builder.tensor(f"step{index}", "float32", shape)
        builder.operator(operator, [last, *map(builder.constant, arrays)], [result], own)
        last = result
    builder.graph.outputs.append(last)
    file = builder.finish()
    return "pytorch", file, [x], litert.run(file, [x], reference=True)


def channel_mixer(name: str, grid: Grid | None, mean_and_std: Sequence[Sequence[float]] | None) -> Network:
    """Turns red to green, green to blue and blue to red, in a picture of any size."""
    builder, x, dtype = Builder(), floats(1, 3, 5, 3), grid.dtype if grid else "float32"
    free = {"shape_signature": [1, -1, -1, 3]}
    ends = [
        add(port, dtype, [1, 1, 1, 3], grid, **free) for add, port in [(builder.input, "in"), (builder.output, "out")]
    ]
    weights, unit = np.roll(np.eye(3, dtype=dtype), 1, axis=0).reshape(3, 1, 1, 3), grid and Grid.of(dtype, 1, 0)
    bias = builder.constant(np.zeros(3, "int32" if grid else dtype), grid and Grid.of("int32", grid.scales[0], 0))
    builder.operator(
        "CONV_2D", [ends[0], builder.constant(weights, unit), bias], ends[1:], sliding("Conv2D", SAME, 1, 1)
    )
    if mean_and_std:
        described = builder.buffer(normalisation_metadata(*mean_and_std))
        builder.model.metadata.append(table("Metadata", name="TFLITE_METADATA", buffer=described))
    file, x = with_buffers_after(builder.finish()), grid.integers(x) if grid else x
    return name, file, [x], litert.run(file, [x], reference=True)


def refused() -> Iterator[tuple[str, bytes]]:
    """Files that do not load as they are."""
    builder = Builder()
    x = builder.input("x", "float32", [1, 2, 2, 1])
    for name in ["SVDF", "RELU", "FlexErf", "Relu"]:
        builder.operator(name, [x], [builder.output(name, "float32", [1, 2, 2, 1])])
    yield "unsupported", builder.finish()

    builder = Builder()
    ends = [builder.input("x", "float32", [2]), builder.output("y", "float32", [2])]
    builder.operator("Gain", ends[:1], ends[1:], bytes(flexbuffers.Dumps({"gain": 2.5, "shift": -3, "name": "loud"})))
    yield "own-operator", builder.finish()

    builder = Builder()
    ends = [builder.input("x", "float32", [2]), builder.output("y", "float32", [2])]
    builder.operator("STABLEHLO_COMPOSITE", ends[:1], ends[1:], table("StableHLOCompositeOptions", name="itself"))
    yield "recursive", builder.finish()

    builder = Builder()
    shapes = [[1, 0, 4], [1, 0, 1 << 29], [0, 4]]
    ends = [builder.input(f"in{index}", "float32", shape) for index, shape in enumerate(shapes)]
    counts = {"num_classes": 1 << 29, "max_detections": 1, "max_classes_per_detection": 1, "use_regular_nms": True}
    numbers = dict.fromkeys(["y_scale", "x_scale", "h_scale", "w_scale", "nms_iou_threshold"], 0.5)
    results = [builder.output(f"out{index}", "float32", []) for index in range(4)]
    builder.operator("TFLite_Detection_PostProcess", ends, results, bytes(flexbuffers.Dumps(counts | numbers)))
    yield "no-boxes", builder.finish()

    builder = Builder()
    vast = sparse(builder, np.zeros((1, 1), np.float32), [0, 1], {}, {0, 1})
    builder.graph.tensors[vast].shape = [1 << 15, 1 << 15]
    builder.operator("DENSIFY", [vast], [builder.output("y", "float32", [1 << 15, 1 << 15])])
    yield "vast", builder.finish()

    builder = Builder()
    builder.operator("BITCAST", [builder.input("x", "int64", [3])], [builder.output("y", "int32", [3, 2])])
    yield "wide-bitcast", builder.finish()


def networks() -> list[Network]:
    return [
        sparse_weights(),
        narrow_weights(),
        conversions(),
        pool_and_unpool(),
        composite(),
        as_from_pytorch(),
        channel_mixer("mixer-float", None, ([120, 110, 100], [60])),
        channel_mixer("mixer-uint8", Grid.of("uint8", 1 / 128, 128), ([128], [128])),
        channel_mixer("mixer-int8", Grid.of("int8", 0.02, -14), None),
    ]
