"""The cases of each operator, by family."""

import itertools
import struct
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from flatbuffers import flexbuffers
from litert import Array

from tflite.builder import table
from tflite.case import Bias, Case, Plain, Variable, Weights, X

FLOAT, SIGNED = ("float",), ("float", "int8")
EVERY = ("float", "dynamic", "int8", "uint8", "int16")
SAME, VALID = 0, 1
RELU, RELU_N1_TO_1, RELU6, TANH = 1, 2, 3, 4
MAP, SMALL, POSITIVE = X([1, 7, 6, 5]), X([2, 3, 5]), X([2, 3, 5], 0.3, 3)
RANDOM = np.random.default_rng(1)


def options(kind: str, activation: int = 0, **fields: Any) -> Any:
    return table(f"{kind}Options", **fields, **({"fused_activation_function": activation} if activation else {}))


def sliding(kind: str, padding: int, down: int, across: int, activation: int = 0, **fields: Any) -> Any:
    return options(kind, activation, padding=padding, stride_h=down, stride_w=across, **fields)


def truths(*shape: int) -> Plain:
    return Plain(RANDOM.random(shape) < 0.5)


def integers(low: int, high: int, *shape: int) -> Plain:
    return Plain(RANDOM.integers(low, high, shape, np.int32))


def mediapipe(*words: int) -> bytes:
    """Its structs begin with a padding, in which 1 is SAME and 2 is VALID."""
    return struct.pack(f"<{len(words)}i", *words)


def convolutions() -> Iterator[Case]:
    dilated = {"dilation_h_factor": 2, "dilation_w_factor": 3}
    yield Case("CONV_2D", [MAP, Weights([6, 3, 3, 5]), Bias(6)], sliding("Conv2D", SAME, 2, 2, RELU6), kinds=EVERY)
    yield Case("CONV_2D", [MAP, Weights([3, 2, 3, 5]), Bias(3)], sliding("Conv2D", VALID, 2, 1, RELU))
    yield Case("CONV_2D", [MAP, Weights([3, 2, 2, 5]), Bias(3)], sliding("Conv2D", SAME, 1, 1, RELU_N1_TO_1, **dilated))
    yield Case("CONV_2D", [X([2, 3, 4, 6]), Weights([4, 1, 2, 3]), Bias(4)], sliding("Conv2D", SAME, 1, 1))
    depthwise = sliding("DepthwiseConv2D", SAME, 2, 1, RELU6, depth_multiplier=1)
    yield Case("DEPTHWISE_CONV_2D", [MAP, Weights([1, 3, 3, 5], 3), Bias(5)], depthwise, kinds=EVERY)
    doubling = sliding("DepthwiseConv2D", VALID, 1, 1, depth_multiplier=2, **dilated)
    yield Case("DEPTHWISE_CONV_2D", [MAP, Weights([1, 3, 2, 10], 3), Bias(10)], doubling)
    volume = sliding("Conv3D", SAME, 1, 2, RELU, stride_d=2, dilation_h_factor=2)
    yield Case("CONV_3D", [X([1, 3, 4, 5, 2]), Weights([2, 2, 3, 2, 3]), Bias(3)], volume, kinds=FLOAT)

    small = X([1, 3, 4, 2])
    for size, kernel, padding in [([6, 8], 3, SAME), ([5, 7], 4, SAME), ([8, 9], 3, VALID), ([6, 8], 1, SAME)]:
        operands = [[1, *size, 3], Weights([3, kernel, kernel, 2]), small, Bias(3)]
        yield Case("TRANSPOSE_CONV", operands, sliding("TransposeConv", padding, 2, 2, RELU * (kernel == 4)))
    unbiased = [[1, 9, 4, 3], Weights([3, 3, 2, 2]), small]
    yield Case("TRANSPOSE_CONV", unbiased, sliding("TransposeConv", SAME, 3, 1), kinds=("float", "dynamic"))
    for kernel, padding, size in [(2, 1, [8, 12]), (3, 1, [8, 12]), (4, 1, [8, 12]), (3, 2, [9, 13])]:
        operands = [X([1, 4, 6, 2]), Weights([3, kernel, kernel, 2]), Bias(3)]
        yield Case(
            "Convolution2DTransposeBias", operands, mediapipe(padding, 2, 2), kinds=FLOAT, shapes=[[1, *size, 3]]
        )
    for size, padding, dilation in [([4, 5, 3], SAME, 1), ([6, 9, 6], VALID, 2), ([3, 6, 3], SAME, 2)]:
        factors = {"dilation_h_factor": dilation, "dilation_w_factor": 1 + (padding == VALID) * 2}
        volume = sliding("Conv3D", padding, 2, 1, RELU * (padding == VALID), stride_d=2, **factors)
        operands = [[2, *size, 3], Weights([3, 3, 2, 3, 2]), X([2, 2, 3, 3, 2]), Bias(3)]
        yield Case("CONV_3D_TRANSPOSE", operands, volume, kinds=FLOAT)


