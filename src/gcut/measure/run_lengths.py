"""Regions as COCO's compressed run lengths."""

from itertools import pairwise

import numpy as np

from gcut.runtime.kernel import kernel
from gcut.types.arrays import Int32, Int64, UInt8
from gcut.types.runs import find_runs

_MOST_LETTERS = 13  # Of one length
_ZERO = ord("0")


def coco_counts(labels: Int32, n_regions: int) -> list[str]:
    """For each region, the lengths of the runs outside and inside it, down the columns, as text."""
    flat = labels.ravel(order="F")
    starts, lengths = find_runs(flat)
    order = np.argsort(flat[starts], kind="stable")
    runs = np.column_stack([starts, starts + lengths])[order]
    limits = np.bincount(flat[starts], minlength=n_regions + 1).cumsum().tolist()
    texts = (_compress(runs[first:last].ravel(), flat.size) for first, last in pairwise(limits))
    return [text.tobytes().decode() for text in texts]


@kernel
def _compress(ends: Int64, size: int) -> UInt8:
    """From the fourth on, a length is told from the last of its kind, five bits to a letter."""
    letters, count = np.empty(_MOST_LETTERS * (len(ends) + 1), np.uint8), 0
    start = last = before_last = 0
    for place in range(len(ends) + (ends[-1] < size)):
        length = (ends[place] if place < len(ends) else size) - start
        rest = length - before_last if place > 2 else length
        start, before_last, last = start + length, last, length
        while not -16 <= rest < 16:
            letters[count] = _ZERO + 32 + rest % 32
            rest, count = rest >> 5, count + 1
        letters[count] = _ZERO + rest % 32
        count += 1
    return letters[:count]
