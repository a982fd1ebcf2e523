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
FLOAT16_TOLERANCE = 0.02
QUANTISED_TOLERANCE = 0.05
QUANTISED_OPERATORS = ("Quantize", "QLinear", "Integer")
# A tensor of smaller numbers is mostly the rounding of those that it was computed from.
LEAST_SCALE = 0.01
FLOAT32_DIGITS = 7.0
TEXT_WIDTH = 60


@dataclass(frozen=True)
class ComparedPass:
    """One pass of a run, or one of the model's outputs.

    Attributes:
        number: its place in the run, from 1. An output has None.
        description, nodes: what it does, and the model's nodes that went into it.
        tensor: the name of the tensor that it stores. It is None if that is only a step within an operator.
        error: the largest difference from the other runtime, as a share of the tensor's largest number. In a
            quantised model it is the root mean square, since odd roundings there add up in a few elements.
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
            compared = sum(row.error is not None for row in self.passes)
            return f"Nothing differs from {self.reference} in the {compared} of {len(self.passes)} rows compared."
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


def _error(actual: Array, expected: Expected, is_quantised: bool) -> float:
    if actual.shape != expected.array.shape:
        return math.inf
    ours, theirs = actual.astype(np.float64), expected.array.astype(np.float64)
    scale = max(np.abs(theirs[np.isfinite(theirs)]).max(initial=0), LEAST_SCALE)
    if is_quantised and expected.array.dtype.kind in "iu" and expected.array.itemsize <= 2:
        scale = 2.0 ** (8 * expected.array.itemsize)
    if expected.quantisation and actual.dtype.kind == "f":
        ours = ours / expected.quantisation[0] + expected.quantisation[1]
    is_same = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
    differences = np.abs(np.subtract(ours, theirs, where=~is_same, out=np.zeros_like(ours)))
    difference = np.sqrt(np.mean(differences**2)) if is_quantised and ours.size else differences.max(initial=0)
    return math.inf if np.isnan(difference) else float(difference / scale)


def _default_tolerance(reference: Reference) -> float:
    if reference.is_quantised:
        return QUANTISED_TOLERANCE
    return (
        FLOAT16_TOLERANCE if any(each.array.dtype == np.float16 for each in reference.tensors.values()) else TOLERANCE
    )


def _compared(
    row: ComparedPass, tensors: Sequence[tuple[str, Array]], reference: Reference, tolerance: float
) -> ComparedPass:
    """The row with the worst of its tensors."""
    known = [(name, array) for name, array in tensors if name in reference.tensors]
    errors = [(_error(array, reference.tensors[name], reference.is_quantised), name) for name, array in known]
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
    error past which a pass differs. By default it is 0.001, or 0.02 for a float16 model and 0.05 for a quantised one.
    """
    file = path_or_bytes(model)
    loaded = Model(file, shapes=shapes)
    with Network(loaded, device=device, precision=precision, backend=backend, family=family, cache=cache) as network:
        given: list[Any] = list(inputs) if isinstance(inputs, list | tuple) else [inputs]
        arrays: list[Any] = [array for _, array in network._inputs(given)]
        if not all(isinstance(array, np.ndarray) for array in arrays):
            raise InvalidInputError("compare takes arrays, since the other runtime must be given the same numbers")
        results = network._native.pass_results(arrays)
        outputs = list(zip((port.name for port in loaded.outputs), network.run(*arrays), strict=True))

    feed = {port.name: array for port, array in zip(loaded.inputs, arrays, strict=True)}
    names = [name for _, _, tensors in results for name, _ in tensors]
    reference = run_reference(file, feed, names, [name for name, _ in outputs])
    if any(word in operator for operator in loaded.operators for word in QUANTISED_OPERATORS):
        reference = reference._replace(is_quantised=True)
    tolerance = _default_tolerance(reference) if tolerance is None else tolerance
    rows = []
    for number, (description, nodes, tensors) in enumerate(results, 1):
        rows.append(_compared(ComparedPass(number, description, nodes), tensors, reference, tolerance))
    for output in outputs:
        rows.append(_compared(ComparedPass(None, "an output of the model", []), [output], reference, tolerance))
    return Comparison(reference.name, rows)
