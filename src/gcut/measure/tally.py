"""The sums behind the table. They add up, so that each tile of an image can be tallied alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gcut.graph.rag import distinct_pairs
from gcut.runtime.kernel import kernel, kernel_part
from gcut.types.arrays import Array, Bool, Float64, Int32, Int64, as_planes
from gcut.types.runs import renumbered
from gcut.types.strips import row_strips

_PLACES = _INDICES, _STARTS, _STOPS, _FACES = range(4)
_MOMENTS = _FIRST, _SUM, _SQUARES = range(3)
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
    starts, stops : (n, axes) array
        The box.
    faces : (n, axes) array
        The sides of pixels, across each axis, that lie on the region's boundary.
    firsts : (n, bands) array
        One of the region's values. Sums are taken from it, so a large offset costs no precision.
    sums, squares : (n, bands) array
    pairs : (m, 2) array
        Labels that touch, once, the lower first.
    foreground : (n, 1) array
        How many of the pixels are foreground. There is no column if that is not known.
    """

    labels: Int64
    pixels: Int64
    indices: Int64
    starts: Int64
    stops: Int64
    faces: Int64
    firsts: Float64
    sums: Float64
    squares: Float64
    pairs: Int64
    foreground: Int64


def tally_image(
    labels: Int32, n_regions: int, pixels: Array | None = None, foreground: Bool | None = None
) -> Tally:
    """Tally a whole image."""
    return _tally(labels, np.arange(n_regions + 1), pixels, foreground, (0,) * labels.ndim, 0)


def tally_tile(
    rimmed: Int32, pixels: Array | None, foreground: Bool | None, origin: Sequence[int]
) -> Tally:
    """Tally the tile whose first pixel lies at `origin`.

    `rimmed` has the tile's labels and one more pixel on every side: 0 beyond the image.
    """
    present, local = renumbered(rimmed)
    if present[0] > 0:
        present, local = np.append(0, present), local + 1
    return _tally(local, present.astype(np.int64), pixels, foreground, origin, rim=1)


def combine(tallies: Sequence[Tally]) -> Tally:
    """The tally of several parts together. They may themselves be combined ones."""
    parts = Tally(*map(np.concatenate, zip(*tallies, strict=True)))
    labels, first_rows, regions = np.unique(parts.labels, return_index=True, return_inverse=True)
    order = np.argsort(regions, kind="stable")
    limits = regions[order].searchsorted(np.arange(len(labels)))

    def gather(values: Array, how: np.ufunc = np.add) -> Array:
        return how.reduceat(values[order], limits)

    firsts = parts.firsts[first_rows]
    with np.errstate(over="ignore", invalid="ignore"):  # Squares of values near the type's end.
        shifts = parts.firsts - firsts[regions]
        sums = parts.sums + parts.pixels[:, None] * shifts
        moments = gather(sums), gather(parts.squares + shifts * (parts.sums + sums))
    return Tally(
        labels,
        gather(parts.pixels),
        gather(parts.indices),
        gather(parts.starts, np.minimum),
        gather(parts.stops, np.maximum),
        gather(parts.faces),
        firsts,
        *moments,
        np.unique(parts.pairs, axis=0),
        gather(parts.foreground),
    )


def _tally(
    local: Int32,
    labels: Int64,
    pixels: Array | None,
    foreground: Bool | None,
    origin: Sequence[int],
    rim: int,
) -> Tally:
    """`local` holds places in `labels`, which starts with 0. A picture is taken as one plane."""
    n_axes, core = local.ndim, local[(slice(rim, -rim or None),) * local.ndim]
    pixels = np.empty((*core.shape, 0)) if pixels is None else pixels
    inside = np.empty((len(labels), 0), np.int64)
    if foreground is not None:
        inside = np.bincount(core[foreground], minlength=len(labels))[:, None]
    local = np.ascontiguousarray(local).reshape(-1, *local.shape[-2:])
    pixels = as_planes(pixels, n_axes)
    depth, height, width, n_bands = pixels.shape
    counts = np.zeros(len(labels), np.int64)
    places = np.zeros((len(labels), len(_PLACES), 3), np.int64)
    places[:, _STARTS] = _FAR
    moments = np.zeros((len(labels), len(_MOMENTS), n_bands))

    strips = row_strips(height, width * max(n_bands, 1), most=1 << 16)
    room = np.empty((3 * strips[0].stop * width, 2), np.int32)
    touching = []
    for plane in range(depth):
        for rows in strips:
            values = np.array(pixels[plane, rows], np.float64, order="C")  # One type to compile.
            corner = plane + rim * (n_axes == 3), rows.start + rim, rim
            count = _add_runs(local, corner, values, counts, places, moments, room)
            touching.append(room[:count].copy())
    pairs, _ = distinct_pairs(np.concatenate(touching), len(labels))

    seen = np.flatnonzero(counts)
    indices, starts, stops, faces = places[seen, :, -n_axes:].swapaxes(0, 1)
    firsts, sums, squares = moments[seen].swapaxes(0, 1)
    shift = np.subtract(origin, rim)
    return Tally(
        labels[seen],
        counts[seen],
        indices + counts[seen, None] * shift,
        starts + shift,
        stops + shift,
        faces,
        firsts,
        sums,
        squares,
        labels[pairs],
        inside[seen],
    )


