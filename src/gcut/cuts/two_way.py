"""Ways to cut a connected graph of two or more nodes in two."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gcut.graph.eigen import lowest_eigenpairs
from gcut.graph.multilevel import Level
from gcut.graph.pixel_graph import PixelGraph
from gcut.graph.weighted import WeightedGraph
from gcut.model.arrays import Array, Bools, Doubles

_POTENTIAL_STEPS = 6


class Cut(NamedTuple):
    """Which nodes are on the first side, and what the cut costs. No Ncut is below `bound`."""

    side: Bools
    cost: float
    is_stable: bool = True
    bound: float = 0


Bisect = Callable[[WeightedGraph], Cut]


def normalized_cut(
    graph: WeightedGraph, stability: float = 1, tolerance: float = 0.05, n_vectors: int = 1
) -> Cut:
    """Shi and Malik: the least Ncut among the split points of the second eigenvector.

    An eigenvector that varies smoothly has no natural split point. The cut is unstable if the
    emptiest bin of its histogram holds more than `stability` times the fullest. With more
    `n_vectors`, the best cut of any is taken.
    """
    values, vectors = lowest_eigenpairs(graph, n_vectors, tolerance)
    cuts = (_cut_along(graph, vector[graph.nodes], stability) for vector in vectors)
    return min(cuts, key=lambda cut: (not cut.is_stable, cut.cost))._replace(bound=values[0])


def _cut_along(graph: WeightedGraph, vector: Array, stability: float) -> Cut:
    cut = sweep(graph, vector, _ncut_factor)
    if stability >= 1:
        return cut
    n_bins = min(max(math.isqrt(len(vector)) // 4, 10), 100)
    bins = (vector - vector.min()) * (n_bins / np.ptp(vector))
    counts = np.bincount(np.minimum(bins.astype(np.intp), n_bins - 1))
    return cut._replace(is_stable=counts.min() <= stability * counts.max())


def nearer_side(graph: PixelGraph, distances: Array) -> Bools:
    """The nodes up to the distance at which the Ncut is least. In a blank picture, all."""
    if graph.is_blank:
        return np.ones(len(graph.nodes), bool)
    return sweep(graph, distances, _ncut_factor).side


def _ncut_factor(first: Doubles, second: Doubles) -> Doubles:
    return 1 / first + 1 / second


def isoperimetric_cut(graph: WeightedGraph) -> Cut:
    """Grady and Schwartz: the least cut over the smaller volume, along a potential.

    Every node is fed a current equal to its degree, and the node of largest degree is the ground.
    """
    currents = graph.degrees.copy()
    currents[currents.argmax()] -= currents.sum(dtype=np.float64)
    potential = Level(graph).solve(currents[None], _POTENTIAL_STEPS)[0, graph.nodes]
    return sweep(graph, potential, lambda first, second: 1 / np.minimum(first, second))


def sweep(
    graph: WeightedGraph, values: Array, factor: Callable[[Doubles, Doubles], Doubles]
) -> Cut:
    """Try every split of the nodes sorted by `values`: one sort, and one pass over the links.

    A split costs its cut times the `factor` of the two sides' volumes.
    """
    order = graph.nodes[np.argsort(values)]
    ranks = np.zeros(len(graph.degrees), np.int32)
    ranks[order] = np.arange(len(order))
    changes, degrees = graph.cut_changes(ranks)[order], graph.degrees[order].astype(np.float64)
    before, after = degrees[:-1].cumsum(), degrees[:0:-1].cumsum()[::-1]
    # Summing from the lighter end keeps the rounding small beside that side's volume.
    cuts = np.where(before < after, changes[:-1].cumsum(), -changes[:0:-1].cumsum()[::-1])
    costs = np.maximum(cuts, 0) * factor(before, after)
    best = costs.argmin()
    return Cut(ranks[graph.nodes] <= best, float(costs[best]))
