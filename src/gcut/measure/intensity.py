"""Statistics of each region's values. All but the median add up over tiles."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gcut.measure.tally import group_by, local_labels
from gcut.runtime.kernel import in_place_kernel, kernel_part
from gcut.types.arrays import Array, Bool, Float64, Int32, Int64, as_planes
from gcut.types.runs import expand_runs, find_runs
from gcut.types.strips import row_strips

_MOMENTS = _COUNT, _FIRST, _SUM, _SQUARES, _LEAST, _MOST = range(6)


class Intensities(NamedTuple):
    """A row for each of the rising `labels`, and a column for each band.

    Attributes
    ----------
    counts : array
        The pixels that have a value. Where there is none, the statistics are NaN.
    firsts : array
        One of the region's values. `sums` and `squares` are taken from it, so that a large offset
        costs no precision.
    """

    labels: Int64
    counts: Float64
    firsts: Float64
    sums: Float64
    squares: Float64
    least: Float64
    most: Float64

    @np.errstate(all="ignore")  # Empty regions, and squares of values near the type's end
    def statistics(self) -> dict[str, Array]:
        offsets = self.sums / self.counts
        figures = {
            "mean": self.firsts + offsets,
            "std": np.sqrt(np.maximum(self.squares / self.counts - offsets**2, 0)),
            "min": self.least,
            "max": self.most,
            "sum": self.firsts * self.counts + self.sums,
        }
        return {name: np.where(self.counts > 0, rows, np.nan) for name, rows in figures.items()}


def image_intensities(
    labels: Int32, n_regions: int, pixels: Array, valid: Bool | None = None
) -> Intensities:
    """Those of a whole image. Pixels that are not valid are passed over."""
    moments = np.zeros((n_regions + 1, pixels.shape[-1], len(_MOMENTS)))
    moments[..., _LEAST], moments[..., _MOST] = np.inf, -np.inf
    n_axes, labels = labels.ndim, labels if valid is None else labels * valid
    for plane, bands in zip(as_planes(labels, n_axes), as_planes(pixels, n_axes), strict=True):
        for rows in row_strips(len(plane), bands[0].size, most=1 << 16):
            values = np.array(bands[rows], np.float64, order="C")  # One type to compile
            own = np.require(plane[rows], np.int32, ("C", "W"))
            _add_runs(own.reshape(-1), values.reshape(own.size, -1), moments)
    return Intensities(np.arange(1, n_regions + 1), *np.moveaxis(moments[1:], -1, 0))


def tile_intensities(labels: Int32, pixels: Array, valid: Bool | None = None) -> Intensities:
    """Those of the regions that a tile holds."""
    local, present = local_labels(labels)
    return image_intensities(local, len(present) - 1, pixels, valid)._replace(labels=present[1:])


@np.errstate(all="ignore")
def combine_intensities(tiles: Sequence[Intensities]) -> Intensities:
    parts = Intensities(*map(np.concatenate, zip(*tiles, strict=True)))
    labels, regions, gather = group_by(parts.labels)
    firsts = gather(parts.least, np.minimum)
    shifts = np.where(parts.counts > 0, parts.firsts - firsts[regions], 0)
    sums = parts.sums + parts.counts * shifts
    squares = parts.squares + shifts * (parts.sums + sums)
    counts, most = gather(parts.counts), gather(parts.most, np.maximum)
    return Intensities(labels, counts, firsts, gather(sums), gather(squares), firsts, most)


def medians(labels: Int32, n_regions: int, pixels: Array, valid: Bool | None = None) -> Float64:
    """(n_regions, bands) medians of the valid pixels, and NaN where there is none."""
    flat = (labels if valid is None else labels * valid).reshape(-1)
    starts, lengths = find_runs(flat)
    owners = flat[starts]
    order = np.argsort(owners, kind="stable")[np.count_nonzero(owners == 0) :]
    places = expand_runs(starts[order], lengths[order])
    limits = np.append(0, np.bincount(owners, lengths, n_regions + 1)[1:].cumsum()).astype(np.intp)
    firsts, counts = limits[:-1], np.diff(limits)
    middles = (firsts + np.stack([counts - 1, counts]) // 2)[:, counts > 0]
    found = np.full((n_regions, pixels.shape[-1]), np.nan)
    exact = np.promote_types(pixels.dtype, np.float32)  # NumPy sorts this with vector instructions.
    for band in range(pixels.shape[-1]):
        values = pixels[..., band].take(places).astype(exact, copy=False)
        for start, stop in pairwise(limits.tolist()):
            values[start:stop].sort()
        found[counts > 0, band] = (values[middles].astype(np.float64) / 2).sum(axis=0)
    return found


@in_place_kernel
def _add_runs(labels: Int32, values: Float64, moments: Float64) -> None:
    stop = 0
    while stop < len(labels):
        start, region = stop, labels[stop]
        while stop < len(labels) and labels[stop] == region:
            stop += 1
        for band in range(values.shape[1] if region else 0):
            _add_values(values[start:stop, band], moments[region, band])


@kernel_part
def _add_values(run: Float64, moments: Float64) -> None:
    if moments[_COUNT] == 0:
        moments[_FIRST] = run[0]
    first, least, most = moments[_FIRST], moments[_LEAST], moments[_MOST]
    total = squares = 0.0
    for place in range(len(run)):
        value = run[place]
        total += value - first
        squares += (value - first) * (value - first)
        least, most = value if value < least else least, value if value > most else most
    moments[_COUNT] += len(run)
    moments[_SUM] += total
    moments[_SQUARES] += squares
    moments[_LEAST], moments[_MOST] = least, most
