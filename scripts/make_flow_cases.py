#!/usr/bin/env python3
"""Write the cases of tests/cases that have control flow, functions, sequences or sizes that depend on the data.

Each has several sets of inputs, which take different ways through it, with onnxruntime's results.
"""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

import onnx

Array = NDArray[Any]

CASES = Path(__file__).resolve().parent.parent / "tests/cases"
HEADER = '<ir_version: 10, opset_import: ["": 18, "local": 1]>\n'
FUNCTION = '<domain: "local", opset_import: ["": 18, "local": 1]>\n'
RANDOM = np.random.default_rng(1)


def noise(*shape: int, shift: float = 0) -> Array:
    return (RANDOM.uniform(-1, 1, shape) + shift).astype(np.float32)


def integers(values: Any) -> Array:
    return np.array(values, np.int64)


def weights(*shape: int) -> str:
    return "{" + ", ".join(f"{value:.3f}" for value in noise(*shape).flat) + "}"


# Planning decides all of these.
KNOWN: dict[str, tuple[str, list[list[Array]]]] = {
    "functions": (
        f"""g (float[2, 5] x) => (float[2, 5] y, float[2, 5] same, float[2, 5] z) {{
            y, same = local.Twice <slope = 0.5> (x)
            low = Constant <value = float {{-0.2}}> ()
            z = local.Leak (y, low)
        }}
        {FUNCTION} Leak <slope: float = 0.25> (x, low, high) => (y) {{
            t = LeakyRelu <alpha: float = @slope> (x)
            y = Clip (t, low, high)
        }}
        {FUNCTION} Twice <slope> (x) => (y, same) {{
            t = local.Leak <slope: float = @slope> (x)
            same = Identity (x)
            yes = Constant <value = bool {{1}}> ()
            y = If (yes) <
                then_branch = a () => (float[2, 5] u) {{ u = local.Leak <slope: float = @slope> (t) }},
                else_branch = b () => (float[2, 5] v) {{ v = Neg (t) }}>
        }}""",
        [[noise(2, 5)]],
    ),
    "if-on-a-shape": (
        """g (float[n, 3] x) => (float[m] y) <int64 zero = {0}, int64 one = {1}> {
            shape = Shape (x)
            n = Gather (shape, zero)
            single = Equal (n, one)
            y = If (single) <
                then_branch = a () => (float[3] u) <int64[1] axes = {0}> { u = Squeeze (x, axes) },
                else_branch = b () => (float[n] v) <int64[1] last = {1}> { v = ReduceSum <keepdims = 0> (x, last) }>
        }""",
        [[noise(1, 3)], [noise(4, 3)]],
    ),
    "loop-over-a-list": (
        """g (float[n, 3] x) => (float[n, 3] sums, float[3] total, float[k] rest) <int64 zero = {0}, bool yes = {1}> {
            one = Constant <value = int64 {1}> ()
            rows = SplitToSequence <keepdims = 0> (x, one)
            n = SequenceLength (rows)
            start = SequenceAt (rows, zero)
            none = SequenceEmpty ()
            list, total = Loop (n, yes, none, start) <body = b (int64 i, bool c, seq(float[3]) l, float[3] t) =>
                    (bool d, seq(float[3]) longer, float[3] u) {
                row = SequenceAt (rows, i)
                u = Add (t, row)
                longer = SequenceInsert (l, u, zero)
                d = Identity (c)
            }>
            sums = ConcatFromSequence <axis = 0, new_axis = 1> (list)
            pair = SequenceConstruct (start, total, start)
            shorter = SequenceErase (pair)
            rest = ConcatFromSequence <axis = -1> (shorter)
        }""",
        [[noise(4, 3)], [noise(1, 3)]],
    ),
    "loop-that-breaks": (
        """g (float[3] x) => (float[3] y, int64[n, 1] numbers) <int64 most = {2147483647}, int64[1] last = {2}> {
            y, numbers = Loop (most, "", x) <body = b (int64[1] i, bool[1] c, float[3] s) =>
                    (bool[1] d, float[3] t, int64[1] number) {
                t = Add (s, x)
                d = Less (i, last)
                number = Identity (i)
            }>
        }""",
        [[np.array([1, 2, 3], np.float32)]],
    ),
    "scan-both-ways": (
        """g (float[2, n] x, float[n, 2] z, float[2] start) => (float[2] end, float[2, n] y, float[n, 2] w) {
            end, y, w = Scan <num_scan_inputs = 2, scan_input_axes = [1, 0], scan_input_directions = [1, 0],
                scan_output_axes = [-1, 0], scan_output_directions = [1, 0],
                body = b (float[2] s, float[2] p, float[2] q) => (float[2] t, float[2] u, float[2] v) {
                    u = Mul (s, p)
                    t = Add (u, q)
                    v = Sub (t, start)
                }> (start, x, z)
        }""",
        [[noise(2, 5), noise(5, 2), noise(2)]],
    ),
}

