"""Hold `glownet predict` on a Hugging Face or timm folder against those libraries' own processing of the same photos.

The classifiers and the detector are trained, and are downloaded. The segmenter and the depth model have random weights.
Each is exported to a folder once. It needs scripts/ci/requirements-torch.txt.
"""

import argparse
import json
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
import transformers
from PIL import Image, ImageOps

from scripts.oracle.export_trained import Fields
from scripts.oracle.predictions import Json, match_boxes, predict

Check = Callable[[Image.Image, Json, Path], None]

PHOTOS = Path("examples/photos")
# DETR was trained at 800 pixels, which takes minutes on a software driver.
DETR_SIZE = {"shortest_edge": 320, "longest_edge": 480}


def export(network: Any, sample: Any, outputs: tuple[str, ...], folder: Path) -> None:
    path = folder / "model.onnx"
    if not path.exists():
        unfinished, free = path.with_suffix(".part"), {"pixel_values": {0: "batch", 2: "height", 3: "width"}}
        names = {"input_names": ["pixel_values"], "output_names": list(outputs)}
        torch.onnx.export(
            network.eval(), sample, unfinished, dynamic_axes=free, opset_version=17, dynamo=False, **names
        )
        unfinished.replace(path)


def saved(network: Any, processor: Any, outputs: tuple[str, ...], folder: Path) -> Callable[[Image.Image], Any]:
    """Writes the folder, and returns a function from a photo to the network's outputs."""
    network.config.save_pretrained(folder)
    processor.save_pretrained(folder)

    def pixels(photo: Image.Image) -> Any:
        return processor(photo, return_tensors="pt").pixel_values

    export(Fields(network, outputs), pixels(Image.new("RGB", (400, 300))), outputs, folder)
    return lambda photo: network.eval()(pixels(photo))


def check_classes(logits: Any, result: Json) -> None:
    """Those libraries round the resized picture to bytes, which moves the scores a little."""
    scores, best = logits[0].softmax(0), result["classes"][0]
    assert scores[best["index"]] > scores.max() - 0.05, (result, int(scores.argmax()))
    assert all(abs(own["score"] - scores[own["index"]]) < 0.05 for own in result["classes"]), (result, scores.topk(5))


def classifier(repository: str, folder: Path) -> Check:
    network = transformers.AutoModelForImageClassification.from_pretrained(repository)
    run = saved(network, transformers.AutoImageProcessor.from_pretrained(repository), ("logits",), folder)
    # The published files are older than those that the library writes today, and leave more unsaid.
    published = transformers.utils.cached_file(repository, "preprocessor_config.json")
    (folder / "preprocessor_config.json").write_text(Path(str(published)).read_text())

    def check(photo: Image.Image, result: Json, _: Path) -> None:
        check_classes(run(photo).logits, result)
        assert all(own["label"] == network.config.id2label[own["index"]] for own in result["classes"]), result

    return check


def timm_classifier(folder: Path) -> Check:
    network = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    (folder / "config.json").write_text(json.dumps({"pretrained_cfg": network.pretrained_cfg}))
    export(network, torch.zeros(1, 3, 224, 224), ("logits",), folder)
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    return lambda photo, result, _: check_classes(network(prepare(photo)[None]), result)


def detector(folder: Path) -> Check:
    network = transformers.AutoModelForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    processor = transformers.AutoImageProcessor.from_pretrained("facebook/detr-resnet-50", size=DETR_SIZE)
    run = saved(network, processor, ("logits", "pred_boxes"), folder)

    def check(photo: Image.Image, result: Json, _: Path) -> None:
        (found,) = processor.post_process_object_detection(run(photo), 0.5, [photo.size[::-1]])
        rows = zip(found["labels"].tolist(), found["scores"].tolist(), found["boxes"].tolist(), strict=True)
        expected = [{"label": network.config.id2label[index], "score": score, "box": box} for index, score, box in rows]
        assert match_boxes(result, expected, 0.5, 0.1), result

    return check


def segmenter(folder: Path) -> Check:
    network = transformers.SegformerForSemanticSegmentation(transformers.SegformerConfig(num_labels=5))
    processor = transformers.SegformerImageProcessor(size={"height": 128, "width": 160})
    run = saved(network, processor, ("logits",), folder)

    def check(photo: Image.Image, _: Json, mask: Path) -> None:
        expected = processor.post_process_semantic_segmentation(run(photo), [photo.size[::-1]])[0].numpy()
        share = (np.load(mask) == expected).mean()
        assert share > 0.9 and len(np.unique(expected)) > 1, share

    return check


