"""Settings that several classes take. One that is None keeps the library's default."""

import os
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Literal, TypeAlias

import numpy as np

from .errors import InvalidInputError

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


def three(given: Sequence[float] | float | None, name: str) -> tuple[float, ...] | None:
    """A number for each of three channels. One number stands for all."""
    if given is None:
        return None
    try:
        return tuple(np.broadcast_to(np.asarray(given, float), 3).tolist())
    except (TypeError, ValueError):
        raise InvalidInputError(f"{name} is one number or three, not {given!r}") from None


def whole(given: float | None, name: str) -> int | None:
    """A count or an index. It may be written as a float, as in 2e9."""
    if given is not None and not (isinstance(given, Real) and 0 <= given < 2**63 and given == int(given)):
        raise InvalidInputError(f"{name} is a whole number that is not negative, not {given!r}")
    return None if given is None else int(given)


@dataclass(frozen=True)
class Options:
    precision: Precision | None
    backend: Backend | None
    family: str | None
    cache: Folder | None

    def __post_init__(self) -> None:
        if not isinstance(self.cache, str | os.PathLike | None):
            raise InvalidInputError(f"cache is the path of a folder, not {self.cache!r}")
        object.__setattr__(self, "cache", self.cache and os.path.expanduser(self.cache))


@dataclass(frozen=True)
class Encoding:
    """Which numbers a model has for colours. Wherever one is taken, the name of its range alone will do.

    `range` is "unit" (0..1), "bytes" (0..255), "signed" (-1..1) or "imagenet". Then `mean` is subtracted, and the
    result is divided by `std`. With none of the three, the model's file decides.

    `channels` and `axes` are the model's own order. The order of your arrays is the `bgr` of each call.
    """

    range: NamedRange | None = None
    _: KW_ONLY
    mean: Sequence[float] | float | None = None
    std: Sequence[float] | float | None = None
    channels: Literal["rgb", "bgr", "luma"] | None = None
    axes: Literal["nchw", "nhwc"] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.range, str | None):
            raise InvalidInputError(f'an encoding is a name such as "bytes" or an Encoding, not {self.range!r}')
        for name in ("mean", "std"):
            object.__setattr__(self, name, three(getattr(self, name), name))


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

    def __post_init__(self) -> None:
        colours = np.asarray([(0, 0, 0)] if self.palette is None else self.palette)
        if colours.dtype.kind not in "iu" or colours.shape[1:] != (3,) or not ((colours >= 0) & (colours < 256)).all():
            raise InvalidInputError("a palette is a list of colours, each of three integers in 0..255")
        if not isinstance(self.range, str | None) and np.shape(self.range) != (2,):
            raise InvalidInputError(f'the range of an output is "auto" or two numbers, not {self.range!r}')
        object.__setattr__(self, "channel", whole(self.channel, "channel"))

    @property
    def backdrop_colour(self) -> object:
        return three(self.backdrop, "a backdrop's colour") if isinstance(self.backdrop, tuple | list) else None

    @property
    def has_backdrop_picture(self) -> bool:
        return self.backdrop is not None and self.backdrop_colour is None

    @property
    def makes_alpha(self) -> bool:
        return self.paint == "cutout" and self.backdrop is None and self.blur is None
