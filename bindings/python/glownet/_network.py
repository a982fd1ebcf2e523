"""A model on a device."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, converted
from ._closing import Closing
from ._device import Device, given_or_default
from ._endpoints import Source, Target, as_target
from ._model import Model, ModelFile, index_of, names
from ._pictures import PictureLike, is_picture
from ._settings import Backend, Folder, Options, Precision, Progress
from ._textures import SurfaceLike, is_surface
from .errors import InvalidInputError


class GpuOutput(NamedTuple):
    """An output of a network's latest run, which is still on the GPU."""

    network: "Network"
    position: int


Input: TypeAlias = "ArrayLike | Source | GpuOutput | PictureLike | SurfaceLike"
Inputs: TypeAlias = "Input | Mapping[str, Input]"
Outputs: TypeAlias = str | Iterable[str] | None
Targets: TypeAlias = Mapping[str, Target | SurfaceLike] | None


class Network(Closing):
    """An ONNX or `.tflite` model on the GPU. The first run with given shapes compiles it, and later ones are fast.

        scores, = glownet.Network("mobilenetv2.onnx").run(array)

    `precision` is "f32", "f16" or "fast". `backend` is "compute" or "fragment". `family` takes another kind of GPU's
    kernels. `cache` is a folder for compiled programs and tuned kernels. `shapes` and `keep` are as for `Model`.
    """

    _native: _native.Network

    def __init__(
        self,
        model: Model | ModelFile,
        *,
        device: Device | None = None,
        precision: Precision | None = None,
        backend: Backend | None = None,
        family: str | None = None,
        cache: Folder | None = None,
        shapes: Mapping[str, Sequence[int]] | None = None,
        keep: str | Iterable[str] = (),
    ) -> None:
        self.model = Model(model, shapes=shapes, keep=keep)
        self.device = given_or_default(device)
        self.inputs, self.outputs = self.model.inputs, self.model.outputs
        options = Options(precision, backend, family, cache)
        self._native = _native.Network(self.device._native, self.model._native, options)
        # The indices of the inputs that are neither carried nor fixed.
        self._given = list(range(len(self.inputs)))

    @property
    def backend(self) -> str:
        """The kind of shader that it runs on: "compute" or "fragment"."""
        return self._native.backend()

    def run(
        self, *inputs: Inputs, outputs: Outputs = None, targets: Targets = None, progress: Progress | None = None
    ) -> list[Array]:
        """Runs the model, and gives its outputs as arrays.

        Give the inputs in order, or as one dictionary by name. Each is an array, which is converted to the model's
        type. A picture goes in as a path, a Pillow image, a texture or a `Source`.

        `outputs` names those that you want, in your order, and the others are not computed. `targets` draws outputs to
        textures, by name. `progress` is called with the passes that have been issued and their total.
        """
        if outputs is None:
            return self._native.run(self._inputs(inputs), self._outputs(None, targets), progress)
        wanted = names(outputs)
        arrays = self._native.run(self._inputs(inputs), self._outputs(wanted, targets), progress)
        indices = [index_of(name, self.outputs, "output") for name in wanted]
        by_index = dict(zip(sorted(set(indices)), arrays, strict=True))
        return [by_index[index] for index in indices]

    def render(self, source: Source | SurfaceLike, target: Target | SurfaceLike) -> None:
        """Runs a model of one input on a texture, and draws its first output. It does not wait for the GPU."""
        self._native.submit(self._inputs([source]), [(0, as_target(target))])

    def submit(self, *inputs: Inputs, outputs: Outputs = None, targets: Targets = None) -> None:
        """`run`, without waiting. `poll` or `wait` then gives the outputs, in the model's order."""
        self._native.submit(self._inputs(inputs), self._outputs(outputs, targets))

    def prepare(self, *inputs: Inputs, outputs: Outputs = None, targets: Targets = None) -> bool:
        """Starts to compile for such a run, and says whether the shaders are ready. Call it again until they are."""
        return self._native.prepare(self._inputs(inputs), self._outputs(outputs, targets))

    def begin(self, *inputs: Inputs, outputs: Outputs = None, targets: Targets = None) -> None:
        """Starts a run that `step` spreads over several frames."""
        self._native.begin(self._inputs(inputs), self._outputs(outputs, targets))

    def step(self, passes: int) -> tuple[int, int]:
        """Issues up to this many more passes, and gives how many have been issued and their total."""
        return self._native.step(passes)

    def poll(self) -> list[Array] | None:
        """The outputs of the submitted run if they have arrived, and otherwise None."""
        return self._native.poll()

    def wait(self) -> list[Array]:
        """Waits for the outputs of the submitted run."""
        return self._native.wait()

    def read(self, output: str) -> Array:
        """Waits for one output of the submitted run, and leaves the others on the GPU."""
        return self._native.read(output)

    def output(self, which: str | int = 0) -> GpuOutput:
        """An output of the submitted run, as an input for another network on this device. It stays on the GPU."""
        if isinstance(which, str):
            return GpuOutput(self, index_of(which, self.outputs, "output"))
        # A negative index counts from the end.
        return GpuOutput(self, range(len(self.outputs))[which])

    def carry(self, output: str, input: str, start: ArrayLike | None = None) -> None:
        """Makes an output the next run's input, which runs then leave out. The first run gets `start`, or zeros."""
        index = index_of(input, self.inputs, "input")
        self._native.carry(output, input, None if start is None else converted(start, self.inputs[index].dtype, input))
        self._given = [given for given in self._given if given != index]

    def fix(self, input: str, value: ArrayLike) -> None:
        """Gives an input the same value in every run, which runs then leave out."""
        index = index_of(input, self.inputs, "input")
        self._native.fix(input, converted(value, self.inputs[index].dtype, input))
        self._given = [given for given in self._given if given != index]

    def reset(self) -> None:
        """Starts carried state and a `.tflite` model's variables over."""
        self._native.reset()

    def to_source(self, points: ArrayLike) -> Array:
        """Takes points, as x and y, from the pixels of the model's input back to those of the latest run's picture."""
        numbers = self._native.to_source()
        if numbers is None:
            raise InvalidInputError("the latest run had no picture among its inputs")
        matrix = np.reshape(numbers, (2, 3))
        return np.asarray(np.asarray(points) @ matrix[:, :2].T + matrix[:, 2])

    def tune(self, *inputs: Inputs, seconds: float | None = None, progress: Progress | None = None) -> bool:
        """Times the kernels on this GPU for such inputs, and keeps the fastest. It says whether it has tried them all.

        With a `cache`, the choices last, and the next call goes on where `seconds` has stopped this one.
        """
        return self._native.tune(self._inputs(inputs), seconds, progress)

    def profile(self) -> list[tuple[str, float]]:
        """Times each pass on the latest run's inputs, and gives its description and its seconds."""
        return self._native.profile()

    def _inputs(self, inputs: Sequence[Any]) -> list[tuple[int, object]]:
        given = self._given
        if len(inputs) == 1 and isinstance(inputs[0], dict | Mapping):
            inputs = self._in_order(inputs[0])
        if len(inputs) != len(given):
            ports = ", ".join(repr(self.inputs[index]) for index in given) or "no input"
            raise InvalidInputError(f"the model takes {ports}, but was given {len(inputs)} inputs")
        return [(index, self._input(index, value)) for index, value in zip(given, inputs, strict=True)]

    def _in_order(self, named: Mapping[str, Any]) -> list[Any]:
        needed = [self.inputs[index].name for index in self._given]
        for name in named:
            if name not in needed:
                raise InvalidInputError(f"there is no input {name!r} to give; the model takes {needed}")
        for name in needed:
            if name not in named:
                raise InvalidInputError(f"input {name!r} is not given")
        return [named[name] for name in needed]

    def _input(self, index: int, value: Any) -> object:
        if not isinstance(value, np.ndarray):
            if isinstance(value, GpuOutput):
                return (value.network._native.key, value.position)
            if isinstance(value, Source):
                return value
            if is_surface(value) or is_picture(value):
                return Source(value)
        return converted(value, self.inputs[index].dtype, self.inputs[index].name)

    def _outputs(self, outputs: Outputs, targets: Targets) -> list[tuple[int, object]] | None:
        if outputs is None and targets is None:
            return None
        wanted: dict[str, Target | None] = dict.fromkeys(names(outputs or ()))
        for name, target in (targets or {}).items():
            if name in wanted:
                raise InvalidInputError(f"output {name!r} is either drawn or read, not both")
            wanted[name] = as_target(target)
        return [(index_of(name, self.outputs, "output"), target) for name, target in wanted.items()]

    def __repr__(self) -> str:
        return f"<glownet.Network {self.model._summary()}, on {self.device.renderer!r}>"
