"""From a picture to a picture."""

import threading
import warnings
from collections import deque
from collections.abc import Generator, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, converted
from ._closing import Closing
from ._device import Device, given_or_default
from ._model import Model, ModelFile, index_of
from ._pictures import Picture, PictureLike, PixelLayout, Pixels, is_picture
from ._settings import (
    Backend,
    Colour,
    Drawing,
    Encoding,
    Fit,
    Folder,
    NamedRange,
    Options,
    OutputRange,
    Paint,
    Palette,
    Precision,
    Progress,
    as_encoding,
    three,
    whole,
)
from .errors import Error, InvalidInputError

FRAMES_IN_FLIGHT = 2


@dataclass(frozen=True)
class FramePlan:
    """What a processor does with pictures of one size. `size` is the result's width and height.

    `is_exact` says that tiles give what the whole picture would. If not, they are blended where they meet.
    """

    size: tuple[int, int]
    tiles: int
    peak_bytes: int
    is_exact: bool


class Processor(Closing):
    """A model that turns pictures into pictures, at any size. A picture that is too large for the GPU is tiled.

        large = glownet.Processor("upscaler.onnx").apply("photo.jpg")

    How a picture goes in:
        encoding: the model's numbers for colours, such as "bytes". By default they are the file's, or 0..1.
        fit, fill: "stretch", "contain" or "cover", and the colour of the bars, as red, green and blue in 0..1.
        carry, values: for the other inputs, `{output: input}` to carry as state and `{input: array}` to fix.

    How the result is drawn:
        output, channel: the output to draw, and the one channel of it.
        paint, palette: "colours", "heat", "classes" or "cutout", and the colours for heat or classes.
        backdrop, blur: behind a cutout, a colour or a picture, or else the picture itself blurred by so many pixels.
        output_encoding, output_range: its numbers, as an encoding, as "auto", or as those for black and white.

    `memory` is the bytes of GPU memory at which tiles begin, and `tile` sets their side. The rest is as for `Network`.
    """

    _native: _native.Processor

    def __init__(
        self,
        model: Model | ModelFile,
        *,
        encoding: Encoding | NamedRange | None = None,
        fit: Fit | None = None,
        fill: Colour | None = None,
        carry: Mapping[str, str] | None = None,
        values: Mapping[str, ArrayLike] | None = None,
        output: str | None = None,
        channel: int | None = None,
        paint: Paint | None = None,
        palette: Palette | None = None,
        backdrop: "Colour | PictureLike | None" = None,
        blur: float | None = None,
        output_encoding: Encoding | NamedRange | None = None,
        output_range: OutputRange | None = None,
        memory: int | None = None,
        tile: int | None = None,
        device: Device | None = None,
        precision: Precision | None = None,
        backend: Backend | None = None,
        family: str | None = None,
        cache: Folder | None = None,
    ) -> None:
        self.model, self.device = Model(model), given_or_default(device)
        stated = output_encoding and as_encoding(output_encoding)
        drawing = Drawing(paint, palette, backdrop, blur, channel, output_range, stated)
        picture: Any = backdrop
        recipe = {
            "encoding": as_encoding(encoding),
            "fit": fit,
            "fill": three(fill, "fill"),
            "carry": list((carry or {}).items()),
            "values": [(name, self._value(name, value)) for name, value in (values or {}).items()],
            "output": output,
            "drawing": drawing,
            "backdrop": Pixels.of(picture).native if drawing.has_backdrop_picture else None,
            "memory": whole(memory, "memory"),
            "tile": whole(tile, "tile"),
        }
        options = Options(precision, backend, family, cache)
        self._native = _native.Processor(self.device._native, self.model._native, options, recipe)
        self._makes_alpha = drawing.makes_alpha
        self._streaming = threading.Lock()

    def _value(self, name: str, value: ArrayLike) -> Array:
        port = self.model.inputs[index_of(name, self.model.inputs, "input")]
        array = converted(value, port.dtype, name)
        return array.reshape([1] * len(port.shape)) if array.ndim == 0 and port.shape else array

    def apply(self, picture: PictureLike, *, bgr: bool = False, progress: Progress | None = None) -> Picture:
        """Gives the model's picture for an array, a Pillow image or a path, as an array of the same depth.

        With `bgr`, arrays have blue first, as OpenCV's frames have. The result has alpha if the picture has, or if it
        is a cutout. `progress` is called with the work that is done and its total.
        """
        pixels = Pixels.of(picture, bgr)
        layout = self._layout(pixels)
        return _finished(layout, *self._native.apply(pixels.native, layout.native, progress))

    def stream(self, frames: Iterable[PictureLike], *, bgr: bool = False) -> Generator[Picture, None, None]:
        """`apply` for each frame of a video. It reads one frame ahead, so that the GPU works while you do."""
        if is_picture(frames) or (isinstance(frames, np.ndarray) and frames.ndim < 4):
            raise InvalidInputError("stream takes a sequence of pictures, and apply takes one")
        if not self._streaming.acquire(blocking=False):
            raise InvalidInputError("this processor is in another stream; make one for each video")
        try:
            yield from self._stream(frames, bgr)
        finally:
            self._streaming.release()

    def _stream(self, frames: Iterable[PictureLike], bgr: bool) -> Generator[Picture, None, None]:
        # A stream that was abandoned has left frames on their way, which must not come out of this one.
        for _ in range(FRAMES_IN_FLIGHT):
            with suppress(Error):
                self._native.receive(PixelLayout(bgr=False, has_alpha=True, is_deep=False))
        sent: deque[PixelLayout] = deque()
        layouts = (self._send(frame, bgr) for frame in frames)
        while True:
            try:
                sent.append(next(layouts))
            except Exception as ending:
                # The frame before a bad one, or before the source's failure, is still good.
                if sent:
                    yield self._receive(sent.popleft())
                if isinstance(ending, StopIteration):
                    return
                raise
            if len(sent) == FRAMES_IN_FLIGHT:
                yield self._receive(sent.popleft())

    def plan(self, picture: PictureLike) -> FramePlan:
        """Works out the result's size and the tiles for such a picture, and runs nothing."""
        return FramePlan(**self._native.plan(Pixels.of(picture).native))

    def tune(self, picture: PictureLike, *, seconds: float | None = None, progress: Progress | None = None) -> bool:
        """`Network.tune` for pictures like this one."""
        return self._native.tune(Pixels.of(picture).native, seconds, progress)

    def reset(self) -> None:
        """Starts carried state over, as at a cut in a video."""
        self._native.reset()

    def _layout(self, pixels: Pixels) -> PixelLayout:
        return pixels.layout._replace(has_alpha=True) if self._makes_alpha else pixels.layout

    def _send(self, frame: PictureLike, bgr: bool) -> PixelLayout:
        pixels = Pixels.of(frame, bgr)
        self._native.send(pixels.native)
        return self._layout(pixels)

    def _receive(self, layout: PixelLayout) -> Picture:
        drawn = self._native.receive(layout.native)
        if drawn is None:
            raise InvalidInputError("a frame of the stream was lost to a call that failed")
        return _finished(layout, *drawn)

    def __repr__(self) -> str:
        return f"<glownet.Processor {self.model._summary()}, on {self.device.renderer!r}>"


def _finished(layout: PixelLayout, array: Array, range_warning: str | None) -> Picture:
    if range_warning:
        warnings.warn(range_warning, RuntimeWarning, stacklevel=3)
    return layout.picture(array)
