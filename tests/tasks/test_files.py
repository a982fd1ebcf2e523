"""Files as users have them, damaged ones, and what the command prints and writes."""

import json
import random
import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from material import ASTRONAUT, CAT, CELLS, GLOWNET, MEDIAPIPE, TASKS, as_video, predict, refusal, save_all
from PIL import Image

LABELS = ["red", "grün", "蓝"]


def write_model(path, text):
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {text}'), path)


def write_colour_classifier(path="colours.onnx"):
    """Its logits are the picture's mean colours."""
    body = "logits = ReduceMean <axes = [2, 3], keepdims = 0> (pixel_values)"
    write_model(path, f"g (float[N,3,H,W] pixel_values) => (float[N,3] logits) {{ {body} }}")
    Image.new("RGB", (40, 30), (0, 255, 102)).save("green.png")


def scores(result):
    return {own["label"]: own["score"] for own in result["classes"]}


def softmax(logits):
    return pytest.approx(dict(zip(LABELS, np.exp(logits) / np.exp(logits).sum(), strict=True)), abs=1e-3)


@pytest.mark.parametrize(
    ("encoding", "line_end", "last"),
    [("utf-8", "\n", ""), ("utf-8-sig", "\r\n", "\r\n\r\n"), ("utf-16", "\r\n", "\r\n"), ("utf-8", " \r", "\r")],
)
def test_labels_as_editors_save_them(encoding, line_end, last):
    write_colour_classifier()
    Path("labels.txt").write_bytes((line_end.join(LABELS) + last).encode(encoding))
    (result,) = predict("colours.onnx", "green.png", "--labels", "labels.txt", "--range", "unit")
    assert scores(result) == softmax([0, 1, 0.4])


def test_what_a_file_does_not_say_is_asked_for():
    write_colour_classifier()
    Path("labels.txt").write_text("\n".join(LABELS))
    assert "--labels or --task" in refusal("colours.onnx", "green.png", "--range", "unit")
    assert "--range" in refusal("colours.onnx", "green.png", "--labels", "labels.txt")
    Path("labels.txt").write_bytes("a\nü\nc".encode("latin-1"))
    assert "save it as UTF-8" in refusal("colours.onnx", "green.png", "--labels", "labels.txt")
    Path("labels.txt").write_text("a\nb")
    assert "3 classes, but there are 2 labels" in refusal("colours.onnx", "green.png", "--labels", "labels.txt")
    write_model("map.onnx", "g (float[1,3,8,8] x) => (float[1,1,8,8] y) { y = ReduceMean <axes = [1]> (x) }")
    assert "mask or depth" in refusal("map.onnx", "green.png", "--range", "unit")
    (result,) = predict("map.onnx", "green.png", "--range", "bytes", "--task", "depth")
    assert result["mask"] == {"kind": "depth", "range": pytest.approx([119, 119])}


def write_folder(preprocessor, encoding="utf-8"):
    Path("model/onnx").mkdir(parents=True, exist_ok=True)
    write_colour_classifier("model/onnx/model.onnx")
    config = {"id2label": {str(index): label for index, label in reversed(list(enumerate(LABELS)))}}
    Path("model/config.json").write_text(json.dumps(config, ensure_ascii=False), encoding)
    Path("model/preprocessor_config.json").write_text(json.dumps(preprocessor, indent=2), encoding, newline="\r\n")


def test_a_folder_is_prepared_as_its_configuration_says():
    write_folder({"size": 16, "feature_extractor_type": "ViTFeatureExtractor"}, "utf-8-sig")
    for model in ("model", "model/onnx/model.onnx"):
        assert scores(predict(model, "green.png")[0]) == softmax([-1, 1, -0.2])

    # The crop leaves out the red margins.
    framed = Image.new("RGB", (80, 40), "red")
    framed.paste((0, 0, 255), (28, 8, 52, 32))
    framed.save("framed.png")
    crop = {"size": {"shortest_edge": 20}, "do_center_crop": True, "crop_size": 10}
    write_folder(crop | {"image_mean": [0, 0, 0.5], "image_std": [1, 1, 0.25]})
    assert scores(predict("model", "framed.png")[0]) == softmax([0, 0, 2])

    write_folder({"size": 16, "image_processor_type": "UnheardOfImageProcessor"})
    assert "--range" in refusal("model", "green.png")
    Path("model/config.json").write_text('{\n"id2label": {,}}')
    assert "config.json: it is not valid JSON at line 2" in refusal("model", "green.png")


