"""Writes the models, the pictures and the outputs that glownet should give: assets.py MODELS PHOTO SITE [TASKS]

TASKS is a folder with MediaPipe's published face_landmarker.task, and with thumb.jpg, a photo of one hand.
"""

import shutil
import sys
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray
from PIL import Image

from scripts.oracle import litert
from scripts.oracle.bundles import write_bundle

# The numbers that stand for black and white, as glownet reads them from each model.
RANGES = {
    "selfie_segmentation": (0, 1),
    "face_detection_short_range": (-1, 1),
    "face_landmark": (0, 1),
    "palm_detection_full": (0, 1),
}
# How far the second picture is moved, in pixels. Much more would make MediaPipe lose the face and search again.
SHIFT = 6


def resized(picture: NDArray[np.uint8], side: int) -> NDArray[np.float32]:
    """As glownet shrinks a square picture: by areas from a third of its size down, and otherwise bilinearly."""
    size = (side, side)
    step = len(picture) / side
    planes = [Image.fromarray(plane) for plane in picture.astype(np.float32).transpose(2, 0, 1)]
    if step >= 3:
        planes = [plane.resize(size, Image.Resampling.BOX) for plane in planes]
    else:
        # Unlike `resize`, this does not widen its filter.
        scaling = (step, 0, 0, 0, step, 0)
        planes = [plane.transform(size, Image.Transform.AFFINE, scaling, Image.Resampling.BILINEAR) for plane in planes]
    return np.dstack([np.asarray(plane) for plane in planes])


def with_irises(face_landmark: bytes) -> bytes:
    """Widens the last layer from 468 points to 478, by repeating the first ten.

    MediaPipe's task takes 478 for granted. With fewer it misreads them, and loses the face in every other frame.
    """
    model = schema.ModelT.InitFromPackedBuf(face_landmark, 0)
    old, new = 468 * 3, 478 * 3
    for tensor in model.subgraphs[0].tensors:
        if old in tensor.shape:
            tensor.shape = [new if side == old else side for side in tensor.shape]
            buffer = model.buffers[tensor.buffer]
            if buffer.data is not None:
                buffer.data = np.resize(buffer.data, len(buffer.data) // old * new)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def write_pictures(photo: Path, site: Path) -> list[NDArray[np.uint8]]:
    pixels = np.asarray(Image.open(photo))
    pictures = [pixels, np.roll(pixels, SHIFT, axis=1)]
    for index, picture in enumerate(pictures):
        # Every decoder gets the same pixels from a PNG.
        Image.fromarray(picture).save(site / f"{photo.stem}.{index}.png")
    return pictures


def main() -> None:
    folder, photo, site, *tasks = map(Path, sys.argv[1:])
    models = {path.stem: path.read_bytes() for path in folder.glob("*.tflite")}
    models["face_landmark"] = with_irises(models["face_landmark"])
    pictures = write_pictures(photo, site)
    for name, (black, white) in RANGES.items():
        model = models[name]
        (site / f"{name}.tflite").write_bytes(model)
        for index, picture in enumerate(pictures):
            colours = resized(picture, litert.input_shape(model)[1])[None] / 255
            outputs = litert.run(model, [black + colours * (white - black)])
            np.concatenate(outputs, axis=None).tofile(site / f"{name}.{index}.f32")
    write_bundle(site / "mesh.task", "face", models["face_detection_short_range"], models["face_landmark"])
    shutil.copyfile(folder / "hand.task", site / "hand.task")
    shutil.copyfile(tasks[0] / "face_landmarker.task" if tasks else site / "mesh.task", site / "face.task")
    if tasks:
        write_pictures(tasks[0] / "thumb.jpg", site)


if __name__ == "__main__":
    main()
