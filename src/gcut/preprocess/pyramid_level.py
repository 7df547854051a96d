"""One level of an image pyramid, and its block means."""

from typing import NamedTuple, Self

import numpy as np

from gcut.runtime.kernel import in_place_kernel
from gcut.types.arrays import Array, Bool, UInt8, as_planes


class PyramidLevel(NamedTuple):
    """A normalised image, and where it is valid. Masked pixels hold 0."""

    colours: UInt8
    valid: Bool | None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.colours.shape[:-1]

    def flat(self, step: int = 1) -> Self:
        """One picture: a picture itself, or every `step`th plane of a volume, folded."""
        if len(self.shape) == 2:
            return self
        planes = slice((self.shape[0] - 1) % step // 2, None, step)
        valid = None if self.valid is None else folded(self.valid[planes])
        return type(self)(folded(self.colours[planes]), valid)

    def block_means(self, sides: tuple[int, ...]) -> Self:
        """The mean of the valid pixels in each block. Blocks start at the first pixel."""
        if max(sides) == 1:
            return self
        n_axes, valid = len(sides), np.ones(self.shape, bool) if self.valid is None else self.valid
        shape = [-(-size // side) for size, side in zip(self.shape, sides, strict=True)]
        means, is_used = np.empty((*shape, self.colours.shape[-1]), np.uint8), np.empty(shape, bool)
        colours, valid = (as_planes(np.ascontiguousarray(a), n_axes) for a in (self.colours, valid))
        rows = colours.reshape(*colours.shape[:2], -1)
        sums, counts = (np.zeros(each.shape[2], np.uint32) for each in (rows, valid))
        results = as_planes(means, n_axes), as_planes(is_used, n_axes)
        _average(rows, valid, sums, counts, *results, (1, *sides)[-3:])
        return type(self)(means, None if is_used.all() else is_used)


def folded(planes: Array) -> Array:
    """Planes end to end with every other one upside down, so that the folds show no edge."""
    return turn_alternate(planes.copy()).reshape(-1, *planes.shape[2:])


def turn_alternate(planes: Array) -> Array:
    """Turn every other plane upside down, in place."""
    planes[1::2] = planes[1::2, ::-1]
    return planes


def filled(values: Array, valid: Bool | None) -> Array:
    """Give masked pixels the values of the nearest valid one, so that a mask makes no edge."""
    if valid is None:
        return values
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(~valid, return_distances=False, return_indices=True)
    result: Array = values[tuple(nearest)]
    return result


@in_place_kernel
def _average(
    rows: UInt8,
    valid: Bool,
    sums: Array,
    counts: Array,
    means: UInt8,
    is_used: Bool,
    sides: tuple[int, ...],
) -> None:
    """Add up the lines of one row of blocks, and then each block's stretch of the sum."""
    (depth, height, width), n_bands = valid.shape, means.shape[3]
    for line in range(means.shape[0] * means.shape[1]):
        plane, row = divmod(line, means.shape[1])
        for z in range(plane * sides[0], min((plane + 1) * sides[0], depth)):
            for y in range(row * sides[1], min((row + 1) * sides[1], height)):
                values, used = rows[z, y], valid[z, y]
                for place in range(len(sums)):
                    sums[place] += values[place]
                for place in range(width):
                    counts[place] += used[place]
        for column in range(means.shape[2]):
            start, stop = (
                np.uint64(column * sides[2]),
                np.uint64(min((column + 1) * sides[2], width)),
            )
            count = 0
            for x in range(start, stop):
                count, counts[x] = count + counts[x], 0
            is_used[plane, row, column], share = count > 0, 1 / max(count, 1)
            for band in range(n_bands):
                total = 0
                for x in range(start, stop):
                    at = x * np.uint64(n_bands) + np.uint64(band)
                    total, sums[at] = total + sums[at], 0
                means[plane, row, column, band] = total * share + 0.5
