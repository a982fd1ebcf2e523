"""Writes the cases of the predictor's browser tests, with answers from MediaPipe on the CPU.

It needs the packages of scripts/ci/requirements-mediapipe.txt.
"""

import argparse
import json
import shutil
from pathlib import Path

import mediapipe
import numpy as np
from PIL import Image

from scripts.oracle.mediapipe_results import Json, run

ASTRONAUT = Path(__file__).parents[2] / "examples/photos/astronaut.jpg"


def as_png(photo: Path, folder: Path) -> Path:
    """Every decoder gets the same pixels from a PNG."""
    path = folder / f"{photo.stem}.png"
    Image.open(photo).save(path, compress_level=1)
    return path


def results(kind: str, model: Path, picture: Path) -> Json:
    """A mask is written beside the model, as raw floats."""
    (found,) = run({"kind": kind, "model": str(model), "pictures": [str(picture)], "video": False})
    mask = Path(f"{picture}.npy")
    if mask.exists():
        np.load(mask).tofile(model.with_suffix(".f32"))
        mask.unlink()
    return found


def older_face(picture: Path) -> Json:
    """MediaPipe's task misreads the model of 468 points, so this asks the solution that was made for it."""
    pixels = np.asarray(Image.open(picture))
    (face,) = mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=True).process(pixels).multi_face_landmarks
    height, width = pixels.shape[:2]
    return {"points": [[point.x * width, point.y * height, point.z * width] for point in face.landmark]}


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("folder", type=Path, help="where its predictor/ folder goes")
    options.add_argument("models", type=Path, help="the folder of MediaPipe's models and bundles")
    options.add_argument("--tasks", type=Path, help="a folder with thumb.jpg and face_landmarker.task")
    arguments = options.parse_args()
    folder = arguments.folder / "predictor"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)

    for name in ("face.task", "hand.task", "pose.task", "selfie_segmentation.tflite"):
        shutil.copyfile(arguments.models / name, folder / name)
    astronaut = as_png(ASTRONAUT, folder)
    results("mask", folder / "selfie_segmentation.tflite", astronaut)
    expected = {"face": older_face(astronaut), "pose": results("pose", folder / "pose.task", astronaut)["objects"][0]}
    if arguments.tasks:
        bundle = shutil.copyfile(arguments.tasks / "face_landmarker.task", folder / "face_landmarker.task")
        thumb = as_png(arguments.tasks / "thumb.jpg", folder)
        (expected["detailedFace"],) = results("face", bundle, astronaut)["objects"]
        (expected["hand"],) = results("hand", folder / "hand.task", thumb)["objects"]
    (folder / "expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    main()
