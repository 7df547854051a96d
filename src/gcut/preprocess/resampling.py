"""Halving and doubling maps of floats, and blending the levels of a pyramid."""

import numpy as np

from gcut.runtime.kernel import in_place_kernel
from gcut.runtime.threads import over_rows
from gcut.types.arrays import Array, Float32


def pooled(planes: Array, side: int, combine: np.ufunc) -> Float32:
    """The sum or the greatest over squares of the last two axes. The last ones may be cut short."""
    for axis in (-2, -1):
        first, *others = (planes.swapaxes(0, axis)[start::side] for start in range(side))
        result = first.copy("K")
        for other in others:
            combine(result[: len(other)], other, out=result[: len(other)])
        planes = result.swapaxes(0, axis)
    return planes


def halved(pixels: Array) -> Float32:
    """Means of (height, width, n) over squares of 2 x 2. An odd last row or column counts twice."""
    means = pooled(np.moveaxis(pixels, -1, 0), 2, np.add)
    means[:, pixels.shape[0] // 2 :] *= 2
    means[:, :, pixels.shape[1] // 2 :] *= 2
    means /= 4
    return np.moveaxis(means, 0, -1)


def doubled(planes: Float32, shape: tuple[int, ...], workers: int) -> Float32:
    """Bilinear upsampling of (n, height, width) by two, cropped to `shape`."""
    result = np.zeros((len(planes), *shape), np.float32)
    blend(planes, result, np.zeros((1, 1), np.float32), 1, workers)
    return result


def blend(coarse: Float32, fine: Float32, shares: Float32, side: float, workers: int) -> None:
    """Mix `coarse`, doubled, into `fine`, which keeps its share of each square of `side`."""
    rows, columns = (
        ((np.arange(size) + 0.5) / side - 0.5).clip(0, n_squares - 1)
        for size, n_squares in zip(fine.shape[1:], shares.shape, strict=True)
    )
    left, right = (shares.take(places.astype(int), 1) for places in (columns, np.ceil(columns)))
    lines = left + (right - left) * np.float32(columns % 1)
    coarse = np.ascontiguousarray(coarse)

    def blend_rows(start: int, stop: int) -> None:
        room = np.empty((2, 2 * coarse.shape[-1] + 2), np.float32)
        _blend_rows(coarse, fine, lines, rows, room, start, stop)

    over_rows(blend_rows, len(rows), workers)


@in_place_kernel
def _blend_rows(
    coarse: Float32,
    fine: Float32,
    shares: Float32,
    places: Array,
    room: Float32,
    start: int,
    stop: int,
) -> None:
    """`places` says where each row lies among the rows of `shares`."""
    (n_maps, height, width), narrow, wide = coarse.shape, room[0], room[1]
    quarter = np.float32(1 / 4)
    for row in range(start, stop):
        at, rest = int(places[row]), np.float32(places[row] % 1)
        above, below = shares[at], shares[at + (rest > 0)]
        other = min(max((row >> 1) + 2 * (row & 1) - 1, 0), height - 1)
        for index in range(n_maps):
            near, far, own = coarse[index, row >> 1], coarse[index, other], fine[index, row]
            for x in range(width):
                narrow[x + 1] = near[x] + (far[x] - near[x]) * quarter
            narrow[0], narrow[width + 1] = narrow[1], narrow[width]
            for x in range(width):
                wide[2 * x] = narrow[x + 1] + (narrow[x] - narrow[x + 1]) * quarter
                wide[2 * x + 1] = narrow[x + 1] + (narrow[x + 2] - narrow[x + 1]) * quarter
            for x in range(len(own)):
                own[x] = wide[x] + (above[x] + (below[x] - above[x]) * rest) * (own[x] - wide[x])
