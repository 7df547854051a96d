"""The convolutional stages of MobileNetV4, with the weights that ImageNet gave them.

References
----------
Qin et al., "MobileNetV4: Universal Models for the Mobile Ecosystem", ECCV 2024.
Zhang, "Making Convolutional Networks Shift-Invariant Again", ICML 2019.
"""

from collections.abc import Callable
from functools import partial

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

NAME = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
REVISION = "331fb803779522b685cf942e15f914fb6741c1eb"
WIDTHS = 32, 32, 64, 96, 128  # At 1/2, 1/4, ... of the size
_N_BOTTLENECKS = 6  # In each of the last two stages

Weights = dict[str, Tensor]


class _Convolution(nn.Module):
    """A published convolution with its batch normalisation folded in.

    Each filter is kept at unit size, so that one learning rate changes all by the same share.
    """

    def __init__(self, published: Weights, layer: str, norm: str, stride: int, relu: bool) -> None:
        super().__init__()
        weight = published[f"{layer}.weight"]
        gain = published[f"{norm}.weight"] / (published[f"{norm}.running_var"] + 1e-5).sqrt()
        is_depthwise = weight.shape[1] == 1
        if is_depthwise and stride == 2:  # A low-pass filter, so that a shift changes less
            binomial = torch.tensor([1, 2, 1]) / 4
            weight = functional.conv2d(weight, binomial.outer(binomial)[None, None], padding=2)
        size = weight.square().mean(dim=(1, 2, 3), keepdim=True).sqrt() + 1e-12
        self.weight = nn.Parameter(weight / size)
        self.bias = nn.Parameter(
            published[f"{norm}.bias"] - gain * published[f"{norm}.running_mean"]
        )
        self.register_buffer("scale", size * gain[:, None, None, None])
        self.requires_grad_(not is_depthwise)  # Their gradients would double the time of a step.
        self.stride, self.relu = stride, relu
        self.padding, self.groups = weight.shape[2] // 2, len(weight) if is_depthwise else 1

    def forward(self, hidden: Tensor) -> Tensor:
        # On a CPU, the gradient of a strided depthwise convolution is many times slower.
        skip = self.stride if self.training and self.groups > 1 else 1
        weight, stride = self.weight * self.scale, self.stride // skip
        hidden = functional.conv2d(hidden, weight, self.bias, stride, self.padding, 1, self.groups)
        hidden = hidden[..., ::skip, ::skip] if skip > 1 else hidden
        return hidden.relu_() if self.relu else hidden


class _Bottleneck(nn.Sequential):
    """A universal inverted bottleneck, either of whose depthwise convolutions may be absent."""

    def __init__(self, published: Weights, name: str, stride: int) -> None:
        parts = {"dw_start": False, "pw_exp": True, "dw_mid": True, "pw_proj": False}
        super().__init__(
            *(
                _Convolution(
                    published,
                    f"{name}.{part}.conv",
                    f"{name}.{part}.bn",
                    stride if part == "dw_mid" else 1,
                    relu,
                )
                for part, relu in parts.items()
                if f"{name}.{part}.conv.weight" in published
            )
        )
        self.is_residual = stride == 1

    def forward(self, hidden: Tensor) -> Tensor:
        changed = super().forward(hidden)
        return hidden + changed if self.is_residual else changed


def stages() -> nn.ModuleList:
    """Five stages, each of which halves the size."""
    published = load_file(hf_hub_download(NAME, "model.safetensors", revision=REVISION))

    def plain(name: str, stride: int) -> nn.Module:
        return _Convolution(published, f"{name}.conv", f"{name}.bn1", stride, relu=True)

    def stage(number: int, block: Callable[[str, int], nn.Module], depth: int) -> nn.Module:
        return nn.Sequential(*(block(f"blocks.{number}.{n}", 1 if n else 2) for n in range(depth)))

    bottleneck = partial(_Bottleneck, published)
    return nn.ModuleList(
        [
            _Convolution(published, "conv_stem", "bn1", 2, relu=True),
            *(stage(number, plain, 2) for number in (0, 1)),
            *(stage(number, bottleneck, _N_BOTTLENECKS) for number in (2, 3)),
        ]
    )
