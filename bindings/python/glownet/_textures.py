"""The application's OpenGL textures and framebuffers."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Protocol, TypeAlias

from .errors import InvalidInputError


@dataclass(frozen=True)
class _Surface:
    name: int
    width: int
    height: int
    _: KW_ONLY
    flipped: bool = False
    linear_light: bool = False
    premultiplied: bool = False
    _is_framebuffer: ClassVar[bool] = False


class Texture(_Surface):
    """A 2-D texture of a shared context, by its OpenGL name. One of moderngl's can be given as it is.

    Its first row is the picture's top. Set `flipped` if it is the bottom, as in a texture that OpenGL rendered.
    `linear_light` says that it holds linear light, and `premultiplied` that its colours are multiplied by alpha.
    """


class Framebuffer(_Surface):
    """A framebuffer of a shared context, with the settings of a `Texture`. The window is 0, and needs `flipped`."""

    _is_framebuffer = True


class ModernGlObject(Protocol):
    @property
    def glo(self) -> int: ...
    @property
    def size(self) -> tuple[int, int]: ...


SurfaceLike: TypeAlias = Texture | Framebuffer | ModernGlObject


def is_surface(value: object) -> bool:
    return isinstance(value, _Surface) or hasattr(value, "glo")


def as_surface(given: SurfaceLike) -> Texture | Framebuffer:
    if isinstance(given, Texture | Framebuffer):
        return given
    # moderngl's other objects, such as a renderbuffer, have names that a texture can have too.
    kinds = {kind.__name__ for kind in type(given).__mro__} if hasattr(given, "glo") else set()
    colours = (getattr(given, "color_attachments", None) or [given])[0]
    if kinds and getattr(colours, "dtype", "f1").startswith(("u", "i")):
        raise InvalidInputError('a texture of integers holds no colours; give it the dtype "f1" for bytes')
    if "Framebuffer" in kinds:
        return Framebuffer(given.glo, *given.size, flipped=given.glo == 0)
    if "Texture" in kinds:
        return Texture(given.glo, *given.size)
    raise InvalidInputError(f"this must be a 2-D texture or a framebuffer, not {type(given).__name__}")
