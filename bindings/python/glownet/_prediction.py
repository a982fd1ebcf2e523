"""What a predictor finds. Positions are in the picture's pixels, with (0, 0) at its top left corner."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import Array
from ._endpoints import Crop
from ._pictures import Picture, PictureLike, Pixels
from ._settings import Colour, Drawing
from .errors import Error, InvalidInputError

BLANK_GREY = 96


class Class(NamedTuple):
    """One of a model's classes, with a score in 0..1. Its label comes from the model's file."""

    index: int  # type: ignore[assignment]
    label: str
    score: float


@dataclass(frozen=True, eq=False, repr=False)
class Object:
    """Something that a model has found. A field that the model does not have is empty or None.

    Attributes:
        index, label, score: its class, and how sure the model is. A hand's label is "Left" or "Right".
        bounds: its box as left, top, right and bottom.
        rotated: its own rectangle, from a model of oriented boxes.
        points: a row of x, y and z for each keypoint or landmark. A smaller z is nearer to the camera.
        visibility: for each point of a body, how likely it is to be seen.
        world_points: the points of a hand or a body in metres.
        blendshapes: how strongly a face shows each of 52 expressions, by name.
        matrix: the 4x4 matrix that places MediaPipe's canonical face before the camera.
        track: in a video, a number that stays with the object.
    """

    index: int
    label: str
    score: float
    bounds: tuple[float, float, float, float]
    rotated: Crop | None
    points: Array
    visibility: Array
    world_points: Array
    handedness: Class | None
    gesture: Class | None
    blendshapes: dict[str, float]
    matrix: Array | None
    track: int | None

    def __repr__(self) -> str:
        parts = [f"{self.label!r} {self.score:.2f} at {[round(side) for side in self.bounds]}"]
        parts += [f"{len(self.points)} points"] if len(self.points) else []
        parts += [repr(self.gesture.label)] if self.gesture else []
        parts += [f"track {self.track}"] if self.track else []
        return f"<{', '.join(parts)}>"


def _object(fields: dict[str, Any]) -> Object:
    for name, kind in (("rotated", Crop), ("handedness", Class), ("gesture", Class)):
        fields[name] = fields[name] and kind(*fields[name])
    return Object(**fields)


def draw(
    predictor: _native.Predictor, prediction: _native.Prediction | None, pixels: Pixels, drawing: Drawing
) -> Picture:
    if drawing.has_backdrop_picture:
        raise InvalidInputError("this backdrop is a colour; a Processor or a Target takes a picture")
    layout = pixels.layout._replace(has_alpha=pixels.layout.has_alpha or drawing.makes_alpha)
    return layout.picture(predictor.draw(prediction, pixels.native, drawing, layout.native))


class Prediction:
    """The results for one picture. A notebook shows them drawn over it.

    Attributes:
        size: the picture's width and height.
        classes: a classifier's classes, best first.
        objects: what a detector or a bundle has found, best first.
        mask: a read-only array with a float for each pixel, or None.
        mask_kind: what those floats are: "foreground", "classes", "objects" or "depth".
    """

    def __init__(
        self,
        found: _native.Prediction,
        predictor: _native.Predictor,
        picture: Callable[[], Pixels | None] | None,
        lacks_mask: bool,
    ) -> None:
        self._found: _native.Prediction | None = found
        self._predictor: _native.Predictor | None = predictor
        self._picture, self._lacks_mask = picture, lacks_mask
        self.size = found.size()
        self.classes = [Class(*fields) for fields in found.classes()]
        self.objects = [_object(fields) for fields in found.objects()]
        mask = found.mask()
        self.mask_kind = mask[0] if mask else None
        self.mask = mask[1] if mask else None

    def draw(
        self,
        picture: "PictureLike | None" = None,
        *,
        bgr: bool | None = None,
        blur: float | None = None,
        backdrop: Colour | None = None,
        cutout: bool = False,
    ) -> Picture:
        """Gives a picture with the boxes, labels, skeletons and mask over it.

        With `blur`, `backdrop` or `cutout`, the mask instead blurs the background by so many pixels, fills it with a
        colour, or makes it transparent.

        By default the picture is the photo that was looked at. A prediction does not keep that in memory, so give it
        again if it was a video's frame, or an array that you no longer hold. Otherwise the results are drawn on grey.
        """
        if self._predictor is None:
            raise InvalidInputError("a prediction that has been pickled or copied has no predictor to draw it")
        drawing = Drawing("cutout" if cutout else None, backdrop=backdrop, blur=blur)
        if self._lacks_mask and drawing != Drawing():
            raise InvalidInputError("with reads_mask=False the mask stays on the GPU, so call the predictor's draw")
        pixels = (self._picture and self._picture()) if picture is None else Pixels.of(picture, bool(bgr))
        pixels = pixels or Pixels.of(np.full(self.size[::-1], BLANK_GREY, np.uint8))
        if bgr is not None:
            pixels = pixels._replace(layout=pixels.layout._replace(bgr=bgr))
        return draw(self._predictor, self._found, pixels, drawing)

    def _repr_png_(self) -> bytes | None:
        """Once its predictor is closed or its file is gone, a notebook shows it as text."""
        try:
            return self.draw()._repr_png_()
        except Error:
            return None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_found": None, "_predictor": None, "_picture": None}

    def __repr__(self) -> str:
        found = [f"{each.label!r} {each.score:.2f}" for each in self.classes] + list(map(repr, self.objects))
        found += [f"a {self.mask_kind} mask"] if self.mask_kind else []
        return f"<glownet.Prediction for {self.size[0]}x{self.size[1]}: {', '.join(found) or 'nothing'}>"
