"""The region adjacency graph (RAG) and the dendrogram of its merges."""

from typing import NamedTuple

from gcut.types.arrays import Float64, Int32


class RegionGraph(NamedTuple):
    """Regions, which of them touch, and statistics that add up when two regions merge.

    Attributes
    ----------
    edges : (n_edges, 2) array
        Each pair of touching regions, once.
    region_sums : (n_regions, n) array
        Column 0 is the area. Whoever builds the graph defines the others.
    border_sums : (n_edges, m) array
        Column 0 is the length of the shared border.
    """

    edges: Int32
    region_sums: Float64
    border_sums: Float64

    @property
    def n_regions(self) -> int:
        return len(self.region_sums)


class Dendrogram(NamedTuple):
    """The order in which regions merge: a forest, if the graph is not connected.

    Attributes
    ----------
    merges : (n_merges, 2) array
        For each merge, two touching leaves: one from each side.
    heights : (n_merges,) array
        What each merge costs. Heights never fall.
    """

    merges: Int32
    heights: Float64
