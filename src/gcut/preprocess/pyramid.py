"""The pyramid from an image's full size down to the size at which its regions are best seen."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import PIL.Image

from gcut.preprocess.pyramid_level import PyramidLevel
from gcut.runtime.threads import thread_map
from gcut.types.arrays import Array, UInt8

WORKING_AREA = 481 * 321  # Pixels in the photos that the photo model was fitted on
_WORKING_VOLUME = 4_000_000
_WORKING_WIDTH = 24  # Of a region whose width is known


class Downsampling(NamedTuple):
    """Halvings by block means, each with 2 for the axes that it halves, and then a last factor."""

    steps: list[tuple[int, ...]]
    rest: float = 1.0

    @classmethod
    def of(
        cls,
        shape: tuple[int, ...],
        n_valid: int,
        spacing: Sequence[float] | None,
        width: float | None,
    ) -> Self:
        """People see much the same regions in a photo of any size, so a large one is seen small.

        If the regions' `width` is known, it sets the size instead.
        """
        steps, size = halvings(shape, spacing), max(n_valid, math.prod(shape) // 8)
        if width:
            most = math.log2(max(shape))
            return cls(
                list(islice(steps, round(np.clip(math.log2(width / _WORKING_WIDTH), 0, most))))
            )
        if len(shape) == 2:
            octaves, rest = divmod(max(math.log2(size / WORKING_AREA) / 2, 0), 1)
            return cls(list(islice(steps, int(octaves))), 2**rest)
        taken, area = [], math.prod(sorted(shape)[1:]) * size / math.prod(shape)
        while size > _WORKING_VOLUME or area > 3 * WORKING_AREA:
            taken.append(next(steps))
            size, area = size // math.prod(taken[-1]), area / 4
        return cls(taken)

    def block(self, n_axes: int) -> tuple[int, ...]:
        """The pixels that the halvings make into one."""
        return tuple(math.prod(step[axis] for step in self.steps) for axis in range(n_axes))


def halvings(shape: tuple[int, ...], spacing: Sequence[float] | None) -> Iterator[tuple[int, ...]]:
    """For each further step, 2 for the axes to halve: in a volume, those with the finest pixels."""
    counts = np.array(shape)
    sizes = np.array(spacing if spacing and len(shape) == 3 else np.ones(len(shape)), float)
    while True:
        is_long = counts >= min(32, counts.max()) if len(shape) == 3 else counts > 0
        sides = 1 + (is_long & (sizes < 1.5 * sizes[is_long].min()))
        yield tuple(sides.tolist())
        counts, sizes = -(-counts // sides), sizes * sides


def resized(plane: Array, size: tuple[int, int], method: PIL.Image.Resampling) -> Array:
    """One band at a new (width, height)."""
    return np.asarray(PIL.Image.fromarray(plane).resize(size, method))


def downsampled(level: PyramidLevel, factor: float, workers: int) -> PyramidLevel:
    """A picture smoothed and downsampled by any factor."""
    height, width = (max(round(side / factor), 1) for side in level.shape)
    size = width, height
    method = PIL.Image.Resampling.HAMMING  # Sharp, but with no negative lobes to make halos
    bands = list(np.moveaxis(level.colours, -1, 0))
    if level.valid is None:
        return PyramidLevel(
            np.dstack(thread_map(lambda b: resized(b, size, method), bands, workers)), None
        )
    cover = resized(level.valid.astype(np.float32), size, method)

    def downsample_band(band: UInt8) -> UInt8:
        means = resized(band.astype(np.float32), size, method) / np.maximum(cover, 1e-12)
        return np.asarray(np.rint(means), np.uint8)

    return PyramidLevel(np.dstack(thread_map(downsample_band, bands, workers)), cover > 0)
