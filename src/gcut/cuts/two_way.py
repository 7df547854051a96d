"""The normalized and isoperimetric cuts of a connected graph of two or more nodes.

References
----------
J. Shi and J. Malik, "Normalized cuts and image segmentation", IEEE TPAMI 22(8), 2000.
L. Grady and E. Schwartz, "Isoperimetric graph partitioning for image segmentation", IEEE TPAMI
28(3), 2006.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gcut.runtime.kernel import kernel
from gcut.solvers.lobpcg import lowest_eigenpairs
from gcut.solvers.multigrid import Level
from gcut.solvers.pixel_graph import PixelGraph
from gcut.solvers.weighted_graph import WeightedGraph
from gcut.types.arrays import Array, Bool, Float64, Int64

_POTENTIAL_STEPS = 4


class Cut(NamedTuple):
    """Which nodes are on the first side, and what the cut costs."""

    side: Bool
    cost: float
    is_stable: bool = True


Bisect = Callable[[WeightedGraph], Cut]


def normalized_cut(
    graph: WeightedGraph, stability: float = 1, tolerance: float = 0.05, n_vectors: int = 1
) -> Cut:
    """Shi and Malik: the least Ncut among the split points of the Fiedler vector.

    An eigenvector that varies smoothly has no natural split point. The cut is unstable if the
    emptiest bin of its histogram holds more than `stability` times the fullest. With more
    `n_vectors`, the best cut of any is taken.
    """
    vectors = lowest_eigenpairs(graph, n_vectors, tolerance).vectors
    cuts = (_cut_along(graph, vector[graph.nodes], stability) for vector in vectors)
    return min(cuts, key=lambda cut: (not cut.is_stable, cut.cost))


def _cut_along(graph: WeightedGraph, vector: Array, stability: float) -> Cut:
    cut = sweep(graph, vector)
    if stability >= 1:
        return cut
    n_bins = min(max(math.isqrt(len(vector)) // 4, 10), 100)
    bins = (vector - vector.min()) * (n_bins / np.ptp(vector))
    counts = np.bincount(np.minimum(bins.astype(np.intp), n_bins - 1))
    return cut._replace(is_stable=counts.min() <= stability * counts.max())


def nearer_side(graph: PixelGraph, distances: Array) -> Bool:
    """The nodes up to the distance at which the Ncut is least. In a blank picture, all."""
    if graph.is_blank:
        return np.ones(len(graph.nodes), bool)
    return sweep(graph, distances).side


def isoperimetric_cut(graph: WeightedGraph) -> Cut:
    """Grady and Schwartz: the least cut over the smaller volume, along a potential.

    Every node is fed a current equal to its degree, and the node of largest degree is grounded.
    """
    currents = graph.degrees.copy()
    currents[currents.argmax()] -= currents.sum(dtype=np.float64)
    potential = Level(graph).solve(currents[None], _POTENTIAL_STEPS)[0, graph.nodes]
    return sweep(graph, potential, is_isoperimetric=True)


def sweep(graph: WeightedGraph, values: Array, is_isoperimetric: bool = False) -> Cut:
    """The sweep cut: try every split of the nodes sorted by `values`, in one pass over the links.

    A split costs its Ncut, or else its cut over the smaller volume.
    """
    order = graph.nodes[np.argsort(values)]
    ranks = np.zeros(len(graph.degrees), np.int32)
    ranks[order] = np.arange(len(order), dtype=np.int32)
    costs = np.full(len(order) - 1, np.inf)
    _split_costs(order, graph.cut_changes(ranks), graph.degrees, is_isoperimetric, costs)
    best = costs.argmin()
    return Cut(ranks[graph.nodes] <= best, float(costs[best]))


@kernel
def _split_costs(
    order: Int64, changes: Float64, degrees: Array, is_isoperimetric: bool, costs: Float64
) -> None:
    """Summing from the lighter end keeps the rounding small beside that side's volume."""
    total = 0.0
    for degree in degrees:
        total += degree
    for sign in (-1, 1):
        cut = volume = 0.0
        for step in range(len(costs)):
            split = step if sign > 0 else len(costs) - 1 - step
            place = order[split + (sign < 0)]
            cut, volume = cut + sign * changes[place], volume + degrees[place]
            if volume > 0.51 * total:  # Both ends reach an even split, however they round.
                break
            lighter, heavier = min(volume, total - volume), max(volume, total - volume)
            costs[split] = max(cut, 0) * (1 / lighter + (0 if is_isoperimetric else 1 / heavier))
