"""Settings that several classes take. One that is None keeps the library's default."""

import os
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias

Precision: TypeAlias = Literal["f32", "f16", "fast"]
Backend: TypeAlias = Literal["compute", "fragment"]
Fit: TypeAlias = Literal["stretch", "contain", "cover"]
Paint: TypeAlias = Literal["colours", "heat", "classes", "cutout"]
NamedRange: TypeAlias = Literal["unit", "bytes", "signed", "imagenet"]
OutputRange: TypeAlias = Literal["auto"] | tuple[float, float]
Colour: TypeAlias = tuple[float, float, float]
Palette: TypeAlias = Sequence[tuple[int, int, int]]
Folder: TypeAlias = str | os.PathLike[str]
Progress: TypeAlias = Callable[[int, int], object]


@dataclass(frozen=True)
class Options:
    precision: Precision | None
    backend: Backend | None
    family: str | None
    cache: Folder | None


@dataclass(frozen=True)
class Encoding:
    """Which numbers a model has for colours. Wherever one is taken, the name of its range alone will do.

    `range` is "unit" (0..1), "bytes" (0..255), "signed" (-1..1) or "imagenet". Then `mean` is subtracted, and the
    result is divided by `std`. With none of the three, the model's file decides.

    `channels` and `axes` are the model's own order. The order of your arrays is the `bgr` of each call.
    """

    range: NamedRange | None = None
    _: KW_ONLY
    mean: Sequence[float] | None = None
    std: Sequence[float] | None = None
    channels: Literal["rgb", "bgr", "luma"] | None = None
    axes: Literal["nchw", "nhwc"] | None = None


def as_encoding(given: Encoding | NamedRange | None) -> Encoding:
    return given if isinstance(given, Encoding) else Encoding(given)


@dataclass(frozen=True)
class Drawing:
    """How an output becomes a picture. `backdrop` is a colour, a picture, or None."""

    paint: Paint | None = None
    palette: Palette | None = None
    backdrop: object = None
    blur: float | None = None
    channel: int | None = None
    range: OutputRange | None = None
    encoding: Encoding | None = None

    @property
    def backdrop_colour(self) -> object:
        return self.backdrop if isinstance(self.backdrop, tuple | list) else None

    @property
    def has_backdrop_picture(self) -> bool:
        return self.backdrop is not None and self.backdrop_colour is None

    @property
    def makes_alpha(self) -> bool:
        return self.paint == "cutout" and self.backdrop is None and self.blur is None
