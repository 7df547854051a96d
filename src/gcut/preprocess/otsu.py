"""Otsu's thresholds for any number of classes, by dynamic programming."""

from collections.abc import Iterator

import numpy as np

from gcut.runtime.kernel import kernel
from gcut.types.arrays import Float64, Int32, UInt8


def otsu_tables(normalised: UInt8) -> Iterator[tuple[Int32, float]]:
    """For 1, 2, ... classes: the class of each of the 256 levels, and the mean squared error."""
    counts = _histogram(normalised.ravel())
    present = np.flatnonzero(counts)
    areas, sums, squares = (
        np.append(0, (counts * np.arange(256) ** n)[present].cumsum()) for n in range(3)
    )
    # The best classes of the first few levels: what they explain, and where the last one starts
    explained, starts = np.append(0, np.full(len(present), -np.inf)), []
    for _ in present:
        starts.append(_add_class(areas, sums, explained))
        table, stop = np.zeros(256, np.int32), len(present)
        for start in starts[:0:-1]:
            stop = start[stop]
            table[present[stop - 1] + 1 :] += 1
        yield table, (squares[-1] - explained[-1]) / areas[-1]


@kernel
def _histogram(normalised: UInt8) -> Float64:
    counts = np.zeros(256)
    for level in normalised:
        counts[level] += 1
    return counts


@kernel
def _add_class(areas: Float64, sums: Float64, explained: Float64) -> Int32:
    starts = np.zeros(len(areas), np.int32)
    for stop in range(len(areas) - 1, -1, -1):
        best = -np.inf
        for start in range(stop):
            gain = explained[start] + (sums[stop] - sums[start]) ** 2 / (areas[stop] - areas[start])
            if gain > best:
                best, starts[stop] = gain, start
        explained[stop] = best
    return starts
