#!/usr/bin/env python3
"""Write the cases of tests/cases in which a shortcut would change the numbers, with onnxruntime's results.

tests/suite runs them: wide.rs those called wide-* and narrow-*, attributes.rs misnamed-*, and exact.rs the others.
"""

from typing import Any

import numpy as np
from make_flow_cases import Array, integers, write

RANDOM = np.random.default_rng(2)
Cases = dict[str, tuple[str, list[list[Array]]]]


def floats(values: Any) -> Array:
    return np.array(values, np.float32)


def doubles(values: Any) -> Array:
    return np.array(values, np.float64)


def noise(*shape: int) -> Array:
    return floats(RANDOM.uniform(-1, 1, shape))


def bytes_from(least: int, *shape: int) -> Array:
    return RANDOM.integers(least, 256, shape).astype(np.uint8)


def literal(array: Array) -> str:
    return "{" + ", ".join(str(value) for value in array.flat) + "}"


TIMES = doubles([1700000000.25, 1700000001.5, 1700000030.5, 1699999999.125])

# Numbers that need more than 32 bits. Where a case has several sets of inputs, the first needs no more.
WIDE: Cases = {
    "large-constant": (
        "g (int64[1] x) => (int64[1] y) <int64 a = {1700000000000}> { y = Add (x, a) }",
        [[integers([50256])]],
    ),
    "hash": (
        """g (int64[2] x) => (int64[2] y) <int64 a = {1000003}, int64 b = {65521}> {
            t = Mul (x, a)
            y = Mod (t, b)
        }""",
        [[integers([3, -100])], [integers([50256, -31000])], [integers([7, 2**40])]],
    ),
    "hash-into-a-table": (
        f"""g (int64[3] x) => (float[3, 4] y)
            <int64 a = {{1099511628211}}, int64 b = {{5}}, float[5, 4] table = {literal(noise(5, 4))}> {{
            t = Mul (x, a)
            row = Mod (t, b)
            found = Gather (table, row)
            y = Relu (found)
        }}""",
        [[integers([2**40 + 1, 123456789, 3])]],
    ),
    "all-64-bits": (
        """g (int64[4] x) => (int64[4] mixed, bool[4] same, int64[6] joined, int64[4] sums, int64[2] top, int64[2] at)
            <int64 a = {-3750763034362895579}, int64 b = {1099511628211}, int64 c = {9007199254740993},
             int64[2] pads = {1, 1}, int64 axis = {0}, int64[1] k = {2}> {
            t = BitwiseXor (x, a)
            mixed = Mul (t, b)
            same = Equal (x, c)
            joined = Pad <mode = "edge"> (x, pads)
            sums = CumSum (x, axis)
            top, at = TopK (x, k)
        }""",
        [[integers([9007199254740992, 9007199254740993, -5, 77])]],
    ),
    "unsigned": (
        """g (uint64[2] x, uint32[2] z) => (uint64[2] y, int64[2] w) <uint64 by = {40}> {
            y = BitShift <direction = "LEFT"> (x, by)
            w = Cast <to = 7> (z)
        }""",
        [[np.array([3, 2**23 + 1], np.uint64), np.array([4e9, 5], np.uint32)]],
    ),
    "sum-of-squares": (
        """g (uint8[40000] x) => (int64 y) {
            c = Cast <to = 7> (x)
            s = Mul (c, c)
            y = ReduceSum <keepdims = 0> (s)
        }""",
        [[np.ones(40000, np.uint8)], [np.full(40000, 255, np.uint8)]],
    ),
    "product": (
        "g (int64[2, 3] a, int64[3, 2] b) => (int64[2, 2] y) { y = MatMul (a, b) }",
        [[RANDOM.integers(-bound, bound, (2, 3)), RANDOM.integers(-bound, bound, (3, 2))] for bound in (9, 2**30)],
    ),
    "cast": (
        """g (float[3] x) => (int64[3] y) {
            t = Add (x, x)
            y = Cast <to = 7> (t)
        }""",
        [[floats([1.25, -7, 1e6])], [floats([1.5e9, -1.5e9, 2])], [floats([1e15, 0, 3])]],
    ),
    "scatter": (
        """g (int64[3] x, int64[2] new) => (int64[3] y) <int64[2] at = {2, 0}> {
            y = ScatterElements (x, at, new)
        }""",
        [[integers([1, 2**60 + 1, 3]), integers([-(2**55) - 1, 4])]],
    ),
    "loop": (
        """g (int64 count, int64 start) => (int64 y) <bool yes = {1}> {
            y = Loop (count, yes, start) <body = b (int64 i, bool c, int64 s) => (bool d, int64 t) {
                factor = Constant <value = int64 {1001}> ()
                t = Mul (s, factor)
                d = Identity (c)
            }>
        }""",
        [[integers(2), integers(3)], [integers(6), integers(3)]],
    ),
    "unrolled-loop": (
        """g (int64 start) => (int64 y) <bool yes = {1}, int64 count = {5}> {
            y = Loop (count, yes, start) <body = b (int64 i, bool c, int64 s) => (bool d, int64 t) {
                factor = Constant <value = int64 {1001}> ()
                t = Mul (s, factor)
                d = Identity (c)
            }>
        }""",
        [[integers(3)]],
    ),
    "unchanged": (
        """g (int64[2] x, double[4] t) => (int64[2] x, double[4] t, double[1, 4] row) <int64[1] axes = {0}> {
            row = Unsqueeze (t, axes)
        }""",
        [[integers([2**62 + 1, 1]), TIMES]],
    ),
    "timestamps": (
        "g (double[4] x) => (double[4] y) <double a = {1700000000}> { y = Sub (x, a) }",
        [[TIMES]],
    ),
    "timestamps-as-features": (
        """g (double[4] x) => (float[4] y, int64[2] latest, double[2] times)
            <double a = {1700000000}, int64[1] k = {2}> {
            t = Sub (x, a)
            f = Cast <to = 1> (t)
            y = Relu (f)
            times, latest = TopK (x, k)
        }""",
        [[TIMES]],
    ),
    "regression": (
        """g (double[2, 2] x) => (double[2, 1] y, double[2, 2] z)
            <double[2, 1] w = {1, -1}> {
            y = MatMul (x, w)
            z = Softmax (x)
        }""",
        [[TIMES.reshape(2, 2)]],
    ),
    "variance": (
        """g (float[64] x) => (float y) {
            d = Cast <to = 11> (x)
            squares = Mul (d, d)
            mean = ReduceMean <keepdims = 0> (d)
            mean_square = ReduceMean <keepdims = 0> (squares)
            square_mean = Mul (mean, mean)
            variance = Sub (mean_square, square_mean)
            y = Cast <to = 1> (variance)
        }""",
        [[floats(4096 + RANDOM.integers(-8, 8, 64) / 8)]],
    ),
}

