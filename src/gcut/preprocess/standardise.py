"""Robust standardisation: pixels of any type and range as floats of about unit spread.

An inverse hyperbolic sine compresses what lies far out, so nothing is clipped: dim objects keep
their contrast beside bright ones, and a speck or a scale bar flattens nothing.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from gcut.preprocess.pca import TO_RGB, principal_axes
from gcut.types.arrays import Array, Bool, Float32, Float64, Int64
from gcut.types.image import Image
from gcut.types.model import Kind
from gcut.types.strips import row_strips

_N_SAMPLED = 12_000
_FLAT_REACH = 4  # A pixel that equals the next and the one so far on is padding, or saturated.
_LEAST_TEXTURED = 50
_TAIL = 0.005  # The share of the sample that is winsorised at each end
_LEAST_SPREAD = 3.0  # In median steps between neighbours, which keeps mere noise faint
_RESOLUTION = 256  # Steps in a unit. Rounding gives one result for every type of the same image.


class Sample(NamedTuple):
    """Valid pixels on a grid over an image.

    Attributes
    ----------
    values, beside : (n, bands) arrays
        Each pixel, and the next along its row.
    places : (n, axes) array
    is_flat : (n,) array
    """

    values: Float64
    beside: Float64
    places: Int64
    is_flat: Bool

    @classmethod
    def of(cls, image: Image, whole: Sequence[int] = (), origin: Sequence[int] = ()) -> Self:
        """A tile gives its `origin` in the `whole` image, so that all tiles share one grid."""
        valid, n_axes = image.valid, len(image.shape)
        size = math.prod(whole or image.shape) if whole or valid is None else int(valid.sum())
        long_sides = [side for side in whole or image.shape if side > 8] or [1]
        stride = math.ceil((size / _N_SAMPLED) ** (1 / len(long_sides))) // 2 * 2 + 1  # Odd, as
        starts = [-at % stride for at in origin or [0] * n_axes]  # patterns have even periods
        reaches = [0] * (n_axes - 2) + [min(_FLAT_REACH, (n - 1) // 4) for n in image.shape[-2:]]

        def shifted(array: Array, axis: int = 0, reach: int = 0) -> Array:
            shifts = np.eye(n_axes, dtype=int)[axis] * min(reach, reaches[axis])
            spans = zip(starts, shifts, image.shape, reaches, strict=True)
            return array[*(slice(at + s, n - r + s, stride) for at, s, n, r in spans)]

        def neighbours(axis: int, reach: int) -> Array:
            """A masked neighbour counts as an equal one."""
            others = shifted(image.pixels, axis, reach)
            if valid is not None:
                others = np.where(shifted(valid, axis, reach)[..., None], others, values)
            return np.moveaxis(others, -1, 0)

        values = shifted(image.pixels)
        own = np.ascontiguousarray(np.moveaxis(values, -1, 0))
        is_flat = np.zeros(own.shape[1:], bool)
        for axis in (axis for axis in (-2, -1) if reaches[axis]):
            is_flat |= ((neighbours(axis, 1) == own) & (neighbours(axis, _FLAT_REACH) == own)).all(
                0
            )
        used = np.ones(is_flat.shape, bool) if valid is None else shifted(valid)
        places = np.argwhere(used) * stride + starts + (origin or 0)
        pairs = (
            a.reshape(len(own), -1).compress(used.ravel(), 1) for a in (own, neighbours(-1, 1))
        )
        return cls(*(a.astype(np.float64).T for a in pairs), places, is_flat[used])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The samples of tiles as one, in raster order."""
        if len(parts) == 1:
            return parts[0]
        whole = cls(*map(np.concatenate, zip(*parts, strict=True)))
        return whole.taken(np.lexsort(whole.places.T[::-1]))

    def taken(self, rows: Array) -> Self:
        return type(self)(*(column[rows] for column in self))

    def textured(self) -> Self:
        """Without padding and other flat areas, unless they are nearly all there is."""
        rows = np.flatnonzero(~self.is_flat)
        return self.taken(rows) if _LEAST_TEXTURED <= len(rows) < len(self.is_flat) else self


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

        For objects they are overlaid in red, green and blue by turns, so that no band's objects
        are lost. Otherwise they are mixed by PCA. Neighbours share no noise, so their covariance
        is that of the scene alone.
        """
        if (n_bands := len(self.centres)) in (1, 3):
            return self
        if kind == "objects" or not len(sample.values):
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
        for band, (centre, spread) in enumerate(zip(*self[:2], strict=True)):
            has_table = pixels.dtype in (np.uint8, np.uint16) and planes[0].size > 1 << 16
            n_codes = 1 << 8 * pixels.itemsize if has_table else 0
            table = _compressed(np.arange(n_codes), centre, spread)
            for rows in row_strips(shape[0], planes[0, 0].size, most=1 << 16):
                strip = pixels[rows, ..., band]
                values = table.take(strip) if has_table else _compressed(strip, centre, spread)
                if self.mix is None:
                    planes[band, rows] = values
                else:
                    planes[:, rows] += np.multiply.outer(self.mix[band], values)
        return np.moveaxis(planes, 0, -1)


def _compressed(values: Array, centre: Array, spread: Array) -> Float32:
    with np.errstate(all="ignore"):  # Masked pixels may hold anything.
        scaled = np.arcsinh((values.astype(np.float64) - centre) / spread).clip(-8, 8)
    return np.asarray(np.rint(scaled * _RESOLUTION) / _RESOLUTION, np.float32)
