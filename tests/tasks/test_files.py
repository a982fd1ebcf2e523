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
from material import ASTRONAUT, CAT, CELLS, GLOWNET, MEDIAPIPE, TASKS, as_video, ffmpeg, predict, refusal, save_all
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


def test_a_configuration_is_found_from_inside_the_folder_and_a_stranger_is_ignored(monkeypatch):
    write_folder({"feature_extractor_type": "ViTFeatureExtractor"})
    monkeypatch.chdir("model/onnx")
    assert scores(predict("model.onnx", "../../green.png")[0]) == softmax([-1, 1, -0.2])
    Path("../preprocessor_config.json").unlink()
    Path("config.json").write_text("// Another program's settings")
    (result,) = predict("model.onnx", "../../green.png", "--range", "unit", "--task", "classify")
    assert result["classes"][0]["index"] == 1


@pytest.mark.parametrize("filter_number", [Image.NEAREST, Image.BILINEAR, Image.BICUBIC])
@pytest.mark.parametrize("size", [(37, 23), (700, 500)])
def test_a_folder_s_picture_is_resized_as_pillow_does(backend, filter_number, size):
    """The model's depth is its input's brightness, which the predictor scales back to the photo's size."""
    Path("model").mkdir()
    body = "predicted_depth = ReduceMean <axes = [1], keepdims = 0> (x)"
    write_model("model/model.onnx", f"g (float[1,3,H,W] x) => (float[1,H,W] predicted_depth) {{ {body} }}")
    preprocessor = {"size": {"width": size[0], "height": size[1]}, "resample": filter_number, "do_rescale": False}
    Path("model/preprocessor_config.json").write_text(json.dumps(preprocessor | {"do_normalize": False}))
    predict("model", CAT, "--save-mask", "depth.npy", backend)
    photo = Image.open(CAT).convert("RGB")
    seen = np.array(photo.resize(size, filter_number)).mean(2)
    grid = np.meshgrid(*((np.arange(new) + 0.5) * old / new - 0.5 for old, new in zip(size, photo.size, strict=True)))
    assert np.abs(np.load("depth.npy") - bilinear(seen, *grid)).mean() < 0.3


def bilinear(values, x, y):
    x, y = x.clip(0, values.shape[1] - 1.001), y.clip(0, values.shape[0] - 1.001)
    left, top = x.astype(int), y.astype(int)
    rows = [values[row, left] * (left + 1 - x) + values[row, left + 1] * (x - left) for row in (top, top + 1)]
    return rows[0] * (top + 1 - y) + rows[1] * (y - top)


def test_what_gives_no_results_is_refused():
    write_folder({"feature_extractor_type": "ViTFeatureExtractor"})
    Path("model/config.json").write_text('{"architectures": ["ViTModel"]}')
    assert "does not say what it does" in refusal("model", "green.png")
    assert "takes no --fill" in refusal("model", "green.png", "--fill", "ffffff")
    write_model(
        "model/onnx/model.onnx",
        "g (float[1,3,8,8] x) => (float[1,3,8,8] last_hidden_state) { last_hidden_state = Neg(x) }",
    )
    assert "holds features" in refusal("model", "green.png", "--task", "segment")
    with zipfile.ZipFile("yolo.pt", "w") as checkpoint:
        for index in range(300):
            checkpoint.writestr(f"data/{index}", "")
    assert "PyTorch checkpoint" in refusal("yolo.pt", "green.png")
    Path("labels.txt").write_text("a\nb")
    assert "2 labels" in refusal(TASKS / "coco_ssd_quant.tflite", ASTRONAUT, "--labels", "labels.txt")
    assert "no labels, range or fit" in refusal(MEDIAPIPE / "face.task", ASTRONAUT, "--bgr")


def test_probabilities_get_no_second_softmax():
    body = "m = ReduceMean <axes = [2, 3], keepdims = 0> (x) s = Softmax(m) y = Mean(s, s)"
    write_colour_classifier()
    write_model("ensemble.onnx", f"g (float[1,3,H,W] x) => (float[1,3] y) {{ {body} }}")
    Path("labels.txt").write_text("\n".join(LABELS))
    (result,) = predict("ensemble.onnx", "green.png", "--labels", "labels.txt", "--range", "unit")
    assert scores(result) == softmax([0, 1, 0.4])


@pytest.mark.parametrize(("task", "kind"), [("depth", "depth"), ("semantic", "classes")])
def test_ultralytics_maps(task, kind):
    write_colour_classifier()
    output = "float[1,1,8,8] y" if task == "depth" else "int64[1,8,8] y"
    body = "y = ReduceMean <axes = [1]> (x)" if task == "depth" else "y = ArgMax <axis = 1, keepdims = 0> (x)"
    write_model("yolo.onnx", f"g (float[1,3,8,8] x) => ({output}) {{ {body} }}")
    model = onnx.load("yolo.onnx")
    onnx.helper.set_model_props(model, {"names": str(dict(enumerate(LABELS))), "stride": "32", "task": task})
    onnx.save(model, "yolo.onnx")
    mask = predict("yolo.onnx", "green.png")[0]["mask"]
    assert mask["kind"] == kind and (task == "depth" or mask["classes"][0]["label"] == "grün")


def test_the_least_score_is_that_of_the_result():
    (result,) = predict(MEDIAPIPE / "face.task", ASTRONAUT, "--min-score", "0.99")
    assert [own["score"] > 0.99 for own in result["objects"]] == [True]


def test_a_video_stops_when_its_reader_leaves():
    ffmpeg("-f", "lavfi", "-i", "color=size=16x16:rate=100:duration=600", "-preset", "ultrafast", "long.mp4")
    with subprocess.Popen([GLOWNET, "predict", CELLS, "long.mp4", "--json"], stdout=subprocess.PIPE) as command:
        assert json.loads(command.stdout.readline())["frame"] == 0
        command.stdout.close()
        assert command.wait(20) == 0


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

    for unreadable in ("{", '{"image_processor_type": "UnheardOfImageProcessor"}'):
        Path("model/preprocessor_config.json").write_text(unreadable)
        done = subprocess.run([GLOWNET, "apply", "model", "green.png", "-o", "no.png"], capture_output=True, text=True)
        assert done.returncode == 1 and "state the range" in done.stderr
    subprocess.run([GLOWNET, "apply", "model", "green.png", "-o", "stated.png", "--range", "bytes"], check=True)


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