# These have 64-bit types, and never leave the GPU.
NARROW: Cases = {
    "token-positions": (
        f"""g (int64[1, 6] ids, int64[1, 6] mask) => (float[1, 6, 2] y, int64[1] last)
            <int64 one = {{1}}, int64[1] axes = {{1}}, float[8, 2] table = {literal(noise(8, 2))}> {{
            is_padding = Equal (ids, one)
            is_token = Not (is_padding)
            tokens = Cast <to = 7> (is_token)
            counts = CumSum (tokens, one)
            masked = Mul (counts, mask)
            positions = Add (masked, one)
            y = Gather (table, positions)
            length = ReduceSum <keepdims = 0> (mask, axes)
            last = Sub (length, one)
        }}""",
        [[integers([[0, 250001, 17, 2, 1, 1]]), integers([[1, 1, 1, 1, 0, 0]])]],
    ),
    "best-classes": (
        """g (float[1, 40] scores) => (int64[1, 5] boxes, int64[1, 5] classes, int64[1, 5] rounded)
            <int64[1] k = {5}, int64 count = {8}, float real_count = {8}> {
            best, places = TopK (scores, k)
            boxes = Div (places, count)
            classes = Mod (places, count)
            real = Cast <to = 1> (places)
            quotient = Div (real, real_count)
            whole = Floor (quotient)
            rounded = Cast <to = 7> (whole)
        }""",
        [[noise(1, 40)]],
    ),
    "clamped-cast": (
        """g (float[3] x) => (int64[3] y, int64[3] same)
            <int64 low = {0}, int64 high = {9}, int64 most = {9223372036854775807}> {
            whole = Cast <to = 7> (x)
            y = Clip (whole, low, high)
            same = Min (y, most)
        }""",
        [[floats([3e9, -3e9, 4.5])]],
    ),
    "scaled-in-doubles": (
        """g (float[5] x) => (float[5] y) <double range = {255}, double mean = {0.485}, double spread = {0.229}> {
            d = Cast <to = 11> (x)
            unit = Div (d, range)
            centred = Sub (unit, mean)
            scaled = Div (centred, spread)
            y = Cast <to = 1> (scaled)
        }""",
        [[floats([0, 17, 124, 200, 255])]],
    ),
}

# Integers that must be equal, though the kernels sum in floats.
SUMS: Cases = {
    "long-product": (
        f"""g (uint8[2, 2048] x) => (int32[2, 3] y) <uint8[2048, 3] w = {literal(bytes_from(128, 2048, 3))}> {{
            y = MatMulInteger (x, w)
        }}""",
        [[bytes_from(128, 2, 2048)]],
    ),
    "longer-product": (
        """g (uint8[1, 9000] x, uint8[9000, 1] w) => (int32[1, 1] y) <uint8 zero = {250}> {
            y = MatMulInteger (x, w, zero)
        }""",
        [[255 - bytes_from(128, 1, 9000), bytes_from(128, 9000, 1)]],
    ),
    "convolution": (
        f"""g (uint8[1, 256, 4, 5] x) => (int32[1, 2, 4, 5] y)
            <uint8[2, 256, 3, 3] w = {literal(bytes_from(128, 2, 256, 3, 3))}, uint8 zero = {{3}}> {{
            y = ConvInteger <pads = [1, 1, 1, 1]> (x, w, zero)
        }}""",
        [[bytes_from(128, 1, 256, 4, 5)]],
    ),
}

