"""The components that the search may regroup."""

from typing import NamedTuple, Self

import numpy as np

from gcut.graph.disjoint_sets import connected_groups
from gcut.graph.rag import contract
from gcut.types.arrays import Bool, Float64, Int32
from gcut.types.graph import Dendrogram, RegionGraph


class Components(NamedTuple):
    """The regions that take part in a stretch of a tree's merges.

    Earlier merges are made and later ones are not. A region that takes no part is settled, and
    costs the search nothing: this is why the number of regions has no ceiling.

    Attributes
    ----------
    graph : RegionGraph
        The open components.
    tree : Dendrogram
        The merges in doubt, between open components.
    of_leaf : (n_leaves,) array
        Each leaf's component. The settled ones are numbered after the open ones.
    n_settled : int
    """

    graph: RegionGraph
    tree: Dendrogram
    of_leaf: Int32
    n_settled: int

    @classmethod
    def between(cls, graph: RegionGraph, tree: Dendrogram, start: int, stop: int) -> Self:
        """The components when the merges from `start` to `stop` are in doubt."""
        groups = connected_groups(graph.n_regions, tree.merges[:start])
        doubtful = groups[tree.merges[start:stop]]
        is_settled = np.ones(graph.n_regions - start, bool)
        is_settled[doubtful] = False
        numbers = np.argsort(is_settled, kind="stable").argsort().astype(np.int32)
        n_settled = int(is_settled.sum())
        n_open = len(is_settled) - n_settled
        edges, region_sums, border_sums = contract(graph, numbers[groups])
        is_open = edges[:, 1] < n_open
        return cls(
            RegionGraph(edges[is_open], region_sums[:n_open], border_sums[is_open]),
            Dendrogram(numbers[doubtful], tree.heights[start:stop]),
            numbers[groups],
            n_settled,
        )

    @property
    def areas(self) -> Float64:
        return self.graph.region_sums[:, 0].copy()

    def regions_of_leaves(self, regions: Int32) -> Int32:
        """Extend a partition of the open components to every leaf."""
        settled = len(regions) + np.arange(self.n_settled, dtype=np.int32)
        return np.concatenate([regions, settled])[self.of_leaf]

    def tree_chromosomes(self) -> Bool:
        """For each cut of the tree, finest first, the largest component of each region."""
        areas = self.areas.tolist()
        absorbed_by = list(range(len(areas)))
        absorbed_at = np.full(len(areas), len(areas))
        for step, pair in enumerate(self.tree.merges.tolist()):
            for side in range(2):
                while absorbed_by[pair[side]] != pair[side]:
                    pair[side] = absorbed_by[pair[side]]
            small, large = sorted(pair, key=areas.__getitem__)
            absorbed_by[small], absorbed_at[small] = large, step
        return np.arange(len(self.tree.merges) + 1)[:, None] <= absorbed_at
