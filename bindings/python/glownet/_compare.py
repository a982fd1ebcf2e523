"""Finds the first pass whose result differs from another runtime's."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array
from ._device import Device
from ._model import Model, ModelFile, path_or_bytes
from ._network import Network
from ._references import Expected, Reference, run_reference
from ._settings import Backend, Folder, Precision
from .errors import InvalidInputError

TOLERANCE = 1e-3
# Integer kernels round in other ways than floats do, and each layer passes its neighbours' odd steps on.
QUANTISED_TOLERANCE = 0.05
FLOAT32_DIGITS = 7.0
TEXT_WIDTH = 60


@dataclass(frozen=True)
class ComparedPass:
    """One pass of a run, or one of the model's outputs.

    Attributes:
        number: its place in the run, from 1. An output has None.
        description, nodes: what it does, and the model's nodes that went into it.
        tensor: the name of the tensor that it stores. It is None if that is only a step within an operator.
        error: the largest difference from the other runtime, as a share of the tensor's largest number.
        differs: whether that is past the tolerance.
    """

    number: int | None
    description: str
    nodes: list[str]
    tensor: str | None = None
    error: float | None = None
    differs: bool = False

    @property
    def digits(self) -> float | None:
        """How many decimal digits of the tensor's largest number are right."""
        if self.error is None:
            return None
        return min(max(0.0, -math.log10(self.error)), FLOAT32_DIGITS) if self.error else FLOAT32_DIGITS


@dataclass(frozen=True, repr=False)
class Comparison:
    """Every pass beside the other runtime, whose name is `reference`. It prints as a table."""

    reference: str
    passes: list[ComparedPass]

    @property
    def first(self) -> ComparedPass | None:
        """The first pass that differs, or None if they all agree."""
        return next((row for row in self.passes if row.differs), None)

    def __repr__(self) -> str:
        lines = [f"pass    error  digits  {'tensor':{TEXT_WIDTH // 2}}  description"]
        for row in self.passes:
            figures = f"{'':15}" if row.error is None else f"{row.error:7.1e}  {row.digits:6.1f}"
            tensor, description = _shown(row.tensor or "", TEXT_WIDTH // 2), _shown(row.description, TEXT_WIDTH)
            mark = "  <- first" if row is self.first else ""
            lines.append(f"{row.number or '':>4}  {figures}  {tensor:{TEXT_WIDTH // 2}}  {description}{mark}")
        return "\n".join([*lines, "", self._verdict()])

    def _verdict(self) -> str:
        first = self.first
        if first is None:
            return f"Every tensor that was compared agrees with {self.reference}."
        subject = f"Pass {first.number}" if first.number else "An output"
        lines = [
            f"{subject} is the first that differs from {self.reference}, by {first.error:.1e} in {first.tensor!r}."
        ]
        lines += [f"    {node}" for node in first.nodes]
        unchecked: list[str] = []
        for row in self.passes[: self.passes.index(first)]:
            if row.number:
                unchecked = [*unchecked, str(row.number)] if row.error is None else []
        if unchecked:
            lines.append(f"It can also come from these passes, which store no named tensor: {', '.join(unchecked)}.")
        return "\n".join(lines)


def _shown(text: str, width: int) -> str:
    """Text from a model's file, on one line and without its middle if it is too long."""
    text = text if text.isprintable() else repr(text)
    return text if len(text) <= width else f"{text[: width // 2 - 3]}...{text[-width // 2 :]}"


def _error(actual: Array, expected: Expected) -> float:
    if actual.shape != expected.array.shape:
        return math.inf
    ours, theirs = actual.astype(np.float64), expected.array.astype(np.float64)
    if expected.quantisation and actual.dtype.kind == "f":
        ours = ours / expected.quantisation[0] + expected.quantisation[1]
    is_same = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
    difference = np.abs(np.subtract(ours, theirs, where=~is_same, out=np.zeros_like(ours))).max(initial=0)
    if _is_quantised(expected.array):
        scale = 2.0 ** (8 * expected.array.itemsize)
    else:
        scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=0) or 1.0
    return math.inf if np.isnan(difference) else float(difference / scale)


def _is_quantised(array: Array) -> bool:
    return array.dtype.kind in "iu" and array.itemsize <= 2


def _compared(
    row: ComparedPass, tensors: Sequence[tuple[str, Array]], reference: Reference, tolerance: float
) -> ComparedPass:
    """The row with the worst of its tensors."""
    errors = [(_error(array, reference.tensors[name]), name) for name, array in tensors if name in reference.tensors]
    if not errors:
        return row
    error, name = max(errors)
    return ComparedPass(row.number, row.description, row.nodes, name, error, error > tolerance)


def compare(
    model: ModelFile,
    inputs: Mapping[str, ArrayLike] | Sequence[Array] | Array,
    *,
    tolerance: float | None = None,
    device: Device | None = None,
    precision: Precision | None = None,
    backend: Backend | None = None,
    family: str | None = None,
    cache: Folder | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
) -> Comparison:
    """Runs a model in glownet and in onnxruntime, or in LiteRT if it is a `.tflite` file, and compares each pass.

        print(glownet.compare("model.onnx", {"input": array}, precision="fast"))

    The passes are those of a normal run with the same keywords, so a fault in a fused pass shows. `tolerance` is the
    error past which a pass differs. It is 0.001 by default, and 0.05 for a quantised model.
    """
    file = path_or_bytes(model)
    loaded = Model(file, shapes=shapes)
    with Network(loaded, device=device, precision=precision, backend=backend, family=family, cache=cache) as network:
        given: list[Any] = [inputs] if isinstance(inputs, Mapping | np.ndarray) else list(inputs)
        arrays: list[Any] = [array for _, array in network._inputs(given)]
        if not all(isinstance(array, np.ndarray) for array in arrays):
            raise InvalidInputError("compare takes arrays, since the other runtime must be given the same numbers")
        results = network._native.pass_results(arrays)
        outputs = list(zip((port.name for port in loaded.outputs), network.run(*arrays), strict=True))

    feed = {port.name: array for port, array in zip(loaded.inputs, arrays, strict=True)}
    names = [name for _, _, tensors in results for name, _ in tensors]
    reference = run_reference(file, feed, names, [name for name, _ in outputs])
    if tolerance is None:
        is_quantised = any(each.quantisation for each in reference.tensors.values()) or any(
            "Quantize" in operator for operator in loaded.operators
        )
        tolerance = QUANTISED_TOLERANCE if is_quantised else TOLERANCE
    rows = []
    for number, (description, nodes, tensors) in enumerate(results, 1):
        rows.append(_compared(ComparedPass(number, description, nodes), tensors, reference, tolerance))
    for output in outputs:
        rows.append(_compared(ComparedPass(None, "an output of the model", []), [output], reference, tolerance))
    return Comparison(reference.name, rows)
