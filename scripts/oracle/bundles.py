"""Zip the models of MediaPipe's wheel into the bundles face.task, hand.task and pose.task, in the same folder.

The hand's models are those of the published bundle. The face has 468 points and no blendshapes.
"""

import argparse
import zipfile
from pathlib import Path

MEMBERS = {
    "face": ("face_detection_short_range", "face_landmark"),
    "hand": ("palm_detection_full", "hand_landmark_full"),
    "pose": ("pose_detection", "pose_landmark_full"),
}


def write_bundle(path: Path, subject: str, detector: bytes, landmarks: bytes) -> None:
    unfinished = path.with_suffix(".part")
    with zipfile.ZipFile(unfinished, "w") as bundle:
        bundle.writestr(f"{subject}_detector.tflite", detector)
        bundle.writestr(f"{subject}_landmarks_detector.tflite", landmarks)
    unfinished.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="the folder that scripts.oracle.litert has filled")
    folder = parser.parse_args().folder
    for subject, names in MEMBERS.items():
        if not (folder / f"{subject}.task").exists():
            detector, landmarks = ((folder / f"{name}.tflite").read_bytes() for name in names)
            write_bundle(folder / f"{subject}.task", subject, detector, landmarks)


if __name__ == "__main__":
    main()
