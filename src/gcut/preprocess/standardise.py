"""Robust standardisation: pixels of any type and range as floats of about unit spread.

An inverse hyperbolic sine compresses what lies far out, so dim objects keep
their contrast beside bright ones, and a speck or a scale bar flattens nothing.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from gcut.preprocess.pca import TO_RGB, principal_axes
from gcut.preprocess.sample import Sample
from gcut.types.arrays import Array, Float32, Float64
from gcut.types.model import Kind
from gcut.types.strips import row_strips

_TAIL = 0.005  # The share of the sample that is winsorised at each end
_LEAST_SPREAD = 3.0  # In median steps between neighbours, which keeps mere noise faint
_MOST_OVERLAID = 12  # The noise of more bands would drown an object that lies in one.
_FARTHEST = 12  # About 80,000 deviations
_RESOLUTION = 256  # Steps in a unit. Rounding gives one result for every type of the same image.


class Standardiser(NamedTuple):
    """Each band's median and winsorised deviation, and how many bands are mixed into three."""

    centres: Float64
    spreads: Float64
    mix: Float32 | None = None  # (bands, 3)

    @classmethod
    def of(cls, sample: Sample, is_rgb: bool, ranges: Sequence[tuple[float, float]]) -> Self:
        """`ranges` are those of the whole image, for a sample that is all alike or empty."""
        sample, n_bands = sample.textured(), sample.values.shape[1]
        lows, highs = np.broadcast_to(np.transpose(ranges), (2, n_bands))
        values, steps = np.sort(sample.values.T), np.sort(np.abs(sample.beside - sample.values).T)
        if not values.size:
            values, steps = lows[:, None], np.zeros((n_bands, 1))
        tail, middle = int(_TAIL * values.shape[1]), values.shape[1] // 2
        gaps = values.clip(values[:, [tail]], values[:, [-1 - tail]]) - values[:, [middle]]
        unit = np.abs(gaps).max() or 1  # Squares of the pixels' own values might overflow.
        deviations = unit * np.sqrt(np.mean((gaps / unit) ** 2, axis=1))
        spreads = np.maximum(deviations, _LEAST_SPREAD * steps[:, middle])
        spreads = np.full(n_bands, spreads.max()) if is_rgb else spreads  # This keeps hues.
        spreads = np.where(spreads > 0, spreads, (highs - lows) / 4)
        return cls(values[:, middle], np.where(spreads > 0, spreads, 1))

    def mixed_for(self, kind: Kind, sample: Sample) -> Self:
        """The same, with a mix of its bands into three if they are neither one nor three.

        For objects a few are overlaid in red, green and blue by turns, so that no band's objects
        are lost. Otherwise they are mixed by PCA. Neighbours share no noise, so their covariance
        is that of the scene alone.
        """
        if (n_bands := len(self.centres)) in (1, 3):
            return self
        if (kind == "objects" and n_bands <= _MOST_OVERLAID) or not len(sample.values):
            mix = np.eye(3, dtype=np.float32)[np.arange(n_bands) % 3]
            return self._replace(mix=mix / np.sqrt(mix.sum(axis=0).clip(1)))
        own, beside = (_compressed(part, *self[:2]) for part in sample.textured()[:2])
        covariance = (own - own.mean(axis=0)).astype(float).T @ beside / len(own)
        axes = np.pad(principal_axes(covariance + covariance.T), [(0, 0), (0, 1)])[:, :3]
        gain = math.sqrt(3 / np.clip(axes[:, 0] @ covariance @ axes[:, 0], 1, n_bands))
        return self._replace(mix=(gain * axes @ TO_RGB).astype(np.float32))

    def apply(self, pixels: Array) -> Float32:
        """The standardised image of one or three bands, each of which is contiguous."""
        shape, n_bands = pixels.shape[:-1], pixels.shape[-1]
        planes = np.zeros((1 if n_bands == 1 else 3, *shape), np.float32)
        n_codes = 1 << 8 * pixels.itemsize
        has_table = pixels.dtype in (np.uint8, np.uint16) and planes[0].size > n_codes
        for band, (centre, spread) in enumerate(zip(*self[:2], strict=True)):
            table = _compressed(np.arange(n_codes), centre, spread) if has_table else None
            for rows in row_strips(shape[0], planes[0, 0].size, most=1 << 16):
                strip = pixels[rows, ..., band]
                values = _compressed(strip, centre, spread) if table is None else table.take(strip)
                if self.mix is None:
                    planes[band, rows] = values
                else:
                    planes[:, rows] += np.multiply.outer(self.mix[band], values)
        return np.moveaxis(planes, 0, -1)


def _compressed(values: Array, centre: Array, spread: Array) -> Float32:
    with np.errstate(all="ignore"):  # Masked pixels may hold anything.
        scaled = np.arcsinh((values.astype(np.float64) - centre) / spread).clip(
            -_FARTHEST, _FARTHEST
        )
    return np.asarray(np.rint(scaled * _RESOLUTION) / _RESOLUTION, np.float32)