def lstm(*, input_gate: bool, extras: bool) -> list[Any]:
    """The extras are peepholes, a projection and layer normalisation."""
    cells, outputs = 6, 4 if extras else 6
    gates = [input_gate, True, True, True]

    def each(operand: Any, present: list[bool]) -> list[Any]:
        return [operand if is_present else None for is_present in present]

    peepholes = each(Weights([cells], None), [extras and gate for gate in gates[:3]])
    projection = each(Weights([outputs, cells], None), [extras]) + each(Bias(outputs), [extras])
    weights = each(Weights([cells, 5], None), gates) + each(Weights([cells, outputs], None), gates)
    gains = each(Bias(cells), gates) if extras else []
    states = [Variable([2, outputs]), Variable([2, cells])]
    return [X([2, 5]), *weights, *peepholes, *each(Bias(cells), gates), *projection, *states, *gains]


def resampled(x: Array, places: Array) -> list[Array]:
    """Each pixel weighs as much as it is near a place."""
    across, down = (np.maximum(0, 1 - abs(places[..., i, None] - np.arange(x.shape[2 - i]))) for i in (0, 1))
    return [np.einsum("nhwy,nhwx,nyxc->nhwc", down, across, x.astype(np.float64)).astype(np.float32)]


def windows(x: Array, down: int, across: int) -> Array:
    batch, height, width, channels = x.shape
    split = x.reshape(batch, height // down, down, width // across, across, channels)
    return split.transpose(0, 1, 3, 5, 2, 4).reshape(batch, height // down, width // across, channels, -1)


def unpooled(x: Array, places: Array) -> list[Array]:
    result = np.zeros((1, 2 * x.shape[1], 3 * x.shape[2], x.shape[3]), np.float32)
    for (batch, row, column, channel), place in np.ndenumerate(places.astype(int)):
        result[batch, 2 * row + place // 3, 3 * column + place % 3, channel] = x[batch, row, column, channel]
    return [result]


def layers() -> Iterator[Case]:
    dense = [X([2, 3, 4]), Weights([5, 12]), Bias(5)]
    yield Case("FULLY_CONNECTED", dense, options("FullyConnected", RELU), kinds=EVERY)
    yield Case("FULLY_CONNECTED", [SMALL, Weights([4, 5], None), None], options("FullyConnected", keep_num_dims=True))
    yield Case("FULLY_CONNECTED", [X([2, 5]), X([3, 5]), None], options("FullyConnected"), kinds=FLOAT)
    yield Case("BATCH_MATMUL", [SMALL, X([2, 5, 4])], options("BatchMatMul"), kinds=SIGNED)
    yield Case("BATCH_MATMUL", [SMALL, X([3, 1, 4, 3])], options("BatchMatMul", adj_x=True, adj_y=True), kinds=SIGNED)
    for operator in ["AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"]:
        kinds = FLOAT if operator == "L2_POOL_2D" else ("float", "int8", "uint8", "int16")
        for padding, activation in [(SAME, 0), (VALID, RELU_N1_TO_1)]:
            window = sliding("Pool2D", padding, 2, 3, activation, filter_height=3, filter_width=4)
            yield Case(operator, [MAP], window, kinds=kinds, moves=True)
    # LiteRT's package keeps these places in a form of its own, so it checks only the pair, in storage.py.
    pooling = mediapipe(1, 3, 2, 3, 2, 0, 0, 0, 0, 0)
    yield Case(
        "MaxPoolingWithArgmax2D",
        [X([2, 4, 6, 5])],
        pooling,
        outputs=[None, None],
        kinds=FLOAT,
        oracle=lambda x: [windows(x, 2, 3).max(-1), windows(x, 2, 3).argmax(-1).astype(np.float32)],
    )
    places = Plain((integers(0, 6, 1, 2, 3, 5).array + 0.1).astype(np.float32))
    yield Case("MaxUnpooling2D", [X([1, 2, 3, 5]), places], pooling, kinds=FLOAT, oracle=unpooled)
    yield Case("Resampler", [MAP, X([1, 3, 4, 2], -1.5, 7.5)], kinds=FLOAT, oracle=resampled)
    for corners, centres in [(False, False), (True, False), (False, True), (True, True)]:
        flags = {"align_corners": corners, "half_pixel_centers": centres}
        if not (corners and centres):
            yield Case("RESIZE_BILINEAR", [X([1, 4, 6, 2]), [7, 4]], options("ResizeBilinear", **flags), moves=True)
        # These sizes have ties that a division and a multiplication round differently.
        for shape, size in [([1, 3, 2, 2], [6, 4]), ([1, 26, 14, 1], [22, 46 if not corners else 7])]:
            nearest = options("ResizeNearestNeighbor", **flags)
            yield Case("RESIZE_NEAREST_NEIGHBOR", [X(shape), size], nearest, kinds=SIGNED, moves=True)
    yield Case("L2_NORMALIZATION", [SMALL], options("L2Norm"), result_grid=(1 / 128, 128))
    response = options("LocalResponseNormalization", radius=2, bias=1.5, alpha=0.3, beta=0.6)
    # The reference kernel leaves the last channel out of each window. The default one and TensorFlow do not.
    yield Case("LOCAL_RESPONSE_NORMALIZATION", [X([1, 2, 3, 7])], response, kinds=FLOAT, shapes=[[1, 2, 3, 7]])
    for input_gate, extras in [(True, False), (False, True), (True, True)]:
        clips = options("LSTM", TANH, cell_clip=0.6 * extras, proj_clip=0.9 * extras)
        yield Case("LSTM", lstm(input_gate=input_gate, extras=extras), clips, kinds=("float", "dynamic"))
    basic = [X([2, 5]), X([2, 3]), Weights([12, 8]), Bias(12), X([2, 3])]
    yield Case("LSTM", basic, options("LSTM", TANH, kernel_type=1), outputs=[None] * 4, kinds=FLOAT)


def maths() -> Iterator[Case]:
    row, divisors = X([3, 1]), Plain(np.array([3, -3, 2, -4, 7], np.int32))
    for operator, activation in [("ADD", RELU6), ("SUB", RELU_N1_TO_1), ("MUL", RELU)]:
        yield Case(operator, [SMALL, row], options(operator.title(), activation))
        yield Case(operator, [SMALL, replace(SMALL, is_constant=True)], options(operator.title()), kinds=["int16"])
    yield Case("ADD", [integers(-9, 9, 2, 5), divisors], options("Add", RELU6), outputs=["int32"], kinds=FLOAT)
    yield Case("DIV", [SMALL, X([5], 0.5, 2)], options("Div", RELU))
    yield Case("ADD_N", [SMALL] * 3, kinds=FLOAT)
    for operator in ["DIV", "FLOOR_DIV", "FLOOR_MOD"]:
        yield Case(operator, [integers(-20, 20, 4, 5), divisors], outputs=["int32"], kinds=FLOAT)
        yield Case(operator, [SMALL, np.array([0.7, -0.3, 1.1, -1.7, 0.4], np.float32)], kinds=FLOAT)
    extremes = Plain(np.array([1 - 2**31, 2**31 - 1, 1 - 2**31, 2**31 - 1, -7], np.int32))
    yield Case("FLOOR_DIV", [extremes, divisors], outputs=["int32"], kinds=FLOAT)
    yield Case("POW", [POSITIVE, row], kinds=FLOAT)
    for operator in ["MAXIMUM", "MINIMUM"]:
        yield Case(operator, [SMALL, row], moves=True)
    yield Case("SQUARED_DIFFERENCE", [SMALL, row], kinds=SIGNED)
    for operator in ["SQRT", "RSQRT", "LOG"]:
        yield Case(operator, [POSITIVE], kinds=SIGNED)
    for operator in ["ABS", "EXP", "ELU"]:
        yield Case(operator, [SMALL], kinds=SIGNED)
    for operator in ["SQUARE", "NEG", "SIGN", "CEIL", "FLOOR", "SIN", "COS"]:
        yield Case(operator, [SMALL], kinds=FLOAT)
    yield Case("ROUND", [Plain(np.arange(-3, 3, 0.25, dtype=np.float32))], kinds=FLOAT)
    for operator in ["RELU", "RELU6", "RELU_0_TO_1", "RELU_N1_TO_1", "HARD_SWISH"]:
        yield Case(operator, [X([2, 3, 5], -4, 8)])
    yield Case("LEAKY_RELU", [SMALL], options("LeakyRelu", alpha=0.2))
    yield Case("PRELU", [X([1, 2, 3, 5]), X([1, 1, 5], -1, 1, is_constant=True)])
    for approximate in [False, True]:
        yield Case("GELU", [SMALL], options("Gelu", approximate=approximate))
    yield Case("LOGISTIC", [SMALL], result_grid=(1 / 256, 0))
    yield Case("TANH", [SMALL], result_grid=(1 / 128, 128))
    yield Case("SOFTMAX", [SMALL], options("Softmax", beta=1.7), result_grid=(1 / 256, 0))
    yield Case("LOG_SOFTMAX", [SMALL], result_grid=(1 / 16, 255))
    for operator in ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"]:
        yield Case(operator, [SMALL, row], outputs=["bool"], moves=True)
        yield Case(operator, [integers(0, 3, 2, 5), integers(0, 3, 5)], outputs=["bool"], kinds=FLOAT)
    for operator in ["LOGICAL_AND", "LOGICAL_OR"]:
        yield Case(operator, [truths(3, 4), truths(4)], outputs=["bool"], kinds=FLOAT)
    yield Case("LOGICAL_NOT", [truths(3, 4)], outputs=["bool"], kinds=FLOAT)
    yield Case("BITWISE_XOR", [integers(-99, 99, 2, 5), divisors], outputs=["int32"], kinds=FLOAT)
    yield Case("SELECT", [Plain(np.array([True, False])), SMALL, SMALL], moves=True)
    yield Case("SELECT", [truths(2, 3, 5), SMALL, SMALL], kinds=FLOAT)
    yield Case("SELECT_V2", [truths(5), SMALL, row], moves=True)
    yield Case("CAST", [X([2, 5], -9, 9)], outputs=["int32"])
    yield Case("CAST", [truths(2, 5)], kinds=FLOAT)


def reductions() -> Iterator[Case]:
    for operator in ["MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"]:
        moves = operator.startswith("REDUCE")
        yield Case(operator, [MAP, [1, 2]], options("Reducer", keep_dims=True), moves=moves)
        yield Case(operator, [SMALL, [-1, 0, 2]], options("Reducer"), moves=moves)
    yield Case("MEAN", [SMALL, 1], options("Reducer"), kinds=FLOAT)
    yield Case("REDUCE_PROD", [SMALL, [0]], options("Reducer"), kinds=SIGNED)
    for operator in ["REDUCE_ANY", "REDUCE_ALL"]:
        yield Case(operator, [truths(9, 2), [1]], options("Reducer"), outputs=["bool"], kinds=FLOAT)
    yield Case("ARG_MAX", [MAP, -1], options("ArgMax", output_type=4), outputs=["int64"])
    yield Case("ARG_MIN", [SMALL, [1]], options("ArgMin", output_type=2), outputs=["int32"])
    yield Case("CUMSUM", [SMALL, 1], options("Cumsum"), kinds=FLOAT)
    yield Case("CUMSUM", [SMALL, -1], options("Cumsum", exclusive=True, reverse=True), kinds=FLOAT)
    yield Case("TOPK_V2", [SMALL, 2], outputs=[None, "int32"], moves=True)


def moving() -> Iterator[Case]:
    yield Case("RESHAPE", [SMALL, [5, -1]])
    yield Case("RESHAPE", [SMALL], options("Reshape", new_shape=[3, 10]))
    yield Case("SQUEEZE", [X([1, 3, 1, 2])], options("Squeeze", squeeze_dims=[-2, 2]))
    yield Case("SQUEEZE", [X([1, 3, 1, 2])], options("Squeeze"), kinds=FLOAT)
    yield Case("EXPAND_DIMS", [SMALL, -2])
    yield Case("TRANSPOSE", [SMALL, [2, 0, 1]])
    yield Case("CONCATENATION", [SMALL, X([2, 3, 2])], options("Concatenation", axis=-1))
    yield Case("PACK", [SMALL] * 3, options("Pack", values_count=3, axis=-2))
    yield Case("UNPACK", [SMALL], options("Unpack", num=3, axis=1), outputs=[None] * 3)
    yield Case("SPLIT", [-2, MAP], options("Split", num_splits=3), outputs=[None] * 3)
    yield Case("SPLIT_V", [SMALL, [1, -1, 2], 2], options("SplitV", num_splits=3), outputs=[None] * 3)
    yield Case("SLICE", [MAP, [0, 2, 1, 3], [1, -1, 4, -1]])
    slices: list[tuple[list[int], list[int], list[int], dict[str, Any]]] = [
        ([0, 1, -2, 1], [1, 99, 0, -1], [1, 2, -1, 1], {}),
        ([0, 0, 0, 0], [0, 0, 0, 3], [1, -2, 1, 1], {"begin_mask": 7, "end_mask": 7}),
        ([0, -1, 2, 0], [1, 0, 3, 4], [1, 1, 1, 3], {"shrink_axis_mask": 3, "end_mask": 4}),
        ([0, -9, 0, 0], [1, -20, 6, 5], [1, -1, 1, 1], {"begin_mask": 1}),
        ([0, 0, 1], [0, 0, 4], [1, 1, 2], {"ellipsis_mask": 1, "new_axis_mask": 2}),
        ([0, 1, 2, 1], [1, 3, 2, 2], [1, 1, 1, 1], {"offset": True}),
    ]
    for begin, end, step, masks in slices:
        kinds = FLOAT if masks else Case.kinds
        yield Case("STRIDED_SLICE", [MAP, begin, end, step], options("StridedSlice", **masks), kinds=kinds)
    yield Case("REVERSE_V2", [SMALL, [1, 2]])
    yield Case("PAD", [X([1, 2, 3, 2], -1, 3), [[0, 0], [1, 2], [0, 1], [1, 3]]])
    yield Case("PADV2", [SMALL, [[1, 0], [0, 0], [2, 1]], X([], is_constant=True)])
    for mode in [0, 1]:
        yield Case("MIRROR_PAD", [SMALL, [[0, 1], [2, 0], [3, 4]]], options("MirrorPad", mode=mode))
    yield Case("TILE", [SMALL, [2, 1, 2]])
    yield Case("BROADCAST_TO", [X([3, 1]), [2, 3, 4]])
    yield Case("DEPTH_TO_SPACE", [X([1, 2, 3, 12])], options("DepthToSpace", block_size=2))
    yield Case("SPACE_TO_DEPTH", [X([1, 4, 6, 3])], options("SpaceToDepth", block_size=2))
    yield Case("SPACE_TO_BATCH_ND", [X([2, 3, 4, 2], -1, 3), [2, 3], [[1, 0], [1, 1]]])
    yield Case("SPACE_TO_BATCH_ND", [SMALL, [2], [[0, 1]]], kinds=FLOAT)
    yield Case("BATCH_TO_SPACE_ND", [X([12, 2, 2, 2]), [2, 3], [[1, 0], [1, 1]]])
    yield Case("GATHER", [SMALL, integers(0, 3, 2, 2)], options("Gather", axis=1))
    yield Case("GATHER", [SMALL, integers(0, 5, 2, 4)], options("Gather", axis=2, batch_dims=1))
    yield Case("GATHER_ND", [SMALL, integers(0, 2, 3, 2)])
    yield Case("SCATTER_ND", [Plain(np.array([[1], [3], [1]], np.int32)), X([3, 2]), [4, 2]], kinds=FLOAT)
    yield Case("FILL", [[2, 3], X([])], kinds=SIGNED)


def shapes() -> Iterator[Case]:
    yield Case("CONCATENATION", [SMALL, X([2, 1, 5], 0, 9)], options("Concatenation", axis=1), kinds=["uint8"])
    yield Case("EMBEDDING_LOOKUP", [integers(0, 4, 6), Weights([4, 3])], kinds=("float", "dynamic"))
    hot = [Plain(np.array([[0, 2], [-1, 3]], np.int32)), 3, np.array(5, np.float32), np.array(-1, np.float32)]
    yield Case("ONE_HOT", hot, options("OneHot", axis=1), kinds=FLOAT)
    yield Case("SHAPE", [SMALL], options("Shape", out_type=2), outputs=["int32"])
    yield Case("RANK", [SMALL], outputs=["int32"])
    yield Case("BROADCAST_ARGS", [[2, 1, 3], [4, 1]], outputs=["int32"], kinds=FLOAT)
    yield Case("ZEROS_LIKE", [SMALL], kinds=FLOAT)
    yield Case("RANGE", [7, -2, -3], outputs=["int32"], kinds=FLOAT)


def detection() -> Iterator[Case]:
    yield Case("WHERE", [truths(3, 4)], outputs=["int64"], kinds=FLOAT)
    corners = RANDOM.random((30, 2), np.float32)
    boxes = Plain(np.concatenate([corners, corners + 0.5], axis=1))
    limits = [np.array(number, np.float32) for number in (0.3, 0.2, 0)]
    yield Case("NON_MAX_SUPPRESSION_V4", [boxes, X([30], 0, 1), 20, *limits[:2]], outputs=["int32"] * 2, kinds=FLOAT)
    scored = ["int32", None, "int32"]
    yield Case("NON_MAX_SUPPRESSION_V5", [boxes, X([30], 0, 1), 4, *limits], outputs=scored, kinds=FLOAT)
    common = {"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0, "num_classes": 3}
    common |= {"max_classes_per_detection": 1, "max_detections": 6, "nms_iou_threshold": 0.4}
    for columns, own in [
        (4, {"nms_score_threshold": 0.3}),
        (3, {"nms_score_threshold": 0.3, "max_classes_per_detection": 2}),
        (4, {"nms_score_threshold": 0.3, "use_regular_nms": True, "detections_per_class": 3}),
        (4, {"nms_score_threshold": 0.97, "use_regular_nms": True}),
    ]:
        operands = [X([1, 20, 4]), X([1, 20, columns], 0, 1), X([20, 4], 0.2, 0.8, is_constant=True)]
        packed, kinds = bytes(flexbuffers.Dumps(common | own)), ("float", "uint8")
        yield Case("TFLite_Detection_PostProcess", operands, packed, outputs=["float32"] * 4, kinds=kinds)
    for soft in [(0.6, 0.2, 0.3), (1, 0.05, 0.1)]:
        numbers = [np.array(number, np.float32) for number in soft]
        yield Case("NON_MAX_SUPPRESSION_V5", [boxes, X([30], 0, 1), 25, *numbers], outputs=scored, kinds=FLOAT)


def stablehlo() -> Iterator[Case]:
    yield Case("ATAN2", [SMALL, SMALL], kinds=FLOAT)
    ys, xs = np.meshgrid(*[np.array([-np.inf, -2, -1e-20, -0.0, 0, 2, 1e20, np.inf], np.float32)] * 2)
    yield Case("ATAN2", [Plain(ys), Plain(xs)], kinds=FLOAT)
    for update, starts in [([1, 2, 2], [1, 0, 2]), ([2, 2, 3], [-3, 9, 1]), ([2, 3, 5], [0, 1, 0])]:
        yield Case("DYNAMIC_UPDATE_SLICE", [SMALL, X(update), Plain(np.array(starts, np.int32))], kinds=FLOAT)
    yield Case("DYNAMIC_UPDATE_SLICE", [SMALL, X([2, 1, 5]), [0, 2, 0]], moves=True, kinds=SIGNED)
    for dtype in ["int8", "uint8", "int16", "int32"]:
        limits = np.iinfo(dtype)
        numbers = Plain(np.array([limits.min, limits.max, limits.max, limits.min // 3, 77, 77], dtype))
        distances = Plain(np.array([3, 1, 40, 40, -2, 0]).astype(dtype))
        yield Case("RIGHT_SHIFT", [numbers, distances], outputs=[dtype], kinds=FLOAT)
        if limits.min:
            distances = Plain(np.array([3, 1, 7, 2, 5, 0], dtype))
            yield Case("STABLEHLO_SHIFT_LEFT", [numbers, distances], outputs=[dtype], kinds=FLOAT)

    # LiteRT's package has no kernels for the rest.
    cubes = Plain(np.arange(-30, 30, 3, dtype=np.float32))
    yield Case("STABLEHLO_CBRT", [cubes], kinds=FLOAT, oracle=lambda x: [np.cbrt(x)])
    for bounds in [X([], -1, 0), X([], 0, 1)], [SMALL, SMALL]:
        operands = [bounds[0], SMALL, bounds[1]]
        yield Case("STABLEHLO_CLAMP", operands, kinds=FLOAT, oracle=lambda low, x, high: [np.clip(x, low, high)])
    divisors = Plain(np.array([3, -3, 2, -4, 7, 1], np.int32))
    of_floats = [SMALL, X([2, 3, 5], -1, -0.2)]
    remainder = Case("STABLEHLO_REMAINDER", of_floats, kinds=FLOAT, oracle=lambda a, b: [np.fmod(a, b)])
    yield remainder
    yield replace(remainder, operands=[integers(-20, 20, 6), divisors], outputs=["int32"])
    spreadings: list[tuple[list[int], list[int], Callable[..., list[Array]]]] = [
        ([3, 1, 2], [3, 0, 1], lambda x: [np.einsum("dab,c->abcd", x.repeat(4, 1), np.ones(5, np.float32))]),
        ([2, 3], [0, 1], lambda x: [x]),
        ([], [], lambda x: [np.full([2, 3], x)]),
    ]
    for shape, axes, oracle in spreadings:
        places = options("StablehloBroadcastInDim", broadcast_dimensions=axes)
        yield Case("STABLEHLO_BROADCAST_IN_DIM", [X(shape)], places, kinds=FLOAT, oracle=oracle)


def bitcasts() -> Iterator[Case]:
    """Between any two types, of an input and of a constant. Each is a view of the same floats, so none makes a NaN."""
    floats = np.array([[1, -1e-30, 3.1415927], [-0.0, -2.7182817e30, 0.33333334]], np.float32)
    dtypes = ["float32", "int32", "uint32", "int16", "uint16", "int8", "uint8"]
    for source, target in itertools.permutations(dtypes, 2):
        parts = np.dtype(target).itemsize // np.dtype(source).itemsize
        array = floats.view(source).reshape([2, -1, parts] if parts > 1 else [2, -1])
        for operand in Plain(array), array:
            yield Case("BITCAST", [operand], outputs=[target], kinds=FLOAT)
    yield Case("BITCAST", [Plain(np.array(-2, np.int32))], outputs=["uint8"], kinds=FLOAT)
    yield Case("BITCAST", [Plain(np.array([1, 2, 3, 250], np.uint8))], outputs=["int32"], kinds=FLOAT)
    yield Case("BITCAST", [SMALL], outputs=["uint8"], kinds=("int8",))


FAMILIES = {
    "convolutions": [*convolutions()],
    "layers": [*layers()],
    "maths": [*maths(), *reductions()],
    "movement": [*(replace(case, moves=True) for case in moving()), *shapes()],
    "detection": [*detection()],
    "stablehlo": [*stablehlo()],
    "bits": [*bitcasts()],
}
