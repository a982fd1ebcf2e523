"""Hold `glownet predict` against Ultralytics' own decoding of the same exported files.

No trained ONNX export is to be had offline, so each kind of head is exported with random weights. Those are run on
pictures that need no resizing, since a random network magnifies the rounding of a resize. The trained .tflite files of
--trained are run on photos that are mirrored, turned, padded and shrunk.
It needs scripts/ci/requirements-ultralytics.txt.
"""

import argparse
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps

from scripts.oracle.predictions import Json, match_boxes, predict

# Otherwise it reports its use to its makers, and installs packages as it runs.
os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false"}

SIDE = 256
MIN_SCORE = 0.25
PHOTOS = Path("examples/photos")
HEADS = [f"yolo{version}n{head}" for version in ("11", "26") for head in ("", "-seg", "-pose", "-obb")]
NAMES = ["yolov5n", "yolov8n", *HEADS, "yolo11n-cls"]


def open_model(path: str | Path, task: str | None = None) -> Any:
    from ultralytics import YOLO

    return YOLO(str(path), task=task)


def export(name: str, picture: Image.Image, folder: Path) -> Path:
    """A fresh network gives the same score everywhere, so its statistics and its biases are fitted to the picture."""
    torch.manual_seed(0)
    model = open_model(f"{name}.yaml")
    network = model.model
    padded = np.array(ImageOps.pad(picture, (SIDE, SIDE), color=(114, 114, 114)))
    x = torch.from_numpy(padded).permute(2, 0, 1)[None] / 255
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        network.train()(x)
        for layer_name, layer in network.named_modules():
            if isinstance(layer, torch.nn.Conv2d) and layer.bias is not None and "cv3" in layer_name:
                layer.weight *= 2
                layer.bias.fill_(-3.9 if layer.out_channels > 1 else -2.6)
    model.save(folder / f"{name}.pt")
    return Path(open_model(folder / f"{name}.pt").export(format="onnx", imgsz=SIDE, simplify=False))


def objects_of(result: Any) -> list[Json]:
    boxes = result.obb if result.obb is not None else result.boxes
    objects = []
    for row in range(len(boxes)):
        label = result.names[int(boxes.cls[row])]
        objects.append({"row": row, "label": label, "score": float(boxes.conf[row]), "box": boxes.xyxy[row].tolist()})
    return objects


def check_mask(mask: Any, result: Any) -> None:
    """Ultralytics' masks have the size of the model's input, with its letterbox."""
    masks = result.masks.data.numpy() > 0
    top, left = ((outer - inner) // 2 for outer, inner in zip(masks.shape[1:], mask.shape, strict=True))
    masks = masks[:, top : top + mask.shape[0], left : left + mask.shape[1]]
    both, either = (masks.any(0) & (mask > 0)).sum(), (masks.any(0) | (mask > 0)).sum()
    assert both >= 0.9 * either > 0, f"the masks overlap by {both / either:.2f}"


def check_details(ours: Json, row: int, result: Any) -> None:
    if result.keypoints is not None:
        expected = result.keypoints.data[row].numpy()
        limits = result.orig_shape[::-1]
        found = np.clip(np.array(ours["points"])[:, :2], 0, limits)
        assert np.abs(found - np.clip(expected[:, :2], 0, limits)).max() < 0.5, (found, expected)
        assert np.abs(np.array(ours["visibility"]) - expected[:, 2]).max() < 0.01
    if result.obb is not None:
        x, y, width, height, angle = result.obb.xywhr[row].tolist()
        own = ours["rotated"]
        assert np.allclose([*own["centre"], *sorted(own["size"])], [x, y, *sorted([width, height])], atol=0.5), own
        assert abs(np.sin(2 * (own["angle"] - angle))) < 0.01, (own, angle)


def mark_end_to_end(predictor: Any) -> None:
    """Early YOLO26 exports do not say that their head is end-to-end, and Ultralytics then takes it for a raw one."""
    backend = predictor.model.backend
    if predictor.model.format in ("tflite", "litert") and backend.output_details[0]["shape"][-1] == 6:
        backend.end2end = True


def compare(binary: str, model: Path, picture: Path, slack: float, scratch: Path) -> int:
    """Returns how many results agree."""
    oracle = open_model(model)
    oracle.add_callback("on_predict_start", mark_end_to_end)
    (result,) = oracle.predict(picture, conf=MIN_SCORE)
    mask = ["--save-mask", str(scratch / "mask.npy")] if "-seg" in model.name else []
    matched = 0
    for backend in ("compute", "fragment"):
        (ours,) = predict(binary, model, picture, "--backend", backend, *mask)
        if result.probs is not None:
            assert [own["index"] for own in ours["classes"]] == result.probs.top5, ours
            assert np.allclose([own["score"] for own in ours["classes"]], result.probs.top5conf, atol=1e-4), ours
            matched = len(ours["classes"])
            continue
        pairs = match_boxes(ours, objects_of(result), MIN_SCORE, slack)
        for own, expected in pairs:
            check_details(own, expected["row"], result)
        if mask:
            check_mask(np.load(mask[1]), result)
        matched = len(pairs)
    return matched


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", help="the built command")
    parser.add_argument("folder", type=Path, help="where the exports are kept")
    parser.add_argument("--trained", type=Path, nargs="*", default=[], help=".tflite exports of COCO detectors")
    parser.add_argument("--models", nargs="*", default=NAMES)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    photo = Image.open(PHOTOS / "astronaut.jpg").convert("RGB")
    with tempfile.TemporaryDirectory() as temporary:
        scratch, small = Path(temporary), photo.resize((SIDE, SIDE))
        picture = scratch / "picture.png"
        for name in args.models:
            shown = small if name.endswith("-cls") else small.crop((0, 0, SIDE, 180))
            shown.save(picture)
            model = args.folder / f"{name}.onnx"
            count = compare(
                args.binary, model if model.exists() else export(name, shown, args.folder), picture, 0.01, scratch
            )
            assert count > 0, f"{name} finds nothing, so nothing was compared"
            print(f"{name}: {count} results agree", flush=True)
        changed = [ImageOps.mirror(photo), photo.rotate(15), ImageOps.expand(photo, (150, 0, 30, 10)), photo.reduce(2)]
        for model in args.trained:
            for shown in changed:
                shown.save(picture)
                count = compare(args.binary, model, picture, 0.1, scratch)
                assert count > 0, f"{model} finds nothing, so nothing was compared"
                print(f"{model.name} at {shown.size}: {count} results agree", flush=True)


if __name__ == "__main__":
    main()
