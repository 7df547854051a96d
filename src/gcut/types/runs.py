"""Runs of like pixels, which are far fewer than the pixels and so quicker to sort."""

import numpy as np

from gcut.types.arrays import Array, Int32, Int64


def find_runs(flat: Array, *others: Array) -> tuple[Int64, Int64]:
    """The start and the length of each stretch in which none of the arrays changes."""
    changes = flat[1:] != flat[:-1]
    for other in others:
        changes |= other[1:] != other[:-1]
    limits = np.concatenate([[0], np.flatnonzero(changes) + 1, [len(flat)]])
    return limits[:-1], np.diff(limits)


def renumbered(labels: Array) -> tuple[Array, Int32]:
    """The labels that are present, rising, and each pixel's place among them."""
    flat = labels.reshape(-1)
    starts, lengths = find_runs(flat)
    present, places = np.unique(flat[starts], return_inverse=True)
    return present, places.astype(np.int32).repeat(lengths).reshape(labels.shape)


def expand_runs(starts: Int64, lengths: Int64) -> Int64:
    """Every index of each run in turn."""
    ends = lengths.cumsum()
    indices: Int64 = np.repeat(starts + lengths - ends, lengths) + np.arange(lengths.sum())
    return indices
