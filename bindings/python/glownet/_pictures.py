"""Pictures in host memory: arrays, Pillow's images and files."""

import io
import os
import sys
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from . import _native
from ._arrays import Array, contiguous
from .errors import InvalidInputError

if TYPE_CHECKING:
    from PIL.Image import Image

PictureLike: TypeAlias = "Array | Image | str | os.PathLike[str]"

EXIF_ORIENTATION = 0x0112
ICC_COLOUR_SPACE = slice(16, 20)
# Floats may pass white, as highlights do. But a picture whose mean is this bright has bytes in its floats.
MAX_MEAN_OF_FLOATS = 2.0


def _white(array: Array) -> int:
    return 1 if array.dtype.kind == "f" else int(np.iinfo(array.dtype).max)


class Picture(np.ndarray[Any, np.dtype[Any]]):
    """An array of height, width and channels, which a notebook shows as a picture. A slice of it shows as numbers."""

    _bgr: bool | None = None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """Arithmetic gives plain arrays and plain numbers."""
        return array[()] if array.ndim == 0 else array.view(np.ndarray)

    def _repr_png_(self) -> bytes | None:
        if self._bgr is None:
            return None
        if self.dtype == np.uint8:
            return _native.encode_png(Pixels.of(self, self._bgr).native)
        levels = (np.clip(self / _white(self), 0, 1) * 255).round().astype(np.uint8)
        return _native.encode_png(Pixels.of(levels, self._bgr).native)


class PixelArray(NamedTuple):
    """The native part reorders bytes itself. Deeper pixels come to it as RGBA."""

    array: Array
    bgr: bool


class PixelLayout(NamedTuple):
    """How the caller has its pixels, and so gets a result's."""

    bgr: bool
    has_alpha: bool
    is_deep: bool

    @property
    def native(self) -> "PixelLayout":
        return self._replace(bgr=False) if self.is_deep else self

    def picture(self, array: Array) -> Picture:
        """From an array of the native part's."""
        if array.dtype != np.uint8:
            alpha = [3] if self.has_alpha or array[..., 3].min() < _white(array) else []
            array = array.take([*([2, 1, 0] if self.bgr else [0, 1, 2]), *alpha], axis=2)
        picture = array.view(Picture)
        picture._bgr = self.bgr
        return picture


class Pixels(NamedTuple):
    native: PixelArray
    layout: PixelLayout

    @classmethod
    def of(cls, picture: PictureLike, bgr: bool = False) -> "Pixels":
        """`bgr` is the order of an array and of the result. A file or an image says its own."""
        bgr, is_array = bool(bgr), isinstance(picture, np.ndarray)
        array = _checked(picture if isinstance(picture, np.ndarray) else _decoded(picture))
        layout = PixelLayout(bgr, array.shape[2] == 4, array.dtype != np.uint8)
        if not layout.is_deep:
            return cls(PixelArray(contiguous(array), bgr and is_array), layout)
        rgba = np.full((*array.shape[:2], 4), _white(array), np.float32 if array.dtype.kind == "f" else np.uint16)
        rgba[..., :3] = array[..., 2::-1] if bgr and is_array else array[..., :3]
        if layout.has_alpha:
            rgba[..., 3] = array[..., 3]
        return cls(PixelArray(rgba, False), layout)


def _checked(array: Array) -> Array:
    if array.ndim == 2:
        array = array[..., np.newaxis]
    if array.ndim != 3 or array.shape[2] not in (1, 3, 4) or array.size == 0:
        raise InvalidInputError(f"a picture has a height, a width and 1, 3 or 4 channels, not the shape {array.shape}")
    if array.dtype.kind != "f" and (array.dtype.kind != "u" or array.itemsize > 2):
        raise InvalidInputError(f"a picture has uint8, uint16 or floats in 0..1, not {array.dtype}")
    if array.dtype.kind == "f" and array.mean(dtype=np.float64) > MAX_MEAN_OF_FLOATS:
        raise InvalidInputError("a picture of floats has 1 for white; divide it by 255, or convert it to uint8")
    return array


def is_picture(value: object) -> bool:
    """Whether it is a file or one of Pillow's images. An array could be any tensor."""
    pillow = sys.modules.get("PIL.Image")
    return isinstance(value, str | os.PathLike) or (pillow is not None and isinstance(value, pillow.Image))


def _decoded(picture: Any) -> Array:
    if isinstance(picture, str | os.PathLike):
        return read_picture(picture)
    if not is_picture(picture):
        raise InvalidInputError(f"a picture is an array, a Pillow image or a path, not {type(picture).__name__}")
    return _from_pillow(picture)


def _from_pillow(image: "Image") -> Array:
    """Upright and in sRGB, as its file would be read."""
    from PIL import ImageOps

    profile = image.info.get("icc_profile")
    if image.getexif().get(EXIF_ORIENTATION, 1) != 1:
        image = ImageOps.exif_transpose(image)
    # The library cannot convert CMYK. An image that was converted from it keeps its profile, which no longer applies.
    if profile and profile[ICC_COLOUR_SPACE] == b"CMYK":
        if image.mode == "CMYK":
            image = _cmyk_to_srgb(image, profile)
        profile = None
    if not image.mode.startswith(("I", "F")):
        mode = "RGBA" if image.has_transparency_data else "RGB"
        image = image if image.mode == mode else image.convert(mode)
    if not profile:
        return np.asarray(image)
    pixels = Pixels.of(np.asarray(image))
    return pixels.layout.picture(_native.to_srgb(pixels.native, pixels.layout.native, profile))


def _cmyk_to_srgb(image: "Image", profile: bytes) -> "Image":
    from PIL import ImageCms

    try:
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    except (OSError, ImageCms.PyCMSError) as error:
        raise InvalidInputError(f"the image's colour profile cannot be read ({error})") from error


def read_picture(path: str | os.PathLike[str]) -> Picture:
    """Reads a picture as RGB, or as RGBA if it is transparent. It is turned upright, and converted to sRGB."""
    return PixelLayout(bgr=False, has_alpha=False, is_deep=False).picture(_native.read_picture(os.fspath(path)))
