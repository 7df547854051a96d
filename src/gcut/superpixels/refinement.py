"""Boundary refinement by iterated conditional modes (ICM), which keeps superpixels connected.

References
----------
J. Besag, "On the statistical analysis of dirty pictures", J. R. Stat. Soc. B 48(3), 1986.
"""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gcut.graph.offsets import strides
from gcut.runtime.kernel import as_int, in_place_kernel, kernel_part
from gcut.runtime.threads import thread_map
from gcut.types.arrays import Bool, Float64, Int32, Int64, UInt8

_SMOOTHNESS = {2: 0.8, 3: 0.5}  # What a like neighbour is worth in log likelihood, by axes
_LEAST_VARIANCE = 4.0
_BAND_LAYERS = {2: 128, 3: 16}  # Half a block, so that every tiling sweeps in the same order
_FACES = ((0, -1, 0), (0, 0, 1), (0, 1, 0), (0, 0, -1), (-1, 0, 0), (1, 0, 0))
_VARIANCE, _MEANS = 1, 2  # Columns of the models, after the count


class _Ring(NamedTuple):
    """The pixels around one: those across its faces, and then those between two of these."""

    steps: Int64  # (n, 3)
    links: Int64  # A bit for each of the faces that a pixel touches or is
    n_faces: int
    smoothness: float
    least_gain: float = 0.0


def refine_boundaries(
    superpixels: Int32,
    n_superpixels: int,
    colours: UInt8,
    valid: Bool | None,
    movable: Bool,
    n_sweeps: int,
    workers: int = 1,
    whole: Float64 | None = None,
    least_gain: float = 0.0,
) -> None:
    """Hand `movable` pixels to the neighbouring superpixel that fits best. Superpixels may vanish.

    A pixel moves only if that adds over `least_gain` to the log likelihood.
    A tile holds only parts of some, so it passes the colour models of the `whole` superpixels.
    """
    # A masked pixel cannot move, so as part of a superpixel it would pin that superpixel's border.
    seen = superpixels if valid is None else np.where(valid, superpixels, -1)
    models = models_of_sums(colour_sums(seen, n_superpixels, colours))
    if whole is not None:  # They were fitted at a smaller size, with less noise.
        models[:, _MEANS:] = whole[:, _MEANS:]
        models[:, _VARIANCE] = np.maximum(models[:, _VARIANCE], whole[:, _VARIANCE])
    pixels = np.flatnonzero(movable if valid is None else movable & valid)
    band_size = _BAND_LAYERS[superpixels.ndim] * superpixels[0].size
    bands = np.split(pixels, pixels.searchsorted(range(band_size, superpixels.size, band_size)))
    shape, flat = (1, *seen.shape)[-3:], (seen.reshape(-1), colours.reshape(seen.size, -1))
    ring = _ring(superpixels.ndim)._replace(least_gain=least_gain)
    jumps, is_settled = ring.steps @ strides(shape), np.zeros(superpixels.size, bool)

    def sweep(band: Int64) -> None:
        _sweep(shape, *flat, models, ring, jumps, np.empty_like(jumps, np.int32), is_settled, band)

    for _ in range(n_sweeps):
        for apart in (bands[::2], bands[1::2]):  # These do not touch, so their order is free.
            thread_map(sweep, apart, workers)
        # A border moves far in the direction of a sweep, but only one pixel against it.
        bands = [band[::-1].copy() for band in bands]
    if valid is not None:
        np.copyto(superpixels, seen, where=valid)


def colour_sums(superpixels: Int32, n_superpixels: int, colours: UInt8) -> Float64:
    """Each superpixel's count, sum of squares and sum of each band, from every other pixel."""
    sums = np.zeros((n_superpixels, _MEANS + colours.shape[-1]))
    _sum_alternate(
        superpixels.reshape(-1, superpixels.shape[-1]), colours.reshape(superpixels.size, -1), sums
    )
    return sums


def models_of_sums(sums: Float64) -> Float64:
    """Colour models from each superpixel's count, sum of squares and sum of each band."""
    models: Float64 = sums / np.maximum(sums[:, :1], 1)
    means = models[:, _MEANS:]
    models[:, _VARIANCE] -= np.vecdot(means, means)
    models[:, _VARIANCE] = models[:, _VARIANCE] / means.shape[1] + _LEAST_VARIANCE
    return models


