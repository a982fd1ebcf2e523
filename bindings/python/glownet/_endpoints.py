"""A picture as a network's input, and a texture as its output."""

from typing import Any, NamedTuple

from ._pictures import PictureLike, Pixels
from ._settings import Colour, Drawing, Encoding, Fit, NamedRange, OutputRange, Paint, Palette, as_encoding, three
from ._textures import SurfaceLike, as_surface, is_surface
from .errors import InvalidInputError


class Crop(NamedTuple):
    """A rectangle by its centre and its size in pixels, turned clockwise by `angle` in radians."""

    x: float
    y: float
    width: float
    height: float
    angle: float = 0.0


def texture_or_pixels(picture: Any, bgr: bool) -> object:
    if not is_surface(picture):
        return Pixels.of(picture, bgr).native
    if bgr:
        raise InvalidInputError("bgr is for arrays; upload a texture as BGR, or set its swizzle")
    return as_surface(picture)


class Source:
    """A picture as one of a network's inputs. It is cropped, resized and encoded on the GPU.

    `fit` is "stretch", "contain" or "cover". `fill` is the colour of the bars of "contain", as red, green and blue
    in 0..1. `bgr` says that an array has blue first, as OpenCV's frames have.
    """

    def __init__(
        self,
        picture: "PictureLike | SurfaceLike",
        *,
        encoding: Encoding | NamedRange | None = None,
        fit: Fit | None = None,
        fill: Colour | None = None,
        crop: Crop | None = None,
        bgr: bool = False,
    ) -> None:
        self.picture = texture_or_pixels(picture, bgr)
        self.encoding, self.fit, self.fill, self.crop = (
            as_encoding(encoding),
            fit,
            three(fill, "fill"),
            None if crop is None else Crop(*crop),
        )


class Target:
    """A texture or a framebuffer that an output is drawn to. The settings are those of a `Processor`.

    `backdrop` is a colour or a texture. `range` and `encoding` are the output's.
    """

    def __init__(
        self,
        surface: SurfaceLike,
        *,
        paint: Paint | None = None,
        palette: Palette | None = None,
        backdrop: Colour | SurfaceLike | None = None,
        blur: float | None = None,
        channel: int | None = None,
        range: OutputRange | None = None,
        encoding: Encoding | NamedRange | None = None,
    ) -> None:
        self.surface = as_surface(surface)
        self.drawing = Drawing(paint, palette, backdrop, blur, channel, range, encoding and as_encoding(encoding))
        self.backdrop = None if backdrop is None or isinstance(backdrop, tuple | list) else as_surface(backdrop)


def as_target(given: Target | SurfaceLike) -> Target:
    return given if isinstance(given, Target) else Target(given)
