"""Batches of random crops: turned, zoomed, and as another instrument might have taken them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from gcut.graph.offsets import beside_another
from gcut.training.examples import FIXED_POINT, Example
from gcut.types.arrays import Array, Float32

Random = np.random.Generator


class Batch(NamedTuple):
    """Crops, (n, 3, side, side), and the targets of `Example` for them, each (n, side, side)."""

    pixels: Tensor
    labels: Tensor
    boundary: Tensor
    distance: Tensor
    log_width: Tensor


class Augmentation(NamedTuple):
    """How crops are varied.

    Attributes
    ----------
    zooms : (least, greatest), optional
        By default each crop brings one of its objects to a width in `widths`.
    any_size : float
        The share of crops at a far wider range of zooms, from which a network learns sizes.
    strength : float
        Of the changes in gain, colour and noise, from 0 to 1.
    inversion : float
        The share of crops whose contrast is reversed, and whose bands are shuffled.
    """

    zooms: tuple[float, float] | None = None
    widths: tuple[float, float] = (6, 36)
    any_size: float = 0.0
    strength: float = 1.0
    inversion: float = 0.0

    def batches(
        self,
        pools: Sequence[Sequence[Example]],
        shares: Sequence[float],
        shapes: Sequence[tuple[int, int]],
        rng: Random,
    ) -> Iterator[Batch]:
        """Endless batches, of each (count, side) in turn, with each pool drawn at its share."""
        while True:
            for count, side in shapes:
                chosen = rng.choice(len(pools), count, p=np.divide(shares, sum(shares)))
                examples = [pools[at][int(rng.integers(len(pools[at])))] for at in chosen]
                crops = (self.crop(example, side, rng) for example in examples)
                pixels, targets = map(np.stack, zip(*crops, strict=True))
                labels, distance, log_width = np.moveaxis(targets, -1, 0)
                parts = labels, beside_another(labels.clip(0), 2), distance, log_width
                yield Batch(torch.from_numpy(pixels).permute(0, 3, 1, 2), *map(torch.tensor, parts))

    def crop(self, example: Example, side: int, rng: Random) -> tuple[Float32, Float32]:
        """(side, side, 3) pixels, and their targets."""
        shape = np.array(example.targets.shape[:2])
        centre, width = rng.random(2) * shape, 16.0
        if len(example.centres):
            chosen = rng.integers(len(example.centres))
            width = example.widths[chosen]
        widths = (0.7, 160) if rng.random() < self.any_size else self.widths
        zoom = np.exp(rng.uniform(*np.log(widths))) / width
        zoom = np.exp(rng.uniform(*np.log(self.zooms))) if self.zooms else min(zoom, 2.5)
        half = side / zoom / 2
        if len(example.centres) and rng.random() < 0.8:
            centre = example.centres[chosen] + rng.uniform(-0.8, 0.8, 2) * half
        margin = np.minimum(0.8 * half, shape / 2)
        centre = centre.clip(margin, shape - margin)

        angle, scales = rng.uniform(0, 2 * np.pi), np.exp(rng.normal(0, 0.08 * self.strength, 2))
        if rng.random() < 0.4:  # On a level's own grid, so as sharp as what a network is given
            angle, scales = rng.integers(4) * np.pi / 2, np.ones(2)
            zoom = 2.0 ** np.rint(np.log2(zoom))
            centre = np.rint(centre * min(zoom, 1)) / min(zoom, 1)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        turn *= scales * [1, rng.choice([-1, 1])] / zoom
        pixels, targets = _warped(example, centre, turn, zoom, side)
        targets[..., 1:] /= FIXED_POINT
        targets[..., 2] = targets[..., 2] + np.log2(zoom) if len(example.centres) else np.nan
        pixels = self._recoloured(np.sinh(pixels / FIXED_POINT), rng)
        if rng.random() < 0.15 * self.strength:
            _add_flat_area(pixels, targets, rng)
        return np.arcsinh(pixels), targets

    def _recoloured(self, pixels: Float32, rng: Random) -> Float32:
        def happens(share: float) -> bool:
            return rng.random() < share * self.strength

        n_bands = pixels.shape[-1]
        if happens(0.12):
            pixels = ndimage.gaussian_filter(pixels, rng.uniform(0.5, 1.2), axes=(0, 1))
        if happens(0.3):  # Like a gamma
            bend = np.float32(rng.normal(0, 0.3))
            pixels = pixels * np.exp(bend * np.tanh(pixels))
        if happens(0.2):
            pixels = pixels + rng.standard_normal(pixels.shape, np.float32) * rng.uniform(0, 0.3)
        mix = np.eye(3) + rng.normal(0, 0.12 * self.strength, (3, 3))
        if n_bands == 1:
            mix = rng.uniform(0, 1.3, (1, 3)) ** 2 + np.eye(3)[rng.integers(3)] / 2
            mix = mix if happens(0.12) else np.ones((1, 3))
        elif happens(0.2):
            mix = np.tile(rng.dirichlet([5] * 3)[:, None], 3)
        if rng.random() < self.inversion / n_bands:
            mix = -mix
        if rng.random() < self.inversion / n_bands:
            mix = rng.permutation(mix, axis=1)
        gain, shift = rng.normal(0, (0.45, 0.35)) * self.strength
        if happens(0.15):  # As in a frame that is mostly bare, and so of little spread
            gain += rng.uniform(0.5, 2)
        return np.asarray(pixels @ (mix * np.exp(gain)).astype(np.float32) + np.float32(shift))


def _warped(
    example: Example, centre: Array, turn: Array, zoom: float, side: int
) -> tuple[Float32, Float32]:
    """Pixels by bilinear interpolation in the pyramid, and the nearest targets."""
    level = int(np.clip(0.3 - np.log2(zoom), 0, len(example.pyramid) - 1))
    source = example.pyramid[level]
    steps = np.arange(side, dtype=np.float32) - (side - 1) / 2
    nearest, starts, shares = [], [], []
    for axis, size in enumerate(example.targets.shape[:2]):
        down, across = turn[axis].tolist()
        places = (float(centre[axis]) + down * steps)[:, None] + across * steps
        if not len(example.centres):  # Mirrored again and again, a vignette looks like objects.
            places = places.clip(0, size)
        places = size - np.abs(places - 2 * size * np.floor(places / (2 * size)) - size)  # Mirrored
        nearest.append(places.astype(np.int32).clip(max=size - 1))
        places = (places / 2**level - 0.5).clip(0, max(source.shape[axis] - 1.001, 0))
        starts.append(places.astype(np.int32))
        shares.append((places - np.floor(places))[..., None])
    flat, width = source.reshape(-1, source.shape[2]), source.shape[1]
    corners = starts[0] * width + starts[1]
    a, b, c, d = (flat.take(corners + jump, 0, mode="clip") for jump in (0, 1, width, width + 1))
    above, below = a + (b - a) * shares[1], c + (d - c) * shares[1]
    targets = example.targets.reshape(-1, 3).take(
        nearest[0] * example.targets.shape[1] + nearest[1], 0
    )
    return above + (below - above) * shares[0], targets.astype(np.float32)


def _add_flat_area(pixels: Float32, targets: Float32, rng: Random) -> None:
    """Padding, a frame, a bar or a hot spot, which is background however far out its value lies."""
    side = len(pixels)
    y, x = rng.integers(side - 8, size=2)
    depth = int(np.exp(rng.uniform(0, np.log(side / 2))))
    areas: list[Any] = (
        [np.s_[:depth]],
        [np.s_[-depth:], np.s_[:, -depth:]],
        [np.s_[:depth], np.s_[:, :depth]],
        [np.s_[y : y + rng.integers(2, 9), x : x + rng.integers(30, 120)]],
        [np.s_[y : y + (spot := rng.integers(1, 5)), x : x + spot]],
    )[kind := rng.integers(5)]
    far = np.sinh(rng.uniform(2.5, 7)) * rng.choice([-1, 1])
    value = pixels.min() - rng.random() if kind < 3 and rng.random() < 0.5 else far
    for area in areas:
        pixels[area] = value
        if kind < 4:
            targets[area][..., :2] = 0
