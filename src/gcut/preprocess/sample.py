"""A sample of an image's pixels, from which robust statistics are taken."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from gcut.types.arrays import Array, Bool, Float64, Int64
from gcut.types.image import Image

_N_SAMPLED = 12_000
FLAT_REACH = 4  # A pixel that equals the next and the one so far on is padding, or saturated.
_LEAST_TEXTURED = 50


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
    def of(
        cls, image: Image, whole: Sequence[int] = (), origin: Sequence[int] = (), n_valid: int = 0
    ) -> Self:
        """Tiles' samples join into just that of the `whole` image, which has `n_valid` pixels.

        For that, a tile goes on for `FLAT_REACH` more rows and columns, if there are any.
        """
        valid, n_axes, whole = image.valid, len(image.shape), whole or image.shape
        size = n_valid or (math.prod(whole) if valid is None else int(valid.sum()))
        long_sides = [side for side in whole if side > 8] or [1]
        stride = math.ceil((size / _N_SAMPLED) ** (1 / len(long_sides)))
        stride |= 1  # JPEG blocks and sensors' patterns have even periods.
        starts = [-at % stride for at in origin or [0] * n_axes]
        reaches = [0] * (n_axes - 2) + [min(FLAT_REACH, (n - 1) // 4) for n in whole[-2:]]

        def shifted(array: Array, axis: int = 0, reach: int = 0) -> Array:
            shifts = np.eye(n_axes, dtype=int)[axis] * min(reach, reaches[axis])
            spans = zip(starts, shifts, image.shape, reaches, strict=True)
            return array[*(slice(at + s, n - r + s, stride) for at, s, n, r in spans)]

        def neighbours(axis: int, reach: int) -> Array:
            """A masked neighbour counts as an equal one."""
            others = shifted(image.pixels, axis, reach)
            if valid is not None:
                others = np.where(shifted(valid, axis, reach)[..., None], others, values)
            return np.ascontiguousarray(np.moveaxis(others, -1, 0))

        values = shifted(image.pixels)
        own = np.ascontiguousarray(np.moveaxis(values, -1, 0))
        is_flat = np.zeros(own.shape[1:], bool)
        for axis in (axis for axis in (-2, -1) if reaches[axis]):
            is_flat |= ((neighbours(axis, 1) == own) & (neighbours(axis, FLAT_REACH) == own)).all(0)
        used = np.ones(is_flat.shape, bool) if valid is None else shifted(valid)
        firsts = np.add(starts, origin or 0)[:, None]
        places = (np.array(used.nonzero()) * stride + firsts).T
        first, second = (
            bands.reshape(len(own), -1).compress(used.ravel(), 1).astype(np.float64).T
            for bands in (own, neighbours(-1 if reaches[-1] else -2, 1))
        )
        return cls(first, second, places, is_flat[used])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The samples of tiles as one, in raster order."""
        if len(parts) == 1:
            return parts[0]
        whole = cls(*map(np.concatenate, zip(*parts, strict=True)))
        return whole.taken(np.lexsort(whole.places.T[::-1]))

    def taken(self, rows: Array) -> Self:
        parts: list[Array] = [each.T.take(rows, -1).T for each in self]  # Columns stay compact.
        return type(self)(*parts)

    def textured(self) -> Self:
        """Without padding and other flat areas, unless the image is a drawing made of them."""
        rows = np.flatnonzero(~self.is_flat)
        return self.taken(rows) if _LEAST_TEXTURED <= len(rows) < len(self.is_flat) else self