# These need the host.
FROM_DATA: dict[str, tuple[str, list[list[Array]]]] = {
    "if-on-data": (
        f"""g (float[1, 3, 6, 8] x) => (float[1, 3, 6, 8] y)
                <float zero = {{0}}, float[3, 3, 3, 3] w = {weights(3, 3, 3, 3)}> {{
            features = Tanh (x)
            mean = ReduceMean <keepdims = 0> (features)
            bright = Greater (mean, zero)
            chosen = If (bright) <
                then_branch = a () => (float[1, 3, 6, 8] u) {{ u = Conv <pads = [1, 1, 1, 1]> (features, w) }},
                else_branch = b () => (float[1, 3, 6, 8] v) {{ v = Identity (features) }}>
            y = Add (chosen, features)
        }}""",
        [[noise(1, 3, 6, 8, shift=shift)] for shift in [0.5, -0.5, 0.4]],
    ),
    # Each iteration reads the two before it, and all are kept.
    "loop-with-history": (
        """g (float[3] a, float[3] b, float limit) => (float[3] older, float[3] newer, float[n, 3] all) {
            first = ReduceMax <keepdims = 0> (b)
            begins = Less (first, limit)
            older, newer, all = Loop ("", begins, a, b) <body = body (int64 i, bool c, float[3] p, float[3] q) =>
                    (bool d, float[3] same, float[3] r, float[3] kept) {
                r = Add (p, q)
                same = Identity (q)
                number = Cast <to = 1> (i)
                kept = Mul (r, number)
                top = ReduceMax <keepdims = 0> (r)
                d = Less (top, limit)
            }>
        }""",
        [[noise(3, shift=2), noise(3, shift=2), np.array(limit, np.float32)] for limit in [90, 0, 20]],
    ),
    "loop-of-branches": (
        """g (float[4, 5] x, int64 count) => (float[k] y, float[5] sum) <float zero = {0}, int64 first = {0}> {
            none = SequenceEmpty ()
            start = Gather (x, first)
            begun = SequenceInsert (none, start)
            list, sum = Loop (count, "", begun, start) <body = b (int64 i, bool c, seq(float[k]) l, float[5] s) =>
                    (bool d, seq(float[k]) longer, float[5] t) {
                d = Identity (c)
                row = Gather (x, i)
                t = Add (s, row)
                total = ReduceSum <keepdims = 0> (t)
                high = Greater (total, zero)
                part = If (high) <
                    then_branch = a () => (float[k] u) {
                        positive = Greater (row, zero)
                        u = Compress (s, positive)
                    },
                    else_branch = e () => (float[k] v) { v = Neg (s) }>
                longer = SequenceInsert (l, part)
            }>
            y = ConcatFromSequence <axis = 0> (list)
        }""",
        [[noise(4, 5, shift=shift), integers(count)] for shift, count in [(0.1, 4), (0, 0), (-0.1, 3), (0, 4)]],
    ),
    # It is too long to unroll, and keeps only some of its steps.
    "loop-that-is-long": (
        """g (int64[1] x) => (int64[1] least, int64[n] kept)
                <int64 count = {3000}, int64 period = {1000}, int64 zero = {0}, int64[1] most = {9223372036854775807}> {
            none = SequenceEmpty <dtype = 7> ()
            least, list = Loop (count, "", most, none) <body = b (int64 i, bool c, int64[1] s, seq(int64[1]) l) =>
                    (bool d, int64[1] t, seq(int64[1]) longer) {
                d = Identity (c)
                lower = Sub (x, i)
                t = Min (s, lower)
                rest = Mod (i, period)
                keeps = Equal (rest, zero)
                longer = If (keeps) <
                    then_branch = a () => (seq(int64[1]) u) { u = SequenceInsert (l, t) },
                    else_branch = e () => (seq(int64[1]) v) { v = Identity (l) }>
            }>
            kept = ConcatFromSequence <axis = 0> (list)
        }""",
        [[integers([7])]],
    ),
    "shape-from-the-gpu": (
        f"""g (float[1, 2, 6, 6] x) => (float[1, 2, 6, w] y, float[n] steps)
                <float[2, 2, 1, 1] k = {weights(2, 2, 1, 1)}, int64[1] zero = {{0}}, int64[1] last = {{3}},
                float low = {{0}}, float one = {{1}}> {{
            mixed = Conv (x, k)
            sizes = Abs (mixed)
            top = ReduceMax <keepdims = 0> (sizes)
            steps = Range (low, top, one)
            whole = Cast <to = 7> (top)
            end = Unsqueeze (whole, zero)
            y = Slice (mixed, zero, end, last)
        }}""",
        [[noise(1, 2, 6, 6) * scale] for scale in [4, 0.01, 3]],
    ),
    "unique-rows": (
        """g (float[6, 2] x) => (float[n, 2] rows, int64[n] first, int64[6] inverse, int64[n] counts,
                float[m] sorted, int64[2, k] places) {
            whole = Round (x)
            rows, first, inverse, counts = Unique <axis = 0, sorted = 0> (whole)
            sorted = Unique (rows)
            places = NonZero (rows)
        }""",
        [[np.abs(noise(6, 2)) * scale] for scale in [1, 0.1, 3]],
    ),
    # As a detector merges the features of its boxes from several levels.
    "scatter-rows": (
        """g (float[1, 32, 5, 5] one, float[40] levels) => (float[40, 32, 1, 1] y)
                <float zero = {0}, int64[4] column = {-1, 1, 1, 1}, int64[1] flat = {-1}> {
            factors = Reshape (levels, column)
            x = Mul (one, factors)
            high = Greater (levels, zero)
            places = NonZero (high)
            rows = Reshape (places, flat)
            chosen = Gather (x, rows)
            updates = Neg (chosen)
            shape = Shape (updates)
            upright = Reshape (rows, column)
            indices = Expand (upright, shape)
            merged = ScatterElements (x, indices, updates)
            y = GlobalMaxPool (merged)
        }""",
        [[noise(1, 32, 5, 5), noise(40, shift=shift)] for shift in [0.5, -2]],
    ),
}

