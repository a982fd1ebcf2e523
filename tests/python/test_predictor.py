"""`Predictor`. tests/tasks holds the results against MediaPipe's, and these hold Python's against the command's."""

import gc
import io
import json
import os
import pickle
import subprocess
import weakref

import glownet
import numpy as np
import pytest
from PIL import Image
from support import ASTRONAUT, MODELS, mediapipe, model, photo


def by_command(*arguments):
    command = [os.environ["GLOWNET"], "predict", "--no-cache", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True).stdout


def shown(prediction):
    return np.array(Image.open(io.BytesIO(prediction._repr_png_())).convert("RGB")).astype(int)


@pytest.mark.parametrize("bundle", ["face.task", "pose.task"])
def test_landmarks_are_the_commands(bundle, backend):
    predictor = glownet.Predictor(mediapipe(bundle), backend=backend)
    (expected,) = json.loads(by_command(mediapipe(bundle), ASTRONAUT, "--json", "--backend", backend))["objects"]
    pixels = glownet.read_picture(ASTRONAUT)
    for prediction in [predictor.predict(ASTRONAUT), predictor.predict(pixels[..., ::-1], bgr=True)]:
        (found,) = prediction.objects
        assert prediction.size == (512, 512) and found.label == expected["label"] and found.label in repr(prediction)
        np.testing.assert_allclose(found.bounds, expected["box"], atol=0.01)
        for name in ["score", "points", "visibility", "world_points"]:
            np.testing.assert_allclose(np.ravel(getattr(found, name)), np.ravel(expected.get(name, [])), atol=0.01)


def test_a_notebook_shows_each_prediction_on_its_own_photo(tmp_path):
    predictor = glownet.Predictor(mediapipe("pose.task"))
    by_command(mediapipe("pose.task"), ASTRONAUT, "-o", tmp_path / "drawn.png")
    earlier = predictor.predict(np.array(glownet.read_picture(ASTRONAUT))[..., ::-1], bgr=True)
    later = predictor.predict(Image.new("RGB", (32, 24), (1, 2, 3)))
    assert np.abs(shown(earlier) - np.array(Image.open(tmp_path / "drawn.png"))).max() <= 1
    assert (shown(later) == [1, 2, 3]).all() and "nothing" in repr(later)


def test_a_mask_is_an_array_and_draws_the_background(backend):
    predictor, pixels = (
        glownet.Predictor(MODELS / "redness_8x8.onnx", encoding="unit", task="segment", backend=backend),
        photo(8, 8),
    )
    prediction = predictor.predict(pixels)
    assert (predictor.has_mask, prediction.mask_kind, prediction.mask.flags.writeable) == (True, "foreground", False)
    np.testing.assert_allclose(prediction.mask, pixels[..., 0] / 255, atol=1e-6)
    over_green = pixels * prediction.mask[..., None] + (1 - prediction.mask[..., None]) * [0, 255, 0]
    np.testing.assert_allclose(predictor.draw(pixels, backdrop=(0, 1, 0)), over_green, atol=1)
    np.testing.assert_allclose(prediction.draw(backdrop=(0, 1, 0), bgr=True), over_green[..., ::-1], atol=1)
    np.testing.assert_allclose(prediction.draw(cutout=True)[..., 3], pixels[..., 0], atol=1)


def test_a_classifier_takes_labels_and_its_prediction_pickles():
    means = model("g (float[1,3,8,8] x) => (float[1,3] y) { m = ReduceMean<axes=[2,3], keepdims=0>(x) y = Softmax(m) }")
    predictor = glownet.Predictor(means, encoding="unit", labels=["red", "green", "blue"], top=1)
    prediction = pickle.loads(pickle.dumps(predictor.predict(Image.new("RGB", (8, 8), "blue"))))
    assert prediction.classes == [glownet.Class(2, "blue", pytest.approx(np.e / (np.e + 2)))]
    assert predictor.task == "classify" and prediction._repr_png_() is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_labels_come_from_a_file_as_windows_saves_it(encoding, tmp_path):
    means = model("g (float[1,3,8,8] x) => (float[1,3] y) { y = ReduceMean<axes=[2,3], keepdims=0>(x) }")
    (tmp_path / "labels.txt").write_bytes("rot\r\ngrün\r\nblau\r\n".encode(encoding))
    assert glownet.Predictor(means, encoding="unit", labels=tmp_path / "labels.txt").labels == ["rot", "grün", "blau"]
    with pytest.raises(glownet.FileError, match="missing.txt"):
        glownet.Predictor(means, encoding="unit", labels="missing.txt")


def test_a_file_is_drawn_in_the_order_that_was_asked_for(tmp_path):
    Image.new("RGB", (8, 8), (1, 2, 3)).save(tmp_path / "empty.png")
    predictor = glownet.Predictor(mediapipe("face_detection_short_range.tflite"))
    assert (predictor.predict(tmp_path / "empty.png", bgr=True).draw() == [3, 2, 1]).all()


def test_tracks_last_until_a_reset_and_need_not_be_waited_for():
    predictor, frame = glownet.Predictor(mediapipe("face_detection_short_range.tflite")), photo(256, 256)
    assert [predictor.track(frame, index / 30).objects[0].track for index in range(2)] == [1, 1]
    predictor.reset()
    predictor.begin(frame, 1)
    assert predictor.is_busy
    while (prediction := predictor.poll()) is None:
        pass
    assert prediction.objects[0].track == 2
    with pytest.raises(glownet.InvalidInputError, match="time"):
        predictor.track(frame, -1)


def test_predictions_do_not_keep_their_pictures_in_memory():
    predictor = glownet.Predictor(MODELS / "redness_8x8.onnx", encoding="unit", task="segment")
    pictures = [photo(8, 8) for _ in range(10)]
    predictions, first = [predictor.predict(picture) for picture in pictures], weakref.ref(pictures[0])
    del pictures
    gc.collect()
    assert first() is None and predictions[0].draw().shape == (8, 8, 3)


@pytest.mark.parametrize("size", [(9, 7), (1001, 601)], ids=["uploaded directly", "through a buffer"])
def test_every_layout_of_a_frame_gives_the_same(size):
    predictor = glownet.Predictor(MODELS / "redness_8x8.onnx", encoding="unit", task="segment")
    rgb = np.full((*size[::-1], 3), [51, 102, 153], np.uint8)
    rgba = np.dstack([rgb, np.full(size[::-1], 255, np.uint8)])
    for frame, bgr in [(rgb, False), (rgba, False), (rgb[..., ::-1], True), (rgba[..., [2, 1, 0, 3]], True)]:
        assert np.abs(predictor.predict(frame, bgr=bgr).mask - 0.2).max() < 1e-3
        assert np.abs(predictor.predict(rgb[..., 1]).mask - 0.4).max() < 1e-3
    assert np.abs(predictor.predict(rgb / 255).mask - 0.2).max() < 1e-3


def test_a_mask_that_stays_on_the_gpu_is_drawn_by_the_predictor_alone():
    with glownet.Predictor(MODELS / "redness_8x8.onnx", encoding="unit", task="segment", reads_mask=False) as predictor:
        prediction = predictor.predict(photo(8, 8))
        np.testing.assert_allclose(predictor.draw(photo(8, 8), cutout=True)[..., 3], photo(8, 8)[..., 0], atol=1)
        with pytest.raises(glownet.InvalidInputError, match="reads_mask"):
            prediction.draw(cutout=True)
    assert prediction._repr_png_() is None
