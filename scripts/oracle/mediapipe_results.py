"""MediaPipe's own results on the CPU, in the form of `glownet predict --json`.

It needs the packages of scripts/ci/requirements-mediapipe.txt. Later versions of MediaPipe report their use over the
network. It reads one job from each line of its input, as {"kind", "model", "pictures", "video"}, and prints a list of
results for each. A mask is saved beside its picture, as PICTURE.npy.
"""

import io
import json
import sys
import zipfile
from pathlib import Path
from typing import Any

import mediapipe
import numpy as np
from mediapipe.tasks.python import BaseOptions, vision
from mediapipe.tasks.python.metadata.metadata_writers.metadata_writer import MetadataWriter

Json = dict[str, Any]

# Each kind's class, its method and its options.
KINDS: dict[str, tuple[str, str, Json]] = {
    "classes": ("ImageClassifier", "classify", {"max_results": 5}),
    "objects": ("ObjectDetector", "detect", {"score_threshold": 0.5}),
    "faces": ("FaceDetector", "detect", {}),
    "mask": ("ImageSegmenter", "segment", {"output_category_mask": True}),
    "face": (
        "FaceLandmarker",
        "detect",
        {"num_faces": 2, "output_face_blendshapes": True, "output_facial_transformation_matrixes": True},
    ),
    "hand": ("HandLandmarker", "detect", {"num_hands": 2}),
    "gesture": ("GestureRecognizer", "recognize", {"num_hands": 2}),
    "pose": ("PoseLandmarker", "detect", {"output_segmentation_masks": True}),
}
POSE_LANDMARKS = "pose_landmarks_detector.tflite"


def with_pose_range(path: str) -> bytes:
    """The wheel's pose model lacks the input range that the published bundle's has, and MediaPipe insists on one."""
    result = io.BytesIO()
    with zipfile.ZipFile(path) as bundle, zipfile.ZipFile(result, "w") as completed:
        writer = MetadataWriter.create(bytearray(bundle.read(POSE_LANDMARKS)))
        writer.add_general_info("pose", "pose")
        writer.add_image_input([0.0], [255.0])
        for _ in range(5):
            writer.add_feature_output()
        completed.writestr(POSE_LANDMARKS, bytes(writer.populate()[0]))
        completed.writestr("pose_detector.tflite", bundle.read("pose_detector.tflite"))
    return result.getvalue()


def open_task(kind: str, model: str, is_video: bool, **overrides: Any) -> Any:
    """A function from a picture, and in a video its time in milliseconds, to MediaPipe's result."""
    name, verb, settings = KINDS[kind]
    contents = with_pose_range(model) if kind == "pose" else Path(model).read_bytes()
    mode = vision.RunningMode.VIDEO if is_video else vision.RunningMode.IMAGE
    base = BaseOptions(model_asset_buffer=contents)
    options = getattr(vision, f"{name}Options")(base, running_mode=mode, **(settings | overrides))
    task = getattr(vision, name).create_from_options(options)
    return getattr(task, f"{verb}_for_video" if is_video else verb)


def category(found: Any) -> Json:
    return {"label": found.category_name, "score": found.score}


def detection(found: Any, width: int, height: int) -> Json:
    box = found.bounding_box
    # MediaPipe cuts the fraction off each of these, so half a pixel more is the best estimate of what it has found.
    whole = np.array([box.origin_x, box.origin_y, box.width, box.height])
    left, top, across, down = (whole + np.sign(whole) / 2).tolist()
    corners = [left, top, left + across, top + down]
    points = [[point.x * width, point.y * height, 0] for point in found.keypoints or []]
    return category(found.categories[0]) | {"box": corners, "points": points}


def landmarks(kind: str, result: Any, index: int, width: int, height: int) -> Json:
    subject = "hand" if kind == "gesture" else kind
    points = getattr(result, f"{subject}_landmarks")[index]
    found: Json = {"points": [[point.x * width, point.y * height, point.z * width] for point in points]}
    if subject == "face":
        if result.face_blendshapes:
            found["blendshapes"] = [category(shape) for shape in result.face_blendshapes[index]]
            found["matrix"] = result.facial_transformation_matrixes[index].T.ravel().tolist()
        return found
    found["world_points"] = [[p.x, p.y, p.z] for p in getattr(result, f"{subject}_world_landmarks")[index]]
    if subject == "pose":
        return found | {"visibility": [point.visibility for point in points]}
    if kind == "gesture":
        found["gesture"] = category(result.gestures[index][0])
    return found | {"handedness": category(result.handedness[index][0])}


def describe(kind: str, result: Any, path: str, width: int, height: int) -> Json:
    if kind == "classes":
        return {"classes": [category(found) for found in result.classifications[0].categories]}
    if kind in ("objects", "faces"):
        return {"objects": [detection(found, width, height) for found in result.detections]}
    if kind == "mask":
        masks = result.confidence_masks
        np.save(f"{path}.npy", (masks[0] if len(masks) == 1 else result.category_mask).numpy_view())
        return {}
    if kind == "pose" and result.segmentation_masks:
        np.save(f"{path}.npy", result.segmentation_masks[0].numpy_view())
    count = len(getattr(result, f"{'hand' if kind == 'gesture' else kind}_landmarks"))
    return {"objects": [landmarks(kind, result, index, width, height) for index in range(count)]}


def run(job: Json) -> list[Json]:
    task, results = open_task(job["kind"], job["model"], job["video"]), []
    for frame, path in enumerate(job["pictures"]):
        picture = mediapipe.Image.create_from_file(path)
        result = task(picture, frame * 100 // 3) if job["video"] else task(picture)
        results.append(describe(job["kind"], result, path, picture.width, picture.height))
    return results


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(run(json.loads(line))), flush=True)
