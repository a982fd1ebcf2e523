"""PyTorch's layers and functions, one at a time. Each takes one float tensor."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torch.nn import functional


@dataclass(frozen=True)
class Layer:
    # A module, or a function of the input.
    compute: Callable[..., Any]
    shape: tuple[int, ...] = (1, 4, 9, 10)


class Wrapper(nn.Module):
    """Calls a function with the input, and then with the modules whose weights it needs."""

    def __init__(self, function: Callable[..., Any], *parts: nn.Module) -> None:
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, x: torch.Tensor) -> Any:
        return self.function(x, *self.parts)


LINE, VOLUME, TOKENS, MATRIX = (2, 4, 11), (1, 4, 5, 6, 7), (2, 5, 8), (6, 6)


def assigned(index: Any, new: Callable[[torch.Tensor], Any]) -> Callable[[torch.Tensor], torch.Tensor]:
    def assign(x: torch.Tensor) -> torch.Tensor:
        y = x.clone()
        y[index] = new(x)
        return y

    return assign


def each(*functions: Callable[..., Any]) -> Callable[[torch.Tensor], list[Any]]:
    return lambda x: [function(x) for function in functions]


def ranks(x: torch.Tensor, count: int) -> torch.Tensor:
    """Indices below `count` that depend on the data."""
    return (x.abs() * 97).to(torch.int32).remainder(count).long()


def pooling() -> dict[str, Layer]:
    return {
        "average_1d": Layer(nn.AvgPool1d(3, 2, 1), LINE),
        "average_2d_padded": Layer(nn.AvgPool2d(3, 2, 1)),
        "average_2d_without_padding": Layer(nn.AvgPool2d(3, 2, 1, count_include_pad=False)),
        "average_2d_ceil": Layer(nn.AvgPool2d(2, 2, ceil_mode=True)),
        "average_2d_divisor": Layer(nn.AvgPool2d(3, 1, 1, divisor_override=2)),
        "average_3d": Layer(nn.AvgPool3d(2, 2, 1), VOLUME),
        "max_1d": Layer(nn.MaxPool1d(3, 2, 1), LINE),
        "max_2d_ceil": Layer(nn.MaxPool2d(3, 2, ceil_mode=True)),
        "max_2d_dilated": Layer(nn.MaxPool2d(3, 1, 1, dilation=2)),
        "max_2d_indices": Layer(nn.MaxPool2d(2, return_indices=True)),
        "max_3d": Layer(nn.MaxPool3d(3, 2, 1), VOLUME),
        "max_unpool": Layer(lambda x: functional.max_unpool2d(*functional.max_pool2d(x, 2, return_indices=True), 2)),
        "lp_pool": Layer(nn.LPPool2d(2, 3, 2)),
        "adaptive_average_1d": Layer(nn.AdaptiveAvgPool1d(4), LINE),
        "adaptive_average_2d": Layer(nn.AdaptiveAvgPool2d((4, 3))),
        "adaptive_average_3d": Layer(nn.AdaptiveAvgPool3d(2), VOLUME),
        "adaptive_max_2d": Layer(nn.AdaptiveMaxPool2d((3, 5))),
    }


def convolutions() -> dict[str, Layer]:
    return {
        "conv_1d": Layer(nn.Conv1d(4, 6, 3, 2, 2, dilation=2), LINE),
        "conv_2d_groups": Layer(nn.Conv2d(4, 6, 3, 2, 1, groups=2)),
        "conv_2d_circular": Layer(nn.Conv2d(4, 6, 3, padding=1, padding_mode="circular")),
        "conv_2d_reflect": Layer(nn.Conv2d(4, 8, 3, padding=2, padding_mode="reflect", groups=4)),
        "conv_3d": Layer(nn.Conv3d(4, 6, 3, (1, 2, 2), 1), VOLUME),
        "conv_3d_depthwise": Layer(nn.Conv3d(4, 4, 3, padding=1, groups=4), VOLUME),
        "transposed_1d": Layer(nn.ConvTranspose1d(4, 3, 4, 2, 1), LINE),
        "transposed_2d": Layer(nn.ConvTranspose2d(4, 3, 4, 2, 1)),
        "transposed_2d_output_padding": Layer(nn.ConvTranspose2d(4, 3, 3, 2, 1, output_padding=1)),
        "transposed_2d_groups": Layer(nn.ConvTranspose2d(4, 4, 4, 2, 1, groups=4)),
        "transposed_2d_dilated": Layer(nn.ConvTranspose2d(4, 3, 3, 2, dilation=2)),
        "transposed_3d": Layer(nn.ConvTranspose3d(4, 3, 2, 2), VOLUME),
        "unfold": Layer(nn.Unfold(3, padding=1, stride=2)),
        "fold": Layer(nn.Fold((4, 5), 2), (1, 8, 12)),
        "pixel_shuffle": Layer(each(nn.PixelShuffle(2), nn.PixelUnshuffle(2), nn.ChannelShuffle(2)), (1, 4, 6, 8)),
    }


def resampling() -> dict[str, Layer]:
    def resized(mode: str, **settings: Any) -> Callable[[torch.Tensor], list[Any]]:
        return each(*(nn.Upsample(scale_factor=scale, mode=mode, **settings) for scale in (2, 0.6)))

    def sampled(**settings: Any) -> Layer:
        return Layer(lambda x: functional.grid_sample(x, x[:, :2].permute(0, 2, 3, 1) / 2, **settings))

    return {
        "nearest": Layer(resized("nearest")),
        "nearest_exact": Layer(resized("nearest-exact")),
        "linear": Layer(resized("linear"), LINE),
        "bilinear": Layer(resized("bilinear")),
        "bilinear_corners": Layer(resized("bilinear", align_corners=True)),
        "bilinear_antialias": Layer(lambda x: functional.interpolate(x, (4, 5), mode="bilinear", antialias=True)),
        "bicubic": Layer(resized("bicubic")),
        "trilinear": Layer(resized("trilinear"), VOLUME),
        "grid_sample": sampled(align_corners=False),
        "grid_sample_nearest": sampled(mode="nearest", padding_mode="border", align_corners=True),
        "affine_grid": Layer(lambda x: functional.affine_grid(x, [2, 1, 4, 5], align_corners=False), (2, 2, 3)),
        "paddings": Layer(each(nn.ReflectionPad2d(2), nn.ReplicationPad2d(3), nn.ConstantPad2d((1, -2, 0, 3), 0.5))),
        "paddings_3d": Layer(each(nn.ReflectionPad3d(2), nn.ReplicationPad3d(1), nn.CircularPad3d(1)), VOLUME),
    }


def sequences() -> dict[str, Layer]:
    def attend(**settings: Any) -> Layer:
        return Layer(lambda x: functional.scaled_dot_product_attention(x, x.flip(2), x * 2, **settings))

    return {
        "lstm": Layer(nn.LSTM(8, 6, 2, batch_first=True, bidirectional=True), TOKENS),
        "gru": Layer(nn.GRU(8, 6), TOKENS),
        "rnn": Layer(nn.RNN(8, 6, nonlinearity="relu"), TOKENS),
        "attention": attend(),
        "attention_causal": attend(is_causal=True),
        "encoder": Layer(nn.TransformerEncoderLayer(8, 2, 16, activation="gelu", batch_first=True), TOKENS),
        "decoder": Layer(Wrapper(lambda x, layer: layer(x, x * 2), nn.TransformerDecoderLayer(8, 2, 16)), TOKENS),
        "embedding": Layer(Wrapper(lambda x, table: table(ranks(x, 7)), nn.Embedding(7, 5)), MATRIX),
        "bilinear_layer": Layer(Wrapper(lambda x, layer: layer(x, x), nn.Bilinear(8, 8, 3)), TOKENS),
        "condition": Layer(lambda x: torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,))),
        "real_fourier": Layer(lambda x: torch.fft.rfft(x).abs(), (3, 16)),
        "real_fourier_2d": Layer(lambda x: torch.view_as_real(torch.fft.rfft2(x)), (2, 8, 8)),
    }


def elementwise() -> dict[str, Layer]:
    activations = [nn.ELU(0.7), nn.CELU(), nn.SELU(), nn.GELU("tanh"), nn.SiLU(), nn.Mish(), nn.Softplus(2)]
    pieces = [nn.Hardsigmoid(), nn.Hardswish(), nn.Hardtanh(-0.3, 2), nn.Hardshrink(), nn.Softshrink(), nn.GLU(1)]
    others = [nn.LogSigmoid(), nn.Softsign(), nn.Tanhshrink(), nn.Threshold(0.2, 3), nn.Softmin(1), nn.LogSoftmax(2)]
    return {
        "smooth_activations": Layer(each(*activations)),
        "piecewise_activations": Layer(each(*pieces)),
        "other_activations": Layer(each(*others)),
        "prelu": Layer(nn.PReLU(4)),
        "angles": Layer(each(torch.atan, lambda x: (x / 9).tan(), lambda x: (x / 9).asin(), lambda x: (x / 9).acos())),
        "hyperbolic": Layer(each(torch.sinh, torch.cosh, torch.asinh, lambda x: (x / 9).atanh())),
        "logarithms": Layer(each(torch.expm1, torch.erf, lambda x: x.abs().log1p() + x.abs().log10())),
        "roundings": Layer(each(torch.round, torch.trunc, torch.frac, torch.sign, lambda x: x.fmod(0.7) + x % 0.4)),
        "finite": Layer(each(lambda x: x.log().nan_to_num(1.0), lambda x: x.log().isnan(), torch.isinf)),
        "integers": Layer(lambda x: [ranks(x, 50) // 7, ranks(x, 50) ^ 12, ranks(x, 9) * 1000]),
        "truths": Layer(lambda x: [(x > 0) ^ (x < 1), (x > 0).any(1), (x > -2).all(2)]),
        "half_precision": Layer(lambda x: x.half().float()),
        "group_norm": Layer(nn.GroupNorm(2, 4)),
        "instance_norm": Layer(nn.InstanceNorm2d(4, affine=True)),
        "layer_norm": Layer(nn.LayerNorm([9, 10])),
        "rms_norm": Layer(nn.RMSNorm(10)),
        "local_response": Layer(nn.LocalResponseNorm(3)),
    }


def reductions() -> dict[str, Layer]:
    return {
        "moments": Layer(each(lambda x: x.var(1), lambda x: x.std((2, 3)), lambda x: x.logsumexp(2))),
        "norms": Layer(each(functional.normalize, lambda x: x.norm(1, 2), lambda x: x.norm(3, 1), lambda x: x.prod(1))),
        "extremes": Layer(lambda x: [*x.max(1), *x.min(3), x.argmax(), x.amin((1, 2))]),
        "running_sum": Layer(lambda x: x.cumsum(2)),
        "running_product": Layer(lambda x: x.cumprod(1)),
        "running_maximum": Layer(lambda x: x.cummax(3)[0]),
        "sort": Layer(lambda x: [*x.sort(2)]),
        "top_k": Layer(lambda x: [*x.topk(3), *x.topk(2, 1, largest=False)]),
        "median": Layer(lambda x: x.median(2)[0]),
        "distances": Layer(lambda x: [torch.cdist(x, x * 2), functional.cosine_similarity(x, x + 1)], TOKENS),
        "einsum": Layer(lambda x: torch.einsum("bchw,bdhv->bcdwv", x, x)),
        "bucketize": Layer(lambda x: torch.bucketize(x, torch.tensor([-1.0, 0, 0.5]))),
    }


def indexing() -> dict[str, Layer]:
    rows = torch.tensor([3, 0, 2])
    return {
        "strided_assignment": Layer(assigned((..., slice(None, None, 2)), lambda x: x[..., 1::2] * 2)),
        "window_assignment": Layer(assigned((0, slice(1, 3), slice(2, 7)), lambda x: 1.5)),
        "index_assignment": Layer(assigned((slice(None), rows), lambda x: x[:, :3] * 2)),
        "masked_fill": Layer(lambda x: x.masked_fill(x > 0.3, -2.0)),
        "scatter": Layer(lambda x: torch.zeros_like(x).scatter(1, x.argmax(1, keepdim=True), 1.0)),
        "scatter_add": Layer(lambda x: x.scatter_add(2, ranks(x, 9), x)),
        "scatter_maximum": Layer(lambda x: x.scatter_reduce(3, ranks(x, 10), x * 2, "amax")),
        "index_add": Layer(lambda x: x.index_add(1, ranks(x[0, 0, 0, :4], 4), x)),
        "index_put": Layer(lambda x: x.index_put((ranks(x[0], 6), ranks(x[1], 6)), x[2], accumulate=True), MATRIX),
        "gather": Layer(lambda x: x.gather(2, ranks(x, 9))),
        "index_select": Layer(lambda x: x.index_select(3, ranks(x[0, 0, 0, :4], 10))),
        "two_indices": Layer(lambda x: x[:, ranks(x[0, 0, 0], 4), :, ranks(x[0, 0, 1], 10)]),
        "one_hot": Layer(lambda x: functional.one_hot(ranks(x, 5), 5), MATRIX),
        "rearrangements": Layer(each(lambda x: x.roll((2, -3), (2, 3)), lambda x: x.rot90(1, (2, 3)), torch.tril)),
        "repeats": Layer(each(lambda x: x.repeat(2, 1, 1, 2), lambda x: x.repeat_interleave(3, 1))),
        "diagonals": Layer(each(torch.diagonal, torch.diag_embed, torch.trace), MATRIX),
        "sliding_windows": Layer(lambda x: x.unfold(3, 4, 2)),
        "as_strided": Layer(lambda x: x.as_strided((3, 4), (5, 2), 1), MATRIX),
    }


def layers() -> dict[str, Layer]:
    torch.manual_seed(0)
    return pooling() | convolutions() | resampling() | sequences() | elementwise() | reductions() | indexing()
