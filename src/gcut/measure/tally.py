"""The sums behind the regions' shapes. They add up, so that each tile can be tallied alone."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gcut.graph.rag import distinct_pairs
from gcut.runtime.kernel import as_int, in_place_kernel, kernel_part
from gcut.types.arrays import Array, Float64, Int32, Int64
from gcut.types.runs import renumbered
from gcut.types.strips import row_strips

_PLACES = _FIRST, _INDICES, _STARTS, _STOPS, _LINKS = range(5)
_FAR = np.iinfo(np.int64).max


class Tally(NamedTuple):
    """What has been counted of each region in some part of an image.

    Attributes
    ----------
    labels : (n,) array
        The regions that have pixels there, rising.
    pixels : (n,) array
    indices : (n, axes) array
        The sum of the pixels' indices in the whole image.
    scatter : (n, axes, axes) array
        The second central moments of those indices.
    starts, stops : (n, axes) array
        The box.
    links : (n, 3) array
        How many pixels are followed by one of their own region: along each axis and, in a picture,
        along either diagonal.
    pairs : (m, 2) array
        Labels that touch, once, the lower first.
    """

    labels: Int64
    pixels: Int64
    indices: Int64
    scatter: Float64
    starts: Int64
    stops: Int64
    links: Int64
    pairs: Int64

    @property
    def centroids(self) -> Float64:
        return self.indices / self.pixels[:, None]

    @property
    def faces(self) -> Int64:
        """The sides of pixels, across each axis, that lie on the boundary."""
        return 2 * (self.pixels[:, None] - self.links[:, : self.starts.shape[1]])

    @property
    def diagonal_crossings(self) -> Int64:
        """How often a picture's diagonals enter or leave the region."""
        return 2 * (2 * self.pixels - self.links[:, 2])


def tally_image(labels: Int32, n_regions: int) -> Tally:
    """Tally a whole image."""
    return _tally(labels, np.arange(n_regions + 1), (0,) * labels.ndim, rim=0)


def tally_tile(rimmed: Int32, origin: Sequence[int]) -> Tally:
    """Tally the tile whose first pixel lies at `origin`.

    `rimmed` has the tile's labels and one more pixel on every side: 0 beyond the image.
    """
    return _tally(*local_labels(rimmed), origin, rim=1)


def combine(tallies: Sequence[Tally]) -> Tally:
    """The tally of several parts together. They may themselves be combined ones."""
    parts = Tally(*map(np.concatenate, zip(*tallies, strict=True)))
    labels, regions, gather = group_by(parts.labels)
    pixels, indices = gather(parts.pixels), gather(parts.indices)
    shifts = parts.centroids - (indices / pixels[:, None])[regions]
    return Tally(
        labels,
        pixels,
        indices,
        gather(parts.scatter + _outer(shifts, parts.pixels)),
        gather(parts.starts, np.minimum),
        gather(parts.stops, np.maximum),
        gather(parts.links),
        np.unique(parts.pairs, axis=0),
    )


def local_labels(labels: Int32) -> tuple[Int32, Int64]:
    """Each pixel's place in a list of the labels that are present, which starts with 0."""
    present, local = renumbered(labels)
    if present[0] > 0:
        present, local = np.append(0, present), local + 1
    return local, present.astype(np.int64)


def group_by(labels: Int64) -> tuple[Int64, Array, Callable[..., Array]]:
    """The distinct labels, each row's place among them, and a function that reduces rows so."""
    distinct, groups = np.unique(labels, return_inverse=True)
    order = np.argsort(groups, kind="stable")
    limits = groups[order].searchsorted(np.arange(len(distinct)))
    return distinct, groups, lambda rows, how=np.add: how.reduceat(rows[order], limits)


def _outer(vectors: Float64, weights: Int64) -> Array:
    return np.asarray(weights[:, None, None] * vectors[:, :, None] * vectors[:, None, :])


