"""From a picture to labels, boxes, masks and landmarks."""

import os
import weakref
from collections import deque
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any, Literal

from . import _native, _prediction
from ._closing import Closing
from ._device import Device, given_or_default
from ._endpoints import Target, as_target, texture_or_pixels
from ._model import ModelFile, path_or_bytes, title
from ._native import Prediction as _NativePrediction
from ._pictures import Picture, PictureLike, Pixels
from ._prediction import Prediction
from ._settings import (
    Backend,
    Colour,
    Drawing,
    Encoding,
    Fit,
    Folder,
    NamedRange,
    Options,
    Precision,
    as_encoding,
    whole,
)
from ._textures import SurfaceLike, is_surface
from .errors import InvalidInputError

# A predictor keeps this many photos alive, so that the predictions of a notebook's cell can be shown on theirs.
RECENT_PHOTOS = 4


class Predictor(Closing):
    """A model that gives answers. Its file says which, and how to prepare a picture.

        for face in glownet.Predictor("face_landmarker.task").predict("photo.jpg").objects:
            print(face.bounds, face.points[1])

    The model is a MediaPipe `.task` bundle, a `.tflite` or ONNX file, or a folder of Hugging Face's or timm's.

    Options:
        min_score, max_objects, top: the least score, the most objects, and how many classes a classifier gives.
        labels, encoding, fit, task: what a bare model's file does not say. `labels` is a list, or a text file's path.
        details: whether a bundle also gives blendshapes, the face's matrix, gestures and the body's mask.
        reads_mask: whether a mask is copied to the host. The predictor's own `draw` and `render` do not need that.

    The rest is as for `Network`. The attributes `task`, `labels` and `has_mask` say what the model finds.
    """

    _native: _native.Predictor

    def __init__(
        self,
        model: ModelFile,
        *,
        min_score: float | None = None,
        max_objects: int | None = None,
        top: int | None = None,
        labels: Sequence[str] | str | os.PathLike[str] | None = None,
        encoding: Encoding | NamedRange | None = None,
        fit: Fit | None = None,
        task: Literal["classify", "segment", "depth"] | None = None,
        details: bool | None = None,
        reads_mask: bool | None = None,
        device: Device | None = None,
        precision: Precision | None = None,
        backend: Backend | None = None,
        family: str | None = None,
        cache: Folder | None = None,
    ) -> None:
        if isinstance(labels, Mapping | Set):
            raise InvalidInputError("labels is a list of names in the order of the classes, or the path of a file")
        options = {
            "network": Options(precision, backend, family, cache),
            "min_score": min_score,
            "max_objects": whole(max_objects, "max_objects"),
            "top": whole(top, "top"),
            "labels": labels,
            "encoding": as_encoding(encoding),
            "fit": fit,
            "task": task,
            "details": None if details is None else bool(details),
            "reads_mask": None if reads_mask is None else bool(reads_mask),
        }
        file = path_or_bytes(model)
        self.device, self._title = given_or_default(device), title(file)
        self._native = _native.Predictor(self.device._native, file, options)
        self.task, self.labels, self.has_mask = self._native.describe()
        self._leaves_mask = self.has_mask and options["reads_mask"] is False
        self._recent_photos: deque[object] = deque(maxlen=RECENT_PHOTOS)

    def predict(self, picture: "PictureLike | SurfaceLike", *, bgr: bool = False) -> Prediction:
        """Looks at a photo: an array, a Pillow image, a path or a texture. `bgr` is for OpenCV's arrays."""
        found = self._native.predict(texture_or_pixels(picture, bgr))
        return self._prediction(found, None if is_surface(picture) else self._reference(picture, bgr))

    def track(self, frame: "PictureLike | SurfaceLike", time: float, *, bgr: bool = False) -> Prediction:
        """Looks at the frame of a video that has this time, in seconds.

        Objects keep their `track` numbers, points are smoothed, and landmarks are followed without the detector. A
        time before the last one, or a frame of another size, starts a new video.
        """
        return self._prediction(self._native.track(texture_or_pixels(frame, bgr), time))

    def begin(self, picture: "PictureLike | SurfaceLike", time: float | None = None, *, bgr: bool = False) -> None:
        """Starts `track`, or without a time `predict`, and does not wait. Keep a texture until the results come."""
        self._native.begin(texture_or_pixels(picture, bgr), time)

    def poll(self) -> Prediction | None:
        """Goes on with the prediction that has begun, and gives its results once they are there."""
        found = self._native.poll()
        return found and self._prediction(found)

    def wait(self) -> Prediction:
        """Waits for the results of the prediction that has begun."""
        return self._prediction(self._native.wait())

    @property
    def is_busy(self) -> bool:
        """Whether a prediction has begun, and its results have not been taken."""
        return self._native.is_busy()

    def reset(self) -> None:
        """Ends all tracks, as at a cut in a video."""
        self._native.reset()

    def draw(
        self,
        picture: PictureLike,
        *,
        bgr: bool = False,
        blur: float | None = None,
        backdrop: Colour | None = None,
        cutout: bool = False,
    ) -> Picture:
        """`Prediction.draw` for the latest results, whose mask is still on the GPU."""
        drawing = Drawing("cutout" if cutout else None, backdrop=backdrop, blur=blur)
        return _prediction.draw(self._native, None, Pixels.of(picture, bgr), drawing)

    def render(self, source: "PictureLike | SurfaceLike", target: Target | SurfaceLike, *, bgr: bool = False) -> None:
        """Draws a picture with the latest results to a texture. A `Target` with a blur or a paint shows the mask so."""
        self._native.render(texture_or_pixels(source, bgr), as_target(target))

    def _prediction(self, found: _NativePrediction, picture: Callable[[], Pixels | None] | None = None) -> Prediction:
        return Prediction(found, self._native, picture, self._leaves_mask)

    def _reference(self, photo: Any, bgr: bool) -> Callable[[], Pixels | None]:
        """It is weak, since a list of predictions must not keep a whole album in memory."""
        if isinstance(photo, str | os.PathLike):
            path = os.path.abspath(photo)
            return lambda: Pixels.of(path, bgr)
        self._recent_photos.append(photo)
        reference = weakref.ref(photo)
        return lambda: None if (held := reference()) is None else Pixels.of(held, bgr)

    def __repr__(self) -> str:
        return f"<glownet.Predictor {self._title}: {self.task}, on {self.device.renderer!r}>"
