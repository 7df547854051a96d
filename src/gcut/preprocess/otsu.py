"""Otsu's thresholds for any number of classes, by dynamic programming."""

from collections.abc import Iterator

import numpy as np

from gcut.runtime.kernel import kernel
from gcut.types.arrays import Bytes, Doubles, Ints


def otsu_tables(levels: Bytes) -> Iterator[tuple[Ints, float]]:
    """For 1, 2, ... classes: the class of each of the 256 levels, and the mean squared error."""
    counts = _histogram(levels.ravel())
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
def _histogram(levels: Bytes) -> Doubles:
    counts = np.zeros(256)
    for level in levels:
        counts[level] += 1
    return counts


@kernel
def _add_class(areas: Doubles, sums: Doubles, explained: Doubles) -> Ints:
    starts = np.zeros(len(areas), np.int32)
    for stop in range(len(areas) - 1, -1, -1):
        best = -np.inf
        for start in range(stop):
            gain = explained[start] + (sums[stop] - sums[start]) ** 2 / (areas[stop] - areas[start])
            if gain > best:
                best, starts[stop] = gain, start
        explained[stop] = best
    return starts