# These have no result.
REFUSED = {
    "endless-on-data": """g (float[1] x) => (float[1] y) <bool yes = {1}> {
        y = Loop ("", yes, x) <body = b (int64 i, bool c, float[1] s) => (bool d, float[1] t) {
            t = Neg (s)
            d = Equal (t, t)
        }>
    }""",
    "endless-list": """g (float[1] x) => (float[n] y) <bool yes = {1}> {
        none = SequenceEmpty ()
        list = Loop ("", yes, none) <body = b (int64 i, bool c, seq(float[1]) l) => (bool d, seq(float[1]) longer) {
            longer = SequenceInsert (l, x)
            d = Equal (x, x)
        }>
        y = ConcatFromSequence <axis = 0> (list)
    }""",
    "endless-while-planning": """g (float[1] x) => (float[1] y) <bool yes = {1}> {
        y = Loop ("", yes, x) <body = b (int64 i, bool c, float[1] s) => (bool c, float[1] t) { t = Neg (s) }>
    }""",
    "endless-with-no-condition": """g (float[1] x) => (float[1] y) {
        y = Loop ("", "", x) <body = b (int64 i, bool c, float[1] s) => (bool c, float[1] t) { t = Neg (s) }>
    }""",
}


def write(name: str, text: str, sets: list[list[Array]]) -> None:
    model, folder = onnx.parser.parse_model(HEADER + text), CASES / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    onnx.save(model, folder / "model.onnx")
    for index, inputs in enumerate(sets):
        session = onnxruntime.InferenceSession(folder / "model.onnx", providers=["CPUExecutionProvider"])
        outputs = session.run(None, {port.name: x for port, x in zip(model.graph.input, inputs, strict=True)})
        (data := folder / f"test_data_set_{index}").mkdir()
        for kind, arrays in [("input", inputs), ("output", outputs)]:
            for place, array in enumerate(arrays):
                onnx.save_tensor(onnx.numpy_helper.from_array(np.asarray(array)), data / f"{kind}_{place}.pb")


def main() -> None:
    for prefix, cases in [("known", KNOWN), ("data", FROM_DATA)]:
        for name, (text, sets) in cases.items():
            write(f"{prefix}-{name}", text, sets)
    for name, text in REFUSED.items():
        write(name, text, [])


if __name__ == "__main__":
    main()
