"""The cases that make_exported.py takes from PyTorch's two exporters."""

import math
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from make_exported import Cases, Export
from timm.models.vision_transformer import Block
from torch import Tensor, nn
from transformers.activations import NewGELUActivation
from transformers.models.convnext.modeling_convnext import ConvNextLayerNorm
from transformers.models.detr.modeling_detr import DetrEncoder
from transformers.models.dinov2.modeling_dinov2 import Dinov2Layer
from transformers.models.llama.modeling_llama import LlamaRMSNorm
from transformers.models.vit.modeling_vit import ViTLayer

import onnx

TOKENS, WIDTH, HEADS, HIDDEN = 13, 16, 2, 32
SEQUENCE, PICTURE = (1, TOKENS, WIDTH), (1, 12, 5, 7)
SIZES = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "num_hidden_layers": 1}

# name: whether it is the exporter built on torch.export, the opset
EXPORTERS = {"script14": (False, 14), "script17": (False, 17), "dynamo18": (True, 18), "dynamo23": (True, 23)}
DYNAMO = ("dynamo18", "dynamo23")


class Separate(nn.Module):
    """A pre-norm block with a projection each for queries, keys and values."""

    def __init__(self, sdpa: bool) -> None:
        super().__init__()
        self.sdpa = sdpa
        self.norm = nn.LayerNorm(WIDTH)
        self.query, self.key, self.value, self.out = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.mlp = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, WIDTH))

    def forward(self, x: Tensor) -> Tensor:
        batch, tokens, width = x.shape
        y = self.norm(x)
        q, k, v = (f(y).view(batch, tokens, HEADS, -1).transpose(1, 2) for f in (self.query, self.key, self.value))
        if self.sdpa:
            y = nn.functional.scaled_dot_product_attention(q, k, v)
        else:
            y = (q @ k.transpose(-2, -1) / math.sqrt(WIDTH // HEADS)).softmax(-1) @ v
        x = x + self.out(y.transpose(1, 2).reshape(batch, tokens, width))
        return x + self.mlp(x)


class Multihead(nn.Module):
    """A pre-norm block around nn.MultiheadAttention, which spells the softmax out when asked for its weights."""

    def __init__(self, sdpa: bool) -> None:
        super().__init__()
        self.sdpa = sdpa
        self.norm = nn.LayerNorm(WIDTH)
        self.attention = nn.MultiheadAttention(WIDTH, HEADS, batch_first=True)
        self.mlp = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, WIDTH))

    def forward(self, x: Tensor) -> Tensor:
        y = self.norm(x)
        x = x + self.attention(y, y, y, need_weights=not self.sdpa)[0]
        return x + self.mlp(x)


class Embedded(nn.Module):
    """One of transformers' stacks of layers, given embeddings and then the inputs that are named."""

    def __init__(self, stack: nn.Module, *names: str) -> None:
        super().__init__()
        self.stack, self.names = stack, names

    def forward(self, x: Tensor, *more: Tensor) -> Tensor:
        return self.stack(inputs_embeds=x, **dict(zip(self.names, more, strict=True))).last_hidden_state


class NoEmbeddings(nn.Module):
    def forward(self, inputs_embeds: Tensor, **_: Any) -> Tensor:
        return inputs_embeds


def attention(sdpa: bool) -> dict[str, str]:
    return {"attn_implementation": "sdpa" if sdpa else "eager"}


def packed(sdpa: bool) -> nn.Module:
    block = Block(WIDTH, HEADS, mlp_ratio=HIDDEN / WIDTH, qkv_bias=True)
    block.attn.fused_attn = sdpa
    # The older exporter would trace the block's optional arguments as tensors.
    return nn.Sequential(block)


def vit(sdpa: bool) -> nn.Module:
    return ViTLayer(transformers.ViTConfig(intermediate_size=HIDDEN, **SIZES, **attention(sdpa)))


