"""The edge network in PyTorch. `gcut.models.unet` runs the same layers without it."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from gcut.types.arrays import Array

WIDTHS = (16, 32, 48, 64, 64)  # Channels at 1/2, 1/4, ... 1/32 of the picture's size
EMBEDDING_WIDTH = 16
EMBEDDING_LEVEL = 2


def _layer(n_in: int, n_out: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(n_in, n_out, 3, stride, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(n_out), nn.ReLU(inplace=True))


class EdgeNetwork(nn.Module):
    """A small U-Net: logits of a boundary at each pixel, and an embedding of each 8 x 8 patch.

    With `n_features`, it also takes a vision model's features of each patch.
    """

    def __init__(self, n_features: int = 0) -> None:
        super().__init__()
        self.context = nn.Conv2d(n_features, WIDTHS[EMBEDDING_LEVEL], 1) if n_features else None
        inputs = (3, *WIDTHS[:-1])
        self.halve = nn.ModuleList(_layer(a, b, 2) for a, b in zip(inputs, WIDTHS, strict=True))
        self.encode = nn.ModuleList(_layer(width, width) for width in WIDTHS)
        outputs = (WIDTHS[0], *WIDTHS[:-1])
        self.decode = nn.ModuleList(_layer(a, b) for a, b in zip(WIDTHS, outputs, strict=True))
        self.edges = nn.Conv2d(WIDTHS[0], 4, 1)
        self.embedding = nn.Conv2d(outputs[EMBEDDING_LEVEL], EMBEDDING_WIDTH, 1)
        if self.context:  # Start from what the network already knows.
            nn.init.normal_(self.context.weight, std=0.003)
        nn.init.constant_(self.edges.bias, -2.5)

    def forward(self, normalised: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        maps, encoded = (normalised - 128) / 64, []
        for level, (halve, encode) in enumerate(zip(self.halve, self.encode, strict=True)):
            maps = halve(maps)
            if self.context and level == EMBEDDING_LEVEL:
                maps = maps + self.context(functional.dropout2d(features, 0.25, self.training))
            maps = encode(maps)
            encoded.append(maps)
        for level in reversed(range(len(WIDTHS))):
            if level < len(WIDTHS) - 1:
                height, width = encoded[level].shape[2:]
                doubled = functional.interpolate(maps, scale_factor=2)
                maps = encoded[level] + doubled[..., :height, :width]
            maps = self.decode[level](maps)
            if level == EMBEDDING_LEVEL:
                embedding = self.embedding(maps)
        edges = functional.pixel_shuffle(self.edges(maps), 2)
        return edges[:, 0, : normalised.shape[2], : normalised.shape[3]].float(), embedding.float()

    def export(self) -> dict[str, Array]:
        """Each layer as (rows, columns, inputs, outputs) weights and biases, in half precision."""
        convolutions = {"edges": self.edges, "embedding": self.embedding}
        if self.context:
            convolutions["context"] = self.context
        for group in ("halve", "encode", "decode"):
            for level, (convolution, norm, _) in enumerate(getattr(self.eval(), group)):
                convolutions[f"{group}{level}"] = fuse_conv_bn_eval(convolution, norm)
        arrays = {}
        with torch.no_grad():
            for name, convolution in convolutions.items():
                arrays[f"{name}.weights"] = convolution.weight.permute(2, 3, 1, 0).numpy()
                arrays[f"{name}.biases"] = convolution.bias.numpy()
        # Eight significant bits are all that the fitting used, and the rest would not compress.
        return {
            name: torch.tensor(array).bfloat16().half().numpy() for name, array in arrays.items()
        }
