"""Batches of random crops for fitting an edge network."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from gcut.types.arrays import Array, Float32, UInt8
from training.photo.samples import Sample, boundary_share, recoloured

N_POINTS = 192


class Source(NamedTuple):
    """A sample that is ready to be cropped."""

    sample: Sample
    boundaries: Float32
    is_photo: bool
    subject: Float32  # From 0 to 1, or -1 throughout if it is not known
    features: Tensor  # (channels, rows, columns) from a vision model, or no channels


class Batch(NamedTuple):
    """Crops, their boundaries, and how often people put each two points in one region."""

    normalised: Tensor  # (crops, 3, height, width)
    boundaries: Tensor  # (crops, height, width)
    subject: Tensor  # (crops, height / 8, width / 8)
    points: Tensor  # (crops, points, 2), as row and column
    together: Tensor  # (crops, points, points)
    features: Tensor  # (crops, channels, height / 8, width / 8)


def prepare(
    sample: Sample, is_photo: bool, describe: Callable[[UInt8], Float32] | None = None
) -> Source:
    boundaries = boundary_share(sample.truths)
    if is_photo:  # People's lines stray by a pixel or two.
        boundaries = (1.5 * ndimage.gaussian_filter(boundaries, 0.8)).clip(0, 1)
    features = torch.from_numpy(describe(sample.normalised)) if describe else torch.zeros(0, 1, 1)
    subject = np.full_like(boundaries, -1) if sample.subject is None else sample.subject
    return Source(sample, boundaries, is_photo, subject, features)


def draw_batch(
    photos: list[list[Source]],
    scenes: list[Source],
    n_photos: int,
    n_scenes: int,
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> Batch:
    """Crops of so many photos and scenes. Each item of `photos` holds one photo's copies."""
    pools = [photos[index] for index in rng.integers(len(photos), size=n_photos)]
    sources = [pool[rng.integers(len(pool))] for pool in pools + [scenes] * n_scenes]
    crops = zip(*(_crop(source, shape, rng) for source in sources), strict=True)
    normalised, *others = (torch.from_numpy(np.stack(part)) for part in crops)
    return Batch(normalised.permute(0, 3, 1, 2), *others)


def _crop(source: Source, shape: tuple[int, int], rng: np.random.Generator) -> list[Array]:
    sample = source.sample
    size = np.array(sample.normalised.shape[:2])
    turn = _random_turn(source.is_photo, rng)
    half = (np.array(shape) - 1) / 2
    slack = np.maximum(size - 1 - 2 * np.abs(turn) @ half, 0)
    centre = (size - 1) / 2 + (rng.uniform(-0.6, 0.6, 2).clip(-0.5, 0.5)) * slack
    corner = np.rint(centre - turn @ half)  # Whole, so that a crop that is not turned stays sharp.

    scaled_turn, scaled_corner = 2 * turn / (size - 1)[:, None], 2 * corner / (size - 1) - 1
    rows, columns = (np.arange(side, dtype=np.float32) for side in shape)
    grid = np.empty((1, *shape, 2), np.float32)
    for axis in range(2):
        (down, across), start = scaled_turn[axis].tolist(), float(scaled_corner[axis])
        grid[0, ..., 1 - axis] = (start + down * rows)[:, None] + across * columns
    layers = np.empty((1, 5, *size), np.float32)
    layers[0, :3] = np.moveaxis(sample.normalised, -1, 0)
    layers[0, 3], layers[0, 4] = source.boundaries, source.subject
    warp = partial(functional.grid_sample, padding_mode="reflection")
    warped = warp(torch.from_numpy(layers), torch.from_numpy(grid), align_corners=True)[0].numpy()
    features = warp(source.features[None], torch.from_numpy(grid[:, ::8, ::8]), align_corners=False)
    normalised = np.ascontiguousarray(np.moveaxis(warped[:3], 0, -1))

    points = rng.integers(0, shape, (N_POINTS, 2))
    places = np.rint(corner + points @ turn.T).astype(int) % (2 * size - 2)
    places = size - 1 - np.abs(size - 1 - places)  # Reflected at the frame, like the pixels
    looks = sample.looks[:, places[:, 0], places[:, 1]]
    together = (looks[:, :, None] == looks[:, None]).mean(axis=0, dtype=np.float32)
    normalised = recoloured(normalised, rng) if source.is_photo else normalised
    subject = functional.avg_pool2d(torch.from_numpy(warped[4:]), 8, ceil_mode=True)[0].numpy()
    return [normalised, warped[3], subject, points, together, features[0].numpy()]


def _random_turn(is_photo: bool, rng: np.random.Generator) -> Array:
    """The matrix from a crop's pixels to its source's."""
    angle, scale = 0.0, np.ones(2)
    if not is_photo or rng.random() < 0.25:
        angle = rng.integers(4) * np.pi / 2
    if is_photo and rng.random() < 0.75:
        angle += rng.normal(0, 0.2)
        scale = np.exp(rng.uniform(-0.45, 0.4) + rng.normal(0, 0.08, 2))
    cosine, sine = np.cos(angle), np.sin(angle)
    return np.array([[cosine, -sine], [sine, cosine]]) * scale * [1, rng.choice([-1, 1])]
