"""The learned merge rule: the logit that people part two regions. See training/fit_rule.py."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from gcut.hierarchy.pair_features import (
    IMAGE_AREA,
    N_FEATURES,
    SMALL_AREA,
    ImageStatistics,
    describe_pair,
)
from gcut.models.convolution import aligned, aligned_copy
from gcut.runtime.kernel import kernel_method, kernel_part
from gcut.runtime.simd import WIDTH, load, maximum, multiply_add, store
from gcut.types.arrays import Array, Float32
from gcut.types.graph import RegionGraph

N_HIDDEN = 4 * WIDTH


class LearnedRule(NamedTuple):
    """A perceptron with two hidden ReLU layers. The last row of each layer holds its biases.

    A rule serves one image at a time, since it works in its own `features` and `hidden`.
    """

    first: Float32  # (N_FEATURES + 1, N_HIDDEN)
    second: Float32  # (N_HIDDEN + 1, N_HIDDEN)
    last: Float32  # (N_HIDDEN + 1,)
    size_weight: float  # Of log2 of the smaller region's share of the picture
    statistics: ImageStatistics
    features: Float32
    hidden: Float32

    @classmethod
    def of(cls, weights: Mapping[str, Array], statistics: ImageStatistics) -> Self:
        first, second, last = (aligned_copy(weights[f"rule.{name}"]) for name in cls._fields[:3])
        room = aligned((N_FEATURES,)), aligned((N_HIDDEN,))
        return cls(first, second, last, float(weights["rule.size_weight"]), statistics, *room)

    @kernel_method
    def merge_cost(self, graph: RegionGraph, edge: int) -> float:
        describe_pair(graph, edge, self.statistics, self.features)
        _dense(self.features, self.first, self.hidden)
        _dense(self.hidden, self.second, self.hidden)
        # Small regions matter less to people, and mistakes about them cost less.
        size = self.features[SMALL_AREA] - self.features[IMAGE_AREA]
        return float(_output(self.hidden, self.last) + self.size_weight * size)


@kernel_part
def _dense(inputs: Float32, layer: Float32, outputs: Float32) -> None:
    biases = len(inputs) * N_HIDDEN
    s0, s1 = load(layer, biases), load(layer, biases + WIDTH)
    s2, s3 = load(layer, biases + 2 * WIDTH), load(layer, biases + 3 * WIDTH)
    for index in range(len(inputs)):
        value, row = inputs[index], index * N_HIDDEN
        s0 = multiply_add(value, load(layer, row), s0)
        s1 = multiply_add(value, load(layer, row + WIDTH), s1)
        s2 = multiply_add(value, load(layer, row + 2 * WIDTH), s2)
        s3 = multiply_add(value, load(layer, row + 3 * WIDTH), s3)
    for block, total in enumerate((s0, s1, s2, s3)):
        store(outputs, block * WIDTH, maximum(total, 0))


@kernel_part
def _output(hidden: Float32, layer: Float32) -> np.float32:
    evens, odds = layer[N_HIDDEN], np.float32(0)
    for index in range(0, N_HIDDEN, 2):
        evens += hidden[index] * layer[index]
        odds += hidden[index + 1] * layer[index + 1]
    return np.float32(evens + odds)
