"""A prior in a merge rule: what is far smaller than the labelled objects joins a neighbour.

A few labels hold too few specks for a rule to learn that. So one unit of each hidden layer is kept
out of the fitting, and then set directly.
"""

import math
from collections.abc import Callable

import numpy as np

from gcut.hierarchy.pair_features import SMALL_AREA
from gcut.types.model import RuleWeights

_SLOPE = 12  # Logits for each halving of the area


def fitted_with_floor(
    fit: Callable[[RuleWeights], RuleWeights], start: RuleWeights, least_area: float
) -> RuleWeights:
    """Fit from `start` without its weakest units, which then favour merges below `least_area`."""
    first, second, last = (layer.copy() for layer in start[:3])
    one = np.argmin(np.linalg.norm(first[:-1], axis=0) * np.linalg.norm(second[:-1], axis=1))
    two = np.argmin(np.linalg.norm(second[:-1], axis=0) * np.abs(last[:-1]))
    first[:, one] = second[one] = second[:, two] = last[two] = 0  # They get no gradient now.
    rule = fit(RuleWeights(first, second, last, start.size_weight))
    rule.first[[SMALL_AREA, -1], one] = -1, math.log2(least_area)
    rule.second[one, two], rule.last[two] = 1, -_SLOPE
    return rule