@kernel
def _add_runs(
    labels: Int32,
    corner: tuple[int, int, int],
    values: Float64,
    counts: Int64,
    places: Int64,
    moments: Float64,
    pairs: Int32,
) -> int:
    """Add the rows of `values`, which start at `corner`. Return how many pairs were noted."""
    plane, top, left = corner
    right = left + values.shape[1]
    n_pairs = 0
    for row in range(top, top + len(values)):
        line, stop = labels[plane, row], left
        while stop < right:
            start, region = stop, line[stop]
            while stop < right and line[stop] == region:
                stop += 1
            if region == 0:
                continue
            run = values[row - top, start - left : stop - left]
            _add_values(run, counts[region] == 0, moments[region])
            counts[region] += stop - start
            _add_place(plane, row, start, stop, places[region])
            n_pairs = _add_faces(labels, plane, row, start, stop, places[region], pairs, n_pairs)
    return n_pairs


@kernel_part
def _add_values(run: Float64, is_first: bool, moments: Float64) -> None:
    for band in range(run.shape[1]):
        if is_first:
            moments[_FIRST, band] = run[0, band]
        first, total, squares = moments[_FIRST, band], 0.0, 0.0
        for column in range(len(run)):
            offset = run[column, band] - first
            total += offset
            squares += offset * offset
        moments[_SUM, band] += total
        moments[_SQUARES, band] += squares


@kernel_part
def _add_place(plane: int, row: int, start: int, stop: int, place: Int64) -> None:
    firsts, lasts = (plane, row, start), (plane, row, stop - 1)
    for axis in range(3):
        place[_INDICES, axis] += (stop - start) * (firsts[axis] + lasts[axis]) // 2
        place[_STARTS, axis] = min(place[_STARTS, axis], firsts[axis])
        place[_STOPS, axis] = max(place[_STOPS, axis], lasts[axis] + 1)


@kernel_part
def _add_faces(
    labels: Int32,
    plane: int,
    row: int,
    start: int,
    stop: int,
    place: Int64,
    pairs: Int32,
    count: int,
) -> int:
    """Count the run's faces on the boundary, and note the regions that follow it on any axis."""
    depth, height, width = labels.shape
    line = labels[plane, row]
    region = line[start]
    place[_FACES, 2] += start == 0 or line[start - 1] != region
    place[_FACES, 2] += stop == width or line[stop] != region
    count = _note_pairs(region, line[stop : stop + 1], pairs, count)
    for axis, step in ((0, -1), (0, 1), (1, -1), (1, 1)):
        other_plane, other_row = plane + step * (1 - axis), row + step * axis
        differing = stop - start
        if 0 <= other_plane < depth and 0 <= other_row < height:
            beside = labels[other_plane, other_row][start:stop]
            for column in range(len(beside)):
                differing -= beside[column] == region
            if differing and step > 0:
                count = _note_pairs(region, beside, pairs, count)
        place[_FACES, axis] += differing
    return count


@kernel_part
def _note_pairs(region: int, others: Int32, pairs: Int32, count: int) -> int:
    last = region
    for other in others:
        if other != last and other != region and other != 0:
            pairs[count, 0], pairs[count, 1], last = region, other, other
            count += 1
    return count
