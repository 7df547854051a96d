"""Scores that count objects, as in the 2018 Data Science Bowl (Caicedo et al., 2019)."""

import numpy as np
from numpy.typing import ArrayLike

from gcut.metrics.contingency import contingency
from gcut.metrics.inputs import Truth, checked_pixels
from gcut.types.arrays import Array
from gcut.types.method import check


def instance_f1(
    labels: ArrayLike, truth: Truth, mask: ArrayLike | None = None, *, iou: float = 0.5
) -> float:
    """The F1 score of objects, from 0 to 1: twice the matches, over found and true ones together.

    0 is background on both sides, and a result is scored by its `objects()`. Two objects match if
    their intersection over union exceeds `iou`. That is at least 0.5, so none matches twice.

    Examples
    --------
    >>> instance_f1([[1, 1, 0, 2, 0, 3]], [[7, 7, 0, 0, 0, 0]])
    0.5
    """
    check("iou", iou, float, low=0.5, high=1)
    objects = labels.objects() if hasattr(labels, "objects") else labels
    found, truths = checked_pixels(objects, truth, mask)
    return float(np.mean([_f1(found, true, iou) for true in truths]))


def _f1(found: Array, true: Array, iou: float) -> float:
    table = contingency(found, true)
    is_found, is_true = table.found_labels != 0, table.true_labels != 0
    n_matches = np.count_nonzero((table.ious > iou) & is_found[table.rows] & is_true[table.columns])
    n_objects = is_found.sum() + is_true.sum()
    return float(2 * n_matches / n_objects) if n_objects else 1.0