@cache
def _ring(n_axes: int) -> _Ring:
    faces = list(enumerate(np.array(_FACES[: 2 * n_axes])))
    ring = [(step, 1 << face) for face, step in faces]
    ring += [(a + b, 1 << i | 1 << j) for (i, a), (j, b) in combinations(faces, 2) if (a + b).any()]
    steps, links = (np.array(column, np.int64) for column in zip(*ring, strict=True))
    return _Ring(steps, links, len(faces), _SMOOTHNESS[n_axes])


@in_place_kernel
def _sum_alternate(superpixels: Int32, colours: UInt8, sums: Float64) -> None:
    height, width = superpixels.shape
    for row in range(height):
        for column in range(row & 1, width, 2):
            superpixel, squares = superpixels[row, column], 0
            if superpixel >= 0:
                for band in range(colours.shape[1]):
                    value = as_int(colours[row * width + column, band])
                    sums[superpixel, _MEANS + band] += value
                    squares += value * value
                sums[superpixel, 0] += 1
                sums[superpixel, _VARIANCE] += squares


@in_place_kernel
def _sweep(
    shape: tuple[int, ...],
    superpixels: Int32,
    colours: UInt8,
    models: Float64,
    ring: _Ring,
    jumps: Int64,
    around: Int32,
    is_settled: Bool,
    pixels: Int64,
) -> None:
    """A pixel that stays is settled until one in its ring moves."""
    (depth, height, width), steps, n_faces = shape, ring.steps, ring.n_faces
    start = plane = row = -width
    for pixel in pixels:
        if is_settled[pixel]:
            continue
        is_settled[pixel] = True
        if not start <= pixel < start + width:
            plane, row = divmod(pixel // width, height)
            start = pixel - pixel % width
        own, column = superpixels[pixel], pixel - start
        is_deep = n_faces == 4 or 0 < plane < depth - 1
        if is_deep and 0 < row < height - 1 and 0 < column < width - 1:
            n_like = 0
            for place in range(n_faces):
                n_like += superpixels[np.uint64(pixel + jumps[place])] == own
            if n_like == n_faces:
                continue
            for place in range(len(steps)):
                around[place] = superpixels[np.uint64(pixel + jumps[place])]
        else:
            for place in range(len(steps)):
                z, y, x = plane + steps[place, 0], row + steps[place, 1], column + steps[place, 2]
                is_there = 0 <= z < depth and 0 <= y < height and 0 <= x < width
                around[place] = superpixels[pixel + jumps[place]] if is_there else -1
        own_misfit, own_support = _misfit(colours, pixel, models, own), _count(around, own)
        best, best_gain, tried = own, ring.least_gain, own
        for place in range(n_faces):
            rival = around[place]
            if rival >= 0 and rival != own and rival != tried:
                gain, tried = own_misfit - _misfit(colours, pixel, models, rival), rival
                gain /= models[own, _VARIANCE] + models[rival, _VARIANCE]
                gain += ring.smoothness * (_count(around, rival) - own_support)
                if gain > best_gain:
                    best, best_gain = rival, gain
        if best != own and _stays_connected(around, own, ring):
            superpixels[pixel], is_settled[pixel] = best, False
            for jump in jumps:
                is_settled[min(max(pixel + jump, 0), len(superpixels) - 1)] = False


@kernel_part
def _misfit(colours: UInt8, pixel: int, models: Float64, superpixel: int) -> float:
    total = 0.0
    for band in range(colours.shape[1]):
        total += (colours[pixel, band] - models[superpixel, _MEANS + band]) ** 2
    return total


@kernel_part
def _count(around: Int32, superpixel: int) -> int:
    count = 0
    for place in range(len(around)):
        count += around[place] == superpixel
    return count


@kernel_part
def _stays_connected(around: Int32, superpixel: int, ring: _Ring) -> bool:
    """Whether the superpixel's pixels beside the centre still reach each other around it."""
    faces = 0
    for place in range(ring.n_faces):
        faces |= (around[place] == superpixel) << place
    reached, before = faces & -faces, 0
    while reached != before and reached != faces:
        before = reached
        for place in range(ring.n_faces, len(around)):
            if around[place] == superpixel and ring.links[place] & reached:
                reached |= ring.links[place] & faces
    return bool(reached == faces)