def test_apply_takes_a_folder_with_its_encoding_and_size():
    Path("model").mkdir()
    write_model("model/model.onnx", "g (float[1,3,H,W] x) => (float[1,3,H,W] y) { y = Neg(x) }")
    preprocessor = {"do_resize": False, "image_mean": 0.5, "image_std": 0.5}
    Path("model/preprocessor_config.json").write_text(json.dumps(preprocessor))
    Image.new("RGB", (12, 8), (0, 255, 102)).save("green.png")
    subprocess.run([GLOWNET, "apply", "model", "green.png", "-o", "negative.png"], check=True)
    assert Image.open("negative.png").getcolors() == [(12 * 8, (255, 0, 153))]

    # The model paints a picture with the width and height that it is given.
    body = """sides = Shape <start = 1> (x)
        numbers = Cast <to = 1> (sides)
        column = Constant <value = int64[4] {1, 3, 1, 1}> ()
        colour = Reshape(numbers, column)
        zero = Sub(x, x)
        y = Add(zero, colour)"""
    write_model("model/model.onnx", f"g (float[1,3,H,W] x) => (float[1,3,H,W] y) {{ {body} }}")
    preprocessor = {"size": {"height": 16, "width": 20}, "do_rescale": False, "do_normalize": False}
    Path("model/preprocessor_config.json").write_text(json.dumps(preprocessor))
    subprocess.run([GLOWNET, "apply", "model", "green.png", "-o", "sides.png"], check=True)
    assert Image.open("sides.png").getcolors() == [(12 * 8, (3, 16, 20))]


def test_a_bundle_may_be_deflated_and_have_bytes_in_front():
    with (
        zipfile.ZipFile(MEDIAPIPE / "face.task") as stored,
        zipfile.ZipFile("zip", "w", zipfile.ZIP_DEFLATED) as deflated,
    ):
        for name in stored.namelist():
            deflated.writestr(f"face/{name}", stored.read(name))
    Path("face.task").write_bytes(b"\0\0\0" + Path("zip").read_bytes())
    assert predict("face.task", ASTRONAUT) == predict(MEDIAPIPE / "face.task", ASTRONAUT)


def test_a_damaged_or_oversized_bundle_is_refused():
    whole = (MEDIAPIPE / "face.task").read_bytes()
    for damaged in (whole[: len(whole) // 2], whole[:5000] + b"\xff" * 9 + whole[5009:]):
        Path("damaged.task").write_bytes(damaged)
        assert "truncated or damaged" in refusal("damaged.task", CAT)
    with zipfile.ZipFile("bomb.task", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb:
        bomb.writestr("face_detector.tflite", bytes(300 << 20))
    assert "limit of 256 files and 256 MiB" in refusal("bomb.task", CAT)
    with zipfile.ZipFile("mixed.task", "w") as mixed:
        mixed.write(MEDIAPIPE / "palm_detection_lite.tflite", "hand_detector.tflite")
    assert "lacks the file" in refusal("mixed.task", CAT)
    with zipfile.ZipFile("mixed.task", "a") as mixed:
        mixed.write(MEDIAPIPE / "face_landmark.tflite", "hand_landmarks_detector.tflite")
    assert "unlike MediaPipe's for a hand" in refusal("mixed.task", CAT)


@pytest.mark.parametrize("name", ["coco_ssd_quant.tflite", "face_landmarker.task"])
def test_damaged_metadata_never_crashes(name):
    """The picture is missing, so a run ends once the predictor is open."""
    whole, generator = (TASKS / name).read_bytes(), random.Random(0)
    start = whole.find(b"M001") if name.endswith(".tflite") else len(whole) - 1500
    for _ in range(25):
        damaged = bytearray(whole)
        for place in (generator.randrange(start, start + 1500), len(whole) - generator.randrange(1, 400)):
            damaged[place] = generator.choice([0, 1, 127, 255, damaged[place] ^ 4])
        Path(name).write_bytes(damaged)
        assert refusal(name, "missing.png").startswith("error: ")


def test_a_table_has_a_row_for_each_object_and_no_control_codes():
    picture = Image.new("RGB", (160, 160))
    picture.paste((255, 0, 0), (8, 12, 12, 16))
    picture.save("dot.png")
    Path("labels.txt").write_text("\x1b[2Jred\ngreen\nblue")
    printed = subprocess.run(
        [GLOWNET, "predict", CELLS, "dot.png", "--labels", "labels.txt"], capture_output=True, text=True
    )
    assert printed.stdout == "dot.png (160x160)\n  1.00  \ufffd[2Jred  box    8   12   12   16\n"


def test_drawings_go_to_a_picture_a_folder_or_a_video_and_replace_no_original():
    frames = [Image.new("RGB", (160, 160)) for _ in range(3)]
    for index, frame in enumerate(frames):
        frame.paste((0, 255, 0), (40 + 4 * index, 80, 44 + 4 * index, 84))
    first, *_ = save_all(frames)
    boxes = [[[40 + 4 * index, 80, 44 + 4 * index, 84]] for index in range(3)]
    for source, drawn in [("pictures", "drawn"), (as_video(), "drawn.mkv"), ("pictures.mkv", "frames/")]:
        assert [[own["box"] for own in result["objects"]] for result in predict(CELLS, source, "-o", drawn)] == boxes
    for drawn in ("drawn/000.png", "frames/000001.png"):
        assert Image.open(drawn).getbbox()[1] < 70
    assert len(predict(CELLS, "drawn.mkv")) == 3
    assert "would replace" in refusal(CELLS, first, "-o", first)
    assert "would replace" in refusal(CELLS, "pictures", "-o", "drawn")
    shutil.copy(MEDIAPIPE / "selfie_segmentation.tflite", "selfie.tflite")
    assert "would replace" in refusal("selfie.tflite", first, "--save-mask", "selfie.tflite")
    assert "no mask" in refusal(CELLS, first, "-o", "blurred.png", "--blur", "3")
