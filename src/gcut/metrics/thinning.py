"""Thinning, as in BSDS500's benchmark.

Only marked pixels are visited. With `skimage.morphology.thin`, scoring takes three times as long.

References
----------
Z. Guo and R. Hall, "Parallel thinning with two-subiteration algorithms", CACM 32(3), 1989.
"""

import numpy as np

from gcut.graph.offsets import strides
from gcut.types.arrays import Bool

_AROUND = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)])


def thinned(marks: Bool) -> Bool:
    """Lines one pixel wide, which join what the marks join."""
    framed = np.zeros(np.add(marks.shape, 2), bool)
    framed[1:-1, 1:-1] = marks
    flat, steps = framed.reshape(-1), _AROUND @ strides(framed.shape)
    places, count = np.flatnonzero(flat), -1
    while len(places) != count:
        count = len(places)
        for turn in (0, 4):  # From the upper right, and then from the lower left
            is_spare = _is_spare(flat.take(np.roll(steps, -turn)[:, None] + places))
            flat[places[is_spare]] = False
            places = places[~is_spare]
    return framed[1:-1, 1:-1].copy()


def _is_spare(around: Bool) -> Bool:
    """The three conditions, on the eight neighbours that go anticlockwise from one side."""
    sides, corners, next_sides = around[::2], around[1::2], around[[2, 4, 6, 0]]
    crossings, *spans = (
        terms.sum(axis=0, dtype=np.uint8)
        for terms in (~sides & (corners | next_sides), sides | corners, corners | next_sides)
    )
    span = np.minimum(*spans)
    is_behind = (around[1] | around[2] | ~around[7]) & around[0]
    is_spare: Bool = (crossings == 1) & (span >= 2) & (span <= 3) & ~is_behind
    return is_spare
