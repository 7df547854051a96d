"""The learned merge rule: the logit that people part two regions."""

from typing import NamedTuple, Self

import numpy as np

from gcut.hierarchy.pair_features import (
    IMAGE_AREA,
    SMALL_AREA,
    ImageStatistics,
    describe_pair,
)
from gcut.runtime.kernel import kernel_method, kernel_part
from gcut.runtime.simd import WIDTH, load, maximum, multiply_add, store, total, zeros
from gcut.types.arrays import Array, Float32
from gcut.types.graph import RegionGraph
from gcut.types.model import N_HIDDEN, RuleWeights


class LearnedRule(NamedTuple):
    """A perceptron with two hidden ReLU layers. The last row of each layer holds its biases.

    A rule serves one image at a time, since it works in its own `features` and `hidden`.
    """

    first: Float32  # (features + 1, N_HIDDEN)
    second: Float32  # (N_HIDDEN + 1, N_HIDDEN)
    last: Float32  # (N_HIDDEN + 1,)
    size_weight: float  # Of log2 of the smaller region's share of the picture
    statistics: ImageStatistics
    features: Float32
    hidden: Float32

    @classmethod
    def of(cls, weights: RuleWeights, statistics: ImageStatistics) -> Self:
        first, second, last = map(_aligned, weights[:3])
        room = _aligned(first[:-1, 0]), _aligned(first[0])
        return cls(first, second, last, float(weights.size_weight), statistics, *room)

    @kernel_method
    def merge_cost(self, graph: RegionGraph, edge: int) -> float:
        describe_pair(graph, edge, self.statistics, self.features)
        _dense(self.features, self.first, self.hidden)
        _dense(self.hidden, self.second, self.hidden)
        # Small regions matter less to people, and mistakes about them cost less.
        size = self.features[SMALL_AREA] - self.features[IMAGE_AREA]
        return float(_output(self.hidden, self.last) + self.size_weight * size)


def _aligned(array: Array) -> Float32:
    """A copy that starts on a cache line. Loads that straddle two take twice as long."""
    room = np.empty(array.size + WIDTH, np.float32)
    start = -room.__array_interface__["data"][0] // room.itemsize % WIDTH
    room[start : start + array.size] = array.ravel()
    return room[start : start + array.size].reshape(array.shape)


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
    for block, sums in enumerate((s0, s1, s2, s3)):
        store(outputs, block * WIDTH, maximum(sums, 0))


@kernel_part
def _output(hidden: Float32, layer: Float32) -> np.float32:
    sums = zeros()
    for start in range(0, N_HIDDEN, WIDTH):
        sums = multiply_add(load(hidden, start), load(layer, start), sums)
    return np.float32(total(sums) + layer[N_HIDDEN])
