"""Scores that compare regions (Arbeláez, Maire, Fowlkes and Malik, 2011)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gcut.metrics.contingency import contingency
from gcut.metrics.inputs import Truth, checked_pixels
from gcut.types.arrays import Array


class RegionScores(NamedTuple):
    """Means over the people who labelled an image.

    Attributes
    ----------
    covering : float
        Each true region's best overlap (intersection over union), weighted by area. Best is 1.
    pri : float
        The probabilistic Rand index: the share of pixel pairs on which both agree. Best is 1.
    vi : float
        The variation of information, in bits. Best is 0.
    n_truths : int
    """

    covering: float
    pri: float
    vi: float
    n_truths: int

    @classmethod
    def pooled(cls, images: Sequence["RegionScores"]) -> "RegionScores":
        """As in BSDS500: covering is a mean over truths, PRI and VI are means over images."""
        coverings, pris, vis, counts = np.array(images).T
        covering = np.average(coverings, weights=counts)
        return cls(float(covering), float(pris.mean()), float(vis.mean()), int(counts.sum()))


def region_scores(labels: ArrayLike, truth: Truth, mask: ArrayLike | None = None) -> RegionScores:
    """Covering, PRI and VI at once. Time and memory do not depend on the number of regions.

    Examples
    --------
    >>> region_scores([[1, 1, 1, 1]], [[1, 1, 2, 2]]).covering
    0.5
    """
    found, truths = checked_pixels(labels, truth, mask)
    means = np.mean([_compare(found, true) for true in truths], axis=0)
    return RegionScores(float(means[0]), float(means[1]), float(means[2]), len(truths))


def covering(labels: ArrayLike, truth: Truth, mask: ArrayLike | None = None) -> float:
    """How well the regions cover the true ones, from 0 to 1."""
    return region_scores(labels, truth, mask).covering


def pri(labels: ArrayLike, truth: Truth, mask: ArrayLike | None = None) -> float:
    """The probabilistic Rand index, from 0 to 1."""
    return region_scores(labels, truth, mask).pri


def vi(labels: ArrayLike, truth: Truth, mask: ArrayLike | None = None) -> float:
    """The variation of information, in bits."""
    return region_scores(labels, truth, mask).vi


def _compare(found: Array, true: Array) -> tuple[float, float, float]:
    table, total = contingency(found, true), len(found)
    rows, columns, shared = table.rows, table.columns, table.shared
    found_areas, true_areas = table.found_areas, table.true_areas

    best = np.zeros(len(true_areas))
    np.maximum.at(best, columns, table.ious)
    disagreeing = found_areas @ found_areas + true_areas @ true_areas - 2 * shared @ shared
    surprises = np.log2(found_areas[rows] / shared * true_areas[columns] / shared)
    return (
        float(best @ true_areas / total),
        float(1 - disagreeing / max(total * (total - 1), 1)),
        float(shared @ surprises / total),
    )
