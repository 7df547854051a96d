"""Cheap cuts that the low eigenvectors miss.

In a large picture, smooth waves have lower eigenvalues than a small object, however sharp its
outline. Such an object is found directly, as a group that only weak links leave.
"""

import numpy as np

from gcut.cuts.two_way import Bisect, Cut
from gcut.graph.disjoint_sets import connected_groups
from gcut.solvers.weighted_graph import SparseGraph, WeightedGraph
from gcut.types.arrays import Array, Float64

_WEAK = 5  # A link is weak if it is under this many limits of its lighter end's degree.
_FAINT = 0.012  # A large picture's limit is so low that hardly a link would be weak.


def enclosure_costs(graph: WeightedGraph, limit: float, faint: float = 0) -> Float64:
    """For each node, the Ncut of cutting off its enclosure: infinite in the largest one.

    Between groups of pixels, a link under the share `faint` of a degree is weak at any limit.
    """
    groups: Array
    if isinstance(graph, SparseGraph):
        groups, coarse, weak = graph.nodes, graph, _WEAK * limit
    else:
        group_of_place, coarse = graph.coarsened()
        groups, weak = group_of_place[graph.nodes], max(_WEAK * limit, faint)
    is_strong = coarse.weights >= weak * np.minimum(*coarse.degrees.take(coarse.edges).T)
    clusters = connected_groups(len(coarse.nodes), coarse.edges.compress(is_strong, axis=0))
    merged = coarse.contracted(clusters)
    volumes, rests = merged.degrees, merged.degrees.sum() - merged.degrees
    is_minor = volumes < volumes.max(initial=0)
    costs = np.full(len(volumes) + 1, np.inf)  # The last is for nodes in no group.
    costs[:-1][is_minor] = merged.outflows[is_minor] * (1 / volumes[is_minor] + 1 / rests[is_minor])
    by_node: Float64 = costs[np.append(clusters, -1)][groups]
    return by_node


def or_enclosures(bisect: Bisect, limit: float, at_once: float = 0) -> Bisect:
    """`bisect`, or all the enclosures within the limit if its own cut is unstable or too costly.

    Those under the share `at_once` of the limit join a sound cut too, which saves a search each.
    """

    def cut(graph: WeightedGraph) -> Cut:
        own = bisect(graph)
        is_sound = own.is_stable and own.cost < limit
        if is_sound and not at_once:
            return own
        costs = enclosure_costs(graph, limit, _FAINT)
        side = costs < (at_once if is_sound else 1) * limit
        cost = float(costs.max(where=side, initial=0))
        if is_sound:
            side, cost = side | (own.side ^ (own.side.mean() > 0.5)), max(cost, own.cost)
        return Cut(side, cost) if side.any() and not side.all() else own

    return cut
