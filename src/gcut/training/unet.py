"""The one definition of gcut's networks, from which they are exported to ONNX."""

from collections.abc import Mapping, Sequence
from typing import Any

from torch import Tensor, nn
from torch.nn import functional

PATCH_LEVEL = 2  # The level whose pixels are patches of 8 x 8


def convolution(n_in: int, n_out: int, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(n_in, n_out, 3, stride, padding=1, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(n_out), nn.ReLU(inplace=True))


class UNet(nn.Module):
    """A U-Net that starts with a stride of two, and adds its skip connections.

    Parameters
    ----------
    widths, depths : sequence of int
        The channels, and the convolutions after the strided one, at 1/2, 1/4, ... of the size.
    maps : sequence of str
        The names of the logits that it gives for each pixel.
    patches : mapping
        The name and length of each vector that it gives for each patch.
    n_features : int
        The length of a vision model's features of each patch, if it takes any.

    References
    ----------
    Ronneberger, Fischer and Brox, "U-Net: Convolutional Networks for Biomedical Image
    Segmentation", MICCAI 2015.
    """

    def __init__(
        self,
        widths: Sequence[int],
        depths: Sequence[int],
        maps: Sequence[str],
        patches: Mapping[str, int],
        n_features: int = 0,
    ) -> None:
        super().__init__()
        self.architecture: dict[str, Any] = {
            "widths": list(widths),
            "depths": list(depths),
            "maps": list(maps),
            "patches": dict(patches),
            "n_features": n_features,
        }
        self.context = nn.Conv2d(n_features, widths[PATCH_LEVEL], 1) if n_features else None
        self.halve = nn.ModuleList(
            convolution(a, b, 2) for a, b in zip((3, *widths), widths, strict=False)
        )
        self.encode = nn.ModuleList(
            nn.Sequential(*(convolution(width, width) for _ in range(depth)))
            for width, depth in zip(widths, depths, strict=True)
        )
        self.decode = nn.ModuleList(
            convolution(a, b) for a, b in zip(widths, (widths[0], *widths), strict=False)
        )
        self.maps = nn.Conv2d(widths[0], 4 * len(maps), 1)
        self.patches = nn.Conv2d(widths[PATCH_LEVEL - 1], sum(patches.values()), 1)
        if self.context:  # Start from what the network already knows.
            nn.init.normal_(self.context.weight, std=0.003)
        nn.init.constant_(self.maps.get_parameter("bias"), -2.0)

    def forward(self, pixels: Tensor, features: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The maps, with each 2 x 2 square of pixels as four channels, and the patches' vectors."""
        hidden, skips = pixels, []
        for level, (halve, encode) in enumerate(zip(self.halve, self.encode, strict=True)):
            hidden = halve(hidden)
            if self.context and features is not None and level == PATCH_LEVEL:
                hidden = hidden + self.context(functional.dropout2d(features, 0.25, self.training))
            skips.append(hidden := encode(hidden))
        for level, skip in reversed(list(enumerate(skips))):
            if skip is not hidden:
                doubled = functional.interpolate(hidden, scale_factor=2)
                hidden = skip + doubled[..., : skip.shape[2], : skip.shape[3]]
            hidden = self.decode[level](hidden)
            if level == PATCH_LEVEL:
                patches = self.patches(hidden)
        return self.maps(hidden), patches

    def outputs(self, pixels: Tensor, features: Tensor | None = None) -> dict[str, Tensor]:
        """Each map, (n, height, width), and each field of vectors, by name."""
        squares, patches = self(pixels, features)
        maps = functional.pixel_shuffle(squares, 2)[..., : pixels.shape[2], : pixels.shape[3]]
        lengths = self.architecture["patches"]
        parts = (*maps.float().unbind(1), *patches.float().split(list(lengths.values()), 1))
        return dict(zip((*self.architecture["maps"], *lengths), parts, strict=True))
