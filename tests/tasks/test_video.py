"""Tracking and smoothing, against MediaPipe's points for the same frames."""

import os
from pathlib import Path

import numpy as np
import pytest
from material import ASTRONAUT, MEDIAPIPE, TASKS, as_video, ffmpeg, predict, save_all
from PIL import Image, ImageOps

from scripts.oracle.predictions import point_error

HANDS = MEDIAPIPE / "hand.task"
# The release script takes all of the video.
FRAMES = os.environ.get("GLOWNET_VIDEO_FRAMES", "60")


def paths(results):
    """The points of each frame's first object."""
    return np.array([result["objects"][0]["points"] for result in results])[..., :2]


def test_a_still_hand_shakes_a_third_as_much_as_in_mediapipe(mediapipe):
    photo, random = np.array(Image.open(TASKS / "thumb.jpg").reduce(2)), np.random.default_rng(0)
    noisy = [(photo + random.normal(0, 6, photo.shape)).clip(0, 255).astype(np.uint8) for _ in range(45)]
    theirs = paths(mediapipe("hand", HANDS, save_all([Image.fromarray(frame) for frame in noisy]), video=True))
    ours = paths(predict(HANDS, as_video(), "--max-objects", "1"))
    for shake in (lambda path: np.abs(np.diff(path, axis=0)).mean(), lambda path: path.std(axis=0).mean()):
        print("shake", shake(ours[15:]) / shake(theirs[15:]))
        assert shake(ours[15:]) <= shake(theirs[15:]) / 3
    assert np.abs(ours[15:].mean(axis=0) - theirs[15:].mean(axis=0)).mean() < 1


def test_a_moving_hand_lags_by_at_most_two_frames(mediapipe):
    Path("pictures").mkdir()
    ffmpeg("-i", TASKS / "hand.mp4", "-frames:v", FRAMES, "-start_number", "0", "pictures/%03d.png")
    expected = mediapipe("hand", HANDS, sorted(Path("pictures").iterdir()), video=True)
    found = predict(HANDS, as_video())
    assert [result["frame"] for result in found] == list(range(len(expected)))
    assert sum(len(a["objects"]) != len(b["objects"]) for a, b in zip(found, expected, strict=True)) <= 2

    def error(lag):
        """Our points against those that MediaPipe, which does not smooth hands, had this many frames before."""
        frames = [(a["objects"], b["objects"]) for a, b in zip(found[lag:], expected, strict=False) if a["objects"]]
        return np.mean([min(point_error(own, hand) for own in ours) for ours, theirs in frames for hand in theirs])

    errors = [error(lag) for lag in range(5)]
    print("errors by lag", errors)
    assert np.argmin(errors) <= 2 and errors[0] < 0.02
    assert len({own["track"] for result in found for own in result["objects"]}) <= 2


@pytest.mark.parametrize(
    ("kind", "model", "photo", "limit"),
    [
        ("face", TASKS / "face_landmarker.task", ASTRONAUT, 0.01),
        ("pose", MEDIAPIPE / "pose.task", TASKS / "pose.jpg", 0.02),
    ],
)
def test_a_face_or_a_body_is_followed_while_the_picture_turns(mediapipe, backend, kind, model, photo, limit):
    photo = ImageOps.contain(Image.open(photo).convert("RGB"), (512, 512))
    frames = [photo.rotate(index, Image.BICUBIC, translate=(2 * index, 0)) for index in range(16)]
    expected = mediapipe(kind, model, save_all(frames), video=True)
    found = predict(model, as_video(), "--no-details", backend)
    errors = [point_error(*ours["objects"], *theirs["objects"]) for ours, theirs in zip(found, expected, strict=True)]
    print("errors", errors)
    assert np.mean(errors) < limit


def test_two_faces_keep_their_tracks_while_one_is_hidden(backend):
    face = Image.open(ASTRONAUT).crop((130, 20, 330, 230))
    frames = [Image.new("RGB", (480, 240), "grey") for _ in range(12)]
    for index, frame in enumerate(frames):
        frame.paste(ImageOps.mirror(face), (270, 10))
        if not 4 <= index < 8:
            frame.paste(face, (4 * index, 20))
    save_all(frames)
    results = predict(MEDIAPIPE / "face.task", as_video(), "--max-objects", "2", backend)
    tracks = [[own["track"] for own in sorted(result["objects"], key=lambda own: own["box"])] for result in results]
    left, right = tracks[0]
    assert tracks == [[left, right]] * 4 + [[right]] * 4 + [[left, right]] * 4
    assert results[3]["time"] == 0.1
