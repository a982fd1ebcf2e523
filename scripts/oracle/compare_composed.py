"""Hold a built glownet command against onnxruntime on its fused operators, and on signal and sampling operators.

The same seed gives the same cases. The exit status is 1 if any element differs, or if any run fails.
"""

import math
import sys
from collections.abc import Callable
from random import Random
from typing import Any

import numpy as np

from scripts.oracle.compare_operators import Array, Case, main, noise, pick, some

MICROSOFT = "com.microsoft"


def maybe(rng: Random, array: Array) -> Array | None:
    return array if rng.random() < 0.5 else None


def int32(values: Any) -> Array:
    return np.array(values, np.int32)


def window(rng: Random, axes: int) -> tuple[list[int], list[int], list[int], dict[str, Any]]:
    """A map's extents, a kernel, the number of windows along each axis, and the attributes."""
    extents, kernel = some(rng, range(5, 9), axes), some(rng, [1, 2, 3], axes)
    strides, dilations, pads = some(rng, [1, 2, 3], axes), some(rng, [1, 1, 2], axes), some(rng, [0, 1, 2], 2 * axes)
    room = [extents[i] + pads[i] + pads[axes + i] - (kernel[i] - 1) * dilations[i] - 1 for i in range(axes)]
    windows = [room[i] // strides[i] + 1 for i in range(axes)]
    return extents, kernel, windows, {"strides": strides, "dilations": dilations, "pads": pads}


def deform_conv(rng: Random) -> Case:
    extents, kernel, windows, attributes = window(rng, 2)
    channels, groups, offset_groups = rng.choice([6, 24]), rng.choice([1, 1, 2, 3]), rng.choice([1, 2, 3])
    shifts = offset_groups * math.prod(kernel)
    inputs = [noise(rng, 2, channels, *extents), noise(rng, 6, channels // groups, *kernel)]
    inputs.append(3 * noise(rng, 2, 2 * shifts, *windows))
    rest = [maybe(rng, noise(rng, 6)), maybe(rng, noise(rng, 2, shifts, *windows))]
    given = rng.choice([1, 3])
    attributes |= {"group": groups, "offset_group": offset_groups}
    return Case("DeformConv", inputs[:given], attributes, [*inputs[given:], *rest])


def affine_grid(rng: Random) -> Case:
    axes = rng.randint(2, 3)
    size = np.array([2, 3, *some(rng, range(2, 9), axes)])
    return Case("AffineGrid", [noise(rng, 2, axes, axes + 1)], pick(rng, align_corners=[0, 1]), [size])


def col2im(rng: Random) -> Case:
    # With three axes, onnxruntime's result is sometimes not the sum that ONNX describes.
    extents, kernel, windows, attributes = window(rng, 2)
    x = noise(rng, 2, rng.choice([1, 4, 5]) * math.prod(kernel), math.prod(windows))
    return Case("Col2Im", [x], attributes, [np.array(extents), np.array(kernel)])


def max_unpool(rng: Random) -> Case:
    axes = rng.randint(1, 3)
    windows, kernel, strides = some(rng, range(2, 6), axes), some(rng, [2, 3], axes), some(rng, [1, 2], axes)
    x = noise(rng, 2, 5, *windows)
    count = 10 * math.prod((windows[i] - 1) * strides[i] + kernel[i] for i in range(axes))
    indices = np.array(some(rng, range(count), x.size)).reshape(x.shape)
    return Case("MaxUnpool", [x, indices], {"kernel_shape": kernel, "strides": strides})


def center_crop_pad(rng: Random) -> Case:
    axes = rng.sample([0, 1, -2, -1], rng.randint(1, 4))
    shape = np.array(some(rng, range(1, 9), len(axes)))
    return Case("CenterCropPad", [noise(rng, *some(rng, range(1, 8), 4))], {"axes": axes}, [shape])


def reverse_sequence(rng: Random) -> Case:
    shape, time = some(rng, range(1, 7), rng.randint(2, 4)), rng.randint(0, 1)
    lengths = np.array(some(rng, range(shape[time] + 1), shape[1 - time]))
    return Case("ReverseSequence", [noise(rng, *shape), lengths], {"time_axis": time, "batch_axis": 1 - time})


def dft(rng: Random) -> Case:
    inverse, onesided = rng.randint(0, 1), rng.randint(0, 1)
    length = rng.choice([2, 5, 16, 30, 256, 257, 400, 514, 1024])
    shape = some(rng, [1, 2, 3], rng.randint(2, 4))
    axis = rng.randrange(len(shape))
    given = length // 2 + 1 if inverse and onesided else length
    stated = maybe(rng, np.array(length))
    # Where half a spectrum is too short or too long, onnxruntime differs from ONNX's reference.
    surplus = 0 if inverse and onesided else rng.choice([-3, 0, 4])
    shape[axis] = given if stated is None else max(2, given + surplus)
    x = noise(rng, *shape, 1 + inverse if onesided else rng.randint(1, 2))
    # Results of about 1 make the tolerance mean the same at any length.
    x *= math.sqrt(length) if inverse else 1 / math.sqrt(length)
    return Case("DFT", [x / 4], {"inverse": inverse, "onesided": onesided}, [stated, np.array(axis)])


def stft(rng: Random) -> Case:
    length, step, onesided = rng.choice([6, 16, 45, 400, 512]), rng.choice([1, 3, 16, 160]), rng.randint(0, 1)
    x = noise(rng, 2, length + rng.randrange(7 * step), 1) / np.float32(4 * math.sqrt(length))
    rest: list[Array | None] = [noise(rng, length)] if rng.random() < 0.5 else [None, np.array(length)]
    return Case("STFT", [x], {"onesided": onesided}, [np.array(step), *rest])


def table(rng: Random) -> Case:
    if rng.random() < 0.5:
        operator = rng.choice(["HannWindow", "HammingWindow", "BlackmanWindow"])
        return Case(operator, [np.array(rng.randint(2, 500))], pick(rng, periodic=[0, 1, None]))
    counts = [rng.choice([8, 40, 80]), rng.choice([64, 400, 512]), rng.choice([16000, 44100])]
    edges = [np.array(rng.choice(choices), np.float32) for choices in ([0, 20, 125], [3800, 7600, 8000])]
    return Case("MelWeightMatrix", [np.array(count) for count in counts] + edges, {})


def fused_conv(rng: Random) -> Case:
    extents, kernel, windows, attributes = window(rng, 2)
    parameters = {"Relu": [], "Tanh": [], "Sigmoid": [], "LeakyRelu": [0.1], "Clip": [-0.5, 1.0]}
    activation, values = rng.choice(list((parameters | {"HardSigmoid": [0.3, 0.4]}).items()))
    groups = rng.choice([1, 1, 2, 6])
    attributes |= {"activation": activation, "group": groups} | ({"activation_params": values} if values else {})
    rest = [noise(rng, 6, 6 // groups, *kernel), maybe(rng, noise(rng, 6)), maybe(rng, noise(rng, 2, 6, *windows))]
    return Case("FusedConv", [noise(rng, 2, 6, *extents)], attributes, rest, domain=MICROSOFT)


def fused_gemm(rng: Random) -> Case:
    parameters: dict[str, list[str]] = {name: [] for name in ["Relu", "Tanh", "Sigmoid", "Softplus", "Softsign"]}
    parameters |= {name: ["alpha"] for name in ["Elu", "LeakyRelu", "ThresholdedRelu"]}
    parameters |= {name: ["alpha", "beta"] for name in ["HardSigmoid", "ScaledTanh", "ParametricSoftplus"]}
    activation, names = rng.choice(list((parameters | {"Selu": ["alpha", "gamma"]}).items()))
    attributes = pick(rng, transA=[0, 1], transB=[0, 1], alpha=[None, 0.5], beta=[None, 2.0], activation=[activation])
    attributes |= {f"activation_{name}": rng.uniform(0.1, 1) for name in names}
    a, b = noise(rng, 11, 7), noise(rng, 7, 5)
    rest = [b.T.copy() if attributes["transB"] else b, maybe(rng, noise(rng, 5))]
    return Case("FusedGemm", [a.T.copy() if attributes["transA"] else a], attributes, rest, domain=MICROSOFT)


def fused_matmul(rng: Random) -> Case:
    batch = some(rng, [2, 3], rng.randint(0, 2))
    attributes = pick(rng, alpha=[None, 0.3], transA=[0, 1], transB=[0, 1])
    operands = []
    for side, matrix in [("A", [5, 7]), ("B", [7, 6])]:
        rows, columns = matrix[::-1] if attributes[f"trans{side}"] else matrix
        attributes[f"transBatch{side}"] = rows_first = int(bool(batch) and rng.random() < 0.5)
        operands.append(noise(rng, rows, *batch, columns) if rows_first else noise(rng, *batch, rows, columns))
    given = rng.randint(1, 2)
    return Case("FusedMatMul", operands[:given], attributes, [*operands[given:]], domain=MICROSOFT)


def gelu(rng: Random) -> Case:
    operator, bias = rng.choice(["Gelu", "BiasGelu", "FastGelu", "QuickGelu"]), noise(rng, 7)
    rest: dict[str, list[Array | None]] = {"BiasGelu": [bias], "FastGelu": [maybe(rng, bias)]}
    attributes = pick(rng, alpha=[None, 1.0, 0.7]) if operator == "QuickGelu" else {}
    return Case(operator, [4 * noise(rng, 2, 3, 7)], attributes, rest.get(operator, []), domain=MICROSOFT)


def normalisation(rng: Random) -> Case:
    x, attributes = noise(rng, 2, 3, 10), pick(rng, epsilon=[1e-5, 0.1])
    inputs = [x, noise(rng, *rng.choice([[2, 3, 10], [1, 3, 10], [3, 10]]))]
    gain, shift, bias = noise(rng, 10), maybe(rng, noise(rng, 10)), maybe(rng, noise(rng, 10))
    match rng.randrange(3):
        case 0:
            return Case("SkipLayerNormalization", inputs, attributes, [gain, shift, bias], 4, MICROSOFT)
        case 1:
            return Case("SkipSimplifiedLayerNormalization", inputs, attributes, [gain, bias], 4, MICROSOFT)
    axis = rng.choice([1, -1])
    return Case("SimplifiedLayerNormalization", [x], attributes | {"axis": axis}, [noise(rng, *x.shape[axis:])], 2)


def embedding(rng: Random) -> Case:
    def numbers(rows: int, limit: int) -> Array:
        return int32([some(rng, range(limit), 5) for _ in range(rows)])

    segments = maybe(rng, numbers(2, 2))
    tables = [noise(rng, 20, 12), noise(rng, 9, 12), None if segments is None else noise(rng, 2, 12)]
    mask = maybe(rng, int32([[place < length for place in range(5)] for length in some(rng, range(6), 2)]))
    rest = [segments, *tables, noise(rng, 12), noise(rng, 12), mask, maybe(rng, numbers(rng.randint(1, 2), 9))]
    return Case("EmbedLayerNormalization", [numbers(2, 20)], {"epsilon": 1e-5}, rest, 3, MICROSOFT)


def key_mask(rng: Random, queries: int, keys: int, has_starts: bool) -> Array | None:
    """For a batch of two. Every query sees the first key."""
    flags = int32([[[1, *some(rng, [0, 1], keys - 1)] for _ in range(queries)] for _ in range(2)])
    ends = some(rng, range(1, keys + 1), 2)
    masks = [None, flags, flags[:, 0].copy(), int32(ends)]
    return rng.choice([*masks, int32([*ends, *(rng.randrange(end) for end in ends)])] if has_starts else masks)


def attention_options(rng: Random, heads: int, queries: int, keys: int) -> tuple[dict[str, Any], Array | None]:
    attributes = pick(rng, num_heads=[heads], unidirectional=[0, 1], scale=[None, 0.3], mask_filter_value=[None, -2.0])
    return attributes, maybe(rng, noise(rng, rng.choice([1, 2]), rng.choice([1, heads]), queries, keys))


def attention(rng: Random) -> Case:
    heads, depth, tokens, past = rng.randint(1, 3), rng.choice([3, 4, 8]), rng.choice([1, 5]), rng.choice([0, 0, 3])
    attributes, bias = attention_options(rng, heads, tokens, past + tokens)
    widths = [heads * depth] * 3
    if not past and rng.random() < 0.5:
        attributes["qkv_hidden_sizes"] = widths = [*widths[:2], heads * 4]
    mask = key_mask(rng, tokens, past + tokens, has_starts=not attributes["unidirectional"])
    rest = [noise(rng, 10, sum(widths)) / 2, noise(rng, sum(widths)), mask]
    rest += [noise(rng, 2, 2, heads, past, depth), None] if past else [None, bias]
    return Case("Attention", [noise(rng, 2, tokens, 10)], attributes, rest, 2 if past else 1, MICROSOFT)


def multi_head_attention(rng: Random) -> Case:
    heads, depth, queries, past = rng.randint(1, 3), rng.choice([3, 4, 8]), rng.choice([1, 5]), rng.choice([0, 0, 3])
    keys, width = queries if past else rng.choice([queries, 7]), heads * depth
    attributes, bias = attention_options(rng, heads, queries, past + keys)
    if 1 < queries != keys:
        attributes["unidirectional"] = 0
    is_cached = not past and rng.random() < 0.3
    shape = [2, heads, keys, depth] if is_cached else [2, keys, width]
    inputs = [noise(rng, 2, queries, width), noise(rng, *shape), noise(rng, *shape)]
    rest = [maybe(rng, noise(rng, 3 * width)), key_mask(rng, queries, past + keys, has_starts=False), bias]
    rest += [noise(rng, 2, heads, past, depth) for _ in range(2 if past else 0)]
    return Case("MultiHeadAttention", inputs, attributes, rest, 3 if past else 1, MICROSOFT)


def group_query_attention(rng: Random) -> Case:
    key_heads, depth = rng.randint(1, 2), 16
    heads = key_heads * rng.randint(1, 3)
    batch, tokens, past = rng.choice([(2, 5, 0), (2, 1, 6), (1, 3, 4)])
    total, room = past + tokens, past + rng.choice([0, 0, tokens + 2])
    attributes = pick(rng, num_heads=[heads], kv_num_heads=[key_heads], scale=[None, 0.3], softcap=[None, 1.5])
    attributes |= pick(rng, do_rotary=[0, 1], rotary_interleaved=[0, 1], smooth_softmax=[None, None, 1])
    attributes |= rng.choice([{}, {}, {"local_window_size": 3}, {"causal": 0}])
    operands = [noise(rng, batch, tokens, count * depth) for count in (heads, key_heads, key_heads)]
    is_packed = rng.random() < 0.3
    rest: list[Array | None] = [None, None] if is_packed else []
    rest += [noise(rng, batch, key_heads, room, depth) if room else None for _ in range(2)]
    rest += [int32([total - 1, rng.randrange(total) if past else total - 1][:batch]), int32(total)]
    rest += [noise(rng, 20, depth // 2) if attributes["do_rotary"] else None for _ in range(2)]
    positions = np.array([some(rng, range(10), tokens) for _ in range(batch)])
    rest.append(maybe(rng, positions) if attributes["do_rotary"] else None)
    rest += [maybe(rng, noise(rng, batch, rng.choice([1, heads]), tokens, total)), maybe(rng, noise(rng, heads))]
    inputs = [np.concatenate(operands, axis=2)] if is_packed else operands
    return Case("GroupQueryAttention", inputs, attributes, rest, 3, MICROSOFT)


def rotary_embedding(rng: Random) -> Case:
    turned = rng.choice([4, 8])
    attributes = pick(rng, interleaved=[0, 1]) | ({"num_heads": 3, "rotary_embedding_dim": 4} if turned == 4 else {})
    positions = rng.choice([np.array([rng.randrange(6)]), np.array([some(rng, range(12), 5) for _ in range(2)])])
    x = noise(rng, *rng.choice([[2, 5, 24], [2, 3, 5, 8]]))
    tables: list[Array | None] = [noise(rng, 12, turned // 2) for _ in range(2)]
    return Case("RotaryEmbedding", [x, positions], attributes, tables, domain=MICROSOFT)


FAMILIES: list[Callable[[Random], Case]] = [
    deform_conv,
    affine_grid,
    col2im,
    max_unpool,
    center_crop_pad,
    reverse_sequence,
    dft,
    stft,
    table,
    fused_conv,
    fused_gemm,
    fused_matmul,
    gelu,
    normalisation,
    embedding,
    attention,
    multi_head_attention,
    group_query_attention,
    rotary_embedding,
]


if __name__ == "__main__":
    sys.exit(main(FAMILIES, __doc__))
