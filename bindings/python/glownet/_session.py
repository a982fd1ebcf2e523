"""A network with onnxruntime's names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array
from ._closing import Closing
from ._device import Device
from ._model import Model, ModelFile, Port
from ._network import Network
from ._session_options import PROVIDER, Providers, SessionOptions, check_options, check_providers
from ._settings import Backend, Folder, Precision
from .errors import InvalidInputError, UnsupportedError

ONNX_TYPES = {"float32": "float", "float64": "double"}


@dataclass(frozen=True)
class NodeArg:
    """One of a session's inputs or outputs. A free axis of its shape has its name, or None."""

    name: str
    type: str
    shape: list[int | str | None]


@dataclass(frozen=True)
class ModelMetadata:
    """What an ONNX file says about itself. For a `.tflite` file it is empty."""

    producer_name: str
    graph_name: str
    graph_description: str
    domain: str
    description: str
    version: int
    custom_metadata_map: dict[str, str]


def _node_arg(port: Port) -> NodeArg:
    element = "undefined" if port.dtype is None else ONNX_TYPES.get(port.dtype.name, port.dtype.name)
    return NodeArg(port.name, f"tensor({element})", list(port.shape or ()))


class InferenceSession(Closing):
    """onnxruntime's everyday interface, for an ONNX or `.tflite` model. A setting that it cannot honour is an error.

        outputs = glownet.InferenceSession("model.onnx").run(None, {"input": array})

    The model always runs on OpenGL. So `providers` must be left out, or allow any by listing "CPUExecutionProvider".
    The keywords after `provider_options` are those of `Network`, and `network` is the one that the session runs.
    """

    def __init__(
        self,
        path_or_bytes: Model | ModelFile,
        sess_options: SessionOptions | None = None,
        providers: Providers | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
        *,
        device: Device | None = None,
        precision: Precision | None = None,
        backend: Backend | None = None,
        cache: Folder | None = None,
        keep: str | Iterable[str] = (),
    ) -> None:
        if sess_options is not None:
            check_options(sess_options)
        check_providers(providers or (), provider_options or ())
        self.network = Network(
            path_or_bytes, device=device, precision=precision, backend=backend, cache=cache, keep=keep
        )
        self._native = self.network._native
        self._dtypes = {port.name: port.dtype for port in self.network.inputs}

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, ArrayLike], run_options: None = None
    ) -> list[Array]:
        """Gives the named outputs, or with None all of them. As in onnxruntime, an array must have its input's type."""
        if run_options is not None:
            raise UnsupportedError("glownet cannot honour run options")
        for name, value in input_feed.items():
            dtype = self._dtypes.get(name)
            if dtype is not None and isinstance(value, np.ndarray) and value.dtype not in (dtype, dtype.newbyteorder()):
                raise InvalidInputError(f"input {name!r} takes {dtype}, but was given {value.dtype.name}")
        return self.network.run(input_feed, outputs=output_names or None)

    def get_inputs(self) -> list[NodeArg]:
        """The inputs that a run needs."""
        return list(map(_node_arg, self.network.inputs))

    def get_outputs(self) -> list[NodeArg]:
        """The outputs, in the order of a run's results."""
        return list(map(_node_arg, self.network.outputs))

    def get_modelmeta(self) -> ModelMetadata:
        """What the model's file says about itself."""
        return ModelMetadata(**self.network.model._native.metadata())

    def get_providers(self) -> list[str]:
        """The one provider that runs the model."""
        return [PROVIDER]

    def __repr__(self) -> str:
        return repr(self.network).replace("Network", "InferenceSession", 1)
