"""The cases of StableHLO's operators that work on windows: padding, sliding reductions, gathers and scatters."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tflite.case import Case, Plain, X
from tflite.operators import FLOAT, MAP, SMALL, options

RANDOM = np.random.default_rng(3)


def integers(low: int, high: int, *shape: int) -> Plain:
    return Plain(RANDOM.integers(low, high, shape, np.int32))


def scalar(number: float, dtype: str = "float32") -> Any:
    return np.array(number, dtype)


def paddings() -> Iterator[Case]:
    for low, high, interior in [([0, 1, 2], [1, 0, 0], [0, 0, 0]), ([0, -1, 2], [0, 2, -3], [1, 2, 1])]:
        widths = options("StablehloPad", edge_padding_low=low, edge_padding_high=high, interior_padding=interior)
        yield Case("STABLEHLO_PAD", [SMALL, scalar(0.5)], widths, kinds=FLOAT)
        yield Case("STABLEHLO_PAD", [integers(-9, 9, 2, 3, 5), integers(10, 20)], widths, ["int32"], FLOAT)
    yield Case("DILATE", [SMALL, [1, 3, 2], scalar(-1)], kinds=FLOAT)


def sliding(x: Any, start: Any, merge: str, sizes: list[int], **lists: list[int]) -> Case:
    ones = [1] * len(sizes)
    fields: dict[str, Any] = {
        "window_strides": ones,
        "base_dilations": ones,
        "window_dilations": ones,
        "padding": [0, 0] * len(sizes),
    }
    fields.update(lists)
    window = options("StablehloReduceWindow", window_dimensions=sizes, **fields)
    dtype = x.array.dtype.name if isinstance(x, Plain) else None
    return Case("STABLEHLO_REDUCE_WINDOW", [x, start], window, [dtype], FLOAT, merge=merge)


def reductions() -> Iterator[Case]:
    padded = {"window_strides": [1, 2, 2, 1], "padding": [0, 0, 1, 1, 1, 2, 0, 0]}
    spread = {"base_dilations": [1, 2, 3], "window_dilations": [1, 2, 2], "padding": [0, 0, -1, 2, 1, 0]}
    for merge, start in [("ADD", 0), ("MAXIMUM", -np.inf), ("MINIMUM", np.inf), ("MUL", 1)]:
        yield sliding(MAP, scalar(start), merge, [1, 3, 2, 1], **padded)
        # A start that is not neutral counts once, and once more for each gap and each element of padding.
        yield sliding(SMALL, scalar(0.75), merge, [1, 2, 3], **spread)
    volume = X([1, 3, 4, 5, 6])
    yield sliding(volume, scalar(-np.inf), "STABLEHLO_MAXIMUM", [1, 1, 2, 2, 3], window_strides=[1, 1, 2, 1, 2])
    yield sliding(volume, scalar(0), "STABLEHLO_ADD", [1, 2, 2, 2, 2], window_strides=[1, 1, 2, 3, 1])
    yield sliding(X([2, 70]), X([]), "ADD", [1, 70], padding=[0, 0, 69, 0])
    yield sliding(X([7]), scalar(0), "ADD", [1], window_strides=[3])
    yield sliding(integers(-9, 9, 3, 6), scalar(0, "int32"), "ADD", [2, 3], padding=[1, 0, 0, 1])
    for merge in ["LOGICAL_OR", "LOGICAL_AND"]:
        yield sliding(Plain(RANDOM.random((4, 6)) < 0.5), scalar(merge == "LOGICAL_AND", "bool"), merge, [1, 2])


def gathers() -> Iterator[Case]:
    def gather(indices: Any, sizes: list[int], window: list[int], dropped: list[int], axes: list[int], at: int) -> Case:
        fields: dict[str, Any] = {"offset_dims": window, "collapsed_slice_dims": dropped, "start_index_map": axes}
        layout = options("StablehloGather", slice_sizes=sizes, index_vector_dim=at, **fields)
        # LiteRT sizes the result, but wants to know its rank.
        axes_of_indices = np.ndim(indices.array if isinstance(indices, Plain) else indices)
        rank = len(window) + axes_of_indices - (at < axes_of_indices)
        return Case("STABLEHLO_GATHER", [X([4, 5, 6]), indices], layout, kinds=FLOAT, shapes=[[1] * rank])

    yield gather(integers(0, 5, 3, 1), [4, 1, 6], [0, 2], [1], [1], 1)
    # These windows reach past the data, and are moved back.
    yield gather(integers(0, 9, 2, 3, 2), [2, 3, 4], [1, 3, 4], [], [2, 0], 2)
    yield gather(integers(0, 4, 3, 2, 4).array, [1, 1, 1], [], [0, 1, 2], [0, 1, 2], 0)
    yield gather(Plain(np.array([[3, 0], [1, 2]], np.int64)), [1, 2, 6], [2, 3], [0], [0], 2)


def scatters() -> Iterator[Case]:
    def scatter(
        operands: list[Any], merge: str, window: list[int], dropped: list[int], axes: list[int], at: int
    ) -> Case:
        fields: dict[str, Any] = {
            "update_window_dims": window,
            "inserted_window_dims": dropped,
            "scatter_dims_to_operand_dims": axes,
        }
        layout = options("StablehloScatter", index_vector_dim=at, **fields)
        return Case("STABLEHLO_SCATTER", [X([4, 5, 6]), *operands], layout, kinds=FLOAT, merge=merge)

    # Some indices are equal, and some lie outside.
    for merge in ["", "STABLEHLO_ADD", "STABLEHLO_MULTIPLY", "STABLEHLO_MAXIMUM", "STABLEHLO_MINIMUM"]:
        yield scatter([integers(-2, 6, 3, 2, 2), X([3, 2, 2, 3])], merge, [2, 3], [1], [2, 0], 2)
    yield scatter([integers(-1, 7, 7, 1), X([4, 7, 6])], "STABLEHLO_ADD", [0, 2], [1], [1], 1)
    for indices in integers(-1, 5, 3, 40), integers(-1, 5, 3, 40).array:
        yield scatter([indices, X([40])], "", [], [0, 1, 2], [0, 1, 2], 0)
    yield scatter([Plain(np.array([2, 9, 0], np.int64)), X([3, 5, 6])], "", [1, 2], [0], [0], 1)


def merges() -> Iterator[Case]:
    for operator in ["ADD", "MULTIPLY", "MAXIMUM", "MINIMUM"]:
        yield Case(f"STABLEHLO_{operator}", [SMALL, SMALL], kinds=FLOAT)
    yield Case("STABLEHLO_AND", [integers(-99, 99, 2, 5), integers(-99, 99, 2, 5)], outputs=["int32"], kinds=FLOAT)


CASES = [*paddings(), *reductions(), *gathers(), *scatters(), *merges()]