def depth_model(folder: Path) -> Check:
    shape = {"hidden_size": 48, "num_hidden_layers": 4, "num_attention_heads": 2, "image_size": 140}
    backbone = transformers.Dinov2Config(**shape, out_indices=[1, 2, 3, 4], reshape_hidden_states=False)
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone, reassemble_hidden_size=48, initializer_range=0.1
    )
    config.architectures = ["DepthAnythingForDepthEstimation"]
    network = transformers.DepthAnythingForDepthEstimation(config)
    # Otherwise its last ReLU may cut off everything.
    network.head.conv3.weight.data.abs_()
    processor = transformers.DPTImageProcessor(size={"height": 140, "width": 140}, ensure_multiple_of=14)
    run = saved(network, processor, ("predicted_depth",), folder)

    def check(photo: Image.Image, result: Json, mask: Path) -> None:
        (expected,) = processor.post_process_depth_estimation(run(photo), [photo.size[::-1]])
        correlation = np.corrcoef(np.load(mask).ravel(), expected["predicted_depth"].numpy().ravel())[0, 1]
        assert result["mask"]["kind"] == "depth" and correlation > 0.95, correlation

    return check


class Statistics(torch.nn.Module):
    """Its logits show the range, the crop and the sharpness of the picture that it is given."""

    def forward(self, pixels: Any) -> Any:
        edges = (pixels[..., 1:] - pixels[..., :-1]).abs()
        return torch.cat([part.mean((2, 3)) for part in (pixels, pixels[..., :64, :64], 5 * edges)], 1)


def image_processor(name: str, folder: Path) -> Check:
    processor = getattr(transformers, f"{name}ImageProcessorPil")()
    processor.save_pretrained(folder)
    (folder / "config.json").write_text(json.dumps({"architectures": ["StatisticsForImageClassification"]}))
    export(Statistics(), torch.zeros(1, 3, 96, 96), ("logits",), folder)

    def check(photo: Image.Image, result: Json, _: Path) -> None:
        expected = Statistics()(processor(photo, return_tensors="pt").pixel_values.float())[0].log_softmax(0)
        errors = [abs(np.log(own["score"]) - float(expected[own["index"]])) for own in result["classes"]]
        assert max(errors) < 0.05, (name, errors)

    return check


# With the library's defaults. Those of MobileViT pad a picture, which no published model does.
PROCESSORS = """Beit Bit CLIP ConvNext DPT DeiT Detr EfficientNet GLPN Levit MobileNetV2 PoolFormer Pvt RTDetr Segformer
    Siglip ViT Yolos"""

MODELS: dict[str, Callable[[Path], Check]] = {
    **{name: partial(image_processor, name) for name in PROCESSORS.split()},
    "timm_resnet18": timm_classifier,
    "segformer": segmenter,
    "depth_anything": depth_model,
    "resnet50": lambda folder: classifier("microsoft/resnet-50", folder),
    "detr": detector,
    "vit": lambda folder: classifier("google/vit-base-patch16-224", folder),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", help="the built command")
    parser.add_argument("folder", type=Path, help="where the models' folders are kept")
    parser.add_argument("--models", nargs="*", default=list(MODELS))
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    cat, astronaut = (Image.open(PHOTOS / name).convert("RGB") for name in ("chelsea.png", "astronaut.jpg"))
    photos = {"compute": cat, "fragment": ImageOps.expand(ImageOps.mirror(astronaut), (0, 20, 0, 90))}
    with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
        picture, mask = Path(scratch, "picture.png"), Path(scratch, "mask.npy")
        for name in args.models:
            torch.manual_seed(0)
            (args.folder / name).mkdir(parents=True, exist_ok=True)
            check = MODELS[name](args.folder / name)
            flags = ["--save-mask", str(mask)] if name in ("segformer", "depth_anything") else []
            flags += ["--top", "9"] if name in PROCESSORS.split() else []
            for backend, photo in photos.items():
                photo.save(picture)
                (result,) = predict(args.binary, args.folder / name, picture, "--backend", backend, *flags)
                check(photo, result, mask)
            print(f"{name} agrees", flush=True)


if __name__ == "__main__":
    main()
