"""Convert PyTorch's layers, and a small member of many of timm's and torchvision's families, with litert-torch.

Each becomes NAME.tflite, with random weights, and NAME.npy, an input for it. compare_models takes such a folder.
A file that is there already is kept. What the converter or LiteRT itself refuses is listed, and left out.
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import litert_torch
import numpy as np
import timm
import torch
import torchvision
from torch import nn

from scripts.oracle import litert
from scripts.oracle.litert import Array
from scripts.oracle.torch_layers import Layer, Wrapper, layers

SIDE = 64
TIMM = """
    convnext_atto convnextv2_atto cspresnet50 dla34 edgenext_xx_small efficientvit_b0 fastvit_t8 focalnet_tiny_srf
    ghostnetv2_100 hgnetv2_b0 inception_next_atto lcnet_035 mambaout_femto mixnet_s mobilenetv4_conv_small
    mobileone_s0 mobilevit_xxs mobilevitv2_050 nf_regnet_b0 poolformer_s12 pvt_v2_b0 repghostnet_050 repvit_m0_9
    res2net50_48w_2s resnest14d resnetblur18 rexnet_100 skresnet18 starnet_s050 tf_efficientnet_lite0 tiny_vit_5m_224
    xcit_nano_12_p16_224 ecaresnet26t
"""
# These must be told the size of their input.
TIMM_SIZED = """
    cait_xxs24_224 coat_lite_tiny convit_tiny deit_tiny_distilled_patch16_224 efficientformerv2_s0
    eva02_tiny_patch14_224 gmlp_ti16_224 levit_128s maxvit_pico_rw_256 pit_ti_224 swin_tiny_patch4_window7_224
    swinv2_cr_tiny_224 visformer_tiny
"""
TORCHVISION = """
    densenet121 efficientnet_b0 googlenet mnasnet0_5 mobilenet_v2 mobilenet_v3_small regnet_y_400mf resnet18
    shufflenet_v2_x0_5 squeezenet1_1 swin_v2_t lraspp_mobilenet_v3_large deeplabv3_mobilenet_v3_large
"""
TORCHVISION_VIDEO = ["mc3_18", "r2plus1d_18"]


def settled(model: nn.Module, shape: tuple[int, ...]) -> Layer:
    """Fills in what training would: weights that start at zero, and statistics that keep the signal alive."""
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.abs().max() < 1e-3:
                parameter.uniform_(-0.2, 0.2)
        model.eval()
        for module in model.modules():
            if isinstance(module, nn.modules.batchnorm._BatchNorm):
                module.train().momentum = 1
        model(torch.randn(8, *shape[1:]))
    return Layer(model, shape)


def from_timm(name: str) -> Layer:
    side = 4 * 14 if "patch14" in name else SIDE
    sizes = {"img_size": side} if name in TIMM_SIZED.split() else {}
    return settled(timm.create_model(name, num_classes=10, **sizes), (1, 3, side, side))


def from_torchvision(name: str) -> Layer:
    settings = {"weights_backbone": None} if "_large" in name else {}
    model = torchvision.models.get_model(name, num_classes=10, **settings)
    return settled(model, (1, 3, 4, 32, 32) if name in TORCHVISION_VIDEO else (1, 3, SIDE, SIDE))


def makers() -> dict[str, Callable[[], Layer]]:
    found: dict[str, Callable[[], Layer]] = {}
    for name, layer in layers().items():
        found[name] = partial(Layer, layer.compute, layer.shape)
    for name in (TIMM + TIMM_SIZED).split():
        found[f"timm_{name}"] = partial(from_timm, name)
    for name in TORCHVISION.split() + TORCHVISION_VIDEO:
        found[f"torchvision_{name}"] = partial(from_torchvision, name)
    return found


def convert(layer: Layer) -> tuple[bytes, Array]:
    """A file, and an input for it."""
    module = layer.compute if isinstance(layer.compute, nn.Module) else Wrapper(layer.compute)
    x = torch.randn(layer.shape, generator=torch.Generator().manual_seed(1))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.tflite")
        litert_torch.convert(module.eval(), (x,)).export(str(path))
        return path.read_bytes(), x.numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="default: all")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    known = makers()
    for name in args.names or known:
        path = args.folder / f"{name}.tflite"
        if path.exists():
            continue
        torch.manual_seed(0)
        make = known[name]
        try:
            file, x = convert(make())
            litert.run(file, [x])
        except Exception as error:  # The converter has no error type of its own.
            print(f"left out {name}: {type(error).__name__}: {str(error).strip()[:200]!r}", flush=True)
            continue
        np.save(path.with_suffix(".npy"), x)
        path.write_bytes(file)
        print(f"converted {name}", flush=True)


if __name__ == "__main__":
    main()
