"""A merge rule with no fitted weights, on the scale of the learned rule's logits."""

from typing import NamedTuple, Self

import numpy as np

from gcut.hierarchy import pair_features as feature
from gcut.hierarchy.pair_features import ImageStatistics, describe_pair
from gcut.runtime.kernel import kernel_method
from gcut.types.arrays import Float32
from gcut.types.graph import RegionGraph
from gcut.types.model import N_FEATURES


class PlainRule(NamedTuple):
    """Large regions stay apart if an edge parts them and their colours clearly differ."""

    statistics: ImageStatistics
    features: Float32

    @classmethod
    def of(cls, statistics: ImageStatistics) -> Self:
        return cls(statistics, np.empty(N_FEATURES["photo"], np.float32))

    @kernel_method
    def merge_cost(self, graph: RegionGraph, edge: int) -> float:
        logs = self.features
        describe_pair(graph, edge, self.statistics, logs)
        colour = 0.4 * logs[feature.COLOUR_GAP] + 0.3 * logs[feature.HUE_GAP]
        contrast = colour - 0.7 * logs[feature.SUPERPIXEL_VARIANCE]
        clarity = 0.8 * (logs[feature.PROBABILITY] - logs[feature.MEAN_EDGE])
        sharpness = 0.5 * (logs[feature.STEP] - logs[feature.ROUGHNESS])
        areas = 0.35 * logs[feature.SMALL_AREA] + 0.2 * logs[feature.LARGE_AREA]
        return float(contrast + clarity + sharpness + areas - 0.55 * logs[feature.IMAGE_AREA] - 1)
