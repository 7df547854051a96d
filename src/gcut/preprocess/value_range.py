"""The range of an image's values, which hot pixels do not set.

Percentiles would also ignore hot pixels, but would flatten a few small bright objects.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gcut.types.arrays import Array, Bool
from gcut.types.strips import row_strips

_SPOT_ROWS = 2  # The rows of patches that a spot of 3 x 3 pixels fills


class Extremes(NamedTuple):
    """The least and greatest values, and those that fill a 2 x 2 patch in the most extreme rows."""

    low: float
    high: float
    row_lows: list[float]
    row_highs: list[float]
    n_rows: int


def extremes(pixels: Array, valid: Bool | None) -> Extremes:
    low, high, row_lows, row_highs = np.inf, -np.inf, [], []
    for rows in cache_strips(pixels):
        rows = slice(rows.start, rows.stop + 1)
        chunk, used = pixels[rows], None if valid is None else valid[rows]
        if not (values := select(chunk, used)).size:
            continue
        least, most = values.min(), values.max()
        low, high = min(low, float(least)), max(high, float(most))
        if pixels.shape[1] == 1:
            continue
        floors, peaks = over_patches(np.minimum, chunk), over_patches(np.maximum, chunk)
        if used is not None:
            is_broken = ~over_patches(np.minimum, used)
            floors[is_broken], peaks[is_broken] = least, most
        is_usable = slice(None) if used is None else ~is_broken.all(axis=1)
        row_lows += peaks.min(axis=(1, 2), initial=most)[is_usable].tolist()
        row_highs += floors.max(axis=(1, 2), initial=least)[is_usable].tolist()
    kept = _SPOT_ROWS + 1
    return Extremes(low, high, sorted(row_lows)[:kept], sorted(row_highs)[-kept:], len(row_lows))


def value_range(parts: Sequence[Extremes]) -> tuple[float, float]:
    """The least and greatest value, unless they lie far beyond those that fill a few patches."""
    low, high = min(part.low for part in parts), max(part.high for part in parts)
    if n_rows := sum(part.n_rows for part in parts):
        rank = min(_SPOT_ROWS, n_rows // 8)
        patch_low = float(sorted(value for part in parts for value in part.row_lows)[rank])
        patch_high = float(sorted(value for part in parts for value in part.row_highs)[-1 - rank])
        if (margin := patch_high - patch_low) > 0:
            return max(low, patch_low - margin), min(high, patch_high + margin)
    return (low, high) if high >= low else (0.0, 0.0)


def over_patches(combine: np.ufunc, values: Array) -> Array:
    """Combine the four pixels of every 2 x 2 patch."""
    pairs = combine(values[:-1], values[1:])
    patches: Array = combine(pairs[:, :-1], pairs[:, 1:])
    return patches


def select(values: Array, used: Bool | None) -> Array:
    return values if used is None or used.all() else values[used]


def cache_strips(pixels: Array) -> list[slice]:
    """Strips small enough for their temporaries to stay in the processor's cache."""
    return row_strips(len(pixels), pixels[0].size, most=1 << 17)
