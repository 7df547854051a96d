"""Otsu's thresholds for any number of classes, by dynamic programming.

scikit-image's `threshold_multiotsu` tries every combination, which takes seconds for five classes.

References
----------
N. Otsu, "A threshold selection method from gray-level histograms", IEEE Trans. SMC 9(1), 1979.
"""

from collections.abc import Iterator

import numpy as np

from gcut.types.arrays import Int32, UInt8


def otsu_tables(greys: UInt8) -> Iterator[tuple[Int32, float]]:
    """For 1, 2, ... classes: the class of each of the 256 greys, and the mean squared error."""
    counts = np.bincount(greys.ravel(), minlength=256).astype(float)
    present = np.flatnonzero(counts)
    areas, sums, squares = (
        np.append(0, (counts * np.arange(256) ** n)[present].cumsum()) for n in range(3)
    )
    sizes = areas[:, None] - areas  # Of the class that stops at a row's grey, from a column's
    gains = np.where(sizes > 0, (sums[:, None] - sums) ** 2 / sizes.clip(1), -np.inf)
    # The best classes of the first few greys: what they explain, and where the last one starts
    explained, starts = np.append(0, np.full(len(present), -np.inf)), []
    for _ in present:
        totals = explained + gains
        starts.append(totals.argmax(axis=1))
        explained, table, stop = totals.max(axis=1), np.zeros(256, np.int32), len(present)
        for start in starts[:0:-1]:
            stop = start[stop]
            table[present[stop - 1] + 1 :] += 1
        yield table, (squares[-1] - explained[-1]) / areas[-1]
