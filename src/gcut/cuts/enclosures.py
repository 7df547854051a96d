"""Cheap cuts that the low eigenvectors miss.

In a large picture, smooth waves have lower eigenvalues than a small object, however sharp its
outline. Such an object is found directly, as a group that only weak links leave.
"""

import numpy as np

from gcut.cuts.two_way import Bisect, Cut
from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.weighted import SparseGraph, WeightedGraph

_WEAK = 5  # A link is weak if it is under this many limits of its lighter end's degree.


def enclosures(graph: WeightedGraph, limit: float) -> Cut:
    """The groups that can each be cut off at an Ncut below `limit`, and the dearest of these."""
    if isinstance(graph, SparseGraph):
        groups, coarse = graph.nodes, graph
    else:
        group_of_place, coarse = graph.coarsened()
        groups = group_of_place[graph.nodes].astype(np.int64)
    is_strong = coarse.weights >= _WEAK * limit * coarse.degrees[coarse.edges].min(axis=1)
    clusters = connected_groups(len(coarse.nodes), coarse.edges[is_strong])
    merged = coarse.contracted(clusters)
    volumes, rests = merged.degrees, merged.degrees.sum() - merged.degrees
    is_minor = volumes < volumes.max(initial=0)
    costs = np.full(len(volumes) + 1, np.inf)  # The last is for nodes in no group.
    costs[:-1][is_minor] = merged.outflows[is_minor] * (1 / volumes[is_minor] + 1 / rests[is_minor])
    cost_by_node = costs[np.append(clusters, -1)[groups]]
    side = cost_by_node < limit
    return Cut(side, float(cost_by_node[side].max()) if side.any() else np.inf)


def or_enclosures(bisect: Bisect, limit: float, at_once: bool = False) -> Bisect:
    """`bisect`, which looks for enclosures when its own cut is unstable or too dear.

    `at_once` adds them to a sound cut too, which saves a search for every few objects.
    """

    def cut(graph: WeightedGraph) -> Cut:
        first = bisect(graph)
        is_sound = first.is_stable and first.cost < limit
        if (is_sound and not at_once) or first.bound >= limit:
            return first
        second = enclosures(graph, limit)
        if is_sound:
            smaller = first.side ^ (first.side.mean() > 0.5)
            second = Cut(second.side | smaller, max(first.cost, second.cost))
        return second if second.cost < limit and not second.side.all() else first

    return cut
