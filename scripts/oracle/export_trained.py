"""Download two trained transformers from Hugging Face, and export them to ONNX for compare_models.

A model that the folder already has is left as it is. The script needs scripts/ci/requirements-torch.txt.
"""

import argparse
import warnings
from dataclasses import dataclass
from pathlib import Path

import torch
import transformers
from torch import Tensor, nn


@dataclass(frozen=True)
class Source:
    """Where a model comes from, and what its export takes and gives."""

    repository: str
    loader: str
    height: int
    width: int
    outputs: tuple[str, ...]


# DETR's picture is far smaller than those it was trained on, because software drivers are slow.
MODELS = {
    "dinov2_small": Source("facebook/dinov2-small", "AutoModel", 224, 224, ("last_hidden_state", "pooler_output")),
    "detr_resnet50": Source(
        "facebook/detr-resnet-50", "AutoModelForObjectDetection", 256, 320, ("logits", "pred_boxes")
    ),
}


class Fields(nn.Module):
    """Some named outputs of a network that returns more."""

    def __init__(self, network: nn.Module, names: tuple[str, ...]) -> None:
        super().__init__()
        self.network, self.names = network, names

    def forward(self, pixel_values: Tensor) -> tuple[Tensor, ...]:
        outputs = self.network(pixel_values)
        return tuple(outputs[name] for name in self.names)


def export(source: Source, path: Path) -> None:
    loader = getattr(transformers, source.loader)
    network, report = loader.from_pretrained(source.repository, output_loading_info=True)
    # These would otherwise be random, and the check would not be of a trained model.
    if report["missing_keys"]:
        raise SystemExit(f"{source.repository} lacks the weights {sorted(report['missing_keys'])}")
    unfinished = path.with_suffix(".part")
    torch.onnx.export(
        Fields(network, source.outputs).eval(),
        torch.zeros(1, 3, source.height, source.width),
        unfinished,
        input_names=["pixel_values"],
        output_names=source.outputs,
        opset_version=17,
        dynamo=False,
    )
    unfinished.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the .onnx files go")
    folder = parser.parse_args().folder
    warnings.simplefilter("ignore")
    folder.mkdir(parents=True, exist_ok=True)
    for name, source in MODELS.items():
        path = folder / f"{name}.onnx"
        if not path.exists():
            export(source, path)


if __name__ == "__main__":
    main()
