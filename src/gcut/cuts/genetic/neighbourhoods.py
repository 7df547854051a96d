"""Dividing a dendrogram's doubtful merges into neighbourhoods, each of which is cut by itself.

The criterion couples only regions that touch, so what is chosen in one neighbourhood does not
depend on how much lies elsewhere, and the time grows in step with the number of regions.
"""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from gcut.cuts.genetic.components import Components
from gcut.graph.disjoint_sets import connected_groups, find, number_sets, singletons, union
from gcut.graph.rag import contract
from gcut.runtime.kernel import kernel
from gcut.types.arrays import Array, Bool, Int32
from gcut.types.graph import Dendrogram, RegionGraph
from gcut.types.model import Thresholds

_MOST_REGIONS = 32  # In a neighbourhood, at the threshold
_MOST_IN_DOUBT = 16  # In a neighbourhood, on each side of the threshold


class Neighbourhoods(NamedTuple):
    """The open components of each neighbourhood, which are numbered in turn, and the settled.

    Attributes
    ----------
    parts : list of Components
        Each counts as settled the regions that the others have at the threshold.
    of_leaf : (n_leaves,) array
        Each leaf's component.
    n_regions : int
        At the threshold.
    """

    parts: list[Components]
    of_leaf: Int32
    n_regions: int

    @classmethod
    def of(
        cls, graph: RegionGraph, tree: Dendrogram, thresholds: Thresholds, is_fixed: Bool
    ) -> Self:
        """A region that holds a leaf which `is_fixed` stays as it is at the threshold."""
        start, even, stop = tree.heights.searchsorted(thresholds)
        regions, n_regions = (
            connected_groups(graph.n_regions, tree.merges[:even]),
            graph.n_regions - even,
        )
        is_free = np.bincount(regions, is_fixed) == 0
        steps = np.arange(start, stop)
        steps = steps[is_free[regions[tree.merges[steps]]].all(axis=1)]
        if not len(steps):
            return cls([], regions, int(n_regions))

        ends = regions[tree.merges[steps]]
        touching = regions[graph.edges]
        touching = touching[np.isin(touching, ends).all(axis=1)]
        # In raster order, one region more would shift every later neighbourhood.
        areas = np.bincount(regions, graph.region_sums[:, 0])
        touching = touching[areas[touching].prod(axis=1).argsort(kind="stable")]
        places = _capped_groups(np.concatenate([ends, touching]), int(n_regions), _MOST_REGIONS)
        steps = steps[np.equal(*places[ends].T)]
        place_of_step = places[regions[tree.merges[steps, 0]]]
        doubt = _ranks(2 * place_of_step + (steps >= even), np.abs(steps - even + 0.5))
        steps = steps[doubt < _MOST_IN_DOUBT]

        groups = connected_groups(
            graph.n_regions, np.delete(tree.merges[:even], steps[steps < even], 0)
        )
        place_of_group = np.full(groups.max() + 1, n_regions)  # The settled ones come last.
        place_of_group[groups[tree.merges[steps]]] = places[regions[tree.merges[steps]]]
        order = place_of_group.argsort(kind="stable")
        of_leaf = order.argsort().astype(np.int32)[groups]
        _, firsts = np.unique(np.append(place_of_group[order], n_regions), return_index=True)
        edges, region_sums, border_sums = contract(graph, of_leaf)
        merges, parts = of_leaf[tree.merges[steps]], []
        split = (_within(pairs, firsts) for pairs in (edges, merges))
        for (first, last), own_edges, own in zip(pairwise(firsts.tolist()), *split, strict=True):
            own_graph = RegionGraph(
                edges[own_edges] - first, region_sums[first:last], border_sums[own_edges]
            )
            own_tree = Dendrogram(merges[own] - first, tree.heights[steps[own]])
            n_others = n_regions - (last - first - np.count_nonzero(steps[own] < even))
            parts.append(Components(own_graph, own_tree, of_leaf[:0], int(n_others)))
        return cls(parts, of_leaf, int(n_regions))

    def regions_of_leaves(self, partitions: list[Int32]) -> Int32:
        """Extend a partition of each neighbourhood to every leaf."""
        regions, first = np.arange(self.of_leaf.max() + 1, dtype=np.int32), 0
        for partition in partitions:
            regions[first : first + len(partition)] = first + partition
            first += len(partition)
        return regions[self.of_leaf]


def _within(pairs: Int32, firsts: Array) -> list[Array]:
    """For each run of numbers between two `firsts`, the indices of the pairs that lie in it."""
    runs = firsts.searchsorted(pairs, "right") - 1
    inner = np.flatnonzero(runs[:, 0] == runs[:, 1])
    inner = inner[runs[inner, 0].argsort(kind="stable")]
    return np.split(inner, runs[inner, 0].searchsorted(range(1, len(firsts))))[:-1]


def _ranks(groups: Array, keys: Array) -> Array:
    """Each item's rank by key within its group."""
    order = np.lexsort((keys, groups))
    return np.asarray(
        (np.arange(len(order)) - groups[order].searchsorted(groups[order]))[order.argsort()]
    )


@kernel
def _capped_groups(links: Int32, n_nodes: int, most: int) -> Int32:
    """Kruskal's algorithm, which passes over a link that would make a group too large."""
    parents, sizes = singletons(n_nodes), np.empty(n_nodes, np.int32)
    for node in range(n_nodes):
        sizes[node] = 1
    for link in range(len(links)):
        first, second = find(parents, links[link, 0]), find(parents, links[link, 1])
        if first != second and sizes[first] + sizes[second] <= most:
            sizes[first] = sizes[second] = sizes[first] + sizes[second]
            union(parents, first, second)
    number_sets(parents)
    return parents
