"""Move cells' borders onto the image's own steps, pixel by pixel, without ever parting a cell."""

from functools import cache, partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gcut.runtime.kernel import as_int, kernel, kernel_part
from gcut.runtime.threads import thread_map
from gcut.types.arrays import Bools, Bytes, Doubles, Ints, Longs, as_planes

_SMOOTHNESS = {2: 0.8, 3: 0.5}  # What a like neighbour is worth in log likelihood, by axes
_LEAST_VARIANCE = 4.0
_BAND_SIZE = 500_000  # In pixels. A photo at working size is one band.
_FACES = ((0, -1, 0), (0, 0, 1), (0, 1, 0), (0, 0, -1), (-1, 0, 0), (1, 0, 0))
_VARIANCE, _MEANS = 1, 2  # Columns of the models, after the count


class _Ring(NamedTuple):
    """The pixels around one: those across its faces, and then those between two of these."""

    steps: Longs  # (n, 3)
    links: Longs  # A bit for each of the faces that a pixel touches or is
    n_faces: int
    smoothness: float


def snap(
    cells: Ints,
    n_cells: int,
    colours: Bytes,
    valid: Bools | None,
    movable: Bools,
    n_sweeps: int,
    workers: int = 1,
    whole: Doubles | None = None,
) -> None:
    """Hand `movable` pixels to the neighbouring cell that fits best. Cells may vanish.

    A tile sees only a part of some cells, so it passes the `colour_models` of the `whole` ones.
    """
    # A masked pixel cannot move, so as part of a cell it would pin that cell's border.
    seen = cells if valid is None else np.where(valid, cells, -1)
    models = colour_models(seen, n_cells, colours)
    if whole is not None:  # They were fitted at a smaller size, with less noise.
        models[:, _MEANS:] = whole[:, _MEANS:]
        models[:, _VARIANCE] = np.maximum(models[:, _VARIANCE], whole[:, _VARIANCE])
    pixels = np.flatnonzero(movable if valid is None else movable & valid)
    band_size = max(_BAND_SIZE // cells[0].size, 2) * cells[0].size
    bands = np.split(pixels, pixels.searchsorted(range(band_size, cells.size, band_size)))
    arrays = as_planes(seen, cells.ndim), colours.reshape(cells.size, -1), models
    sweep = partial(_sweep, *arrays, _ring(cells.ndim), np.zeros(cells.size, bool))
    for _ in range(n_sweeps):
        for apart in (bands[::2], bands[1::2]):  # These do not touch, so their order is free.
            thread_map(sweep, apart, workers)
        # A border moves far in the direction of a sweep, but only one pixel against it.
        bands = [band[::-1].copy() for band in bands]
    if valid is not None:
        np.copyto(cells, seen, where=valid)


def colour_models(cells: Ints, n_cells: int, colours: Bytes) -> Doubles:
    """For each cell, from every other pixel: their count, variance per band and mean colour."""
    sums = np.zeros((n_cells, _MEANS + colours.shape[-1]))
    _sum_alternate(cells.reshape(-1, cells.shape[-1]), colours.reshape(cells.size, -1), sums)
    return models_of_sums(sums)


def models_of_sums(sums: Doubles) -> Doubles:
    """Colour models from each cell's count, sum of squares and sum of each band."""
    models: Doubles = sums / np.maximum(sums[:, :1], 1)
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


@kernel
def _sum_alternate(cells: Ints, colours: Bytes, sums: Doubles) -> None:
    height, width = cells.shape
    for row in range(height):
        for column in range(row & 1, width, 2):
            cell, squares = cells[row, column], 0
            if cell >= 0:
                for band in range(colours.shape[1]):
                    value = as_int(colours[row * width + column, band])
                    sums[cell, _MEANS + band] += value
                    squares += value * value
                sums[cell, 0] += 1
                sums[cell, _VARIANCE] += squares


@kernel
def _sweep(
    planes: Ints, colours: Bytes, models: Doubles, ring: _Ring, is_settled: Bools, pixels: Longs
) -> None:
    """A pixel that stays is settled until one in its ring moves."""
    depth, height, width = planes.shape
    cells, steps, n_faces = planes.reshape(-1), ring.steps, ring.n_faces
    around, jumps = np.empty(len(steps), np.int32), np.empty(len(steps), np.int64)
    for place in range(len(steps)):
        jumps[place] = (steps[place, 0] * height + steps[place, 1]) * width + steps[place, 2]
    start = plane = row = -width
    for pixel in pixels:
        if is_settled[pixel]:
            continue
        is_settled[pixel] = True
        if not start <= pixel < start + width:
            plane, row = divmod(pixel // width, height)
            start = pixel - pixel % width
        own, column = cells[pixel], pixel - start
        is_deep = n_faces == 4 or 0 < plane < depth - 1
        if is_deep and 0 < row < height - 1 and 0 < column < width - 1:
            n_like = 0
            for place in range(n_faces):
                n_like += cells[np.uint64(pixel + jumps[place])] == own
            if n_like == n_faces:
                continue
            for place in range(len(steps)):
                around[place] = cells[np.uint64(pixel + jumps[place])]
        else:
            for place in range(len(steps)):
                z, y, x = plane + steps[place, 0], row + steps[place, 1], column + steps[place, 2]
                is_there = 0 <= z < depth and 0 <= y < height and 0 <= x < width
                around[place] = planes[z, y, x] if is_there else -1
        own_misfit, own_support = _misfit(colours, pixel, models, own), _count(around, own)
        best, best_gain, tried = own, 0.0, own
        for place in range(n_faces):
            rival = around[place]
            if rival >= 0 and rival != own and rival != tried:
                gain, tried = own_misfit - _misfit(colours, pixel, models, rival), rival
                gain /= models[own, _VARIANCE] + models[rival, _VARIANCE]
                gain += ring.smoothness * (_count(around, rival) - own_support)
                if gain > best_gain:
                    best, best_gain = rival, gain
        if best != own and _stays_connected(around, own, ring):
            cells[pixel], is_settled[pixel] = best, False
            for jump in jumps:
                is_settled[min(max(pixel + jump, 0), len(cells) - 1)] = False


@kernel_part
def _misfit(colours: Bytes, pixel: int, models: Doubles, cell: int) -> float:
    total = 0.0
    for band in range(colours.shape[1]):
        total += (colours[pixel, band] - models[cell, _MEANS + band]) ** 2
    return total


@kernel_part
def _count(around: Ints, cell: int) -> int:
    count = 0
    for place in range(len(around)):
        count += around[place] == cell
    return count


@kernel_part
def _stays_connected(around: Ints, cell: int, ring: _Ring) -> bool:
    """Whether the cell's pixels beside the centre still reach each other around it."""
    faces = 0
    for place in range(ring.n_faces):
        faces |= (around[place] == cell) << place
    reached, before = faces & -faces, 0
    while reached != before and reached != faces:
        before = reached
        for place in range(ring.n_faces, len(around)):
            if around[place] == cell and ring.links[place] & reached:
                reached |= ring.links[place] & faces
    return bool(reached == faces)