def _tally(local: Int32, labels: Int64, origin: Sequence[int], rim: int) -> Tally:
    """`local` holds places in `labels`. A picture is taken as one plane."""
    n_axes, (height, width) = local.ndim, np.subtract(local.shape[-2:], 2 * rim).tolist()
    planes = range(rim, len(local) - rim) if n_axes == 3 else [0]
    local = np.require(local, np.int32, ("C", "W")).reshape(-1, *local.shape[-2:])
    counts = np.zeros(len(labels), np.int64)
    places = np.zeros((len(labels), len(_PLACES), 3), np.int64)
    places[:, _STARTS] = _FAR
    products = np.zeros((len(labels), 3, 3))

    strips = row_strips(height, width, most=1 << 16)
    room = np.empty((3 * strips[0].stop * width, 2), np.int32)
    touching = []
    for plane in planes:
        for rows in strips:
            strip = plane, rows.start + rim, rows.stop + rim, rim
            count = _add_runs(local, strip, n_axes == 2, counts, places, products, room)
            touching.append(room[:count].copy())
    pairs, _ = distinct_pairs(np.concatenate(touching), len(labels))

    seen = np.flatnonzero(counts)
    counts, links = counts[seen], np.roll(places[seen, _LINKS], n_axes - 3, axis=1)
    firsts, indices, starts, stops, _ = places[seen, :, -n_axes:].swapaxes(0, 1)
    offsets = (indices - counts[:, None] * firsts) / counts[:, None]
    scatter = products[seen, -n_axes:, -n_axes:] - _outer(offsets, counts)
    shift = np.subtract(origin, rim)
    indices, starts, stops = indices + counts[:, None] * shift, starts + shift, stops + shift
    return Tally(labels[seen], counts, indices, scatter, starts, stops, links, labels[pairs])


@in_place_kernel
def _add_runs(
    labels: Int32,
    strip: tuple[int, int, int, int],
    is_picture: bool,
    counts: Int64,
    places: Int64,
    products: Float64,
    pairs: Int32,
) -> int:
    """Add some rows of a plane, less their rim. Return how many pairs were noted."""
    plane, top, bottom, rim = strip
    depth, height, width = labels.shape
    n_pairs = as_int(0)
    for row in range(top, bottom):
        line, stop = labels[plane, row], rim
        while stop < width - rim:
            start, region = stop, line[stop]
            while stop < width - rim and line[stop] == region:
                stop += 1
            if region == 0:
                continue
            _add_place(plane, row, start, stop, counts[region], places[region], products[region])
            counts[region] += stop - start
            links, after = places[region, _LINKS], line[stop : stop + 1]
            links[2] += stop - start - 1 + _count(region, after)
            n_pairs = _note_pairs(region, after, pairs, n_pairs)
            for axis in range(2):
                if plane + 1 - axis < depth and row + axis < height:
                    beside = labels[plane + 1 - axis, row + axis][start:stop]
                    n_same = _count(region, beside)
                    links[axis] += n_same
                    if n_same < stop - start:
                        n_pairs = _note_pairs(region, beside, pairs, n_pairs)
            if is_picture and row + 1 < height:  # It has no depth, so its diagonals go there.
                below = labels[plane, row + 1]
                links[0] += _count(region, below[max(start - 1, 0) : stop - 1])
                links[0] += _count(region, below[start + 1 : stop + 1])
    return n_pairs


@kernel_part
def _add_place(
    plane: int, row: int, start: int, stop: int, n_before: int, place: Int64, products: Float64
) -> None:
    """Products are of offsets from the region's first pixel, which keeps them precise."""
    length, firsts, lasts = stop - start, (plane, row, start), (plane, row, stop - 1)
    for axis in range(3):
        if n_before == 0:
            place[_FIRST, axis] = firsts[axis]
        place[_INDICES, axis] += length * (firsts[axis] + lasts[axis]) // 2
        place[_STARTS, axis] = min(place[_STARTS, axis], firsts[axis])
        place[_STOPS, axis] = max(place[_STOPS, axis], lasts[axis] + 1)
    first = place[_FIRST]
    middle = float(plane - first[0]), float(row - first[1]), (start + stop - 1) / 2 - first[2]
    for axis in range(3):
        for other in range(3):
            products[axis, other] += length * middle[axis] * middle[other]
    products[2, 2] += length * (length * length - 1.0) / 12


@kernel_part
def _count(region: int, others: Int32) -> int:
    count = 0
    for place in range(len(others)):
        count += others[place] == region
    return count


@kernel_part
def _note_pairs(region: int, others: Int32, pairs: Int32, count: int) -> int:
    last = region
    for other in others:
        if other != last and other != region and other != 0:
            pairs[count, 0], pairs[count, 1], last = region, other, other
            count += 1
    return count
