"""Seeded region growing, for any number of axes.

References
----------
R. Adams and L. Bischof, "Seeded region growing", IEEE TPAMI 16(6), 1994.
"""

from typing import NamedTuple

import numpy as np

from gcut.graph.offsets import strides
from gcut.graph.rag import counts_and_sums
from gcut.runtime import progress
from gcut.runtime.kernel import as_int, kernel, kernel_part
from gcut.types.arrays import Float64, Int32, Int64, UInt8

NOISE_TOLERANCE = 8  # Of 0-255. Within it nearness decides, so noise does not fray a boundary.
_PIXELS_PER_CALL = 500_000
_N_QUEUES = 256


class _Front(NamedTuple):
    """The pixels beside a region, in one queue for each distance from that region's mean."""

    heads: Int64
    tails: Int64
    following: Int32


class _Growth(NamedTuple):
    """A pixel of region r holds `first + r` in `owners`, and one that r has queued -2 - r."""

    owners: Int32
    first: int
    homes: Int32
    sums: Float64
    colours: UInt8
    rims: UInt8
    steps: tuple[int, ...]
    tolerance: float


def grow(
    owners: Int32, first: int, places: Int64, seeds: Int32, normalised: UInt8, tolerance: float
) -> None:
    """Grow regions from seeds, always by the pixel that is nearest to its neighbour's mean.

    Parameters
    ----------
    owners : array
        Labels below `first`, and -1 where masked. A region grows only within the label that its
        seeds lie on, and its pixels become `first` plus its number.
    places, seeds : (n,) arrays
        The flat index of each seed pixel, and its region, numbered from 0 without gaps.
    tolerance : float
        Distances are rounded down to multiples of this. Among equals the first come is served.
    """
    flat, colours = owners.reshape(-1), normalised.reshape(owners.size, -1)
    homes = np.empty(int(seeds.max()) + 1, np.int32)
    homes[seeds] = flat[places]
    flat[places] = first + seeds
    sums = counts_and_sums(seeds, len(homes), colours[places])
    steps = tuple(np.outer(strides(owners.shape), (-1, 1)).ravel().tolist())
    growth = _Growth(
        flat, first, homes, sums, colours, _rims(owners.shape), steps, float(tolerance)
    )
    front = _Front(np.full(_N_QUEUES, -1), np.full(_N_QUEUES, -1), np.empty(flat.size, np.int32))
    for start in range(0, len(places), _PIXELS_PER_CALL):
        _start(growth, front, places[start : start + _PIXELS_PER_CALL])
    done = 0
    while _take(growth, front, _PIXELS_PER_CALL):
        done += _PIXELS_PER_CALL
        progress.report("growing regions", done / flat.size)


def _rims(shape: tuple[int, ...]) -> UInt8:
    """For each pixel, a bit for each of its sides at which the image ends."""
    rims = np.zeros(shape, np.uint8)
    for side in range(2 * len(shape)):
        rims.swapaxes(0, side // 2)[-(side % 2)] |= 1 << side
    return rims.reshape(-1)


@kernel
def _start(growth: _Growth, front: _Front, places: Int64) -> None:
    for pixel in places:
        _queue_neighbours(growth, front, pixel)


@kernel
def _take(growth: _Growth, front: _Front, count: int) -> bool:
    """Hand out `count` pixels, and tell whether there were so many."""
    owners, sums, queue = growth.owners, growth.sums, 0
    for _ in range(count):
        while queue < _N_QUEUES and front.heads[queue] < 0:
            queue += 1
        if queue == _N_QUEUES:
            return False
        pixel = front.heads[queue]
        front.heads[queue] = front.following[pixel]
        region = _nearest_region(growth, pixel)
        owners[pixel] = growth.first + region
        sums[region, 0] += 1
        for band in range(growth.colours.shape[1]):
            sums[region, 1 + band] += growth.colours[pixel, band]
        queue = min(queue, _queue_neighbours(growth, front, pixel))
    return True


@kernel_part
def _nearest_region(growth: _Growth, pixel: int) -> int:
    """Among the regions that touch a queued pixel, the one whose mean is nearest."""
    best = as_int(-2 - growth.owners[pixel])
    for side in range(len(growth.steps)):
        rival = growth.owners[_neighbour(growth, pixel, side)] - growth.first
        may_take = rival >= 0 and rival != best and growth.homes[rival] == growth.homes[best]
        if may_take and _distance(growth, pixel, rival) < _distance(growth, pixel, best):
            best = rival
    return best


@kernel_part
def _queue_neighbours(growth: _Growth, front: _Front, pixel: int) -> int:
    """Queue a pixel's free neighbours, and return the lowest queue that got one."""
    region, lowest = growth.owners[pixel] - growth.first, _N_QUEUES
    for side in range(len(growth.steps)):
        other = _neighbour(growth, pixel, side)
        if growth.owners[other] == growth.homes[region]:
            growth.owners[other], front.following[other] = -2 - region, -1
            queue = _distance(growth, other, region)
            if front.heads[queue] < 0:
                front.heads[queue] = other
            else:
                front.following[front.tails[queue]] = other
            front.tails[queue], lowest = other, min(lowest, queue)
    return lowest


@kernel_part
def _neighbour(growth: _Growth, pixel: int, side: int) -> int:
    """The pixel on one side, or the same one at the image's edge."""
    return as_int(pixel + (0 if growth.rims[pixel] >> side & 1 else growth.steps[side]))


@kernel_part
def _distance(growth: _Growth, pixel: int, region: int) -> int:
    """The root mean square over the bands of the gap to the region's mean, in tolerances."""
    n_bands, share, total = growth.colours.shape[1], 1 / growth.sums[region, 0], 0.0
    for band in range(n_bands):
        total += (growth.colours[pixel, band] - share * growth.sums[region, 1 + band]) ** 2
    return as_int(np.sqrt(total / n_bands) / growth.tolerance)
