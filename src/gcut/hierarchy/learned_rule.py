"""The learned merge rule: the log odds that people part two regions. See training/fit_rule.py."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from gcut.hierarchy.pair_features import (
    N_FEATURES,
    PICTURE_AREA,
    SMALL_AREA,
    Picture,
    describe_pair,
)
from gcut.models.convolution import aligned, aligned_copy
from gcut.runtime.kernel import kernel_method, kernel_part
from gcut.runtime.simd import WIDTH, at_least, load, multiply_add, store
from gcut.types.arrays import Array, Singles
from gcut.types.graph import RegionGraph

N_HIDDEN = 4 * WIDTH


class LearnedRule(NamedTuple):
    """A network with two hidden layers. The last row of each layer holds its biases.

    A rule serves one image at a time, since it works in its own `features` and `hidden`.
    """

    first: Singles  # (N_FEATURES + 1, N_HIDDEN)
    second: Singles  # (N_HIDDEN + 1, N_HIDDEN)
    last: Singles  # (N_HIDDEN + 1,)
    size_weight: float  # Of log2 of the smaller region's share of the picture
    picture: Picture
    features: Singles
    hidden: Singles

    @classmethod
    def of(cls, weights: Mapping[str, Array], picture: Picture) -> Self:
        first, second, last = (aligned_copy(weights[f"rule.{name}"]) for name in cls._fields[:3])
        room = aligned((N_FEATURES,)), aligned((N_HIDDEN,))
        return cls(first, second, last, float(weights["rule.size_weight"]), picture, *room)

    @kernel_method
    def merge_cost(self, graph: RegionGraph, edge: int) -> float:
        describe_pair(graph, edge, self.picture, self.features)
        _dense(self.features, self.first, self.hidden)
        _dense(self.hidden, self.second, self.hidden)
        # Small regions matter less to people, and mistakes about them cost less.
        size = self.features[SMALL_AREA] - self.features[PICTURE_AREA]
        return float(_output(self.hidden, self.last) + self.size_weight * size)


@kernel_part
def _dense(inputs: Singles, layer: Singles, outputs: Singles) -> None:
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
        store(outputs, block * WIDTH, at_least(total, 0))


@kernel_part
def _output(hidden: Singles, layer: Singles) -> np.float32:
    evens, odds = layer[N_HIDDEN], np.float32(0)
    for index in range(0, N_HIDDEN, 2):
        evens += hidden[index] * layer[index]
        odds += hidden[index + 1] * layer[index + 1]
    return np.float32(evens + odds)
