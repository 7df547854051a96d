"""Precision and recall of boundaries (Martin, Fowlkes and Malik, 2004)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gcut.metrics.inputs import Truth, checked_labels, checked_truths
from gcut.metrics.matching import match_pixels
from gcut.metrics.thinning import thinned
from gcut.types.arrays import Bool
from gcut.types.errors import InputError
from gcut.types.method import check

TOLERANCE = 0.0075


class BoundaryScores(NamedTuple):
    """Counts of boundary pixels. The true ones are summed over people."""

    n_precise: int
    n_found: int
    n_recalled: int
    n_true: int

    @classmethod
    def pooled(cls, images: Sequence["BoundaryScores"]) -> "BoundaryScores":
        """As in BSDS500: the counts of all images are added."""
        return cls(*map(sum, zip(*images, strict=True)))

    @property
    def precision(self) -> float:
        """The share of found pixels that match some person's: 1 if none was found."""
        return self.n_precise / self.n_found if self.n_found else 1.0

    @property
    def recall(self) -> float:
        """The share of true pixels that are matched: 1 if there is none."""
        return self.n_recalled / self.n_true if self.n_true else 1.0

    @property
    def f(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.precision * self.recall / ((self.precision + self.recall) or 1)


def boundary_scores(
    labels: ArrayLike, truth: Truth, mask: ArrayLike | None = None, tolerance: float = TOLERANCE
) -> BoundaryScores:
    """Match boundary pixels one to one with each person's, within `tolerance` of the diagonal."""
    check("tolerance", tolerance, float, low=0, high=1)
    array, used = checked_labels(labels, mask)
    found = boundary_map(array, used)
    radius = tolerance * math.hypot(*found.shape)
    precise, n_recalled, n_true = np.zeros(np.count_nonzero(found), bool), 0, 0
    for each in checked_truths(truth, found.shape):
        true = boundary_map(each, used)
        matched = match_pixels(found, true, radius)
        precise |= matched
        n_recalled, n_true = n_recalled + int(matched.sum()), n_true + int(true.sum())
    return BoundaryScores(int(precise.sum()), len(precise), n_recalled, n_true)


def boundary_f(
    labels: ArrayLike, truth: Truth, mask: ArrayLike | None = None, tolerance: float = TOLERANCE
) -> float:
    """The F measure of the boundaries, from 0 to 1."""
    return boundary_scores(labels, truth, mask, tolerance).f


def boundary_map(labels: ArrayLike, mask: ArrayLike | None = None) -> Bool:
    """Boundaries one pixel wide, on the upper and left side. The edge of a mask is not one."""
    array, used = checked_labels(labels, mask)
    if array.ndim != 2:
        raise InputError(
            f"boundaries are scored in two dimensions only, but the shape is {array.shape}"
        )
    marks = np.zeros(array.shape, bool)
    right, below = (np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])
    for here, there in (right, below, (np.s_[:-1, :-1], np.s_[1:, 1:])):
        differs = array[here] != array[there]
        marks[here] |= differs if used is None else differs & used[here] & used[there]
    return thinned(marks)
