"""Export torchvision's detectors as its manual says, with seeded random weights.

Each goes to FOLDER/NAME.onnx, and the photo that it takes to FOLDER/NAME.npy.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torchvision.models import detection
from torchvision.models.resnet import Bottleneck

PHOTO = Path(__file__).resolve().parents[2] / "examples/photos/chelsea.png"
UNTRAINED: dict[str, Any] = {"weights": None, "weights_backbone": None, "num_classes": 5}
SIZES: dict[str, Any] = {"min_size": 320, "max_size": 480}
TWO_STAGES: dict[str, Any] = {"rpn_post_nms_top_n_test": 200, "box_detections_per_img": 12, **UNTRAINED, **SIZES}


def retinanet() -> Any:
    model = detection.retinanet_resnet50_fpn(score_thresh=0.05, detections_per_img=20, **UNTRAINED, **SIZES)
    # As it comes, every score is 0.01.
    for layer in model.head.modules():
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.normal_(layer.weight, std=0.025)
    return model


DETECTORS: dict[str, Callable[[], Any]] = {
    "ssdlite": lambda: detection.ssdlite320_mobilenet_v3_large(detections_per_img=20, **UNTRAINED),
    "faster_rcnn": lambda: detection.fasterrcnn_resnet50_fpn(**TWO_STAGES),
    "retinanet": retinanet,
    "mask_rcnn": lambda: detection.maskrcnn_resnet50_fpn(**TWO_STAGES),
}


def calibrate(model: Any, photo: torch.Tensor) -> None:
    """Give batch normalisation the photo's statistics. Without them the features vanish or explode, and scores tie."""
    for module in model.modules():
        # With branches as strong as its trunk, an untrained ResNet magnifies each rounding a thousand times.
        if isinstance(module, Bottleneck):
            torch.nn.init.constant_(module.bn3.weight, 0.2)
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
            module.train()
    with torch.no_grad():
        model([photo, photo.flip(1), photo.flip(2), 1 - photo])
    model.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    photo = torch.from_numpy(np.array(Image.open(PHOTO).convert("RGB"))).permute(2, 0, 1).contiguous() / 255
    for name, make in DETECTORS.items():
        torch.manual_seed(1)
        model = make().eval()
        calibrate(model, photo)
        torch.onnx.export(model, ([photo],), folder / f"{name}.onnx", opset_version=11, dynamo=False)
        np.save(folder / name, photo.numpy())


if __name__ == "__main__":
    main()