def dinov2(sdpa: bool) -> nn.Module:
    return Dinov2Layer(transformers.Dinov2Config(mlp_ratio=HIDDEN // WIDTH, **SIZES, **attention(sdpa)))


def detr(sdpa: bool) -> nn.Module:
    sizes = {"d_model": WIDTH, "encoder_attention_heads": HEADS, "encoder_ffn_dim": HIDDEN, "encoder_layers": 1}
    encoder = DetrEncoder(transformers.DetrConfig(**sizes, **attention(sdpa)))
    return Embedded(encoder, "attention_mask", "spatial_position_embeddings")


def bert(sdpa: bool) -> nn.Module:
    config = transformers.BertConfig(intermediate_size=HIDDEN, **SIZES, **attention(sdpa))
    model = transformers.BertModel(config, add_pooling_layer=False)
    model.embeddings = NoEmbeddings()
    return Embedded(model, "attention_mask")


def llama(sdpa: bool, *names: str) -> nn.Module:
    config = transformers.LlamaConfig(intermediate_size=HIDDEN, use_cache=False, **SIZES, **attention(sdpa))
    model = transformers.LlamaModel(config)
    model.norm = nn.Identity()
    return Embedded(model, *names)


def sequence() -> Tensor:
    return torch.randn(SEQUENCE) * 1.5 + 0.5


def picture() -> Tensor:
    return torch.randn(PICTURE) * 1.5 + 0.5


def padding_mask() -> Tensor:
    return (torch.arange(TOKENS) < TOKENS - 3).long()[None]


@dataclass(frozen=True)
class Kind:
    """How to make a network and each of its inputs, and the exporters that can write it."""

    make: Callable[[], nn.Module]
    inputs: tuple[Callable[[], Tensor], ...] = (sequence,)
    exporters: tuple[str, ...] = tuple(EXPORTERS)


def blocks(sdpa: bool) -> dict[str, Kind]:
    return {
        "packed": Kind(partial(packed, sdpa)),
        "separate": Kind(partial(Separate, sdpa)),
        "multihead": Kind(partial(Multihead, sdpa)),
        "vit": Kind(partial(vit, sdpa)),
        "dinov2": Kind(partial(dinov2, sdpa)),
        "detr": Kind(partial(detr, sdpa), (sequence, padding_mask, sequence)),
        "bert": Kind(partial(bert, sdpa), (sequence, padding_mask)),
        # With no padding mask, Llama calls torch.diff, for which the older exporter has no spelling.
        "llama": Kind(partial(llama, sdpa), exporters=DYNAMO),
        "llama-padded": Kind(partial(llama, sdpa, "attention_mask"), (sequence, padding_mask)),
    }


def kinds() -> dict[str, Kind]:
    channels = PICTURE[1]
    return {
        **{f"block-{name}-eager": kind for name, kind in blocks(sdpa=False).items()},
        **{f"block-{name}-sdpa": kind for name, kind in blocks(sdpa=True).items()},
        "layer-norm": Kind(partial(nn.LayerNorm, WIDTH)),
        "layer-norm-channels": Kind(partial(ConvNextLayerNorm, channels, data_format="channels_first"), (picture,)),
        "instance-norm": Kind(partial(nn.InstanceNorm2d, channels, affine=True), (picture,)),
        "group-norm": Kind(partial(nn.GroupNorm, 2, channels), (picture,)),
        # The older exporter has no spelling for nn.RMSNorm.
        "rms-norm": Kind(partial(nn.RMSNorm, WIDTH, eps=1e-6), exporters=DYNAMO),
        "rms-norm-llama": Kind(partial(LlamaRMSNorm, WIDTH)),
        "gelu-erf": Kind(nn.GELU),
        "gelu-tanh": Kind(partial(nn.GELU, approximate="tanh")),
        "gelu-tanh-gpt2": Kind(NewGELUActivation),
    }


def export(kind: Kind, dynamo: bool, opset: int) -> Export:
    torch.manual_seed(0)
    network = kind.make().eval()
    # Fresh networks have gains of one, biases of zero, and weights so small that every token gets the same attention.
    for weights in network.parameters():
        if weights.ndim < 2:
            weights.data += 0.3 * torch.randn_like(weights)
        else:
            weights.data = torch.randn_like(weights) / math.sqrt(weights.shape[-1])
    inputs = tuple(make() for make in kind.inputs)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.onnx")
        torch.onnx.export(network, inputs, path, opset_version=opset, dynamo=dynamo, external_data=False, verbose=False)
        model = onnx.load(path)
    return Export(model, [x.numpy() for x in inputs], network(*inputs).detach().numpy())


def cases() -> Cases:
    return {
        f"{name}-{exporter}": partial(export, kind, *EXPORTERS[exporter])
        for name, kind in kinds().items()
        for exporter in kind.exporters
    }
