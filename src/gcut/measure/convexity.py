"""How many pixels have their centre in a region's convex hull.

As in scikit-image, the hull is that of the middles of the pixels' sides.
"""

import numpy as np

from gcut.measure.tally import Tally
from gcut.runtime.kernel import kernel
from gcut.types.arrays import Array, Bool, Int32, Int64
from gcut.types.runs import find_runs

_SLACK = 1e-9  # A centre on the hull counts as inside.


def convex_pixels(labels: Int32, tally: Tally) -> Array:
    if labels.ndim == 3:
        boxes = zip(tally.labels, tally.starts, tally.stops, strict=True)
        voxels = (_convex_voxels(labels[*map(slice, *ends)] == label) for label, *ends in boxes)
        return np.fromiter(voxels, np.int64)
    flat = np.pad(labels, [(0, 0), (0, 1)]).reshape(-1)  # No run of a region leaves its row.
    starts, lengths = find_runs(flat)
    starts, lengths = starts[flat[starts] > 0], lengths[flat[starts] > 0]
    rows, columns = np.divmod(starts, labels.shape[1] + 1)
    heights = tally.stops[:, 0] - tally.starts[:, 0]
    limits = np.append(0, heights.cumsum())
    slots = (limits[:-1] - tally.starts[:, 0])[flat[starts] - 1] + rows
    counts = heights.copy()
    for ends in (columns, 1 - columns - lengths):  # The right side is the mirror image's left.
        lefts = np.full(limits[-1], labels.shape[1], np.int64)
        np.minimum.at(lefts, slots, ends)
        counts -= _sum_hull_lefts(lefts, limits, np.empty((2 * len(labels) + 1, 2), np.int64))
    return counts


@kernel
def _sum_hull_lefts(lefts: Int64, limits: Int64, chain: Int64) -> Int64:
    """For each region, the sum over its rows of the first column inside its hull.

    The hull's left side is Andrew's monotone chain, in half pixels.
    """
    sums = np.empty(len(limits) - 1, np.int64)
    for region in range(len(sums)):
        own, size = lefts[limits[region] : limits[region + 1]], 0
        for y in range(2 * len(own) + 1):
            x = 2 * min(own[max(y - 1, 0) // 2], own[min(y // 2, len(own) - 1)]) - y % 2
            while size > 1:
                y0, x0 = chain[size - 2, 0], chain[size - 2, 1]
                if (chain[size - 1, 1] - x0) * (y - y0) < (x - x0) * (chain[size - 1, 0] - y0):
                    break
                size -= 1
            chain[size, 0], chain[size, 1] = y, x
            size += 1
        sums[region] = 0
        for side in range(size - 1):
            y0, x0, y1, x1 = chain[side, 0], chain[side, 1], chain[side + 1, 0], chain[side + 1, 1]
            for y in range(y0 | 1, y1, 2):
                sums[region] -= -(x0 * (y1 - y) + x1 * (y - y0)) // (2 * (y1 - y0))
    return sums


def _convex_voxels(inside: Bool) -> int:
    from scipy.spatial import ConvexHull

    is_end = inside & (np.diff(inside, prepend=False) | np.diff(inside, append=False))
    points = np.argwhere(is_end)[:, None] + np.vstack([np.eye(3), -np.eye(3)]) / 2
    z, y, x = np.ix_(*map(np.arange, inside.shape))
    hull = np.ones(inside.shape, np.bool_)
    for a, b, c, d in np.unique(ConvexHull(points.reshape(-1, 3)).equations, axis=0):
        hull &= c * x < _SLACK - a * z - b * y - d
    return int(hull.sum())