# What a model's author saw, where a driver's compiler or ONNX's specification would give something else.
AS_WRITTEN: Cases = {
    "rounding-by-addition": (
        """g (float[1, 1, 1, 6] x) => (float[1, 1, 1, 6] y, float[1, 1, 1, 6] z, float[1, 1, 1, 6] after_layer)
            <float magic = {12582912}, float minus = {-12582912}, float[1, 1, 1, 1] w = {2}, float[1] b = {0.25}> {
            t = Add (x, magic)
            y = Sub (t, magic)
            negative = Neg (x)
            u = Add (magic, negative)
            z = Add (minus, u)
            c = Conv (x, w, b)
            v = Add (c, magic)
            after_layer = Sub (v, magic)
        }""",
        [[floats([[[[0.2, 0.7, -1.6, 2.5, 3.5, 100.49]]]])]],
    ),
    "compensated-sum": (
        """g (float[3] total, float[3] term) => (float[3] lost) {
            sum = Add (total, term)
            added = Sub (sum, total)
            lost = Sub (added, term)
        }""",
        [[floats([1e8, 16777216, 1]), floats([3, 1, 0.5])]],
    ),
    "guarded-attention": (
        """g (float[2, 5, 4] q, float[2, 4, 6] k, float[2, 6, 4] v) => (float[2, 5, 4] y) <float zero = {0}> {
            scores = MatMul (q, k)
            p = Softmax (scores)
            is_nan = IsNaN (p)
            weights = Where (is_nan, zero, p)
            y = MatMul (weights, v)
        }""",
        [
            [
                np.where(np.arange(40).reshape(2, 5, 4) == 9, floats(np.nan), noise(2, 5, 4)),
                noise(2, 4, 6),
                noise(2, 6, 4),
            ]
        ],
    ),
    "aligned-corners": (
        """g (float[1, 2, 9, 11] x) => (float[1, 2, 4, 5] y, float[1, 2, 4, 5] cubic, float[1, 2, 4, 5] nearest)
            <float[4] s = {1, 1, 0.5, 0.5}> {
            y = Resize <mode = "linear", coordinate_transformation_mode = "align_corners"> (x, "", s)
            cubic = Resize <mode = "cubic", coordinate_transformation_mode = "align_corners"> (x, "", s)
            nearest = Resize <coordinate_transformation_mode = "align_corners"> (x, "", s)
        }""",
        [[noise(1, 2, 9, 11)]],
    ),
    "resize-to-the-same-size": (
        """g (float[1, 1, 3, 4] x) => (float[1, 1, 3, 4] y) <float[4] s = {1, 1, 1.2, 1.2}> {
            y = Resize <mode = "linear"> (x, "", s)
        }""",
        [[noise(1, 1, 3, 4)]],
    ),
    "resize-of-integers": (
        """g (uint8[1, 1, 3, 4] x) => (uint8[1, 1, 6, 8] y) <float[4] s = {1, 1, 2, 2}> {
            y = Resize <mode = "linear"> (x, "", s)
        }""",
        [[bytes_from(0, 1, 1, 3, 4)]],
    ),
    "slice-backwards": (
        """g (float[4] x) => (float[3] y)
            <int64[1] start = {-2}, int64[1] end = {9223372036854775807}, int64[1] axes = {0}, int64[1] step = {-1}> {
            y = Slice (x, start, end, axes, step)
        }""",
        [[noise(4)]],
    ),
    "unpool-to-a-larger-shape": (
        """g (float[1, 1, 2, 2] x, int32[1, 1, 2, 2] places) => (float[1, 1, 5, 5] y) <int64[4] shape = {1, 1, 5, 5}> {
            indices = Cast <to = 7> (places)
            y = MaxUnpool <kernel_shape = [2, 2], strides = [2, 2]> (x, indices, shape)
        }""",
        [[noise(1, 1, 2, 2), np.array([[[[6, 8], [16, 18]]]], np.int32)]],
    ),
}

# onnxruntime refuses each of these for an attribute.
MISNAMED = {
    "clip": "g (float[2] x) => (float[2] y) { y = Clip <min = 0.0, max = 6.0> (x) }",
    "mean": "g (float[2, 3] x) => (float[2, 1] y) { y = ReduceMean <axes = [1]> (x) }",
    "in-a-branch": """g (float[2] x, bool c) => (float[2] y) {
        y = If (c) <
            then_branch = a () => (float[2] u) { u = LeakyRelu <alhpa = 0.5> (x) },
            else_branch = b () => (float[2] v) { v = Neg (x) }>
    }""",
}


def main() -> None:
    for prefix, cases in [("wide", WIDE), ("narrow", NARROW), ("sums", SUMS), ("as-written", AS_WRITTEN)]:
        for name, (text, sets) in cases.items():
            write(f"{prefix}-{name}", text, sets)
    for name, text in MISNAMED.items():
        write(f"misnamed-{name}", text, [])


if __name__ == "__main__":
    main()
