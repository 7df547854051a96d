"""The photo network, and fitting it to the boundaries and regions that several people drew."""

import logging
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gcut.training.descent import descend, has_bfloat16
from gcut.training.losses import embedding_loss
from gcut.training.unet import UNet, convolution
from training import mobilenet
from training.photo.crops import Batch, Source, draw_batch

_WIDTHS = 16, 48, 64, 64  # Of the decoder, at 1/4, 1/8, ... of the view
_FINE_WIDTH = 16
_ZOOM = 60  # The encoder's view, in percent of the picture's sides
_CROP_SHAPES = (321, 321), (268, 371), (347, 254)
_PHOTOS_PER_STEP, _SCENES_PER_STEP = 4, 2
_RATE = 3e-3
_BOTH_WAYS_FROM = 0.85  # A share of the steps. Before it one view is enough, at half the cost.
_entropy = functional.binary_cross_entropy_with_logits


class PhotoNetwork(nn.Module):
    """Two U-Nets in one: MobileNetV4 tells what is where, and a shallow one places boundaries.

    Two hundred photos are too few to learn what things are, so the encoder is pretrained. It sees
    a smaller view, both ways round, and the mean of the two does not depend on the way.
    """

    outputs = UNet.outputs

    def __init__(self) -> None:
        super().__init__()
        patches = {"embedding": 16, "subject": 1}
        self.architecture = {"maps": ["boundary"], "patches": patches, "n_features": 0}
        self.sees_both_ways = True
        self.encode = mobilenet.stages()
        self.lateral = nn.ModuleList(map(_pointwise, mobilenet.WIDTHS[1:], _WIDTHS))
        self.decode = nn.ModuleList(map(convolution, _WIDTHS, (_FINE_WIDTH, *_WIDTHS)))
        width = _WIDTHS[1]
        self.patches = nn.Sequential(
            _pointwise(width, width), nn.ReLU(), nn.Conv2d(width, sum(patches.values()), 1)
        )
        self.halve = nn.ModuleList(convolution(n, _FINE_WIDTH, 2) for n in (3, _FINE_WIDTH))
        self.refine = nn.ModuleList(convolution(_FINE_WIDTH, _FINE_WIDTH) for _ in self.halve)
        self.maps = nn.Conv2d(_FINE_WIDTH, 4, 1)
        nn.init.constant_(self.maps.bias, -2.0)

    def forward(self, pixels: Tensor, features: Tensor | None = None) -> tuple[Tensor, Tensor]:
        shape = pixels.shape[2:]
        sides = [8 * _n_cells(side * _ZOOM // 100, 8) for side in shape]
        # Each pixel is the mean of four samples, against aliasing.
        view = _resized(_resized(pixels, [2 * side for side in sides]), sides)
        if self.sees_both_ways:
            both = self._understand(torch.cat([view, view.flip(3)]))
            meaning, patches = ((a + b.flip(3)) / 2 for a, b in (each.chunk(2) for each in both))
        else:
            meaning, patches = self._understand(view)
        # Whole squares of 4 x 4 spare the graph from cropping its largest arrays.
        below, right = (3 - (side + 3) % 4 for side in shape)
        half = self.halve[0](functional.pad(pixels, (0, right, 0, below)))
        quarter = self.halve[1](half)
        quarter = self.refine[1](quarter + _on_grid(meaning, shape, 4))
        maps = self.maps(self.refine[0](half + _doubled(quarter)))
        return maps[..., : (shape[0] + 1) // 2, : (shape[1] + 1) // 2], _on_grid(patches, shape, 8)

    def _understand(self, view: Tensor) -> tuple[Tensor, Tensor]:
        hidden, skips = self.encode[0](view), []
        for encode, lateral in zip(self.encode[1:], self.lateral, strict=True):
            skips.append(lateral(hidden := encode(hidden)))
        hidden = skips[-1]
        for level, skip in reversed(list(enumerate(skips))):
            if skip is not hidden:
                hidden = skip + _doubled(hidden)[..., : skip.shape[2], : skip.shape[3]]
            if level == 1:
                patches = self.patches(hidden)
            hidden = self.decode[level](hidden)
        return hidden, patches


def _resized(maps: Tensor, shape: Sequence[int]) -> Tensor:
    return functional.interpolate(maps, shape, mode="bilinear")


def _on_grid(maps: Tensor, shape: Sequence[int], step: int) -> Tensor:
    """Maps that span a picture, for each of its squares. The last ones may reach past it."""
    resized = _resized(maps, [_n_cells(side, step) for side in shape])
    rows, columns = ((side + step - 1) // step for side in shape)
    return functional.pad(resized, (0, 1, 0, 1), "replicate")[..., :rows, :columns]


def _n_cells(side: int, step: int) -> int:
    """The nearest count, but at least one. A trace would freeze a branch or a `max`."""
    return (abs(side - step) + side + 2 * step) // (2 * step)


def _doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2)


def _pointwise(n_in: int, n_out: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(n_in, n_out, 1, bias=False), nn.BatchNorm2d(n_out))


def fit_network(
    network: PhotoNetwork,
    photos: list[list[Source]],
    scenes: list[Source],
    n_steps: int,
    seed: int,
) -> None:
    """Fit in place, to the boundaries, the regions and the subject."""
    losses, rng = list[float](), np.random.default_rng(seed)

    def next_loss() -> Tensor:
        shape = _CROP_SHAPES[len(losses) % len(_CROP_SHAPES)]
        batch = draw_batch(photos, scenes, _PHOTOS_PER_STEP, _SCENES_PER_STEP, shape, rng)
        network.sees_both_ways = len(losses) + 1 >= _BOTH_WAYS_FROM * n_steps
        outputs, is_known = predict(network, batch), batch.subject >= 0
        subject = _entropy(outputs["subject"][:, 0], batch.subject.clamp(0), is_known)
        return region_loss(outputs, batch) + 0.3 * subject

    for loss in descend(network, next_loss, n_steps, _RATE):
        losses.append(loss)
        if len(losses) % 500 == 0:
            logging.info("step %d of %d: loss %.3f", len(losses), n_steps, np.mean(losses[-500:]))


def predict(network: UNet | PhotoNetwork, batch: Batch) -> dict[str, Tensor]:
    pixels = (batch.normalised / 64 - 2).contiguous(memory_format=torch.channels_last)
    with torch.autocast("cpu", torch.bfloat16, has_bfloat16("cpu")):
        return network.outputs(pixels, batch.features)


def region_loss(outputs: dict[str, Tensor], batch: Batch) -> Tensor:
    # Boundaries count twice, since they are so few.
    loss = 4 * _entropy(outputs["boundary"], batch.boundaries, pos_weight=torch.tensor(2.0))
    return loss + embedding_loss(outputs["embedding"], batch.points, batch.together, torch.ones(()))
