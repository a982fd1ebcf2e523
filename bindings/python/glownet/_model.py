"""A model's file, loaded."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from . import _native
from .errors import InvalidInputError

ModelFile: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview


@dataclass(frozen=True)
class Port:
    """One of a model's inputs or outputs.

    A free axis of `shape` has its name, or None. An output's `dtype` and `shape` are None if the file does not say.
    `quantisation` is the scale and the zero point of a `.tflite` file's integers.
    """

    name: str
    dtype: np.dtype[Any] | None
    shape: tuple[int | str | None, ...] | None
    quantisation: tuple[float, int] | None
    signature_name: str | None

    def __repr__(self) -> str:
        shape = "" if self.shape is None else f" {list(self.shape)}"
        return f"{self.name!r}{'' if self.dtype is None else f' {self.dtype}'}{shape}"


def _port(fields: dict[str, Any]) -> Port:
    dtype, shape = fields.pop("dtype"), fields.pop("shape")
    return Port(dtype=dtype and np.dtype(dtype), shape=None if shape is None else tuple(shape), **fields)


def path_or_bytes(file: ModelFile) -> str | bytes:
    return bytes(file) if isinstance(file, bytes | bytearray | memoryview) else os.fspath(file)


def title(file: str | bytes) -> str:
    return f"of {len(file)} bytes" if isinstance(file, bytes) else repr(os.path.basename(file))


def names(given: str | Iterable[str]) -> list[str]:
    """A string is one name, and not a list of letters."""
    return [given] if isinstance(given, str) else list(given)


def index_of(name: str, ports: Sequence[Port], kind: str) -> int:
    for index, port in enumerate(ports):
        if port.name == name:
            return index
    raise InvalidInputError(f"no {kind} is called {name!r}; the model's {kind}s are {[port.name for port in ports]}")


class Model:
    """An ONNX or `.tflite` model in host memory, from a path, a folder of Hugging Face's, or the file's bytes.

    Loading it needs no GPU. Give it to several networks to load its file only once.

    `shapes` resizes inputs of a `.tflite` file, by name. `keep` names tensors inside the model, which become further
    outputs after its own.
    """

    def __init__(
        self,
        file: "ModelFile | Model",
        *,
        shapes: Mapping[str, Sequence[int]] | None = None,
        keep: str | Iterable[str] = (),
    ) -> None:
        if isinstance(file, Model):
            loaded, self._title = file._native, file._title
        else:
            file = path_or_bytes(file)
            loaded = _native.Model.from_bytes(file) if isinstance(file, bytes) else _native.Model.open(file)
            self._title = title(file)
        self._native: _native.Model = loaded.adapted(list((shapes or {}).items()), names(keep))
        self.inputs = tuple(map(_port, self._native.inputs()))
        self.outputs = tuple(map(_port, self._native.outputs()))

    _title: str

    @property
    def operators(self) -> dict[str, int]:
        """How often the model uses each operator."""
        return self._native.operators()

    def _summary(self) -> str:
        return f"{self._title}: {', '.join(map(repr, self.inputs))} -> {', '.join(map(repr, self.outputs))}"

    def __repr__(self) -> str:
        return f"<glownet.Model {self._summary()}>"
